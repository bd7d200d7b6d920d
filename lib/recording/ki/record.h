/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_KI_RECORD_H
#define OPKI_KI_RECORD_H

/* What follows the fixed part of a record. Appendages may be missing, short or rubbish. */
#include <sys/socket.h>

#include "recording/ki/batch.h"
#include "recording/stack.h"

/* The stack of any record; empty for a type that has none. */
struct stack ki_record_words(const struct ki_header *record);

/* Innermost frame first, without the markers. Either part may be empty. */
struct ki_stack {
	const u64 *kernel;
	const u64 *user;
	u32 nr_kernel;
	u32 nr_user;
};

/* The two segments of ki_record_words(). */
struct ki_stack ki_record_stack(const struct ki_header *record);

static inline const struct ki_msr *ki_switch_msr(const struct ki_switch *record)
{
	size_t end = sizeof(*record) + record->depth * sizeof(u64);

	return record->h.length == end + sizeof(struct ki_msr) ?
		       (const void *)&record->stack[record->depth] :
		       NULL;
}

/* NULL for a wakeup by a task, and in traces that do not say. The fields are not checked. */
static inline const struct ki_wakeup_origin *ki_wakeup_origin(const struct ki_wakeup *record)
{
	return record->h.length == sizeof(*record) + sizeof(struct ki_wakeup_origin) ?
		       (const void *)(record + 1) :
		       NULL;
}

/* The size fields of any of the five block records. */
static inline const struct ki_block_size *ki_block_size_of(const struct ki_block *record)
{
	if (record->h.type == KI_BLOCK_RQ_INSERT)
		return &((const struct ki_block_insert *)record)->size;
	if (record->h.type == KI_BLOCK_RQ_ISSUE)
		return &((const struct ki_block_issue *)record)->size;
	return &((const struct ki_block_complete *)record)->size;
}

enum ki_mode {
	KI_MODE_USER,
	KI_MODE_SYSTEM,
	KI_MODE_INTERRUPT,
	KI_MODE_IDLE
};

enum ki_mode ki_hardclock_mode(const struct ki_hardclock *record);

/* The path that a call was given, or NULL. One that was cut has no NUL: go by the length. */
const char *ki_enter_path(const struct ki_syscall_enter *record, size_t *length);
/* The requests of an io_submit. Returns how many. */
size_t ki_enter_iocbs(const struct ki_syscall_enter *record, const struct ki_iocb **iocbs);
/* The first waiters of a futex_waitv, or the source and target of a futex_requeue. Likewise. */
size_t ki_enter_futexes(const struct ki_syscall_enter *record,
			const struct ki_futex_waiter **waiters);

/* Unused bytes are zero, so two of these can be compared and hashed as memory. */
struct ki_address {
	u16 family; /* AF_UNSPEC where it is not known */
	u16 port;
	u8 bytes[108]; /* an IPv4 or IPv6 address, or a Unix socket's path */
};

/* What a call that moves data worked on. */
struct ki_endpoint {
	enum {
		KI_ENDPOINT_NONE,
		KI_ENDPOINT_FILE,
		KI_ENDPOINT_SOCKET
	} kind;
	u32 dev;
	u64 inode;
	u64 bytes; /* moved by sendmmsg or recvmmsg, which return a count of messages */
	u16 socket_type; /* SOCK_STREAM and so on, or 0 */
	struct ki_address local;
	struct ki_address remote;
};

/* The descriptor in argument 0. False, with kind KI_ENDPOINT_NONE, if the record does not say. */
bool ki_exit_endpoint(const struct ki_syscall_exit *record, struct ki_endpoint *endpoint);
/* Likewise the other descriptor of a call whose role is KI_ROLE_COPY. */
bool ki_exit_second_endpoint(const struct ki_syscall_exit *record, struct ki_endpoint *endpoint);
/* Likewise the socket of a transfer. */
bool ki_transfer_endpoint(const struct ki_socket_transfer *record, struct ki_endpoint *endpoint);

#define KI_ADDRESS_TEXT_SIZE 128

/* "127.0.0.1:80", "[::1]:80", "/run/x", "@abstract", "unix" or "?". Returns buf. */
char *ki_address_format(char buf[KI_ADDRESS_TEXT_SIZE], const struct ki_address *address);

#endif
