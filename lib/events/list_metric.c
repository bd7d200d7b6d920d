// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <math.h>

#include "events/formula.h"
#include "events/list.h"

bool metric_is_named(const struct list_metric *metric, const char *name)
{
	return !strcasecmp(metric->name, name) || words_have(metric->aliases, name);
}

/* Linux has metrics with a percent sign in their names. */
static bool is_valid_name(const char *name)
{
	for (const char *c = name; *c; c++)
		if (!isalnum((u8)*c) && !strchr("_-.%", *c))
			return false;
	return *name && strlen(name) <= LIST_MAX_NAME;
}

/* A name may come again after a metric that only some of the list's CPUs have. */
static bool is_repeated(const struct list *list, const char *name)
{
	for (size_t i = 0; i < list->metrics.count; i++) {
		const struct list_metric *old = &list->metrics.items[i];

		if (!old->families && !old->models && metric_is_named(old, name))
			return true;
	}
	return false;
}

static int check_metric(const struct list *list, const struct list_metric *metric, struct err *err)
{
	if (!is_valid_name(metric->name))
		return fail(err, -EINVAL,
			    "bad metric name '%.40s'; use up to %d letters, digits, _, - and .",
			    metric->name, LIST_MAX_NAME);
	if (list->metrics.count == LIST_MAX_METRICS)
		return fail(err, -E2BIG, "over the limit of %d metrics; split the list",
			    LIST_MAX_METRICS);
	if (is_repeated(list, metric->name))
		return fail(err, -EEXIST, "there are two metrics named %s; rename one",
			    metric->name);
	if (metric->level > 1 && !(metric->parent && *metric->parent))
		return fail(err, -EINVAL, "%s is at level %u and has no parent; name one",
			    metric->name, metric->level);
	if (!isfinite(metric->scale) || !metric->scale)
		return fail(err, -EINVAL, "bad scale for %s; give a number other than 0",
			    metric->name);
	return formula_check(metric->formula, err);
}

/* A line break or a tab in a JSON string would come back from the XML as an escape. */
static const char *keep_on_one_line(struct list *list, const char *text)
{
	__auto_free char *copy = strdup(text);

	for (char *c = copy; c && *c; c++)
		*c = isspace((u8)*c) ? ' ' : *c;
	return copy ? list_keep(list, copy) : NULL;
}

int list_add_metric(struct list *list, const struct list_metric *metric, struct err *err)
{
	struct list_metric kept = *metric;
	const char **texts[] = { &kept.name,	&kept.formula, &kept.desc,     &kept.unit,
				 &kept.aliases, &kept.groups,  &kept.families, &kept.models,
				 &kept.parent,	&kept.locate };
	int ret = check_metric(list, metric, err);

	for (size_t i = 0; !ret && i < ARRAY_SIZE(texts); i++) {
		const char *text = *texts[i];

		*texts[i] = NULL;
		if (text && *text && !(*texts[i] = keep_on_one_line(list, text)))
			ret = fail_memory(err);
	}
	return ret || array_append(&list->metrics, kept) ? ret : fail_memory(err);
}
