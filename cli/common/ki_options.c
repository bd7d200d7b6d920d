// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/ki_options.h"

enum {
	OPT_SESSION_DIR = OPTION_FIRST_SHARED + 800,
	OPT_STRICT,
	OPT_PID,
	OPT_TID,
	OPT_COMM,
	OPT_CPU,
	OPT_DEV,
	OPT_FROM,
	OPT_TO,
};

const struct option_spec ki_input_options[] = {
	{ OPT_SESSION_DIR, 0, "session-dir", "DIR",
	  "Read the current recording there, in place of a PATH" },
	{ OPT_STRICT, 0, "strict", NULL, "Exit with status 2 if data is lost, cut or damaged" },
	{ 0 },
};

const struct option_spec ki_filter_options[] = {
	{ .help = "Filters (lists take commas)" },
	{ OPT_PID, 0, "pid", "LIST", "These processes" },
	{ OPT_TID, 0, "tid", "LIST", "These threads" },
	{ OPT_COMM, 0, "comm", "LIST", "Tasks with these names, or shell patterns" },
	{ OPT_COMM, 0, "name", "LIST", "The same as --comm" },
	{ OPT_CPU, 0, "cpu", "LIST", "These CPUs, as 0,4-7" },
	{ OPT_DEV, 0, "dev", "LIST", "These disks, as 8:0 or sda" },
	{ OPT_FROM, 0, "from", "TIME", "From this long after the first record, as 1.5s" },
	{ OPT_TO, 0, "to", "TIME", "Up to this long after the first record" },
	{ 0 },
};

static int add_comm(struct ki_filter *filter, const char *word, struct err *err)
{
	return name_list_add(&filter->comms, word) ? fail_memory(err) : 0;
}

static int add_disk(struct ki_filter *filter, char *word, struct err *err)
{
	char *colon = strchr(word, ':');
	u64 major, minor;

	if (!colon || strchr(word, '/'))
		return name_list_add(&filter->disks, word) ? fail_memory(err) : 0;
	*colon = 0;

	int ret = parse_number("--dev", word, 0, KI_DEV_MAJOR(~0U), &major, err) ?:
			  parse_number("--dev", colon + 1, 0, KI_DEV_MINOR(~0U), &minor, err);

	if (!ret && !array_append(&filter->devs, KI_DEV(major, minor)))
		return fail_memory(err);
	return ret;
}

static int take_words(struct ki_filter *filter, int id, const struct options *options,
		      struct err *err)
{
	__auto_free char *copy = strdup(options->value);
	char *rest = copy, *word;
	int ret = copy ? 0 : fail_memory(err);

	while (!ret && (word = strsep(&rest, ","))) {
		if (!*word)
			return fail(
				err, -EINVAL,
				"%s: '%s' has an empty item; give names with commas between them",
				options->flag, options->value);
		ret = id == OPT_DEV ? add_disk(filter, word, err) : add_comm(filter, word, err);
	}
	return ret;
}

static int take_end(struct ki_filter *filter, const char *value, struct err *err)
{
	int ret = parse_duration("--to", value, &filter->to, err);

	if (!ret && !filter->to)
		return fail(err, -EINVAL, "--to=%s leaves no time; give a later one", value);
	return ret;
}

int ki_options_take(struct ki_options *ki, int id, const struct options *options, struct err *err)
{
	const char *flag = options->flag, *value = options->value;

	switch (id) {
	case OPT_SESSION_DIR:
		ki->session_dir = value;
		return 0;
	case OPT_STRICT:
		ki->strict = true;
		return 0;
	case OPT_PID:
		return parse_id_list(flag, value, KI_MAX_TID, &ki->filter.pids, err);
	case OPT_TID:
		return parse_id_list(flag, value, KI_MAX_TID, &ki->filter.tids, err);
	case OPT_CPU:
		return parse_id_list(flag, value, KI_MAX_CPUS - 1, &ki->filter.cpus, err);
	case OPT_COMM:
	case OPT_DEV:
		return take_words(&ki->filter, id, options, err);
	case OPT_FROM:
		return parse_duration(flag, value, &ki->filter.from, err);
	case OPT_TO:
		return take_end(&ki->filter, value, err);
	default:
		if (ki->path)
			return fail(
				err, -EINVAL,
				"both '%s' and '%s' are given; name one trace, or the folder of its per-CPU files",
				ki->path, value);
		ki->path = value;
		return 0;
	}
}

int ki_options_take_named(struct ki_options *ki, const struct options *options, struct err *err)
{
	int id = options_id_in(options, ki_filter_options);

	if (id)
		return ki_options_take(ki, id, options, err);
	return fail(err, -EINVAL, "%s is for a live trace; leave it out, or name no recording",
		    options->flag);
}

int ki_options_check(const struct ki_options *ki, struct err *err)
{
	if (ki->filter.to && ki->filter.to <= ki->filter.from)
		return fail(err, -EINVAL,
			    "--to is not after --from; both count from the first record");
	return 0;
}

void ki_options_free(struct ki_options *ki)
{
	ki_filter_free(&ki->filter);
}

static bool holds_linuxki_files(const char *path)
{
	__auto_dir struct dir dir = DIR_CLOSED;
	__auto_names name_list names = { 0 };
	struct err ignored;

	return !dir_open(&dir, path, false, &ignored) &&
	       !dir_list(&dir, KI_FILE_PREFIX, &names, &ignored) && names.count;
}

char *ki_options_path(const struct ki_options *ki, struct err *err)
{
	const char *here = ki->session_dir ?: ".";
	char *path;

	if (ki->path && ki->session_dir) {
		err_format(err, 0, "both --session-dir and the path '%s' are given; use one",
			   ki->path);
		return NULL;
	}
	if (ki->path || holds_linuxki_files(here))
		path = strdup(ki->path ?: here);
	else
		path = recording_path(ki->session_dir, NULL);
	if (!path)
		(void)fail_memory(err);
	return path;
}

int ki_options_conclude(const struct ki_options *ki, const struct ki_trust *trust)
{
	for (size_t i = 0; i < trust->warnings.count; i++)
		warning("%s", trust->warnings.items[i]);
	return ki->strict && ki_trust_missing(trust) ? 2 : 0;
}
