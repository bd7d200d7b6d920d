// SPDX-License-Identifier: GPL-2.0-or-later
/* Connects the events and rings of a set to the gate. */
#include <sys/ioctl.h>

#include "collect/perf/access.h"
#include "collect/perf/gate.h"
#include "collect/perf/set.h"

void perf_event_use_gate(const struct perf_set *set, int leader)
{
	if (set->gate && set->program >= 0)
		ioctl(leader, PERF_EVENT_IOC_SET_BPF, set->program);
}

void perf_cpu_use_gate(const struct perf_set *set, struct perf_cpu *cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SET_SAMPLE_TYPE | PERF_SAMPLE_IP | PERF_SAMPLE_RAW,
		.sample_id_all = 1,
		.read_format = set->groups.items->attrs->read_format,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	__auto_close int fd = -1;

	if (!gate_reads_python(set->gate) || cpu->ring_fd < 0)
		return;
	fd = perf_open(&attr, -1, cpu->number, -1, 0);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->ring_fd) ||
	    ioctl(fd, PERF_EVENT_IOC_ID, &cpu->frames_id))
		return;
	cpu->frames_fd = take_fd(&fd);
	gate_set_frame_output(set->gate, cpu->number, set->is_of_waits, cpu->frames_fd);
}

void perf_set_use_gate(struct perf_set *set, const struct gate *gate, int program, bool is_of_waits)
{
	set->gate = gate;
	set->program = program;
	set->is_of_waits = is_of_waits;
	for (size_t c = 0; c < set->cpus.count; c++) {
		struct perf_cpu *cpu = &set->cpus.items[c];

		perf_cpu_use_gate(set, cpu);
		for (size_t i = 0; i < cpu->events.count; i++)
			if (cpu->events.items[i].leads)
				perf_event_use_gate(set, cpu->events.items[i].fd);
	}
}
