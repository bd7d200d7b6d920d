// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/trust.h"

#include "base/units.h"

struct shown {
	const struct trust *trust;
	enum trust_unit unit;
};

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static void fill_trust(struct row *row, const void *item)
{
	const struct shown *shown = item;
	const struct trust *trust = shown->trust;
	struct trust_flaw flaw = trust_worst(trust);

	if (shown->unit == TRUST_SAMPLES)
		cell_count(row, "samples", NULL, trust->samples);
	else
		cell_count(row, "records", NULL, trust->records);
	cell_count(row, "lost", NULL, trust_lost(trust, shown->unit));
	if (shown->unit == TRUST_SAMPLES)
		cell_count(row, "unresolved", NULL, trust->unresolved);
	cell_bool(row, "complete", NULL, !trust->incomplete);
	cell_words(row, "warnings", "", (const char *const *)trust->warnings.items,
		   trust->warnings.count);
	cell_text(row, "backend", NULL, unless_empty(trust->backend));
	cell_text(row, "pmu", NULL, unless_empty(trust->pmu));
	cell_ns(row, "unseen_cpu_ns", NULL, trust->unseen_cpu_ns);
	cell_count(row, "inferred_lost", NULL, trust->inferred_lost);
	cell_text(row, "worst", NULL, unless_empty(flaw.text));
	cell_text(row, "filter", NULL, unless_empty(trust->filter));
}

static void note_counts(struct row *row, const struct trust *trust, enum trust_unit unit)
{
	char more[96] = "", backend[64] = "", pmu[64] = "";
	bool of_samples = unit == TRUST_SAMPLES;
	struct trust_flaw flaw = trust_worst(trust);
	int used = 0;

	if (trust->inferred_lost)
		used = snprintf(more, sizeof(more), ", %llu inferred lost", trust->inferred_lost);
	if (of_samples)
		snprintf(more + used, sizeof(more) - used, ", %llu unresolved", trust->unresolved);
	if (*trust->backend)
		snprintf(backend, sizeof(backend), "; %s back end", trust->backend);
	if (*trust->pmu && of_samples)
		snprintf(pmu, sizeof(pmu), ", %s mode", trust->pmu);
	row_note(row, "Trust: %s%s%llu %s kept, %llu lost%s; %s%s%s",
		 flaw.is_grave ? flaw.text : "", flaw.is_grave ? "! " : "",
		 of_samples ? trust->samples : trust->records, of_samples ? "samples" : "records",
		 trust_lost(trust, unit), more,
		 trust->incomplete ? "INCOMPLETE" :
		 flaw.is_grave	   ? "files intact" :
				     "complete",
		 backend, pmu);
}

void row_trust(struct row *row, const struct trust *trust, enum trust_unit unit)
{
	row_object(row, "trust", NULL, fill_trust, &(struct shown){ trust, unit });
	note_counts(row, trust, unit);
	for (size_t i = 0; i < trust->warnings.count; i++)
		row_note(row, "  ! %s", trust->warnings.items[i]);
	if (*trust->filter)
		row_note(row, "Filter: %s", trust->filter);
}

int trust_conclude(const struct trust *trust, bool strict)
{
	for (size_t i = 0; i < trust->warnings.count; i++)
		warning("%s", trust->warnings.items[i]);
	return strict && trust_lacks_data(trust) ? 2 : 0;
}
