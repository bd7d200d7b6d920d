// SPDX-License-Identifier: GPL-2.0-or-later
/* Findings and views that need a machine or a program which a test cannot count on having. */
#include <glib.h>

#include "tests/unit/analysis/trace-script.h"

#define KERNEL 0xffffffff81000000ULL

static const struct trace_finding *finding(const char *kind)
{
	for (size_t i = 0; i < report->result->findings.count; i++)
		if (!strcmp(report->result->findings.items[i].kind, kind))
			return &report->result->findings.items[i];
	return NULL;
}

/* A section as CSV. It lasts until the next call. */
static const char *csv_of(const char *section, const char *list)
{
	struct trace_view view = { { TABLE_CSV, .list = list }, trace_section_bit(section) };
	static char text[1024];
	FILE *out = fmemopen(text, sizeof(text), "w");
	struct err err;

	REQUIRE(out);
	REQUIRE(!trace_render(out, &view, report, &err));
	fclose(out);
	return text;
}

/* Task 10 spends `ms` of every 100 in a function of the kernel, and the rest in its own code. */
static void spend(const char *function, int ms, s64 state)
{
	const u64 stack[] = { KI_STACK_KERNEL, KERNEL + 0x10, KERNEL + 0x110, KERNEL + 0x210, 0 };
	g_autofree char *names =
		g_strdup_printf("%llx T %s\n%llx T _raw_spin_lock\n%llx T taker\n%llx T _etext\n",
				KERNEL, function, KERNEL + 0x100, KERNEL + 0x200, KERNEL + 0x300);

	begin(0);
	ki_builder_side_file(builder, "kallsyms", names);
	start(0, 0, 10);
	for (int from = 0; from < 1000; from += 100) {
		if (state) {
			ki_build_switch(builder, at(from + 1, 0, 10), "task", state, 0, stack)
				->total_vm = 1;
			start(from + 1 + ms, 0, 10);
		}
		for (int tick = state ? ms + 5 : 5; tick < 100; tick += 10)
			ki_build_hardclock(builder, at(from + tick, 0, 10), 0,
					   tick < ms ? stack : NULL);
	}
	end(1000);
}

TEST(costs_are_known_by_the_kernels_functions)
{
	static const struct {
		const char *function, *kind;
		s64 state;
	} cases[] = {
		{ "try_to_free_pages", "reclaim" },
		{ "try_to_free_mem_cgroup_pages", "reclaim", BLOCKED },
		{ "try_to_compact_pages", "compaction" },
		{ "balance_dirty_pages.isra.0", "dirty_throttle", BLOCKED },
		{ "ext4_sync_file", "fsync", BLOCKED },
		{ "do_numa_page", "numa_balancing" },
		{ "read_hpet", "clocksource" },
		{ "napi_busy_loop", "busy_poll" },
		{ "kstat_irqs_usr", "proc_stat" },
		{ "kvm_mmu_page_fault", "kvm_faults" },
		{ "rwsem_down_write_slowpath", "kernel_lock", BLOCKED },
		{ "native_queued_spin_lock_slowpath", "kernel_lock" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		spend(cases[i].function, 2, cases[i].state);
		EXPECT_EQ(report->result->findings.count, 0);
		spend(cases[i].function, 50, cases[i].state);
		REQUIRE(finding(cases[i].kind));
		EXPECT(finding(cases[i].kind)->cost_ns - MS(490) < MS(20));
	}
	EXPECT_HAS(finding("kernel_lock")->text, "mostly in taker");
	spend("__mutex_lock", 50, ASLEEP);
	EXPECT_EQ(report->result->findings.count, 0);
}

static void leave_as(double ms, s32 tid, const char *comm)
{
	ki_build_switch(builder, at(ms, 0, tid), comm, ASLEEP, 0, NULL)->total_vm = 1;
}

static void hand_over(double ms, s32 tid, const char *comm, s32 next)
{
	ki_build_wakeup(builder, at(ms, 0, tid), next, 0);
	leave_as(ms, tid, comm);
	leave(at(ms, 0, 0), PREEMPTED, next);
}

/* Ten times, the program asks the VM thread for a collection, and that waits for a worker. */
static void collect(double ms)
{
	begin(0);
	start(0, 0, 10);
	hand_over(1, 10, "java", 11);
	hand_over(1, 11, "VM Thread", 12);
	hand_over(1, 12, "GC Thread#0", 10);
	for (int from = 10; from < 1000; from += 100) {
		hand_over(from, 10, "java", 11);
		hand_over(from + 1, 11, "VM Thread", 12);
		hand_over(from + ms - 1, 12, "GC Thread#0", 11);
		hand_over(from + ms, 11, "VM Thread", 10);
	}
	end(1000);
}

TEST(a_pause_includes_the_wait_for_the_collectors_workers)
{
	collect(3);
	EXPECT(!finding("jvm_pause"));
	collect(30);
	REQUIRE(finding("jvm_pause"));
	EXPECT_EQ(task(1)->pauses.max_ns, MS(30));
	EXPECT_EQ(task(1)->pauses.count, 10);
	EXPECT_EQ(finding("jvm_pause")->cost_ns, MS(300));
}

/* Task 10 runs for a second, and task 11 beside it for a while. */
static void run_beside(int ms, const char *cpuinfo)
{
	begin(KI_FILTER_FAMILY);
	ki_builder_side_file(builder, "cpuinfo", cpuinfo);
	start(0, 0, 10);
	start(0, 1, 11);
	for (int tick = 0; tick < 1000; tick += 10)
		ki_build_hardclock(builder, at(tick, 0, 10), 0, NULL);
	leave(at(ms, 1, 11), ASLEEP, 0);
	end(1000);
}

TEST(a_stretch_is_serial_only_in_a_program_that_is_parallel_too)
{
	run_beside(405, "");
	REQUIRE(finding("serial"));
	EXPECT_EQ(report->result->serial.start, TIME(410));
	EXPECT_EQ(report->result->width, 2);
	run_beside(25, "");
	EXPECT(!finding("serial"));
	run_beside(905, "");
	EXPECT(!finding("serial"));
}

#define CPUINFO(package)                                     \
	"processor\t: 0\nphysical id\t: 0\ncore id\t: 0\n\n" \
	"processor\t: 1\nphysical id\t: " package "\ncore id\t: 0\n"

TEST(threads_of_one_core_share_it_and_those_of_two_packages_do_not)
{
	run_beside(400, CPUINFO("0"));
	EXPECT_HAS(csv_of("topology", "cores"), "\n0,0,0-1,1400000000,0,0,800000000");
	run_beside(400, CPUINFO("1"));
	EXPECT_HAS(csv_of("topology", "cores"), "\n1,0,1,400000000,0,0,0");
}

TEST(a_migration_between_nodes_is_counted)
{
	begin(0);
	ki_builder_side_file(builder, "mpsched", "Domain Processors\n0 0 2\n1 1\n");
	for (int cpu = 0; cpu < 4; cpu++) {
		start(2 * cpu, cpu % 3, 10);
		leave(at(2 * cpu + 1, cpu % 3, 10), ASLEEP, 0);
	}
	end(8);
	EXPECT_HAS(csv_of("topology", "nodes"), "\n0,\"0,2\",3000000,0,0,0,2,1");
}

TEST(a_volume_has_the_requests_of_the_disks_below_it)
{
	begin(0);
	ki_builder_side_file(builder, "ll_R_dev_all",
			     "/dev:\nbrw------- 1 root root 8, 0 Jan 1 00:00 sda\n"
			     "brw------- 1 root root 253, 0 Jan 1 00:00 dm-0\n"
			     "brw------- 1 root root 253, 1 Jan 1 00:00 dm-1\n\n/dev/mapper:\n"
			     "lrwxrwxrwx 1 root root 7 Jan 1 00:00 paths -> ../dm-0\n"
			     "lrwxrwxrwx 1 root root 7 Jan 1 00:00 home -> ../dm-1\n");
	ki_builder_side_file(builder, "multipath-l",
			     "paths (36001) dm-0 VENDOR,MODEL\nsize=1.0G features='0'\n"
			     "`-+- policy='round-robin 0' prio=0 status=active\n"
			     "  `- 1:0:0:1 sda 8:0 active undef running\n");
	ki_builder_side_file(builder, "volumes", "253:1 8:0\n");
	ki_build_block(builder, at(1, 0, 10), KI_BLOCK_RQ_ISSUE, DISK, 8, 4096, 0);
	ki_build_block(builder, at(2, 0, 10), KI_BLOCK_RQ_COMPLETE, DISK, 8, 4096, 0);
	end(3);
	EXPECT_HAS(csv_of("volumes", "volumes"), "253:1,/dev/mapper/home,");
	EXPECT_HAS(csv_of("volumes", "volumes.disks"), "253:0,8:0,/dev/sda,1,4096");
	EXPECT_HAS(csv_of("volumes", "volumes.disks"), "253:1,8:0,/dev/sda,1,4096");
}

static void wait_once(double ms)
{
	begin(0);
	start(0, 0, 10);
	ki_build_wakeup(builder, at(1, 0, 10), 11, 0);
	leave(at(1 + ms, 0, 10), ASLEEP, 11);
	leave(at(2 + ms, 0, 11), ASLEEP, 0);
	end(1000);
}

TEST(one_long_wait_for_a_cpu_is_a_finding)
{
	wait_once(150);
	EXPECT(finding("runq_delay"));
	wait_once(60);
	EXPECT(!finding("runq_delay"));
}

static void poll_often(bool then_read)
{
	begin(0);
	for (int i = 0; i < 10000; i++) {
		enter(at(i * 0.1, 0, 10), __NR_epoll_wait, 3, 0);
		ki_build_exit(builder, at(i * 0.1 + 0.05, 0, 10), __NR_epoll_wait, 0, NULL, 0);
		if (then_read)
			call(at(i * 0.1 + 0.06, 0, 10), __NR_read, 4, 0, 1);
	}
	end(1000);
}

TEST(polling_is_a_finding_and_a_busy_event_loop_is_not)
{
	poll_often(false);
	EXPECT(finding("polling"));
	poll_often(true);
	EXPECT(!finding("polling"));
}

static void requeue(int one_in)
{
	begin(0);
	for (int i = 0; i < 200; i++) {
		u64 sector = 8ULL * i;

		ki_build_block(builder, at(i * 5, 0, 10), KI_BLOCK_RQ_INSERT, DISK, sector, 4096,
			       0);
		if (i % one_in == 0)
			ki_build_block(builder, at(i * 5 + 1, 0, 10), KI_BLOCK_RQ_REQUEUE, DISK,
				       sector, 4096, 0);
		ki_build_block(builder, at(i * 5 + 3, 0, 10), KI_BLOCK_RQ_ISSUE, DISK, sector, 4096,
			       0);
		ki_build_block(builder, at(i * 5 + 4, 0, 10), KI_BLOCK_RQ_COMPLETE, DISK, sector,
			       4096, 0);
	}
	end(1000);
}

TEST(many_requeues_are_a_finding)
{
	requeue(1);
	EXPECT(finding("requeues"));
	requeue(10);
	EXPECT(!finding("requeues"));
}
