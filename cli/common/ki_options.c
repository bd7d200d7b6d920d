/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/common/ki_options.h"

enum {
	KI_OPTION_SESSION_DIR = OPTION_FIRST_SHARED + 800,
	KI_OPTION_STRICT,
	KI_OPTION_PID,
	KI_OPTION_TID,
	KI_OPTION_COMM,
	KI_OPTION_CPU,
	KI_OPTION_DEV,
	KI_OPTION_FROM,
	KI_OPTION_TO,
};

const struct option_spec ki_input_options[] = {
	{ KI_OPTION_SESSION_DIR, 0, "session-dir", "DIR",
	  "Read the current recording there, in place of a PATH" },
	{ KI_OPTION_STRICT, 0, "strict", NULL,
	  "Exit with status 2 if data is lost, cut or damaged" },
	{ 0 },
};

const struct option_spec ki_filter_options[] = {
	{ .help = "Filters (lists take commas)" },
	{ KI_OPTION_PID, 0, "pid", "LIST", "These processes" },
	{ KI_OPTION_TID, 0, "tid", "LIST", "These threads" },
	{ KI_OPTION_COMM, 0, "comm", "LIST", "Tasks with these names, or shell patterns" },
	{ KI_OPTION_COMM, 0, "name", "LIST", "The same as --comm" },
	{ KI_OPTION_CPU, 0, "cpu", "LIST", "These CPUs, as 0,4-7" },
	{ KI_OPTION_DEV, 0, "dev", "LIST", "These disks, as 8:0 or sda" },
	{ KI_OPTION_FROM, 0, "from", "TIME", "From this long after the first record, as 1.5s" },
	{ KI_OPTION_TO, 0, "to", "TIME", "Up to this long after the first record" },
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

	if (ret)
		return ret;
	if (!array_add(&filter->devs))
		return fail_memory(err);
	filter->devs.items[filter->devs.count - 1] = KI_DEV(major, minor);
	return 0;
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
		ret = id == KI_OPTION_DEV ? add_disk(filter, word, err) :
					    add_comm(filter, word, err);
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
	case KI_OPTION_SESSION_DIR:
		ki->session_dir = value;
		return 0;
	case KI_OPTION_STRICT:
		ki->strict = true;
		return 0;
	case KI_OPTION_PID:
		return parse_id_list(flag, value, KI_MAX_TID, &ki->filter.pids, err);
	case KI_OPTION_TID:
		return parse_id_list(flag, value, KI_MAX_TID, &ki->filter.tids, err);
	case KI_OPTION_CPU:
		return parse_id_list(flag, value, KI_MAX_CPUS - 1, &ki->filter.cpus, err);
	case KI_OPTION_COMM:
	case KI_OPTION_DEV:
		return take_words(&ki->filter, id, options, err);
	case KI_OPTION_FROM:
		return parse_duration(flag, value, &ki->filter.from, err);
	case KI_OPTION_TO:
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
	for (const struct option_spec *spec = ki_filter_options; spec->id || spec->help; spec++)
		if (spec->name && !strcmp(options->flag + strlen("--"), spec->name))
			return ki_options_take(ki, spec->id, options, err);
	return fail(err, -EINVAL, "%s is for a live trace; leave it out, or name no recording",
		    options->flag);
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

int ki_options_open(struct ki_options *ki, struct ki_reader **reader, struct ki_names **names,
		    struct err *err)
{
	if (ki->filter.to && ki->filter.to <= ki->filter.from)
		return fail(err, -EINVAL,
			    "--to is not after --from; both count from the first record");

	__auto_free char *path = ki_options_path(ki, err);
	int ret = path ? ki_reader_open(reader, path, err) : -EINVAL;

	if (ret || !names)
		return ret;
	*names = ki_names_load(ki_reader_files(*reader));
	return *names ? ki_filter_resolve(&ki->filter, *names, err) : fail_memory(err);
}

int ki_options_conclude(const struct ki_options *ki, const struct ki_trust *trust)
{
	for (size_t i = 0; i < trust->warnings.count; i++)
		warning("%s", trust->warnings.items[i]);
	return ki->strict && ki_trust_missing(trust) ? 2 : 0;
}
