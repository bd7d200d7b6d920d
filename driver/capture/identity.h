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
	struct sock *sk;
	u16 socket_type;
	struct ki_file_id file;
};

/* What the start of a struct sock says. The addresses are IPv4's, and the ports in network order.
 */
struct inet_ends {
	u32 local, remote;
	u16 local_port, remote_port;
	u16 family;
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
			       struct file *file, struct inode *inode, u32 format)
{
	u64 generation = peek(inode->i_generation);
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
	name->size = size = capture_path(name, file);
	record_end(c, &slot, KI_ROUND(sizeof(*name) + size));
}

/* A socket points back to its file, which takes fewer reads to check than the file's inode does. */
capture_inline bool find_socket(struct descriptor *found, struct file *file)
{
	void *private = peek(file->private_data);
	u64 socket[4];

	if (!private || !capture_read(socket, sizeof(socket), private) ||
	    field_in(socket, struct socket, file) != file)
		return false;
	found->socket_type = field_in(socket, struct socket, type);
	if (found->socket_type && found->socket_type <= SOCK_PACKET)
		found->sk = field_in(socket, struct socket, sk);
	return found->sk;
}

/* Fills in a descriptor of zeros. Pipes are left out unless asked for: they are used so often. */
capture_inline void file_identify(const struct capture *c, struct descriptor *found,
				  struct file *file, bool pipes)
{
	struct inode *inode;
	u32 format;

	if (!file || find_socket(found, file))
		return;
	inode = peek(file->f_inode);
	format = peek(inode->i_mode) & S_IFMT;
	if (format != S_IFREG && format != S_IFBLK && !(pipes && format == S_IFIFO))
		return;
	found->file.family = KI_AF_FILE;
	found->file.inode = peek(inode->i_ino);
	found->file.dev = format == S_IFBLK ? peek(inode->i_rdev) : peek(peek(inode->i_sb)->s_dev);
	name_file(c, &found->file, file, inode, format);
}

capture_outline void descriptor_find(const struct capture *c, struct descriptor *found, u32 fd,
				     bool pipes)
{
	file_identify(c, found, file_of(fd), pipes);
}

capture_inline void inet_ends_of(struct inet_ends *ends, struct sock *sk, const bool direct)
{
	struct sock_common *common = &sk->__sk_common;
	u64 start[3];

	if (!direct)
		capture_read(start, sizeof(start), common);
#define COMMON(field) (direct ? common->field : field_in(start, struct sock_common, field))
	ends->local = (__force u32)COMMON(skc_rcv_saddr);
	ends->remote = (__force u32)COMMON(skc_daddr);
	ends->local_port = __builtin_bswap16(COMMON(skc_num));
	ends->remote_port = (__force u16)COMMON(skc_dport);
	ends->family = COMMON(skc_family);
#undef COMMON
}

/* Stores two of sockaddr_in. */
capture_inline u64 put_inet_ends(u8 *to, const struct inet_ends *ends)
{
	u64 *words = (u64 *)to;

	words[0] = AF_INET | (u32)ends->local_port << 16 | (u64)ends->local << 32;
	words[2] = AF_INET | (u32)ends->remote_port << 16 | (u64)ends->remote << 32;
	words[1] = words[3] = 0;
	return 2 * ADDRESS_INET;
}

/* Stores a sockaddr_in6. */
capture_inline void put_inet6(u8 *to, u16 port, const void *address)
{
	((u32 *)to)[0] = AF_INET6 | (u32)port << 16;
	((u32 *)to)[1] = ((u32 *)to)[6] = 0;
	capture_read(to + 8, 16, address);
}

capture_inline u64 put_inet6_ends(u8 *to, struct sock *sk, const struct inet_ends *ends)
{
#if IS_ENABLED(CONFIG_IPV6)
	if (capture_has_field(struct sock_common, skc_v6_daddr)) {
		put_inet6(to, ends->local_port, &sk->__sk_common.skc_v6_rcv_saddr);
		put_inet6(to + ADDRESS_INET6, ends->remote_port, &sk->__sk_common.skc_v6_daddr);
		return 2 * ADDRESS_INET6;
	}
#endif
	return 0;
}

/* The peer that the caller named takes the place of the socket's own, if it can be read. */
capture_inline void put_named_peer(u8 *to, u16 family, u64 named)
{
	u64 peer[4];

	if (family == AF_INET && capture_read_user(peer, sizeof(u64), named) &&
	    (u16)peer[0] == family)
		*(u64 *)(to + ADDRESS_INET) = peer[0];
	else if (family == AF_INET6 && capture_read_user(peer, ADDRESS_INET6, named) &&
		 (u16)peer[0] == family)
		capture_read(to + ADDRESS_INET6, ADDRESS_INET6, peer);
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
	struct inet_ends ends;
	u64 size = 0;

	inet_ends_of(&ends, sk, false);
	if (ends.family == AF_UNIX && capture_has_field(struct unix_sock, addr)) {
		size = put_unix(to, sk);
		return size + put_unix(to + size, peek(((struct unix_sock *)sk)->peer));
	}
	if (ends.family == AF_INET)
		size = put_inet_ends(to, &ends);
	else if (ends.family == AF_INET6)
		size = put_inet6_ends(to, sk, &ends);
	if (size && named)
		put_named_peer(to, ends.family, named);
	return size;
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

capture_inline u64 append_socket(u8 *to, const struct call *call, struct sock *sk, u16 type)
{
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
	if (descriptor->sk)
		return append_socket(to, call, descriptor->sk, descriptor->socket_type);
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
