/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_IMAGES_H
#define OPKI_SYMBOLS_IMAGES_H

/* The resolver's whole images, for OProfile's files, archives, sources and the unwinder. */
#include "recording/records.h"
#include "recording/trust.h"
#include "symbols/binary.h"
#include "symbols/history.h"

/* An empty resolver. dirfd, if not negative, is a folder of saved copies; a dup is kept. */
struct symbols *symbols_new(int dirfd, const struct symbols_options *options);
/* Keeps it from the network, as the unwinder must be. */
void symbols_stay_offline(struct symbols *symbols);
/* Adds a warning to symbols_trust(). */
void symbols_warn(struct symbols *symbols, const char *format, ...) __printf(2, 3);
/* Updates the history of mappings from a task event. */
void symbols_feed(struct symbols *symbols, const struct rec_header *record);
const struct image *symbols_mapped_image(struct symbols *symbols, const struct rec_mmap *record);
struct history *symbols_history(struct symbols *symbols);

/* An image as OProfile knows it. Offsets in kernels and modules are from the start of the text. */
struct image_origin {
	enum image_kind kind;
	const char *path;
	s64 mtime; /* 0 if not known */
	const char *copy; /* in the resolver's folder: a JIT compiler's symbols, as ELF */
	u64 base; /* of anonymous memory */
};

const struct image *symbols_add_image(struct symbols *symbols, const struct image_origin *origin);
const struct location *symbols_locate_offset(struct symbols *symbols, const struct image *image,
					     u64 offset, bool is_return);

/* Images are numbered from 0. NULL past the last. */
const struct image *symbols_image(const struct symbols *symbols, u32 id);

/* The image's own file, its separate debug file, and the file to which dwz moved part of that. */
enum image_file {
	FILE_CODE,
	FILE_DEBUG,
	FILE_SHARED_DEBUG,
	FILE_KINDS
};

/* NULL if there is none. The image's own file may be of any format. */
struct binary *image_file(struct symbols *symbols, const struct image *image, enum image_file kind);

/* Any other file that a source has read, and the path at which an archive should keep it. */
struct linked_file {
	const char *path;
	struct binary *file;
};

typedef bool binary_test(struct binary *candidate, void *context);

/* An ELF file that an image names, and that passes a test; or NULL. The resolver owns it. */
struct binary *image_open_linked(struct symbols *symbols, const struct image *image,
				 const char *link, binary_test *test, void *context);
/* Opens all the linked files of an image now, and not when they are first needed. */
void image_open_all_linked(struct symbols *symbols, const struct image *image);
/* Linked files are numbered from 0. NULL past the last. */
const struct linked_file *symbols_linked_file(const struct symbols *symbols, size_t index);

/* What a copy of the image is called in a recording, or NULL. */
const char *image_copy_name(const struct image *image);
/* Makes fd, which it closes, the image's own file, unless it has one. */
void image_adopt(const struct image *image, int fd);
/* Where a debug file with that build id belongs. For g_free(). */
char *debug_file_path(const char *build_id);

/* Opens a regular file, or returns less than 0. No link or ".." leaves root, which may be NULL. */
int open_in_root(const char *root, const char *path);

/* As symbols_locate_offset(), for an address as objdump shows it. */
const struct location *image_locate(struct symbols *symbols, const struct image *image,
				    u64 address);

#endif
