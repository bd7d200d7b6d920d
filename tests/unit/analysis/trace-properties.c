// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a random scheduler whose truth is known, spoils its trace, and checks the accounting. */
#include <asm/unistd_64.h>

#include "analysis/trace/load.h"
#include "tests/support/inputs.h"
#include "tests/support/ki_builder.h"
#include "tests/unit/unit.h"

#define CPUS 3
#define TASKS 7
#define FIRST_TID 100
#define STEPS 1500
#define SEEDS 40
#define REMOVALS 12 /* for each seed */
#define START NS_PER_S
#define DISK KI_DEV(8, 0)
#define DISK_DEPTH 4

struct change {
	u64 time;
	enum trace_state state;
};

struct sim_task {
	enum trace_state state;
	s32 cpu;
	bool in_call;
	u64 calls;
	u64 mode_ns[TRACE_IDLE];
	ARRAY(struct change) changes;
	u64 observed_until;
};

struct faults {
	bool loss, filter;
	u64 skew_ns; /* how far CPU 1's clock is ahead */
	u64 withheld; /* the number of a record that is left out without a gap; 0 is none */
};

struct sim_request {
	u64 sector, allocated, issued; /* issued is 0 for a free slot */
	bool is_spoiled;
};

static struct sim {
	struct faults faults;
	struct ki_builder *builder;
	unsigned short random[3];
	u64 now, lost;
	struct sim_task tasks[TASKS];
	struct sim_task *running[CPUS];
	unsigned int losing[CPUS];
	bool in_softirq[CPUS];
	bool may_withhold, has_withheld;
	u64 records;
	struct sim_request requests[DISK_DEPTH];
	u64 in_flight, max_in_flight, busy_ns, completed, service_ns, spoiled_ns;
	u64 wrong_intervals, unknown_ns;
} sim;

static unsigned int pick(unsigned int count)
{
	return nrand48(sim.random) % count;
}

static s32 tid_of(const struct sim_task *task)
{
	return task ? FIRST_TID + task - sim.tasks : 0;
}

static bool is_followed(const struct sim_task *task)
{
	return !sim.faults.filter || (task && tid_of(task) % 2);
}

static void pass_time(u64 ns)
{
	for (int cpu = 0; cpu < CPUS; cpu++) {
		struct sim_task *task = sim.running[cpu];

		if (task && sim.in_softirq[cpu])
			task->mode_ns[TRACE_SOFTIRQ] += ns;
		else if (task)
			task->mode_ns[task->in_call ? TRACE_SYSTEM : TRACE_USER] += ns;
	}
	sim.busy_ns += sim.in_flight ? ns : 0;
	sim.now += ns;
}

/* Moves time on, and says whether the record reaches the file. */
static bool record(s32 cpu, bool passes_filter, struct ki_at *at)
{
	pass_time(1 + pick(pick(8) ? 1500 : 400000));
	*at = KI_AT(sim.now + (cpu == 1 ? sim.faults.skew_ns : 0), cpu, tid_of(sim.running[cpu]));
	if (passes_filter && sim.may_withhold && ++sim.records == sim.faults.withheld) {
		sim.has_withheld = true;
		return false;
	}
	if (!passes_filter || !sim.losing[cpu])
		return passes_filter;
	sim.losing[cpu]--;
	sim.lost++;
	ki_build_loss(sim.builder, cpu, 1);
	return false;
}

static void set_state(struct sim_task *task, enum trace_state state)
{
	struct change *change = array_add(&task->changes);

	REQUIRE(change);
	*change = (struct change){ sim.now, task->state = state };
}

static void wake(s32 cpu, struct sim_task *task)
{
	struct ki_at at;
	bool by_interrupt = pick(2);

	if (record(cpu, is_followed(task), &at)) {
		at.tid = by_interrupt ? KI_INTERRUPT : at.tid;
		ki_build_wakeup(sim.builder, at, tid_of(task), task->cpu);
	}
	set_state(task, TRACE_RUNQ);
}

static void switch_to(s32 cpu, struct sim_task *next, bool sleeps)
{
	struct sim_task *prev = sim.running[cpu];
	struct ki_at at;

	if (record(cpu, is_followed(prev) || is_followed(next), &at))
		ki_build_switch(sim.builder, at, "sim", sleeps, tid_of(next), NULL);
	if (prev)
		set_state(prev, sleeps ? TRACE_SLEEP : TRACE_RUNQ);
	if (next) {
		set_state(next, TRACE_RUN);
		next->cpu = cpu;
	}
	sim.running[cpu] = next;
}

static void call(s32 cpu)
{
	struct sim_task *task = sim.running[cpu];
	struct ki_at at;
	bool recorded = record(cpu, is_followed(task), &at);

	task->calls += task->in_call;
	task->in_call = !task->in_call;
	if (!recorded)
		return;
	if (task->in_call)
		ki_build_enter(sim.builder, at, __NR_getppid, NULL, 0);
	else
		ki_build_exit(sim.builder, at, __NR_getppid, 0, NULL, 0);
}

static void interrupt(s32 cpu)
{
	struct ki_at at;

	for (u32 type = KI_SOFTIRQ_ENTRY; type <= KI_SOFTIRQ_EXIT; type++) {
		if (record(cpu, is_followed(sim.running[cpu]), &at))
			ki_build(sim.builder, at, type, sizeof(struct ki_vector));
		sim.in_softirq[cpu] = type == KI_SOFTIRQ_ENTRY;
	}
}

/* Issues a request in this slot, or completes the one that is there. */
static void use_disk(s32 cpu, struct sim_request *request)
{
	u32 type = request->issued ? KI_BLOCK_RQ_COMPLETE : KI_BLOCK_RQ_ISSUE;
	struct ki_at at;
	bool recorded = record(cpu, true, &at);

	if (!request->issued)
		*request = (struct sim_request){ 8ULL * pick(8), sim.now };
	at.tid = KI_INTERRUPT;
	request->is_spoiled |= !recorded;
	if (recorded)
		((struct ki_block_issue *)ki_build_block(sim.builder, at, type, DISK,
							 request->sector, 4096, 0))
			->start_time = request->allocated;
	if (!request->issued) {
		request->issued = sim.now;
		sim.in_flight++;
		sim.max_in_flight = max(sim.max_in_flight, sim.in_flight);
		return;
	}
	*(request->is_spoiled ? &sim.spoiled_ns : &sim.service_ns) += sim.now - request->issued;
	sim.completed += recorded;
	sim.in_flight--;
	request->issued = 0;
}

static void step(void)
{
	s32 cpu = pick(CPUS);
	struct sim_task *task = &sim.tasks[pick(TASKS)], *current = sim.running[cpu];

	if (sim.faults.loss && !pick(150))
		sim.losing[cpu] = 1 + pick(40);
	if (!pick(10))
		interrupt(cpu);
	else if (!pick(8))
		use_disk(cpu, &sim.requests[pick(DISK_DEPTH)]);
	else if (current && !pick(2))
		call(cpu);
	else if (task->state == TRACE_SLEEP)
		wake(cpu, task);
	else if (task->state == TRACE_RUNQ)
		switch_to(cpu, task, current && current->in_call && pick(2));
	else if (current && current->in_call)
		switch_to(cpu, NULL, true);
}

/* A gap is taken to hide only tasks that have used its CPU, so every task first visits each. */
static void introduce_tasks(void)
{
	struct ki_startup *startup =
		ki_build(sim.builder, KI_AT(START), KI_STARTUP, sizeof(*startup));

	startup->types = KI_DEFAULT_TYPES;
	startup->features = sim.faults.filter ? KI_FILTER_TASK : 0;
	for (int i = 0; i < TASKS; i++)
		set_state(&sim.tasks[i], TRACE_SLEEP);
	for (int i = 0; i < TASKS * CPUS; i++) {
		wake(i % CPUS, &sim.tasks[i / CPUS]);
		switch_to(i % CPUS, &sim.tasks[i / CPUS], false);
		call(i % CPUS);
		interrupt(i % CPUS);
		switch_to(i % CPUS, NULL, true);
	}
	use_disk(0, sim.requests);
}

/* Everything leaves a last few records, which prove the loss of any earlier one. */
static void wind_down(void)
{
	for (s32 cpu = 0; cpu < CPUS; cpu++)
		switch_to(cpu, NULL, false);
	for (struct sim_task *task = sim.tasks; task < sim.tasks + TASKS; task++) {
		if (task->state == TRACE_SLEEP)
			wake(0, task);
		switch_to(0, task, false);
		call(0);
		switch_to(0, NULL, true);
	}
	for (struct sim_request *slot = sim.requests; slot < sim.requests + DISK_DEPTH; slot++)
		if (slot->issued)
			use_disk(0, slot);
	use_disk(0, sim.requests);
	use_disk(0, sim.requests);
	pass_time(2 * (sim.now - START));
}

static void simulate(unsigned int seed, struct faults faults)
{
	for (int i = 0; i < TASKS; i++)
		array_free(&sim.tasks[i].changes);
	sim = (struct sim){ faults, ki_builder_new("trace"), { seed, seed, 1 }, START };
	introduce_tasks();
	sim.may_withhold = true;
	for (int i = 0; i < STEPS; i++)
		step();
	sim.may_withhold = false;
	if (faults.withheld)
		wind_down();
	pass_time(NS_PER_MS);
	for (s32 cpu = 0; cpu < CPUS; cpu++)
		ki_build_hardclock(sim.builder, KI_AT(sim.now, cpu, KI_INTERRUPT), 0, NULL);
	ki_builder_finish(sim.builder);
}

static u64 true_ns(const struct sim_task *task, enum trace_state state, u64 from, u64 to)
{
	u64 ns = 0;

	for (size_t i = 0; i < task->changes.count; i++) {
		const struct change *change = &task->changes.items[i];
		u64 start = max(change->time, from);
		u64 end = i + 1 < task->changes.count ? min(change[1].time, to) : to;

		ns += change->state == state && end > start ? end - start : 0;
	}
	return ns;
}

static void observe(void *context, const struct trace_interval *interval)
{
	struct sim_task *task = &sim.tasks[interval->task->tid - FIRST_TID];
	u64 ns = interval->end - interval->start;

	EXPECT(interval->end > interval->start);
	EXPECT(!task->observed_until || interval->start == task->observed_until);
	task->observed_until = interval->end;
	if (interval->state == TRACE_UNKNOWN)
		sim.unknown_ns += ns;
	else if (true_ns(task, interval->state, interval->start, interval->end) != ns)
		sim.wrong_intervals++;
}

static u64 sum(const u64 *ns, size_t count)
{
	u64 total = 0;

	for (size_t i = 0; i < count; i++) {
		EXPECT(ns[i] <= sim.now - START);
		total += ns[i];
	}
	return total;
}

static u64 calls_of(const struct trace_task *task)
{
	return task->tallies[TALLY_SYSCALL] ? task->tallies[TALLY_SYSCALL]->count : 0;
}

static void check_task(const struct trace_task *task, const struct trace_result *result)
{
	const struct sim_task *truth = &sim.tasks[task->tid - FIRST_TID];
	bool is_whole = result->start == START && result->end == sim.now;

	EXPECT(is_followed(truth));
	EXPECT_EQ(trace_task_span(task), result->end - result->start);
	EXPECT_EQ(sum(task->state_ns, TRACE_STATES), trace_task_span(task));
	EXPECT_EQ(sum(task->mode_ns, TRACE_IDLE), task->state_ns[TRACE_RUN]);
	EXPECT(calls_of(task) <= truth->calls);
	tally_for_each(task->tallies[TALLY_SYSCALL], calls)
		EXPECT(calls->call.runq_ns + calls->call.sleep_ns <= calls->total_ns);
	if (sim.faults.loss || sim.faults.skew_ns)
		return;
	for (int mode = 0; is_whole && mode <= TRACE_SOFTIRQ; mode++)
		EXPECT(task->mode_ns[mode] <= truth->mode_ns[mode]);
	if (sim.has_withheld) {
		EXPECT(calls_of(task) + 1 >= truth->calls);
		return;
	}
	EXPECT_EQ(task->mode_ns[TRACE_UNDIVIDED], 0);
	for (int state = 0; state < TRACE_STATES; state++)
		EXPECT_EQ(task->state_ns[state], true_ns(truth, state, result->start, result->end));
	EXPECT(!is_whole || calls_of(task) == truth->calls);
}

/* A request with a missing record adds nothing; every other counts in full. */
static void check_disk(const struct trace_disk *disk)
{
	EXPECT_EQ(disk->ops[TRACE_READ].count, sim.completed);
	EXPECT_EQ(disk->ops[TRACE_READ].service.total, sim.service_ns);
	EXPECT_EQ(disk->unknown_requests, !!sim.spoiled_ns);
	EXPECT(disk->busy_ns <= sim.busy_ns && disk->busy_ns + sim.spoiled_ns >= sim.busy_ns);
	EXPECT(disk->max_in_flight <= sim.max_in_flight &&
	       disk->max_in_flight + !!sim.spoiled_ns >= sim.max_in_flight);
}

static void check(u64 from, u64 to)
{
	struct filter window = { .from = from ? START + from : 0, .to = to ? START + to : 0 };
	struct trace_observer observer = { observe };
	__cleanup(cleanup_trace_report) struct trace_report *report = NULL;
	const struct trace_result *result;
	struct err err;

	REQUIRE(!trace_load(&report, test_input("trace", &window), &observer, 1, &err));
	result = report->result;
	EXPECT_EQ(report->trust->lost_records, sim.lost);
	EXPECT_EQ(result->start, START + from);
	EXPECT_EQ(result->end, to ? START + to : sim.now);
	EXPECT_EQ(result->tasks.count, sim.faults.filter ? TASKS / 2 : TASKS);
	for (size_t i = 0; i < result->tasks.count; i++)
		check_task(result->tasks.items[i], result);
	for (size_t i = 0; i < result->cpus.count; i++)
		EXPECT_EQ(sum(result->cpus.items[i]->mode_ns, TRACE_MODES),
			  result->end - result->start);
	EXPECT(sim.faults.skew_ns || !sim.wrong_intervals);
	if (!sim.faults.skew_ns && !to)
		EXPECT_EQ(result->inferred_lost, sim.has_withheld);
	if (sim.faults.withheld)
		check_disk(result->disks.items[0]);
}

static void check_seeds(struct faults faults)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		simulate(seed, faults);
		check(0, 0);
		EXPECT(!faults.loss || sim.unknown_ns || !sim.lost);
		/* Caution must not swallow the trace. */
		EXPECT(faults.loss || sim.unknown_ns < (sim.now - START) * TASKS / 20);
	}
}

TEST(an_intact_trace_gives_the_truth)
{
	check_seeds((struct faults){ 0 });
}

TEST(a_filtered_trace_gives_the_truth_of_its_tasks)
{
	check_seeds((struct faults){ .filter = true });
}

TEST(after_loss_every_known_interval_is_true)
{
	check_seeds((struct faults){ .loss = true });
	check_seeds((struct faults){ .loss = true, .filter = true });
}

static void check_removals(bool filter)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		u64 records;

		simulate(seed, (struct faults){ .filter = filter, .withheld = ~0ULL });
		check(0, 0);
		records = sim.records;
		for (u64 i = 0; i < REMOVALS; i++) {
			simulate(seed,
				 (struct faults){ .filter = filter,
						  .withheld = 1 + (seed + i * records / REMOVALS) %
									  records });
			REQUIRE(sim.has_withheld);
			check(0, 0);
			/* The doubt must stay near the missing record. */
			EXPECT(sim.unknown_ns < (sim.now - START) / 8);
		}
	}
}

TEST(a_withheld_record_is_inferred_and_makes_no_figure_wrong)
{
	check_removals(false);
}

TEST(so_it_is_in_a_filtered_trace)
{
	check_removals(true);
}

TEST(skewed_clocks_give_no_wild_times)
{
	check_seeds((struct faults){ .skew_ns = NS_PER_US });
}

TEST(a_window_gives_the_truth_within_it)
{
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		u64 third;

		simulate(seed, (struct faults){ .loss = seed % 2 });
		third = (sim.now - START) / 3;
		check(third, 2 * third);
	}
}
