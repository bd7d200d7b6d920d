// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/values/values.h"

#include "recording/recording.h"
#include "recording/records.h"
#include "base/must.h"

static struct value_site *add_site(struct values *values, enum value_level level,
				   const struct profile_sample *sample)
{
	char **names = values->names.items[sample->stack.event];
	u32 count = g_strv_length(names);
	struct value_site *site = g_malloc0(sizeof(*site) + count * sizeof(*site->series));

	site->id = values->sites.count;
	site->level = level;
	site->event = &values->profile->events.items[sample->stack.event];
	site->task = sample->stack.task;
	site->location = sample->stack.calls.frames[0];
	site->nr_series = count;
	for (u32 i = 0; i < count; i++)
		site->series[i].name = names[i];
	values->sketches += count;
	*array_push(&values->sites) = site;
	return site;
}

/* NULL past the limit, of which instructions may fill only half. */
static struct value_site *find_site(struct values *values, struct value_site *parent, u32 id,
				    const struct profile_sample *sample)
{
	enum value_level level = parent ? parent->level + 1 : LEVEL_EVENT;
	u64 key = (u64)(parent ? parent->id : 0) << 32 | id;
	struct value_site *site = map_get_pointer(&values->index[level], key);

	if (site)
		return site;
	if (values->sketches >= (size_t)VALUES_MAX_SKETCHES >> (level == LEVEL_INSTRUCTION))
		return NULL;
	site = add_site(values, level, sample);
	must(map_set_pointer(&values->index[level], key, site));
	if (parent)
		*array_push(&parent->children) = site;
	else
		*array_push(&values->events) = site;
	return site;
}

static int take_sample(void *context, const struct profile_sample *sample, struct err *err)
{
	const struct location *leaf = sample->stack.calls.frames[0];
	const u32 ids[VALUE_LEVELS] = { sample->stack.event, sample->stack.task->id,
					leaf->symbol->id, leaf->id };
	const struct rec_sample *record = sample->record;
	struct values *values = context;
	struct value_site *site = NULL;

	if (!record->nr_values || sample->stack.event >= values->names.count ||
	    record->nr_values != g_strv_length(values->names.items[sample->stack.event]) ||
	    summary_view_hides(values->view, leaf->symbol))
		return 0;
	for (size_t level = 0; level < VALUE_LEVELS; level++) {
		site = find_site(values, site, ids[level], sample);
		if (!site) {
			values->untracked++;
			break;
		}
		site->samples++;
		for (u32 i = 0; i < site->nr_series; i++)
			sketch_add(&site->series[i].sketch, rec_sample_values(record)[i],
				   &values->budget);
	}
	return 0;
}

/* The commas within PMU/TERMS/ part nothing. */
static char **split_names(const char *list)
{
	g_autofree char *copy = g_strdup(list);
	bool in_terms = false;

	for (char *c = copy; *c; c++) {
		in_terms ^= *c == '/';
		if (*c == ',' && !in_terms)
			*c = '\n';
	}
	return g_strsplit(copy, "\n", 0);
}

static int busiest_first(const void *left, const void *right)
{
	const struct value_site *a = *(struct value_site *const *)left;
	const struct value_site *b = *(struct value_site *const *)right;

	return compare(b->samples, a->samples) ?: compare(a->id, b->id);
}

static void arrange(struct values *values, struct value_site *site)
{
	array_sort(&site->children, busiest_first);
	while (site->children.count &&
	       site->children.items[site->children.count - 1]->samples < values->min_samples) {
		site->children.count--;
		values->hidden++;
	}
	for (u32 i = 0; i < site->nr_series; i++)
		sketch_sort(&site->series[i].sketch);
	for (size_t i = 0; i < site->children.count; i++)
		arrange(values, site->children.items[i]);
}

int values_load(struct values *values, struct profile *profile, struct err *err)
{
	const struct recording *recording = &profile->input->recording;
	bool any = false;
	int ret;

	for (size_t i = 0; i < recording->manifest.events.count; i++) {
		*array_push(&values->names) =
			split_names(recording->manifest.events.items[i].values);
		any |= !!*recording->manifest.events.items[i].values;
	}
	if (!any)
		return fail(err, -ENOENT, "%s has no values; record with, say, --values=rax,rdi",
			    profile->input->path);
	values->profile = profile;
	values->budget = VALUES_MAX_SLOTS;
	profile->leaves_only = true;
	ret = profile_scan(profile, take_sample, values, err);
	for (size_t i = 0; i < values->events.count; i++)
		arrange(values, values->events.items[i]);
	if (values->untracked)
		profile_warn(
			profile,
			"there are too many sites to follow, so %llu samples lack a row of their "
			"own; narrow the report with --tid, --address-range or -i",
			values->untracked);
	return ret;
}

void values_free(struct values *values)
{
	for (size_t i = 0; i < values->sites.count; i++) {
		struct value_site *site = values->sites.items[i];

		for (u32 s = 0; s < site->nr_series; s++)
			sketch_free(&site->series[s].sketch);
		array_free(&site->children);
		g_free(site);
	}
	for (size_t i = 0; i < values->names.count; i++)
		g_strfreev(values->names.items[i]);
	for (size_t level = 0; level < VALUE_LEVELS; level++)
		map_free(&values->index[level]);
	array_free(&values->sites);
	array_free(&values->names);
	array_free(&values->events);
}
