// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/trust.h"

#include <stdarg.h>

#include "base/units.h"

#define MAX_WARNINGS 40
#define MAX_UNSEEN_SHARE 0.05
#define MAX_UNSEEN_SAMPLES 20
#define MAX_LOST_SHARE 0.01

/* Flaws are ranked by the share of the data that they spoil. These ones have no known share. */
#define DAMAGE_RANK 0.5
#define EARLY_END_RANK 0.25
#define TASK_EVENTS_RANK 0.05

void trust_warn(struct trust *trust, const char *format, ...)
{
	char text[1024] = "there are more warnings than are shown";
	va_list args;

	va_start(args, format);
	if (trust->warnings.count < MAX_WARNINGS)
		vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (!name_list_has(&trust->warnings, text) && name_list_add(&trust->warnings, text))
		trust->incomplete = true;
}

static void merge_warnings(struct trust *trust, const struct trust *other, const char *label)
{
	trust->incomplete |= other->incomplete;
	for (size_t i = 0; i < other->warnings.count; i++)
		if (label || !name_list_has(&trust->warnings, other->warnings.items[i]))
			trust_warn(trust, "%s%s%s", label ?: "", label ? ": " : "",
				   other->warnings.items[i]);
}

void trust_merge(struct trust *trust, const struct trust *other)
{
	merge_warnings(trust, other, NULL);
}

static void add_text(char *sum, const char *part, size_t size, const char *if_different)
{
	if (*part && (!*sum || strcmp(sum, part)))
		snprintf(sum, size, "%s", *sum ? if_different : part);
}

void trust_add(struct trust *sum, const struct trust *part, const char *label)
{
	merge_warnings(sum, part, label);
	add_text(sum->backend, part->backend, sizeof(sum->backend), "mixed");
	add_text(sum->pmu, part->pmu, sizeof(sum->pmu), "mixed");
	add_text(sum->filter, part->filter, sizeof(sum->filter), "different for each recording");
	sum->ended_early |= part->ended_early;
	sum->kept_ns += part->kept_ns;
	sum->collected_ns += part->collected_ns;
	sum->samples += part->samples;
	sum->all_samples += part->all_samples;
	sum->lost_samples += part->lost_samples;
	sum->unresolved += part->unresolved;
	for (int i = 0; i < TRUST_MAX_REASONS; i++)
		sum->unresolved_by_reason[i] += part->unresolved_by_reason[i];
	sum->has_stacks |= part->has_stacks;
	sum->truncated += part->truncated;
	sum->records += part->records;
	sum->lost_records += part->lost_records;
	sum->inferred_lost += part->inferred_lost;
	sum->lost_task_events += part->lost_task_events;
	sum->cpu_ns += part->cpu_ns;
	sum->unseen_cpu_ns += part->unseen_cpu_ns;
	sum->sample_ns = max(sum->sample_ns, part->sample_ns);
}

void trust_free(struct trust *trust)
{
	name_list_free(&trust->warnings);
}

bool trust_has_unseen_time(const struct trust *trust)
{
	return (double)trust->unseen_cpu_ns > MAX_UNSEEN_SHARE * (double)trust->cpu_ns &&
	       trust->unseen_cpu_ns > MAX_UNSEEN_SAMPLES * trust->sample_ns;
}

bool trust_has_inferred_loss(const struct trust *trust)
{
	return (double)trust->inferred_lost > MAX_LOST_SHARE * (double)trust->records;
}

bool trust_lacks_data(const struct trust *trust)
{
	return trust->incomplete || trust->lost_samples || trust->lost_records ||
	       trust->lost_task_events || trust_has_unseen_time(trust) ||
	       trust_has_inferred_loss(trust);
}

struct ranking {
	struct trust_flaw worst;
	double rank;
};

static void __printf(4, 5)
	consider(struct ranking *ranking, double rank, bool is_grave, const char *format, ...)
{
	va_list args;

	rank += is_grave;
	if (rank <= ranking->rank)
		return;
	ranking->rank = rank;
	ranking->worst.is_grave = is_grave;
	va_start(args, format);
	vsnprintf(ranking->worst.text, sizeof(ranking->worst.text), format, args);
	va_end(args);
}

static void consider_loss(struct ranking *ranking, u64 lost, u64 kept, const char *what)
{
	double share = lost ? (double)lost / ((double)kept + (double)lost) : 0;

	if (share > MAX_LOST_SHARE)
		consider(ranking, share, true, "%.3g %% of the %s", 100 * share, what);
	else
		consider(ranking, share, false, "%llu of %llu %s", lost, lost + kept, what);
}

struct trust_flaw trust_worst(const struct trust *trust)
{
	struct ranking ranking = { 0 };

	consider_loss(&ranking, trust->lost_records, trust->records, "trace records were lost");
	consider_loss(&ranking, trust->inferred_lost, trust->records,
		      "trace records never came from the kernel");
	consider_loss(&ranking, trust->lost_samples, trust->all_samples, "samples were lost");
	if (trust_has_unseen_time(trust))
		consider(&ranking, (double)trust->unseen_cpu_ns / (double)trust->cpu_ns, true,
			 "%s of the %s of CPU time has no samples",
			 format_ns(trust->unseen_cpu_ns).text, format_ns(trust->cpu_ns).text);
	if (trust->lost_task_events)
		consider(&ranking, TASK_EVENTS_RANK, true, "%llu task and mapping events were lost",
			 trust->lost_task_events);
	if (trust->incomplete)
		consider(&ranking, DAMAGE_RANK, true, "part of the recording is missing");
	if (trust->ended_early)
		consider(&ranking, EARLY_END_RANK, true, "collection ended early");
	if (trust->kept_ns < trust->collected_ns)
		consider(&ranking, 1 - (double)trust->kept_ns / (double)trust->collected_ns, false,
			 "the flight recorder kept only the last %s of %s",
			 format_ns(trust->kept_ns).text, format_ns(trust->collected_ns).text);
	return ranking.worst;
}
