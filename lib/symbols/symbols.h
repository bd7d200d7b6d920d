/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_SYMBOLS_H
#define OPKI_SYMBOLS_SYMBOLS_H

/*
 * Turns (process, time, address) into names. Files are read on first need and every answer is
 * kept, so equal things are equal pointers, valid until symbols_free(). Lookups never fail: what
 * cannot be named carries a reason. One thread at a time. Names are raw text: see base/text.h.
 */
#include "base/err.h"

struct recording;
struct symbols;
struct trust;

/* A time after everything, for "the latest name" or "the last mappings". */
#define TIME_LATEST (~0ULL)

enum unresolved {
	RESOLVED,
	UNRESOLVED_NO_MAPPING,
	UNRESOLVED_MAPPINGS_LOST,
	UNRESOLVED_FILE_MISSING,
	UNRESOLVED_FILE_CHANGED,
	UNRESOLVED_NO_SYMBOL,
	UNRESOLVED_ANONYMOUS,
	UNRESOLVED_KERNEL_HIDDEN,
	UNRESOLVED_NOT_ELF,
	UNRESOLVED_VDSO_MISSING,
	UNRESOLVED_KINDS,
};

enum image_kind {
	IMAGE_FILE, /* an executable or a library */
	IMAGE_VDSO,
	IMAGE_KERNEL,
	IMAGE_MODULE,
	IMAGE_ANONYMOUS, /* memory with no file behind it; JIT code lives here */
	IMAGE_UNKNOWN,
};

struct image {
	u32 id; /* dense, from 0 */
	enum image_kind kind;
	const char *path; /* "/usr/bin/ls", "[kernel]", "[ext4]", "[vdso]", "[anon]", "[unknown]" */
	const char *name; /* the last part of the path */
	const char *build_id; /* hex, or "" */
};

/*
 * A function. One with a reason has no true name: it is called "libz.so.1+0x41a0" if its extent is
 * known, and otherwise "[unresolved]", which stands for all the rest of its image.
 */
struct symbol {
	u32 id; /* dense, from 0 */
	enum unresolved reason;
	const struct image *image;
	const char *name; /* demangled */
	const char *raw_name;
	u64 start; /* in the terms of location.address */
	u64 size;
	bool is_inlined; /* all the copies of a function that were inlined in one image */
	bool is_outermost; /* main, or what calls it or starts a thread */
};

/* One instruction. The same for every process that maps its image. */
struct location {
	u32 id; /* dense, from 0 */
	bool is_return; /* a return address: it is named after the call that precedes it */
	const struct symbol *symbol; /* never NULL */
	u64 address; /* as objdump shows it; the run-time address in the kernel and in JIT code */
	u64 offset; /* in the image's file, or from the start of the kernel, module or region */
};

struct source_frame {
	const char *function;
	const struct symbol *symbol;
	const char *file; /* NULL without line information */
	u32 line;
};

enum demangle {
	DEMANGLE_NORMAL,
	DEMANGLE_NONE,
	DEMANGLE_SMART
};

/*
 * All zeros gives the defaults. So does NULL, which is for a tool that has no such flags: its
 * warnings then suggest none. The strings must outlive the resolver.
 */
struct symbols_options {
	const char *root; /* a prefix for the paths of binaries */
	const char *image_path; /* folders, with commas, that are searched for binaries */
	enum demangle demangle;
};

/* For one of our recordings, after recording_read_tasks(). It must outlive the resolver. */
struct symbols *symbols_open(const struct recording *recording,
			     const struct symbols_options *options);
/* For a folder of LinuxKI's files. A missing side file means fewer names. Keeps a dup of dirfd. */
struct symbols *symbols_open_linuxki(int dirfd, const char *tag,
				     const struct symbols_options *options);
/* For a live view: the names of the running kernel's functions, and no others. */
struct symbols *symbols_open_running_kernel(void);
void symbols_free(struct symbols *symbols);
/* What the lookups so far have found wrong with binaries. */
const struct trust *symbols_trust(const struct symbols *symbols);

/* Kernel addresses are told from user ones by the flag. is_return: all but a stack's leaf. */
const struct location *symbols_locate(struct symbols *symbols, u32 pid, u64 time, u64 address,
				      bool kernel, bool is_return);

/*
 * A stack as ki.bin and samples hold it: innermost first, with markers before the kernel's part
 * and the user's. Fills in at most `count` frames and returns how many. A return to where no code
 * was mapped ends the stack, and is left out. One to the start of a fiber is its last frame.
 */
u32 symbols_locate_stack(struct symbols *symbols, u32 pid, u64 time, const u64 *words, u32 count,
			 const struct location **frames);

/*
 * The first time after `time` at which an address of that process may get another name: an exec,
 * a mapping, JIT code loaded over older code, or lost events. TIME_LATEST if there is none.
 */
u64 symbols_next_change(struct symbols *symbols, u32 pid, u64 time);

/*
 * The source frames at a location, innermost first: inlined functions, then the symbol itself.
 * There is always one. This reads DWARF, so it is slow the first time.
 */
const struct source_frame *symbols_source(struct symbols *symbols, const struct location *location,
					  u32 *count);

/* Where a symbol starts in the source, or NULL. */
const struct source_frame *symbols_definition(struct symbols *symbols, const struct symbol *symbol);

/* A frame that stands for something other than code, such as "[runq]". Its image is "[none]". */
const struct location *symbols_pseudo(struct symbols *symbols, const char *name);

/* The symbol's name, or "libc.so.6+0x1f2a0" for an unresolved location. */
const char *symbols_label(struct symbols *symbols, const struct location *location);

/* The name that the thread had then, or NULL. */
const char *symbols_task_name(struct symbols *symbols, u32 tid, u64 time);
/* The program that the process was running then; the kernel for its own threads. Never NULL. */
const struct image *symbols_program(struct symbols *symbols, u32 pid, u64 time);

static inline bool image_is_kernel(const struct image *image)
{
	return image->kind == IMAGE_KERNEL || image->kind == IMAGE_MODULE;
}

/* A word for JSON, such as "file_missing", and a phrase with the remedy for people. */
const char *unresolved_key(enum unresolved reason);
const char *unresolved_text(enum unresolved reason);

#endif
