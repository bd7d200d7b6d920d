/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_WATCHER_PROTOCOL_H
#define OPKI_DAEMON_WATCHER_PROTOCOL_H

/*
 * The daemon copies trace records into a ring that it shares with the watcher, and sends a struct
 * watch_notice on a packet socket. The watcher answers with a struct trigger_event whenever it has
 * one, and ends once the daemon has shut its side of the socket down.
 */
#include "recording/incident.h"
#include "recording/ki/batch.h"

#define WATCHER_PROGRAM "libexec/opki/opki-watch"
#define WATCH_SOCKET_FD 0
#define WATCH_RING_FD 1
#define WATCH_RING_SIZE (16U << 20)
#define WATCH_TID_LIMIT (4U << 20)

struct watch_ring {
	u64 limit_ns[TRIGGER_KINDS];
	u64 types, features; /* as in a startup record */
	u32 tail; /* the watcher has taken the bytes before this */
	u8 followed[WATCH_TID_LIMIT / 8]; /* under a filter, a bit for each thread that passes it */
	/* A record that starts near the end runs on into the slack, so none is ever split. */
	_Alignas(u64) u8 bytes[WATCH_RING_SIZE + KI_MAX_RECORD];
};

struct watch_notice {
	u64 settled; /* if not 0, every record and gap up to this time lies before head */
	u32 head;
	u32 pad;
};

static inline struct ki_header *watch_ring_at(struct watch_ring *ring, u32 position)
{
	return (void *)(ring->bytes + position % WATCH_RING_SIZE);
}

#endif
