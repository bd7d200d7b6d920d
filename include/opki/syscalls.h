/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYSCALLS_H
#define OPKI_SYSCALLS_H

/*
 * The columns of syscall_table.h.
 *
 * Arguments are written as "fd:f buf:p count:u". The letter is the kind: d int, l long, u unsigned,
 * x hex, o octal, p pointer, s path, f descriptor, and capitals for the sets of names in
 * render/records/constants.c. They are NULL for calls that never existed, or are long gone.
 */
#include <opki/types.h>

/* What a call means to the analysis. */
enum ki_role {
	KI_ROLE_NONE,
	/* These use or change descriptors. */
	KI_ROLE_READ,
	KI_ROLE_WRITE,
	KI_ROLE_RECEIVE_MANY,
	KI_ROLE_SEND_MANY,
	KI_ROLE_COPY, /* from one descriptor to another: see ki_copy_arguments() */
	KI_ROLE_VMSPLICE, /* between memory and either end of a pipe */
	KI_ROLE_SYNC,
	KI_ROLE_SUBMIT,
	KI_ROLE_OPEN,
	KI_ROLE_NEW_DESCRIPTOR,
	KI_ROLE_SOCKET,
	KI_ROLE_ACCEPT,
	KI_ROLE_CONNECT,
	KI_ROLE_CLOSE,
	KI_ROLE_CLOSE_RANGE,
	KI_ROLE_DUP,
	KI_ROLE_FCNTL,
	/* These wait on a futex or wake one. The first does either, by its second argument. */
	KI_ROLE_FUTEX,
	KI_ROLE_FUTEX_WAIT,
	KI_ROLE_FUTEX_WAITV,
	KI_ROLE_FUTEX_WAKE,
	KI_ROLE_FUTEX_REQUEUE,

	KI_ROLE_FORK,
	KI_ROLE_EXEC,
	KI_ROLE_WAIT, /* for a child */
	KI_ROLE_SLEEP,
	KI_ROLE_POLL, /* waits for events, and returns 0 when it times out */
	KI_ROLE_URING,
	KI_ROLE_READLINK,
	KI_ROLE_UNLINK,
	KI_ROLE_MAP, /* returns an address */
};

/* What follows the fixed part of a call's records. docs/ki-bin.md has the layouts. */
enum ki_appendage {
	KI_APPEND_NONE,
	/* On entry */
	KI_APPEND_PATH,
	KI_APPEND_PATH_AT,
	KI_APPEND_IOCBS,
	KI_APPEND_FUTEXES,
	/* On entry and exit. With 32, the caller's timeout is two 32-bit words. */
	KI_APPEND_SELECT,
	KI_APPEND_SELECT32,
	KI_APPEND_PSELECT,
	KI_APPEND_PSELECT32,
	KI_APPEND_POLL,
	KI_APPEND_PPOLL,
	KI_APPEND_PPOLL32,
	/* On exit */
	KI_APPEND_IO_EVENTS,
	/* On exit, the file or socket in argument 0 */
	KI_APPEND_IDENTITY,
	KI_APPEND_ADDRESSED, /* argument 4 may name the peer */
	KI_APPEND_MESSAGE, /* a msghdr may name the peer */
	KI_APPEND_MESSAGES,
	KI_APPEND_PIPE, /* from here on, pipes are identified too */
	/* On exit, both descriptors */
	KI_APPEND_SENDFILE,
	KI_APPEND_TEE,
	KI_APPEND_SPLICE,
};

#define KI_APPEND_LAST_ON_ENTRY KI_APPEND_PPOLL32
#define KI_APPEND_FIRST_ON_EXIT KI_APPEND_SELECT

#define ki_appends_sets(kind) ((kind) >= KI_APPEND_SELECT && (kind) <= KI_APPEND_PSELECT32)
#define ki_appends_pollfds(kind) ((kind) >= KI_APPEND_POLL && (kind) <= KI_APPEND_PPOLL32)
#define ki_appends_two_ends(kind) ((kind) >= KI_APPEND_SENDFILE)
/* Of such a call, the argument that holds the descriptor other than argument 0. */
#define ki_second_end_argument(kind) ((kind) == KI_APPEND_SPLICE ? 2 : 1)

#endif
