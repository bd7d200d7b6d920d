// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/manifest.h"

#include <stdarg.h>
#include <sys/utsname.h>

#include "base/file.h"

#define MAX_WARNINGS 100

void manifest_free(struct manifest *manifest)
{
	array_free(&manifest->events);
	array_free(&manifest->runs);
	array_free(&manifest->files);
	name_list_free(&manifest->warnings);
	name_list_free(&manifest->damage);
	json_decref(manifest->details);
	*manifest = (struct manifest){ 0 };
}

static void describe_cpu(struct manifest *m)
{
	__auto_fclose FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	char line[256];

	while (cpuinfo && fgets(line, sizeof(line), cpuinfo) && line[0] != '\n') {
		char *value = strchr(line, ':');

		if (!value)
			continue;
		value += strspn(value, ": ");
		value[strcspn(value, "\n")] = '\0';
		line[strcspn(line, "\t:")] = '\0';
		if (!strcmp(line, "vendor_id"))
			manifest_set_text(m->cpu_vendor, value);
		else if (!strcmp(line, "model name"))
			manifest_set_text(m->cpu_name, value);
		else if (!strcmp(line, "cpu family"))
			m->cpu_family = strtoull(value, NULL, 10);
		else if (!strcmp(line, "model"))
			m->cpu_model = strtoull(value, NULL, 10);
		else if (!strcmp(line, "cpu MHz"))
			m->cpu_khz = (u64)(strtod(value, NULL) * 1000);
	}
}

void manifest_describe_host(struct manifest *manifest)
{
	struct utsname names;

	if (!uname(&names)) {
		manifest_set_text(manifest->host, names.nodename);
		manifest_set_text(manifest->kernel, names.release);
		manifest_set_text(manifest->machine, names.machine);
	}
	file_read_line("/proc/sys/kernel/random/boot_id", manifest->boot_id,
		       sizeof(manifest->boot_id));
	manifest->nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	describe_cpu(manifest);
}

static bool same_event(const struct manifest_event *a, const struct manifest_event *b)
{
	return !strcmp(a->name, b->name) && !strcmp(a->kind, b->kind) &&
	       !strcmp(a->core, b->core) && !strcmp(a->values, b->values) &&
	       a->period == b->period && a->frequency == b->frequency && a->code == b->code &&
	       a->unit_mask == b->unit_mask && a->kernel == b->kernel && a->user == b->user &&
	       a->precise == b->precise;
}

int manifest_add_event(struct manifest *manifest, const struct manifest_event *event)
{
	size_t count = manifest->events.count;

	for (size_t i = 0; i < count; i++) {
		if (!same_event(&manifest->events.items[i], event))
			continue;
		manifest->events.items[i].kernel_denied |= event->kernel_denied;
		return i;
	}
	if (count == MANIFEST_MAX_EVENTS || !array_reserve(&manifest->events, count + 1))
		return -ENOMEM;
	manifest->events.items[count] = *event;
	return manifest->events.count++;
}

static void add_once(name_list *list, const char *text)
{
	if (list->count < MAX_WARNINGS && !name_list_has(list, text))
		name_list_add(list, text);
}

void manifest_warn(struct manifest *manifest, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	add_once(&manifest->warnings, text);
}

void manifest_note_damage(struct manifest *manifest, const char *text)
{
	add_once(&manifest->damage, text);
}

void manifest_set_detail(struct manifest *manifest, const char *key, json_t *value)
{
	if (!manifest->details)
		manifest->details = json_object();
	json_object_set_new(manifest->details, key, value);
}

json_t *manifest_detail(const struct manifest *manifest, const char *key)
{
	return json_object_get(manifest->details, key);
}

bool manifest_cpu_time(const struct manifest *manifest, struct cpu_time *sum)
{
	*sum = (struct cpu_time){ 0 };
	for (size_t i = 0; i < manifest->runs.count; i++) {
		const struct manifest_run *run = &manifest->runs.items[i];

		if (run->end < manifest->samples_kept_since)
			continue;
		if (!run->has_cpu_time)
			return false;
		sum->user_ns += run->cpu_time.user_ns;
		sum->system_ns += run->cpu_time.system_ns;
	}
	return manifest->runs.count;
}

bool manifest_monotonic_time(const struct manifest *manifest, u64 wall_ns, u64 *monotonic_ns)
{
	u64 nearest = ~0ULL;

	for (size_t i = 0; i < 2 * manifest->runs.count; i++) {
		const struct manifest_run *run = &manifest->runs.items[i / 2];
		u64 wall = i % 2 ? run->wall_end : run->wall_start;
		u64 monotonic = i % 2 ? run->end : run->start;
		u64 distance = max(wall, wall_ns) - min(wall, wall_ns);

		if (!wall || distance >= nearest)
			continue;
		nearest = distance;
		*monotonic_ns = wall_ns > wall ? monotonic + distance :
						 monotonic - min(distance, monotonic);
	}
	return nearest != ~0ULL;
}

static u64 wall_time_of(u64 monotonic)
{
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	return wall.tv_sec * NS_PER_S + wall.tv_nsec - (now_ns() - monotonic);
}

int manifest_save(struct manifest *manifest, const struct dir *dir, struct err *err)
{
	if (manifest->running) {
		struct manifest_run *run = manifest_last_run(manifest);

		run->end = now_ns();
		run->wall_end = wall_time_of(run->end);
	}
	return manifest_store(manifest, dir, err);
}

/* A directory can only take a shared lock, which serves as a mark that dies with its holder. */
static void mark_writer(const struct dir *dir, short lock_type)
{
	struct flock lock = { .l_type = lock_type };

	fcntl(dir->fd, F_OFD_SETLK, &lock);
}

bool manifest_has_writer(const struct dir *dir)
{
	struct flock lock = { .l_type = F_WRLCK };

	return !fcntl(dir->fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

int manifest_begin_run(struct manifest *manifest, const struct dir *dir, struct err *err)
{
	struct manifest_run *run = array_add(&manifest->runs);

	if (!run)
		return fail_memory(err);
	run->start = now_ns();
	run->wall_start = wall_time_of(run->start);
	manifest->files.count = 0;
	manifest->running = true;
	manifest->spare_due = true;
	mark_writer(dir, F_RDLCK);
	return manifest_save(manifest, dir, err);
}

/* With the sizes on record, a file that is cut between two blocks cannot pass for whole. */
static int note_files(struct manifest *manifest, const struct dir *dir, struct err *err)
{
	__auto_names name_list names = { 0 };
	int ret = dir_list(dir, "", &names, err);

	manifest->files.count = 0;
	for (size_t i = 0; !ret && i < min(names.count, (size_t)MANIFEST_MAX_FILES); i++) {
		const char *name = names.items[i];
		s64 size = dir_file_size(dir, name);
		struct manifest_file *file;

		if (size < 0 || name[0] == '.' || !strncmp(name, "manifest.", strlen("manifest.")))
			continue;
		file = array_add(&manifest->files);
		if (!file)
			return fail_memory(err);
		manifest_set_text(file->name, name);
		file->size = size;
	}
	return ret;
}

int manifest_end_run(struct manifest *manifest, const struct dir *dir, struct err *err)
{
	int ret;

	if (manifest->running) {
		struct manifest_run *run = manifest_last_run(manifest);

		run->end = manifest->stopped_at ?: now_ns();
		run->wall_end = wall_time_of(run->end);
		run->closed = true;
		manifest->running = false;
	}
	manifest->spare_due = true;
	ret = note_files(manifest, dir, err) ?: manifest_save(manifest, dir, err);
	mark_writer(dir, F_UNLCK);
	return ret;
}
