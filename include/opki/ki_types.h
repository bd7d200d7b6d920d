/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_TYPES_H
#define OPKI_KI_TYPES_H

/* The table of record types, and the layouts of those that LiKI lacks. ki.h includes this. */

enum ki_type_flag {
	KI_IN_DEFAULT = 0x1,
	KI_IN_LIGHT = 0x2,
	KI_BY_NAME = 0x4, /* "all" leaves it out */
	KI_HAS_STACK = 0x8, /* the last word of the fixed part is its depth */
};

/*
 * X(constant, number, name, struct of the fixed part, group, flags, fields)
 *
 * LiKI numbers the types below KI_NR_TYPES; its last two are only bits of a mask, and are written
 * as the plain call_function types. Ours start at KI_OWN_FIRST, and are stored beside ki.bin.
 * fields, if not NULL, tells likitrace what follows the header: names with a letter each, which is
 * d for an s32, u for a u64, or x for a u64 in hex.
 */
/* clang-format off */
#define KI_TYPES(X) \
	X(SCHED_SWITCH, 1, "sched_switch", ki_switch, "sched", KI_IN_DEFAULT | KI_IN_LIGHT | KI_HAS_STACK, NULL) \
	X(SCHED_WAKEUP, 2, "sched_wakeup", ki_wakeup, "sched", KI_IN_DEFAULT | KI_IN_LIGHT, NULL) \
	X(BLOCK_RQ_INSERT, 3, "block_rq_insert", ki_block_insert, "block", KI_IN_DEFAULT | KI_IN_LIGHT, NULL) \
	X(BLOCK_RQ_ISSUE, 4, "block_rq_issue", ki_block_issue, "block", KI_IN_DEFAULT | KI_IN_LIGHT, NULL) \
	X(BLOCK_RQ_COMPLETE, 5, "block_rq_complete", ki_block_complete, "block", KI_IN_DEFAULT | KI_IN_LIGHT, NULL) \
	X(BLOCK_RQ_ABORT, 6, "block_rq_abort", ki_block_complete, NULL, KI_IN_DEFAULT | KI_BY_NAME, NULL) \
	X(BLOCK_RQ_REQUEUE, 7, "block_rq_requeue", ki_block_complete, "block", KI_IN_DEFAULT | KI_IN_LIGHT, NULL) \
	X(HARDCLOCK, 8, "hardclock", ki_hardclock, NULL, KI_IN_DEFAULT | KI_HAS_STACK, NULL) \
	X(SYSCALL_ENTER, 9, "syscall_enter", ki_syscall_enter, "syscall", KI_IN_DEFAULT, NULL) \
	X(SYSCALL_EXIT, 10, "syscall_exit", ki_syscall_exit, "syscall", KI_IN_DEFAULT, NULL) \
	X(POWER_START, 11, "power_start", ki_power_start, "power", 0, NULL) \
	X(POWER_END, 12, "power_end", ki_header, "power", 0, NULL) \
	X(POWER_FREQ, 13, "power_freq", ki_power_freq, "power", KI_IN_DEFAULT, NULL) \
	X(SCHED_MIGRATE_TASK, 14, "sched_migrate_task", ki_migrate, "sched", KI_HAS_STACK, NULL) \
	X(IRQ_HANDLER_ENTRY, 15, "irq_handler_entry", ki_irq_entry, "irq", KI_IN_DEFAULT, NULL) \
	X(IRQ_HANDLER_EXIT, 16, "irq_handler_exit", ki_irq_exit, "irq", KI_IN_DEFAULT, NULL) \
	X(SOFTIRQ_ENTRY, 17, "softirq_entry", ki_vector, "softirq", KI_IN_DEFAULT, NULL) \
	X(SOFTIRQ_EXIT, 18, "softirq_exit", ki_vector, "softirq", KI_IN_DEFAULT, NULL) \
	X(SOFTIRQ_RAISE, 19, "softirq_raise", ki_irq_entry, "softirq", 0, NULL) \
	X(SCSI_DISPATCH_CMD_START, 20, "scsi_dispatch_cmd_start", ki_scsi_start, "scsi", 0, NULL) \
	X(SCSI_DISPATCH_CMD_DONE, 21, "scsi_dispatch_cmd_done", ki_scsi_done, "scsi", 0, NULL) \
	X(LISTEN_OVERFLOW, 22, "listen_overflow", ki_listen_overflow, NULL, KI_BY_NAME, NULL) \
	X(STARTUP, 23, "startup", ki_startup, NULL, KI_IN_DEFAULT | KI_IN_LIGHT, NULL) \
	X(CALL_FUNCTION_ENTRY, 24, "call_function_entry", ki_vector, "call_function", KI_IN_DEFAULT, NULL) \
	X(CALL_FUNCTION_EXIT, 25, "call_function_exit", ki_vector, "call_function", KI_IN_DEFAULT, NULL) \
	X(FILEMAP_FAULT, 26, "filemap_fault", ki_filemap_fault, NULL, KI_BY_NAME, NULL) \
	X(WORKQUEUE_ENQUEUE, 27, "workqueue_enqueue", ki_workqueue_enqueue, "workqueue", 0, NULL) \
	X(WORKQUEUE_EXECUTE, 28, "workqueue_execute", ki_workqueue_execute, "workqueue", 0, NULL) \
	X(TASKLET_ENQUEUE, 29, "tasklet_enqueue", ki_tasklet_enqueue, NULL, KI_BY_NAME, NULL) \
	X(CACHE_INSERT, 30, "cache_insert", ki_cache_insert, "cache", 0, NULL) \
	X(CACHE_EVICT, 31, "cache_evict", ki_cache_evict, "cache", KI_HAS_STACK, NULL) \
	X(MM_PAGE_ALLOC, 32, "mm_page_alloc", ki_page_alloc, "mm", KI_HAS_STACK, NULL) \
	X(MM_PAGE_FREE, 33, "mm_page_free", ki_page_free, "mm", KI_HAS_STACK, NULL) \
	X(CALL_FUNCTION_SINGLE_ENTRY, 34, "call_function_single_entry", ki_vector, "call_function", KI_IN_DEFAULT, NULL) \
	X(CALL_FUNCTION_SINGLE_EXIT, 35, "call_function_single_exit", ki_vector, "call_function", KI_IN_DEFAULT, NULL) \
	X(TASK_EXEC, 104, "task_exec", ki_task_exec, NULL, KI_IN_DEFAULT | KI_IN_LIGHT, "old_tid:d") \
	X(SOCKET_TRANSFER, 105, "socket_transfer", ki_socket_transfer, "socket", KI_IN_DEFAULT | KI_IN_LIGHT, NULL) \
	X(URING_IO, 112, "uring_io", ki_file_io, "file", KI_IN_DEFAULT, NULL) \
	X(MAPPED_IO, 113, "mapped_io", ki_file_io, "file", KI_IN_DEFAULT, NULL) \
	X(SLEEP_CALL, 106, "sleep_call", ki_syscall_enter, NULL, KI_IN_LIGHT | KI_BY_NAME, NULL)
/* clang-format on */

#define KI_TYPE_CONSTANT(constant, number, ...) KI_##constant = (number),

enum ki_type {
	KI_TYPES(KI_TYPE_CONSTANT)
};

#define KI_NR_TYPES 36
#define KI_OWN_FIRST 104
#define KI_OWN_LIMIT 120

/* A bare header that ends a ki.bin file whose last records were lost, to show the gap. */
#define KI_GAP_END 64

/* In a mask of types, ours have the bits from 40 to 55. */
#define KI_TYPE_BITS 64
#define KI_BIT(type) (1ULL << (type) % KI_TYPE_BITS)
#define KI_DEFAULT_TYPES 0xc0387a7feULL /* LiKI's; our default adds types of our own */
#define KI_LIKI_TYPES (KI_BIT(KI_NR_TYPES) - 2)

#define ki_type_is_own(type) ((u32)(type)-KI_OWN_FIRST < KI_OWN_LIMIT - KI_OWN_FIRST)

/* Written as an exec ends. A thread other than the first takes over its process's id. */
struct ki_task_exec {
	struct ki_header h;
	s32 old_tid;
	u32 pad;
};

enum ki_transfer_flag {
	KI_SOCKET_SENT = 0x1, /* otherwise it was received */
	KI_SOCKET_ACCEPTED = 0x2, /* the local address is that of a listening socket */
	KI_SOCKET_HELD =
		0x4, /* Nagle's algorithm keeps the last bytes until the peer sends an ACK */
};

/* A read or write that moved data on a TCP or Unix stream socket, or found the end of it. */
struct ki_socket_transfer {
	struct ki_header h;
	u64 socket; /* its inode number */
	u64 arrival; /* when the first of the bytes that were received came; 0 if unknown */
	u32 bytes;
	u32 flags;
	u8 addresses[]; /* the local one and the remote one, as after a system call */
};

enum ki_file_op {
	KI_FILE_READ = 1,
	KI_FILE_WRITE,
	KI_FILE_SYNC,
};

/* A request that io_uring completed, or pages that a fault read in or made dirty. */
struct ki_file_io {
	struct ki_header h;
	u64 inode;
	u32 dev;
	u32 op; /* an enum ki_file_op */
	s32 result; /* the bytes, or a negative errno */
	u32 pad;
};

enum ki_wake_source {
	KI_WAKE_OTHER,
	KI_WAKE_TIMER,
	KI_WAKE_NETWORK,
	KI_WAKE_BLOCK,
};

/* Follows a struct ki_wakeup that was made in an interrupt. kiinfo skips it. */
struct ki_wakeup_origin {
	u32 source; /* an enum ki_wake_source */
	s32 tid; /* the task that was interrupted: on loopback, the sender */
};

#endif
