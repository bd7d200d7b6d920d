// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/table.h"

static void fill_trust(struct row *row, const void *item)
{
	const struct table_trust *trust = item;

	cell_count(row, trust->unit, NULL, trust->kept);
	cell_count(row, "lost", NULL, trust->lost);
	if (trust->has_unresolved)
		cell_count(row, "unresolved", NULL, trust->unresolved);
	cell_bool(row, "complete", NULL, trust->complete);
	cell_words(row, "warnings", "", trust->warnings, trust->nr_warnings);
	cell_text(row, "backend", NULL, trust->backend);
	cell_text(row, "pmu", NULL, trust->pmu);
}

void row_trust(struct row *row, const struct table_trust *trust)
{
	char unresolved[48] = "", backend[64] = "", pmu[64] = "";

	row_object(row, "trust", NULL, fill_trust, trust);
	if (trust->has_unresolved)
		snprintf(unresolved, sizeof(unresolved), ", %llu unresolved", trust->unresolved);
	if (trust->backend)
		snprintf(backend, sizeof(backend), "; %s back end", trust->backend);
	if (trust->pmu)
		snprintf(pmu, sizeof(pmu), ", %s mode", trust->pmu);
	row_note(row, "Trust: %llu %s kept, %llu lost%s; %s%s%s", trust->kept, trust->unit,
		 trust->lost, unresolved, trust->complete ? "complete" : "INCOMPLETE", backend,
		 pmu);
	for (size_t i = 0; i < trust->nr_warnings; i++)
		row_note(row, "  ! %s", trust->warnings[i]);
}

int table_trust_conclude(const struct table_trust *trust, bool strict)
{
	for (size_t i = 0; i < trust->nr_warnings; i++)
		warning("%s", trust->warnings[i]);
	return strict && (trust->lost || !trust->complete) ? 2 : 0;
}
