/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BASE_UNITS_H
#define OPKI_BASE_UNITS_H

/* Numbers as users type and read them. In the parsers, `what` names the option for the message. */
#include "base/array.h"
#include "base/err.h"

/* Decimal, octal or hex, as in C. */
int parse_number(const char *what, const char *text, u64 least, u64 most, u64 *value,
		 struct err *err);
/* Bytes, with an optional K, M or G. */
int parse_size(const char *what, const char *text, u64 *bytes, struct err *err);
/* A decimal number with ns, us, ms, s, m or h; seconds without one. */
int parse_duration(const char *what, const char *text, u64 *ns, struct err *err);

typedef ARRAY(u32) id_list;

/* Adds the ids of a list such as "2,4-11", each once. */
int parse_id_list(const char *what, const char *text, u32 most, id_list *ids, struct err *err);
bool id_list_has(const id_list *ids, u32 id);
/* Adds an id unless it is there. Returns 0 or -ENOMEM. */
int id_list_add(id_list *ids, u32 id);

/* Returned by value, so that format_ns(t).text can be an argument of printf(). */
struct figure {
	char text[32];
};

struct figure format_ns(u64 ns); /* 1.25 ms */
struct figure format_bytes(u64 bytes); /* 1.25 MiB */

#endif
