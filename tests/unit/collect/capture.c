// SPDX-License-Identifier: GPL-2.0-or-later
/* The record fillers and the ring, on a made-up kernel. */
#include "tests/unit/collect/mock_kernel.h"
#include "tests/unit/unit.h"

#define NR_READ 0
#define NR_POLL 7
#define NR_SELECT 23
#define NR_GETPPID 110
#define NR_OPENAT 257
#define NR32_NEWSELECT 142
#define IN_HARD_INTERRUPT 0x10000

static struct capture_state state;
static u64 ring_memory[TRACE_RING_BYTES(MOCK_RING_SIZE) / sizeof(u64)];
static const struct capture c[1] = { { &state, (struct ring *)ring_memory } };
static struct mm_struct mm = { .total_vm = 500, .rss_stat[0].count = 40 };
static struct task_struct alice, bob, idle;
static struct css_set no_cgroup;

/* The ring starts dirty, as it is after a lap, and its positions are about to wrap. */
static void boot(u32 flags)
{
	memset(&state, 0, sizeof(state));
	memset(ring_memory, 0xa5, sizeof(ring_memory));
	*c->ring = (struct ring){ .key = 0x1234, .head = -64U, .tail = -64U };
	state.config = (struct trace_config){ .types = ~KI_BIT(KI_TASK_EXEC), .flags = flags };
	alice = (struct task_struct){
		.pid = 11, .tgid = 10, .comm = "alice", .mm = &mm, .prio = 120
	};
	bob = (struct task_struct){ .pid = 20, .tgid = 20, .comm = "bob", .mm = &mm, .__state = 1 };
	idle = (struct task_struct){ .comm = "swapper/0" };
	alice.cgroups = bob.cgroups = idle.cgroups = &no_cgroup;
	mock = (struct mock_kernel){ .current = &alice, .kernel_frames = 2, .user_frames = 3 };
}

static const void *next_record(void)
{
	const struct ring_record *record =
		ring_peek(c->ring, MOCK_RING_SIZE, 0x1234, c->ring->tail);

	if (record)
		ring_release(c->ring, c->ring->tail + record->span);
	return record;
}

static const void *expect_record(u32 type, u32 length)
{
	const struct ring_record *record = next_record();

	REQUIRE(record);
	EXPECT_EQ(record->type, type);
	EXPECT_EQ(record->length, length);
	return record;
}

static int count_records(void)
{
	int count = 0;

	while (next_record())
		count++;
	return count;
}

static void enter(long nr, struct pt_regs regs)
{
	mock.regs = regs;
	mock.regs.orig_ax = nr;
	capture_syscall_enter(c, &mock.regs, nr);
}

static int count_getppid(struct task_struct *task)
{
	mock.current = task;
	enter(NR_GETPPID, (struct pt_regs){});
	return count_records();
}

static void softirq(void)
{
	capture_vector(c, KI_SOFTIRQ_ENTRY, 3, 0);
}

TEST(an_interrupted_writer_keeps_the_times_in_order)
{
	const struct ring_record *first, *second;

	boot(0);
	mock.interrupt = softirq;
	enter(NR_GETPPID, (struct pt_regs){});
	first = expect_record(KI_SOFTIRQ_ENTRY, sizeof(struct ki_vector));
	second = expect_record(KI_SYSCALL_ENTER, sizeof(struct ki_syscall_enter));
	EXPECT(first->time < second->time);
}

TEST(an_unfinished_record_holds_back_those_after_it)
{
	struct ring_slot slot;

	boot(0);
	REQUIRE(record_begin(c, &slot, KI_HARDCLOCK, (struct task_ids){}, 512));
	softirq();
	EXPECT(!next_record());
	record_end(c, &slot, 64);
	expect_record(KI_HARDCLOCK, 64);
	expect_record(KI_SOFTIRQ_ENTRY, sizeof(struct ki_vector));
}

TEST(a_full_ring_counts_what_it_drops)
{
	const int fit = MOCK_RING_SIZE / sizeof(struct ki_vector);
	const struct ring_record *after;

	boot(0);
	for (int i = 0; i < 1000; i++)
		softirq();
	EXPECT_EQ(count_records(), fit);
	EXPECT_EQ(mock.wakes, 8);
	softirq();
	after = expect_record(KI_SOFTIRQ_ENTRY, sizeof(struct ki_vector));
	EXPECT_EQ(after->lost, 1000 - fit);
}

TEST(a_switch_has_both_stacks_and_then_the_counters)
{
	const u64 stack[] = { KI_STACK_KERNEL, 0x1000, 0x1001, KI_STACK_USER,
			      0x2000,	       0x2001, 0x2002, 1 };
	const struct ki_switch *r;

	boot(TRACE_MSR);
	mock.current = &bob;
	capture_switch(c, false, &bob, &alice, bob.__state);
	r = expect_record(KI_SCHED_SWITCH, sizeof(*r) + 7 * sizeof(u64) + sizeof(struct ki_msr));
	EXPECT(!memcmp(r->stack, stack, sizeof(stack)));
	EXPECT(!memcmp(r->prev_comm, (char[KI_COMM_LEN]){ "bob" }, KI_COMM_LEN));
	EXPECT(r->prev_state == 1 && r->next_tid == 11 && r->next_pid == 10 && r->total_rss == 40);

	mock.kernel_frames = mock.user_frames = 1000;
	capture_switch(c, true, &bob, &alice, bob.__state);
	r = expect_record(KI_SCHED_SWITCH,
			  sizeof(*r) + CAPTURE_STACK_BYTES + sizeof(struct ki_msr));
	EXPECT_EQ(r->prev_state, 0);
}

TEST(a_switch_has_the_state_that_the_scheduler_acted_on)
{
	const u32 uninterruptible = 0x2, waking = 0x200;
	const struct ki_switch *r;

	boot(0);
	bob.__state = waking;
	capture_switch(c, false, &bob, &alice, uninterruptible);
	REQUIRE(r = next_record());
	EXPECT_EQ(r->prev_state, uninterruptible);

	/* A pending signal kept it awake. */
	bob.__state = 0;
	capture_switch(c, false, &bob, &alice, 1);
	REQUIRE(r = next_record());
	EXPECT_EQ(r->prev_state, 0);
}

TEST(throttling_leaves_out_stacks_but_no_record)
{
	int stacks = 0;

	boot(0);
	state.config.stack_interval = 10;
	for (int i = 0; i < 100; i++) {
		const struct ki_switch *r;

		capture_switch(c, false, &alice, &bob, alice.__state);
		r = next_record();
		REQUIRE(r);
		stacks += !!r->depth;
	}
	EXPECT_EQ(stacks, 10);
}

TEST(a_filter_shows_the_waker_but_does_not_describe_it)
{
	const struct ki_wakeup *wakeup;
	const struct ki_switch *r;

	boot(TRACE_BY_TASK);
	state.marks[11] = TRACE_MARK_THREAD;
	mock.current = &bob;
	capture_wakeup(c, &alice);
	wakeup = expect_record(KI_SCHED_WAKEUP, sizeof(*wakeup));
	EXPECT(wakeup->h.tid == 20 && wakeup->target_tid == 11);
	capture_switch(c, false, &bob, &alice, bob.__state);
	r = expect_record(KI_SCHED_SWITCH, sizeof(*r));
	EXPECT(!r->prev_comm[0] && !r->total_vm && r->syscall == -1);

	capture_switch(c, false, &bob, &idle, bob.__state);
	EXPECT_EQ(count_getppid(&bob), 0);
	mock.preempt_count = IN_HARD_INTERRUPT;
	capture_wakeup(c, &alice);
	wakeup = expect_record(KI_SCHED_WAKEUP, sizeof(*wakeup) + sizeof(struct ki_wakeup_origin));
	EXPECT_EQ(wakeup->h.tid, KI_INTERRUPT);
}

TEST(a_family_begins_at_exec_and_an_id_used_again_is_not_in_it)
{
	boot(TRACE_BY_TASK);
	state.marks[10] = TRACE_MARK_ON_EXEC;
	EXPECT_EQ(count_getppid(&alice), 0);
	capture_exec(c, &alice, alice.pid);
	EXPECT_EQ(count_getppid(&alice), 1);
	capture_fork(c, &alice, &bob);
	EXPECT_EQ(count_getppid(&bob), 1);
	capture_fork(c, &idle, &bob);
	EXPECT_EQ(count_getppid(&bob), 0);
}

TEST(filters_narrow_each_other_unless_any_will_do)
{
	struct kernfs_node nodes[] = { { 5 }, { 6 } };
	struct cgroup top = { .kn = &nodes[0] }, below = { { &top.self }, &nodes[1] };
	struct css_set inside = { &below }, outside = { &top };

	boot(TRACE_BY_CGROUP | TRACE_BY_CPU);
	alice.cgroups = &inside;
	bob.cgroups = &outside;
	state.config.cgroup = 6;
	state.config.cpus[0] = 1 << 1;
	EXPECT_EQ(count_getppid(&alice), 0);
	mock.cpu = 1;
	EXPECT_EQ(count_getppid(&alice), 1);
	EXPECT_EQ(count_getppid(&bob), 0);
	state.config.flags |= TRACE_MATCH_ANY;
	EXPECT_EQ(count_getppid(&bob), 1);

	state.config.flags = TRACE_BY_CGROUP;
	state.config.cgroup = 5;
	EXPECT_EQ(count_getppid(&alice), 1);
	state.config.ignored_syscalls[0][NR_GETPPID / 8] = 1 << NR_GETPPID % 8;
	EXPECT_EQ(count_getppid(&alice), 0);
}

TEST(ids_are_those_of_the_namespace_to_the_last_switch)
{
	struct pid_namespace ours = { { 77 } };
	struct pid pid = { 1, { [1] = { 2, &ours } } }, foreign = {};
	const struct ki_switch *r;

	boot(0);
	state.config.pid_namespace = 77;
	bob.thread_pid = &pid;
	alice.thread_pid = &foreign;
	capture_exit(c, &bob);
	bob.thread_pid = NULL;
	capture_switch(c, false, &bob, &alice, bob.__state);
	r = next_record();
	REQUIRE(r);
	EXPECT(r->h.tid == 2 && r->h.pid == 2);
	EXPECT_EQ(r->next_tid, TRACE_ID_LIMIT + 11);
}

TEST(a_request_is_followed_to_its_last_completion)
{
	struct gendisk disk = { 254, 16 };
	struct request_queue queue = { &disk };
	struct request rq = { .q = &queue, .cmd_flags = 1, .__data_len = 8192, .start_time_ns = 9 };
	const struct ki_block_complete *r;

	boot(TRACE_BY_TASK);
	state.marks[10] = TRACE_MARK_FAMILY;
	rq.bio = (struct bio *)&state;
	capture_bio(c, rq.bio);
	mock.current = &bob;
	capture_block(c, KI_BLOCK_RQ_INSERT, &rq, 0);
	expect_record(KI_BLOCK_RQ_INSERT, sizeof(struct ki_block_insert));
	capture_block(c, KI_BLOCK_RQ_ISSUE, &rq, 0);
	expect_record(KI_BLOCK_RQ_ISSUE, sizeof(struct ki_block_issue));
	capture_block(c, KI_BLOCK_RQ_COMPLETE, &rq, 4096);
	r = expect_record(KI_BLOCK_RQ_COMPLETE, sizeof(*r));
	EXPECT(r->rq.dev == KI_DEV(254, 16) && r->size.nr_sectors == 8 && r->start_time == 9);
	capture_block(c, KI_BLOCK_RQ_COMPLETE, &rq, 8192);
	capture_block(c, KI_BLOCK_RQ_ISSUE, &rq, 0);
	EXPECT_EQ(count_records(), 1);

	state.config.flags = TRACE_BY_DEV;
	state.config.dev_count = 1;
	capture_block(c, KI_BLOCK_RQ_ISSUE, &rq, 0);
	EXPECT_EQ(count_records(), 0);
	state.config.devs[0] = KI_DEV(254, 16);
	capture_block(c, KI_BLOCK_RQ_ISSUE, &rq, 0);
	EXPECT_EQ(count_records(), 1);
}

TEST(a_path_is_padded_cut_or_left_out)
{
	static char path[3000] = "/etc/hosts";
	const struct ki_syscall_enter *r;

	boot(0);
	enter(NR_OPENAT, (struct pt_regs){ .si = (unsigned long)path });
	r = expect_record(KI_SYSCALL_ENTER, sizeof(*r) + 16);
	EXPECT(!memcmp(r->appendage, path, 16));
	memset(path, 'x', sizeof(path) - 1);
	enter(NR_OPENAT, (struct pt_regs){ .si = (unsigned long)path });
	expect_record(KI_SYSCALL_ENTER, sizeof(*r) + KI_MAX_APPENDAGE);
	enter(NR_OPENAT, (struct pt_regs){ .si = 1 });
	expect_record(KI_SYSCALL_ENTER, sizeof(*r));
}

TEST(sets_are_packed_and_too_many_are_left_out)
{
	static const u8 want[24] = { [16 + 2] = 0x21, 0x02 };
	static u8 set[2048] = { 0x21, 0x02 };
	const struct ki_syscall_enter *r;

	boot(0);
	enter(NR_SELECT, (struct pt_regs){ .di = 10, .dx = (unsigned long)set });
	r = expect_record(KI_SYSCALL_ENTER, sizeof(*r) + sizeof(want));
	EXPECT(!memcmp(r->appendage, want, sizeof(want)));
	enter(NR_SELECT, (struct pt_regs){ .di = -1UL, .dx = (unsigned long)set });
	expect_record(KI_SYSCALL_ENTER, sizeof(*r));
	enter(NR_POLL, (struct pt_regs){ .di = (unsigned long)set, .si = 128 });
	expect_record(KI_SYSCALL_ENTER, sizeof(*r) + KI_MAX_APPENDAGE);
	enter(NR_POLL, (struct pt_regs){ .di = (unsigned long)set, .si = 129 });
	expect_record(KI_SYSCALL_ENTER, sizeof(*r));
}

TEST(a_32_bit_call_has_its_own_registers_and_table)
{
	const struct ki_syscall_enter *r;
	const struct ki_syscall_exit *exit;

	boot(0);
	alice.thread_info.status = TS_COMPAT;
	enter(NR32_NEWSELECT, (struct pt_regs){ .bx = 0xffff00000008 });
	r = expect_record(KI_SYSCALL_ENTER, sizeof(*r) + 24);
	EXPECT(r->is32bit && r->args[0] == 8);
	mock.regs.orig_ax = 5000;
	capture_syscall_exit(c, &mock.regs, (s32)0xf7000000);
	exit = expect_record(KI_SYSCALL_EXIT, sizeof(*exit));
	EXPECT(exit->nr == -1 && exit->ret == 0xf7000000);
}

TEST(a_file_is_named_once_and_identified_each_time)
{
	struct super_block filesystem = { KI_DEV(8, 1) };
	struct inode inode = { .i_mode = S_IFREG, .i_sb = &filesystem, .i_ino = 42 };
	struct dentry dentry = { .d_name.name = "/data" };
	struct file file = { .f_path.dentry = &dentry, .f_inode = &inode }, *open[] = { &file };
	struct fdtable table = { 1, open };
	struct files_struct files = { &table };
	const struct ki_file_id want[2] = { { KI_AF_FILE, .inode = 42, .dev = KI_DEV(8, 1) } };
	const struct ki_syscall_exit *r;

	boot(0);
	alice.files = &files;
	mock.regs.orig_ax = NR_READ;
	capture_syscall_exit(c, &mock.regs, 1);
	expect_record(TRACE_FILE_NAME, sizeof(struct trace_file_name) + 8);
	r = expect_record(KI_SYSCALL_EXIT, sizeof(*r) + 32);
	EXPECT(!memcmp(r->appendage, want, 32));
	capture_syscall_exit(c, &mock.regs, 1);
	EXPECT_EQ(count_records(), 1);
	inode.i_generation++;
	capture_syscall_exit(c, &mock.regs, 1);
	EXPECT_EQ(count_records(), 2);

	mock.regs.di = 1;
	capture_syscall_exit(c, &mock.regs, -9);
	expect_record(KI_SYSCALL_EXIT, sizeof(*r));
	alice.files = NULL;
}

TEST(a_scsi_command_runs_past_the_fixed_part)
{
	struct Scsi_Host host = { 3 };
	struct scsi_device device = { &host, .id = 1, .lun = 2 };
	struct request_queue queue = {};
	struct {
		struct request rq;
		struct scsi_cmnd cmd;
	} both = { { &queue }, { &device, .cmd_len = 10, .cmnd = { 0x28, [9] = 9 }, .result = 4 } };
	const struct ki_scsi_start *start;
	const struct ki_scsi_done *done;

	boot(0);
	capture_scsi(c, KI_SCSI_DISPATCH_CMD_START, &both.cmd);
	start = expect_record(KI_SCSI_DISPATCH_CMD_START, 88);
	EXPECT(start->host_no == 3 && start->id == 1 && start->lun == 2 && start->opcode == 0x28);
	EXPECT_EQ(((const u8 *)start)[73 + 9], 9);
	capture_scsi(c, KI_SCSI_DISPATCH_CMD_DONE, &both.cmd);
	done = expect_record(KI_SCSI_DISPATCH_CMD_DONE, 88);
	EXPECT(done->result == 4 && done->cmd_len == 10 && done->cmnd[0] == 0x28);
}

static u32 source_of_wakeup(u32 preempt_count)
{
	const struct ki_wakeup *r;

	mock.preempt_count = preempt_count;
	capture_wakeup(c, &bob);
	r = expect_record(KI_SCHED_WAKEUP, sizeof(*r) + sizeof(struct ki_wakeup_origin));
	EXPECT_EQ(((const struct ki_wakeup_origin *)(r + 1))->tid, alice.pid);
	return ((const struct ki_wakeup_origin *)(r + 1))->source;
}

TEST(a_wakeup_in_an_interrupt_says_which)
{
	const u32 in_softirq = 0x100, net_rx = 3;

	boot(0);
	state.config.types = KI_BIT(KI_SCHED_WAKEUP);
	capture_softirq_entry(c, net_rx);
	EXPECT_EQ(source_of_wakeup(in_softirq), KI_WAKE_NETWORK);
	EXPECT_EQ(source_of_wakeup(in_softirq | IN_HARD_INTERRUPT), KI_WAKE_OTHER);
	capture_timer(c, true);
	EXPECT_EQ(source_of_wakeup(in_softirq | IN_HARD_INTERRUPT), KI_WAKE_TIMER);
	capture_timer(c, false);
	EXPECT_EQ(source_of_wakeup(IN_HARD_INTERRUPT), KI_WAKE_OTHER);
}

TEST(a_chosen_thread_stays_chosen_when_it_takes_its_leaders_id)
{
	const struct ki_task_exec *r;

	boot(TRACE_BY_TASK);
	state.config.types = KI_BIT(KI_TASK_EXEC);
	state.marks[11] = TRACE_MARK_THREAD;
	alice.pid = alice.tgid;
	capture_exec(c, &alice, 11);
	r = expect_record(KI_TASK_EXEC, sizeof(*r));
	EXPECT(r->h.tid == 10 && r->old_tid == 11);
}

static u64 arrival_read_by(struct tcp_sock *tcp, u32 bytes)
{
	const struct ki_socket_transfer *r;

	tcp->copied_seq += bytes;
	capture_transfer(c, &tcp->sk, bytes, 0, true);
	r = expect_record(KI_SOCKET_TRANSFER, sizeof(*r) + 2 * ADDRESS_INET);
	EXPECT(r->socket == 42 && r->bytes == bytes && r->flags == KI_SOCKET_ACCEPTED);
	return r->arrival;
}

TEST(a_read_has_the_time_at_which_its_first_byte_came)
{
	struct inode inode = { .i_ino = 42 };
	struct file file = { .f_inode = &inode };
	struct socket socket = { .file = &file };
	struct tcp_sock tcp = { { .__sk_common.skc_family = AF_INET,
				  .sk_type = SOCK_STREAM,
				  .sk_max_ack_backlog = 128,
				  .sk_socket = &socket } };

	boot(0);
	capture_arrival(c, &tcp.sk, true);
	capture_arrival(c, &tcp.sk, true);
	EXPECT_EQ(arrival_read_by(&tcp, 4), 1);
	EXPECT_EQ(arrival_read_by(&tcp, 6), 0);

	/* The socket is closed with data unread, and its memory goes to another. */
	capture_arrival(c, &tcp.sk, true);
	tcp.copied_seq = 0x12345;
	mock.time = 1000;
	capture_arrival(c, &tcp.sk, true);
	EXPECT_EQ(arrival_read_by(&tcp, 4), 1001);
}

static u32 flags_of_write(struct tcp_sock tcp)
{
	const struct ki_socket_transfer *r;

	capture_transfer(c, &tcp.sk, 1, KI_SOCKET_SENT, true);
	r = expect_record(KI_SOCKET_TRANSFER, sizeof(*r) + 2 * ADDRESS_INET);
	return r->flags & ~KI_SOCKET_SENT;
}

TEST(a_write_is_held_if_it_is_small_and_follows_a_small_one)
{
	struct inode inode = { .i_ino = 42 };
	struct file file = { .f_inode = &inode };
	struct socket socket = { .file = &file };
	const struct tcp_sock held = { { .__sk_common.skc_family = AF_INET,
					 .sk_type = SOCK_STREAM,
					 .sk_protocol = PROTOCOL_TCP,
					 .sk_write_queue.qlen = 1,
					 .sk_socket = &socket },
				       .snd_una = ~0U,
				       .snd_sml = 9,
				       .snd_nxt = 9,
				       .write_seq = 10,
				       .mss_cache = 1000 };
	struct tcp_sock no_delay = held, acknowledged = held, large = held;

	no_delay.nonagle = 1;
	acknowledged.snd_una = held.snd_sml;
	large.write_seq += held.mss_cache;
	boot(0);
	EXPECT_EQ(flags_of_write(held), KI_SOCKET_HELD);
	EXPECT_EQ(flags_of_write(no_delay), 0);
	EXPECT_EQ(flags_of_write(acknowledged), 0);
	EXPECT_EQ(flags_of_write(large), 0);
}
