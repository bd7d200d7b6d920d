// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the lists, and chooses those that describe a CPU. */
#include "events/catalog.h"

#include <dirent.h>

#include "base/file.h"
#include "events/suggest.h"
#include "events/sysfs.h"

#define SITE_LISTS "/etc/opki/events"

static const char *const core_pmus[CORE_KINDS] = { "cpu", "cpu_core", "cpu_atom", "cpu_lowpower" };

static bool has_xml_suffix(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot && !strcasecmp(dot, ".xml");
}

static int is_list_file(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && has_xml_suffix(entry->d_name);
}

static struct catalog_list *add_list(struct catalog *catalog, const char *folder, const char *name,
				     const char *suffix)
{
	struct catalog_list *list = array_add(&catalog->lists);

	if (list &&
	    asprintf(&list->path, "%s%s%s%s", folder, *folder ? "/" : "", name, suffix) < 0) {
		catalog->lists.count--;
		return NULL;
	}
	return list;
}

static int add_file(struct catalog *catalog, const char *folder, const char *name, struct err *err)
{
	struct catalog_list *list = add_list(catalog, folder, name, "");

	return list ? list_read_header(&list->list, list->path, err) : fail_memory(err);
}

static int add_folder(struct catalog *catalog, const char *folder, bool required, struct err *err)
{
	__auto_free struct dirent **names = NULL;
	int count = scandir(folder, &names, is_list_file, alphasort), ret = 0;

	if (count < 0 && required)
		return fail_errno(err, "cannot read %s, which OPKI_EVENTS_DIR names", folder);
	for (int i = 0; i < count; i++) {
		ret = ret ?: add_file(catalog, folder, names[i]->d_name, err);
		free(names[i]);
	}
	return ret;
}

static int add_users_lists(struct catalog *catalog, struct err *err)
{
	const char *chosen = getenv("OPKI_EVENTS_DIR"), *home = getenv("HOME");
	char folder[PATH_MAX];
	int ret = chosen && *chosen ? add_folder(catalog, chosen, true, err) : 0;

	if (!ret && home) {
		snprintf(folder, sizeof(folder), "%s/.oprofile/events", home);
		ret = add_folder(catalog, folder, false, err);
	}
	return ret ?: add_folder(catalog, SITE_LISTS, false, err);
}

/* The index has the lists for every CPU first, and base lists last. */
static int add_shipped_lists(struct catalog *catalog, struct err *err)
{
	__auto_free char *folder = installed_path("share/opki/events");
	char path[PATH_MAX];
	list_array index = {};
	int ret;

	if (!folder)
		return fail(err, -ENOENT, "cannot find the event lists; is /proc mounted?");
	snprintf(path, sizeof(path), "%s/index.xml", folder);
	ret = list_read_index(&index, path, err);
	for (size_t i = 0; !ret && i < index.count; i++) {
		struct catalog_list *list = add_list(catalog, folder, index.items[i].name, ".xml");

		if (!list) {
			ret = fail_memory(err);
			break;
		}
		list->shipped = true;
		list->list = index.items[i];
		index.items[i] = (struct list){};
	}
	list_array_free(&index);
	return ret;
}

static int unknown_type(const struct catalog *catalog, const char *type, struct err *err)
{
	struct suggestions near = { .word = type };

	for (size_t i = 0; i < catalog->lists.count; i++) {
		const struct list *list = &catalog->lists.items[i].list;

		suggestions_offer(&near, NULL, list->name);
		for (size_t c = 0; c < list->cpus.count; c++)
			suggestions_offer_words(&near, list->cpus.items[c].names);
	}
	return fail(err, -ENOENT, "unknown CPU type '%s'; %ssee ophelp --list-cpu-types", type,
		    suggestions_text(&near));
}

/* What the user named, which counts even where it would not have matched. */
struct choice {
	const struct catalog_list *list;
	const struct list_cpu *cpu;
};

static void choose_list(struct catalog *catalog, const struct catalog_list *list,
			struct choice *choice)
{
	choice->list = list;
	if (!list->list.cpus.count) {
		cpu_identify_self(&catalog->cpu);
		return;
	}
	choice->cpu = &list->list.cpus.items[0];
	cpu_from_list(&catalog->cpu, choice->cpu);
	catalog->cpu.core = choice->cpu->core;
}

static int choose_type(struct catalog *catalog, const char *type, struct choice *choice,
		       struct err *err)
{
	for (size_t i = 0; i < catalog->lists.count; i++) {
		const struct catalog_list *list = &catalog->lists.items[i];

		if (has_xml_suffix(type) || !strcasecmp(list->list.name, type)) {
			choose_list(catalog, list, choice);
			return 0;
		}
		for (size_t c = 0; c < list->list.cpus.count; c++) {
			if (words_have(list->list.cpus.items[c].names, type)) {
				*choice = (struct choice){ list, &list->list.cpus.items[c] };
				cpu_from_list(&catalog->cpu, choice->cpu);
				return 0;
			}
		}
	}
	return cpu_parse_type(&catalog->cpu, type) ? 0 : unknown_type(catalog, type, err);
}

static const struct list_cpu *find_cpu(const struct catalog *catalog, const struct list *list,
				       enum core_kind kind)
{
	for (size_t i = 0; i < list->cpus.count; i++) {
		const struct list_cpu *cpu = &list->cpus.items[i];

		if (cpu_matches(&catalog->cpu, cpu) && (!cpu->core || cpu->core == kind))
			return cpu;
	}
	return NULL;
}

static bool lists_have_kind(const struct catalog *catalog, enum core_kind kind)
{
	for (size_t i = 0; i < catalog->lists.count; i++) {
		const struct list_cpu *cpu = find_cpu(catalog, &catalog->lists.items[i].list, kind);

		if (cpu && cpu->core == kind)
			return true;
	}
	return false;
}

/* The kernel knows best which kinds of core are there. Of another machine, the lists do. */
static void find_cores(struct catalog *catalog)
{
	const struct cpu_identity *cpu = &catalog->cpu;
	bool one_kind = cpu->core && !cpu->hybrid;

	for (enum core_kind kind = CORE_BIG; kind < CORE_KINDS; kind++) {
		struct catalog_core core = { .kind = kind,
					     .pmu = core_pmus[kind],
					     .type = PERF_TYPE_RAW };

		if (catalog->sysfs ? sysfs_pmu_type(catalog->sysfs, core.pmu, &core.type) :
				     !one_kind && lists_have_kind(catalog, kind))
			catalog->cores[catalog->nr_cores++] = core;
	}
	if (!catalog->nr_cores)
		catalog->cores[catalog->nr_cores++] = (struct catalog_core){
			.kind = cpu->core ?: CORE_BIG,
			.pmu = core_pmus[CORE_ANY],
			.type = PERF_TYPE_RAW,
		};
}

/* Every user's list that matches, and of ours the first that does and the base lists. */
static void choose_lists(struct catalog *catalog, unsigned int index, const struct choice *choice)
{
	struct catalog_core *core = &catalog->cores[index];
	bool has_own = false;

	for (size_t i = 0; i < catalog->lists.count; i++) {
		struct catalog_list *list = &catalog->lists.items[i];
		const struct list_cpu *cpu = find_cpu(catalog, &list->list, core->kind);
		bool is_own = list->shipped && list->list.cpus.count && !list->list.base;

		if (list == choice->list && choice->cpu &&
		    (!choice->cpu->core || choice->cpu->core == core->kind))
			cpu = choice->cpu;
		if ((list->list.cpus.count && !cpu) || (is_own && has_own))
			continue;
		has_own |= is_own;
		list->cores |= 1U << index;
		if (cpu && cpu->pmu && !core->info.model)
			core->info = cpu_listed_pmu(&catalog->cpu, cpu);
	}
}

/* CPUID knows better than a list, unless it speaks for one kind of core or of a hidden PMU. */
static void prefer_cpuid(struct catalog *catalog)
{
	u32 type;

	if (catalog->cpu.pmu.model && catalog->nr_cores == 1 &&
	    (!catalog->sysfs || sysfs_pmu_type(catalog->sysfs, catalog->cores[0].pmu, &type)))
		catalog->cores[0].info = catalog->cpu.pmu;
}

static void name_cpu(struct catalog *catalog)
{
	const struct cpu_identity *cpu = &catalog->cpu;
	u32 named = 0;

	snprintf(catalog->type, sizeof(catalog->type), "%s-%u-%X", cpu->vendor, cpu->family,
		 cpu->model);
	for (size_t i = 0; i < catalog->lists.count; i++) {
		const struct catalog_list *list = &catalog->lists.items[i];
		size_t used = strlen(catalog->title);

		if (!(list->cores & ~named) || !list->list.cpus.count || list->list.only_metrics)
			continue;
		snprintf(catalog->title + used, sizeof(catalog->title) - used, "%s%s",
			 named ? " and " : "", list->list.title);
		if (catalog->nr_cores == 1 && !list->list.base)
			snprintf(catalog->type, sizeof(catalog->type), "%s", list->list.name);
		named |= list->cores;
	}
	if (!named)
		snprintf(catalog->title, sizeof(catalog->title), "%s", catalog->type);
}

int catalog_open_source(const struct catalog_source *source, struct catalog **opened,
			struct err *err)
{
	__auto_catalog struct catalog *catalog = calloc(1, sizeof(*catalog));
	const char *type = source->cpu_type;
	struct choice choice = {};
	int ret = catalog ? 0 : fail_memory(err);

	if (!ret && type && has_xml_suffix(type))
		ret = add_file(catalog, "", type, err);
	ret = ret ?: add_users_lists(catalog, err) ?: add_shipped_lists(catalog, err);
	if (ret)
		return ret;
	catalog->sysfs = source->sysfs;
	if (!source->sysfs && !type && !source->cpuid_dump)
		catalog->sysfs = SYSFS_PMUS;
	if (type)
		ret = choose_type(catalog, type, &choice, err);
	else if (source->cpuid_dump)
		ret = cpu_identify_dump(&catalog->cpu, source->cpuid_dump, err);
	else
		cpu_identify_self(&catalog->cpu);
	if (ret)
		return ret;
	find_cores(catalog);
	for (unsigned int i = 0; i < catalog->nr_cores; i++)
		choose_lists(catalog, i, &choice);
	prefer_cpuid(catalog);
	name_cpu(catalog);
	*opened = take_ptr(catalog);
	return 0;
}

int catalog_open(const char *cpu_type, struct catalog **catalog, struct err *err)
{
	return catalog_open_source(&(struct catalog_source){ .cpu_type = cpu_type }, catalog, err);
}

int catalog_load(struct catalog_list *list, struct err *err)
{
	struct list whole = {};
	int ret;

	if (list->loaded)
		return 0;
	ret = (list->shipped ? list_read : list_read_checked)(&whole, list->path, err);
	if (ret) {
		list_free(&whole);
		/* Callers take -ENOENT for an unknown event. */
		return -EINVAL;
	}
	list_free(&list->list);
	list->list = whole;
	list->loaded = true;
	return 0;
}

int catalog_load_all(struct catalog *catalog, bool with_metrics, struct err *err)
{
	for (size_t i = 0; i < catalog->lists.count; i++) {
		struct catalog_list *list = &catalog->lists.items[i];

		if (list->cores && (with_metrics || !list->list.only_metrics) &&
		    catalog_load(list, err))
			return -EINVAL;
	}
	return 0;
}

const struct list_metric *catalog_find_metric(const struct catalog *catalog,
					      const struct list *list, const char *name)
{
	for (size_t i = 0; i < list->metrics.count; i++)
		if (metric_is_named(&list->metrics.items[i], name) &&
		    catalog_has_metric(catalog, &list->metrics.items[i]))
			return &list->metrics.items[i];
	return NULL;
}

const char *catalog_cpu_type(const struct catalog *catalog)
{
	return catalog->type;
}

void catalog_close(struct catalog *catalog)
{
	if (!catalog)
		return;
	for (size_t i = 0; i < catalog->lists.count; i++) {
		list_free(&catalog->lists.items[i].list);
		free(catalog->lists.items[i].path);
	}
	array_free(&catalog->lists);
	free(catalog);
}
