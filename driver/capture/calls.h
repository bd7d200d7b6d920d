/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_CALLS_H
#define OPKI_CAPTURE_CALLS_H

/* What each system call appends to its records. docs/ki-bin.md has the layouts. */
#include "record.h"

enum appendage {
	APPEND_NOTHING,
	/* On entry */
	APPEND_PATH,
	APPEND_PATH_AT,
	APPEND_IOCBS,
	/* On both */
	APPEND_SELECT,
	APPEND_POLL,
	APPEND_PPOLL,
	/* On exit */
	APPEND_IO_EVENTS,
	APPEND_IDENTITY, /* of the file or socket */
	APPEND_ADDRESSED, /* likewise; argument 4 may name the peer */
	APPEND_MESSAGE, /* likewise; a msghdr may name the peer */
	APPEND_MESSAGES,
	APPEND_SENDFILE,
};

#define APPEND_LAST_ON_ENTRY APPEND_PPOLL
#define APPEND_FIRST_ON_EXIT APPEND_SELECT
#define APPEND_KIND 0x7f
#define APPEND_TIME32 0x80 /* the timeout is two 32-bit words */

#define CAPTURE_LISTED_CALLS 512

static const u8 call_appendages[2][CAPTURE_LISTED_CALLS] = {
	{
		/* x86-64 */
		[0] = APPEND_IDENTITY, /* read */
		[1] = APPEND_IDENTITY, /* write */
		[2] = APPEND_PATH, /* open */
		[4] = APPEND_PATH, /* stat */
		[6] = APPEND_PATH, /* lstat */
		[7] = APPEND_POLL, /* poll */
		[17] = APPEND_IDENTITY, /* pread64 */
		[18] = APPEND_IDENTITY, /* pwrite64 */
		[19] = APPEND_IDENTITY, /* readv */
		[20] = APPEND_IDENTITY, /* writev */
		[21] = APPEND_PATH, /* access */
		[23] = APPEND_SELECT, /* select */
		[40] = APPEND_SENDFILE, /* sendfile */
		[44] = APPEND_ADDRESSED, /* sendto */
		[45] = APPEND_ADDRESSED, /* recvfrom */
		[46] = APPEND_MESSAGE, /* sendmsg */
		[47] = APPEND_MESSAGE, /* recvmsg */
		[59] = APPEND_PATH, /* execve */
		[85] = APPEND_PATH, /* creat */
		[87] = APPEND_PATH, /* unlink */
		[137] = APPEND_PATH, /* statfs */
		[208] = APPEND_IO_EVENTS, /* io_getevents */
		[209] = APPEND_IOCBS, /* io_submit */
		[257] = APPEND_PATH_AT, /* openat */
		[263] = APPEND_PATH_AT, /* unlinkat */
		[270] = APPEND_SELECT, /* pselect6 */
		[271] = APPEND_PPOLL, /* ppoll */
		[299] = APPEND_MESSAGES, /* recvmmsg */
		[307] = APPEND_MESSAGES, /* sendmmsg */
	},
	{
		/* i386 */
		[3] = APPEND_IDENTITY, /* read */
		[4] = APPEND_IDENTITY, /* write */
		[5] = APPEND_PATH, /* open */
		[8] = APPEND_PATH, /* creat */
		[10] = APPEND_PATH, /* unlink */
		[11] = APPEND_PATH, /* execve */
		[33] = APPEND_PATH, /* access */
		[99] = APPEND_PATH, /* statfs */
		[106] = APPEND_PATH, /* stat */
		[107] = APPEND_PATH, /* lstat */
		[142] = APPEND_SELECT | APPEND_TIME32, /* _newselect */
		[145] = APPEND_IDENTITY, /* readv */
		[146] = APPEND_IDENTITY, /* writev */
		[168] = APPEND_POLL, /* poll */
		[180] = APPEND_IDENTITY, /* pread64 */
		[181] = APPEND_IDENTITY, /* pwrite64 */
		[187] = APPEND_SENDFILE, /* sendfile */
		[195] = APPEND_PATH, /* stat64 */
		[196] = APPEND_PATH, /* lstat64 */
		[239] = APPEND_SENDFILE, /* sendfile64 */
		[247] = APPEND_IO_EVENTS, /* io_getevents */
		[248] = APPEND_IOCBS, /* io_submit */
		[268] = APPEND_PATH, /* statfs64 */
		[295] = APPEND_PATH_AT, /* openat */
		[301] = APPEND_PATH_AT, /* unlinkat */
		[308] = APPEND_SELECT | APPEND_TIME32, /* pselect6 */
		[309] = APPEND_PPOLL | APPEND_TIME32, /* ppoll */
		[337] = APPEND_MESSAGES, /* recvmmsg */
		[345] = APPEND_MESSAGES, /* sendmmsg */
		[369] = APPEND_ADDRESSED, /* sendto */
		[370] = APPEND_MESSAGE, /* sendmsg */
		[371] = APPEND_ADDRESSED, /* recvfrom */
		[372] = APPEND_MESSAGE, /* recvmsg */
		[413] = APPEND_SELECT, /* pselect6_time64 */
		[414] = APPEND_PPOLL, /* ppoll_time64 */
		[417] = APPEND_MESSAGES, /* recvmmsg_time64 */
	},
};

/* A call in progress. */
struct call {
	u64 args[6];
	s64 ret;
	u32 appendage;
	u32 is32bit;
};

/* Reads a pointer of the caller's size. */
capture_inline u64 call_pointer(const struct call *call, u64 address)
{
	u64 pointer = 0;

	if (call->is32bit)
		capture_read_user(&pointer, sizeof(u32), address);
	else
		capture_read_user(&pointer, sizeof(u64), address);
	return pointer;
}

#endif
