// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/epoll.h>

#include "collect/count/slot.h"

struct exit_record {
	struct perf_event_header header;
	u32 pid, tid;
	struct count_reading reading;
};

struct lost_record {
	struct perf_event_header header;
	u64 id, lost;
};

/* A slot's clock says how long its events were wanted. Software events never miss any of it. */
static struct count_tally to_tally(const struct count_column *column,
				   const struct count_reading *reading, u64 wanted_ns)
{
	bool always = event_is_software(&column->event);

	return (struct count_tally){
		.count = reading->count,
		.wanted_ns = always ? reading->running_ns : wanted_ns,
		.counted_ns = reading->running_ns,
		.present = true,
	};
}

/* The clock's record is apart from the others, and adds to the wanted time of each. */
static int add_exit(struct counting *counting, const struct counting_slot *slot,
		    const struct exit_record *record)
{
	size_t index = map_get(&slot->columns, record->reading.id), width = counting->columns.count;
	int ret = 0;

	for (size_t i = 0; !ret && index && i < width; i++) {
		const struct count_column *column = &counting->columns.items[i];
		struct count_tally tally;

		if (i == index - 1)
			tally = to_tally(column, &record->reading, 0);
		else if (index - 1 == width && slot->fds[i] >= 0)
			tally = to_tally(column, &(struct count_reading){},
					 record->reading.running_ns);
		else
			continue;
		ret = counts_add(&counting->exited, record->tid, i, &tally);
	}
	return ret;
}

int counting_drain(struct counting *counting, struct err *err)
{
	struct epoll_event ready[16];
	u64 spare[PERF_MAX_RECORD / sizeof(u64)];

	if (!reports_exits(counting->target))
		return 0;
	while (epoll_wait(counting->wake_fd, ready, ARRAY_SIZE(ready), 0) == ARRAY_SIZE(ready))
		continue;
	for (size_t i = 0; i < counting->slots.count; i++) {
		struct counting_slot *slot = &counting->slots.items[i];
		const struct perf_event_header *record;

		perf_ring_begin(&slot->ring);
		while ((record = perf_ring_peek(&slot->ring, spare))) {
			if (record->type == PERF_RECORD_LOST)
				counting->lost_exits += ((const struct lost_record *)record)->lost;
			if (record->type == PERF_RECORD_READ &&
			    add_exit(counting, slot, (const void *)record))
				return fail_memory(err);
			perf_ring_consume(&slot->ring, record);
		}
	}
	return 0;
}

static int read_fd(int fd, struct count_reading *reading, struct err *err)
{
	ssize_t size = read(fd, reading, sizeof(*reading));

	return size == sizeof(*reading) ?
		       0 :
		       fail_code(err, size < 0 ? -errno : -EIO, "cannot read a counter");
}

static int read_slot(const struct counting *counting, const struct counting_slot *slot,
		     struct counts *counts, struct err *err)
{
	int clock_fd = slot->fds[counting->columns.count];
	enum count_split split = counting->target->split;
	s32 id = split == SPLIT_CPUS ? slot->cpu : slot->tid;
	struct count_reading clock = {}, reading;

	if (clock_fd >= 0 && read_fd(clock_fd, &clock, err))
		return -EIO;
	for (size_t i = 0; i < counting->columns.count; i++) {
		struct count_tally tally = {};

		if (slot->fds[i] >= 0) {
			if (read_fd(slot->fds[i], &reading, err))
				return -EIO;
			tally = to_tally(&counting->columns.items[i], &reading,
					 clock_fd >= 0 ? clock.running_ns : reading.enabled_ns);
		}
		if (counts_add(counts, -1, i, &tally) ||
		    (split && counts_add(counts, id, i, &tally)))
			return fail_memory(err);
	}
	return 0;
}

/* The first thread's row has everything. What other threads reported moves to their own rows. */
static int separate_exited(const struct counting *counting, struct counts *counts)
{
	const struct counts *exited = &counting->exited;

	for (size_t row = 1; row < exited->ids.count; row++) {
		for (size_t i = 0; i < counts->width; i++) {
			const struct count_tally *own = &counts_row(exited, row)[i];
			struct count_tally *first = &counts_row(counts, 1)[i];

			first->count -= min(first->count, own->count);
			first->wanted_ns -= min(first->wanted_ns, own->wanted_ns);
			first->counted_ns -= min(first->counted_ns, own->counted_ns);
			if (counts_add(counts, exited->ids.items[row], i, own))
				return -ENOMEM;
		}
	}
	return 0;
}

int counting_read(struct counting *counting, struct counts *counts, struct err *err)
{
	int ret = counting_drain(counting, err);

	counts->width = counting->columns.count;
	for (size_t i = 0; !ret && i < counting->slots.count; i++)
		ret = read_slot(counting, &counting->slots.items[i], counts, err);
	if (!ret && !counts->ids.count)
		return fail(err, -ESRCH,
			    "the tasks ended before counting began; give ones that live");
	if (!ret && separate_exited(counting, counts))
		return fail_memory(err);
	return ret;
}
