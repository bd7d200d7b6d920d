// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/out_of_memory.h"

#include <signal.h>

#include "base/err.h"
#include "base/must.h"

static void exit_with_message(void)
{
	static const struct err err = {
		"out of memory; narrow the report with --from and --to or --pid, or allow it more"
	};

	_exit(err_report(&err));
}

static void take_log(const char *domain, GLogLevelFlags level, const char *message, void *unused)
{
	if (level & G_LOG_LEVEL_ERROR && strstr(message, MUST_MESSAGE))
		exit_with_message();
	g_log_default_handler(domain, level, message, unused);
}

/* GLib aborts without logging if it has no memory even for the text of its message. */
static void take_abort(int number)
{
	if (errno == ENOMEM)
		exit_with_message();
}

void exit_when_out_of_memory(void)
{
	g_log_set_default_handler(take_log, NULL);
	sigaction(SIGABRT,
		  &(struct sigaction){ .sa_handler = take_abort, .sa_flags = SA_RESETHAND }, NULL);
}
