// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks a name up in the lists and in sysfs, and encodes it for each kind of core. */
#include "events/resolve.h"

#include <ctype.h>

#include "events/suggest.h"
#include "events/sysfs.h"

#define ALL_CORES (~0U)
#define NO_SUCH_TYPE 0x7fffffff
#define IBS_FETCH_RANDOMIZE (1ULL << 57)
#define IBS_OP_COUNT_OPS (1ULL << 19)
#define IBS_MASK_COUNT_OPS 1 /* the unit mask that asks for it */
#define INTEL_SELECT_EQUAL (1ULL << 36)
#define SLOTS_FIRST_SHARE 0x8000
#define SLOTS_SHARE_INDEX 0x0700ULL

struct request {
	struct catalog *catalog;
	unsigned int flags;
	struct event *event;
	struct err *err;
	bool explained; /* a list has the event but not the mask, and err says so */
};

struct found {
	const struct list_event *event;
	struct list_entry chosen;
	bool by_default;
};

/* EVENT.MASK may be followed by that mask's number, or by 0 as a filler. */
static int choose(const struct list_event *event, const char *dotted, const char *mask,
		  struct list_entry *chosen, struct err *err)
{
	int ret = list_choose_mask(event, dotted ?: mask, chosen, err);
	u64 number;

	if (ret || !dotted || !mask || entry_is_named(chosen, mask))
		return ret;
	if (!parse_number("", mask, 0, chosen->fields.umask, &number, err) &&
	    (!number || number == chosen->fields.umask))
		return 0;
	return fail(err, -EINVAL, "%s.%s already has a unit mask; leave out '%s', or write 0",
		    event->entry.name, dotted, mask);
}

/* With only_counters, perf's generic events are passed over. */
static int search(struct request *request, unsigned int core, const char *name, const char *mask,
		  bool only_counters, struct found *found)
{
	const char *dot = strchr(name, '.');
	char stem[EVENT_NAME_SIZE];
	struct err why;

	snprintf(stem, sizeof(stem), "%.*s", (int)strcspn(name, "."), name);
	for (size_t i = 0; i < request->catalog->lists.count; i++) {
		struct catalog_list *list = &request->catalog->lists.items[i];
		int ret;

		if (!(list->cores >> core & 1) || list->list.only_metrics)
			continue;
		ret = catalog_load(list, request->err);
		if (ret)
			return ret;
		found->event = list_find_event(&list->list, stem);
		if (!found->event || !catalog_has(request->catalog, found->event) ||
		    (only_counters && found->event->type != LIST_COUNTER))
			continue;
		found->by_default = !dot && !mask;
		ret = choose(found->event, dot ? dot + 1 : NULL, mask, &found->chosen, &why);
		if (ret && found->by_default && request->flags & EVENT_ANY_MASK) {
			found->chosen = found->event->masks.items[0];
			found->by_default = false;
			return 0;
		}
		if (ret && (ret != -ENOENT || !request->explained))
			*request->err = why;
		if (ret != -ENOENT)
			return ret;
		request->explained = true;
	}
	return -ENOENT;
}

static void describe(struct event *event, const struct found *found)
{
	const struct list_entry *chosen = &found->chosen;
	struct list_entry again;
	struct err ignored;
	char number[8];
	bool dotted = chosen->name;

	/* A default mask needs no name where its number finds it again. */
	snprintf(number, sizeof(number), "%u", chosen->fields.umask);
	if (found->by_default && !list_choose_mask(found->event, number, &again, &ignored))
		dotted &= !entries_encode_alike(chosen, &again);
	snprintf(event->name, sizeof(event->name), "%s%s%s", found->event->entry.name,
		 dotted ? "." : "", dotted ? chosen->name : "");
	snprintf(event->desc, sizeof(event->desc), "%s",
		 (dotted && *chosen->desc) || !*found->event->entry.desc ?
			 chosen->desc :
			 found->event->entry.desc);
	event->code = chosen->code;
	event->unit_mask = chosen->fields.umask;
	event->mask_by_number =
		!dotted && (list_choose_mask(found->event, NULL, &again, &ignored) ||
			    !entries_encode_alike(chosen, &again));
	event->min_period = entry_min_count(chosen);
}

static struct event_code *add_core_code(struct request *request, const struct catalog_core *core)
{
	struct event_code *code = &request->event->codes[request->event->nr_codes++];

	request->event->kind = EVENT_COUNTER;
	code->type = core->type;
	if (strcmp(core->pmu, "cpu"))
		snprintf(code->pmu, sizeof(code->pmu), "%s", core->pmu);
	return code;
}

/*
 * Intel's files give fixed counters 4 to 6 pseudo-codes, which older kernels count as event 0. The
 * architectural events that they stand for work on every kernel.
 */
static void replace_pseudo_code(struct pmu_event *fields)
{
	static const struct {
		u16 pseudo_mask, code, umask;
	} replacements[] = { { 5, 0x73, 0x00 }, { 6, 0x9c, 0x01 }, { 7, 0xc2, 0x02 } };

	for (size_t i = 0; !fields->code && i < ARRAY_SIZE(replacements); i++) {
		if (fields->umask == replacements[i].pseudo_mask) {
			fields->code = replacements[i].code;
			fields->umask = replacements[i].umask;
			fields->counters = fields->fixed = 0;
		}
	}
}

static enum pmu_status set_fields(const struct catalog_core *core, const struct list_entry *entry,
				  struct event_code *code)
{
	enum pmu_status status = PMU_NO_MODEL;

	code->fields = entry->fields;
	code->fields.code = entry->code;
	code->fields.user = code->fields.kernel = 1;
	if (core->info.model == pmu_model_named("intel"))
		replace_pseudo_code(&code->fields);
	if (core->info.model)
		status = pmu_check_event(&core->info, &code->fields);
	code->has_fields = status == PMU_OK;
	return status;
}

static int add_counter(struct request *request, const struct catalog_core *core,
		       const struct found *found)
{
	struct event_code *code = add_core_code(request, core);
	enum pmu_status status = set_fields(core, &found->chosen, code);

	if (found->chosen.equal && core->info.version && core->info.version < 6)
		status = PMU_BAD_FIELD;
	if (status != PMU_OK)
		return fail(request->err, -EINVAL, "cannot count %s on %s: %s; use another event",
			    request->event->name, request->catalog->title, pmu_strerror(status));
	code->config[0] = pmu_perf_config(&core->info, &code->fields);
	code->config[1] = code->fields.extra;
	/* The CPUs that have this bit have no direct mode, so only the kernel needs it. */
	if (found->chosen.equal) {
		code->config[0] |= INTEL_SELECT_EQUAL;
		code->has_fields = false;
	}
	return 0;
}

/* The kernel encodes these. Direct mode needs the fields too: a list gives them by an alias. */
static int add_generic(struct request *request, unsigned int index, const struct found *found)
{
	const struct catalog_core *core = &request->catalog->cores[index];
	struct event_code *code = add_core_code(request, core);
	struct found native;
	int ret;

	code->type = found->event->type == LIST_CACHE ? PERF_TYPE_HW_CACHE : PERF_TYPE_HARDWARE;
	code->config[0] = found->chosen.code;
	if (*code->pmu)
		code->config[0] |= (u64)core->type << PERF_PMU_TYPE_SHIFT;
	if (!core->info.model)
		return 0;
	if (code->type == PERF_TYPE_HARDWARE && found->chosen.code == PERF_COUNT_HW_CPU_CYCLES) {
		pmu_cycles_event(&core->info, &code->fields);
		code->has_fields = true;
		return 0;
	}
	ret = search(request, index, found->event->entry.name, NULL, true, &native);
	if (!ret)
		set_fields(core, &native.chosen, code);
	return ret == -ENOENT ? 0 : ret;
}

static void set_coreless(struct request *request, const struct found *found)
{
	struct event *event = request->event;
	struct event_code *code = &event->codes[0];
	bool fetch = found->event->type == LIST_IBS_FETCH;

	event->nr_codes = 1;
	if (found->event->type == LIST_SOFTWARE) {
		event->kind =
			event->code <= PERF_COUNT_SW_TASK_CLOCK ? EVENT_TIMER : EVENT_SOFTWARE;
		code->type = PERF_TYPE_SOFTWARE;
		code->config[0] = event->code;
		return;
	}
	event->kind = fetch ? EVENT_IBS_FETCH : EVENT_IBS_OP;
	snprintf(code->pmu, sizeof(code->pmu), "%s", list_type_names[found->event->type]);
	if (!sysfs_pmu_type(request->catalog->sysfs, code->pmu, &code->type))
		code->type = NO_SUCH_TYPE;
	if (fetch)
		code->config[0] = IBS_FETCH_RANDOMIZE;
	else if (event->unit_mask & IBS_MASK_COUNT_OPS)
		code->config[0] = IBS_OP_COUNT_OPS;
}

static int from_lists(struct request *request, u32 cores, const char *name, const char *mask)
{
	for (unsigned int i = 0; i < request->catalog->nr_cores; i++) {
		struct found found;
		int ret = cores >> i & 1 ? search(request, i, name, mask, false, &found) : -ENOENT;

		if (ret == -ENOENT)
			continue;
		if (ret)
			return ret;
		if (!request->event->nr_codes)
			describe(request->event, &found);
		if (found.event->type == LIST_COUNTER)
			ret = add_counter(request, &request->catalog->cores[i], &found);
		else if (found.event->type == LIST_HARDWARE || found.event->type == LIST_CACHE)
			ret = add_generic(request, i, &found);
		else if (!request->event->nr_codes)
			set_coreless(request, &found);
		if (ret || request->event->kind != EVENT_COUNTER)
			return ret;
	}
	return request->event->nr_codes ? 0 : -ENOENT;
}

/* A config that the model cannot decode is still the kernel's to judge. */
static void add_raw(struct request *request, const struct catalog_core *core, const u64 config[3])
{
	struct event_code *code = add_core_code(request, core);
	struct event *event = request->event;

	memcpy(code->config, config, sizeof(code->config));
	code->fields = (struct pmu_event){ .extra = config[1], .user = 1, .kernel = 1 };
	code->has_fields = core->info.model && !config[2] &&
			   pmu_decode_config(&core->info, config[0], &code->fields) == PMU_OK &&
			   pmu_check_event(&core->info, &code->fields) == PMU_OK;
	event->code = code->fields.code;
	event->min_period = LIST_MIN_COUNT;
}

static int from_raw(struct request *request, u32 cores, const char *name)
{
	size_t digits = strlen(name + 1);

	if (tolower((u8)*name) != 'r' || !digits || digits > 16 ||
	    strspn(name + 1, "0123456789abcdefABCDEF") != digits)
		return -ENOENT;
	for (unsigned int i = 0; i < request->catalog->nr_cores; i++)
		if (cores >> i & 1)
			add_raw(request, &request->catalog->cores[i],
				(u64[3]){ strtoull(name + 1, NULL, 16) });
	return 0;
}

static u32 cores_of_pmu(const struct catalog *catalog, const char *pmu)
{
	u32 cores = 0;

	for (unsigned int i = 0; i < catalog->nr_cores; i++)
		if (!strcmp(pmu, "cpu") || !strcmp(pmu, catalog->cores[i].pmu))
			cores |= 1U << i;
	return cores;
}

static int from_terms(struct request *request, const char *pmu, const char *terms)
{
	const struct catalog *catalog = request->catalog;
	u32 cores = cores_of_pmu(catalog, pmu);
	struct event *event = request->event;
	struct event_code *code = &event->codes[0];

	for (unsigned int i = 0; i < catalog->nr_cores; i++) {
		u64 config[3] = {};
		int ret;

		if (!(cores >> i & 1))
			continue;
		ret = sysfs_encode(catalog->sysfs, catalog->cores[i].pmu, terms, config, event,
				   request->err);
		if (ret)
			return ret;
		add_raw(request, &catalog->cores[i], config);
	}
	if (cores)
		return 0;
	if (strlen(pmu) >= sizeof(code->pmu) || !sysfs_pmu_type(catalog->sysfs, pmu, &code->type))
		return fail(request->err, -ENOENT, "there is no PMU named '%s'; see " SYSFS_PMUS,
			    pmu);
	snprintf(code->pmu, sizeof(code->pmu), "%s", pmu);
	event->kind = EVENT_SYSFS;
	event->nr_codes = event->min_period = 1;
	return sysfs_encode(catalog->sysfs, pmu, terms, code->config, event, request->err);
}

/* PMU/EVENT,TERMS/: the terms change fields of a listed event. */
static int from_listed_with_terms(struct request *request, u32 cores, const char *terms)
{
	const struct catalog *catalog = request->catalog;
	const char *changes = strchr(terms, ',') + 1;
	char name[EVENT_NAME_SIZE];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(terms, ","), terms);
	for (unsigned int i = 0; i < catalog->nr_cores; i++) {
		struct event listed = {};
		struct request first = *request;
		u64 config[3] = {};
		struct found found;
		int ret = cores >> i & 1 ? search(request, i, name, NULL, true, &found) : -ENOENT;

		if (ret == -ENOENT)
			continue;
		first.event = &listed;
		snprintf(listed.name, sizeof(listed.name), "%s", name);
		ret = ret ?: add_counter(&first, &catalog->cores[i], &found);
		memcpy(config, listed.codes[0].config, sizeof(config));
		if (ret || sysfs_encode(catalog->sysfs, catalog->cores[i].pmu, changes, config,
					request->event, request->err))
			return -EINVAL;
		add_raw(request, &catalog->cores[i], config);
	}
	return request->event->nr_codes ? 0 : -ENOENT;
}

/* The list's spelling has the mask in it, which what was typed may not. */
static void name_with_pmu(struct event *event, const char *pmu)
{
	char listed[LIST_MAX_NAME + 1];

	snprintf(listed, sizeof(listed), "%.*s", LIST_MAX_NAME, event->name);
	snprintf(event->name, sizeof(event->name), "%.16s/%s/", pmu, listed);
}

/* PMU/TERMS/, where for a core the terms may also be a listed name or a raw code. */
static int from_pmu(struct request *request, const char *name, const char *mask)
{
	char pmu[EVENT_NAME_SIZE], *terms = pmu, *end;
	u32 cores;
	int ret = -ENOENT;

	snprintf(pmu, sizeof(pmu), "%s", name);
	for (char *c = pmu; *c; c++)
		*c = tolower((u8)*c);
	strsep(&terms, "/");
	end = strchr(terms, '/');
	if (!end || end[1] || end == terms)
		return fail(request->err, -EINVAL, "bad event '%s'; write PMU/EVENT/ or PMU/TERMS/",
			    name);
	*end = '\0';
	cores = cores_of_pmu(request->catalog, pmu);
	if (cores && !strchr(terms, '='))
		ret = from_lists(request, cores, terms, mask);
	if (!ret)
		name_with_pmu(request->event, pmu);
	else if (cores && ret == -ENOENT && terms[strcspn(terms, ",=")] == ',')
		ret = from_listed_with_terms(request, cores, terms);
	if (cores && ret == -ENOENT && !request->explained)
		ret = from_raw(request, cores, terms);
	if (ret == -ENOENT && !request->explained)
		ret = from_terms(request, pmu, terms);
	return ret;
}

struct bare_name {
	struct request *request;
	const char *name;
	struct suggestions near;
};

static int try_published(void *context, const char *pmu, const char *name, const char *terms)
{
	struct bare_name *bare = context;
	const struct event *event = bare->request->event;

	suggestions_offer(&bare->near, NULL, name);
	if (strcasecmp(name, bare->name))
		return 0;
	if (event->nr_codes &&
	    (event->kind != EVENT_COUNTER || !cores_of_pmu(bare->request->catalog, pmu) ||
	     event->nr_codes == bare->request->catalog->nr_cores))
		return fail(bare->request->err, -EINVAL,
			    "several PMUs have an event %s; name one, as in %s/%s/", name, pmu,
			    name);
	return from_terms(bare->request, pmu, name);
}

static void suggest_listed(const struct catalog *catalog, const struct list *list,
			   struct suggestions *near)
{
	for (size_t e = 0; e < list->events.count; e++) {
		const struct list_event *event = &list->events.items[e];
		bool dotted = strchr(near->word, '.') && event->masks.count;

		if (!catalog_has(catalog, event))
			continue;
		suggestions_offer(near, NULL, event->entry.name);
		suggestions_offer_words(near, event->entry.aliases);
		for (size_t m = 0; dotted && m < event->masks.count; m++)
			suggestions_offer(near, event->entry.name, event->masks.items[m].name);
	}
}

/* The last resort, so it also words the failure. */
static int from_published(struct request *request, const char *name)
{
	struct bare_name bare = { .request = request, .name = name, .near.word = name };
	const struct catalog *catalog = request->catalog;
	int ret = sysfs_for_each(catalog->sysfs, try_published, &bare);

	if (ret || request->event->nr_codes)
		return ret;
	if (!strncasecmp(name, "IBS_", 4) && !cpu_is_amd(&catalog->cpu))
		return fail(request->err, -ENOENT, "%s has no IBS, which is AMD's; see ophelp",
			    catalog->title);
	for (size_t i = 0; i < catalog->lists.count; i++)
		suggest_listed(catalog, &catalog->lists.items[i].list, &bare.near);
	return fail(request->err, -ENOENT, "unknown event '%s' on %s; %ssee ophelp --search WORD",
		    name, catalog->title, suggestions_text(&bare.near));
}

/* From Ice Lake on, the top-down events are shares of the fixed counter of slots. */
static void mark_slots_group(const struct catalog *catalog, struct event *event)
{
	if (event->kind != EVENT_COUNTER || cpu_is_amd(&catalog->cpu))
		return;
	for (struct event_code *code = event->codes; code < event->codes + event->nr_codes;
	     code++) {
		if (code->type == PERF_TYPE_HARDWARE || code->type == PERF_TYPE_HW_CACHE)
			continue;
		if (code->config[0] == EVENT_SLOTS_CONFIG)
			code->slots_role = SLOTS_LEADER;
		else if ((code->config[0] & ~SLOTS_SHARE_INDEX) == SLOTS_FIRST_SHARE)
			code->slots_role = SLOTS_SHARE;
	}
}

int event_resolve(struct catalog *catalog, const char *name, const char *mask, unsigned int flags,
		  struct event *event, struct err *err)
{
	struct request request = { .catalog = catalog, .flags = flags, .event = event, .err = err };
	int ret;

	*event = (struct event){};
	if (strchr(name, '/')) {
		ret = from_pmu(&request, name, mask);
	} else {
		ret = from_lists(&request, ALL_CORES, name, mask);
		if (ret == -ENOENT && !request.explained)
			ret = from_raw(&request, ALL_CORES, name);
		if (ret == -ENOENT && !request.explained)
			ret = from_published(&request, name);
	}
	if (!ret)
		mark_slots_group(catalog, event);
	if (ret || *event->name)
		return ret;
	/* It is in no list, so it goes by what was typed. */
	if (mask && strcmp(mask, "0"))
		return fail(err, -EINVAL, "%s takes no unit mask; leave out '%s', or write 0", name,
			    mask);
	snprintf(event->name, sizeof(event->name), "%s", name);
	return 0;
}
