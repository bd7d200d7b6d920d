/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_IDENTITY_H
#define OPKI_CAPTURE_IDENTITY_H

/* Which file or socket a descriptor stands for. */
#include "calls.h"

#define CAPTURE_MAX_MESSAGES 64

/* The sizes of sockaddr_in, sockaddr_in6 and sockaddr_un. */
#define ADDRESS_INET 16
#define ADDRESS_INET6 28
#define ADDRESS_UNIX 110

/* A struct ki_file_id and its two bytes of type, rounded up. */
#define FILE_APPENDAGE 32
/* No identity is longer, and two of them fit in an appendage. */
#define MAX_IDENTITY (KI_MAX_APPENDAGE / 4)

/* A socket, a file or, with neither, something that has no identity. */
struct descriptor {
	struct socket *socket;
	struct ki_file_id file;
};

/* No reference is taken: if another thread closes the file, peek() reads harmless rubbish. */
capture_inline struct file *file_of(u32 fd)
{
	struct fdtable *table = (__force struct fdtable *)capture_current()->files->fdt;

	if (fd >= table->max_fds)
		return NULL;
	return (__force struct file *)peek(table->fd[fd]);
}

/* Writes the file's name to the ring, unless that was done lately. */
capture_outline void name_file(const struct capture *c, const struct ki_file_id *id,
			       struct file *file, u32 fd, u32 format)
{
	u64 generation = peek(peek(file->f_inode)->i_generation);
	u64 hash = (id->inode ^ (u64)id->dev << 32 ^ generation << 24) * 0x9e3779b97f4a7c15ULL;
	u64 *named = &capture_state(c)->named_files[(u32)(hash >> 32) % CAPTURE_NAMED_FILES];
	struct trace_file_name *name;
	struct ring_slot slot;
	u64 size;

	if (*named == hash)
		return;
	name = record_begin(c, &slot, TRACE_FILE_NAME, (struct task_ids){},
			    sizeof(*name) + TRACE_MAX_PATH);
	if (!name)
		return;
	*named = hash;
	name->inode = id->inode;
	name->dev = id->dev;
	name->is_pipe = format == S_IFIFO;
	name->size = size = capture_path(name, file, fd);
	record_end(c, &slot, KI_ROUND(sizeof(*name) + size));
}

/* Fills in a descriptor of zeros. Pipes are left out unless asked for: they are used so often. */
capture_outline void descriptor_find(const struct capture *c, struct descriptor *found, u32 fd,
				     bool pipes)
{
	struct file *file = file_of(fd);
	struct inode *inode = file ? peek(file->f_inode) : NULL;
	u32 format = inode ? peek(inode->i_mode) & S_IFMT : 0;

	if (format == S_IFSOCK)
		found->socket = peek(file->private_data);
	if (format != S_IFREG && format != S_IFBLK && !(pipes && format == S_IFIFO))
		return;
	found->file.family = KI_AF_FILE;
	found->file.inode = peek(inode->i_ino);
	found->file.dev = format == S_IFBLK ? peek(inode->i_rdev) : peek(peek(inode->i_sb)->s_dev);
	name_file(c, &found->file, file, fd, format);
}

capture_inline u64 put_inet(u8 *to, u16 family, u16 port, const void *address)
{
	__builtin_memset(to, 0, ADDRESS_INET6);
	*(u16 *)to = family;
	*(u16 *)(to + 2) = port;
	if (family == AF_INET) {
		capture_read(to + 4, 4, address);
		return ADDRESS_INET;
	}
	capture_read(to + 8, 16, address);
	return ADDRESS_INET6;
}

capture_inline u64 put_unix(u8 *to, struct sock *sk)
{
	struct unix_address *address = sk ? peek(((struct unix_sock *)sk)->addr) : NULL;
	u64 size = address ? at_most(peek(address->len), ADDRESS_UNIX) : 0;

	if (size > sizeof(u16) && capture_read(to, size, address->name))
		return size;
	*(u16 *)to = AF_UNIX;
	return sizeof(u16);
}

/* Stores the local and the remote address. named is the peer that the caller gave, or 0. */
capture_outline u64 put_addresses(u8 *to, struct sock *sk, u64 named)
{
	struct sock_common *common = &sk->__sk_common;
	u16 family = peek(common->skc_family), named_family = 0;
	const void *local = &common->skc_rcv_saddr, *remote = &common->skc_daddr;
	u64 size;

	if (family == AF_UNIX && capture_has_field(struct unix_sock, addr)) {
		size = put_unix(to, sk);
		return size + put_unix(to + size, peek(((struct unix_sock *)sk)->peer));
	}
#if IS_ENABLED(CONFIG_IPV6)
	if (family == AF_INET6 && capture_has_field(struct sock_common, skc_v6_daddr)) {
		local = &common->skc_v6_rcv_saddr;
		remote = &common->skc_v6_daddr;
	}
#endif
	if (family != AF_INET && family != AF_INET6)
		return 0;

	size = put_inet(to, family, __builtin_bswap16(peek(common->skc_num)), local);
	to += size;
	if (named)
		capture_read_user(&named_family, sizeof(named_family), named);
	if (named_family != family || !capture_read_user(to, size, named))
		put_inet(to, family, (__force u16)peek(common->skc_dport), remote);
	else if (family == AF_INET)
		*(u64 *)(to + 8) = 0; /* sin_zero is the caller's rubbish */
	return 2 * size;
}

/* The sum of msg_len over the messages that sendmmsg or recvmmsg moved. */
capture_inline u64 message_bytes(const struct call *call)
{
	u64 stride = call->is32bit ? 32 : 64, offset = call->is32bit ? 28 : 56;
	u64 address = call->args[1] + offset, total = 0;
	s64 i;

	for (i = 0; i < CAPTURE_MAX_MESSAGES && i < call->ret; i++, address += stride) {
		u32 length;

		capture_read_user(&length, sizeof(length), address);
		total += length;
	}
	return total;
}

capture_inline u64 append_socket(u8 *to, const struct call *call, struct socket *socket)
{
	struct sock *sk = peek(socket->sk);
	u16 type = peek(socket->type);
	u64 named = 0, size = 0;

	if (call->appendage == KI_APPEND_MESSAGES) {
		if (call->ret > CAPTURE_MAX_MESSAGES)
			return 0;
		*(u64 *)to = message_bytes(call);
		size = sizeof(u64);
	} else if (type != SOCK_STREAM && call->ret >= 0) {
		if (call->appendage == KI_APPEND_ADDRESSED)
			named = call->args[4];
		else if (call->appendage == KI_APPEND_MESSAGE)
			named = call_pointer(call, call->args[1]);
	}
	size = at_most(size + put_addresses(to + size, sk, named), MAX_IDENTITY - sizeof(type));
	if (!size || call->appendage == KI_APPEND_MESSAGES)
		return size;
	*(u16 *)(to + size) = type;
	return size + sizeof(type);
}

capture_outline u64 append_identity(u8 *to, const struct call *call,
				    const struct descriptor *descriptor)
{
	if (descriptor->socket)
		return append_socket(to, call, descriptor->socket);
	if (!descriptor->file.family)
		return 0;
	*(struct ki_file_id *)to = descriptor->file;
	*(u64 *)(to + sizeof(descriptor->file)) = 0;
	return FILE_APPENDAGE;
}

/* One of two ends takes whole words, and a word of zeros if it has no identity. */
capture_inline u64 append_end(u8 *to, const struct call *call, const struct descriptor *descriptor)
{
	u64 size = at_most(append_identity(to, call, descriptor), MAX_IDENTITY);

	put_zero_word(to + size);
	return at_most(KI_ROUND(size) ?: sizeof(u64), MAX_IDENTITY);
}

capture_inline u64 append_two_ends(u8 *to, const struct call *call, const struct descriptor *first,
				   const struct descriptor *second)
{
	u64 offset = append_end(to, call, first);
	u64 size = offset + append_end(to + offset, call, second);

	*(struct ki_second_end *)(to + size) =
		(struct ki_second_end){ offset, KI_SECOND_END_MAGIC };
	return size + sizeof(struct ki_second_end);
}

#endif
