/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/ki/record.h"

#include <arpa/inet.h>
#include <string.h>

#include "recording/ki/check.h"
#include "recording/ki/syscalls.h"

/* Markers are the last page of the address space, where no code is. */
static bool is_marker(u64 word)
{
	return word >= (u64)-4095;
}

static u32 frames_before_marker(const u64 *word, const u64 *end)
{
	u32 count = 0;

	while (word + count < end && !is_marker(word[count]))
		count++;
	return count;
}

struct ki_stack ki_record_stack(const struct ki_header *record)
{
	struct ki_stack stack = { 0 };

	if (record->type >= KI_NR_TYPES || !ki_layouts[record->type].has_stack)
		return stack;

	const u64 *word = (const u64 *)record + ki_layouts[record->type].size / sizeof(u64);
	const u64 *end = word + word[-1];

	if (word < end && *word == KI_STACK_KERNEL)
		word++;
	stack.kernel = word;
	stack.nr_kernel = frames_before_marker(word, end);
	for (word += stack.nr_kernel; word < end && *word != KI_STACK_USER;)
		word++;
	stack.user = word + (word < end);
	stack.nr_user = frames_before_marker(stack.user, end);
	return stack;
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

static int native_nr(s32 nr, s32 is32bit)
{
	return is32bit ? ki_syscall_native(nr) : nr;
}

size_t ki_enter_iocbs(const struct ki_syscall_enter *record, const struct ki_iocb **iocbs)
{
	*iocbs = (const void *)record->appendage;
	if (native_nr(record->nr, record->is32bit) != KI_NR_IO_SUBMIT)
		return 0;
	return (record->h.length - sizeof(*record)) / sizeof(**iocbs);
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

bool ki_exit_endpoint(const struct ki_syscall_exit *record, struct ki_endpoint *endpoint)
{
	struct bytes bytes = { record->appendage, record->h.length - sizeof(*record) };
	bool typed = true;

	endpoint->kind = KI_ENDPOINT_NONE;
	endpoint->bytes = 0;
	if (!bytes.left)
		return false;
	memset(endpoint, 0, sizeof(*endpoint));
	switch (native_nr(record->nr, record->is32bit)) {
	case KI_NR_SENDMMSG:
	case KI_NR_RECVMMSG:
		take(&bytes, &endpoint->bytes, sizeof(endpoint->bytes));
		typed = false;
		break;
	case KI_NR_SENDFILE:
		typed = false;
		break;
	case KI_NR_READ:
	case KI_NR_WRITE:
	case KI_NR_PREAD:
	case KI_NR_PWRITE:
	case KI_NR_READV:
	case KI_NR_WRITEV:
	case KI_NR_PREADV:
	case KI_NR_PWRITEV:
	case KI_NR_PREADV2:
	case KI_NR_PWRITEV2:
	case KI_NR_SENDTO:
	case KI_NR_RECVFROM:
	case KI_NR_SENDMSG:
	case KI_NR_RECVMSG:
		break;
	default:
		return false;
	}
	if (take_file(&bytes, endpoint))
		endpoint->kind = KI_ENDPOINT_FILE;
	else if (take_socket(&bytes, typed, endpoint))
		endpoint->kind = KI_ENDPOINT_SOCKET;
	return endpoint->kind != KI_ENDPOINT_NONE;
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
