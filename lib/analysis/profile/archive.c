// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile/archive.h"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>

#include "base/file.h"
#include "recording/recording.h"
#include "symbols/images.h"

#define MAX_NESTING 256
#define COPY_BUFFER (1 << 20)

struct planner {
	struct archive_plan *plan;
	GHashTable *binaries; /* by name in the archive; a session's files have NULL */
	struct profile *profile;
	const char *session; /* its folder in the archive */
};

static bool same_contents(const struct binary *a, const struct binary *b)
{
	size_t size_a = 0, size_b = 0;
	const void *bytes_a = binary_contents(a, &size_a),
		   *bytes_b = b ? binary_contents(b, &size_b) : NULL;

	return bytes_b && size_a == size_b && !memcmp(bytes_a, bytes_b, size_a);
}

/* False if the name is another file's. */
static bool plan_binary(struct planner *planner, const char *path, const struct binary *binary)
{
	g_autofree char *name = g_canonicalize_filename(path, "/");
	size_t size = 0;

	if (g_hash_table_contains(planner->binaries, name))
		return same_contents(binary, g_hash_table_lookup(planner->binaries, name));
	binary_contents(binary, &size);
	g_hash_table_insert(planner->binaries, name, (void *)binary);
	*array_push(&planner->plan->entries) = (struct archive_entry){
		.name = g_steal_pointer(&name),
		.profile = planner->profile,
		.binary = binary,
		.size = size,
	};
	return true;
}

/* By build id; or without one, where the binary's link leads. */
static void plan_debug_file(struct planner *planner, const struct image *image,
			    const struct binary *debug)
{
	const struct binary *code = image_file(planner->profile->input->symbols, image, FILE_CODE);
	g_autofree char *folder = g_path_get_dirname(image->path), *path = NULL;
	u32 crc;

	if (*debug->build_id)
		path = debug_file_path(debug->build_id);
	else
		path = g_build_filename(folder, ".debug", dwelf_elf_gnu_debuglink(code->elf, &crc),
					NULL);
	plan_binary(planner, path, debug);
}

static void plan_image(struct planner *planner, const struct image *image)
{
	struct symbols *resolver = planner->profile->input->symbols;
	const struct binary *code = image_file(resolver, image, FILE_CODE);

	if (!code && image->kind == IMAGE_FILE)
		profile_warn(
			planner->profile,
			"%s was not found as it was recorded, so the archive lacks it; give --image-path or --root",
			image->path);
	if (!code || image->kind == IMAGE_ANONYMOUS)
		return;
	/* The second binary to have had a path goes where the recorder puts its own copies. */
	if (image->kind != IMAGE_VDSO && !plan_binary(planner, image->path, code) &&
	    image_copy_name(image)) {
		g_autofree char *copy =
			g_build_filename(planner->session, image_copy_name(image), NULL);

		plan_binary(planner, copy, code);
	}
	for (int kind = FILE_DEBUG; kind < FILE_KINDS; kind++)
		if (image_file(resolver, image, kind))
			plan_debug_file(planner, image, image_file(resolver, image, kind));
	image_open_all_linked(resolver, image);
}

static void mark(struct map *used, const struct location *location)
{
	must(map_set(used, location->symbol->image->id, true));
}

static void plan_images(struct planner *planner)
{
	const struct profile *profile = planner->profile;
	/* The stacks of a trace may pass through anything that was mapped. */
	bool all = profile->input->recording.manifest.trace_types &&
		   !profile->input->selection->no_dependents;
	const struct linked_file *linked;
	const struct image *image;
	struct map used = { 0 };

	for (size_t i = 0; i < profile->stacks.count; i++) {
		struct call_stack calls = profile_stack(profile, i).calls;

		for (u32 j = 0; j < calls.depth; j++)
			mark(&used, calls.frames[j]);
	}
	for (size_t i = 0; i < profile->arcs.count; i++) {
		mark(&used, profile->arcs.items[i].caller);
		mark(&used, profile->arcs.items[i].callee);
	}
	for (u32 id = 0; (image = symbols_image(profile->input->symbols, id)); id++)
		if (all || map_get(&used, id))
			plan_image(planner, image);
	for (size_t i = 0; (linked = symbols_linked_file(profile->input->symbols, i)); i++)
		plan_binary(planner, linked->path, linked->file);
	map_free(&used);
}

static int plan_folder(struct planner *planner, const struct dir *dir, const char *path,
		       int nesting, struct err *err)
{
	__auto_names name_list names = { 0 };
	int ret = dir_list(dir, "", &names, err);

	for (size_t i = 0; i < names.count && !ret; i++) {
		g_autofree char *file = g_build_filename(path, names.items[i], NULL);
		s64 size = dir_file_size(dir, names.items[i]);
		__auto_dir struct dir sub = DIR_CLOSED;

		if (size >= 0) {
			char *name = g_build_filename(planner->session, file, NULL);

			g_hash_table_insert(planner->binaries, name, NULL);
			*array_push(&planner->plan->entries) = (struct archive_entry){
				.name = name,
				.profile = planner->profile,
				.file = g_steal_pointer(&file),
				.size = size,
			};
		} else if (nesting == MAX_NESTING ||
			   dir_open_sub(&sub, dir, names.items[i], false, err)) {
			profile_warn(
				planner->profile,
				"%s/%s is a link, a special file or unreadable, and is left out",
				dir->path, names.items[i]);
		} else {
			ret = plan_folder(planner, &sub, file, nesting + 1, err);
		}
	}
	return ret;
}

/* The sessions of several hosts are likely to be all "current". */
static const char *name_session(struct archive_plan *plan, const struct profile *profile)
{
	g_autofree char *whole = g_canonicalize_filename(profile->input->path, NULL),
			*base = g_path_get_basename(whole);
	g_autofree char *name = g_strconcat(ARCHIVE_SESSIONS "/", base, NULL);

	for (int number = 2; name_list_has(&plan->sessions, name); number++) {
		g_free(name);
		name = g_strdup_printf(ARCHIVE_SESSIONS "/%s-%d", base, number);
	}
	must(name_list_add(&plan->sessions, name));
	return plan->sessions.items[plan->sessions.count - 1];
}

int archive_plan(struct archive_plan *plan, const summary_inputs *inputs, struct err *err)
{
	g_autoptr(GHashTable) binaries = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < inputs->count; i++) {
		struct profile *profile = inputs->items[i].profile;
		struct planner planner = { plan, binaries, profile, name_session(plan, profile) };
		int ret = plan_folder(&planner, &profile->input->recording.dir, "", 0, err);

		if (ret)
			return ret;
		plan_images(&planner);
	}
	return 0;
}

void archive_plan_free(struct archive_plan *plan)
{
	for (size_t i = 0; i < plan->entries.count; i++) {
		g_free(plan->entries.items[i].name);
		g_free(plan->entries.items[i].file);
	}
	array_free(&plan->entries);
	name_list_free(&plan->sessions);
}

static int copy_file(const struct archive_entry *entry, int out, struct err *err)
{
	g_autofree char *buffer = g_malloc(COPY_BUFFER);
	const struct dir *dir = &entry->profile->input->recording.dir;
	__auto_close int in = dir_open_file(dir, entry->file, err);
	ssize_t size = COPY_BUFFER;
	int ret = 0;

	if (in < 0)
		return in;
	while (!ret && size == COPY_BUFFER) {
		size = read_all(in, buffer, COPY_BUFFER);
		ret = size < 0 ? size : write_all(out, buffer, size);
	}
	return ret ? fail_code(err, ret, "cannot copy %s/%s", dir->path, entry->file) : 0;
}

/* The date is how OProfile's files know a binary, and ours one without a build id. */
static int write_binary(const struct archive_entry *entry, int out, struct err *err)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { entry->binary->mtime } };
	size_t size = 0;
	const void *bytes = binary_contents(entry->binary, &size);
	int ret = write_all(out, bytes, size);

	if (!ret && futimens(out, times))
		ret = -errno;
	return ret ? fail_code(err, ret, "cannot write the archive's %s", entry->name) : 0;
}

/* Returns 1 if the archive has that very file already. */
static int check_entry(const struct dir *archive, const struct archive_entry *entry,
		       struct err *err)
{
	int fd = dir_open_file(archive, entry->name, err);
	struct binary *old;
	bool is_same;

	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	old = binary_open(fd);
	is_same = entry->binary && same_contents(entry->binary, old);
	binary_close(old);
	return is_same ? 1 :
			 fail(err, -EEXIST, "%s%s exists; name a new folder", archive->path,
			      entry->name);
}

static int write_entry(const struct dir *archive, const struct archive_entry *entry,
		       struct err *err)
{
	__auto_close int out = -1;
	int ret = check_entry(archive, entry, err);

	if (ret)
		return min(ret, 0);
	out = dir_create_file(archive, entry->name, err);
	if (out < 0)
		return out;
	return entry->binary ? write_binary(entry, out, err) : copy_file(entry, out, err);
}

int archive_write(const struct archive_plan *plan, const char *path, struct err *err)
{
	__auto_dir struct dir archive = DIR_CLOSED;
	int ret = dir_open(&archive, path, true, err);

	for (size_t i = 0; i < plan->entries.count && ret >= 0; i++)
		ret = check_entry(&archive, &plan->entries.items[i], err);
	for (size_t i = 0; i < plan->entries.count && ret >= 0; i++)
		ret = write_entry(&archive, &plan->entries.items[i], err);
	return min(ret, 0);
}
