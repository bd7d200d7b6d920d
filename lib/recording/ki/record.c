/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/record.h"

#include <arpa/inet.h>
#include <string.h>

#include "recording/ki/check.h"
#include "recording/ki/syscalls.h"

struct stack ki_record_words(const struct ki_header *record)
{
	const struct ki_type_info *info = ki_type_info(record->type);

	if (!(info->flags & KI_HAS_STACK))
		return (struct stack){ 0 };

	const u64 *words = (const u64 *)record + info->size / sizeof(u64);

	return (struct stack){ words, words[-1] };
}

struct ki_stack ki_record_stack(const struct ki_header *record)
{
	struct stack stack = ki_record_words(record);
	struct stack_segment kernel = stack_find(&stack, STACK_KERNEL);
	struct stack_segment user = stack_find(&stack, STACK_USER);

	return (struct ki_stack){ kernel.frames, user.frames, kernel.count, user.count };
}

enum ki_mode ki_hardclock_mode(const struct ki_hardclock *record)
{
	u32 softirqs = record->preempt_count >> 8 & 0xff;
	u32 hardirqs = record->preempt_count >> 16 & 0xf;

	if (record->preempt_count == KI_USER_MODE)
		return KI_MODE_USER;
	/* The timer's own interrupt accounts for one. */
	if (softirqs || hardirqs > 1)
		return KI_MODE_INTERRUPT;
	return record->h.tid ? KI_MODE_SYSTEM : KI_MODE_IDLE;
}

const char *ki_enter_path(const struct ki_syscall_enter *record, size_t *length)
{
	size_t size = record->h.length - sizeof(*record);
	const struct ki_syscall *call = size ? ki_syscall(record->is32bit, record->nr) : NULL;

	if (!call || !call->args || !strstr(call->args, ":s"))
		return NULL;
	*length = strnlen((const char *)record->appendage, size);
	return (const char *)record->appendage;
}

size_t ki_enter_iocbs(const struct ki_syscall_enter *record, const struct ki_iocb **iocbs)
{
	*iocbs = (const void *)record->appendage;
	if (ki_syscall_appendage(record->is32bit, record->nr) != KI_APPEND_IOCBS)
		return 0;
	return (record->h.length - sizeof(*record)) / sizeof(**iocbs);
}

size_t ki_enter_futexes(const struct ki_syscall_enter *record,
			const struct ki_futex_waiter **waiters)
{
	*waiters = (const void *)record->appendage;
	if (ki_syscall_appendage(record->is32bit, record->nr) != KI_APPEND_FUTEXES)
		return 0;
	return (record->h.length - sizeof(*record)) / sizeof(**waiters);
}

struct bytes {
	const u8 *at;
	size_t left;
};

static bool take(struct bytes *bytes, void *out, size_t size)
{
	if (bytes->left < size)
		return false;
	memcpy(out, bytes->at, size);
	bytes->at += size;
	bytes->left -= size;
	return true;
}

/*
 * Nothing gives the length of a Unix address. An unnamed one is followed at once by the next family
 * or the type, which are small numbers; a path ends with a NUL; an abstract name starts with one.
 */
static void take_unix_name(struct bytes *bytes, struct ki_address *address)
{
	size_t most = min(bytes->left, sizeof(address->bytes) - 1), length;
	bool abstract = most >= 2 && !bytes->at[0] && bytes->at[1] >= ' ';

	for (length = abstract; length < most && bytes->at[length] >= ' ';)
		length++;
	take(bytes, address->bytes, length);
	if (length && !abstract && bytes->left && !bytes->at[0]) {
		bytes->at++;
		bytes->left--;
	}
}

static bool take_after_family(struct bytes *bytes, void *sockaddr, size_t size)
{
	return take(bytes, (u8 *)sockaddr + sizeof(sa_family_t), size - sizeof(sa_family_t));
}

static bool take_address(struct bytes *bytes, struct ki_address *address)
{
	struct sockaddr_in6 in6;
	struct sockaddr_in in;
	u16 family;

	if (!take(bytes, &family, sizeof(family)))
		return false;
	if (family == AF_UNIX) {
		take_unix_name(bytes, address);
	} else if (family == AF_INET && take_after_family(bytes, &in, sizeof(in))) {
		address->port = ntohs(in.sin_port);
		memcpy(address->bytes, &in.sin_addr, sizeof(in.sin_addr));
	} else if (family == AF_INET6 && take_after_family(bytes, &in6, sizeof(in6))) {
		address->port = ntohs(in6.sin6_port);
		memcpy(address->bytes, &in6.sin6_addr, sizeof(in6.sin6_addr));
	} else {
		/* Of any other family the length is not known, so nothing more can be read. */
		bytes->left = 0;
		if (family >= AF_MAX || family == AF_INET || family == AF_INET6)
			return false;
	}
	address->family = family;
	return family != AF_UNSPEC;
}

static bool take_socket(struct bytes *bytes, bool typed, struct ki_endpoint *endpoint)
{
	u16 type;

	if (!take_address(bytes, &endpoint->local))
		return false;
	if (take_address(bytes, &endpoint->remote) && typed && take(bytes, &type, sizeof(type)) &&
	    type <= SOCK_PACKET)
		endpoint->socket_type = type;
	return true;
}

static bool take_file(struct bytes *bytes, struct ki_endpoint *endpoint)
{
	const struct ki_file_id *file = (const void *)bytes->at;

	if (bytes->left < sizeof(*file) || file->family != KI_AF_FILE)
		return false;
	endpoint->dev = file->dev;
	endpoint->inode = file->inode;
	return true;
}

/* The endpoint starts as zeros. */
static bool take_endpoint(struct bytes *bytes, bool typed, struct ki_endpoint *endpoint)
{
	if (take_file(bytes, endpoint))
		endpoint->kind = KI_ENDPOINT_FILE;
	else if (take_socket(bytes, typed, endpoint))
		endpoint->kind = KI_ENDPOINT_SOCKET;
	return endpoint->kind != KI_ENDPOINT_NONE;
}

/* Splits the appendage of a call with two descriptors. False if it has only the first. */
static bool split_ends(const struct ki_syscall_exit *record, struct bytes *first,
		       struct bytes *second)
{
	const struct ki_second_end *end = (const struct ki_second_end *)ki_after(&record->h) - 1;

	*first = (struct bytes){ record->appendage, record->h.length - sizeof(*record) };
	if (!ki_appends_two_ends(ki_syscall_appendage(record->is32bit, record->nr)) ||
	    !first->left || end->magic != KI_SECOND_END_MAGIC || end->offset % sizeof(u64) ||
	    end->offset > first->left - sizeof(*end))
		return false;
	*second =
		(struct bytes){ first->at + end->offset, first->left - sizeof(*end) - end->offset };
	first->left = end->offset;
	return true;
}

bool ki_exit_endpoint(const struct ki_syscall_exit *record, struct ki_endpoint *endpoint)
{
	enum ki_appendage kind = ki_syscall_appendage(record->is32bit, record->nr);
	struct bytes first, second;
	bool has_two = split_ends(record, &first, &second);

	endpoint->kind = KI_ENDPOINT_NONE;
	endpoint->bytes = 0;
	if (!first.left || kind < KI_APPEND_IDENTITY)
		return false;
	memset(endpoint, 0, sizeof(*endpoint));
	if (kind == KI_APPEND_MESSAGES)
		take(&first, &endpoint->bytes, sizeof(endpoint->bytes));
	/* LinuxKI's sendfile has stale bytes in place of the socket's type. */
	return take_endpoint(&first,
			     has_two || (kind != KI_APPEND_MESSAGES && kind != KI_APPEND_SENDFILE),
			     endpoint);
}

bool ki_exit_second_endpoint(const struct ki_syscall_exit *record, struct ki_endpoint *endpoint)
{
	struct bytes first, second;

	memset(endpoint, 0, sizeof(*endpoint));
	return split_ends(record, &first, &second) && take_endpoint(&second, true, endpoint);
}

bool ki_transfer_endpoint(const struct ki_socket_transfer *record, struct ki_endpoint *endpoint)
{
	struct bytes bytes = { record->addresses, record->h.length - sizeof(*record) };

	*endpoint = (struct ki_endpoint){ .socket_type = SOCK_STREAM };
	return take_endpoint(&bytes, false, endpoint);
}

char *ki_address_format(char buf[KI_ADDRESS_TEXT_SIZE], const struct ki_address *address)
{
	const char *path = (const char *)address->bytes;
	char host[INET6_ADDRSTRLEN];

	switch (address->family) {
	case AF_INET:
	case AF_INET6:
		inet_ntop(address->family, address->bytes, host, sizeof(host));
		snprintf(buf, KI_ADDRESS_TEXT_SIZE,
			 address->family == AF_INET ? "%s:%u" : "[%s]:%u", host, address->port);
		break;
	case AF_UNIX:
		if (!path[0] && path[1])
			snprintf(buf, KI_ADDRESS_TEXT_SIZE, "@%.106s", path + 1);
		else
			snprintf(buf, KI_ADDRESS_TEXT_SIZE, "%.107s", path[0] ? path : "unix");
		break;
	case AF_UNSPEC:
		snprintf(buf, KI_ADDRESS_TEXT_SIZE, "?");
		break;
	default:
		snprintf(buf, KI_ADDRESS_TEXT_SIZE, "family-%u", address->family);
	}
	return buf;
}
