// SPDX-License-Identifier: GPL-2.0-or-later
/* Small traces with one situation each. */
#include <math.h>

#include "tests/unit/analysis/trace-script.h"

static const char *verdict(const struct trace_result *result)
{
	EXPECT(result->findings.count <= 1);
	return result->findings.count ? result->findings.items[0].kind : "";
}

TEST(sleeps_count_up_to_the_edges_and_are_marked)
{
	begin(0);
	start(4000, 0, 10);
	leave(at(5000, 0, 10), ASLEEP, 0);
	end(10000);
	EXPECT_BOOKS(task(0), 1000, 0, 9000, 0);
	EXPECT(task(0)->open_start && task(0)->open_end);
	EXPECT_EQ(task(0)->tallies[TALLY_WAIT]->wait.open_ended, 2);
}

TEST(a_call_is_split_into_cpu_sleep_and_queue)
{
	const struct trace_tally *calls;

	begin(0);
	start(0, 0, 10);
	enter(at(1, 0, 10), __NR_poll, 0, 0);
	leave(at(3, 0, 10), ASLEEP, 0);
	ki_build_wakeup(builder, at(10, 0, KI_INTERRUPT), 10, 0);
	leave(at(14, 0, 0), PREEMPTED, 10);
	ki_build_exit(builder, at(15, 0, 10), __NR_poll, -EINTR, NULL, 0);
	leave(at(20, 0, 10), PREEMPTED, 11)->steal_time = MS(3);
	end(20);
	calls = task(0)->tallies[TALLY_SYSCALL];
	EXPECT_EQ(calls->total_ns, MS(14));
	EXPECT_EQ(calls->call.sleep_ns, MS(7));
	EXPECT_EQ(calls->call.runq_ns, MS(4));
	EXPECT_EQ(calls->errors, 1);
	EXPECT_EQ(task(0)->mode_ns[TRACE_STEAL], MS(3));
	EXPECT_EQ(task(0)->mode_ns[TRACE_USER] + task(0)->mode_ns[TRACE_SYSTEM], MS(6));
}

TEST(a_call_across_a_gap_is_not_paired)
{
	begin(0);
	start(0, 0, 10);
	start(0, 1, 11);
	enter(at(1, 0, 10), __NR_read, 0, 0);
	enter(at(1, 1, 11), __NR_read, 0, 0);
	ki_build_loss(builder, 0, 2);
	ki_build_exit(builder, at(8, 0, 10), __NR_read, 0, NULL, 0);
	ki_build_exit(builder, at(8, 1, 11), __NR_read, 0, NULL, 0);
	end(10);
	EXPECT_BOOKS(task(0), 3, 0, 0, 7);
	EXPECT(!task(0)->tallies[TALLY_SYSCALL]);
	EXPECT_BOOKS(task(1), 10, 0, 0, 0);
	EXPECT_EQ(task(1)->tallies[TALLY_SYSCALL]->count, 1);
}

TEST(a_wakeup_may_overtake_the_switch)
{
	begin(0);
	start(0, 0, 10);
	enter(at(1, 0, 10), __NR_read, 0, 0);
	ki_build_wakeup(builder, at(2, 1, 11), 10, 0);
	leave(at(3, 0, 10), ASLEEP, 0);
	leave(at(5, 0, 0), PREEMPTED, 10);
	end(10);
	EXPECT_BOOKS(task(0), 8, 2, 0, 0);
	EXPECT_EQ(task(0)->held_ns, 0);
}

TEST(each_lifetime_of_an_id_has_its_own_name)
{
	begin(0);
	start(0, 0, 10);
	ki_build_switch(builder, at(1, 0, 10), "early", ASLEEP, 0, NULL);
	start(2, 0, 10);
	ki_build_switch(builder, at(3, 0, 10), "renamed", DEAD, 0, NULL);
	start(6, 0, 10);
	ki_build_switch(builder, at(7, 0, 10), "heir", ASLEEP, 0, NULL);
	EXPECT_EQ(end(10)->tasks.count, 2);
	EXPECT_STR(task(0)->comm, "renamed");
	EXPECT(task(0)->dead && !task(1)->dead);
	EXPECT_BOOKS(task(0), 2, 0, 1, 0);
	EXPECT_STR(task(1)->comm, "heir");
	EXPECT_BOOKS(task(1), 1, 0, 3, 0);
}

static void feed(struct trace *trace, const struct ki_header *record)
{
	trace_feed(trace, &record, 1);
}

TEST(a_pause_is_unknown_time)
{
	struct trace *trace = trace_new(&(struct trace_setup){ 0 });
	struct ki_switch record = { { TIME(0), KI_SCHED_SWITCH, sizeof(record) }, .next_tid = 10 };
	const struct trace_result *result;
	struct err err;

	REQUIRE(trace);
	feed(trace, &record.h);
	trace_advance(trace, TIME(2));
	trace_pause(trace, TIME(7));
	record = (struct ki_switch){ { TIME(8), KI_SCHED_SWITCH, sizeof(record), 10 },
				     .prev_state = ASLEEP };
	feed(trace, &record.h);
	trace_advance(trace, TIME(10));
	REQUIRE(!trace_finish(trace, &result, &err));
	EXPECT_BOOKS(result->tasks.items[0], 3, 0, 2, 5);
	EXPECT_EQ(result->cpus.items[0]->mode_ns[TRACE_UNSEEN], MS(5));

	trace_restart(trace);
	trace_advance(trace, TIME(14));
	REQUIRE(!trace_finish(trace, &result, &err));
	EXPECT_BOOKS(result->tasks.items[0], 0, 0, 4, 0);
	trace_free(trace);
}

static void open_and_read(double ms, const char *path, u64 inode)
{
	struct ki_file_id id[2] = { { KI_AF_FILE, .inode = inode, .dev = DISK } };

	ki_build_enter(builder, at(ms, 0, 10), __NR_open, path, strlen(path) + 1);
	ki_build_exit(builder, at(ms, 0, 10), __NR_open, 3, NULL, 0);
	enter(at(ms, 0, 10), __NR_read, 3, 0);
	ki_build_exit(builder, at(ms, 0, 10), __NR_read, 100, id, inode ? sizeof(*id) + 2 : 0);
	call(at(ms, 0, 10), __NR_close, 3, 0, 0);
}

TEST(a_reused_descriptor_or_inode_is_another_file)
{
	for (u64 inode = 0; inode <= 1; inode++) {
		const struct trace_tally *files;

		begin(0);
		start(0, 0, 10);
		open_and_read(1, "/a", inode);
		open_and_read(2, "/a", inode);
		ki_build_enter(builder, at(2, 0, 10), __NR_unlink, "/a", sizeof("/a"));
		ki_build_exit(builder, at(2, 0, 10), __NR_unlink, 0, NULL, 0);
		open_and_read(3, "/b", inode);
		end(4);
		files = task(0)->tallies[TALLY_FILE];
		REQUIRE(files && files->next && !files->next->next);
		EXPECT_STR(files->of.file->path, "/b");
		EXPECT_EQ(files->io.read_bytes, 100);
		EXPECT_STR(files->next->of.file->path, "/a");
		EXPECT_EQ(files->next->io.read_bytes, 200);
	}
}

TEST(a_file_with_two_names_has_one_row)
{
	begin(0);
	start(0, 0, 10);
	for (int i = 0; i < 400; i++)
		open_and_read(i, i % 2 ? "/link" : "/file", 7);
	end(400);
	REQUIRE(!task(0)->tallies[TALLY_FILE]->next);
	EXPECT_EQ(task(0)->tallies[TALLY_FILE]->io.reads, 400);
}

static void switch_with_counters(struct ki_at when, s32 next, struct ki_msr counters)
{
	struct ki_switch *record =
		ki_build(builder, when, KI_SCHED_SWITCH, sizeof(*record) + sizeof(counters));

	record->next_tid = next;
	memcpy(record->stack, &counters, sizeof(counters));
}

static const char *section_as(const char *section, enum table_format format)
{
	static char text[8192];
	__auto_fclose FILE *out = fmemopen(text, sizeof(text), "w");
	struct trace_view view = { { format }, trace_section_bit(section) };
	struct err err;

	REQUIRE(out && !trace_render(out, &view, report, &err));
	return text;
}

TEST(counters_go_to_the_task_that_ran)
{
	begin(KI_FEATURE_MSR);
	switch_with_counters(at(1, 0, 0), 10, (struct ki_msr){ .instructions = 50, .cycles = 70 });
	switch_with_counters(at(3, 0, 10), 11, (struct ki_msr){ .instructions = 80, .cycles = 90 });
	end(4);
	EXPECT_EQ(task(0)->msr.instructions, 30);
	EXPECT_EQ(task(0)->msr.cycles, 20);
	EXPECT_EQ(task(0)->msr_ns, MS(2));
	EXPECT_HAS(section_as("tasks", TABLE_JSON),
		   "\"cycles\": 20, \"ipc\": 1.5, \"llc_references\": null");
	EXPECT_HAS(section_as("tasks", TABLE_JSON), "\"clock_mhz\": 0.01, \"smis\": 0");
	EXPECT_HAS(section_as("tasks", TABLE_TEXT),
		   "Absent on this CPU: cache references, cache misses, MPERF");
}

TEST(what_was_not_traced_is_null)
{
	__cleanup(fleet_free) struct fleet fleet = { 0 };
	struct err err;

	begin(0)->types =
		KI_BIT(KI_SCHED_SWITCH) | KI_BIT(KI_SCHED_WAKEUP) | KI_BIT(KI_CACHE_INSERT);
	start(0, 0, 10);
	leave(at(5, 0, 10), ASLEEP, 0);
	end(10);
	EXPECT_HAS(section_as("cpus", TABLE_JSON),
		   "\"busy_ns\": 5000000, \"user_ns\": null, \"system_ns\": null");
	EXPECT_HAS(section_as("memory", TABLE_JSON),
		   "\"cache_inserts\": 0, \"cache_evictions\": null");
	REQUIRE(!fleet_add(&fleet, "trace", report, &err));
	EXPECT(isnan(fleet.hosts.items[0].values[HOST_SYSTEM]));
}

TEST(idle_states_and_frequency)
{
	const struct trace_cpu *cpu;
	struct ki_power_start *idle;

	begin(0);
	for (int i = 0; i < 2; i++) {
		struct ki_power_freq *change =
			ki_build(builder, at(i * 3, 0, 0), KI_POWER_FREQ, sizeof(*change));

		change->freq = i ? 3000000 : 1000000;
	}
	idle = ki_build(builder, at(3, 0, 0), KI_POWER_START, sizeof(*idle));
	idle->state = 2;
	ki_build(builder, at(3.5, 0, 0), KI_POWER_END, sizeof(struct ki_header));
	cpu = end(4)->cpus.items[0];
	EXPECT_EQ(cpu->idle_states[2].total_ns, MS(0.5));
	EXPECT_EQ(cpu->khz_ns / cpu->khz_known_ns, 1500000);
}

/* Task 10 gets 10 ms in every 100. Meanwhile its CPU runs `other`, which may be the idle loop. */
static const struct trace_result *starve(s32 other)
{
	begin(0);
	ki_build_hardclock(builder, at(0, 1, 0), 0, NULL);
	start(0, 0, 10);
	for (int ms = 0; ms < 1000; ms += 100) {
		leave(at(ms + 10, 0, 10), PREEMPTED, other);
		leave(at(ms + 100, 0, other), other ? ASLEEP : PREEMPTED, 10);
		if (other)
			ki_build_wakeup(builder, at(ms + 110, 0, 10), other, 0);
	}
	return end(1010);
}

TEST(a_quota_and_a_hog_get_different_verdicts)
{
	EXPECT_STR(verdict(starve(0)), "throttled");
	EXPECT_EQ(task(0)->held_ns, MS(900));
	EXPECT_STR(verdict(starve(11)), "runq");
	EXPECT_HAS(report->result->findings.items[0].text, "while another is idle");
	EXPECT_HAS(report->result->findings.items[0].evidence, "behind task (11)");
}

static const struct trace_result *wait_in_turn(bool then_wake)
{
	begin(0);
	for (int ms = 0; ms < 1000; ms += 20) {
		s32 cpu = ms / 20 % 2, tid = 10 + cpu;

		enter(at(ms, cpu, tid), __NR_futex, 0x1000, FUTEX_WAIT);
		ki_build_exit(builder, at(ms + 19, cpu, tid), __NR_futex, 0, NULL, 0);
		if (then_wake)
			call(at(ms + 19, cpu, tid), __NR_futex, 0x1000, FUTEX_WAKE, 1);
	}
	return end(1000);
}

TEST(a_lock_is_a_finding_and_an_idle_pool_is_not)
{
	EXPECT_STR(verdict(wait_in_turn(true)), "lock");
	EXPECT_STR(verdict(wait_in_turn(false)), "");
}

static const struct trace_result *read_disk(double service_ms)
{
	begin(0);
	for (int i = 0; i < 20; i++) {
		ki_build_block(builder, at(i * 50, 0, 10), KI_BLOCK_RQ_INSERT, DISK, i * 8, 4096,
			       0);
		ki_build_block(builder, at(i * 50 + 1, 0, 10), KI_BLOCK_RQ_ISSUE, DISK, i * 8, 4096,
			       0);
		ki_build_block(builder, at(i * 50 + 1 + service_ms, 0, KI_INTERRUPT),
			       KI_BLOCK_RQ_COMPLETE, DISK, i * 8, 4096, 0);
	}
	return end(1000);
}

TEST(a_slow_disk_is_a_finding_and_a_busy_one_is_not)
{
	const struct trace_disk_op *reads;

	EXPECT_STR(verdict(read_disk(40)), "slow_io");
	EXPECT_STR(verdict(read_disk(8)), "");
	reads = &report->result->disks.items[0]->ops[TRACE_READ];
	EXPECT_EQ(reads->count, 20);
	EXPECT_EQ(reads->sequential, 19);
	EXPECT_EQ(reads->queue.total, MS(20));
	EXPECT_EQ(histogram_percentile(&reads->service, 50), MS(8));
}

static const struct trace_result *interrupt(double each_ms)
{
	begin(0);
	for (int i = 0; i < 5000; i++) {
		ki_build(builder, at(i * 0.1, 0, 0), KI_IRQ_HANDLER_ENTRY,
			 sizeof(struct ki_irq_entry));
		ki_build(builder, at(i * 0.1 + each_ms, 0, 0), KI_IRQ_HANDLER_EXIT,
			 sizeof(struct ki_irq_exit));
	}
	return end(500);
}

TEST(a_storm_is_a_finding_and_cheap_interrupts_are_not)
{
	EXPECT_STR(verdict(interrupt(0.03)), "irq_storm");
	EXPECT_STR(verdict(interrupt(0.002)), "");
}

static const struct trace_result *fail_calls(s64 ret, int one_in)
{
	begin(0);
	for (int i = 0; i < 1000; i++)
		call(at(i, 0, 10), __NR_stat, 0, 0, i % one_in ? 0 : ret);
	return end(1000);
}

TEST(failing_calls_are_a_finding_and_everyday_errors_are_not)
{
	EXPECT_STR(verdict(fail_calls(-ENOENT, 1)), "errors");
	EXPECT_STR(verdict(fail_calls(-ENOENT, 4)), "");
	EXPECT_STR(verdict(fail_calls(-EAGAIN, 1)), "");
}

static const struct trace_result *steal(double ms)
{
	begin(0);
	start(0, 0, 10);
	leave(at(1000, 0, 10), ASLEEP, 0)->steal_time = MS(ms);
	return end(1000);
}

TEST(much_stolen_time_is_a_finding)
{
	EXPECT_STR(verdict(steal(400)), "steal");
	EXPECT_STR(verdict(steal(20)), "");
}

static const struct why_node *longest(const why_nodes *nodes)
{
	const struct why_node *best = NULL;

	for (size_t i = 0; i < nodes->count; i++)
		if (!best || nodes->items[i]->total_ns > best->total_ns)
			best = nodes->items[i];
	REQUIRE(best);
	return best;
}

/* 10 waits for 11, which waits for 12, which waits for the disk. Each began to wait earlier. */
TEST(why_follows_the_chain_within_the_sleep)
{
	__cleanup(cleanup_why) struct why *why = why_new(10);
	const struct why_node *node;

	REQUIRE(why);
	begin(0);
	for (s32 cpu = 0; cpu < 3; cpu++)
		start(0, cpu, 10 + cpu);
	ki_build_block(builder, at(1, 2, 12), KI_BLOCK_RQ_ISSUE, DISK, 0, 512, 0);
	leave(at(1, 2, 12), BLOCKED, 0);
	leave(at(2, 1, 11), ASLEEP, 0);
	leave(at(10, 0, 10), ASLEEP, 0);
	ki_build_block(builder, at(90, 2, KI_INTERRUPT), KI_BLOCK_RQ_COMPLETE, DISK, 0, 512, 0);
	start(90, 2, 12);
	ki_build_wakeup(builder, at(93, 2, 12), 11, 1);
	leave(at(94, 1, 0), PREEMPTED, 11);
	ki_build_wakeup(builder, at(100, 1, 11), 10, 0);
	end_with(100, (struct trace_setup){ .observer = why_observer(why) });

	node = longest(&why->root.children);
	EXPECT(node->waker->tid == 11 && node->total_ns == MS(90));
	node = longest(&node->children);
	EXPECT(node->waker->tid == 12 && node->total_ns == MS(83));
	node = longest(&node->children);
	EXPECT(node->cause == CAUSE_DISK && node->dev == DISK && node->total_ns == MS(80));
	EXPECT_EQ(longest(&why->ends)->total_ns, MS(80));
}

TEST(the_host_with_the_slow_disk_is_the_outlier)
{
	static const double service_ms[] = { 1, 1.2, 9, 0.9 };
	__cleanup(fleet_free) struct fleet fleet = { 0 };
	struct err err;

	for (size_t i = 0; i < ARRAY_SIZE(service_ms); i++) {
		read_disk(service_ms[i]);
		REQUIRE(!fleet_add(&fleet, "trace", report, &err));
	}
	REQUIRE(!fleet_compare(&fleet, &err));
	REQUIRE(fleet.outliers.count == 1);
	EXPECT(fleet.outliers.items[0].host == &fleet.hosts.items[2]);
	EXPECT_EQ(fleet.outliers.items[0].metric, HOST_DISK_MEAN);
}

TEST(percentiles_are_within_a_bucket)
{
	struct histogram histogram = { 0 };

	for (u64 value = 1; value <= 100000; value++)
		histogram_add(&histogram, value);
	for (u64 percent = 1; percent <= 100; percent++)
		EXPECT(llabs((s64)(histogram_percentile(&histogram, percent) - percent * 1000)) <=
		       (s64)percent * 63);
}
