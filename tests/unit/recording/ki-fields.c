/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stddef.h>
#include <string.h>

#include <liki.h>

#include "recording/ki/check.h"
#include "recording/ki/kernel.h"
#include "recording/ki/names.h"
#include "recording/ki/record.h"
#include "recording/ki/syscalls.h"
#include "recording/ki/types.h"
#include "tests/support/inputs.h"
#include "tests/support/ki_builder.h"
#include "tests/unit/unit.h"

TEST(type_names_go_both_ways)
{
	struct err err;
	u64 mask;

	for (u32 type = 1; type < KI_NR_TYPES; type++)
		EXPECT(!ki_types_parse("--trace", ki_type_name(type), &mask, &err) &&
		       mask == KI_BIT(type));
	EXPECT(!ki_types_parse("--trace", "Default, mm_page_free", &mask, &err));
	EXPECT_EQ(mask & KI_LIKI_TYPES, KI_DEFAULT_TYPES | KI_BIT(KI_MM_PAGE_FREE));
	EXPECT_EQ(ki_types_parse("--trace", "sched_swich", &mask, &err), -EINVAL);
	EXPECT_HAS(err.message, "'sched_switch'");
	EXPECT_EQ(ki_types_parse("--trace", ",", &mask, &err), -EINVAL);
}

TEST(system_calls_of_both_abis)
{
	char buf[24];

	EXPECT_STR(ki_syscall_name(buf, false, 20), "writev");
	EXPECT_STR(ki_syscall_name(buf, true, 20), "getpid");
	EXPECT_STR(ki_syscall_name(buf, false, 1000), "syscall_1000");
	EXPECT_EQ(ki_syscall_number(false, "mmap2"), -1);
	EXPECT_EQ(ki_syscall_role(true, ki_syscall_number(true, "mmap2")), KI_ROLE_MAP);
	EXPECT_EQ(ki_syscall_role(false, -1), KI_ROLE_NONE);
	EXPECT_EQ(ki_copy_arguments(false, ki_syscall_number(false, "sendfile")).from, 1);
	EXPECT_EQ(ki_copy_arguments(true, ki_syscall_number(true, "splice")).to, 2);
	EXPECT_STR(ki_errno_name(516), "ERESTART_RESTARTBLOCK");
	for (int i = 0; i < 2 * KI_SYSCALL_LIMIT; i++) {
		const struct ki_syscall *call = ki_syscall(i % 2, i / 2);
		int count = 0;

		for (const char *at = call ? call->args : NULL; at && (at = strchr(at, ':'));
		     at++, count++)
			EXPECT(at[1] && (!at[2] || at[2] == ' '));
		EXPECT(count <= 6);
		if (call && call->role >= KI_ROLE_READ && call->role <= KI_ROLE_VMSPLICE)
			EXPECT(call->appendage >= KI_APPEND_IDENTITY);
		if (call && strstr(call->name, "futex"))
			EXPECT(ki_role_is_futex(call->role));
	}
}

TEST(raw_words_follow_the_kernel)
{
	u32 modern = ki_kernel_parse("6.1.0-59-amd64"), old = ki_kernel_parse("3.10.0-1160.el7");

	EXPECT_EQ(ki_task_state(modern, 0x80), KI_TASK_DEAD);
	EXPECT_EQ(ki_task_state(modern, 0x102), KI_TASK_BLOCKED);
	EXPECT_EQ(ki_task_state(modern, 0x402), KI_TASK_IDLE);
	EXPECT_EQ(ki_task_state(modern, 0x2001), KI_TASK_SLEEPING);
	EXPECT_EQ(ki_task_state(old, 0x40), KI_TASK_DEAD);
	EXPECT_EQ(ki_task_state(old, 0x82), KI_TASK_BLOCKED);
	EXPECT_EQ(ki_block_op(modern, 0x40002), KI_OP_FLUSH);
	EXPECT_EQ(ki_block_op(KI_KERNEL(4, 9), 1ULL << 61), KI_OP_WRITE);
	EXPECT_EQ(ki_block_op(old, 0x11), KI_OP_WRITE);
	EXPECT_STR(ki_block_flag_name(modern, 17), "FUA");
	EXPECT_STR(ki_block_flag_name(modern, 23), "POLLED");
	EXPECT(!ki_block_flag_name(KI_KERNEL(5, 18), 23));
	EXPECT_STR(ki_block_flag_name(KI_KERNEL(5, 19), 23), "POLLED");
	EXPECT_STR(ki_block_flag_name(KI_KERNEL(6, 3), 23), "POLLED");
	EXPECT_STR(ki_block_flag_name(KI_KERNEL(6, 4), 22), "POLLED");
	EXPECT_STR(ki_block_flag_name(old, 4), "SYNC");
	EXPECT(!ki_block_flag_name(modern, 0));
}

static void expect_endpoint(struct ki_builder *builder, const char *call, const char *bytes,
			    size_t size, const char *want)
{
	char local[KI_ADDRESS_TEXT_SIZE], remote[KI_ADDRESS_TEXT_SIZE], got[300];
	int nr = ki_syscall_number(false, call);
	struct ki_endpoint endpoint;

	REQUIRE(ki_exit_endpoint(ki_build_exit(builder, KI_AT(1, 0, 7), nr, 1, bytes, size),
				 &endpoint));
	snprintf(got, sizeof(got), "%s %s %d %llu", ki_address_format(local, &endpoint.local),
		 ki_address_format(remote, &endpoint.remote), endpoint.socket_type, endpoint.bytes);
	EXPECT_STR(got, want);
}

#define BYTES(text) text, sizeof(text) - 1
#define INET "\2\0\0\120\177\0\0\1\0\0\0\0\0\0\0\0"
#define INET6 "\12\0\0\120\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0"

TEST(socket_addresses)
{
	struct ki_builder *builder = ki_builder_new("t");

	expect_endpoint(builder, "read", BYTES(INET6 INET6 "\2\0"), "[::1]:80 [::1]:80 2 0");
	expect_endpoint(builder, "sendmmsg", BYTES("\11\0\0\0\0\0\0\0" INET INET),
			"127.0.0.1:80 127.0.0.1:80 0 9");
	expect_endpoint(builder, "write", BYTES("\1\0\1\0\1\0"), "unix unix 1 0");
	expect_endpoint(builder, "write", BYTES("\1\0\1\0/run/x\0\5\0"), "unix /run/x 5 0");
	expect_endpoint(builder, "write", BYTES("\1\0\0bus\1\0\1\0"), "@bus unix 1 0");
	expect_endpoint(builder, "recvfrom", BYTES(INET "\12\0"), "127.0.0.1:80 ? 0 0");
	ki_builder_finish(builder);
}

TEST(stacks_lose_their_markers)
{
	static const u64 words[] = { KI_STACK_KERNEL, 1, 2, KI_STACK_END, KI_STACK_USER, 3,
				     KI_STACK_END,    0 };
	struct ki_builder *builder = ki_builder_new("t");
	struct ki_stack stack =
		ki_record_stack(&ki_build_hardclock(builder, KI_AT(1), 0, words)->h);

	EXPECT(stack.nr_kernel == 2 && stack.kernel[1] == 2 && stack.nr_user == 1 &&
	       stack.user[0] == 3);
	stack = ki_record_stack(&ki_build_hardclock(builder, KI_AT(1), 0, words + 4)->h);
	EXPECT(!stack.nr_kernel && stack.nr_user == 1);
	ki_builder_finish(builder);
}

static struct ki_names *load_side_files(void)
{
	static const char *const texts[][2] = {
		{ "uname-a", "\xef\xbb\xbfLinux h 4.9.0-1 #1 x86_64\r\n" },
		{ "ps-eLf", "UID PID PPID LWP C NLWP STIME TTY TIME CMD\r\n"
			    "www 10 1 11 0 2 08:46 ? 00:00:02 /usr/bin/web -c a/b\r\n"
			    "root 7 2 7 0 1 08:46 ? 00:00:00 [kworker/0:0]\r\n" },
		{ "lsof", "COMMAND PID USER FD TYPE DEVICE SIZE/OFF NODE NAME\r\n"
			  "web      10 www  3w  REG    8,1       10   42 /var/my log\r\n"
			  "web      10 www  4u IPv4   7936      0t0  TCP *:80 (LISTEN)\r\n"
			  "web      10 www  5r  REG    8,1    43 /no/size\r\n" },
		{ "files", "200 8:1 50 /second\\012line\n100 8:1 50 /first\n" },
		{ "ll_R_dev_all",
		  "/dev:\r\nbrw-rw---- 1 root disk 8,  16 Dec 25 08:47 sdb\r\n"
		  "brw-rw---- 1 root disk 253, 0 Dec 25 08:47 dm-0\r\n\r\n/dev/mapper:\r\n"
		  "lrwxrwxrwx 1 root root 7 Dec 25 08:47 vg-root -> ../dm-0\r\n" },
		{ "proc_cgroup",
		  "/proc/10/cgroup\r\n3:cpu,cpuacct:/docker/0123456789abcdef\r\n0::/other\r\n"
		  "/proc/12/cgroup\r\n0::/a.slice\r\n" },
		{ "docker_ps",
		  "CONTAINER ID IMAGE NAMES\r\n0123456789ab  nginx  \"run it\"  front\r\n" },
		{ "pci", "disk 8:16 0000:00:04.0 A disk\nirq 24 0000:00:05.0 A card\n" },
		{ "cpuinfo", "processor\t: 1\r\ncore id\t\t: 4\r\n\r\nprocessor\t: 5\r\n" },
		{ "mpsched", "Domain Processors\r\n   2     0 1 \r\n" },
	};
	struct ki_builder *builder = ki_builder_new("t");

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		ki_builder_side_file(builder, texts[i][0], texts[i][1]);
	ki_build_wakeup(builder, KI_AT(1), 1, 0);
	ki_builder_finish(builder);
	return ki_names_load(test_recording("t"));
}

TEST(side_files_with_crlf)
{
	__cleanup(cleanup_ki_names) struct ki_names *names = load_side_files();
	const struct ki_cpu_place *place = ki_names_cpu(names, 1);
	u32 dev = KI_DEV(8, 1);

	REQUIRE(ki_names_task(names, 11) && ki_names_task(names, 7) && ki_names_fd(names, 10, 4) &&
		place);
	EXPECT_EQ(ki_names_kernel(names), KI_KERNEL(4, 9));
	EXPECT_STR(ki_names_task(names, 11)->name, "web");
	EXPECT_STR(ki_names_task(names, 7)->name, "kworker/0:0");
	EXPECT_STR(ki_names_fd(names, 10, 4)->name, "*:80 (LISTEN)");
	EXPECT_STR(ki_names_inode(names, dev, 42, 1), "/var/my log");
	EXPECT_STR(ki_names_inode(names, dev, 43, 1), "/no/size");
	EXPECT_STR(ki_names_inode(names, dev, 50, 199), "/first");
	EXPECT_STR(ki_names_inode(names, dev, 50, 200), "/second\nline");
	ki_names_add_inode(names, dev, 45, 300, "/live");
	EXPECT_STR(ki_names_inode(names, dev, 45, 1), "/live");
	EXPECT(!ki_names_inode(names, dev, 44, 1));
	EXPECT_STR(ki_names_disk(names, KI_DEV(253, 0)), "/dev/mapper/vg-root");
	EXPECT(ki_names_find_disk(names, "sdb", &dev) && dev == KI_DEV(8, 16));
	EXPECT_STR(ki_names_disk_pci(names, dev), "0000:00:04.0 A disk");
	EXPECT_STR(ki_names_irq_pci(names, 24), "0000:00:05.0 A card");
	EXPECT_STR(ki_names_cgroup(names, 12), "/a.slice");
	EXPECT_STR(ki_names_container(names, ki_names_cgroup(names, 10)), "front");
	EXPECT_EQ(place->node, 2);
	EXPECT(ki_names_cpu(names, 5) && ki_names_cpu(names, 5)->node == -1);
	EXPECT(!ki_names_cpu(names, 4));
}

#define SAME_SIZE(type, name) EXPECT_EQ(TRACE_SIZE(name##_t), ki_types[TT_##type].size)
#define SAME_PLACE(name, field, ours, our_field) \
	EXPECT_EQ(offsetof(name##_t, field), offsetof(struct ours, our_field))

TEST(the_public_header_has_the_same_layouts)
{
	SAME_SIZE(SCHED_SWITCH, sched_switch);
	SAME_SIZE(SCHED_WAKEUP, sched_wakeup);
	SAME_SIZE(SCHED_MIGRATE_TASK, sched_migrate_task);
	SAME_SIZE(BLOCK_RQ_INSERT, block_rq_insert);
	SAME_SIZE(BLOCK_RQ_ISSUE, block_rq_issue);
	SAME_SIZE(BLOCK_RQ_COMPLETE, block_rq_complete);
	SAME_SIZE(BLOCK_RQ_ABORT, block_rq_abort);
	SAME_SIZE(BLOCK_RQ_REQUEUE, block_rq_requeue);
	SAME_SIZE(HARDCLOCK, hardclock);
	SAME_SIZE(SYSCALL_ENTER, syscall_enter);
	SAME_SIZE(SYSCALL_EXIT, syscall_exit);
	SAME_SIZE(POWER_START, power_start);
	SAME_SIZE(POWER_END, power_end);
	SAME_SIZE(POWER_FREQ, power_freq);
	SAME_SIZE(IRQ_HANDLER_ENTRY, irq_handler_entry);
	SAME_SIZE(IRQ_HANDLER_EXIT, irq_handler_exit);
	SAME_SIZE(SOFTIRQ_ENTRY, softirq_entry);
	SAME_SIZE(SOFTIRQ_EXIT, softirq_exit);
	SAME_SIZE(SOFTIRQ_RAISE, softirq_raise);
	SAME_SIZE(SCSI_DISPATCH_CMD_START, scsi_dispatch_cmd_start);
	SAME_SIZE(SCSI_DISPATCH_CMD_DONE, scsi_dispatch_cmd_done);
	SAME_SIZE(LISTEN_OVERFLOW, listen_overflow);
	SAME_SIZE(STARTUP, startup);
	SAME_SIZE(FILEMAP_FAULT, filemap_fault);
	SAME_SIZE(WORKQUEUE_ENQUEUE, workqueue_enqueue);
	SAME_SIZE(WORKQUEUE_EXECUTE, workqueue_execute);
	SAME_SIZE(TASKLET_ENQUEUE, tasklet_enqueue);
	SAME_SIZE(CACHE_INSERT, cache_insert);
	SAME_SIZE(CACHE_EVICT, cache_evict);
	SAME_SIZE(MM_PAGE_ALLOC, mm_page_alloc);
	SAME_SIZE(MM_PAGE_FREE, mm_page_free);
	SAME_PLACE(common, tgid, ki_header, pid);
	SAME_PLACE(sched_switch, total_vm, ki_switch, total_vm);
	SAME_PLACE(block_rq_complete, bytes, ki_block_complete, size.bytes);
	SAME_PLACE(cache_insert, i_ino, ki_cache_insert, inode);
	SAME_PLACE(scsi_dispatch_cmd_done, cmnd, ki_scsi_done, cmnd);
	SAME_PLACE(fileaddr, dev, ki_file_id, dev);
	SAME_PLACE(iocbsum, aio_nbytes, ki_iocb, nbytes);
	SAME_PLACE(info, sync_time, ki_chunk, sync_time);
}

TEST(the_public_macros_take_expressions)
{
	EXPECT_EQ(TT_BITMASK_DEFAULT_TRACES,
		  KI_DEFAULT_TYPES & ~(KI_BIT(KI_STARTUP) | KI_BIT(KI_BLOCK_RQ_ABORT)));
	EXPECT_EQ(TT_BITMASK_ALL_TRACES >> TT_NUM_USER_PROBES, 0);
	EXPECT_EQ(TT_BIT(1 | 2), 8);
	EXPECT(!TRACE_ENABLED_IN(3, 1 | 2));
	EXPECT_EQ(TRACE_ROUNDUP(8 | 1), 16);
	EXPECT_EQ(112 / MSRSZ, 2);
	EXPECT(PREEMPT_VAL(0x20301) == 1 && SOFTIRQ_VAL(0x20301) == 3 &&
	       HARDIRQ_VAL(0x20301) == 2 && !NMI_BIT(0x20301));
}
