// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/settings.h"

#include <ctype.h>
#include <limits.h>

#include "collect/probes/spec.h"
#include "events/event.h"

enum setting_form {
	PLAIN,
	LIST,
	PATH
};

static const struct {
	const char *key;
	enum setting_form form;
} forms[SETTING_COUNT] = {
	[SET_SESSION_DIR] = { "SESSION_DIR", PATH },
	[SET_SEPARATE_LIB] = { "SEPARATE_LIB" },
	[SET_SEPARATE_KERNEL] = { "SEPARATE_KERNEL" },
	[SET_SEPARATE_THREAD] = { "SEPARATE_THREAD" },
	[SET_SEPARATE_CPU] = { "SEPARATE_CPU" },
	[SET_VMLINUX] = { "VMLINUX", PATH },
	[SET_IMAGE] = { "IMAGE_FILTER", LIST },
	[SET_CPU_BUFFER_SIZE] = { "CPU_BUF_SIZE" },
	[SET_CALLGRAPH] = { "CALLGRAPH" },
	[SET_KERNEL_RANGE] = { "KERNEL_RANGE" },
	[SET_BUFFER_SIZE] = { "BUF_SIZE" },
	[SET_BUFFER_WATERSHED] = { "BUF_WATERSHED" },
	[SET_TRACE] = { "TRACE" },
	[SET_BACKEND] = { "BACKEND" },
	[SET_PMU] = { "PMU" },
	[SET_CGROUP] = { "CGROUP" },
	[SET_CPU] = { "CPU", LIST },
	[SET_DEV] = { "DEV", LIST },
	[SET_IGNORE_SYSCALLS] = { "IGNORE_SYSCALLS", LIST },
	[SET_FREQUENCY] = { "FREQUENCY" },
	[SET_UNWIND] = { "UNWIND" },
	[SET_STACK_SIZE] = { "STACK_SIZE" },
	[SET_VALUES] = { "VALUES", LIST },
	[SET_ADDRESS_RANGE] = { "ADDRESS_RANGE" },
	[SET_MSR] = { "MSR" },
	[SET_MAX_SIZE] = { "MAX_SIZE" },
	[SET_MIN_FREE] = { "MIN_FREE" },
	[SET_COMPRESS] = { "COMPRESS" },
	[SET_FLIGHT_RECORDER] = { "FLIGHT_RECORDER" },
	[SET_TRACE_FORMAT] = { "TRACE_FORMAT" },
	[SET_ARGUMENTS] = { "ARGUMENTS" },
	[SET_PROBE] = { "PROBE", LIST },
	[SET_TRIGGER] = { "TRIGGER", LIST },
	[SET_MAX_INCIDENTS] = { "MAX_INCIDENTS" },
	[SET_INCIDENT_SPACE] = { "INCIDENT_SPACE" },
	[SET_PID] = { "PID", LIST },
	[SET_TID] = { "TID", LIST },
	[SET_DURATION] = { "DURATION" },
	[SET_COMMAND] = { "COMMAND" },
	[SET_ON_EXEC] = { "ON_EXEC" },
};

#define ROW(setting, ...)                               \
	{                                               \
		SETTING_OPTION(setting), 0, __VA_ARGS__ \
	}

const struct option_spec filter_options[] = {
	{ .help = "What to record" },
	ROW(SET_PID, "pid", "LIST", "These processes and their descendants"),
	ROW(SET_TID, "tid", "LIST", "These threads"),
	ROW(SET_CGROUP, "cgroup", "PATH", "The tasks of this cgroup and those below it"),
	ROW(SET_CPU, "cpu", "LIST", "These CPUs, as in 2,4-11"),
	ROW(SET_DEV, "dev", "LIST", "Trace I/O on these disks only (sda, 8:0)"),
	ROW(SET_IGNORE_SYSCALLS, "ignore-syscalls", "LIST", "Leave these calls out of the trace"),
	ROW(SET_BACKEND, "backend", "NAME", "auto, driver or builtin"),
	ROW(SET_BUFFER_SIZE, "buffer-size", "SIZE", "Size of each ring"),
	{ 0 },
};

const struct option_spec recording_options[] = {
	{ .help = "How to record" },
	ROW(SET_TRACE, "trace", "[TYPES]",
	    "Also record a trace: default, light, all, or type names"),
	ROW(SET_TRACE_FORMAT, "trace-format", "FORMAT", "ki, which kiinfo reads, or compact"),
	ROW(SET_PMU, "pmu", "MODE", "The driver's mode: auto, direct, lease or timer"),
	ROW(SET_FREQUENCY, "frequency", "HZ", "Sample rate, in place of event counts (999)"),
	ROW(SET_UNWIND, "unwind", "METHOD", "User frames of call graphs: auto, fp or dwarf"),
	ROW(SET_STACK_SIZE, "stack-size", "SIZE", "User stack copied for unwinding (16K)"),
	ROW(SET_VALUES, "values", "LIST", "Registers or events to read with each sample"),
	ROW(SET_ADDRESS_RANGE, "address-range", "A-B", "Sample only between these hex addresses"),
	ROW(SET_MSR, "msr", "[no]", "Add the seven LiKI counters to each switch record"),
	ROW(SET_ARGUMENTS, "arguments", "[no]", "Keep each process's arguments and title"),
	ROW(SET_PROBE, "probe", "LIST", "Time FILE:FUNCTION, or count usdt:FILE:PROVIDER:NAME"),
	{ .help = "Limits" },
	ROW(SET_DURATION, "duration", "TIME", "Stop after this long (500ms, 10s, 2m)"),
	ROW(SET_MAX_SIZE, "max-size", "SIZE", "Stop when the recording is this large"),
	ROW(SET_MIN_FREE, "min-free", "SIZE", "Stop when the disk has only this much room"),
	ROW(SET_COMPRESS, "compress", "[no]", "Compress ki.bin with zstd"),
	ROW(SET_FLIGHT_RECORDER, "flight-recorder", "SIZE", "Keep only the latest SIZE of data"),
	{ .help = "Incidents, with --flight-recorder" },
	ROW(SET_TRIGGER, "trigger", "LIST", "Save one at a longer request:TIME or stall:TIME"),
	ROW(SET_MAX_INCIDENTS, "max-incidents", "N", "Keep only the latest N (50)"),
	ROW(SET_INCIDENT_SPACE, "incident-space", "SIZE", "Keep only the latest SIZE of them (1G)"),
	{ 0 },
};

const char *setting_key(enum setting setting)
{
	return forms[setting].key;
}

bool settings_has(const struct settings *settings, enum setting setting)
{
	const char *value = settings->values[setting];

	return value && strcasecmp(value, "none") &&
	       (forms[setting].form != LIST || strcasecmp(value, "all"));
}

bool settings_were_typed(const struct settings *settings, enum setting first, enum setting end)
{
	return memchr(settings->typed + first, true, end - first);
}

int settings_set(struct settings *settings, enum setting setting, const char *value,
		 struct err *err)
{
	char *copy = NULL;

	if (value && *value) {
		if (strpbrk(value, "\r\n"))
			return fail(err, -EINVAL, "'%s' has a line break; take it out", value);
		copy = strdup(value);
		if (!copy)
			return fail_memory(err);
	}
	free(settings->values[setting]);
	settings->values[setting] = copy;
	settings->lines[setting] = 0;
	return 0;
}

/* The daemon, and a later call, have another working directory. */
static int type_path(struct settings *settings, enum setting setting, const char *path,
		     struct err *err)
{
	__auto_free char *here = getcwd(NULL, 0);
	char whole[2 * PATH_MAX];

	if (!here)
		return fail_errno(err, "cannot find the working directory");
	while (!strncmp(path, "./", 2))
		path += 2;
	snprintf(whole, sizeof(whole), "%s/%s", strcmp(here, "/") ? here : "", path);
	return settings_set(settings, setting, whole, err);
}

int settings_type(struct settings *settings, enum setting setting, const char *value,
		  struct err *err)
{
	bool again = settings->typed[setting] && settings->values[setting];
	char list[8192];

	settings->typed[setting] = true;
	if (!value)
		return settings_set(settings, setting, setting == SET_TRACE ? "default" : "1", err);
	if (!*value && (setting == SET_SESSION_DIR || setting >= SET_FIRST_TRANSIENT))
		return fail(err, -EINVAL, "the value for %s is empty; give one",
			    forms[setting].key);
	if (forms[setting].form == PATH && *value && *value != '/' &&
	    (setting == SET_SESSION_DIR || strcasecmp(value, "none")))
		return type_path(settings, setting, value, err);
	if (forms[setting].form != LIST || !again)
		return settings_set(settings, setting, value, err);
	if (snprintf(list, sizeof(list), "%s,%s", settings->values[setting], value) >=
	    (int)sizeof(list))
		return fail(err, -E2BIG, "the list for %s is too long; shorten it",
			    forms[setting].key);
	return settings_set(settings, setting, list, err);
}

/* Their files are found now, for the same reason as a path. */
static int type_probes(struct settings *settings, const char *list, struct err *err)
{
	__cleanup(name_list_free) name_list words = { 0 };
	struct probe_spec spec;
	char whole[sizeof(spec) + sizeof(PROBE_MARKER_PREFIX)];
	int ret = split_words(list, &words, err);

	for (size_t i = 0; !ret && i < words.count; i++) {
		ret = probe_parse(words.items[i], &spec, err);
		if (ret)
			break;
		snprintf(whole, sizeof(whole), "%s%s:%s", spec.is_marker ? PROBE_MARKER_PREFIX : "",
			 spec.file, spec.name);
		ret = settings_type(settings, SET_PROBE, whole, err);
	}
	return ret;
}

int settings_take_option(struct settings *settings, int id, const char *value, struct err *err)
{
	if (id == SETTING_OPTION(SET_PROBE) && *value && strcasecmp(value, "none"))
		return type_probes(settings, value, err);
	return settings_type(settings, id - SETTING_OPTION(0), value, err);
}

int settings_type_events(struct settings *settings, const char *list, struct err *err)
{
	settings->events_typed = true;
	if (!*list || strpbrk(list, "\r\n"))
		return fail(err, -EINVAL, "'%s' names no event; ophelp lists them", list);
	if (split_events(list, &settings->events, err))
		return -ENOMEM;
	if (settings->events.count > COLLECT_MAX_EVENTS)
		return fail(err, -E2BIG, "more than %d events; choose fewer", COLLECT_MAX_EVENTS);
	return 0;
}

int settings_type_separate(struct settings *settings, const char *list, struct err *err)
{
	static const char *const names[] = { "none",   "lib", "library", "kernel",
					     "thread", "cpu", "all",	 NULL };
	static const u32 bits[] = {
		0,
		SEPARATE_LIBRARIES,
		SEPARATE_LIBRARIES,
		SEPARATE_LIBRARIES | SEPARATE_KERNEL_USERS,
		SEPARATE_THREADS,
		SEPARATE_CPUS,
		~0U,
	};
	__cleanup(name_list_free) name_list words = { 0 };
	u32 chosen = 0;
	int ret = split_words(list, &words, err);

	if (ret)
		return ret;
	for (size_t i = 0; i < words.count; i++) {
		int choice = parse_choice("--separate", words.items[i], names, err);

		if (choice < 0)
			return choice;
		chosen = choice ? chosen | bits[choice] : 0;
	}
	for (enum setting setting = SET_SEPARATE_LIB; !ret && setting <= SET_SEPARATE_CPU;
	     setting++)
		ret = settings_type(settings, setting,
				    chosen >> (setting - SET_SEPARATE_LIB) & 1 ? "1" : "0", err);
	return ret;
}

int settings_apply(struct settings *settings, const struct settings *typed, struct err *err)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
		bool all_images = setting == SET_IMAGE && !settings_has(typed, setting);
		int ret;

		if (!typed->typed[setting])
			continue;
		ret = settings_set(settings, setting, all_images ? NULL : typed->values[setting],
				   err);
		if (ret)
			return ret;
	}
	if (typed->events_typed)
		name_list_free(&settings->events);
	for (size_t i = 0; i < typed->events.count; i++)
		if (name_list_add(&settings->events, typed->events.items[i]))
			return fail_memory(err);
	return 0;
}

void settings_free(struct settings *settings)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		free(settings->values[setting]);
	name_list_free(&settings->events);
	name_list_free(&settings->other_lines);
	name_list_free(&settings->unknown_lines);
	free(settings->file);
	*settings = (struct settings){ 0 };
}

static int split(const char *list, size_t (*first_length)(const char *list), name_list *words,
		 struct err *err)
{
	while (*list) {
		const char *start = list + strspn(list, " \t"), *end = start + first_length(start);
		__auto_free char *word = NULL;

		list = *end ? end + 1 : end;
		while (end > start && isblank((u8)end[-1]))
			end--;
		if (end == start)
			continue;
		word = strndup(start, end - start);
		if (!word || name_list_add(words, word))
			return fail_memory(err);
	}
	return 0;
}

static size_t word_length(const char *list)
{
	return strcspn(list, ",");
}

int split_words(const char *list, name_list *words, struct err *err)
{
	return split(list, word_length, words, err);
}

int split_events(const char *list, name_list *specs, struct err *err)
{
	return split(list, event_spec_length, specs, err);
}
