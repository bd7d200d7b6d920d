// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/list.h"

#include <ctype.h>

#include "base/units.h"
#include "events/suggest.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-."

const char *const list_type_names[] = { "counter",   "software", "hardware", "cache",
					"ibs_fetch", "ibs_op",	 NULL };
const char *const mask_category_names[] = { "exclusive", "bitmask", "mandatory", NULL };
const char *const core_kind_names[] = { "any", "core", "atom", "lowpower", NULL };
const char *const p4_escr_names[] = { "none", "BPU",  "BSU",  "CRU0", "CRU2", "DAC",
				      "FIRM", "FSB",  "ITLB", "MOB",  "MS",   "PMH",
				      "RAT",  "SAAT", "TBPU", "TC",   "ALF",  NULL };

_Static_assert(ARRAY_SIZE(p4_escr_names) == PMU_P4_ESCRS + 1, "a name for each ESCR");

bool words_have(const char *words, const char *word)
{
	size_t length = strlen(word);

	while (words && *(words += strspn(words, " "))) {
		size_t n = strcspn(words, " ");

		if (n == length && !strncasecmp(words, word, n))
			return true;
		words += n;
	}
	return false;
}

static bool scan_bound(const char **at, u64 *bound)
{
	char *end;

	*at += strspn(*at, " ");
	if (!isdigit((u8)(*at)[0]))
		return false;
	*bound = strtoull(*at, &end, 0);
	*at = end + strspn(end, " ");
	return true;
}

/* Returns whether the ranges are well formed. */
static bool scan_ranges(const char *at, u32 number, bool *found)
{
	u64 first, last;

	*found = false;
	while (scan_bound(&at, &first)) {
		last = first;
		if (*at == '-') {
			at++;
			if (!scan_bound(&at, &last) || last < first)
				return false;
		}
		*found |= number >= first && number <= last;
		if (*at != ',')
			return !*at;
		at++;
	}
	return false;
}

bool ranges_have(const char *ranges, u32 number)
{
	bool found;

	return !ranges || (scan_ranges(ranges, number, &found) && found);
}

bool ranges_are_valid(const char *ranges)
{
	bool found;

	return scan_ranges(ranges, 0, &found);
}

const char *list_keep(struct list *list, const char *text)
{
	char **kept = array_add(&list->strings);

	return kept ? (*kept = strdup(text)) : NULL;
}

void list_free(struct list *list)
{
	for (size_t i = 0; i < list->events.count; i++)
		array_free(&list->events.items[i].masks);
	for (size_t i = 0; i < list->strings.count; i++)
		free(list->strings.items[i]);
	array_free(&list->events);
	array_free(&list->metrics);
	array_free(&list->strings);
	array_free(&list->cpus);
	*list = (struct list){};
}

void list_array_free(list_array *lists)
{
	for (size_t i = 0; i < lists->count; i++)
		list_free(&lists->items[i]);
	array_free(lists);
}

bool entry_is_named(const struct list_entry *entry, const char *name)
{
	return (entry->name && !strcasecmp(entry->name, name)) || words_have(entry->aliases, name);
}

struct list_event *list_find_event(const struct list *list, const char *name)
{
	for (size_t i = 0; i < list->events.count; i++)
		if (entry_is_named(&list->events.items[i].entry, name))
			return &list->events.items[i];
	return NULL;
}

struct list_entry *list_find_mask(const struct list_event *event, const char *name)
{
	for (size_t i = 0; i < event->masks.count; i++)
		if (entry_is_named(&event->masks.items[i], name))
			return &event->masks.items[i];
	return NULL;
}

bool entries_combine(const struct list_entry *a, const struct list_entry *b)
{
	const struct pmu_event *x = &a->fields, *y = &b->fields;

	return a->code == b->code && a->equal == b->equal && x->cmask == y->cmask &&
	       x->invert == y->invert && x->edge == y->edge && x->any_thread == y->any_thread &&
	       x->extra == y->extra;
}

bool entries_encode_alike(const struct list_entry *a, const struct list_entry *b)
{
	return entries_combine(a, b) && a->fields.umask == b->fields.umask;
}

static int check_name(const char *name, size_t room, struct err *err)
{
	if (!*name || name[strspn(name, NAME_CHARACTERS)])
		return fail(err, -EINVAL, "bad name '%s'; use letters, digits, _, - and .", name);
	if (strlen(name) > room)
		return fail(err, -EINVAL, "the name '%.40s...' is too long; EVENT.MASK may have %d",
			    name, LIST_MAX_NAME);
	return 0;
}

static int keep_entry(struct list *list, struct list_entry *kept, const struct list_entry *entry,
		      struct err *err)
{
	*kept = *entry;
	kept->name = entry->name ? list_keep(list, entry->name) : NULL;
	kept->aliases = entry->aliases ? list_keep(list, entry->aliases) : NULL;
	kept->desc = list_keep(list, entry->desc ?: "");
	if ((entry->name && !kept->name) || (entry->aliases && !kept->aliases) || !kept->desc)
		return fail_memory(err);
	return 0;
}

static int count_entry(struct list *list, size_t siblings, size_t most, struct err *err)
{
	if (siblings >= most || ++list->nr_entries > LIST_MAX_ENTRIES)
		return fail(err, -E2BIG,
			    "over the limit of %d events, %d masks an event or %d in all; "
			    "split the list",
			    LIST_MAX_EVENTS, LIST_MAX_MASKS, LIST_MAX_ENTRIES);
	return 0;
}

int list_add_event(struct list *list, const struct list_entry *entry, struct list_event **event,
		   struct err *err)
{
	int ret = check_name(entry->name, LIST_MAX_NAME, err) ?:
			  count_entry(list, list->events.count, LIST_MAX_EVENTS, err);

	if (ret)
		return ret;
	if (strchr(entry->name, '.'))
		return fail(err, -EINVAL,
			    "the event name '%s' has a dot; make the rest a unit_mask",
			    entry->name);
	if (list_find_event(list, entry->name))
		return fail(err, -EEXIST, "there are two events named %s; rename one", entry->name);
	*event = array_add(&list->events);
	return *event ? keep_entry(list, &(*event)->entry, entry, err) : fail_memory(err);
}

int list_add_mask(struct list *list, struct list_event *event, const struct list_entry *entry,
		  struct err *err)
{
	size_t used = min(strlen(event->entry.name) + 1, (size_t)LIST_MAX_NAME);
	int ret = count_entry(list, event->masks.count, LIST_MAX_MASKS, err);
	struct list_entry *mask;

	if (!ret && entry->name)
		ret = check_name(entry->name, LIST_MAX_NAME - used, err);
	if (ret)
		return ret;
	if (entry->name && list_find_mask(event, entry->name))
		return fail(err, -EEXIST, "%s has two unit masks named %s; rename one",
			    event->entry.name, entry->name);
	mask = array_add(&event->masks);
	return mask ? keep_entry(list, mask, entry, err) : fail_memory(err);
}

/* An event that had a meaning of its own keeps it, as its default, when it gains masks. */
static int set_plain_mask(struct list *list, struct list_event *event,
			  const struct list_entry *entry, struct err *err)
{
	struct list_entry plain = *entry;
	char number[8];

	plain.name = plain.aliases = NULL;
	snprintf(number, sizeof(number), "%#x", plain.fields.umask);
	event->default_mask = list_keep(list, number);
	return event->default_mask ? list_add_mask(list, event, &plain, err) : fail_memory(err);
}

int list_set_dotted(struct list *list, const struct list_entry *entry, struct err *err)
{
	struct list_entry part = *entry, *old;
	const char *dot = strchr(entry->name, '.');
	__auto_free char *name = strndup(entry->name, strcspn(entry->name, "."));
	struct list_event *event = name ? list_find_event(list, name) : NULL;
	int ret = 0;

	if (!name)
		return fail_memory(err);
	part.name = name;
	if (!event) {
		if (dot)
			part = (struct list_entry){ .name = name, .code = entry->code };
		ret = list_add_event(list, &part, &event, err);
		if (ret || !dot)
			return ret;
	} else if (!dot) {
		return event->masks.count ? set_plain_mask(list, event, entry, err) :
					    keep_entry(list, &event->entry, &part, err);
	} else if (!event->masks.count) {
		ret = set_plain_mask(list, event, &event->entry, err);
	}
	part = *entry;
	part.name = dot + 1;
	old = list_find_mask(event, part.name);
	if (ret)
		return ret;
	return old ? keep_entry(list, old, &part, err) : list_add_mask(list, event, &part, err);
}

static int no_such_mask(const struct list_event *event, const char *mask, struct err *err)
{
	const char *name = event->entry.name;
	char dotted[EVENT_NAME_SIZE];
	struct suggestions near = { .word = dotted };

	if (!event->masks.count)
		return fail(err, -ENOENT, "%s takes no unit mask; leave out '%s', or write 0", name,
			    mask);
	if (!mask)
		return fail(err, -ENOENT,
			    "%s needs a unit mask, such as %s.%s; see ophelp --search %s", name,
			    name, event->masks.items[0].name ?: "MASK", name);
	snprintf(dotted, sizeof(dotted), "%s.%s", name, mask);
	for (size_t i = 0; i < event->masks.count && !isdigit((u8)*mask); i++)
		suggestions_offer(&near, name, event->masks.items[i].name);
	return fail(err, -ENOENT, "%s has no unit mask '%s'; %ssee ophelp --search %s", name, mask,
		    suggestions_text(&near), name);
}

/* Several masks at once: all those that lie within the number must add up to it. */
static bool combine_masks(const struct list_event *event, u64 number, struct list_entry *chosen)
{
	*chosen = event->entry;
	chosen->name = NULL;
	chosen->fields.umask = 0;
	for (size_t i = 0; i < event->masks.count; i++) {
		const struct list_entry *mask = &event->masks.items[i];

		if (mask->fields.umask & ~number || !entries_combine(mask, &event->entry))
			continue;
		chosen->fields.umask |= mask->fields.umask;
		if (mask->fields.counters)
			chosen->fields.counters = mask->fields.counters;
	}
	return number && chosen->fields.umask == number;
}

/* The mask that has no name to go by; or for 0, which users write for "the usual", the default. */
static const struct list_entry *owner_of_number(const struct list_event *event, u64 number)
{
	const struct list_entry *usual = list_find_mask(event, event->default_mask ?: "");

	if (!event->masks.count)
		return !number || number == event->entry.fields.umask ? &event->entry : NULL;
	for (size_t i = 0; i < event->masks.count; i++)
		if (!event->masks.items[i].name && event->masks.items[i].fields.umask == number)
			return &event->masks.items[i];
	return !number && usual && !usual->fields.umask ? usual : NULL;
}

static int choose_by_number(const struct list_event *event, const char *text,
			    struct list_entry *chosen, struct err *err)
{
	const struct list_entry *owner, *found;
	u64 number;
	int ret = parse_number("unit mask", text, 0, 0xffff, &number, err);

	if (ret)
		return ret;
	found = owner = owner_of_number(event, number);
	for (size_t i = 0; !owner && i < event->masks.count; i++) {
		const struct list_entry *mask = &event->masks.items[i];

		if (mask->fields.umask != number)
			continue;
		if (found && !entries_encode_alike(found, mask))
			return fail(err, -EINVAL,
				    "the unit mask %s of %s could mean %s or %s; give it by name",
				    text, event->entry.name, found->name, mask->name);
		found = found ?: mask;
	}
	if (found)
		*chosen = *found;
	else if (event->category != MASK_BITMASK || !combine_masks(event, number, chosen))
		return no_such_mask(event, text, err);
	chosen->name = NULL;
	return 0;
}

/* Bit 0 counts ops instead of cycles. Bits 1 and 2 asked OProfile for what we always keep. */
static int choose_ibs_mask(const struct list_event *event, const char *mask,
			   struct list_entry *chosen, struct err *err)
{
	u64 number;
	int ret = parse_number("IBS unit mask", mask, 0, 7, &number, err);

	if (ret)
		return ret;
	*chosen = event->entry;
	chosen->name = NULL;
	chosen->fields.umask = number;
	return 0;
}

int list_choose_mask(const struct list_event *event, const char *mask, struct list_entry *chosen,
		     struct err *err)
{
	const char *text = mask ?: (event->masks.count ? event->default_mask : "0");
	const struct list_entry *named = text ? list_find_mask(event, text) : NULL;

	if (mask && event->type == LIST_IBS_OP)
		return choose_ibs_mask(event, mask, chosen, err);
	if (named) {
		*chosen = *named;
		return 0;
	}
	if (text && isdigit((u8)*text) && !strchr(text, '_'))
		return choose_by_number(event, text, chosen, err);
	return no_such_mask(event, text, err);
}
