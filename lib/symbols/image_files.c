// SPDX-License-Identifier: GPL-2.0-or-later
/* The search for an image's files: its code, its debug file, and the files that those name. */
#include <elfutils/libdwelf.h>
#include <sys/stat.h>
#include <zlib.h>

#include "symbols/dwarf/file.h"
#include "symbols/resolver.h"

#define DEBUG_FOLDER "/usr/lib/debug"
/* Below each folder of --image-path; enough for /lib/modules. */
#define MAX_SEARCH_DEPTH 8

/* What a candidate must be. Members that are zero ask nothing. */
struct wanted {
	const char *build_id;
	u32 code_digest;
	const u32 *crc; /* of a debug file, where there is no build id */
	u64 inode;
	s64 newest;
	bool any_format; /* it need not be an ELF file */
	binary_test *test;
	void *test_context;
	const char *mismatch; /* set when some file was there, but was not the one */
};

/* The kernel reports at most 20 bytes, and some versions pad shorter ids with zeros. */
static bool same_build_id(const char *a, const char *b)
{
	size_t common = min(strlen(a), strlen(b));

	return common && !strncmp(a, b, common);
}

/* What tells a file from the wanted one, or NULL if nothing does. */
static const char *find_mismatch(struct binary *binary, u32 code_digest,
				 const struct wanted *wanted)
{
	if (wanted->build_id && *wanted->build_id) {
		if (!binary || !same_build_id(wanted->build_id, binary->build_id))
			return "build id";
		if (code_digest != wanted->code_digest)
			return "code, under the same build id";
	} else if (!binary || (!binary->elf && !wanted->any_format)) {
		return "format";
	} else if (wanted->crc) {
		if (crc32_z(0, binary->file.data, binary->file.size) != *wanted->crc)
			return "checksum";
	} else if ((wanted->inode && wanted->inode != binary->inode) ||
		   (wanted->newest && binary->mtime > wanted->newest)) {
		return "inode or date";
	}
	return wanted->test && !wanted->test(binary, wanted->test_context) ? "contents" : NULL;
}

/* Closes fd, which may be negative. */
static struct binary *accept_file(int fd, struct wanted *wanted)
{
	u32 code_digest = fd >= 0 && wanted->code_digest ? file_digests(fd).code : 0;
	struct binary *binary = binary_open_any(fd);
	const char *mismatch = fd >= 0 ? find_mismatch(binary, code_digest, wanted) : NULL;

	if (mismatch) {
		wanted->mismatch = mismatch;
		binary_close(take_ptr(binary));
	}
	return binary;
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
static struct binary *find_by_build_id(const struct symbols *symbols, struct wanted *wanted)
{
	g_auto(GStrv) folders = g_strsplit(symbols->options.image_path ?: "", ",", 0);
	g_autofree char *path = *wanted->build_id ? debug_file_path(wanted->build_id) : NULL;
	struct binary *found = path ? try_path(symbols, path, wanted) : NULL;

	for (char **folder = folders; path && *folder && !found; folder++) {
		g_autofree char *other = g_strconcat(*folder, path + strlen(DEBUG_FOLDER), NULL);

		found = accept_file(open_in_root(NULL, other), wanted);
	}
	return found;
}

/* Only its name says that a file in --image-path is the one, and a script may have that too. */
static bool holds_elf(struct binary *candidate, void *unused)
{
	return memmem(candidate->file.data, candidate->file.size, ELFMAG, SELFMAG);
}

static struct binary *find_on_disk(struct symbols *symbols, const struct image_state *state,
				   struct wanted *wanted)
{
	struct binary *found = NULL;

	/* Nothing says that a file here is the one that LinuxKI saw. */
	if (symbols->tag && !symbols->options.root && !symbols->options.image_path)
		return NULL;
	wanted->inode = symbols->options.root ? 0 : state->inode;
	wanted->newest = symbols->wall_end ? symbols->wall_end / NS_PER_S + 1 : 0;
	if (state->image.path[0] == '/' || symbols->options.root)
		found = try_path(symbols, state->image.path, wanted);
	wanted->inode = 0;
	wanted->test = holds_elf;
	found = found ?: search_image_path(symbols, &state->image, wanted);
	return found ?: accept_file(debuginfod_fetch(symbols, FILE_CODE, wanted->build_id), wanted);
}

static void find_code(struct symbols *symbols, struct image_state *state)
{
	struct wanted wanted = { .build_id = state->image.build_id,
				 .code_digest = state->code_digest,
				 .any_format = state->inode };
	struct binary *found = NULL;
	struct err ignored;

	if (state->copy && symbols->folder.fd >= 0)
		found = accept_file(dir_open_file(&symbols->folder, state->copy, &ignored),
				    &wanted);
	/* LinuxKI's copies have nothing to match, so one that is refused is merely not ELF. */
	if (symbols->tag)
		wanted.mismatch = NULL;
	if (!found && state->image.kind != IMAGE_VDSO && state->image.kind != IMAGE_ANONYMOUS)
		found = find_on_disk(symbols, state, &wanted);
	if (found && state->elf_class && gelf_getclass(found->elf) != state->elf_class)
		binary_close(take_ptr(found));
	state->files[FILE_CODE] = found;
	state->mismatch = found ? NULL : wanted.mismatch;
}

static void warn_of_change(struct symbols *symbols, struct image_state *state)
{
	const struct binary *code = state->files[FILE_CODE];

	state->change_told = true;
	if (state->mismatch)
		symbols_warn(
			symbols,
			"%s is not the file that was recorded (a mismatch of %s), so it gives no names; %s",
			state->image.path, state->mismatch,
			symbols->has_options ? "give the old one with --image-path" :
					       "put the old one back");
	if (code && state->mtime && code->mtime != state->mtime)
		symbols_warn(
			symbols,
			"the date of %s is not the recorded one; its names are wrong if it was rebuilt",
			state->image.path);
}

/* A file that the image or its debug file names, by a whole path or one from its own folder. */
static struct binary *follow_link(const struct symbols *symbols, const struct image *image,
				  const char *link, struct wanted *wanted)
{
	static const char *const layouts[] = { "%s/%s", "%s/.debug/%s", DEBUG_FOLDER "%s/%s" };
	g_autofree char *folder = g_path_get_dirname(image->path);
	g_autofree char *name = g_path_get_basename(link);
	struct binary *found = link[0] == '/' ? try_path(symbols, link, wanted) : NULL;

	if (link[0] == '/')
		link = name;
	for (size_t i = 0; i < ARRAY_SIZE(layouts) && !found; i++) {
		g_autofree char *path = g_strdup_printf(layouts[i], folder, link);

		/* A debug file may have its binary's name, and always has its build id. */
		if (i || strcmp(link, image->name))
			found = try_path(symbols, path, wanted);
	}
	return found ?: search_image_path(symbols, &(struct image){ .name = name }, wanted);
}

static bool text_range(const struct binary *binary, struct address_range *range)
{
	GElf_Shdr header;
	size_t strings;

	/* binary_section() would not find it in a debug file, where it has no contents. */
	for (Elf_Scn *section = NULL; !elf_getshdrstrndx(binary->elf, &strings) &&
				      (section = elf_nextscn(binary->elf, section));) {
		if (gelf_getshdr(section, &header) &&
		    !g_strcmp0(elf_strptr(binary->elf, strings, header.sh_name), ".text")) {
			*range = (struct address_range){ header.sh_addr, header.sh_size };
			return !binary->lacks_sections;
		}
	}
	return false;
}

/* Two programs may have been given one build id, so the layouts must agree as well. */
static bool describes(struct binary *candidate, void *code)
{
	struct address_range ours, theirs;

	return !text_range(code, &ours) || !text_range(candidate, &theirs) ||
	       (ours.start == theirs.start && ours.size == theirs.size);
}

static bool is_unstripped_twin(struct binary *candidate, void *code)
{
	GElf_Shdr header;

	return describes(candidate, code) &&
	       (binary_has_dwarf(candidate) || (binary_section(candidate, ".symtab", &header) &&
						!binary_section(code, ".symtab", &header)));
}

static struct binary *find_debug(struct symbols *symbols, const struct image *image)
{
	struct binary *code = image_file(symbols, image, FILE_CODE), *found;
	struct wanted wanted, twin;
	const char *link;
	u32 crc;

	if (!code || !code->elf || binary_has_dwarf(code))
		return NULL;
	link = dwelf_elf_gnu_debuglink(code->elf, &crc);
	wanted = (struct wanted){ code->build_id, .crc = &crc, .test = describes,
				  .test_context = code };
	twin = (struct wanted){ code->build_id, .test = is_unstripped_twin, .test_context = code };
	found = find_by_build_id(symbols, &wanted);
	if (!found && link && !strchr(link, '/'))
		found = follow_link(symbols, image, link, &wanted);
	if (!found && *code->build_id)
		found = search_image_path(symbols, image, &twin);
	if (!found)
		found = accept_file(debuginfod_fetch(symbols, FILE_DEBUG, code->build_id), &wanted);
	if (!found && wanted.mismatch)
		symbols_warn(
			symbols,
			"the debug file of %s is from another build (a mismatch of %s), so it is not used; install the one that matches",
			image->path, wanted.mismatch);
	return found;
}

/* dwz moves what several debug files share to one file, and leaves them its path and build id. */
static struct binary *find_shared_debug(struct symbols *symbols, const struct image *image)
{
	struct binary *user =
		image_file(symbols, image, FILE_DEBUG) ?: image_file(symbols, image, FILE_CODE);
	char build_id[2 * MAX_BUILD_ID + 1];
	struct wanted wanted = { .build_id = build_id };
	struct cursor link = { 0 };
	struct binary *found;
	struct err ignored;
	const char *path;

	if (user)
		binary_section_bytes(user, ".gnu_debugaltlink", &link.rest, &ignored);
	path = cursor_string(&link);
	if (!path || !link.rest.size || link.rest.size > MAX_BUILD_ID)
		return NULL;
	build_id_format(build_id, link.rest.data, link.rest.size);
	found = find_by_build_id(symbols, &wanted) ?: follow_link(symbols, image, path, &wanted);
	found = found ?: accept_file(debuginfod_fetch(symbols, FILE_DEBUG, build_id), &wanted);
	if (!found)
		symbols_warn(
			symbols,
			"%s lacks the names of some inlined functions, because %s, to which dwz moved them, is missing or from another build; install it",
			image->path, path);
	return found;
}

const struct binary *image_file_if_unchanged(struct symbols *symbols, const struct image *image)
{
	struct image_state *state = state_of(image);

	if (!state->opened[FILE_CODE])
		find_code(symbols, state);
	state->opened[FILE_CODE] = true;
	return state->files[FILE_CODE];
}

struct binary *image_file(struct symbols *symbols, const struct image *image, enum image_file kind)
{
	struct image_state *state = state_of(image);

	if (kind == FILE_CODE && !state->change_told) {
		image_file_if_unchanged(symbols, image);
		warn_of_change(symbols, state);
	} else if (!state->opened[kind]) {
		state->opened[kind] = true;
		state->files[kind] = kind == FILE_DEBUG ? find_debug(symbols, image) :
							  find_shared_debug(symbols, image);
	}
	return state->files[kind];
}

struct binary *symbols_keep_linked(struct symbols *symbols, const char *path, struct binary *file)
{
	if (file)
		*array_push(&symbols->linked) =
			(struct linked_file){ g_string_chunk_insert(symbols->strings, path), file };
	return file;
}

struct binary *image_open_linked(struct symbols *symbols, const struct image *image,
				 const char *link, binary_test *test, void *context)
{
	struct wanted wanted = { .test = test, .test_context = context };
	g_autofree char *folder = g_path_get_dirname(image->path);
	g_autofree char *path =
		link[0] == '/' ? g_strdup(link) : g_build_filename(folder, link, NULL);

	return symbols_keep_linked(symbols, path, follow_link(symbols, image, link, &wanted));
}

const struct linked_file *symbols_linked_file(const struct symbols *symbols, size_t index)
{
	return index < symbols->linked.count ? &symbols->linked.items[index] : NULL;
}

const char *image_copy_name(const struct image *image)
{
	return state_of(image)->copy;
}

void image_adopt(const struct image *image, int fd)
{
	struct image_state *state = state_of(image);
	struct binary *binary = binary_open_any(fd);

	if (!binary || state->files[FILE_CODE] ||
	    (state->elf_class && gelf_getclass(binary->elf) != state->elf_class)) {
		binary_close(binary);
		return;
	}
	state->files[FILE_CODE] = binary;
	state->opened[FILE_CODE] = true;
	state->mismatch = NULL;
}
