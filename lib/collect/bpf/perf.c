// SPDX-License-Identifier: GPL-2.0-or-later
/* What the BPF back end takes from perf: the hardclock's timers, and the counters of --msr. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/file.h"
#include "collect/perf/access.h"
#include "collect/bpf/backend.h"

/* Events of the kernel's "msr" PMU. */
#define MSR_EVENT_APERF 1
#define MSR_EVENT_MPERF 2
#define MSR_EVENT_SMI 4

/* A timer stops for good when its CPU goes offline. */
static bool timer_is_alive(struct cpu_timer *timer)
{
	u64 before = timer->count;

	return timer->link && read(timer->fd, &timer->count, sizeof(timer->count)) > 0 &&
	       timer->count != before;
}

static int start_timer(struct cpu_timer *timer, u32 cpu, struct bpf_program *program)
{
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = NS_PER_S / TRACE_HARDCLOCK_HZ,
		.disabled = 1,
	};
	__auto_close int fd = perf_open(&attr, -1, cpu, -1, 0);

	bpf_link__destroy(timer->link);
	*timer = (struct cpu_timer){};
	if (fd < 0)
		return fd;
	timer->link = bpf_program__attach_perf_event(program, fd);
	if (!timer->link)
		return -errno;
	timer->fd = take_fd(&fd); /* the link closes it */
	return 0;
}

int bpf_timers_start(struct bpf_backend *bpf, struct bpf_program *program)
{
	bool any = false;
	int ret = 0;

	bpf->timers = bpf->timers ?: calloc(bpf->backend.cpu_count, sizeof(*bpf->timers));
	if (!bpf->timers)
		return -ENOMEM;
	for (u32 cpu = 0; cpu < bpf->backend.cpu_count; cpu++) {
		struct cpu_timer *timer = &bpf->timers[cpu];

		ret = timer_is_alive(timer) ? 0 : start_timer(timer, cpu, program);
		any |= !ret;
	}
	if (!any)
		bpf_timers_stop(bpf);
	return any ? 0 : ret;
}

void bpf_timers_stop(struct bpf_backend *bpf)
{
	for (u32 cpu = 0; bpf->timers && cpu < bpf->backend.cpu_count; cpu++)
		bpf_link__destroy(bpf->timers[cpu].link);
	free(take_ptr(bpf->timers));
}

/* A counter is real if it counts on every CPU that is online. */
static bool open_counter(struct bpf_backend *bpf, u32 index, u32 type, u64 config)
{
	const struct perf_event_attr attr = {
		.size = sizeof(attr), .type = type, .config = config, .pinned = 1
	};
	bool opened = false;

	for (u32 cpu = 0; cpu < bpf->backend.cpu_count; cpu++) {
		u32 key = cpu * BPF_MSR_COUNTERS + index;
		int fd = perf_open(&attr, -1, cpu, -1, 0);
		u64 count;

		if (fd == -ENODEV)
			continue;
		if (fd < 0)
			return false;
		bpf->counter_fds.items[bpf->counter_fds.count++] = fd;
		/* A pinned event that found no counter reads as the end of a file. */
		if (read(fd, &count, sizeof(count)) <= 0 ||
		    bpf_map_update_elem(bpf->maps[MAP_COUNTERS], &key, &fd, BPF_ANY))
			return false;
		opened = true;
	}
	return opened;
}

int bpf_counters_open(struct bpf_backend *bpf, struct err *err)
{
	/* In the order of struct ki_msr. */
	static const struct {
		bool in_msr_pmu;
		u64 config;
	} counters[BPF_MSR_COUNTERS] = {
		{ false, PERF_COUNT_HW_CACHE_REFERENCES },
		{ false, PERF_COUNT_HW_CACHE_MISSES },
		{ false, PERF_COUNT_HW_INSTRUCTIONS },
		{ false, PERF_COUNT_HW_CPU_CYCLES },
		{ true, MSR_EVENT_MPERF },
		{ true, MSR_EVENT_APERF },
		{ true, MSR_EVENT_SMI },
	};
	s64 msr_type = -1;

	if (!array_reserve(&bpf->counter_fds, (size_t)bpf->backend.cpu_count * BPF_MSR_COUNTERS))
		return fail_memory(err);
	file_read_number("/sys/bus/event_source/devices/msr/type", &msr_type);
	for (u32 i = 0; i < BPF_MSR_COUNTERS; i++) {
		s64 type = counters[i].in_msr_pmu ? msr_type : PERF_TYPE_HARDWARE;

		if (type >= 0 && open_counter(bpf, i, type, counters[i].config))
			bpf->setup.msr_present |= 1 << i;
	}
	bpf->backend.msr_present = bpf->setup.msr_present;
	return 0;
}
