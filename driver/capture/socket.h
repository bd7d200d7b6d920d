/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_SOCKET_H
#define OPKI_CAPTURE_SOCKET_H

/*
 * Transfers on stream sockets. Data arrives in the sender's context, or in none, and maybe before
 * the socket is accepted. So arrivals are noted for every socket, and written only when a followed
 * task reads the data.
 */
#include "filter.h"
#include "identity.h"

#define PROTOCOL_TCP 6

/* Sockets are longer than 256 bytes. */
capture_inline u32 socket_tag(const struct sock *sk)
{
	u32 low = (unsigned long)sk;

#ifdef __bpf__
	/* The verifier lets no pointer be shifted, but a copy of its lower half is a number. */
	asm volatile("%0 = %1" : "=w"(low) : "w"(low));
#endif
	return low >> 8;
}

capture_inline struct capture_arrival *arrival_of(const struct capture *c, const struct sock *sk)
{
	u32 hash = socket_tag(sk) * 0x9e3779b1U >> 16;

	return &capture_state(c)->arrivals[hash % CAPTURE_ARRIVALS];
}

/* 0 unless it is a stream socket of a family that has records. */
capture_inline u16 stream_family(struct sock *sk, const bool direct)
{
	u16 family = fetch(direct, sk->__sk_common.skc_family);

	if (family != AF_INET && family != AF_INET6 && family != AF_UNIX)
		return 0;
	return fetch(direct, sk->sk_type) == SOCK_STREAM ? family : 0;
}

/* The number of the next byte that the owner of a TCP socket will read. */
capture_inline u32 read_position(struct sock *sk)
{
	return peek(((struct tcp_sock *)sk)->copied_seq);
}

/*
 * Keeps the time of the oldest unread data. A TCP entry is good for one position in the stream, so
 * what a closed socket leaves behind misleads no other. A Unix one is replaced by the first buffer
 * in an empty queue, and cleared if a reader on another CPU has taken that buffer already.
 */
capture_inline void capture_arrival(const struct capture *c, struct sock *sk, const bool direct)
{
	u16 family = stream_family(sk, direct);
	struct capture_arrival *arrival = arrival_of(c, sk);
	u32 position = 0, queued = 1;

	if (!family || !capture_enabled(c, KI_SOCKET_TRANSFER))
		return;
	if (family == AF_UNIX)
		queued = fetch(direct, sk->sk_receive_queue.qlen);
	else
		position = read_position(sk);
	if (arrival->tag == socket_tag(sk) && arrival->time &&
	    (family == AF_UNIX ? queued > 1 : arrival->position == position))
		return;
	arrival->time = 0;
	arrival->tag = socket_tag(sk);
	arrival->position = position;
	ring_barrier();
	arrival->time = queued ? capture_clock() : 0;
}

capture_inline u64 take_arrival(const struct capture *c, struct sock *sk, u16 family, u32 bytes)
{
	struct capture_arrival *arrival = arrival_of(c, sk);
	u64 time = ring_once(arrival->time);

	if (!time || arrival->tag != socket_tag(sk))
		return 0;
	if (family != AF_UNIX)
		return arrival->position + bytes == read_position(sk) ? time : 0;
	arrival->time = 0;
	return time;
}

/* An accepted socket has its listener's backlog or, in the Unix domain, shares its address. */
capture_inline bool is_accepted(struct sock *sk, u16 family, const bool direct)
{
	struct unix_address *address;
	struct sock *peer;

	if (family != AF_UNIX)
		return fetch(direct, sk->sk_max_ack_backlog);
	if (!capture_has_field(struct unix_sock, addr))
		return false;
	address = peek(((struct unix_sock *)sk)->addr);
	if (!address || peek(address->refcnt.refs.counter) > 1)
		return address;
	peer = peek(((struct unix_sock *)sk)->peer);
	return !peer || !peek(((struct unix_sock *)peer)->addr);
}

/* Less than a segment is unsent, and an earlier small segment has not been acknowledged. */
capture_outline bool is_held_by_nagle(struct sock *sk)
{
	struct tcp_sock *tcp = (struct tcp_sock *)sk;

	return peek(sk->sk_protocol) == PROTOCOL_TCP && !capture_tcp_nonagle(tcp) &&
	       peek(tcp->write_seq) - peek(tcp->snd_nxt) < peek(tcp->mss_cache) &&
	       (s32)(peek(tcp->snd_sml) - peek(tcp->snd_una)) > 0;
}

/* bytes is negative if nothing was moved. With direct, the hook's caller keeps sk alive. */
capture_inline void capture_transfer(const struct capture *c, struct sock *sk, s32 bytes, u32 flags,
				     const bool direct)
{
	struct task_struct *task = capture_current();
	struct ki_socket_transfer *r;
	struct inet_ends ends;
	struct socket *socket;
	struct ring_slot slot;
	struct task_ids ids;
	struct file *file;
	u64 arrival = 0;
	u16 family;

	if (bytes < 0 || !sk || !capture_enabled(c, KI_SOCKET_TRANSFER))
		return;
	ids = task_ids(c, task);
	family = follows(c, task, ids) ? stream_family(sk, direct) : 0;
	if (!family)
		return;
	/* The kernel's own sockets have no file. */
	socket = fetch(direct, sk->sk_socket);
	file = socket ? fetch(direct, socket->file) : NULL;
	if (!file)
		return;
	if (bytes && !(flags & KI_SOCKET_SENT))
		arrival = take_arrival(c, sk, family, bytes);
	/* A kprobe runs before the write, and so cannot tell. */
	if (direct && (flags & KI_SOCKET_SENT) && sk->sk_write_queue.qlen && is_held_by_nagle(sk))
		flags |= KI_SOCKET_HELD;
	r = record_begin(
		c, &slot, KI_SOCKET_TRANSFER, ids,
		sizeof(*r) + (family == AF_INET ? 2 * ADDRESS_INET : MAX_IDENTITY + sizeof(u64)));
	if (!r)
		return;
	r->socket = fetch(direct, fetch(direct, file->f_inode)->i_ino);
	r->arrival = arrival;
	r->bytes = bytes;
	r->flags = flags | (is_accepted(sk, family, direct) ? KI_SOCKET_ACCEPTED : 0);
	if (family != AF_INET) {
		record_end_padded(c, &slot, sizeof(*r) + put_addresses(r->addresses, sk, 0));
		return;
	}
	inet_ends_of(&ends, sk, direct);
	record_end(c, &slot, sizeof(*r) + put_inet_ends(r->addresses, &ends));
}

/* A kprobe sees what a send was asked to move, and cannot tell the end of a stream from a wait. */
capture_outline void capture_probed_transfer(const struct capture *c, struct sock *sk, s32 bytes,
					     u32 flags)
{
	capture_transfer(c, sk, bytes ?: -1, flags, false);
}

/* A Unix socket's buffer belongs to the sender, whose peer is the reader. */
capture_inline void capture_unix_read(const struct capture *c, struct sk_buff *skb, s32 bytes)
{
	if (capture_has_field(struct unix_sock, peer))
		capture_probed_transfer(c, peek(((struct unix_sock *)peek(skb->sk))->peer), bytes,
					0);
}

#endif
