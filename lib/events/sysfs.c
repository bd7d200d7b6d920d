// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/sysfs.h"

#include <dirent.h>
#include <limits.h>

#include "base/file.h"
#include "events/list.h"

#define LINE_SIZE 4096 /* a page: a PMU with a CPU for each core has a long list */

static const struct {
	const char *term, *format;
} core_formats[] = {
	{ "event", "config:0-7,32-35" }, { "umask", "config:8-15,40-47" },
	{ "edge", "config:18" },	 { "any", "config:21" },
	{ "inv", "config:23" },		 { "cmask", "config:24-31" },
	{ "ldlat", "config1:0-15" },	 { "offcore_rsp", "config1:0-63" },
	{ "frontend", "config1:0-23" },	 { "eq", "config:36" },
};

static bool read_line(const char *root, const char *pmu, const char *folder, const char *name,
		      const char *suffix, char line[LINE_SIZE])
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s/%s/%s%s", root ?: "", pmu, folder, name, suffix);
	return root && *pmu != '.' && !file_read_line(path, line, LINE_SIZE);
}

bool sysfs_pmu_type(const char *root, const char *pmu, u32 *type)
{
	char line[LINE_SIZE];

	if (!read_line(root, pmu, ".", "type", "", line))
		return false;
	*type = strtoul(line, NULL, 10);
	return true;
}

u32 sysfs_max_precise(const char *root, const char *pmu)
{
	char line[LINE_SIZE];

	return read_line(root, pmu, "caps", "max_precise", "", line) ? strtoul(line, NULL, 10) : 0;
}

int sysfs_pmu_cpus(const char *root, const char *pmu, id_list *cpus, struct err *err)
{
	char line[LINE_SIZE];

	if (*pmu &&
	    (read_line(root, pmu, ".", "cpumask", "", line) ||
	     read_line(root, pmu, ".", "cpus", "", line)) &&
	    *line)
		return parse_id_list("list of CPUs in sysfs", line, 0xffff, cpus, err);
	return 0;
}

/* Files such as energy-pkg.scale describe an event, and are not one. */
static int has_no_dot(const struct dirent *entry)
{
	return !strchr(entry->d_name, '.');
}

static int visit_pmu(const char *root, const char *pmu, sysfs_visitor *visit, void *context)
{
	char path[PATH_MAX], terms[LINE_SIZE];
	__auto_free struct dirent **names = NULL;
	int count, ret = 0;

	snprintf(path, sizeof(path), "%s/%s/events", root, pmu);
	count = scandir(path, &names, has_no_dot, alphasort);
	for (int i = 0; i < count; i++) {
		if (!ret && read_line(root, pmu, "events", names[i]->d_name, "", terms))
			ret = visit(context, pmu, names[i]->d_name, terms);
		free(names[i]);
	}
	return ret;
}

int sysfs_for_each(const char *root, sysfs_visitor *visit, void *context)
{
	__auto_free struct dirent **pmus = NULL;
	int count = root ? scandir(root, &pmus, has_no_dot, versionsort) : 0, ret = 0;

	for (int i = 0; i < count; i++) {
		ret = ret ?: visit_pmu(root, pmus[i]->d_name, visit, context);
		free(pmus[i]);
	}
	return ret;
}

static bool find_format(const char *root, const char *pmu, const char *term, char format[LINE_SIZE])
{
	u32 type;

	if (words_have("config config1 config2", term))
		return snprintf(format, LINE_SIZE, "%.7s:0-63", term);
	if (sysfs_pmu_type(root, pmu, &type))
		return read_line(root, pmu, "format", term, "", format);
	for (size_t i = 0; i < ARRAY_SIZE(core_formats); i++)
		if (!strcmp(core_formats[i].term, term))
			return snprintf(format, LINE_SIZE, "%s", core_formats[i].format);
	return false;
}

/* A format is such as "config:0-7,32-35": the value's bits go there, lowest first. */
static bool place_bits(const char *format, u64 value, u64 config[3])
{
	const char *bits = strchr(format, ':');
	unsigned int word;

	if (!bits || strncmp(format, "config", 6))
		return false;
	word = format[6] == ':' ? 0 : format[6] - '0';
	for (u32 bit = 0; bit < 64 && word < 3; bit++) {
		if (!ranges_have(bits + 1, bit))
			continue;
		config[word] = (config[word] & ~(1ULL << bit)) | (value & 1) << bit;
		value >>= 1;
	}
	return !value;
}

static int encode_term(const char *root, const char *pmu, char *term, u64 config[3],
		       struct err *err)
{
	char *text = term, format[LINE_SIZE];
	const char *name = strsep(&text, "=");
	u64 value = 1;

	if (!find_format(root, pmu, name, format))
		return fail(err, -ENOENT, "the PMU %s has no event or field '%s'; see ophelp", pmu,
			    name);
	if (text && parse_number(name, text, 0, ULLONG_MAX, &value, err))
		return -EINVAL;
	if (!place_bits(format, value, config))
		return fail(err, -ERANGE, "%s=%#llx does not fit %s of %s; give a smaller value",
			    name, value, format, pmu);
	return 0;
}

static int encode_named(const char *root, const char *pmu, const char *name, char *terms,
			u64 config[3], struct event *event, struct err *err)
{
	char line[LINE_SIZE], *term;
	int ret = 0;

	if (read_line(root, pmu, "events", name, ".scale", line))
		event->scale = strtod(line, NULL);
	if (read_line(root, pmu, "events", name, ".unit", line))
		snprintf(event->unit, sizeof(event->unit), "%.15s", line);
	while (!ret && (term = strsep(&terms, ",")))
		ret = encode_term(root, pmu, term, config, err);
	return ret;
}

struct search {
	const char *name;
	char spelling[NAME_MAX + 1], terms[LINE_SIZE];
};

static int match_name(void *context, const char *pmu, const char *name, const char *terms)
{
	struct search *search = context;

	if (strcasecmp(name, search->name))
		return 0;
	snprintf(search->spelling, sizeof(search->spelling), "%s", name);
	snprintf(search->terms, sizeof(search->terms), "%s", terms);
	return 1;
}

int sysfs_encode(const char *root, const char *pmu, const char *terms, u64 config[3],
		 struct event *event, struct err *err)
{
	__auto_free char *copy = strdup(terms);
	char *rest = copy, *term;
	int ret = copy ? 0 : fail_memory(err);

	while (!ret && (term = strsep(&rest, ","))) {
		struct search named = { .name = term };

		if (root && visit_pmu(root, pmu, match_name, &named))
			ret = encode_named(root, pmu, named.spelling, named.terms, config, event,
					   err);
		else
			ret = encode_term(root, pmu, term, config, err);
	}
	return ret;
}
