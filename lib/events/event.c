// SPDX-License-Identifier: GPL-2.0-or-later
/* The syntax of an event specification, and what perf and the models are given. */
#include "events/event.h"

#include <ctype.h>
#include <limits.h>

#include "base/units.h"
#include "events/resolve.h"
#include "events/tracepoints.h"

#define CALLGRAPH_FACTOR 15
#define IBS_FETCH_MAX_COUNT 0xfffff
#define IBS_OP_MAX_COUNT 0x7ffffff
#define IBS_COUNT_STEP 16

/* A field that is absent or empty is NULL. */
struct parts {
	char text[EVENT_NAME_SIZE + 64];
	const char *name, *count, *mask, *kernel, *user;
};

static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((u8)text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, " \t");
}

/* perf's way to choose levels: NAME:u, NAME:k and PMU/TERMS/u. */
static void take_level_letters(struct parts *parts, char *text)
{
	char *mark = strrchr(text, ':') ?: strrchr(text, '/');

	if (!mark || !words_have("u k uk ku", mark + 1))
		return;
	parts->kernel = strpbrk(mark, "kK") ? "1" : "0";
	parts->user = strpbrk(mark, "uU") ? "1" : "0";
	if (*mark == '/')
		mark++;
	*mark = '\0';
}

static int split(const char *spec, unsigned int flags, struct parts *parts, struct err *err)
{
	const char **fields[] = { &parts->name, &parts->count, &parts->mask, &parts->kernel,
				  &parts->user };
	const char *syntax = flags & EVENT_COUNTING ?
				     "NAME[:UNITMASK[:KERNEL[:USER]]]" :
				     "NAME[:COUNT[:UNITMASK[:KERNEL[:USER]]]][:pp]";
	char *rest = parts->text;

	if (strlen(spec) >= sizeof(parts->text) || strcspn(spec, ":") >= EVENT_NAME_SIZE)
		return fail(err, -EINVAL, "the event '%.40s...' is too long; write %s", spec,
			    syntax);
	snprintf(parts->text, sizeof(parts->text), "%s", spec);
	rest = trim(rest);
	take_level_letters(parts, rest);
	for (size_t i = 0; rest && i < ARRAY_SIZE(fields); i++) {
		const char *field = trim(strsep(&rest, ":"));

		/* A word in the place of the count is a mask, as libpfm4 has it. */
		if (fields[i] == &parts->count && (flags & EVENT_COUNTING || isalpha((u8)*field)))
			i++;
		*fields[i] = *field ? field : *fields[i];
	}
	if (rest || !parts->name)
		return fail(err, -EINVAL, "bad event '%s'; write %s", spec, syntax);
	return 0;
}

static int set_levels(const struct parts *parts, struct event *event, struct err *err)
{
	u64 kernel, user;
	int ret = parse_number("KERNEL field", parts->kernel ?: "1", 0, 1, &kernel, err) ?:
			  parse_number("USER field", parts->user ?: "1", 0, 1, &user, err);

	if (ret)
		return ret;
	if (!kernel && !user)
		return fail(err, -EINVAL, "KERNEL and USER are both 0; set one of them to 1");
	event->kernel = kernel;
	event->user = user;
	event->levels_given = parts->kernel || parts->user;
	return 0;
}

static int set_period(const struct parts *parts, unsigned int flags, struct event *event,
		      struct err *err)
{
	bool costly =
		flags & EVENT_CALLGRAPH && (event->kind == EVENT_COUNTER || event_is_ibs(event));
	u64 most = event->kind == EVENT_IBS_FETCH ? IBS_FETCH_MAX_COUNT :
		   event->kind == EVENT_IBS_OP	  ? IBS_OP_MAX_COUNT :
						    LLONG_MAX;
	int ret;

	if (costly)
		event->min_period *= CALLGRAPH_FACTOR;
	if (!parts->count)
		return 0;
	ret = parse_number("count", parts->count, 0, most, &event->period, err);
	if (ret || flags & EVENT_ANY_COUNT || event->period >= event->min_period)
		return ret;
	return fail(err, -EINVAL, "the count %llu is below the minimum%s; give at least %llu",
		    event->period, costly ? " for call graphs" : "", event->min_period);
}

static int resolve_default(struct catalog *catalog, const char *mask, unsigned int flags,
			   struct event *event, struct err *err)
{
	int ret;

	if (mask && strcmp(mask, "0"))
		return fail(
			err, -EINVAL,
			"the default event takes no unit mask; leave out '%s', or name the event that has it",
			mask);
	ret = event_resolve(catalog, "cycles", NULL, flags, event, err);
	if (ret || !catalog->sysfs || !catalog_can_count(catalog, event, err))
		return ret;
	ret = event_resolve(catalog, "cpu-clock", NULL, flags, event, err);
	event->stands_in = true;
	return ret;
}

static int parse_fields(struct catalog *catalog, const char *spec, unsigned int flags,
			struct event *event, struct err *err)
{
	struct parts parts = {};
	int ret = split(spec, flags, &parts, err);

	if (ret || !parts.name)
		return ret;
	ret = strcasecmp(parts.name, "default") ?
		      event_resolve(catalog, parts.name, parts.mask, flags, event, err) :
		      resolve_default(catalog, parts.mask, flags, event, err);
	if (ret)
		return ret;
	ret = set_levels(&parts, event, err) ?: set_period(&parts, flags, event, err);
	if (ret)
		err_prefix(err, "event %s", event->name);
	return ret;
}

/* Removes the p's from a last field such as :pp, :upp or PMU/TERMS/pp, and returns their number. */
static unsigned int take_precision(char *spec)
{
	char *mark = strrchr(spec, ':') ?: strrchr(spec, '/'), *out;
	unsigned int precise = 0;

	if (!mark || mark[1 + strspn(mark + 1, "pPuUkK \t")])
		return 0;
	out = mark + 1;
	for (const char *c = out; *c; c++) {
		if (tolower((u8)*c) == 'p')
			precise++;
		else if (!isspace((u8)*c))
			*out++ = *c;
	}
	*(out == mark + 1 && *mark == ':' ? mark : out) = '\0';
	return precise;
}

/* A list may have a unit mask named P, so the suffix is tried only if the whole text is invalid. */
static int parse_with_precision(struct catalog *catalog, const char *spec, unsigned int flags,
				struct event *event, struct err *err)
{
	int ret = parse_fields(catalog, spec, flags, event, err);
	__auto_free char *rest = ret ? strdup(spec) : NULL;
	unsigned int precise = rest ? take_precision(rest) : 0;

	if (!precise)
		return ret;
	if (precise > EVENT_MAX_PRECISE)
		return fail(err, -EINVAL, "bad precision in '%s'; write :p, :pp or :ppp", spec);
	ret = parse_fields(catalog, rest, flags, event, err);
	/* A count has no skid, and the kernel refuses precision without sampling. */
	event->precise = flags & EVENT_COUNTING ? 0 : precise;
	return ret;
}

/* The fields after the group are those of any event. Without a count, every hit is a sample. */
static int set_tracepoint_fields(const char *fields, unsigned int flags, struct event *event,
				 struct err *err)
{
	struct parts parts = {};
	int ret = split(fields, flags, &parts, err);

	if (!ret && parts.mask && strcmp(parts.mask, "0"))
		ret = fail(err, -EINVAL,
			   "a tracepoint takes no unit mask; leave out '%s', or write 0",
			   parts.mask);
	event->period = flags & EVENT_COUNTING ? 0 : 1;
	ret = ret ?: set_levels(&parts, event, err) ?: set_period(&parts, flags, event, err);
	if (ret)
		err_prefix(err, "event %s", event->name);
	return ret;
}

static bool names_counter(struct catalog *catalog, const char *spec)
{
	__auto_free char *name = strndup(spec, strcspn(spec, ":"));
	struct event event;
	struct err ignored;

	return name && !event_resolve(catalog, name, NULL, EVENT_ANY_MASK, &event, &ignored) &&
	       event.kind == EVENT_COUNTER;
}

/* For a spec that has no other meaning. If it is no tracepoint either, the first error stands. */
static int parse_tracepoint(struct catalog *catalog, const char *spec, unsigned int flags,
			    int first_error, struct event *event, struct err *err)
{
	const char *group = spec + strspn(spec, " \t"), *colon = strchr(group, ':');
	__auto_free char *name =
		colon ? strndup(group, colon + 1 + strcspn(colon + 1, ": \t") - group) : NULL;
	struct err why;
	int ret;

	if (!name || !catalog->sysfs || !tracepoint_name_is_valid(name) ||
	    names_counter(catalog, name))
		return first_error;
	ret = tracepoint_resolve(name, event, &why);
	if (!ret)
		return set_tracepoint_fields(colon + 1, flags, event, err);
	if (ret == -ENOENT)
		return first_error;
	*err = why;
	return ret;
}

int event_parse(struct catalog *catalog, const char *spec, unsigned int flags, struct event *event,
		struct err *err)
{
	int ret = parse_with_precision(catalog, spec, flags, event, err);

	if (ret)
		return parse_tracepoint(catalog, spec, flags, ret, event, err);
	if (!(flags & EVENT_TO_OPEN))
		return ret;
	ret = catalog_can_count(catalog, event, err);
	if (ret)
		err_prefix(err, "event %s", event->name);
	return ret;
}

size_t event_spec_length(const char *list)
{
	bool in_terms = false;
	size_t length;

	for (length = 0; list[length] && (in_terms || list[length] != ','); length++)
		in_terms ^= list[length] == '/';
	return length;
}

int event_set_parse(struct catalog *catalog, const char *list, unsigned int flags, event_set *set,
		    struct err *err)
{
	do {
		size_t length = event_spec_length(list);
		__auto_free char *spec = strndup(list, length);
		struct event event;
		int ret = spec ? event_parse(catalog, spec, flags, &event, err) : fail_memory(err);

		if (ret)
			return ret;
		if (!array_append(set, event))
			return fail_memory(err);
		list += length;
	} while (*list++);
	return 0;
}

struct event_spec event_spec(const struct event *event)
{
	struct event_spec spec;
	char count[24] = "";

	if (event->period)
		snprintf(count, sizeof(count), "%llu", event->period);
	snprintf(spec.text, sizeof(spec.text), "%s:%s:%u:%d:%d%.*s", event->name, count,
		 event->unit_mask, event->kernel, event->user,
		 event->precise ? event->precise + 1 : 0, ":ppp");
	return spec;
}

void event_attr(const struct event *event, unsigned int code, struct perf_event_attr *attr)
{
	const u64 *config = event->codes[code].config;
	bool ibs = event_is_ibs(event);

	*attr = (struct perf_event_attr){
		.size = sizeof(*attr),
		.type = event->codes[code].type,
		.config = config[0],
		.config1 = config[1],
		.config2 = config[2],
		.sample_period = event->period - (ibs ? event->period % IBS_COUNT_STEP : 0),
		.exclude_kernel = !event->kernel && !ibs,
		.exclude_user = !event->user && !ibs,
		.precise_ip = event->kind == EVENT_COUNTER ? event->precise : 0,
	};
}

struct pmu_event event_fields(const struct event *event, unsigned int code)
{
	struct pmu_event fields = event->codes[code].fields;

	fields.period = event->period;
	fields.kernel = event->kernel;
	fields.user = event->user;
	return fields;
}
