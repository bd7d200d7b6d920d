/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_SYSCALL_H
#define OPKI_CAPTURE_SYSCALL_H

/* System call records. Most have no appendage, and that path is the one to keep short. */
#include "identity.h"
#include "sched.h"

#define TIMEOUT_BYTES 16
#define POLLFD_BYTES 8
#define IO_EVENT_BYTES 32
#define MAX_AIO_ENTRIES 32
#define MAX_FUTEX_WAITERS (KI_MAX_APPENDAGE / sizeof(struct ki_futex_waiter))
#define APPENDAGE_SPAN (KI_MAX_APPENDAGE + sizeof(u64))

/* The start of the kernel's struct iocb. */
struct user_iocb {
	u64 data;
	u32 key, rw_flags;
	u16 opcode;
	s16 reqprio;
	u32 fd;
	u64 buffer, nbytes;
	s64 offset;
};

capture_inline u32 call_appendage(s32 nr, bool is32bit)
{
	unsigned long row = at_most((u32)nr, CAPTURE_LISTED_CALLS - 1);

	return is32bit ? call_appendages[1][row] : call_appendages[0][row];
}

capture_inline bool call_wanted(const struct capture *c, struct task_struct *task,
				struct task_ids ids, s32 nr, bool is32bit)
{
	const struct trace_config *config = &capture_state(c)->config;
	unsigned long bit;

	/* This comes first, since every task on the machine pays for what comes before it. */
	if (!follows(c, task, ids))
		return false;
	/* Writing the trace would feed the trace. */
	if (ids.tid == config->collector && !(config->flags & TRACE_BY_TASK))
		return false;
	bit = at_most((u32)nr, TRACE_MAX_SYSCALLS);
	return bit >= TRACE_MAX_SYSCALLS ||
	       !has_bit(is32bit ? config->ignored_syscalls[1] : config->ignored_syscalls[0], bit);
}

/* A null pointer gives zeros, without the cost of a fault. */
capture_inline void put_optional(const struct capture *c, u8 *to, u64 size, u64 from)
{
	if (from)
		capture_read_user(to, size, from);
	else
		capture_read(to, size, capture_state(c)->zeros);
}

capture_inline void put_timeout(const struct capture *c, u8 *to, const struct call *call, u64 from)
{
	s32 narrow[2];

	if (call->appendage != KI_APPEND_SELECT32 && call->appendage != KI_APPEND_PSELECT32 &&
	    call->appendage != KI_APPEND_PPOLL32) {
		put_optional(c, to, TIMEOUT_BYTES, from);
		return;
	}
	put_optional(c, (u8 *)narrow, sizeof(narrow), from);
	((s64 *)to)[0] = narrow[0];
	((s64 *)to)[1] = narrow[1];
}

/* Each append function returns the bytes that it stored. What does not fit is left out whole. */
capture_outline u64 append_select(const struct capture *c, u8 *to, const struct call *call,
				  bool timeout)
{
	const u64 most = (KI_MAX_APPENDAGE - TIMEOUT_BYTES) / 3;
	u64 set = at_most(((u64)(u32)call->args[0] + 7) / 8, most + 1);
	u64 start = timeout ? TIMEOUT_BYTES : 0;

	if (set > most)
		return 0;
	if (timeout)
		put_timeout(c, to, call, call->args[4]);
	put_optional(c, to + start, set, call->args[1]);
	put_optional(c, to + start + set, set, call->args[2]);
	put_optional(c, to + start + 2 * set, set, call->args[3]);
	return start + 3 * set;
}

capture_outline u64 append_poll(const struct capture *c, u8 *to, const struct call *call,
				bool timeout)
{
	u64 start = timeout ? TIMEOUT_BYTES : 0;
	u64 size = at_most((u32)call->args[1], KI_MAX_APPENDAGE / POLLFD_BYTES + 1) * POLLFD_BYTES;

	if (start + size > KI_MAX_APPENDAGE)
		return 0;
	if (timeout)
		put_timeout(c, to, call, call->args[2]);
	return !size || capture_read_user(to + start, size, call->args[0]) ? start + size : 0;
}

capture_inline u64 append_iocbs(struct ki_iocb *to, const struct call *call)
{
	u64 stride = call->is32bit ? sizeof(u32) : sizeof(u64), list = call->args[2];
	s32 i;

	for (i = 0; i < MAX_AIO_ENTRIES && i < (s32)call->args[1]; i++, list += stride) {
		u64 address = call_pointer(call, list);
		struct user_iocb iocb;

		if (!capture_read_user(&iocb, sizeof(iocb), address))
			break;
		to[i] = (struct ki_iocb){ address, iocb.opcode, iocb.reqprio,
					  iocb.fd, iocb.offset, iocb.nbytes };
	}
	return i * sizeof(*to);
}

/* futex_waitv has a count of waiters. futex_requeue has two, and a second argument of 0. */
capture_inline u64 append_futexes(u8 *to, const struct call *call)
{
	u64 size = at_most((u32)call->args[1] ?: 2, MAX_FUTEX_WAITERS) *
		   sizeof(struct ki_futex_waiter);

	return capture_read_user(to, size, call->args[0]) ? size : 0;
}

capture_outline u64 append_on_entry(const struct capture *c, u8 *to, const struct call *call)
{
	u32 kind = call->appendage;
	long size;

	if (kind == KI_APPEND_IOCBS)
		return append_iocbs((struct ki_iocb *)to, call);
	if (kind == KI_APPEND_FUTEXES)
		return append_futexes(to, call);
	if (ki_appends_sets(kind))
		return append_select(c, to, call, true);
	if (ki_appends_pollfds(kind))
		return append_poll(c, to, call, kind != KI_APPEND_POLL);
	size = capture_read_user_string((char *)to, KI_MAX_APPENDAGE,
					kind == KI_APPEND_PATH ? call->args[0] : call->args[1]);
	return size > 0 ? size : 0;
}

capture_outline u64 append_results(const struct capture *c, u8 *to, const struct call *call)
{
	u64 size;

	if (call->ret < 0)
		return 0;
	if (ki_appends_sets(call->appendage))
		return append_select(c, to, call, false);
	if (ki_appends_pollfds(call->appendage))
		return append_poll(c, to, call, false);
	size = at_most(call->ret, MAX_AIO_ENTRIES) * IO_EVENT_BYTES;
	return capture_read_user(to, size, call->args[3]) ? size : 0;
}

#define NR_MMAP 9
#define NR32_MMAP2 192
#define MMAP_ANONYMOUS 0x20

/* The hooks of a page fault see only an inode, so a file gets its name when it is mapped. */
capture_outline void name_mapped_file(const struct capture *c, struct pt_regs *regs, bool is32bit)
{
	struct descriptor unused = {};
	u64 args[6];

	call_arguments(args, regs, is32bit);
	if (!(args[3] & MMAP_ANONYMOUS) && capture_enabled(c, KI_MAPPED_IO))
		descriptor_find(c, &unused, args[4], false);
}

capture_inline void capture_syscall_enter(const struct capture *c, struct pt_regs *regs, long id)
{
	struct task_struct *task = capture_current();
	bool is32bit = call_is32bit(task);
	s32 nr = syscall_number(id);
	struct ki_syscall_enter *r;
	struct ring_slot slot;
	struct task_ids ids;
	struct call call;
	bool plain;

	if (!capture_enabled(c, KI_SYSCALL_ENTER))
		return;
	ids = task_ids(c, task);
	if (!call_wanted(c, task, ids, nr, is32bit))
		return;
	if (nr == (is32bit ? NR32_MMAP2 : NR_MMAP))
		name_mapped_file(c, regs, is32bit);
	call.appendage = call_appendage(nr, is32bit);
	plain = call.appendage - 1 >= KI_APPEND_LAST_ON_ENTRY;
	r = record_begin(c, &slot, KI_SYSCALL_ENTER, ids,
			 sizeof(*r) + (plain ? 0 : APPENDAGE_SPAN));
	if (!r)
		return;
	r->nr = nr;
	r->is32bit = is32bit;
	call_arguments(r->args, regs, is32bit);
	if (plain) {
		record_end(c, &slot, sizeof(*r));
		return;
	}
	call.is32bit = is32bit;
	call_arguments(call.args, regs, is32bit);
	record_end_padded(c, &slot, sizeof(*r) + append_on_entry(c, r->appendage, &call));
}

capture_inline struct ki_syscall_exit *begin_exit(const struct capture *c, struct ring_slot *slot,
						  struct task_ids ids, s32 nr,
						  const struct call *call, u32 appendage)
{
	struct ki_syscall_exit *r =
		record_begin(c, slot, KI_SYSCALL_EXIT, ids, sizeof(*r) + appendage);

	if (r) {
		r->nr = nr;
		r->is32bit = call->is32bit;
		r->ret = call->ret;
	}
	return r;
}

/* A server's usual call, whose size is known before it is written. False if it is another. */
capture_inline bool exit_on_tcp(const struct capture *c, struct task_ids ids, s32 nr,
				const struct call *call, const struct descriptor *descriptor)
{
	const u32 size = 2 * ADDRESS_INET + sizeof(u64);
	struct ki_syscall_exit *r;
	struct inet_ends ends;
	struct ring_slot slot;

	if (!descriptor->sk || descriptor->socket_type != SOCK_STREAM ||
	    call->appendage == KI_APPEND_MESSAGES)
		return false;
	inet_ends_of(&ends, descriptor->sk, false);
	if (ends.family != AF_INET)
		return false;
	r = begin_exit(c, &slot, ids, nr, call, size);
	if (r) {
		*(u64 *)(r->appendage + put_inet_ends(r->appendage, &ends)) = SOCK_STREAM;
		record_end(c, &slot, sizeof(*r) + size);
	}
	return true;
}

/* Writes the record, unless it turns out to have no appendage: then it returns false. */
capture_outline bool exit_with_appendage(const struct capture *c, const struct task_ids *ids,
					 s32 nr, const struct call *call)
{
	struct descriptor first = {}, second = {};
	u32 kind = call->appendage;
	struct ki_syscall_exit *r;
	struct ring_slot slot;
	u64 size;

	/* A file's name is a record too, which must come before this one. */
	if (kind >= KI_APPEND_IDENTITY) {
		descriptor_find(c, &first, call->args[0], kind >= KI_APPEND_PIPE);
		if (ki_appends_two_ends(kind))
			descriptor_find(c, &second,
					ki_second_end_argument(kind) == 1 ? call->args[1] :
									    call->args[2],
					true);
		else if (!first.sk && !first.file.family)
			return false;
		else if (exit_on_tcp(c, *ids, nr, call, &first))
			return true;
	}
	r = begin_exit(c, &slot, *ids, nr, call, APPENDAGE_SPAN);
	if (!r)
		return true;
	if (kind < KI_APPEND_IDENTITY)
		size = append_results(c, r->appendage, call);
	else if (ki_appends_two_ends(kind))
		size = append_two_ends(r->appendage, call, &first, &second);
	else
		size = append_identity(r->appendage, call, &first);
	record_end_padded(c, &slot, sizeof(*r) + size);
	return true;
}

capture_inline void capture_syscall_exit(const struct capture *c, struct pt_regs *regs, long ret)
{
	struct task_struct *task = capture_current();
	bool is32bit = call_is32bit(task);
	s32 nr = syscall_number(regs->orig_ax);
	struct ring_slot slot;
	struct task_ids ids;
	struct call call;

	if (!capture_enabled(c, KI_SYSCALL_EXIT))
		return;
	ids = task_ids(c, task);
	if (!call_wanted(c, task, ids, nr, is32bit))
		return;
	/* A high address from a 32-bit call is no negative number. */
	call.ret = is32bit && ret < -MAX_ERRNO ? (s64)(u32)ret : ret;
	call.is32bit = is32bit;
	call.appendage = call_appendage(nr, is32bit);
	if (call.appendage >= KI_APPEND_FIRST_ON_EXIT) {
		call_arguments(call.args, regs, is32bit);
		if (exit_with_appendage(c, &ids, nr, &call))
			return;
	}
	if (begin_exit(c, &slot, ids, nr, &call, 0))
		record_end(c, &slot, sizeof(struct ki_syscall_exit));
}

#endif
