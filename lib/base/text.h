/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BASE_TEXT_H
#define OPKI_BASE_TEXT_H

/* Names and paths come from traced programs. These keep them text wherever they are shown. */
#include "base/util.h"

/*
 * Copies text for a terminal: control characters, direction overrides and bytes that are not
 * UTF-8 become \xNN. A result too long for buf is cut between characters. Returns buf.
 */
char *text_safe(char *buf, size_t size, const char *text);
void text_put(FILE *out, const char *text);

/* As text_put(), and escaped for an HTML or XML element or quoted attribute. */
void text_put_markup(FILE *out, const char *text);
/* As text_put(), as one CSV field that no spreadsheet takes for a formula. */
void text_put_csv(FILE *out, const char *text);
/* A quoted JSON string. Control characters keep their value; bytes outside UTF-8 become \xNN. */
void text_put_json(FILE *out, const char *text);
/* Some plain text and then a number, for output of millions of lines, where printf() is slow. */
void text_put_number(FILE *out, const char *before, s64 number);

/* A copy in which only the bytes that are not UTF-8 became \xNN: what JSON needs. Free it. */
char *text_utf8(const char *text);

/* Edits between two words, ignoring case, for "did you mean". */
unsigned int text_distance(const char *a, const char *b);

#endif
