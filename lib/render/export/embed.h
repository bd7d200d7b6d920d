/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_EXPORT_EMBED_H
#define OPKI_RENDER_EXPORT_EMBED_H

/* Defines a string that holds text files of the source tree. export.mk has the dependencies. */
#define EMBEDDED(path) ".incbin \"" path "\"\n"
#define EMBED(name, files)                                                          \
	__asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection"); \
	__attribute__((visibility("hidden"))) extern const char(name)[]

#endif
