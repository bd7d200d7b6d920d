// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whether the NMI watchdog still ticks. Its switch reads as on even if it has lost its counter, so
 * this waits for an NMI. A CPU gets one for each watchdog_thresh seconds that it is busy.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/file.h"
#include "collect/driver/watchdog.h"
#include "collect/procfs.h"
#include "control/self_test/checks.h"

/* The CPUs' watchdogs are out of step, so several busy CPUs shorten the wait. */
#define MAX_SPINNERS 4
#define POLL_NS (50 * NS_PER_MS)

struct spinners {
	pthread_t threads[MAX_SPINNERS];
	u32 count;
	u64 cpu_ns; /* for which each spins at most */
	atomic_uint finished;
	atomic_bool stop;
};

/* The first line of a file that holds a text, or NULL. Free it. */
static char *find_line(const char *path, const char *text)
{
	__auto_fclose FILE *file = fopen(path, "re");
	__auto_free char *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0)
		if (strstr(line, text))
			return take_ptr(line);
	return NULL;
}

/* Of all CPUs together. Returns -1 if it cannot be read. */
static s64 count_nmis(void)
{
	__auto_free char *line = find_line("/proc/interrupts", "NMI:");
	char *at, *end;
	s64 total = 0;

	if (!line)
		return -1;
	for (at = strchr(line, ':') + 1;; at = end) {
		total += strtoll(at, &end, 10);
		if (end == at)
			return total;
	}
}

static void *spin(void *argument)
{
	struct spinners *spinners = argument;

	for (u64 spun = 0; spun < spinners->cpu_ns && !spinners->stop;)
		spun += loop_run(POLL_NS).cpu_ns;
	spinners->finished++;
	return NULL;
}

static void start_spinner(struct spinners *spinners, u32 cpu)
{
	pthread_attr_t attributes;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(one), &one);
	spinners->count +=
		!pthread_create(&spinners->threads[spinners->count], &attributes, spin, spinners);
	pthread_attr_destroy(&attributes);
}

static enum check_result await_tick(const struct loop *loop, const id_list *watched, s64 seconds,
				    struct err *detail)
{
	/* The period is in cycles at the nominal clock, and a CPU may run at half of that. */
	struct spinners spinners = { .cpu_ns = (2 * seconds + 1) * NS_PER_S };
	s64 before = count_nmis();
	u64 start = now_ns();

	if (before < 0)
		return check_ends(CHECK_NOT_RUN, detail, "/proc/interrupts does not show NMIs");
	for (size_t i = 0; i < watched->count && spinners.count < MAX_SPINNERS; i++)
		if (CPU_ISSET(watched->items[i], &loop->allowed))
			start_spinner(&spinners, watched->items[i]);
	if (!spinners.count)
		return check_ends(CHECK_NOT_RUN, detail,
				  "it watches no CPU that this process may use");
	while (spinners.finished < spinners.count && count_nmis() == before)
		usleep(POLL_NS / NS_PER_US);
	spinners.stop = true;
	for (u32 i = 0; i < spinners.count; i++)
		pthread_join(spinners.threads[i], NULL);

	if (count_nmis() != before)
		return check_ends(CHECK_PASSED, detail, "an NMI came after %.1f s",
				  (double)(now_ns() - start) / NS_PER_S);
	return check_ends(
		CHECK_FAILED, detail,
		"it is on, but no NMI came in %llu s; set kernel.nmi_watchdog to 0 and then 1",
		spinners.cpu_ns / NS_PER_S);
}

enum check_result check_watchdog(const struct check *check, const struct loop *loop,
				 struct err *detail)
{
	__auto_ids id_list watched = { 0 };
	__auto_free char *buddy = NULL;
	s64 seconds;

	if (!watchdog_is_on() || file_read_number("/proc/sys/kernel/watchdog_thresh", &seconds) ||
	    seconds <= 0)
		return check_ends(CHECK_NOT_RUN, detail, "it is off");
	buddy = find_line("/proc/kallsyms", " watchdog_buddy_check_hardlockup");
	if (buddy)
		return check_ends(CHECK_NOT_RUN, detail,
				  "this kernel's CPUs watch each other, and use no counter");
	if (sys_cpu_list("/proc/sys/kernel/watchdog_cpumask", &watched, detail))
		return CHECK_NOT_RUN;
	return await_tick(loop, &watched, seconds, detail);
}
