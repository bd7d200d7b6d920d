// SPDX-License-Identifier: GPL-2.0-or-later
/* The language of formulas, and the top-down formulas of each CPU on canned counts. */
#include <limits.h>
#include <math.h>
#include <sys/stat.h>

#include "events/metrics.h"
#include "tests/unit/unit.h"

static void expect_near(const char *what, double got, double want)
{
	char message[256];

	snprintf(message, sizeof(message), "%s is %g, not %g", what, got, want);
	if (isnan(want) ? !isnan(got) : !(fabs(got - want) < 1e-9))
		EXPECT_STR(message, "");
}

/* Each name is an input. "half" is 8 and was counted half of the time, and "lost" is unknown. */
static int resolve(void *context, enum formula_name kind, const char *name, struct err *err)
{
	formula_nodes *nodes = context;
	int node = formula_add_leaf(nodes, kind == FORMULA_OPERAND ? FORMULA_INPUT : FORMULA_NUMBER,
				    strlen(name), err);

	if (!strcmp(name, "half"))
		nodes->items[node].result = (struct formula_value){ 8, 50 };
	if (!strcmp(name, "lost"))
		nodes->items[node].result = (struct formula_value){ NAN, 0 };
	return node;
}

TEST(formulas_mean_what_they_do_in_perf)
{
	/* Any other name has its length for a value. */
	static const struct {
		const char *text;
		double value, percent_counted;
	} rows[] = {
		{ "1 + 2 * 3 - 8 / 4 / 2", 6, 100 },
		{ "10 - 3 - 2", 5, 100 },
		{ "-(1 + .5) * -2e1", 30, 100 },
		{ "min(abc, 2) + max(abc, 2)", 5, 100 },
		{ "minimum + iffy + elsewhere", 20, 100 },
		{ "1 + 1 if a > ab else 2 + 2", 4, 100 },
		{ "1 if a < 1 else 2 if a <= 1 else 3", 2, 100 },
		{ "(a >= 1 & ab > 2) + 2 * (0 | a)", 2, 100 },
		{ "a\\-b - cpu@x\\,y=1@k", 3 - 11, 100 },
		{ "#smt_on + has_event(a\\-b) + source_count(abc)", 6 + 3 + 1, 100 },
		{ "half / ab", 4, 50 },
		{ "a / (a - 1)", NAN, 100 },
		{ "d_ratio(a, a - 1)", 0, 100 },
		{ "max(lost, 0)", NAN, 0 },
		{ "d_ratio(lost, 0)", NAN, 0 },
		{ "1 if lost > 0 else 2", NAN, 0 },
		{ "half if a else lost", 8, 50 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		formula_nodes nodes = {};
		struct err err;
		int root = formula_parse(&nodes, rows[i].text, resolve, &nodes, &err);

		REQUIRE(root >= 0);
		formula_evaluate(&nodes);
		expect_near(rows[i].text, nodes.items[root].result.value, rows[i].value);
		expect_near(rows[i].text, nodes.items[root].result.percent_counted,
			    rows[i].percent_counted);
		array_free(&nodes);
	}
}

TEST(invalid_formulas_are_refused)
{
	static const char *const texts[] = { "",       "a b",	 "(a",	   "a)",	 "2x",
					     "min(a)", "max a",	 "a if b", "a else b",	 "#",
					     "a ? b",  "a == b", "exp(a)", "has_event()" };
	struct err err;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		EXPECT_STR(formula_check(texts[i], &err) == -EINVAL ? "refused" : texts[i],
			   "refused");
}

static void publish(const char *pmu, const char *file, const char *line)
{
	char path[PATH_MAX];
	FILE *out;

	snprintf(path, sizeof(path), "sys/%s/%s", pmu, file);
	for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	out = fopen(path, "w");
	REQUIRE(out);
	fprintf(out, "%s\n", line);
	fclose(out);
}

/* What Linux publishes for a core that keeps shares of its slots. */
static void publish_shares(const char *pmu)
{
	static const char *const names[] = {
		"retiring",  "bad-spec",      "fe-bound",  "be-bound",
		"heavy-ops", "br-mispredict", "fetch-lat", "mem-bound"
	};
	char file[64], terms[64];

	publish(pmu, "type", "4");
	publish(pmu, "format/event", "config:0-7");
	publish(pmu, "format/umask", "config:8-15");
	publish(pmu, "format/cmask", "config:24-31");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		snprintf(file, sizeof(file), "events/topdown-%s", names[i]);
		snprintf(terms, sizeof(terms), "event=0x00,umask=%#zx", 0x80 + i);
		publish(pmu, file, terms);
	}
}

/* The count of the event that has this raw code in the vendor's manual. A row of zeros ends them.
 */
struct canned {
	u64 config;
	double count;
};

struct part {
	const char *type, *sysfs;
	struct metric_scope scope;
	const struct canned *counts;
	unsigned int core;
};

static struct formula_value count_canned(void *context, const struct metric_input *input)
{
	const struct part *part = context;

	for (const struct canned *row = part->counts; row->count; row++)
		if (row->config == input->event.codes[0].config[0])
			return (struct formula_value){ row->count, 100 };
	if (input->core == part->core)
		EXPECT_STR(input->name, "an event that the vendor's formulas need");
	return (struct formula_value){ NAN, 0 };
}

static void plan_topdown(struct metric_plan *plan, const struct part *part)
{
	struct err err = {};

	*plan = (struct metric_plan){ .scope = part->scope };
	REQUIRE(!catalog_open_source(&(struct catalog_source){ part->type, NULL, part->sysfs },
				     &plan->catalog, &err));
	if (metrics_add_topdown(plan, 2, &err))
		EXPECT_STR(err.message, "");
}

static void free_plan(struct metric_plan *plan)
{
	metrics_free(plan);
	catalog_close(plan->catalog);
}

/* figures is the tree in its order, in percent. */
static void expect_tree(struct part part, const char *figures)
{
	__cleanup(free_plan) struct metric_plan plan = {};
	char got[512] = "";

	plan_topdown(&plan, &part);
	metrics_evaluate(&plan, count_canned, &part, 1);
	for (size_t i = 0; i < plan.metrics.count; i++) {
		const struct metric *metric = &plan.metrics.items[i];
		size_t used = strlen(got);

		if (metric->core == part.core)
			snprintf(got + used, sizeof(got) - used, "%s%.4g",
				 !used			    ? "" :
				 metric->listed->level == 1 ? "; " :
							      " ",
				 round(1e4 * metric_value(&plan, metric).value) / 100);
	}
	EXPECT_STR(got, figures);
}

/* Each run has 1000 cycles of the core. The figures were worked out from the vendors' formulas. */
#define SKYLAKE_COUNTS                                                                           \
	{ 0x019c, 800 }, { 0x400019c, 150 }, { 0x010e, 1500 }, { 0x02c2, 1200 }, { 0x00c5, 30 }, \
		{ 0x10401c3, 10 }, { 0x140014a3, 280 }, { 0x40a6, 20 }, { 0x40004a3, 320 },      \
		{ 0x02a6, 100 }, { 0x04a6, 200 }, { 0x04c2, 100 },                               \
	{                                                                                        \
		0x00c0, 1100                                                                     \
	}

TEST(skylake_with_one_thread_a_core_and_with_two)
{
	static const struct canned alone[] = { SKYLAKE_COUNTS, { 0x3c, 1000 }, { 0x010d, 25 }, {} };
	static const struct canned whole_cores[] = {
		SKYLAKE_COUNTS, { 0x20003c, 2000 }, { 0x20010d, 50 }, {}
	};
	/* The thread ran alone for a quarter of its 1600 cycles, and shared the rest. */
	static const struct canned one_task[] = { SKYLAKE_COUNTS, { 0x3c, 1600 }, { 0x010d, 25 },
						  { 0x023c, 10 }, { 0x013c, 40 }, {} };
	static const char figures[] = "20 15 5; 10 7.5 2.5; 40 24 16; 30 25 5";

	expect_tree((struct part){ "skylake", NULL, {}, alone }, figures);
	expect_tree((struct part){ "skylakex", NULL, { true, true, true }, whole_cores }, figures);
	expect_tree((struct part){ "cascadelakex", NULL, { true }, one_task }, figures);
}

#define ICE_LAKE_COUNTS                                                                            \
	{ 0x100d, 100 }, { 0x500019c, 140 }, { 0x104010d, 20 }, { 0x00c5, 30 }, { 0x10401c3, 10 }, \
		{ 0x140014a3, 280 }, { 0x20040a6, 20 }, { 0x40004a3, 320 }, { 0x02a6, 100 },       \
		{ 0x04a6, 200 }, { 0x02c2, 1500 }, { 0x010e, 2000 }, { 0x3079, 200 },              \
		{ 0x0156, 90 }, { 0x1000156, 50 },                                                 \
	{                                                                                          \
		0x0479, 400                                                                        \
	}

TEST(ice_lake_with_its_shares_and_without)
{
	static const char *const types[] = { "icelake", "icelakex", "tigerlake", "rocketlake" };
	static const struct canned shares[] = { ICE_LAKE_COUNTS,
						{ 0x0400, 5000 },
						{ 0x8000, 1500 },
						{ 0x8100, 500 },
						{ 0x8200, 1100 },
						{ 0x8300, 1900 },
						{} };
	static const struct canned general[] = {
		ICE_LAKE_COUNTS, { 0x01a4, 5000 }, { 0x019c, 1100 }, { 0x02a4, 1900 }, {}
	};
	static const char figures[] = "20 12 8; 10 7.5 2.5; 40 24 16; 30 24 6";

	publish_shares("cpu");
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		expect_tree((struct part){ types[i], "sys", {}, shares }, figures);
		expect_tree((struct part){ types[i], NULL, {}, general }, figures);
	}
}

static const struct canned golden_cove_shares[] = { { 0x0400, 6000 },
						    { 0x10ad, 120 },
						    { 0x8000, 1800 },
						    { 0x8100, 480 },
						    { 0x8200, 1320 },
						    { 0x8300, 2400 },
						    { 0x8400, 300 },
						    { 0x8500, 420 },
						    { 0x8600, 840 },
						    { 0x8700, 1500 },
						    {} };
#define GOLDEN_COVE_FIGURES "20 12 8; 10 7 3; 40 25 15; 30 25 5"

TEST(sapphire_rapids_with_its_shares_and_without)
{
	static const char *const types[] = { "sapphirerapids", "graniterapids" };
	static const struct canned general[] = { { 0x01a4, 6000 }, { 0x10ad, 120 },
						 { 0x02c2, 1800 }, { 0x019c, 1320 },
						 { 0x02a4, 2400 }, { 0x01c2, 300 },
						 { 0x08a4, 420 },  { 0x600019c, 140 },
						 { 0x10a4, 1500 }, {} };

	publish_shares("cpu");
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		expect_tree((struct part){ types[i], "sys", {}, golden_cove_shares },
			    GOLDEN_COVE_FIGURES);
		expect_tree((struct part){ types[i], NULL, {}, general }, GOLDEN_COVE_FIGURES);
	}
}

TEST(each_kind_of_core_has_its_own_tree)
{
	static const struct canned gracemont[] = { { 0x003c, 1000 }, { 0x0071, 1000 },
						   { 0x7271, 600 },  { 0x8d71, 400 },
						   { 0x0473, 350 },  { 0x0373, 150 },
						   { 0x0074, 2000 }, { 0x0174, 250 },
						   { 0x00c2, 1500 }, {} };
	static const struct canned skymont[] = { { 0x003c, 625 },
						 { 0x019c, 1000 },
						 { 0x7271, 600 },
						 { 0x8d71, 400 },
						 { 0x0073, 500 },
						 { 0x0473, 350 },
						 { 0x0373, 150 },
						 { 0x02a4, 2000 },
						 { 0x0174, 250 },
						 { 0x02c2, 1500 },
						 {} };
	static const char small[] = "20 12 8; 10 7 3; 40 35 5; 30";

	publish_shares("cpu_core");
	publish("cpu_atom", "type", "10");
	expect_tree((struct part){ "alderlake", "sys", {}, golden_cove_shares },
		    GOLDEN_COVE_FIGURES);
	expect_tree((struct part){ "meteorlake", "sys", {}, golden_cove_shares },
		    GOLDEN_COVE_FIGURES);
	expect_tree((struct part){ "lunarlake", "sys", {}, golden_cove_shares },
		    "22 14 8; 8 7 1; 40 25 15; 30 25 5");
	expect_tree((struct part){ "alderlake", "sys", {}, gracemont, 1 }, small);
	expect_tree((struct part){ "lunarlake", "sys", {}, skymont, 1 }, small);
}

#define ZEN_COUNTS                                                                          \
	{ 0x1000001a0, 1200 }, { 0x100001ea0, 2100 }, { 0x1000060a0, 300 }, { 0xc1, 1800 }, \
		{ 0x07aa, 2400 }, { 0xc3, 30 }, { 0xa2d6, 300 }, { 0x02d6, 500 },           \
	{                                                                                   \
		0x1000000c2, 180                                                            \
	}

TEST(zen_4_and_zen_5)
{
	static const struct canned zen4[] = {
		ZEN_COUNTS, { 0x76, 1000 }, { 0x1060001a0, 120 }, { 0x96, 10 }, {}
	};
	static const struct canned zen5[] = {
		ZEN_COUNTS, { 0x76, 750 }, { 0x1080001a0, 90 }, { 0x019f, 10 }, {}
	};
	static const char figures[] = "20 12 8; 10 7.5 2.5; 35 21 14; 5; 30 27 3";

	expect_tree((struct part){ "zen4", NULL, {}, zen4 }, figures);
	expect_tree((struct part){ "zen5", NULL, {}, zen5 }, figures);
}

static void expect_working_tree(const char *type)
{
	__cleanup(free_plan) struct metric_plan plan = {};

	plan_topdown(&plan, &(struct part){ type, NULL, { .smt_on = true } });
	for (size_t i = 0; i < plan.metrics.count; i++) {
		const struct metric *metric = &plan.metrics.items[i];

		EXPECT_STR(metric->problem ?: "", "");
		if (strcmp(metric->name, "core_bound"))
			EXPECT(strcmp(metric_locating_event(&plan, metric).text, "cycles"));
	}
}

TEST(every_cpu_with_formulas_has_their_events)
{
	__auto_catalog struct catalog *catalog = NULL;
	static const char *const types[] = { "zen6", "AuthenticAMD-26-D0", "AuthenticAMD-25-61" };
	size_t checked = 0;
	struct err err;
	char type[32];

	REQUIRE(!catalog_open("zen5", &catalog, &err));
	for (size_t i = 0; i < catalog->lists.count; i++) {
		const struct list *list = &catalog->lists.items[i].list;

		for (u32 model = 0; !strncmp(list->name, "topdown-", 8) && model <= 0xff; model++) {
			if (strcmp(list->cpus.items[0].vendor, "GenuineIntel") ||
			    !(ranges_have(list->cpus.items[0].models, model) ||
			      ranges_have(list->cpus.items[list->cpus.count - 1].models, model)))
				continue;
			snprintf(type, sizeof(type), "GenuineIntel-6-%X", model);
			expect_working_tree(type);
			checked++;
		}
	}
	EXPECT(checked > 30);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		expect_working_tree(types[i]);
}

TEST(a_precise_event_locates_only_where_there_is_pebs)
{
	__cleanup(free_plan) struct metric_plan plan = {};

	publish("cpu", "type", "4");
	plan_topdown(&plan, &(struct part){ "skylake", "sys" });
	EXPECT_STR(metric_locating_event(&plan, plan.metrics.items).text,
		   "IDQ_UOPS_NOT_DELIVERED.CORE");
	publish("cpu", "caps/max_precise", "3");
	EXPECT_STR(metric_locating_event(&plan, plan.metrics.items).text,
		   "FRONTEND_RETIRED.LATENCY_GE_4:pp");
}
