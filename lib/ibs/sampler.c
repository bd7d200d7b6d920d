// SPDX-License-Identifier: GPL-2.0-or-later
#include "ibs/sampler.h"

#include "collect/perf/access.h"
#include "collect/procfs.h"
#include "events/sysfs.h"
#include "recording/ibs.h"

#define LEAST_RING_SIZE (256 << 10)
#define SAMPLE_SIZE 128 /* at most */
#define MOST_WORDS 16
#define PERIOD_UNIT 16ULL /* of IBS_MAX_CNT */

struct sample_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 time;
	u32 raw_size, capabilities;
	u64 registers[];
};

struct lost_record {
	struct perf_event_header header;
	u64 id, lost;
};

static struct ibs_clock_pair read_clocks(void)
{
	u32 low, high;

	asm volatile("rdtsc" : "=a"(low), "=d"(high));
	return (struct ibs_clock_pair){ now_ns(), (u64)high << 32 | low };
}

static int describe(const struct ibs_options *options, ibs_sample_type_t type,
		    struct perf_event_attr *attr, struct err *err)
{
	const char *pmu = type == IBS_OP_SAMPLE ? "ibs_op" : "ibs_fetch";
	struct event unused;
	u64 config[3] = {};

	*attr = perf_dummy();
	if (!sysfs_pmu_type(SYSFS_PMUS, pmu, &attr->type))
		return fail(err, -ENODEV, "the kernel has no %s; see opcontrol --check", pmu);
	/* As AMD's driver does. The first parts cannot count ops, and count cycles instead. */
	sysfs_encode(SYSFS_PMUS, pmu, type == IBS_OP_SAMPLE ? "cnt_ctl" : "rand_en", config,
		     &unused, err);
	attr->config = config[0];
	attr->exclude_kernel = attr->exclude_hv = 0;
	attr->disabled = 1;
	attr->sample_period = PERIOD_UNIT * options->max_count;
	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW;
	attr->wakeup_events = options->poll_samples;
	return 0;
}

static int open_ring(struct ibs_sampler *sampler, const struct perf_event_attr *attr,
		     ibs_sample_type_t type, int cpu, struct err *err)
{
	__auto_close int fd = perf_open(attr, -1, cpu, -1, 0);
	struct ibs_ring *ring;
	u64 size = LEAST_RING_SIZE;
	int ret;

	if (fd < 0)
		return perf_explain(fd, "IBS", -1, err);
	ring = array_add(&sampler->rings);
	if (!ring)
		return fail_memory(err);
	*ring = (struct ibs_ring){ take_fd(&fd), cpu, type };
	while (size < 2ULL * SAMPLE_SIZE * attr->wakeup_events)
		size *= 2;
	ret = perf_ring_map(&ring->ring, ring->fd, size);
	return ret ? fail_code(err, ret, "cannot lock %s for CPU %d", format_bytes(size).text,
			       cpu) :
		     0;
}

int sampler_open(struct ibs_sampler *sampler, const struct ibs_options *options, struct err *err)
{
	__auto_ids id_list online = {};
	int ret =
		ibs_available(err) ?: sys_cpu_list("/sys/devices/system/cpu/online", &online, err);

	sampler->options = options;
	sampler->opened = read_clocks();
	for (int type = IBS_OP_SAMPLE; !ret && type <= IBS_FETCH_SAMPLE; type++) {
		struct perf_event_attr attr;

		if (!(options->types & type))
			continue;
		ret = describe(options, type, &attr, err);
		for (size_t i = 0; !ret && i < online.count; i++)
			if (cpu_is_chosen(&options->cpus, online.items[i]))
				ret = open_ring(sampler, &attr, type, online.items[i], err);
	}
	if (ret)
		return ret;
	ibs_debug(options, "opened %zu rings, with a period of %llu", sampler->rings.count,
		  PERIOD_UNIT * options->max_count);
	sampler->polls = calloc(sampler->rings.count + 1, sizeof(*sampler->polls));
	sampler->spare = malloc(PERF_MAX_RECORD);
	return sampler->polls && sampler->spare ? 0 : fail_memory(err);
}

void sampler_close(struct ibs_sampler *sampler)
{
	for (size_t i = 0; i < sampler->rings.count; i++) {
		perf_ring_unmap(&sampler->rings.items[i].ring);
		close(sampler->rings.items[i].fd);
	}
	array_free(&sampler->rings);
	free(sampler->polls);
	free(sampler->spare);
	*sampler = (struct ibs_sampler){};
}

int sampler_switch(struct ibs_sampler *sampler, int cpu, bool on, struct err *err)
{
	bool found = cpu == ANY_CPU;

	for (size_t i = 0; i < sampler->rings.count; i++) {
		struct ibs_ring *ring = &sampler->rings.items[i];

		if (cpu != ANY_CPU && cpu != ring->cpu)
			continue;
		if (ioctl(ring->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
			return fail_errno(err, "cannot switch IBS on CPU %d", ring->cpu);
		ring->enabled = on;
		found = true;
	}
	return found ? 0 : fail(err, -EINVAL, "CPU %d is offline or not in IBS_CPU_LIST", cpu);
}

/* perf gives the time by the clock. Both run evenly, so two readings of each relate them. */
static u64 to_tsc(const struct ibs_sampler *sampler, u64 ns)
{
	const struct ibs_clock_pair *then = &sampler->opened, *now = &sampler->now;
	double rate = (double)(now->tsc - then->tsc) / (now->ns - then->ns);

	return now->tsc - (s64)((s64)(now->ns - ns) * rate);
}

static bool convert(const struct ibs_sampler *sampler, const struct ibs_ring *ring,
		    const struct sample_record *record, ibs_sample_t *sample)
{
	bool kernel =
		(record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	u32 count = min(record->raw_size / sizeof(u64), (size_t)MOST_WORDS - 1);
	u64 words[MOST_WORDS] = { record->capabilities }, tsc = to_tsc(sampler, record->time);
	struct ibs_fetch_registers fetch;
	struct ibs_op_registers op;

	memcpy(words + 1, record->registers, count * sizeof(u64));
	if (ring->type == IBS_OP_SAMPLE && ibs_op_registers(words, count + 1, &op)) {
		sample->ibs_sample.op = (ibs_op_t){
			.op_ctl.val = op.control,
			.op_rip = op.rip,
			.op_data.val = op.data,
			.op_data2.val = op.data2,
			.op_data3.val = op.data3,
			.op_data4.val = op.data4,
			.dc_lin_ad = op.linear,
			.dc_phys_ad.val = op.physical,
			.br_target = op.branch_target,
			.tsc = tsc,
			.tid = record->tid,
			.pid = record->pid,
			.cpu = ring->cpu,
			.kern_mode = kernel,
		};
		return true;
	}
	if (ring->type == IBS_OP_SAMPLE || !ibs_fetch_registers(words, count + 1, &fetch))
		return false;
	sample->ibs_sample.fetch = (ibs_fetch_t){
		.fetch_ctl.val = fetch.control,
		.fetch_ctl_extd.val = fetch.extended,
		.fetch_lin_ad = fetch.linear,
		.fetch_phys_ad.val = fetch.physical,
		.tsc = tsc,
		.tid = record->tid,
		.pid = record->pid,
		.cpu = ring->cpu,
		.kern_mode = kernel,
	};
	return true;
}

static void read_ring(struct ibs_sampler *sampler, struct ibs_ring *ring, struct ibs_batch *batch)
{
	const struct perf_event_header *record;

	perf_ring_begin(&ring->ring);
	while ((record = perf_ring_peek(&ring->ring, sampler->spare)) &&
	       batch->count < batch->room) {
		const struct lost_record *lost = (const void *)record;

		if (record->type == PERF_RECORD_LOST) {
			sampler->lost += lost->lost;
			ibs_debug(sampler->options, "lost %llu samples on CPU %d; read sooner",
				  lost->lost, ring->cpu);
		}
		if (record->type == PERF_RECORD_SAMPLE &&
		    convert(sampler, ring, (const void *)record, &batch->samples[batch->count]))
			batch->types[batch->count++] = ring->type;
		perf_ring_consume(&ring->ring, record);
	}
	ring->ready &= !!record;
}

void sampler_read(struct ibs_sampler *sampler, int types, bool only_ready, struct ibs_batch *batch)
{
	sampler->now = read_clocks();
	for (size_t i = 0; i < sampler->rings.count && batch->count < batch->room; i++) {
		struct ibs_ring *ring =
			&sampler->rings.items[sampler->next++ % sampler->rings.count];

		if (ring->type & types && (ring->ready || !only_ready))
			read_ring(sampler, ring, batch);
	}
}

static int poll_timeout(const struct ibs_options *options, bool any_running)
{
	if (options->poll_timeout_ms)
		return options->poll_timeout_ms;
	/* To wait for ever for rings that are all switched off would be to hang. */
	return any_running ? -1 : 0;
}

int sampler_wait_and_read(struct ibs_sampler *sampler, int types, int stop_fd,
			  struct ibs_batch *batch, struct err *err)
{
	const struct ibs_options *options = sampler->options;
	size_t count = sampler->rings.count;
	bool ready = false, running = false;

	for (size_t i = 0; i < count; i++) {
		const struct ibs_ring *ring = &sampler->rings.items[i];

		sampler->polls[i] = (struct pollfd){ ring->type & types ? ring->fd : -1, POLLIN };
		ready |= ring->type & types && ring->ready;
		running |= ring->type & types && ring->enabled;
	}
	sampler->polls[count] = (struct pollfd){ stop_fd, POLLIN };
	if (poll(sampler->polls, count + 1, ready ? 0 : poll_timeout(options, running)) < 0 &&
	    errno != EINTR)
		return fail_errno(err, "cannot wait for samples");
	for (size_t i = 0; i < count; i++) {
		sampler->rings.items[i].ready |= !!(sampler->polls[i].revents & POLLIN);
		ready |= !!(sampler->polls[i].revents & POLLIN);
	}
	if (ready || options->read_on_timeout)
		sampler_read(sampler, types, ready && !options->aggressive_read, batch);
	return 0;
}
