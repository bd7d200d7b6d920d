/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counts the system calls of a command and all its children.
 *
 *	cc -o syscount example.c $(pkg-config --cflags --libs libliki)
 *	./syscount ls -l
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <liki.h>

#define MAX_CALLS 1024

static unsigned long calls[MAX_CALLS];

static void count(char *chunk)
{
	for (char *at = chunk + sizeof(info_t); at < END_OF_DATA(chunk);
	     at += ((common_t *)at)->reclen) {
		const syscall_enter_t *call = (syscall_enter_t *)at;

		if (call->id == TT_SYSCALL_ENTER && !call->is32bit && call->syscallno >= 0 &&
		    call->syscallno < MAX_CALLS)
			calls[call->syscallno]++;
	}
}

/* The child stops itself, so that the trace can begin before it does anything. */
static pid_t start_stopped(char **command)
{
	pid_t child = fork();

	if (!child) {
		raise(SIGSTOP);
		execvp(command[0], command);
		perror(command[0]);
		_exit(127);
	}
	return child < 0 ? child : waitpid(child, NULL, WUNTRACED);
}

int main(int argc, char **argv)
{
	static _Alignas(8) char chunk[CHUNK_SIZE];
	int ret = argc < 2 ? 0 : liki_init(NULL);

	if (argc < 2 || ret < 0) {
		fprintf(stderr, "%s\n", ret ? strerror(-ret) : "usage: syscount COMMAND...");
		return 1;
	}

	pid_t child = start_stopped(argv + 1);

	if (child < 0 || liki_enable_tracing_for_task_family(child) < 0 ||
	    liki_open_live_stream() < 0 || liki_set_tracemask(TT_BIT(TT_SYSCALL_ENTER)) < 0) {
		perror("cannot start the trace");
		if (child > 0)
			kill(child, SIGKILL);
		return 1;
	}
	kill(child, SIGCONT);
	while (liki_next_live_chunk(chunk) > 0) {
		count(chunk);
		if (waitpid(child, NULL, WNOHANG) == child)
			liki_set_tracemask(TT_BITMASK_NO_TRACES);
	}
	liki_close_live_stream();
	for (int number = 0; number < MAX_CALLS; number++)
		if (calls[number])
			printf("call %d: %lu\n", number, calls[number]);
	return 0;
}
