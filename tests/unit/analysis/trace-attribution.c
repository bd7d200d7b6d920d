// SPDX-License-Identifier: GPL-2.0-or-later
/* Small traces in which time could easily be put down to the wrong task, disk or state. */
#include "recording/ki/syscalls.h"
#include "tests/unit/analysis/trace-script.h"

#define WRITE 1
#define FLUSH 2

static void block(struct ki_at when, u32 type, u64 sector, u32 bytes, u64 op, double allocated_ms)
{
	struct ki_block *record = ki_build_block(builder, when, type, DISK, sector, bytes, op);

	((struct ki_block_issue *)record)->start_time = TIME(allocated_ms);
}

static void issue(double ms, s32 tid, u64 sector)
{
	block(at(ms, 0, tid), KI_BLOCK_RQ_ISSUE, sector, 4096, WRITE, ms);
}

static void complete(double ms, u64 sector, double issued_ms)
{
	block(at(ms, 0, KI_INTERRUPT), KI_BLOCK_RQ_COMPLETE, sector, 4096, WRITE, issued_ms);
}

/* Task 10 makes a request of 12 ms every 100 ms, and sleeps until it is done. */
static const struct trace_disk *write_with_completion_missing(int missing)
{
	begin(0);
	start(0, 0, 10);
	for (int i = 0; i < 10; i++) {
		issue(100 * i + 1, 10, 8ULL * i);
		leave(at(100 * i + 1, 0, 10), BLOCKED, 0);
		if (i != missing)
			complete(100 * i + 13, 8ULL * i, 100 * i + 1);
		start(100 * i + 13, 0, 10);
	}
	return end(1000)->disks.items[0];
}

TEST(a_missing_completion_leaves_the_disk_idle)
{
	for (int missing = 0; missing < 10; missing++) {
		const struct trace_disk *disk = write_with_completion_missing(missing);

		EXPECT_EQ(disk->busy_ns, MS(9 * 12));
		EXPECT_EQ(disk->max_in_flight, 1);
		EXPECT_EQ(disk->unknown_requests, 1);
		EXPECT_EQ(report->result->inferred_lost, 1);
	}
}

TEST(a_request_that_hangs_keeps_the_disk_busy)
{
	begin(0);
	start(0, 0, 10);
	issue(100, 10, 0);
	leave(at(100, 0, 10), BLOCKED, 0);
	issue(200, 0, 8);
	complete(201, 8, 200);
	EXPECT_EQ(end(1000)->disks.items[0]->busy_ns, MS(900));
	EXPECT_EQ(report->result->inferred_lost, 0);
}

TEST(two_switches_out_prove_a_switch_in)
{
	for (u64 features = 0; features <= KI_FILTER_TASK; features++) {
		begin(features);
		start(0, 0, 10);
		leave(at(2, 0, 10), ASLEEP, 0);
		leave(at(7, 0, 10), ASLEEP, 0);
		EXPECT_EQ(end(10)->inferred_lost, 1);
		EXPECT_BOOKS(task(0), 2, 0, 3, 5);
	}
}

TEST(a_task_whose_last_switch_is_missing_does_not_run_for_ever)
{
	begin(KI_FILTER_TASK);
	start(0, 0, 10);
	ki_build_hardclock(builder, at(10, 0, 10), KI_USER_MODE, NULL);
	end(1000);
	EXPECT_BOOKS(task(0), 10, 0, 0, 990);
}

/* Task 10 asks for a flush that takes 217 ms. A worker issues it, which a filter leaves out. */
static void flush(u64 features)
{
	begin(features);
	start(0, 0, 10);
	issue(1, 10, 0);
	complete(21, 0, 1);
	leave(at(30, 0, 10), BLOCKED, features ? 0 : 99);
	if (!features) {
		block(at(30, 0, 99), KI_BLOCK_RQ_ISSUE, ~0ULL, 0, FLUSH, 30);
		leave(at(30, 0, 99), ASLEEP, 0);
		block(at(247, 0, KI_INTERRUPT), KI_BLOCK_RQ_COMPLETE, ~0ULL, 0, FLUSH, 30);
	}
	block(at(247, 0, KI_INTERRUPT), KI_BLOCK_RQ_COMPLETE, 0, 0, WRITE, 30);
	start(247, 0, 10);
	end(250);
}

TEST(a_flush_is_one_operation_with_a_time_and_a_task)
{
	for (u64 features = 0; features <= KI_FILTER_TASK; features++) {
		const struct trace_tally *requests;
		const struct trace_disk *disk;

		flush(features);
		disk = report->result->disks.items[0];
		EXPECT_EQ(disk->ops[TRACE_WRITE].count, 1);
		EXPECT_EQ(disk->ops[TRACE_FLUSH].count, 1);
		EXPECT_EQ(disk->ops[TRACE_FLUSH].service.total, MS(217));
		EXPECT_EQ(disk->busy_ns, MS(237));
		EXPECT_EQ(report->result->inferred_lost, 0);
		requests = task(0)->tallies[TALLY_DISK];
		EXPECT(requests->count == 2 && requests->flushes == 1 && requests->io.writes == 1);
		EXPECT_EQ(requests->max_ns, MS(217));
	}
}

static u64 queued_behind(const struct trace_task *waiter, s32 tid)
{
	tally_for_each(waiter->tallies[TALLY_RIVAL], rival)
		if (rival->of.task->tid == tid)
			return rival->total_ns;
	return 0;
}

TEST(each_rival_gets_the_time_that_it_ran)
{
	begin(0);
	start(0, 0, 10);
	leave(at(1, 0, 10), ASLEEP, 11);
	ki_build_wakeup(builder, at(5, 0, KI_INTERRUPT), 10, 0);
	leave(at(45, 0, 11), PREEMPTED, 12);
	leave(at(46, 0, 12), ASLEEP, 10);
	end(50);
	EXPECT_EQ(queued_behind(task(0), 11), MS(40));
	EXPECT_EQ(queued_behind(task(0), 12), MS(1));
}

TEST(so_it_does_among_a_thousand_slices)
{
	begin(0);
	start(0, 0, 10);
	leave(at(0, 0, 10), PREEMPTED, 11);
	leave(at(750, 0, 11), ASLEEP, 12);
	for (int i = 1; i < 1000; i++)
		leave(at(750 + i * 0.25, 0, 13 - i % 2), PREEMPTED, 12 + i % 2);
	leave(at(1000, 0, 13), ASLEEP, 10);
	end(1000);
	EXPECT_EQ(queued_behind(task(0), 11), MS(750));
	EXPECT_EQ(queued_behind(task(0), 12) + queued_behind(task(0), 13), MS(250));
}

TEST(a_filtered_trace_blames_no_rival_that_it_did_not_see_throughout)
{
	begin(KI_FILTER_TASK);
	start(0, 0, 10);
	leave(at(1, 0, 10), PREEMPTED, 11);
	leave(at(46, 0, 12), ASLEEP, 10);
	end(50);
	EXPECT_EQ(queued_behind(task(0), 11) + queued_behind(task(0), 12), 0);
	EXPECT_EQ(queued_behind(task(0), 0), MS(45));
}

/* Thread 11 of process 10 calls execve. With `late`, the first thread's last switch comes after. */
static void exec_from_second_thread(bool late)
{
	begin(0);
	start(0, 0, 10);
	ki_build_wakeup(builder, at(0, 1, KI_INTERRUPT), 11, 1);
	leave(at(0, 1, 0), PREEMPTED, 11)->next_pid = 10;
	enter(KI_AT(TIME(1), 1, 11, 10), __NR_execve, 0, 0);
	leave(at(2, 0, 10), late ? PREEMPTED : DEAD, 0);
	ki_build_exit(builder, at(3, 1, 10), __NR_execve, 0, NULL, 0);
	if (late) {
		leave(at(4, 0, 0), PREEMPTED, 11)->next_pid = 10;
		leave(KI_AT(TIME(5), 0, 11, 10), DEAD, 0);
	}
	leave(at(8, 1, 10), ASLEEP, 0);
	end(10);
}

TEST(after_an_exec_from_a_second_thread_one_task_goes_on)
{
	for (int late = 0; late <= 1; late++) {
		exec_from_second_thread(late);
		REQUIRE(report->result->tasks.count == 2);
		EXPECT(task(0)->tid == 10 && !task(0)->dead);
		EXPECT_BOOKS(task(0), 7, late, 3 - late, 0);
		EXPECT(task(1)->dead);
		EXPECT_BOOKS(task(1), 3, 0, 0, 0);
		EXPECT_EQ(trace_tallies_count(report->result->totals[TALLY_SYSCALL]), 1);
		EXPECT_EQ(report->result->inferred_lost, 0);
	}
}

static void futex_call(double ms, double until_ms, s32 nr, u64 address, s64 ret)
{
	const struct ki_futex_waiter list[] = { { .address = 0x2000, .flags = FUTEX_PRIVATE_FLAG },
						{ .address = address,
						  .flags = FUTEX_PRIVATE_FLAG } };
	struct ki_syscall_enter *record = ki_build_enter(builder, at(ms, 0, 10), nr, list,
							 nr == __NR_futex_waitv ? sizeof(list) : 0);

	record->args[0] = nr == __NR_futex_waitv ? 0x9000 : address;
	record->args[nr == __NR_futex ? 1 : 3] = FUTEX_PRIVATE_FLAG;
	ki_build_exit(builder, at(until_ms, 0, 10), nr, ret, NULL, 0);
}

TEST(every_call_that_waits_on_a_futex_counts)
{
	const struct trace_tally *futex;

	begin(0);
	start(0, 0, 10);
	futex_call(1, 2, __NR_futex, 0x1000, 0);
	futex_call(2, 4, ki_syscall_number(false, "futex_wait"), 0x1000, -ETIMEDOUT);
	futex_call(4, 8, __NR_futex_waitv, 0x1000, 1);
	futex_call(8, 9, ki_syscall_number(false, "futex_wake"), 0x1000, 1);
	futex = end(10)->totals[TALLY_FUTEX];
	REQUIRE(futex && !futex->next);
	EXPECT(futex->of.futex->address == 0x1000 && futex->of.futex->pid == 10);
	EXPECT(futex->count == 3 && futex->errors == 1 && futex->lock.wakes == 1);
	EXPECT_EQ(futex->total_ns, MS(7));
}
