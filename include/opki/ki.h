/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_H
#define OPKI_KI_H

/*
 * The ki.bin format, LiKI version 9. Every hole is spelt out as a field, so that the layouts are
 * the same on i386. Writers zero the pad fields; readers ignore them, as LinuxKI leaves them stale.
 */
#include <opki/types.h>

#define KI_VERSION 9
#define KI_CHUNK_SIZE 262144
#define KI_MAX_CPUS 2048
#define KI_MAX_STACK 127
#define KI_MAX_APPENDAGE 1024
#define KI_COMM_LEN 16
#define KI_ROUND(size) (((size) + 7) & ~7U)

#define KI_STACK_KERNEL ((u64)-128)
#define KI_STACK_USER ((u64)-512)
#define KI_STACK_END ((u64)-1)

/* In place of a thread and process id, for work done in an interrupt. */
#define KI_INTERRUPT (-1)
/* In place of a preempt count, for a hardclock sample of user mode. */
#define KI_USER_MODE (-1)

#define KI_DEV(major, minor) ((u32)(major) << 20 | (u32)(minor))
#define KI_DEV_MAJOR(dev) ((u32)(dev) >> 20)
#define KI_DEV_MINOR(dev) ((u32)(dev)&0xfffff)

/* Bits of ki_startup.features. */
enum ki_feature {
	KI_FILTER_TASK = 0x1,
	KI_FILTER_TASK_GROUP = 0x2,
	KI_FILTER_DEVICE = 0x4,
	KI_FILTER_CPU = 0x8,
	KI_FILTER_FAMILY = 0x10,
	KI_FILTER_SYSCALL32 = 0x20,
	KI_FILTER_SYSCALL64 = 0x40,
	KI_FEATURE_MSR = 0x80,
};

struct ki_chunk {
	u64 time;
	u32 length; /* of the records that follow */
	u32 version;
	u64 sync_time;
};

#define KI_CHUNK_PAYLOAD (KI_CHUNK_SIZE - sizeof(struct ki_chunk))

struct ki_header {
	u64 time;
	u32 type;
	u32 length; /* of the whole record; a multiple of 8 */
	s32 tid;
	s32 cpu;
	u64 seqno; /* per CPU; a lost record uses up its number */
	s32 pid;
	u32 pad;
};

struct ki_switch {
	struct ki_header h;
	s64 syscall;
	char prev_comm[KI_COMM_LEN];
	s64 prev_state;
	u64 irq_time;
	u64 softirq_time;
	s32 prev_prio;
	s32 next_tid;
	s32 next_pid;
	u32 next_policy;
	s32 next_prio;
	u32 pad;
	u64 total_vm;
	u64 total_rss;
	u64 steal_time;
	u64 depth;
	u64 stack[];
};

/* Follows a switch record's stack under KI_FEATURE_MSR. All are running totals. */
struct ki_msr {
	u64 llc_references;
	u64 llc_misses;
	u64 instructions;
	u64 cycles;
	u64 mperf;
	u64 aperf;
	u64 smis;
};

struct ki_wakeup {
	struct ki_header h;
	s32 target_tid;
	s32 target_prio;
	s32 target_cpu;
	s32 success;
};

struct ki_migrate {
	struct ki_header h;
	s32 target_tid;
	s32 target_prio;
	s32 orig_cpu;
	s32 dest_cpu;
	u64 depth;
	u64 stack[];
};

/* Every block record starts with this and ends with a struct ki_block_size. */
struct ki_block {
	struct ki_header h;
	u32 dev;
	u32 pad;
	u64 sector;
	u64 cmd_flags;
};

struct ki_block_size {
	u32 nr_sectors;
	u32 bytes; /* errors, in abort and requeue records */
	u32 cmd_type;
	s32 async_in_flight;
	s32 sync_in_flight;
	u32 pad;
};

struct ki_block_insert {
	struct ki_block rq;
	struct ki_block_size size;
};

struct ki_block_issue {
	struct ki_block rq;
	u64 start_time;
	struct ki_block_size size;
};

/* Also abort and requeue. */
struct ki_block_complete {
	struct ki_block rq;
	u64 start_time;
	u64 io_start_time;
	struct ki_block_size size;
};

struct ki_hardclock {
	struct ki_header h;
	s32 preempt_count;
	u32 pad;
	u64 depth;
	u64 stack[];
};

struct ki_syscall_enter {
	struct ki_header h;
	s32 nr;
	s32 is32bit;
	u64 args[6];
	u8 appendage[];
};

struct ki_syscall_exit {
	struct ki_header h;
	s32 nr;
	s32 is32bit;
	s64 ret;
	u8 appendage[];
};

/* One entry of io_submit's appendage. */
struct ki_iocb {
	u64 iocb;
	u16 opcode;
	s16 reqprio;
	u32 fd;
	s64 offset;
	u64 nbytes;
};

/* The appendage of a read or write on a file; a two-byte type follows it. */
#define KI_AF_FILE 65535
struct ki_file_id {
	u16 family;
	u16 pad[3];
	u64 inode;
	u32 dev;
	u32 pad2;
};

/* Ends the appendage of a call with two descriptors. The first one's identity starts it. */
#define KI_SECOND_END_MAGIC 0x646e6532
struct ki_second_end {
	u32 offset; /* of the second one's identity, in the appendage */
	u32 magic;
};

/* One entry of the appendage of futex_waitv and futex_requeue: the kernel's struct futex_waitv. */
struct ki_futex_waiter {
	u64 value;
	u64 address;
	u32 flags;
	u32 pad;
};

struct ki_power_start {
	struct ki_header h;
	u64 type;
	u64 state;
};

struct ki_power_freq {
	struct ki_header h;
	u64 type;
	u64 freq;
	u64 target_cpu;
};

/* Interrupt handler entry, and softirq raise. */
struct ki_irq_entry {
	struct ki_header h;
	s32 irq;
	char name[16];
	u32 pad;
};

struct ki_irq_exit {
	struct ki_header h;
	s32 irq;
	s32 ret;
};

/* Softirq and call-function entry and exit. */
struct ki_vector {
	struct ki_header h;
	s32 vec;
	u32 pad;
};

/* In both SCSI records the command starts in the fixed part and runs on past it. */
struct ki_scsi_start {
	struct ki_header h;
	u32 host_no, channel, id, lun;
	u32 opcode, cmd_len, data_sglen, prot_sglen;
	u8 prot_op;
	u8 cmnd[7];
};

struct ki_scsi_done {
	struct ki_header h;
	u32 host_no, channel, id, lun;
	s32 result;
	u32 opcode, cmd_len, data_sglen, prot_sglen;
	u8 prot_op;
	u8 cmnd[3];
};

struct ki_listen_overflow {
	struct ki_header h;
	u64 sock_flags;
};

struct ki_startup {
	struct ki_header h;
	s64 wall_sec;
	s64 wall_nsec;
	u64 types;
	u64 features;
};

struct ki_filemap_fault {
	struct ki_header h;
	u64 mm;
	u64 address;
};

struct ki_workqueue_enqueue {
	struct ki_header h;
	u64 func;
	s32 target_cpu;
	u32 pad;
};

struct ki_workqueue_execute {
	struct ki_header h;
	u64 func;
};

struct ki_tasklet_enqueue {
	struct ki_header h;
	u64 hi;
	u64 func;
	u64 arg;
};

struct ki_cache_insert {
	struct ki_header h;
	u64 page;
	u32 dev;
	u32 pad;
	u64 inode;
	u64 index;
};

struct ki_cache_evict {
	struct ki_cache_insert page;
	u64 depth;
	u64 stack[];
};

struct ki_page_alloc {
	struct ki_header h;
	u64 page;
	u32 order;
	u32 flags;
	u32 migratetype;
	u32 pad;
	u64 depth;
	u64 stack[];
};

struct ki_page_free {
	struct ki_header h;
	u64 page;
	u32 order;
	u32 pad;
	u64 depth;
	u64 stack[];
};

#include <opki/ki_types.h>

#endif
