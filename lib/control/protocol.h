/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CONTROL_PROTOCOL_H
#define OPKI_CONTROL_PROTOCOL_H

/*
 * What the tools and opkid say to each other, a packet a message. A request is answered by any
 * number of warnings and then DONE or FAILED. Kinds are only ever added, so a new tool can still
 * stop an old daemon.
 */
#include <sys/socket.h>
#include <sys/un.h>

#include "collect/source.h"

#define PROTOCOL_VERSION 1
#define CONTROL_SOCKET "opkid.sock"
#define LAUNCHER_FD 3 /* in opkid, the connection of the tool that started it */
#define UNWINDER_PROGRAM "libexec/opki/opki-unwind"
#define MESSAGE_MAX_TEXT 65536

enum message_kind {
	REQUEST_STATUS = 1,
	REQUEST_ARM, /* text: settings. Makes sure that they can be recorded, and keeps them */
	REQUEST_START, /* text: settings. Adds to the current recording */
	REQUEST_START_AFRESH, /* the same, but the current recording becomes the previous one */
	REQUEST_DUMP,
	REQUEST_STOP,
	REQUEST_RESET,
	REQUEST_SAVE, /* text: the name */
	REQUEST_SHUTDOWN,
	REPLY_DONE = 100, /* text: the back end and its mode. Also the greeting */
	REPLY_FAILED, /* text: why */
	REPLY_WARNING,
	REPLY_ENDED, /* unasked, to operf: collection has stopped by itself. text: why */
};

enum daemon_flag {
	DAEMON_COLLECTING = 1,
	DAEMON_PRIVATE = 2, /* it belongs to one operf, and ends with it */
	DAEMON_TRACING = 4,
	DAEMON_HAS_SETTINGS = 8, /* and keeps them until it ends */
};

struct daemon_status {
	u32 pid;
	u32 flags;
	struct source_totals totals; /* of the latest run */
};

struct message_header {
	u16 version;
	u16 kind;
	s32 code; /* a negative errno, when something failed */
	struct daemon_status status;
};

struct message {
	struct message_header header;
	char text[MESSAGE_MAX_TEXT + 1];
};

/* Sending never waits. Both return 0 or a negative errno: -EPIPE when the peer has gone. */
int message_send(int fd, struct message_header header, const char *text);
int message_receive(int fd, struct message *message);

/* The user at the other end of a socket, or -1. */
uid_t peer_user(int fd);

/* Names a socket through a descriptor, since a path may be too long for an address. */
struct sockaddr_un socket_address(int fd, const char *name);

#endif
