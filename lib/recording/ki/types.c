/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/types.h"

#include <string.h>

#include "base/text.h"

#define TYPE_INFO(constant, number, name, layout, group, flags, fields) \
	[(number) % KI_TYPE_BITS] = { number, sizeof(struct layout), flags, name, group, fields },

const struct ki_type_info ki_types[KI_TYPE_BITS] = { KI_TYPES(TYPE_INFO) };

u64 ki_types_with(enum ki_type_flag flag)
{
	u64 mask = 0;

	for (const struct ki_type_info *info = ki_types; info < ki_types + KI_TYPE_BITS; info++)
		if (info->flags & flag)
			mask |= KI_BIT(info->type);
	return mask;
}

/* With no group, every type. */
static u64 types_of_group(const char *group)
{
	u64 mask = 0;

	for (const struct ki_type_info *info = ki_types; info < ki_types + KI_TYPE_BITS; info++)
		if (info->name && (!group || (info->group && !strcmp(info->group, group))))
			mask |= KI_BIT(info->type);
	return mask;
}

struct match {
	const char *name;
	u64 mask;
	unsigned int distance;
};

static void consider(struct match *best, const char *word, const char *name, u64 mask)
{
	unsigned int distance = text_distance(word, name);

	if (distance < best->distance)
		*best = (struct match){ name, mask, distance };
}

static struct match nearest(const char *word)
{
	struct match best = { .distance = ~0U };

	consider(&best, word, "default", ki_types_with(KI_IN_DEFAULT));
	consider(&best, word, "light", ki_types_with(KI_IN_LIGHT));
	consider(&best, word, "all", types_of_group(NULL) & ~ki_types_with(KI_BY_NAME));
	for (const struct ki_type_info *info = ki_types; info < ki_types + KI_TYPE_BITS; info++) {
		if (info->group)
			consider(&best, word, info->group, types_of_group(info->group));
		if (info->name)
			consider(&best, word, info->name, KI_BIT(info->type));
	}
	return best;
}

int ki_types_parse(const char *what, const char *text, u64 *mask, struct err *err)
{
	__auto_free char *copy = strdup(text);
	char *rest = copy, *word;
	u64 types = 0;

	if (!copy)
		return fail_memory(err);
	while ((word = strtok_r(rest, ", \t", &rest))) {
		struct match match = nearest(word);

		if (match.distance)
			return fail(
				err, -EINVAL,
				"%s: no record type is called '%s'; the nearest is '%s', and 'man likitrace' lists them",
				what, word, match.name);
		types |= match.mask;
	}
	if (!types)
		return fail(
			err, -EINVAL,
			"%s: no record type is given; use 'default', 'light', 'all' or names such as 'sched_switch'",
			what);
	*mask = types;
	return 0;
}
