// SPDX-License-Identifier: GPL-2.0-or-later
/* The search for an image's files: its code, its debug file, and what that shares with others. */
#include <elfutils/libdwelf.h>
#include <sys/stat.h>
#include <zlib.h>

#include "symbols/resolver.h"

#define DEBUG_FOLDER "/usr/lib/debug"
/* Below each folder of --image-path; enough for /lib/modules. */
#define MAX_SEARCH_DEPTH 8

/* What a candidate must be. */
struct wanted {
	const char *build_id;
	const u32 *crc; /* of a debug file, where there is no build id */
	u64 inode;
	s64 newest;
	bool rejected; /* some file was there, but not this one */
};

static u32 checksum(const struct binary *binary)
{
	size_t size = 0;
	const u8 *contents = binary_contents(binary, &size);

	return crc32_z(0, contents, size);
}

static bool is_wanted(const struct binary *binary, const struct wanted *wanted)
{
	/* The kernel reports at most 20 bytes, and some versions pad shorter ids with zeros. */
	size_t common = min(strlen(wanted->build_id), strlen(binary->build_id));

	if (*wanted->build_id)
		return common && !strncmp(wanted->build_id, binary->build_id, common);
	if (wanted->crc)
		return checksum(binary) == *wanted->crc;
	return (!wanted->inode || wanted->inode == binary->inode) &&
	       (!wanted->newest || binary->mtime <= wanted->newest);
}

static struct binary *accept_file(int fd, struct wanted *wanted)
{
	struct binary *binary = binary_open(fd);

	if (binary && is_wanted(binary, wanted))
		return binary;
	wanted->rejected |= fd >= 0;
	binary_close(binary);
	return NULL;
}

static struct binary *try_path(const struct symbols *symbols, const char *path,
			       struct wanted *wanted)
{
	return accept_file(open_in_root(symbols->options.root, path), wanted);
}

static bool is_named(const char *entry, const struct image *image)
{
	g_autofree char *module = NULL;

	if (!strcmp(entry, image->name))
		return true;
	if (image->kind != IMAGE_MODULE || !g_str_has_suffix(entry, ".ko"))
		return false;
	module = g_strdelimit(g_strndup(entry, strlen(entry) - 3), "-", '_');
	return !strcmp(module, image->name);
}

static struct binary *search_folder(const char *folder, const struct image *image,
				    struct wanted *wanted, int depth)
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	struct binary *found = NULL;
	struct stat status;

	for (const char *entry; entries && !found && (entry = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(folder, entry, NULL);

		if (is_named(entry, image))
			found = accept_file(open_in_root(NULL, path), wanted);
		if (!found && depth && !lstat(path, &status) && S_ISDIR(status.st_mode))
			found = search_folder(path, image, wanted, depth - 1);
	}
	return found;
}

static struct binary *search_image_path(const struct symbols *symbols, const struct image *image,
					struct wanted *wanted)
{
	g_auto(GStrv) folders = g_strsplit(symbols->options.image_path ?: "", ",", 0);
	struct binary *found = NULL;

	for (char **folder = folders; *folder && !found; folder++)
		found = search_folder(*folder, image, wanted, MAX_SEARCH_DEPTH);
	return found;
}

char *debug_file_path(const char *build_id)
{
	return g_strdup_printf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
}

/* Each folder of --image-path may be laid out as /usr/lib/debug is. */
static struct binary *find_by_build_id(const struct symbols *symbols, const char *build_id)
{
	g_auto(GStrv) folders = g_strsplit(symbols->options.image_path ?: "", ",", 0);
	struct wanted wanted = { .build_id = build_id };
	g_autofree char *path = *build_id ? debug_file_path(build_id) : NULL;
	struct binary *found = path ? try_path(symbols, path, &wanted) : NULL;

	for (char **folder = folders; path && *folder && !found; folder++) {
		g_autofree char *other = g_strconcat(*folder, path + strlen(DEBUG_FOLDER), NULL);

		found = accept_file(open_in_root(NULL, other), &wanted);
	}
	return found;
}

static struct binary *find_on_disk(const struct symbols *symbols, const struct image_state *state,
				   struct wanted *wanted)
{
	struct binary *found = NULL;

	/* Nothing says that a file here is the one that LinuxKI saw. */
	if (symbols->tag && !symbols->options.root && !symbols->options.image_path)
		return NULL;
	wanted->inode = symbols->options.root ? 0 : state->inode;
	wanted->newest = symbols->wall_end;
	if (state->image.path[0] == '/' || symbols->options.root)
		found = try_path(symbols, state->image.path, wanted);
	wanted->inode = 0;
	return found ?: search_image_path(symbols, &state->image, wanted);
}

static struct binary *find_code(struct symbols *symbols, struct image_state *state)
{
	struct wanted wanted = { .build_id = state->image.build_id };
	struct binary *found = NULL;
	struct err ignored;

	if (state->copy && symbols->folder.fd >= 0)
		found = accept_file(dir_open_file(&symbols->folder, state->copy, &ignored),
				    &wanted);
	/* LinuxKI's copies have nothing to match, so one that is refused is merely not ELF. */
	if (symbols->tag)
		wanted.rejected = false;
	if (!found && state->image.kind != IMAGE_VDSO && state->image.kind != IMAGE_ANONYMOUS)
		found = find_on_disk(symbols, state, &wanted);
	if (found && state->elf_class && gelf_getclass(found->elf) != state->elf_class)
		binary_close(take_ptr(found));
	state->failure = wanted.rejected ? UNRESOLVED_FILE_CHANGED : UNRESOLVED_FILE_MISSING;
	if (!found && wanted.rejected)
		trust_warn(
			&symbols->trust,
			"%s is not the file that was recorded (a mismatch of %s), so it gives no names; %s",
			state->image.path, *wanted.build_id ? "build id" : "inode or date",
			symbols->has_options ? "give the old one with --image-path" :
					       "put the old one back");
	if (found && state->mtime && found->mtime != state->mtime)
		trust_warn(
			&symbols->trust,
			"the date of %s is not the recorded one; its names are wrong if it was rebuilt",
			state->image.path);
	return found;
}

/* A file that the image or its debug file names, by a whole path or one from its own folder. */
static struct binary *follow_link(const struct symbols *symbols, const struct image *image,
				  const char *link, struct wanted *wanted)
{
	static const char *const layouts[] = { "%s/%s", "%s/.debug/%s", DEBUG_FOLDER "%s/%s" };
	g_autofree char *folder = g_path_get_dirname(image->path);
	g_autofree char *name = g_path_get_basename(link);
	struct binary *found = link[0] == '/' ? try_path(symbols, link, wanted) : NULL;

	for (size_t i = 0; link[0] != '/' && i < ARRAY_SIZE(layouts) && !found; i++) {
		g_autofree char *path = g_strdup_printf(layouts[i], folder, link);

		/* A debug file may have its binary's name, and always has its build id. */
		if (i || strcmp(link, image->name))
			found = try_path(symbols, path, wanted);
	}
	return found ?: search_image_path(symbols, &(struct image){ .name = name }, wanted);
}

static struct binary *find_by_link(const struct symbols *symbols, const struct image *image,
				   const struct binary *code)
{
	u32 crc;
	struct wanted wanted = { .build_id = code->build_id, .crc = &crc };
	const char *link = dwelf_elf_gnu_debuglink(code->elf, &crc);

	return link && !strchr(link, '/') ? follow_link(symbols, image, link, &wanted) : NULL;
}

static struct binary *find_debug(struct symbols *symbols, const struct image *image)
{
	const struct binary *code = image_file(symbols, image, FILE_CODE);
	GElf_Shdr header;

	if (!code || binary_section(code, ".debug_info", &header))
		return NULL;
	return find_by_build_id(symbols, code->build_id) ?: find_by_link(symbols, image, code);
}

/* The path, a NUL and the build id of what dwz moved out of several debug files; or NULL. */
static Elf_Data *shared_debug_link(const struct binary *file)
{
	GElf_Shdr header;

	return elf_getdata(binary_section(file, ".gnu_debugaltlink", &header), NULL);
}

static struct binary *find_shared_debug(struct symbols *symbols, const struct image *image)
{
	const struct binary *user =
		image_file(symbols, image, FILE_DEBUG) ?: image_file(symbols, image, FILE_CODE);
	char build_id[2 * MAX_BUILD_ID + 1];
	struct wanted wanted = { .build_id = build_id };
	Elf_Data *link = user ? shared_debug_link(user) : NULL;
	size_t used = link && link->d_buf ? strnlen(link->d_buf, link->d_size) + 1 : 0;

	if (!used || used >= link->d_size || link->d_size - used > MAX_BUILD_ID)
		return NULL;
	build_id_format(build_id, (u8 *)link->d_buf + used, link->d_size - used);
	return find_by_build_id(symbols, build_id) ?:
		       follow_link(symbols, image, link->d_buf, &wanted);
}

struct binary *image_file(struct symbols *symbols, const struct image *image, enum image_file kind)
{
	struct image_state *state = state_of(image);

	if (state->opened[kind])
		return state->files[kind];
	state->opened[kind] = true;
	state->files[kind] = kind == FILE_CODE	? find_code(symbols, state) :
			     kind == FILE_DEBUG ? find_debug(symbols, image) :
						  find_shared_debug(symbols, image);
	return state->files[kind];
}

const char *image_copy_name(const struct image *image)
{
	return state_of(image)->copy;
}

void image_adopt(const struct image *image, int fd)
{
	struct image_state *state = state_of(image);
	struct binary *binary = binary_open(fd);

	if (!binary || state->files[FILE_CODE] ||
	    (state->elf_class && gelf_getclass(binary->elf) != state->elf_class)) {
		binary_close(binary);
		return;
	}
	state->files[FILE_CODE] = binary;
	state->opened[FILE_CODE] = true;
}

/*
 * Given a link to a shared file, libdw would look for it by itself: outside any root, and of any
 * build. So it is not shown the link, and a file that spells the section some other way is refused.
 */
static Dwarf *begin_dwarf(const struct binary *file)
{
	Elf_Data *link = shared_debug_link(file);
	const void *build_id;
	const char *path;
	Dwarf *dwarf;

	if (link)
		link->d_size = 0;
	dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (dwarf && dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &build_id) > 0)
		dwarf_end(take_ptr(dwarf));
	return dwarf;
}

Dwarf *image_dwarf(struct symbols *symbols, const struct image *image)
{
	struct image_state *state = state_of(image);
	struct binary *file, *shared;

	if (state->dwarf_opened)
		return state->dwarf;
	state->dwarf_opened = true;
	file = image_file(symbols, image, FILE_DEBUG) ?: image_file(symbols, image, FILE_CODE);
	/* A module's DWARF is wrong until it is relocated. */
	if (!file || !file->segments.count)
		return NULL;
	shared = image_file(symbols, image, FILE_SHARED_DEBUG); /* while the link can be read */
	state->dwarf = begin_dwarf(file);
	if (state->dwarf && shared)
		state->shared_dwarf = begin_dwarf(shared);
	if (state->shared_dwarf)
		dwarf_setalt(state->dwarf, state->shared_dwarf);
	return state->dwarf;
}
