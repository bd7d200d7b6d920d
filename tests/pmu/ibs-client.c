// SPDX-License-Identifier: GPL-2.0-or-later
/* Uses every function and option of libibs on the simulator, whose planted values it knows. */
#include <errno.h>
#include <ibs.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROOM 64
#define BOTH (IBS_OP_SAMPLE | IBS_FETCH_SAMPLE)
#define NUMBER(n) ((ibs_val_t)(uintptr_t)(n))
#define CHECK(condition) check(condition, #condition, __LINE__)

static ibs_sample_t samples[ROOM];
static ibs_sample_type_t types[ROOM];

static void check(int holds, const char *what, int line)
{
	if (holds)
		return;
	fprintf(stderr, "line %d: %s (errno %d)\n", line, what, errno);
	ibs_finalize();
	exit(1);
}

static uint64_t read_tsc(void)
{
	uint32_t low, high;

	asm volatile("rdtsc" : "=a"(low), "=d"(high));
	return (uint64_t)high << 32 | low;
}

static void spin_on(int cpu, uint64_t cycles)
{
	uint64_t end = read_tsc() + cycles;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	CHECK(!sched_setaffinity(0, sizeof(set), &set));
	while (read_tsc() < end)
		continue;
}

static void drain(void)
{
	while (ibs_sample(ROOM, BOTH, samples, types) > 0)
		continue;
}

static void check_samples(uint64_t start)
{
	int own_misses = 0, fetch_misses = 0, mispredicts = 0;

	while (own_misses < 4 || fetch_misses < 4 || mispredicts < 4) {
		int count;

		spin_on(1, 2000000);
		count = ibs_sample(ROOM, BOTH, samples, types);
		CHECK(count >= 0);
		for (int i = 0; i < count; i++) {
			const ibs_fetch_t *fetch = &samples[i].ibs_sample.fetch;
			const ibs_op_t *op = &samples[i].ibs_sample.op;

			if (types[i] == IBS_FETCH_SAMPLE) {
				CHECK(fetch->cpu == 1 && fetch->fetch_ctl.reg.ibs_fetch_comp);
				fetch_misses += fetch->fetch_ctl.reg.ibs_fetch_lat == 100 &&
						fetch->fetch_ctl_extd.reg.ibs_itlb_refill_lat == 25;
				continue;
			}
			CHECK(op->cpu == 1 && op->op_data.reg.ibs_tag_to_ret_ctr == 30);
			CHECK(op->tsc > start && op->tsc < read_tsc());
			CHECK(op->kern_mode == (int)(op->op_rip >> 63));
			mispredicts +=
				op->op_data.reg.ibs_op_brn_misp && op->br_target == 0x70005000;
			own_misses += op->pid == getpid() && op->tid == getpid() &&
				      op->op_data3.reg.ibs_dc_miss_lat == 200 &&
				      op->dc_lin_ad == 0x70001000 && op->dc_phys_ad.val == 0x1000;
		}
	}
}

static void use_directly(void)
{
	char second_cpu[4096] = { 0, 1 };
	ibs_option_list_t options[] = {
		{ IBS_OP, NUMBER(1) },		 { IBS_FETCH, NUMBER(1) },
		{ IBS_CPU_LIST, second_cpu },	 { IBS_MAX_CNT, NUMBER(0xffff) },
		{ IBS_POLL_TIMEOUT, NUMBER(1) }, { IBS_POLL_NUM_SAMPLES, NUMBER(1000) },
	};
	uint64_t start = read_tsc();

	CHECK(!ibs_initialize(options, 6, 0));
	CHECK(ibs_initialize(options, 6, 0) == -1 && errno == EALREADY);
	CHECK(ibs_enable_cpu(0) == -1 && ibs_enable_cpu(-1) == -1 && errno == EINVAL);
	CHECK(ibs_sample(0, BOTH, samples, types) == -1 && ibs_sample(1, 0, samples, types) == -1);
	spin_on(1, 20000000);
	CHECK(ibs_sample(ROOM, BOTH, samples, types) == 0);
	CHECK(!ibs_enable_cpu(1));
	check_samples(start);

	while (!ibs_sample(1, IBS_FETCH_SAMPLE, samples, types))
		spin_on(1, 2000000);
	CHECK(types[0] == IBS_FETCH_SAMPLE);
	ibs_disable_cpu(1);
	drain();
	spin_on(1, 20000000);
	CHECK(ibs_sample(ROOM, BOTH, samples, types) == 0);
	ibs_finalize();
}

/* CPU 1 becomes ready, and CPU 0 does not. Returns how many of CPU 0's samples were read. */
static int use_thresholds(int aggressive)
{
	ibs_option_list_t options[] = {
		{ IBS_FETCH, NUMBER(0) },
		{ IBS_CPU_LIST, NUMBER(DEFAULT_IBS_CPU_LIST) },
		{ IBS_POLL_NUM_SAMPLES, NUMBER(200) },
		{ IBS_READ_ON_TIMEOUT, NUMBER(0) },
		{ IBS_AGGRESSIVE_READ, NUMBER(aggressive) },
	};
	int count, from_first = 0;

	CHECK(!ibs_initialize(options, 5, 0) && !ibs_enable_cpu(0));
	spin_on(0, 5000000);
	ibs_disable_all();
	CHECK(ibs_sample(ROOM, BOTH, samples, types) == 0);
	CHECK(!ibs_enable_cpu(1));
	do
		spin_on(1, 5000000);
	while (!(count = ibs_sample(ROOM, BOTH, samples, types)));
	ibs_disable_all();
	for (; count > 0; count = ibs_sample(ROOM, BOTH, samples, types))
		for (int i = 0; i < count; i++)
			from_first += samples[i].ibs_sample.op.cpu == 0;
	ibs_finalize();
	return from_first;
}

static void write_op(FILE *file, ibs_op_t *op)
{
	fprintf(file, "op %d %#llx on %d\n", op->op_data3.reg.ibs_dc_miss_lat,
		(unsigned long long)op->dc_lin_ad, sched_getcpu());
}

static void write_fetch(FILE *file, ibs_fetch_t *fetch)
{
	fprintf(file, "fetch %d\n", fetch->fetch_ctl.reg.ibs_fetch_lat);
}

/* Longer each time, until the file has enough samples to hold every planted one. */
static void run_daemon(ibs_option_list_t *options, int count, const char *path)
{
	struct stat file = {};

	for (uint64_t cycles = 100000000; file.st_size < 1000; cycles *= 2) {
		CHECK(cycles < 50000000000 && !ibs_initialize(options, count, 1));
		CHECK(ibs_sample(ROOM, BOTH, samples, types) == -1 && errno == EBUSY);
		spin_on(1, cycles);
		ibs_finalize();
		CHECK(!stat(path, &file));
	}
}

static void use_daemon(void)
{
	ibs_option_list_t options[] = {
		{ IBS_FETCH, NUMBER(1) },
		{ IBS_DAEMON_MAX_SAMPLES, NUMBER(7) },
		{ IBS_DAEMON_CPU_LIST, NUMBER(1) },
		{ IBS_DAEMON_OP_FILE, "ops.txt" },
		{ IBS_DAEMON_FETCH_FILE, "fetches.txt" },
		{ IBS_DAEMON_OP_WRITE, write_op },
		{ IBS_DAEMON_FETCH_WRITE, write_fetch },
	};

	run_daemon(options, 1, "op.ibs");
	run_daemon(options, 7, "ops.txt");
	CHECK(!ibs_set_option(IBS_DAEMON_OP_FILE, "missing/ops.txt"));
	CHECK(ibs_initialize(NULL, 0, 1) == -1 && errno == ENOENT);
}

int main(void)
{
	use_directly();
	CHECK(use_thresholds(0) == 0);
	/* A busy host may give CPU 0 no sample in its short turn. */
	for (int tries = 1; !use_thresholds(1); tries++)
		CHECK(tries < 10);
	use_daemon();
	return 0;
}
