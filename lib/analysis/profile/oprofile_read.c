// SPDX-License-Identifier: GPL-2.0-or-later
/* The samples of a session that OProfile wrote. */
#include <math.h>

#include "analysis/profile/oprofile_format.h"
#include "analysis/profile/scan.h"

#define MAX_FILES 1000000
#define MAX_EVENTS 1024
#define MAX_NESTING 256

struct sample_file {
	char *path; /* in the session */
	struct oprofile_name name;
	u32 event;
};

struct oprofile_session {
	const struct dir *dir;
	struct trust *trust;
	ARRAY(struct sample_file) files;
};

void oprofile_close(struct oprofile_session *session)
{
	if (!session)
		return;
	for (size_t i = 0; i < session->files.count; i++) {
		g_free(session->files.items[i].path);
		oprofile_name_free(&session->files.items[i].name);
	}
	array_free(&session->files);
	g_free(session);
}

static u32 find_event(struct profile *profile, const struct oprofile_name *name)
{
	for (u32 i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];

		if (!strcmp(event->name, name->event) && event->count == name->count &&
		    event->unit_mask == name->unit_mask)
			return i;
	}
	*array_push(&profile->events) = (struct profile_event){
		.name = name->event,
		.count = name->count,
		.unit_mask = name->unit_mask,
		.selected = selection_has_event(profile->input->selection, name->event, name->count,
						name->unit_mask),
	};
	return profile->events.count - 1;
}

static int by_event(const void *left, const void *right)
{
	const struct profile_event *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	if (!order)
		order = compare(a->count, b->count);
	return order ?: compare(a->unit_mask, b->unit_mask);
}

/* The order in which the events were met is an accident of which binaries had samples. */
static void sort_events(struct profile *profile)
{
	struct oprofile_session *session = profile->oprofile;

	array_sort(&profile->events, by_event);
	for (size_t i = 0; i < session->files.count; i++)
		session->files.items[i].event = find_event(profile, &session->files.items[i].name);
}

static int add_file(struct profile *profile, const char *path, struct err *err)
{
	struct oprofile_session *session = profile->oprofile;
	struct oprofile_name name;

	if (session->files.count == MAX_FILES || profile->events.count == MAX_EVENTS)
		return fail(err, -E2BIG,
			    "%s holds more than %d sample files or %d events; split the session",
			    session->dir->path, MAX_FILES, MAX_EVENTS);
	/* A JIT compiler's symbols, which find_image() looks for. */
	if (g_str_has_suffix(path, ".jo"))
		return 0;
	if (!oprofile_name_parse(&name, path)) {
		trust_warn(session->trust, "%s/%s is not a sample file, and is left out",
			   session->dir->path, path);
		return 0;
	}
	*array_push(&session->files) =
		(struct sample_file){ g_strdup(path), name, find_event(profile, &name) };
	if (name.tid != ID_ALL)
		profile->separation |= SEPARATE_THREADS;
	if (name.cpu != ID_ALL)
		profile->separation |= SEPARATE_CPUS;
	return 0;
}

static int walk(struct profile *profile, const struct dir *parent, const char *entry,
		const char *path, int nesting, struct err *err)
{
	__auto_dir struct dir dir = DIR_CLOSED;
	__auto_names name_list entries = { 0 };
	int ret = 0;

	if (dir_file_size(parent, entry) >= 0)
		return add_file(profile, path, err);
	if (nesting > MAX_NESTING)
		return fail(err, -E2BIG, "%s has folders more than %d deep; remove them",
			    profile->input->path, MAX_NESTING);
	if (dir_open_sub(&dir, parent, entry, false, err) || dir_list(&dir, "", &entries, err)) {
		if (!g_str_has_suffix(entry, ".jo"))
			trust_damage(profile->oprofile->trust, "%s", err->message);
		return 0;
	}
	for (size_t i = 0; i < entries.count && !ret; i++) {
		g_autofree char *below = g_strconcat(path, "/", entries.items[i], NULL);

		ret = walk(profile, &dir, entries.items[i], below, nesting + 1, err);
	}
	return ret;
}

static u64 read_statistic(const struct dir *stats, const char *name)
{
	__auto_free char *text = NULL;
	struct err ignored;

	return dir_read_file(stats, name, 64, &text, NULL, &ignored) ? 0 : strtoull(text, NULL, 10);
}

static void read_losses(struct profile *profile)
{
	__auto_dir struct dir stats = DIR_CLOSED;
	__auto_names name_list names = { 0 };
	struct err ignored;

	if (dir_open_sub(&stats, profile->oprofile->dir, "stats", false, &ignored) ||
	    dir_list(&stats, "", &names, &ignored))
		return;
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		g_autofree char *overflow = g_strconcat(name, "/sample_lost_overflow", NULL);

		/* lost_bt_ counts frames, whose samples were kept. */
		if (strstr(name, "lost_") && !strstr(name, "bt_"))
			profile->input->trust.lost_samples += read_statistic(&stats, name);
		else if (g_str_has_prefix(name, "cpu"))
			profile->input->trust.lost_samples += read_statistic(&stats, overflow);
		else if (!strcmp(name, "throttled"))
			profile_warn(profile,
				     "the kernel throttled sampling, so the counts are too low");
	}
}

int oprofile_open(struct profile *profile, struct err *err)
{
	struct oprofile_session *session = g_new0(struct oprofile_session, 1);
	__auto_names name_list trees = { 0 };
	int ret = dir_list(&profile->input->recording.dir, "{", &trees, err);

	session->dir = &profile->input->recording.dir;
	session->trust = &profile->input->trust;
	profile->oprofile = session;
	profile->separation = SEPARATE_LIBRARIES | SEPARATE_KERNEL_USERS;
	for (size_t i = 0; i < trees.count && !ret; i++)
		ret = walk(profile, session->dir, trees.items[i], trees.items[i], 0, err);
	sort_events(profile);
	read_losses(profile);
	return ret;
}

static bool names_the_kernel(const struct oprofile_image *named, bool is_kernel)
{
	/* A module's header says kernel too. */
	if (named->kind == IMAGE_MODULE)
		return !strcmp(named->path, "no-vmlinux");
	return is_kernel || !strcmp(named->path, "/proc/kallsyms");
}

static const struct image *find_image(struct profile *profile, const struct sample_file *file,
				      const struct oprofile_image *named, bool is_kernel, s64 mtime)
{
	struct image_origin origin = {
		.kind = named->kind,
		.path = named->path,
		.mtime = mtime,
		.base = named->start,
	};
	g_autofree char *copy = NULL;

	if (named->kind == IMAGE_ANONYMOUS) {
		/* A JIT compiler's symbols lie beside the folder of the range. */
		const char *kind = g_strrstr(file->path, "{anon"), *end = strstr(kind, "}/");

		origin.copy = copy = g_strdup_printf(
			"%.*s}/%u.jo", end ? (int)(end - file->path) : 0, file->path, named->pid);
	} else if (names_the_kernel(named, is_kernel)) {
		origin.kind = IMAGE_KERNEL;
	}
	return symbols_add_image(profile->input->symbols, &origin);
}

static void scan_arcs(struct profile *profile, const struct sample_file *file,
		      const struct oprofile_file *contents, const struct profile_task *task,
		      const struct image *caller)
{
	const struct image *callee =
		find_image(profile, file, &file->name.callee, contents->header.callee_is_kernel, 0);

	for (size_t i = 0; i < contents->nr_nodes; i++) {
		struct oprofile_node node = oprofile_file_node(contents, i);

		*array_push(&profile->arcs) = (struct profile_arc){
			.event = file->event,
			.cpu = file->name.cpu,
			.task = task,
			.caller = symbols_locate_offset(profile->input->symbols, caller,
							node.key >> 32, true),
			.callee = symbols_locate_offset(profile->input->symbols, callee,
							(u32)node.key, false),
			.samples = node.count,
		};
	}
}

static int scan_nodes(struct scan *scan, const struct sample_file *file,
		      const struct oprofile_file *contents, const struct profile_task *task,
		      const struct image *image, struct err *err)
{
	int ret = 0;

	for (size_t i = 0; i < contents->nr_nodes && !ret; i++) {
		struct oprofile_node node = oprofile_file_node(contents, i);
		const struct location *leaf = symbols_locate_offset(scan->profile->input->symbols,
								    image, node.key, false);
		struct profile_sample sample = {
			.stack = { .event = file->event,
				   .cpu = file->name.cpu,
				   .task = task,
				   .samples = node.count,
				   .weight = (u64)node.count * (file->name.count ?: 1),
				   .variance = node.count * pow(file->name.count ?: 1, 2),
				   .calls = { &leaf, 1 } },
			.selected = true,
			.address = leaf->address,
		};

		if (node.count && scan_wants_address(scan, sample.address))
			ret = scan_deliver(scan, &sample, err);
	}
	return ret;
}

static int scan_file(struct scan *scan, const struct sample_file *file, struct err *err)
{
	struct profile *profile = scan->profile;
	struct oprofile_session *session = profile->oprofile;
	const struct oprofile_name *name = &file->name;
	g_autofree char *path = g_strconcat(session->dir->path, "/", file->path, NULL);
	const struct image *image, *program;
	const struct profile_task *task;
	struct oprofile_file contents;
	__auto_free char *data = NULL;
	size_t size;

	if (dir_read_file(session->dir, file->path, OPROFILE_MAX_FILE, &data, &size, err)) {
		trust_damage(session->trust, "%s", err->message);
		return 0;
	}
	if (!oprofile_file_parse(&contents, data, size, path, session->trust))
		return 0;
	profile->input->cpu_name = oprofile_cpu_name(&contents.header);
	profile->input->cpu_mhz = contents.header.cpu_mhz;
	manifest_set_text(session->trust->pmu,
			  contents.header.cpu_type == OPROFILE_TIMER_CPU ? "timer" : "");
	/* A call-graph file has the date of its callee. */
	image = find_image(profile, file, &name->image, contents.header.is_kernel,
			   name->callee.path ? 0 : contents.header.mtime);
	program = strcmp(name->program.path, name->image.path) ?
			  find_image(profile, file, &name->program, false, 0) :
			  image;
	if (!scan_wants_image(scan, program, image))
		return 0;
	task = profile_intern_task(profile, &(struct profile_task){
						    .pid = name->pid,
						    .tid = name->tid,
						    .comm = program->name,
						    .program = program,
					    });
	if (!name->callee.path)
		return scan_nodes(scan, file, &contents, task, image, err);
	scan_arcs(profile, file, &contents, task, image);
	return 0;
}

/* OProfile keeps no task names, so a task is called after its program. */
static bool wants_task(const struct scan *scan, const struct oprofile_name *name)
{
	g_autofree char *comm = g_path_get_basename(name->program.path);

	return scan_wants_task(scan, name->pid, name->tid, comm);
}

int oprofile_scan(struct scan *scan, struct err *err)
{
	struct profile *profile = scan->profile;
	struct oprofile_session *session = profile->oprofile;
	int ret = 0;

	profile->arcs.count = 0;
	for (size_t i = 0; i < session->files.count && !ret; i++) {
		const struct sample_file *file = &session->files.items[i];

		if (wants_task(scan, &file->name) && profile->events.items[file->event].selected &&
		    filter_cpu(&profile->input->filter, file->name.cpu) &&
		    !(profile->leaves_only && file->name.callee.path))
			ret = scan_file(scan, file, err);
	}
	session->trust->all_samples = session->trust->samples;
	return ret;
}
