// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints the records of a trace, one to a line. */
#include <signal.h>
#include <sys/stat.h>

#include "cli/common/out_of_memory.h"
#include "cli/common/selection_options.h"
#include "recording/ki/types.h"
#include "render/records/listing.h"
#include "render/trust.h"

enum {
	OPT_JSON = OPTION_FIRST,
	OPT_TYPES,
	OPT_NO_STACKS,
	OPT_ABSOLUTE,
	OPT_JOBS,
	OPT_STRICT,
};

static const struct option_spec own_options[] = {
	{ OPT_JSON, 0, "json", NULL, "Print a JSON object a line" },
	{ OPT_TYPES, 0, "types", "LIST",
	  "Only these record types or groups, as syscall,sched_switch" },
	{ OPT_NO_STACKS, 0, "no-stacks", NULL, "Leave out stacks" },
	{ OPT_ABSOLUTE, 0, "absolute", NULL,
	  "Show CLOCK_MONOTONIC, not the time since the first record" },
	{ OPT_JOBS, 'j', "jobs", "N", "Use N threads; the output is the same" },
	{ OPT_STRICT, 0, "strict", NULL, "Exit with status 2 if data is lost, cut or damaged" },
	{ 0 },
};

static const struct tool tool = {
	.name = "likitrace",
	.usage = "[OPTION...] [PATH]",
	.summary = "Print the records of a trace in time order, one to a line.",
	.tables = { own_options, input_options, selection_options, trace_selection_options },
	.footer = "PATH is a recording, a perf.data file, LinuxKI's files or one ki.bin file.",
};

struct request {
	struct selection selection;
	struct note_options notes;
	struct listing_options listing;
	bool absolute, strict;
};

static int take_option(void *context, int id, const struct options *options, struct err *err)
{
	struct request *request = context;
	u64 number = 0;
	int ret = 0;

	switch (id) {
	case OPT_JSON:
		request->listing.json = true;
		break;
	case OPT_TYPES:
		ret = ki_types_parse(options->flag, options->value, &number, err);
		request->notes.types |= number;
		break;
	case OPT_NO_STACKS:
		request->notes.no_stacks = true;
		break;
	case OPT_ABSOLUTE:
		request->absolute = true;
		break;
	case OPT_JOBS:
		ret = parse_number(options->flag, options->value, 1, LISTING_MAX_JOBS, &number,
				   err);
		request->listing.jobs = number;
		break;
	case OPT_STRICT:
		request->strict = true;
		break;
	default:
		ret = selection_option(&request->selection, id, options, err);
	}
	return ret;
}

/* A terminal or a pager shows the lines themselves, and a progress line would get in their way. */
static bool output_is_unseen(void)
{
	struct stat status;

	return !isatty(STDOUT_FILENO) && !fstat(STDOUT_FILENO, &status) &&
	       !S_ISFIFO(status.st_mode);
}

/* Returns the exit status. */
static int run(struct request *request)
{
	__auto_input struct input *input = NULL;
	__cleanup(cleanup_ki_reader) struct ki_reader *reader = NULL;
	__cleanup(cleanup_note_taker) struct note_taker *taker = NULL;
	struct err err;
	int ret;

	if (input_open_only(&input, &request->selection, &err) ||
	    ki_reader_open(&reader, &input->recording, &err))
		return err_report(&err);
	taker = note_taker_new(input, &request->notes);
	note_taker_learn_names(taker);
	request->listing.describe = (struct describe_options){
		.origin = request->absolute ? 0 : ki_reader_start_time(reader),
		.names = input_names(input),
	};
	if (output_is_unseen())
		ki_reader_show_progress(reader, "decoding");
	ret = listing_print(input, reader, taker, &request->listing, &err);
	if (ret)
		return ret == -EPIPE ? 0 : err_report(&err);
	return trust_conclude(input_trust(input), request->strict);
}

int main(int argc, char **argv)
{
	static struct request request = { .selection.for_trace = true,
					  .listing.fd = STDOUT_FILENO };
	struct err err;
	int ret;

	exit_when_out_of_memory();
	ret = options_parse(&tool, argv, take_option, &request, &err);
	if (ret)
		return ret < 0 ? err_report(&err) : 0;
	/* `likitrace | head` is no failure, even under pipefail. */
	signal(SIGPIPE, SIG_IGN);
	return run(&request);
}
