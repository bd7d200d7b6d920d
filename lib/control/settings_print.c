// SPDX-License-Identifier: GPL-2.0-or-later
/* The settings as opcontrol --status shows them. */
#include "base/text.h"
#include "control/settings.h"

static void print_line(FILE *out, const char *label, const char *value)
{
	fprintf(out, "%s: ", label);
	text_put(out, value);
	fputc('\n', out);
}

static void print_separation(const struct settings *settings, FILE *out)
{
	static const char *const names[] = { " library", " kernel", " thread", " cpu" };
	bool any = false;

	fputs("Separate options:", out);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (settings_is_on(settings, SET_SEPARATE_LIB + i)) {
			fputs(names[i], out);
			any = true;
		}
	}
	fputs(any ? "\n" : " none\n", out);
}

void settings_print(const struct settings *settings, FILE *out)
{
	static const struct {
		enum setting setting;
		const char *label;
		const char *otherwise; /* NULL: shown only if it is set */
	} lines[] = {
		{ SET_VMLINUX, "vmlinux file", "none" },
		{ SET_IMAGE, "Image filter", "none" },
		{ SET_CALLGRAPH, "Call-graph depth", "0" },
		{ SET_BUFFER_SIZE, "Buffer size" },
		{ SET_BUFFER_WATERSHED, "CPU buffer watershed" },
		{ SET_CPU_BUFFER_SIZE, "CPU buffer size" },
	};

	for (size_t i = 0; i < settings->events.count; i++) {
		fprintf(out, "Event %zu", i);
		print_line(out, "", settings->events.items[i]);
	}
	print_separation(settings, out);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		const char *value = settings->values[lines[i].setting];

		if (settings_has(settings, lines[i].setting) && strcmp(value, "0"))
			print_line(out, lines[i].label, value);
		else if (lines[i].otherwise)
			print_line(out, lines[i].label, lines[i].otherwise);
	}
	for (enum setting setting = SET_TRACE; setting < SET_FIRST_TRANSIENT; setting++)
		if (settings_has(settings, setting))
			print_line(out, setting_key(setting), settings->values[setting]);
}
