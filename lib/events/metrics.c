// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/metrics.h"

#include <ctype.h>
#include <math.h>

#include "base/units.h"
#include "events/suggest.h"
#include "events/sysfs.h"

#define MAX_METRIC_NESTING 32
#define BEING_PARSED (-1)
#define SLOTS_COUNTER (1U << 3)
#define VENDOR_PREFIX "tma_"
#define IMPORT_REMEDY "import the vendor's metrics with opevents import"

/* A metric is parsed once for each kind of core, however many others refer to it. */
struct parsed_metric {
	const struct list_metric *listed;
	unsigned int core;
	int node;
};

/* The context of one formula. */
struct binding {
	struct metric_plan *plan;
	const struct list *list;
	const struct list_metric *listed;
	unsigned int core;
	unsigned int nesting;
};

/* The first node of every plan. */
#define DURATION_NODE 0

/* Sets the list and the metric of a binding to the first that has the name. */
static bool find_metric(struct binding *binding, const char *name)
{
	const struct catalog *catalog = binding->plan->catalog;

	for (size_t i = 0; i < catalog->lists.count; i++) {
		binding->list = &catalog->lists.items[i].list;
		if (catalog->lists.items[i].cores >> binding->core & 1 &&
		    (binding->listed = catalog_find_metric(catalog, binding->list, name)))
			return true;
	}
	return false;
}

/* Removes what only perf needs: the term name=LABEL, and the PMU of a software event. */
static const char *without_perf_extras(char *spec)
{
	static const char software[] = "software/";
	char *label = strstr(spec, ",name=");
	const char *after = label ? label + 1 + strcspn(label + 1, ",/") : NULL;

	if (label)
		memmove(label, after, strlen(after) + 1);
	if (strncmp(spec, software, strlen(software)))
		return spec;
	spec += strlen(software);
	if (strchr(spec, '/'))
		*strchr(spec, '/') = ':';
	return spec;
}

/* Of the codes that an event has on a hybrid CPU, keeps that of one kind of core. */
static bool keep_code_of(const struct catalog_core *core, struct event *event)
{
	for (unsigned int i = 0; i < event->nr_codes; i++) {
		if (!*event->codes[i].pmu || !strcmp(event->codes[i].pmu, core->pmu)) {
			event->codes[0] = event->codes[i];
			event->nr_codes = 1;
			return true;
		}
	}
	return false;
}

static int parse_event(struct catalog *catalog, unsigned int core, const char *name,
		       struct event *event, struct err *err)
{
	const char *suffix = strrchr(name, ':') ?: strrchr(name, '/');
	char spec[FORMULA_MAX_NAME + 1];
	int ret;

	if (suffix && !strcmp(suffix + 1, "R"))
		return fail(err, -ENOTSUP, "%s is a retire latency, which counting cannot measure",
			    name);
	snprintf(spec, sizeof(spec), "%s", name);
	ret = event_parse(catalog, without_perf_extras(spec),
			  EVENT_COUNTING | (catalog->sysfs ? EVENT_TO_OPEN : 0), event, err);
	if (!ret && event_is_ibs(event))
		return fail(err, -ENOTSUP, "%s can only be sampled", name);
	if (ret || event->kind != EVENT_COUNTER)
		return ret;
	if (!keep_code_of(&catalog->cores[core], event))
		return fail(err, -ENOENT, "%s has no event %s", catalog->cores[core].pmu, name);
	/* Older kernels publish these events even where a hypervisor withholds their counter. */
	if (event->codes[0].slots_role && !(catalog->cores[core].info.fixed & SLOTS_COUNTER))
		return fail(err, -ENODEV, "%s needs the fixed counter of slots, which is absent",
			    name);
	return 0;
}

/* Returns NULL if there is no memory. An input that cannot be counted has a problem. */
static struct metric_input *get_input(const struct binding *binding, const char *name,
				      bool is_constant)
{
	struct metric_plan *plan = binding->plan;
	struct metric_input *input;
	struct err why;
	int ret;

	for (input = plan->inputs.items; input < plan->inputs.items + plan->inputs.count; input++)
		if (input->core == binding->core && !strcasecmp(input->name, name))
			return input;
	ret = formula_add_leaf(&plan->nodes, FORMULA_INPUT, NAN, &why);
	input = ret < 0 ? NULL : array_add(&plan->inputs);
	if (!input)
		return NULL;
	*input = (struct metric_input){ .name = strdup(name), .core = binding->core, .node = ret };
	ret = is_constant ? fail(&why, -ENOENT, "there is no constant %s; see opevents(1)", name) :
			    parse_event(plan->catalog, binding->core, name, &input->event, &why);
	input->problem = ret ? strdup(why.message) : NULL;
	return input->name && (!ret || input->problem) ? input : NULL;
}

static formula_resolver resolve_name;

static int parse_metric(struct binding binding, struct err *err)
{
	struct metric_plan *plan = binding.plan;
	struct parsed_metric parsed = { binding.listed, binding.core, BEING_PARSED };
	size_t index = plan->parsed.count;

	for (size_t i = 0; i < plan->parsed.count; i++) {
		const struct parsed_metric *old = &plan->parsed.items[i];

		if (old->listed == binding.listed && old->core == binding.core)
			return old->node != BEING_PARSED ?
				       old->node :
				       fail(err, -ELOOP,
					    "the metric %s depends on itself; fix the list %s",
					    binding.listed->name, binding.list->name);
	}
	if (++binding.nesting > MAX_METRIC_NESTING)
		return fail(err, -ELOOP,
			    "the metric %s is reached through %d others; fix the list %s",
			    binding.listed->name, MAX_METRIC_NESTING, binding.list->name);
	if (!array_append(&plan->parsed, parsed))
		return fail_memory(err);
	parsed.node =
		formula_parse(&plan->nodes, binding.listed->formula, resolve_name, &binding, err);
	/* A failure is forgotten, so that the next attempt words the error again. */
	plan->parsed.items[index] = parsed.node < 0 ? (struct parsed_metric){} : parsed;
	return parsed.node;
}

static int resolve_constant(const struct binding *binding, const char *name, struct err *err)
{
	char marked[FORMULA_MAX_NAME + 2];
	const struct metric_input *unknown;
	double value;

	if (metric_constant(&binding->plan->scope, name, &value))
		return formula_add_leaf(&binding->plan->nodes, FORMULA_NUMBER, value, err);
	snprintf(marked, sizeof(marked), "#%s", name);
	unknown = get_input(binding, marked, true);
	return unknown ? (int)unknown->node : fail_memory(err);
}

/* A name is another metric of the same list, or else an event, or else a metric of any list. */
static int resolve_name(void *context, enum formula_name kind, const char *name, struct err *err)
{
	const struct binding *binding = context;
	struct binding other = *binding;
	const struct metric_input *input;

	if (kind == FORMULA_CONSTANT)
		return resolve_constant(binding, name, err);
	if (kind == FORMULA_OPERAND) {
		if (!strcasecmp(name, "duration_time"))
			return DURATION_NODE;
		other.listed = catalog_find_metric(binding->plan->catalog, binding->list, name);
		if (other.listed && other.listed != binding->listed)
			return parse_metric(other, err);
	}
	input = get_input(binding, name, false);
	if (!input)
		return fail_memory(err);
	if (kind == FORMULA_HAS_EVENT)
		return formula_add_leaf(&binding->plan->nodes, FORMULA_NUMBER, !input->problem,
					err);
	if (input->problem && find_metric(&other, name))
		return parse_metric(other, err);
	return input->node;
}

/* Why a formula cannot be computed, or NULL. It leaves the formula's nodes marked as used. */
static const char *find_problem(struct metric_plan *plan, u32 node)
{
	formula_mark_used(&plan->nodes, node);
	for (size_t i = 0; i < plan->inputs.count; i++) {
		const struct metric_input *input = &plan->inputs.items[i];

		if (input->problem && plan->nodes.items[input->node].used)
			return input->problem;
	}
	return NULL;
}

static bool uses_core_counters(const struct metric_plan *plan)
{
	for (size_t i = 0; i < plan->inputs.count; i++) {
		const struct metric_input *input = &plan->inputs.items[i];

		if (plan->nodes.items[input->node].used &&
		    (input->problem || input->event.kind == EVENT_COUNTER))
			return true;
	}
	return false;
}

/* Linux writes "X if has_event(E) else 0", and that 0 is no measurement. */
static bool is_placeholder(const struct metric_plan *plan, const struct metric *metric)
{
	const struct formula_node *root = &plan->nodes.items[metric->node];

	return root->op == FORMULA_NUMBER && !root->result.value &&
	       strstr(metric->listed->formula, "has_event") &&
	       strstr(metric->listed->formula, "else");
}

static bool has_metric(const struct metric_plan *plan, const struct binding *binding)
{
	for (size_t i = 0; i < plan->metrics.count; i++) {
		const struct metric *metric = &plan->metrics.items[i];

		if (metric->listed == binding->listed &&
		    (metric->core == binding->core || !*metric->pmu))
			return true;
	}
	return false;
}

static int add_metric(const struct binding *binding, bool in_tree, struct err *err)
{
	struct metric_plan *plan = binding->plan;
	struct metric metric = { binding->listed, .core = binding->core, .in_tree = in_tree };
	const char *name = binding->listed->name;
	int node;

	if (has_metric(plan, binding))
		return 0;
	node = parse_metric(*binding, err);
	if (node < 0)
		return node;
	metric.node = node;
	metric.problem = find_problem(plan, node);
	if (is_placeholder(plan, &metric))
		metric.problem = "this machine lacks an event that the formula asks for";
	for (size_t i = 0; !metric.problem && i < plan->inputs.count; i++)
		plan->inputs.items[i].needed |= plan->nodes.items[plan->inputs.items[i].node].used;
	metric.pmu = plan->catalog->nr_cores > 1 && uses_core_counters(plan) ?
			     plan->catalog->cores[binding->core].pmu :
			     "";
	/* Scripts that read the tree must not depend on which list it came from. */
	if (in_tree && !strncasecmp(name, VENDOR_PREFIX, strlen(VENDOR_PREFIX)))
		name += strlen(VENDOR_PREFIX);
	for (size_t i = 0; name[i]; i++)
		metric.name[i] = in_tree ? tolower((u8)name[i]) : name[i];
	return array_append(&plan->metrics, metric) ? 0 : fail_memory(err);
}

static int prepare(struct metric_plan *plan, struct err *err)
{
	if (!plan->nodes.count && formula_add_leaf(&plan->nodes, FORMULA_INPUT, NAN, err) < 0)
		return -ENOMEM;
	return catalog_load_all(plan->catalog, true, err);
}

static int add_children(struct binding binding, unsigned int level, unsigned int last_level,
			struct err *err)
{
	const struct list_metric *parent = binding.listed;
	int ret = 0;

	for (size_t i = 0; !ret && level <= last_level && i < binding.list->metrics.count; i++) {
		binding.listed = &binding.list->metrics.items[i];
		if (binding.listed->level == level &&
		    catalog_has_metric(binding.plan->catalog, binding.listed) &&
		    (!parent || metric_is_named(parent, binding.listed->parent)))
			ret = add_metric(&binding, true, err) ?:
				      add_children(binding, level + 1, last_level, err);
	}
	return ret;
}

/* The deepest level of a list's top-down tree, or 0 if it has no first level. */
static unsigned int tree_depth(const struct list *list)
{
	u32 levels = 0;

	for (size_t i = 0; i < list->metrics.count; i++)
		levels |= 1U << list->metrics.items[i].level;
	return __builtin_ctz(~(levels >> 1));
}

/* An invalid formula is reported when it is added, so here it only counts against its list. */
static bool first_level_works(struct binding binding)
{
	for (size_t i = 0; i < binding.list->metrics.count; i++) {
		struct err ignored;
		int node;

		binding.listed = &binding.list->metrics.items[i];
		if (binding.listed->level != 1)
			continue;
		node = parse_metric(binding, &ignored);
		if (node < 0 || find_problem(binding.plan, node))
			return false;
	}
	return true;
}

/*
 * Prefers the tree that comes nearest to the level, then one that this machine can count, then the
 * first. An imported tree may need events that a hypervisor withholds, where ours does not.
 */
static const struct list *choose_tree(struct metric_plan *plan, unsigned int core,
				      unsigned int level)
{
	const struct list *best = NULL;
	unsigned int best_rank = 0;

	for (size_t i = 0; i < plan->catalog->lists.count; i++) {
		const struct catalog_list *list = &plan->catalog->lists.items[i];
		unsigned int rank = 2 * min(tree_depth(&list->list), level);

		if (!(list->cores >> core & 1) || !rank)
			continue;
		rank += first_level_works((struct binding){ plan, &list->list, .core = core });
		if (rank > best_rank) {
			best = &list->list;
			best_rank = rank;
		}
	}
	return best;
}

int metrics_add_topdown(struct metric_plan *plan, unsigned int level, struct err *err)
{
	const struct catalog *catalog = plan->catalog;
	unsigned int deepest = 0;
	int ret = prepare(plan, err);

	for (unsigned int core = 0; !ret && core < catalog->nr_cores; core++) {
		struct binding binding = { plan, choose_tree(plan, core, level), .core = core };

		if (!binding.list) {
			plan->cores_without_tree |= 1U << core;
			continue;
		}
		deepest = max(deepest, tree_depth(binding.list));
		ret = add_children(binding, 1, level, err);
	}
	if (ret || deepest >= level)
		return ret;
	if (deepest)
		return fail(
			err, -ENOENT,
			"the top-down formulas for %s end at level %u; ask for that, or " IMPORT_REMEDY,
			catalog->title, deepest);
	if (catalog->sysfs && catalog_pmu_available(catalog, err))
		return -ENODEV;
	return fail(err, -ENOENT, "there are no top-down formulas for %s; " IMPORT_REMEDY,
		    catalog->title);
}

/* A group is that of the first list to have it. Returns the number of its metrics. */
static int add_group(struct binding binding, const char *group, struct err *err)
{
	const struct catalog *catalog = binding.plan->catalog;
	int found = 0;

	for (size_t l = 0; !found && l < catalog->lists.count; l++) {
		binding.list = &catalog->lists.items[l].list;
		if (!(catalog->lists.items[l].cores >> binding.core & 1))
			continue;
		for (size_t i = 0; i < binding.list->metrics.count; i++) {
			int ret;

			binding.listed = &binding.list->metrics.items[i];
			if (!words_have(binding.listed->groups, group) ||
			    !catalog_has_metric(catalog, binding.listed))
				continue;
			ret = add_metric(&binding, false, err);
			if (ret)
				return ret;
			found++;
		}
	}
	return found;
}

static int unknown_metric(const struct catalog *catalog, const char *name, struct err *err)
{
	struct suggestions near = { .word = name };

	for (size_t l = 0; l < catalog->lists.count; l++) {
		const struct list *list = &catalog->lists.items[l].list;

		for (size_t i = 0; i < list->metrics.count; i++) {
			suggestions_offer(&near, NULL, list->metrics.items[i].name);
			suggestions_offer_words(&near, list->metrics.items[i].groups);
		}
	}
	return fail(err, -ENOENT,
		    "unknown metric '%s' on %s; %ssee ophelp --metrics, or " IMPORT_REMEDY, name,
		    catalog->title, suggestions_text(&near));
}

static int add_name(struct metric_plan *plan, const char *name, struct err *err)
{
	bool found = false;

	for (unsigned int core = 0; core < plan->catalog->nr_cores; core++) {
		struct binding binding = { .plan = plan, .core = core };
		bool is_metric = find_metric(&binding, name);
		int ret = is_metric ? add_metric(&binding, false, err) :
				      add_group(binding, name, err);

		if (ret < 0)
			return ret;
		found |= is_metric || ret;
	}
	return found ? 0 : unknown_metric(plan->catalog, name, err);
}

int metrics_add_named(struct metric_plan *plan, const char *list, struct err *err)
{
	__auto_free char *copy = strdup(list);
	int ret = copy ? prepare(plan, err) : fail_memory(err);
	char *rest = copy, *name;
	bool named = false;

	while (!ret && (name = strsep(&rest, ", "))) {
		if (*name)
			ret = add_name(plan, name, err);
		named |= *name;
	}
	return ret || named ? ret : fail(err, -EINVAL, "no metric is named; see ophelp --metrics");
}

void metrics_free(struct metric_plan *plan)
{
	for (size_t i = 0; i < plan->inputs.count; i++) {
		free(plan->inputs.items[i].name);
		free(plan->inputs.items[i].problem);
	}
	array_free(&plan->inputs);
	array_free(&plan->metrics);
	array_free(&plan->nodes);
	array_free(&plan->parsed);
}

void metrics_evaluate(struct metric_plan *plan, metric_counter *count, void *context,
		      u64 elapsed_ns)
{
	plan->nodes.items[DURATION_NODE].result.value = (double)elapsed_ns / NS_PER_S;
	for (size_t i = 0; i < plan->inputs.count; i++) {
		const struct metric_input *input = &plan->inputs.items[i];

		if (input->needed)
			plan->nodes.items[input->node].result = count(context, input);
	}
	formula_evaluate(&plan->nodes);
}

struct formula_value metric_value(const struct metric_plan *plan, const struct metric *metric)
{
	struct formula_value result = plan->nodes.items[metric->node].result;

	if (metric->problem)
		return (struct formula_value){ NAN, 0 };
	result.value *= metric->listed->scale;
	return (struct formula_value){ isfinite(result.value) ? result.value : NAN,
				       result.percent_counted };
}

struct event_spec metric_locating_event(const struct metric_plan *plan, const struct metric *metric)
{
	struct catalog *catalog = plan->catalog;
	u32 max_precise = sysfs_max_precise(catalog->sysfs, catalog->cores[metric->core].pmu);
	const char *words = metric->listed->locate ?: "";
	struct event_spec spec;

	while (*(words += strspn(words, " "))) {
		int length = strcspn(words, " ");
		struct event event;
		struct err ignored;

		snprintf(spec.text, sizeof(spec.text), "%.*s", length, words);
		if (!event_parse(catalog, spec.text, 0, &event, &ignored) &&
		    event.precise <= max_precise)
			return spec;
		words += length;
	}
	return (struct event_spec){ "cycles" };
}
