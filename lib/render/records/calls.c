// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/records/calls.h"

#include <fcntl.h>
#include <poll.h>

#include "recording/ki/record.h"
#include "recording/ki/syscalls.h"
#include "render/records/constants.h"

#define UNKNOWN_ARGS "arg0:x arg1:x arg2:x arg3:x arg4:x arg5:x"

struct timeout {
	s64 seconds;
	s64 fraction;
};

struct aio_event {
	u64 data;
	u64 iocb;
	s64 result;
	s64 result2;
};

static void put_call(struct line *line, s32 nr, bool is32bit)
{
	char buf[24];

	field_word(line, "name", ki_syscall_name(buf, is32bit, nr));
	if (line->json)
		field_signed(line, "nr", nr);
	if (is32bit)
		field_text(line, "abi", "i386");
}

static void put_argument(struct line *line, char kind, u64 value, bool is32bit)
{
	if (is32bit)
		value = (u32)value;
	switch (kind) {
	case 'd':
	case 'f':
		put_signed(line, (s32)value);
		break;
	case 'l':
		put_signed(line, is32bit ? (s32)value : (s64)value);
		break;
	case 'u':
		put_unsigned(line, value);
		break;
	case 'o':
		line->at += sprintf(line->at, line->json ? "\"%#o\"" : "%#o", (u32)value);
		break;
	case 'A' ... 'Z':
		put_constant(line, kind, value);
		break;
	default:
		if (kind == 's' && line->json)
			put_plain(line, "null");
		else
			put_hex(line, value);
	}
}

/* An open's mode is rubbish unless the argument before it, of kind O, asks to create a file. */
static bool is_unused_mode(const char *name, const u64 *value)
{
	return *name == 'm' && !strcmp(name, "mode:o") && name[-2] == 'O' &&
	       !(value[-1] & O_CREAT) && (value[-1] & O_TMPFILE) != O_TMPFILE;
}

static void put_arguments(struct line *line, const struct ki_syscall_enter *record)
{
	const struct ki_syscall *call = ki_syscall(record->is32bit, record->nr);
	const char *name = call && call->args ? call->args : UNKNOWN_ARGS;

	put_either(line, "", ",\"args\":{");
	for (const u64 *value = record->args; *name && !is_unused_mode(name, value); value++) {
		const char *colon = strchrnul(name, ':'), *path;
		size_t length;

		put_key_bytes(line, name, colon - name);
		if (colon[1] == 's' && (path = ki_enter_path(record, &length)))
			put_text(line, path, length);
		else
			put_argument(line, colon[1], *value, record->is32bit);
		name = colon + (colon[2] ? 3 : 2);
	}
	put_either(line, "", "}");
}

/* Moves past a timeout, which is a timeval if its fraction is in microseconds. */
static void put_timeout(struct line *line, const u8 **at, const u8 *end, bool given, u64 unit)
{
	const struct timeout *timeout = (const void *)*at;

	if ((size_t)(end - *at) < sizeof(*timeout)) {
		*at = end;
		return;
	}
	if (given)
		field_duration(line, "limit",
			       timeout->seconds * NS_PER_S + timeout->fraction * unit);
	*at += sizeof(*timeout);
}

static void put_descriptor_sets(struct line *line, const u8 *at, const u8 *end, u32 count)
{
	static const char *const keys[] = { "read_fds", "write_fds", "except_fds" };
	size_t size = (count + 7ULL) / 8;

	for (size_t set = 0; set < ARRAY_SIZE(keys) && size && size <= (size_t)(end - at);
	     set++, at += size) {
		field_list(line, keys[set]);
		for (u32 fd = 0; fd < count; fd++) {
			if (at[fd / 8] >> fd % 8 & 1) {
				put_separator(line);
				put_unsigned(line, fd);
			}
		}
		put_plain(line, "]");
	}
}

/* On the way out, only those that are ready. */
static void put_poll_list(struct line *line, const u8 *at, const u8 *end, bool leaving)
{
	field_list(line, leaving ? "ready" : "polled");
	for (const struct pollfd *entry = (const void *)at; (const u8 *)(entry + 1) <= end;
	     entry++) {
		if (leaving && !entry->revents)
			continue;
		put_separator(line);
		put_plain(line, "{");
		field_signed(line, "fd", entry->fd);
		field_constant(line, "events", CONSTANT_POLL_EVENTS,
			       (u16)(leaving ? entry->revents : entry->events));
		put_plain(line, "}");
	}
	put_plain(line, "]");
}

static void put_aio_requests(struct line *line, const struct ki_syscall_enter *record)
{
	const struct ki_iocb *request;

	field_list(line, "requests");
	for (size_t left = ki_enter_iocbs(record, &request); left; left--, request++) {
		put_separator(line);
		put_plain(line, "{");
		field_hex(line, "iocb", request->iocb);
		field_constant(line, "op", CONSTANT_AIO_OPCODE, request->opcode);
		field_unsigned(line, "fd", request->fd);
		field_signed(line, "offset", request->offset);
		field_unsigned(line, "bytes", request->nbytes);
		put_plain(line, "}");
	}
	put_plain(line, "]");
}

static void put_aio_events(struct line *line, const u8 *at, const u8 *end)
{
	field_list(line, "events");
	for (const struct aio_event *event = (const void *)at; (const u8 *)(event + 1) <= end;
	     event++) {
		put_separator(line);
		put_plain(line, "{");
		field_hex(line, "iocb", event->iocb);
		field_signed(line, "result", event->result);
		put_plain(line, "}");
	}
	put_plain(line, "]");
}

static void put_futexes(struct line *line, const struct ki_syscall_enter *record)
{
	const struct ki_futex_waiter *waiter;

	field_list(line, "futexes");
	for (size_t left = ki_enter_futexes(record, &waiter); left; left--, waiter++) {
		put_separator(line);
		put_hex(line, waiter->address);
	}
	put_plain(line, "]");
}

void describe_enter(struct line *line, const struct note *note)
{
	const struct ki_syscall_enter *record = (const void *)note->record;
	const u8 *at = record->appendage, *end = (const u8 *)ki_after(&record->h);
	enum ki_appendage kind = ki_syscall_appendage(record->is32bit, record->nr);

	put_call(line, record->nr, record->is32bit);
	put_arguments(line, record);
	if (at == end)
		return;
	if (ki_appends_sets(kind)) {
		put_timeout(line, &at, end, record->args[4],
			    kind < KI_APPEND_PSELECT ? NS_PER_US : 1);
		put_descriptor_sets(line, at, end, record->args[0]);
	} else if (ki_appends_pollfds(kind)) {
		if (kind != KI_APPEND_POLL)
			put_timeout(line, &at, end, record->args[2], 1);
		put_poll_list(line, at, end, false);
	} else if (kind == KI_APPEND_IOCBS) {
		put_aio_requests(line, record);
	} else if (kind == KI_APPEND_FUTEXES) {
		put_futexes(line, record);
	}
}

/* path is that of a file, or NULL. */
static void put_endpoint(struct line *line, const struct ki_endpoint *endpoint, const char *path)
{
	char text[KI_ADDRESS_TEXT_SIZE];

	if (endpoint->bytes)
		field_unsigned(line, "bytes", endpoint->bytes);
	if (endpoint->kind == KI_ENDPOINT_FILE) {
		field_dev(line, endpoint->dev);
		field_unsigned(line, "inode", endpoint->inode);
		field_text(line, "file", path);
	} else if (endpoint->kind == KI_ENDPOINT_SOCKET) {
		if (endpoint->socket_type)
			field_constant(line, "socket", CONSTANT_SOCKET_TYPE, endpoint->socket_type);
		field_text(line, "local", ki_address_format(text, &endpoint->local));
		field_text(line, "remote", ki_address_format(text, &endpoint->remote));
	}
}

static void put_endpoints(struct line *line, const struct note *note, const struct ki_names *names)
{
	const struct ki_syscall_exit *record = (const void *)note->record;
	struct ki_endpoint end;

	ki_exit_endpoint(record, &end);
	put_endpoint(line, &end, note->subject);
	if (!ki_exit_second_endpoint(record, &end))
		return;
	put_key(line, ki_copy_arguments(record->is32bit, record->nr).to ? "to" : "from");
	put_plain(line, "{");
	put_endpoint(line, &end, ki_names_inode(names, end.dev, end.inode, record->h.time));
	put_plain(line, "}");
}

void describe_transfer(struct line *line, const struct ki_socket_transfer *record)
{
	struct ki_endpoint endpoint;

	field_word(line, "op", record->flags & KI_SOCKET_SENT ? "send" : "receive");
	field_unsigned(line, "bytes", record->bytes);
	if (record->arrival && record->arrival <= record->h.time)
		field_duration(line, "queue", record->h.time - record->arrival);
	if (record->flags & KI_SOCKET_HELD)
		field_word(line, "held", "nagle");
	field_unsigned(line, "inode", record->socket);
	field_text(line, "side", record->flags & KI_SOCKET_ACCEPTED ? "server" : "client");
	ki_transfer_endpoint(record, &endpoint);
	put_endpoint(line, &endpoint, NULL);
}

void describe_exit(struct line *line, const struct note *note, const struct ki_names *names)
{
	const struct ki_syscall_exit *record = (const void *)note->record;
	const u8 *at = record->appendage, *end = (const u8 *)ki_after(&record->h);
	enum ki_appendage kind = ki_syscall_appendage(record->is32bit, record->nr);
	bool failed = ki_syscall_failed(record->ret);

	put_call(line, note->nr, record->is32bit);
	if (!line->json && !failed && ki_syscall_role(record->is32bit, record->nr) == KI_ROLE_MAP)
		field_hex(line, "ret", record->ret);
	else
		field_signed(line, "ret", record->ret);
	if (failed)
		field_text(line, "error", ki_errno_name(-record->ret));
	field_duration(line, "latency", note->latency);
	if (at == end)
		return;
	if (ki_appends_sets(kind))
		put_descriptor_sets(line, at, end, note->nfds);
	else if (ki_appends_pollfds(kind))
		put_poll_list(line, at, end, true);
	else if (kind == KI_APPEND_IO_EVENTS)
		put_aio_events(line, at, end);
	else
		put_endpoints(line, note, names);
}
