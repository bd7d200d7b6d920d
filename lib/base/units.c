// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/units.h"

#include <ctype.h>
#include <strings.h>

#define MOST_IDS_IN_RANGE 8192

struct unit {
	const char *name;
	u64 scale;
};

int parse_number(const char *what, const char *text, u64 least, u64 most, u64 *value,
		 struct err *err)
{
	char *end;
	u64 number;

	errno = 0;
	number = strtoull(text, &end, 0);
	if (!isdigit((u8)*text) || *end || errno || number < least || number > most)
		return fail(err, -EINVAL, "bad %s '%s'; give a number from %llu to %llu", what,
			    text, least, most);
	*value = number;
	return 0;
}

static bool parse_scaled(const char *text, const struct unit *units, u64 *value)
{
	size_t digits = strspn(text, "0123456789.");
	long double number;
	char *end;

	number = strtold(text, &end);
	if (!digits || end != text + digits)
		return false;
	end += strspn(end, " ");
	for (; units->name; units++) {
		if (strcasecmp(end, units->name) || number * units->scale >= 0x1p63L)
			continue;
		*value = (u64)(number * units->scale + 0.5L);
		return true;
	}
	return false;
}

int parse_size(const char *what, const char *text, u64 *bytes, struct err *err)
{
	static const struct unit units[] = {
		{ "K", 1 << 10 },   { "KB", 1 << 10 },	{ "KiB", 1 << 10 }, { "M", 1 << 20 },
		{ "MB", 1 << 20 },  { "MiB", 1 << 20 }, { "G", 1 << 30 },   { "GB", 1 << 30 },
		{ "GiB", 1 << 30 }, { NULL },
	};

	if (!parse_number(what, text, 0, ~0ULL >> 1, bytes, err) ||
	    parse_scaled(text, units, bytes))
		return 0;
	return fail(err, -EINVAL, "bad %s '%s'; give a size such as 512K, 64M or 2G", what, text);
}

int parse_duration(const char *what, const char *text, u64 *ns, struct err *err)
{
	static const struct unit units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "", NS_PER_S },
		{ "m", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
		{ NULL },
	};

	if (parse_scaled(text, units, ns))
		return 0;
	return fail(err, -EINVAL, "bad %s '%s'; give a time such as 500ms, 10s or 2m", what, text);
}

bool id_list_has(const id_list *ids, u32 id)
{
	for (size_t i = 0; i < ids->count; i++)
		if (ids->items[i] == id)
			return true;
	return false;
}

int id_list_add(id_list *ids, u32 id)
{
	return id_list_has(ids, id) || array_append(ids, id) ? 0 : -ENOMEM;
}

static bool scan_id(const char **text, u32 most, u64 *id)
{
	char *end;

	*text += strspn(*text, " ");
	if (!isdigit((u8) * *text))
		return false;
	*id = strtoull(*text, &end, 10);
	*text = end + strspn(end, " ");
	return *id <= most;
}

int parse_id_list(const char *what, const char *text, u32 most, id_list *ids, struct err *err)
{
	const char *at = text;
	u64 first, last;

	while (scan_id(&at, most, &first)) {
		last = first;
		if (*at == '-') {
			at++;
			if (!scan_id(&at, most, &last) || last - first >= MOST_IDS_IN_RANGE)
				break;
		}
		for (u64 id = first; id <= last; id++) {
			if (id_list_add(ids, id))
				return fail_memory(err);
		}
		if (!*at)
			return 0;
		if (*at++ != ',')
			break;
	}
	return fail(err, -EINVAL, "bad %s '%s'; give numbers up to %u, in a list such as 2,4-11",
		    what, text, most);
}

/* Three significant digits in the largest unit that fits. */
static struct figure format_scaled(u64 value, const struct unit *units)
{
	struct figure figure;
	double scaled;
	int decimals;

	while (units[1].name && value >= units[1].scale)
		units++;
	scaled = (double)value / units->scale;
	decimals = units->scale == 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
	snprintf(figure.text, sizeof(figure.text), "%.*f %s", decimals, scaled, units->name);
	return figure;
}

struct figure format_ns(u64 ns)
{
	static const struct unit units[] = {
		{ "ns", 1 }, { "us", NS_PER_US }, { "ms", NS_PER_MS }, { "s", NS_PER_S }, { NULL },
	};

	return format_scaled(ns, units);
}

struct figure format_bytes(u64 bytes)
{
	static const struct unit units[] = {
		{ "B", 1 },	    { "KiB", 1 << 10 },	   { "MiB", 1 << 20 },
		{ "GiB", 1 << 30 }, { "TiB", 1ULL << 40 }, { NULL },
	};

	return format_scaled(bytes, units);
}
