// SPDX-License-Identifier: GPL-2.0-or-later
/* From the text of each setting to its place in a collect_config. */
#include <ctype.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "control/triggers.h"
#include "recording/ki/syscalls.h"
#include "recording/ki/types.h"

#define MAX_TASK_ID 4194304
#define MAX_BUFFER_SIZE (1ULL << 30)
#define MAX_FREQUENCY 1000000
#define MIN_STACK_COPY 256
#define MAX_STACK_COPY 61440 /* a perf record's size has 16 bits */
#define MAX_SYSCALL 1023
#define MIN_FLIGHT_RECORDER (64 << 10)
#define BYTES_PER_SAMPLE 64 /* OProfile gives the size of a CPU's buffer in samples */

typedef int word_fn(const char *word, struct collect_config *config, struct err *err);

static int each_word(const char *text, word_fn *take, struct collect_config *config,
		     struct err *err)
{
	__cleanup(name_list_free) name_list words = { 0 };
	int ret = split_words(text, &words, err);

	for (size_t i = 0; !ret && i < words.count; i++)
		ret = take(words.items[i], config, err);
	return ret;
}

static int parse_switch(const char *what, const char *text, bool *on, struct err *err)
{
	static const char *const names[] = { "no", "yes",   "0",    "1", "off",
					     "on", "false", "true", NULL };
	int choice = parse_choice(what, text, names, err);

	if (choice < 0)
		return choice;
	*on = choice & 1;
	return 0;
}

bool settings_is_on(const struct settings *settings, enum setting setting)
{
	const char *text = settings->values[setting];
	struct err ignored;
	bool on = false;

	return text && !parse_switch("", text, &on, &ignored) && on;
}

/* 0 always passes, and stands for the default. */
static int parse_size_within(const char *what, const char *text, u64 least, u64 most, u64 *bytes,
			     struct err *err)
{
	int ret = parse_size(what, text, bytes, err);

	if (ret || !*bytes || (*bytes >= least && *bytes <= most))
		return ret;
	return fail(err, -ERANGE, "%s=%s is too %s; give at %s %s", what, text,
		    *bytes < least ? "small" : "large", *bytes < least ? "least" : "most",
		    format_bytes(*bytes < least ? least : most).text);
}

static int parse_range(const char *what, const char *text, char between, u64 *start, u64 *end,
		       struct err *err)
{
	char *rest;

	errno = 0;
	*start = strtoull(text, &rest, 16);
	if (isxdigit((u8)*text) && *rest == between && isxdigit((u8)rest[1])) {
		*end = strtoull(rest + 1, &rest, 16);
		if (!*rest && !errno && *start < *end)
			return 0;
	}
	return fail(err, -EINVAL,
		    "bad %s '%s'; write two hex addresses, the lower first: START%cEND", what, text,
		    between);
}

static int take_trace_type(const char *word, struct collect_config *config, struct err *err)
{
	u64 mask = 0;
	int ret = ki_types_parse("--trace", word, &mask, err);

	config->trace_types |= mask;
	if (__builtin_popcountll(mask) == 1)
		config->trace_named |= mask;
	return ret;
}

static bool read_device_number(const char *text, u32 *dev)
{
	char *rest;
	unsigned long major = strtoul(text, &rest, 10), minor;

	if (!isdigit((u8)*text) || *rest != ':' || !isdigit((u8)rest[1]))
		return false;
	minor = strtoul(rest + 1, &rest, 10);
	*dev = KI_DEV(major, minor);
	return !*rest && KI_DEV_MAJOR(*dev) == major && KI_DEV_MINOR(*dev) == minor;
}

static bool find_device(const char *word, u32 *dev)
{
	const char *name = strncmp(word, "/dev/", 5) ? word : word + 5;
	char path[PATH_MAX], line[32];
	struct stat st;

	if (read_device_number(word, dev))
		return true;
	if (*word == '/' && !stat(word, &st) && S_ISBLK(st.st_mode)) {
		*dev = KI_DEV(major(st.st_rdev), minor(st.st_rdev));
		return true;
	}
	snprintf(path, sizeof(path), "/sys/class/block/%s/dev", name);
	return !strchr(name, '/') && !file_read_line(path, line, sizeof(line)) &&
	       read_device_number(line, dev);
}

static int take_device(const char *word, struct collect_config *config, struct err *err)
{
	char path[64], line[32];
	u32 dev;

	if (!find_device(word, &dev))
		return fail(err, -ENODEV,
			    "bad --dev '%s'; name a disk as lsblk does, or MAJOR:MINOR", word);
	/* Requests belong to the whole disk. */
	snprintf(path, sizeof(path), "/sys/dev/block/%u:%u/../dev", KI_DEV_MAJOR(dev),
		 KI_DEV_MINOR(dev));
	if (!file_read_line(path, line, sizeof(line)))
		read_device_number(line, &dev);
	return id_list_add(&config->filter.devs, dev) ? fail_memory(err) : 0;
}

static int take_syscall(const char *word, struct collect_config *config, struct err *err)
{
	struct collect_filter *filter = &config->filter;
	char name[64];
	int nr64, nr32;

	snprintf(name, sizeof(name), "%s", word);
	for (char *at = name; *at; at++)
		*at = tolower((u8)*at);
	nr64 = ki_syscall_number(false, name);
	nr32 = ki_syscall_number(true, name);
	if (isdigit((u8)*word)) {
		u64 number;
		int ret = parse_number("--ignore-syscalls", word, 0, MAX_SYSCALL, &number, err);

		if (ret)
			return ret;
		nr64 = number;
		nr32 = ki_syscall_number(true, ki_syscall_name(name, false, nr64));
	}
	if (nr64 < 0 && nr32 < 0)
		return fail(
			err, -EINVAL,
			"unknown system call '%s' in --ignore-syscalls; give its name or number",
			word);
	if ((nr64 >= 0 && id_list_add(&filter->ignored_syscalls64, nr64)) ||
	    (nr32 >= 0 && id_list_add(&filter->ignored_syscalls32, nr32)))
		return fail_memory(err);
	return 0;
}

static int take_tasks(const char *what, const char *text, id_list *ids, struct err *err)
{
	int ret = parse_id_list(what, text, MAX_TASK_ID, ids, err);

	if (!ret && id_list_has(ids, 0))
		return fail(err, -EINVAL, "bad %s '%s'; ids start at 1", what, text);
	return ret;
}

static int take_text(char **field, const char *text, struct err *err)
{
	*field = strdup(text);
	return *field ? 0 : fail_memory(err);
}

static int take_separate(enum setting setting, const char *text, struct collect_config *config,
			 struct err *err)
{
	bool on = false;
	int ret = parse_switch(setting_key(setting), text, &on, err);

	config->separate |= on << (setting - SET_SEPARATE_LIB);
	return ret;
}

static int take_vmlinux(const char *path, struct collect_config *config, struct err *err)
{
	if (access(path, R_OK))
		return fail_errno(err, "cannot read the kernel image %s", path);
	return take_text(&config->vmlinux, path, err);
}

/* The names are in the order of the field's enum. */
#define take_choice(field, what, text, err, ...)                           \
	({                                                                 \
		static const char *const names_[] = { __VA_ARGS__, NULL }; \
		int choice_ = parse_choice(what, text, names_, err);       \
		(field) = max(choice_, 0);                                 \
		min(choice_, 0);                                           \
	})

static int take_setting(enum setting setting, const char *text, struct collect_config *config,
			struct err *err)
{
	u64 number = 0, end;
	int ret;

	switch (setting) {
	case SET_SEPARATE_LIB ... SET_SEPARATE_CPU:
		return take_separate(setting, text, config, err);
	case SET_VMLINUX:
		return take_vmlinux(text, config, err);
	case SET_IMAGE:
		return split_words(text, &config->images, err);
	case SET_CPU_BUFFER_SIZE:
		ret = parse_number("--cpu-buffer-size", text, 0, MAX_BUFFER_SIZE / BYTES_PER_SAMPLE,
				   &number, err);
		config->buffer_size = number * BYTES_PER_SAMPLE;
		return ret;
	case SET_CALLGRAPH:
		ret = parse_number("--callgraph", text, 0, UINT_MAX, &number, err);
		config->callgraph = min(number, (u64)COLLECT_MAX_DEPTH);
		return ret;
	case SET_KERNEL_RANGE:
		return parse_range("--kernel-range", text, ',', &number, &end, err) ?:
			       take_text(&config->kernel_range, text, err);
	case SET_BUFFER_SIZE:
		ret = parse_size_within("--buffer-size", text, 1, MAX_BUFFER_SIZE, &number, err);
		config->buffer_size = number ?: config->buffer_size;
		return ret;
	case SET_BUFFER_WATERSHED:
		return parse_size("--buffer-watershed", text, &config->buffer_watershed, err);
	case SET_TRACE:
		return each_word(text, take_trace_type, config, err);
	case SET_BACKEND:
		return take_choice(config->backend, "--backend", text, err, "auto", "driver",
				   "builtin");
	case SET_PMU:
		return take_choice(config->pmu, "--pmu", text, err, "auto", "direct", "lease",
				   "timer");
	case SET_CGROUP:
		return take_text(&config->filter.cgroup, text, err);
	case SET_CPU:
		return parse_id_list("--cpu", text, KI_MAX_CPUS - 1, &config->filter.cpus, err);
	case SET_DEV:
		return each_word(text, take_device, config, err);
	case SET_IGNORE_SYSCALLS:
		return each_word(text, take_syscall, config, err);
	case SET_FREQUENCY:
		return parse_number("--frequency", text, 1, MAX_FREQUENCY, &config->frequency, err);
	case SET_UNWIND:
		return take_choice(config->unwind, "--unwind", text, err, "auto", "fp", "dwarf");
	case SET_STACK_SIZE:
		ret = parse_size_within("--stack-size", text, MIN_STACK_COPY, MAX_STACK_COPY,
					&number, err);
		config->stack_size = number & ~7ULL; /* perf takes whole words */
		return ret;
	case SET_VALUES:
		return split_events(text, &config->values, err);
	case SET_ADDRESS_RANGE:
		return parse_range("--address-range", text, '-', &config->address_start,
				   &config->address_end, err);
	case SET_MSR:
		return parse_switch("--msr", text, &config->msr, err);
	case SET_ARGUMENTS:
		return parse_switch("--arguments", text, &config->arguments, err);
	case SET_PROBE:
		ret = split_words(text, &config->probes, err);
		if (!ret && config->probes.count > COLLECT_MAX_PROBES)
			return fail(err, -E2BIG, "more than %d probes; choose fewer",
				    COLLECT_MAX_PROBES);
		return ret;
	case SET_MAX_SIZE:
		return parse_size("--max-size", text, &config->max_size, err);
	case SET_MIN_FREE:
		ret = parse_size("--min-free", text, &number, err);
		config->min_free = number ?: 1; /* there, 0 is the default */
		return ret;
	case SET_COMPRESS:
		return parse_switch("--compress", text, &config->compress, err);
	case SET_TRACE_FORMAT:
		return take_choice(config->compact, "--trace-format", text, err, "ki", "compact");
	case SET_FLIGHT_RECORDER:
		return parse_size_within("--flight-recorder", text, MIN_FLIGHT_RECORDER, ~0ULL,
					 &config->flight_recorder, err);
	case SET_TRIGGER ... SET_INCIDENT_SPACE:
		/* These are only checked: they concern the daemon, and not its collector. */
		return trigger_config_take(&(struct trigger_config){ 0 }, setting, text, err);
	case SET_PID:
		return take_tasks("--pid", text, &config->filter.pids, err);
	case SET_TID:
		return take_tasks("--tid", text, &config->filter.tids, err);
	case SET_DURATION:
		return parse_duration("--duration", text, &config->duration_ns, err);
	case SET_ON_EXEC:
		return parse_switch(setting_key(setting), text, &config->filter.on_exec, err);
	default:
		return 0;
	}
}

int settings_to_config(const struct settings *settings, struct collect_config *config,
		       struct err *err)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
		int ret;

		/* --pid=none must be an error, and not a recording of every task. */
		if (!settings_has(settings, setting) && setting < SET_FIRST_TRANSIENT)
			continue;
		if (!settings->values[setting])
			continue;
		ret = take_setting(setting, settings->values[setting], config, err);
		if (ret && settings->file && settings->lines[setting])
			err_prefix(err, "%s:%u", settings->file, settings->lines[setting]);
		if (ret)
			return ret;
	}
	if ((settings_has(settings, SET_TRIGGER) || config->probes.count) && !config->trace_types &&
	    take_trace_type("light", config, err))
		return -EINVAL;
	config->no_samples =
		settings->events.count == 1 && !strcasecmp(settings->events.items[0], "none");
	for (size_t i = 0; !config->no_samples && i < settings->events.count; i++)
		if (name_list_add(&config->events, settings->events.items[i]))
			return fail_memory(err);
	return 0;
}
