// SPDX-License-Identifier: GPL-2.0-or-later
/* A metric of Intel's perfmon files or of Linux's pmu-events. Linux's formulas are ours already. */
#include <ctype.h>

#include "events/formula.h"
#include "events/import.h"

#define WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_."
#define GROUP_SUFFIX "_group"

/* Intel's names for events and constants, and how a formula writes each. */
static const char *const intel_names[][2] = {
	{ "PERF_METRICS.RETIRING", "topdown\\-retiring" },
	{ "PERF_METRICS.BAD_SPECULATION", "topdown\\-bad\\-spec" },
	{ "PERF_METRICS.FRONTEND_BOUND", "topdown\\-fe\\-bound" },
	{ "PERF_METRICS.BACKEND_BOUND", "topdown\\-be\\-bound" },
	{ "PERF_METRICS.HEAVY_OPERATIONS", "topdown\\-heavy\\-ops" },
	{ "PERF_METRICS.BRANCH_MISPREDICTS", "topdown\\-br\\-mispredict" },
	{ "PERF_METRICS.FETCH_LATENCY", "topdown\\-fetch\\-lat" },
	{ "PERF_METRICS.MEMORY_BOUND", "topdown\\-mem\\-bound" },
	{ "TOPDOWN.SLOTS:perf_metrics", "TOPDOWN.SLOTS" },
	{ "TSC", "msr@tsc@" },
	{ "HYPERTHREADING_ON", "#smt_on" },
	{ "THREADS_PER_CORE", "(#num_cpus_online/#num_cores)" },
	{ "CORES_PER_SOCKET", "(#num_cores/#num_packages)" },
	{ "SOCKET_COUNT", "#num_packages" },
	{ "system.sockets[0].cpus.count * system.socket_count", "#num_cpus_online" },
	{ "DURATIONTIMEINSECONDS", "duration_time" },
	{ "DURATIONTIMEINMILLISECONDS", "(duration_time*1000)" },
};

/* Intel's suffixes that are followed by a number, and perf's term for each. */
static const char *const intel_terms[][2] = {
	{ "eq", "eq" }, { "c", "cmask" }, { "e", "edge" },
	{ "i", "inv" }, { "u", "umask" }, { "ocr_msr_val=", "offcore_rsp" },
};

static const char *text(const json_t *object, const char *key)
{
	const char *value = json_string_value(json_object_get(object, key));

	return value && *value ? value : NULL;
}

static bool put_known_name(FILE *out, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(intel_names); i++)
		if (!strcasecmp(name, intel_names[i][0]))
			return fputs(intel_names[i][1], out) >= 0;
	return false;
}

static void put_escaped(FILE *out, const char *name)
{
	for (; *name; name++)
		fprintf(out, strchr(WORD_CHARACTERS, *name) ? "%c" : "\\%c", *name);
}

/* A suffix that is not known stays as a term, so the event is refused when it is used. */
static void put_term(FILE *out, const char *suffix)
{
	fputs("\\,", out);
	for (size_t i = 0; i < ARRAY_SIZE(intel_terms); i++) {
		size_t length = strlen(intel_terms[i][0]);

		if (!strncasecmp(suffix, intel_terms[i][0], length) &&
		    isdigit((u8)suffix[length])) {
			fprintf(out, "%s\\=", intel_terms[i][1]);
			suffix += length;
			break;
		}
	}
	put_escaped(out, suffix);
}

static const char *modifier_of(const char *suffix)
{
	if (!strcasecmp(suffix, "retire_latency"))
		return "R";
	return !strcasecmp(suffix, "SUP") ? "k" : !strcasecmp(suffix, "USER") ? "u" : NULL;
}

/* NAME:c1:SUP becomes cpu@NAME\,cmask\=1@k. */
static void put_event(FILE *out, const char *spec)
{
	char copy[FORMULA_MAX_NAME + 2], *rest = copy, *suffix;
	const char *modifier = "", *name;
	bool has_terms = false;

	snprintf(copy, sizeof(copy), "%s", spec);
	name = strsep(&rest, ":");
	while ((suffix = strsep(&rest, ":"))) {
		if (modifier_of(suffix)) {
			modifier = modifier_of(suffix);
			continue;
		}
		if (!has_terms) {
			fputs("cpu@", out);
			put_escaped(out, name);
		}
		has_terms = true;
		put_term(out, suffix);
	}
	if (!has_terms)
		put_escaped(out, name);
	fprintf(out, "%s%s", has_terms ? "@" : *modifier ? ":" : "", modifier);
}

static void put_constant(FILE *out, const json_t *metric, const char *name)
{
	/* The top-down formulas mean by this name the ticks of the whole run, not of a second. */
	if (!strcmp(name, "SYSTEM_TSC_FREQ") && !strcmp(text(metric, "Category") ?: "", "TMA")) {
		fputs("(#system_tsc_freq*duration_time)", out);
		return;
	}
	if (!isdigit((u8)*name))
		fputc('#', out);
	put_escaped(out, name);
}

static const char *find_alias(const json_t *metric, const char *key, const char *alias)
{
	const json_t *rows = json_object_get(metric, key);

	for (size_t i = 0; i < json_array_size(rows); i++)
		if (!strcmp(text(json_array_get(rows, i), "Alias") ?: "", alias))
			return text(json_array_get(rows, i), "Name");
	return NULL;
}

static void put_word(FILE *out, const json_t *metric, const char *word)
{
	const char *event = find_alias(metric, "Events", word);
	const char *constant = find_alias(metric, "Constants", word);

	if (put_known_name(out, event ?: constant ?: word))
		return;
	if (event)
		put_event(out, event);
	else if (constant)
		put_constant(out, metric, constant);
	else
		fprintf(out, words_have("if else", word) ? " %s " : "%s", word);
}

/*
 * Puts names in the place of aliases. Spaces go, which also joins Intel's "> =". An index such as
 * a[0] picks one unit of an uncore event, and becomes part of a name that no event has.
 */
static char *translate_formula(const json_t *metric, const char *formula)
{
	char *result = NULL, word[FORMULA_MAX_NAME + 2];
	size_t size;
	FILE *out = open_memstream(&result, &size);

	while (out && *formula && ftell(out) <= FORMULA_MAX_LENGTH) {
		int length = strspn(formula, WORD_CHARACTERS);

		snprintf(word, sizeof(word), "%.*s", length, formula);
		if (length)
			put_word(out, metric, word);
		else if (!isspace((u8)*formula))
			fprintf(out, strchr("[]", *formula) ? "\\%c" : "%c", *formula);
		formula += length ?: 1;
		if (length && strspn(formula + strspn(formula, " "), WORD_CHARACTERS))
			fputc(' ', out);
	}
	return out && !fclose(out) ? result : NULL;
}

/* Both vendors put semicolons between groups. */
static char *to_words(const char *list)
{
	char *words = strdup(list ?: "");

	for (char *c = words; c && *c; c++)
		*c = *c == ';' ? ' ' : *c == ' ' ? '_' : *c;
	return words;
}

/* Each of the vendor's events, precise if the machine allows. The events of PEBS end in _PS. */
static char *locating_events(const char *list)
{
	__auto_free char *copy = strdup(list ?: "");
	char *result = NULL, *rest = copy, *name;
	size_t size;
	FILE *out = open_memstream(&result, &size);

	while (out && (name = strsep(&rest, "; "))) {
		char *end = name + strlen(name);

		if (end > name && end[-1] == '.')
			*--end = '\0';
		if (end - name > 3 && !strcmp(end - 3, "_PS"))
			end[-3] = '\0';
		if (!isupper((u8)*name) || !strpbrk(name, "._"))
			continue;
		/* Only the events of retirement can be precise, and the front end's must be. */
		if (strstr(name, "_RETIRED"))
			fprintf(out, "%s:pp ", name);
		if (!strstr(name, "FRONTEND_RETIRED"))
			fprintf(out, "%s ", name);
	}
	return out && !fclose(out) ? result : NULL;
}

static int import_intel(struct list *list, const json_t *object, struct list_metric *metric,
			struct err *err)
{
	__auto_free char *formula = translate_formula(object, text(object, "Formula"));
	__auto_free char *locate = locating_events(text(object, "LocateWith"));
	json_int_t level = json_integer_value(json_object_get(object, "Level"));

	if (!formula || !locate)
		return fail_memory(err);
	metric->formula = formula;
	metric->locate = locate;
	metric->unit = text(object, "UnitOfMeasure");
	if (metric->unit && !strcmp(metric->unit, "percent")) {
		metric->unit = METRIC_SHARE;
		metric->scale = 0.01;
	}
	metric->parent = text(object, "ParentCategory");
	if (level >= 1 && level <= METRIC_MAX_LEVEL && !!metric->parent == (level > 1) &&
	    !strcmp(text(object, "Category") ?: "", "TMA") && metric_is_share(metric) &&
	    strncmp(metric->name, "Info_", 5) && strncmp(metric->name, "Bottleneck_", 11))
		metric->level = level;
	return list_add_metric(list, metric, err);
}

/* Linux gives a metric's place in the tree by groups: TopdownL2, and PARENT_group. */
static void find_place(char *groups, struct list_metric *metric)
{
	unsigned int level = 0;
	char *group;

	while ((group = strsep(&groups, " "))) {
		char *suffix = strstr(group, GROUP_SUFFIX), *digit = strrchr(group, 'L');

		if (!strncasecmp(group, "TopdownL", 8) || !strncmp(group, "PipelineL", 9)) {
			level = digit ? strtoul(digit + 1, NULL, 10) : 0;
		} else if (suffix && !strcmp(suffix, GROUP_SUFFIX) && strncmp(group, "tma_L", 5)) {
			*suffix = '\0';
			metric->parent = group;
		}
	}
	if (level <= METRIC_MAX_LEVEL && !!metric->parent == (level > 1) && metric_is_share(metric))
		metric->level = level;
}

static int import_linux(struct list *list, const json_t *object, struct list_metric *metric,
			struct err *err)
{
	static const char sample_with[] = "Sample with: ";
	const char *advice = strstr(text(object, "PublicDescription") ?: "", sample_with);
	__auto_free char *locate = locating_events(advice ? advice + strlen(sample_with) : NULL);
	__auto_free char *groups = strdup(metric->groups);
	const char *scale_unit = text(object, "ScaleUnit") ?: "1";
	char *unit;

	if (!locate || !groups)
		return fail_memory(err);
	metric->formula = text(object, "MetricExpr");
	metric->locate = locate;
	metric->scale = strtod(scale_unit, &unit);
	metric->scale = unit == scale_unit ? 1 : metric->scale;
	metric->unit = unit;
	if (*unit == '%') {
		metric->unit = METRIC_SHARE;
		metric->scale /= 100;
	}
	find_place(groups, metric);
	return list_add_metric(list, metric, err);
}

bool import_is_metric(const json_t *object)
{
	return text(object, "MetricName") &&
	       (text(object, "MetricExpr") || text(object, "Formula"));
}

int import_metric(struct list *list, const json_t *object, struct err *err)
{
	__auto_free char *groups = to_words(text(object, "MetricGroup"));
	struct list_metric metric = {
		.name = text(object, "MetricName"),
		.desc = text(object, "BriefDescription"),
		.groups = groups,
		.scale = 1,
	};
	int ret;

	if (!groups)
		return fail_memory(err);
	ret = text(object, "MetricExpr") ? import_linux(list, object, &metric, err) :
					   import_intel(list, object, &metric, err);
	/* Linux's files repeat a few metrics, and perf takes the first. */
	if (ret == -EEXIST)
		return 0;
	if (ret)
		err_prefix(err, "metric %.100s", metric.name);
	return ret;
}
