/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_EVENTS_LIST_H
#define OPKI_EVENTS_LIST_H

/* An event list in memory. events/list.xsd and docs/events.md describe the file. */
#include "base/array.h"
#include "base/err.h"
#include "models/model.h"

#define LIST_VERSION 1
#define LIST_MAX_SIZE (16 << 20)
#define LIST_MAX_DEPTH 8
#define LIST_MAX_EVENTS 4096
#define LIST_MAX_MASKS 4096 /* of one event */
#define LIST_MAX_ENTRIES 32768 /* events and masks together */
#define LIST_MAX_METRICS 4096
#define LIST_MAX_NAME 127 /* of EVENT.MASK */
#define LIST_MIN_COUNT 500 /* where a list gives none */

enum list_type {
	LIST_COUNTER,
	LIST_SOFTWARE, /* in these three, the code is perf's config */
	LIST_HARDWARE,
	LIST_CACHE,
	LIST_IBS_FETCH,
	LIST_IBS_OP,
};

enum mask_category {
	MASK_EXCLUSIVE,
	MASK_BITMASK,
	MASK_MANDATORY
};

enum core_kind {
	CORE_ANY,
	CORE_BIG,
	CORE_ATOM,
	CORE_LOW_POWER,
	CORE_KINDS
};

/* How files spell each, ending with NULL. */
extern const char *const list_type_names[], *const mask_category_names[];
extern const char *const core_kind_names[], *const p4_escr_names[];

/* What an event and a unit mask both have. A mask starts with its event's values. */
struct list_entry {
	const char *name; /* NULL for a mask that has only a number */
	const char *aliases; /* words, or NULL */
	const char *desc;
	u32 code;
	u64 min_count;
	bool equal; /* count the cycles with exactly cmask events, not with at least that many */
	struct pmu_event fields; /* all but the code, which may be too wide for them */
};

static inline u64 entry_min_count(const struct list_entry *entry)
{
	return entry->min_count ?: LIST_MIN_COUNT;
}

struct list_event {
	struct list_entry entry;
	enum list_type type;
	const char *families, *models; /* ranges; NULL: every CPU of the list has it */
	enum mask_category category;
	const char *default_mask; /* a name or a number; NULL: the user must choose */
	ARRAY(struct list_entry) masks;
};

#define METRIC_MAX_LEVEL 8
#define METRIC_SHARE "%" /* the unit of a fraction, which text shows as a percentage */

/* A figure that is computed from counts. Any text but the name and the formula may be NULL. */
struct list_metric {
	const char *name, *formula;
	const char *desc, *unit;
	const char *aliases, *groups; /* words */
	const char *families, *models; /* ranges */
	double scale; /* the formula's result times this is in the unit */
	u32 level; /* in the top-down tree; 0 outside it */
	const char *parent; /* from level 2 on */
	const char *locate; /* words: events that find the code behind it, the best first */
};

/* Some CPUs that a list describes, and their PMU. */
struct list_cpu {
	const char *names; /* words for --cpu-type, or NULL */
	const char *vendor;
	const char *families; /* ranges; NULL: the list is used only when it is named */
	const char *models; /* NULL: any */
	const char *steppings;
	enum core_kind core;
	const char *pmu; /* for pmu_model_named(); NULL: another list says */
	u32 pmu_version;
	u16 counters, fixed;
};

/* All zeros is an empty list. */
struct list {
	const char *name;
	const char *title;
	const char *doc;
	bool base; /* it is used beside a CPU's own list */
	bool only_metrics; /* it is a base list, and need not be read to find an event */
	ARRAY(struct list_cpu) cpus; /* none: it is for every CPU */
	ARRAY(struct list_event) events;
	ARRAY(struct list_metric) metrics;
	size_t nr_entries;
	ARRAY(char *) strings;
};

typedef ARRAY(struct list) list_array;

/* These start from zeros, and leave what they have read for list_free() even on failure. */
int list_read(struct list *list, const char *path, struct err *err);
/* As list_read(), and validated against the schema: for files that we did not ship. */
int list_read_checked(struct list *list, const char *path, struct err *err);
int list_read_header(struct list *list, const char *path, struct err *err);
/* A file with the headers of many lists, and no events. */
int list_read_index(list_array *lists, const char *path, struct err *err);

void list_write(const struct list *list, FILE *out);
void list_write_index(const list_array *lists, FILE *out);

void list_free(struct list *list);
void list_array_free(list_array *lists);

/* A copy that lasts as long as the list, or NULL. */
const char *list_keep(struct list *list, const char *text);
/* Both keep the entry's strings, and refuse a bad or repeated name and too many entries. */
int list_add_event(struct list *list, const struct list_entry *entry, struct list_event **event,
		   struct err *err);
int list_add_mask(struct list *list, struct list_event *event, const struct list_entry *entry,
		  struct err *err);
/* Adds or replaces EVENT or EVENT.MASK, as vendors name them. */
int list_set_dotted(struct list *list, const struct list_entry *entry, struct err *err);

/* Keeps the metric's strings, and refuses an invalid one. Empty strings become NULL. */
int list_add_metric(struct list *list, const struct list_metric *metric, struct err *err);

static inline bool metric_is_share(const struct list_metric *metric)
{
	return metric->unit && !strcmp(metric->unit, METRIC_SHARE);
}

/* Names and aliases match in any letter case. */
bool metric_is_named(const struct list_metric *metric, const char *name);
bool entry_is_named(const struct list_entry *entry, const char *name);
struct list_event *list_find_event(const struct list *list, const char *name);
struct list_entry *list_find_mask(const struct list_event *event, const char *name);
/* The same but for the unit mask, so that the two masks can be combined. */
bool entries_combine(const struct list_entry *a, const struct list_entry *b);
bool entries_encode_alike(const struct list_entry *a, const struct list_entry *b);

/* Chooses a mask by name or number; NULL chooses the default. The result is not in the list. */
int list_choose_mask(const struct list_event *event, const char *mask, struct list_entry *chosen,
		     struct err *err);

bool words_have(const char *words, const char *word);
/* Ranges are such as "3,0x1a-0x1f". NULL has every number. */
bool ranges_have(const char *ranges, u32 number);
bool ranges_are_valid(const char *ranges);

#endif
