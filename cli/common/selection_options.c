// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/selection_options.h"

#include <limits.h>

#include <opki/ki.h>

#include "base/must.h"

const struct option_spec input_options[] = {
	{ .help = "Where the recording and its binaries are" },
	{ OPT_SESSION_DIR, 0, "session-dir", "DIR",
	  "Default: ./oprofile_data if it exists, else /var/lib/oprofile" },
	{ OPT_ROOT, 'R', "root", "DIR", "Look for binaries as if DIR were /" },
	{ OPT_IMAGE_PATH, 'p', "image-path", "DIRS", "Also search these directories for binaries" },
	{ 0 },
};

const struct option_spec selection_options[] = {
	{ .help = "Filters (lists take commas)" },
	{ OPT_PID, 0, "pid", "LIST", "These processes" },
	{ OPT_TID, 0, "tid", "LIST", "These threads" },
	{ OPT_COMM, 0, "comm", "LIST", "Tasks with these names, or shell patterns" },
	{ OPT_CPU, 0, "cpu", "LIST", "These CPUs, as 0,4-7" },
	{ OPT_FROM, 0, "from", "TIME",
	  "From 1.5s after the start, mono:SECONDS or an ISO 8601 time" },
	{ OPT_TO, 0, "to", "TIME", "Up to such a time" },
	{ 0 },
};

const struct option_spec sample_selection_options[] = {
	{ OPT_ADDRESS_RANGE, 0, "address-range", "A-B", "These run-time addresses, in hex" },
	{ OPT_USER_ONLY, 0, "user-only", NULL, "Leave out samples in the kernel" },
	{ OPT_KERNEL_ONLY, 0, "kernel-only", NULL, "Leave out samples in user space" },
	{ OPT_EXCLUDE_DEPENDENT, 'x', "exclude-dependent", NULL,
	  "Leave out the libraries and kernel that a program used" },
	{ OPT_DEMANGLE, 'D', "demangle", "HOW", "none, normal (the default) or smart" },
	/* OProfile's debugging switch. There is nothing more to say, but scripts pass it. */
	{ OPT_VERBOSE, 'V', "verbose", "LIST" },
	{ 0 },
};

const struct option_spec trace_selection_options[] = {
	{ OPT_COMM, 0, "name", "LIST", "The same as --comm" },
	{ OPT_DEV, 0, "dev", "LIST", "These disks, as 8:0 or sda" },
	{ 0 },
};

static int add_disk(struct selection *selection, char *word, struct err *err)
{
	char *colon = strchr(word, ':');
	u64 major, minor;
	int ret;

	if (!colon || strchr(word, '/')) {
		must(name_list_add(&selection->disks, word));
		return 0;
	}
	*colon = 0;
	ret = parse_number("--dev", word, 0, KI_DEV_MAJOR(~0U), &major, err) ?:
		      parse_number("--dev", colon + 1, 0, KI_DEV_MINOR(~0U), &minor, err);
	if (!ret)
		*array_push(&selection->filter.devs) = KI_DEV(major, minor);
	return ret;
}

static int take_names(struct selection *selection, int id, const struct options *options,
		      struct err *err)
{
	g_autofree char *copy = g_strdup(options->value);
	char *rest = copy, *word;
	int ret = 0;

	while (!ret && (word = strsep(&rest, ","))) {
		if (!*word)
			return fail(
				err, -EINVAL,
				"%s: '%s' has an empty item; give names with commas between them",
				options->flag, options->value);
		if (id == OPT_DEV)
			ret = add_disk(selection, word, err);
		else
			must(name_list_add(&selection->filter.comms, word));
	}
	return ret;
}

static int take_end(struct moment *to, const struct options *options, struct err *err)
{
	int ret = moment_parse(to, options->flag, options->value, err);

	if (!ret && to->kind == MOMENT_RELATIVE && !to->ns)
		return fail(err, -EINVAL, "--to=%s leaves no time; give a later one", to->text);
	return ret;
}

static int parse_range(struct selection *selection, const struct options *options, struct err *err)
{
	const char *text = options->value;
	char *middle, *end = NULL;

	errno = 0;
	selection->first_address = strtoull(text, &middle, 16);
	if (g_ascii_isxdigit(*text) && *middle == '-' && g_ascii_isxdigit(middle[1]))
		selection->last_address = strtoull(middle + 1, &end, 16);
	if (errno || !end || *end || !selection->last_address ||
	    selection->first_address > selection->last_address)
		return fail(err, -EINVAL,
			    "%s: '%s' is not a range of addresses; write it as 0x401000-0x401fff",
			    options->flag, text);
	return 0;
}

static int parse_demangle(struct selection *selection, const struct options *options,
			  struct err *err)
{
	static const char *const styles[] = { [DEMANGLE_NORMAL] = "normal",
					      [DEMANGLE_NONE] = "none",
					      [DEMANGLE_SMART] = "smart",
					      NULL };
	int style = parse_choice(options->flag, options->value, styles, err);

	if (style < 0)
		return style;
	selection->symbols.demangle = style;
	return 0;
}

static int take_filter(struct selection *selection, int id, const struct options *options,
		       struct err *err)
{
	const char *flag = options->flag, *value = options->value;
	u32 max_id = selection->for_trace ? KI_MAX_TID : INT_MAX;
	u32 max_cpu = selection->for_trace ? KI_MAX_CPUS - 1 : USHRT_MAX;

	switch (id) {
	case OPT_PID:
		return parse_id_list(flag, value, max_id, &selection->filter.pids, err);
	case OPT_TID:
		return parse_id_list(flag, value, max_id, &selection->filter.tids, err);
	case OPT_CPU:
		return parse_id_list(flag, value, max_cpu, &selection->filter.cpus, err);
	case OPT_COMM:
	case OPT_DEV:
		return take_names(selection, id, options, err);
	case OPT_FROM:
		return moment_parse(&selection->from, flag, value, err);
	case OPT_TO:
		return take_end(&selection->to, options, err);
	case OPT_ADDRESS_RANGE:
		return parse_range(selection, options, err);
	default:
		selection->no_dependents |= id == OPT_EXCLUDE_DEPENDENT;
		selection->no_kernel |= id == OPT_USER_ONLY;
		selection->no_user |= id == OPT_KERNEL_ONLY;
		if (!selection->no_kernel || !selection->no_user)
			return 0;
		return fail(err, -EINVAL, "--user-only and --kernel-only leave nothing; give one");
	}
}

int selection_option(struct selection *selection, int id, const struct options *options,
		     struct err *err)
{
	const char *value = options->value;
	g_autofree char *typed = NULL;

	switch (id) {
	case OPTION_WORD:
		return selection_add(selection, value, err);
	case OPT_SESSION_DIR:
		selection->session_dir = value;
		return 0;
	case OPT_ROOT:
		selection->symbols.root = value;
		if (g_file_test(value, G_FILE_TEST_IS_DIR))
			return 0;
		return fail(err, -ENOENT,
			    "%s: %s is not a folder; name the top of the other system's files",
			    options->flag, value);
	case OPT_IMAGE_PATH:
		selection->symbols.image_path = value;
		return 0;
	case OPT_DEMANGLE:
		return parse_demangle(selection, options, err);
	case OPT_VERBOSE:
		return 0;
	default:
		typed = g_strjoin("=", options->flag, value, NULL);
		must(name_list_add(&selection->typed, typed));
		return take_filter(selection, id, options, err);
	}
}

int selection_option_by_name(struct selection *selection, const struct options *options,
			     struct err *err)
{
	int id = options_id_in(options, selection_options) ?:
			 options_id_in(options, trace_selection_options);

	if (id)
		return selection_option(selection, id, options, err);
	return fail(err, -EINVAL, "%s is for a live trace; leave it out, or name no recording",
		    options->flag);
}
