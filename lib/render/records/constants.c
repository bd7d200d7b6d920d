// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/records/constants.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <scsi/scsi.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>

struct name {
	u32 value;
	const char *text;
};

#define NAME(constant)              \
	{                           \
		constant, #constant \
	}

/* Where flags overlap, the one with more bits comes first. The C library lacks some. */
static const struct name open_modes[] = { NAME(O_RDONLY), NAME(O_WRONLY), NAME(O_RDWR), { 0 } };

static const struct name open_flags[] = {
	NAME(O_TMPFILE),   NAME(O_SYNC),     NAME(O_CREAT),
	NAME(O_EXCL),	   NAME(O_NOCTTY),   NAME(O_TRUNC),
	NAME(O_APPEND),	   NAME(O_NONBLOCK), NAME(O_DSYNC),
	NAME(O_ASYNC),	   NAME(O_DIRECT),   { 0100000, "O_LARGEFILE" },
	NAME(O_DIRECTORY), NAME(O_NOFOLLOW), NAME(O_NOATIME),
	NAME(O_CLOEXEC),   NAME(O_PATH),     { 0 }
};

static const struct name no_protection[] = { NAME(PROT_NONE), { 0 } };

static const struct name protections[] = { NAME(PROT_READ),    NAME(PROT_WRITE),
					   NAME(PROT_EXEC),    NAME(PROT_GROWSDOWN),
					   NAME(PROT_GROWSUP), { 0 } };

static const struct name map_types[] = {
	NAME(MAP_SHARED), NAME(MAP_PRIVATE), NAME(MAP_SHARED_VALIDATE), { 0 }
};

static const struct name map_flags[] = {
	NAME(MAP_FIXED),     NAME(MAP_ANONYMOUS),	NAME(MAP_32BIT),
	NAME(MAP_GROWSDOWN), NAME(MAP_DENYWRITE),	NAME(MAP_EXECUTABLE),
	NAME(MAP_LOCKED),    NAME(MAP_NORESERVE),	NAME(MAP_POPULATE),
	NAME(MAP_NONBLOCK),  NAME(MAP_STACK),		NAME(MAP_HUGETLB),
	NAME(MAP_SYNC),	     NAME(MAP_FIXED_NOREPLACE), { 0 }
};

static const struct name futex_ops[] = { NAME(FUTEX_WAIT),
					 NAME(FUTEX_WAKE),
					 NAME(FUTEX_REQUEUE),
					 NAME(FUTEX_CMP_REQUEUE),
					 NAME(FUTEX_WAKE_OP),
					 NAME(FUTEX_LOCK_PI),
					 NAME(FUTEX_UNLOCK_PI),
					 NAME(FUTEX_TRYLOCK_PI),
					 NAME(FUTEX_WAIT_BITSET),
					 NAME(FUTEX_WAKE_BITSET),
					 NAME(FUTEX_WAIT_REQUEUE_PI),
					 NAME(FUTEX_CMP_REQUEUE_PI),
					 NAME(FUTEX_LOCK_PI2),
					 { 0 } };

static const struct name futex_flags[] = { NAME(FUTEX_PRIVATE_FLAG),
					   NAME(FUTEX_CLOCK_REALTIME),
					   { 0 } };

static const struct name signals[] = {
	NAME(SIGHUP),	 NAME(SIGINT),	NAME(SIGQUIT),	NAME(SIGILL),  NAME(SIGTRAP),
	NAME(SIGABRT),	 NAME(SIGBUS),	NAME(SIGFPE),	NAME(SIGKILL), NAME(SIGUSR1),
	NAME(SIGSEGV),	 NAME(SIGUSR2), NAME(SIGPIPE),	NAME(SIGALRM), NAME(SIGTERM),
	NAME(SIGSTKFLT), NAME(SIGCHLD), NAME(SIGCONT),	NAME(SIGSTOP), NAME(SIGTSTP),
	NAME(SIGTTIN),	 NAME(SIGTTOU), NAME(SIGURG),	NAME(SIGXCPU), NAME(SIGXFSZ),
	NAME(SIGVTALRM), NAME(SIGPROF), NAME(SIGWINCH), NAME(SIGIO),   NAME(SIGPWR),
	NAME(SIGSYS),	 { 0 }
};

static const struct name clone_flags[] = { NAME(CLONE_VM),
					   NAME(CLONE_FS),
					   NAME(CLONE_FILES),
					   NAME(CLONE_SIGHAND),
					   NAME(CLONE_PIDFD),
					   NAME(CLONE_PTRACE),
					   NAME(CLONE_VFORK),
					   NAME(CLONE_PARENT),
					   NAME(CLONE_THREAD),
					   NAME(CLONE_NEWNS),
					   NAME(CLONE_SYSVSEM),
					   NAME(CLONE_SETTLS),
					   NAME(CLONE_PARENT_SETTID),
					   NAME(CLONE_CHILD_CLEARTID),
					   NAME(CLONE_UNTRACED),
					   NAME(CLONE_CHILD_SETTID),
					   NAME(CLONE_NEWCGROUP),
					   NAME(CLONE_NEWUTS),
					   NAME(CLONE_NEWIPC),
					   NAME(CLONE_NEWUSER),
					   NAME(CLONE_NEWPID),
					   NAME(CLONE_NEWNET),
					   NAME(CLONE_IO),
					   { 0 } };

static const struct name folders[] = { NAME(AT_FDCWD), { 0 } };

static const struct name at_flags[] = { NAME(AT_SYMLINK_NOFOLLOW), NAME(AT_REMOVEDIR),
					NAME(AT_SYMLINK_FOLLOW),   NAME(AT_NO_AUTOMOUNT),
					NAME(AT_EMPTY_PATH),	   NAME(AT_STATX_FORCE_SYNC),
					NAME(AT_STATX_DONT_SYNC),  { 0 } };

static const struct name whences[] = { NAME(SEEK_SET),	NAME(SEEK_CUR),	 NAME(SEEK_END),
				       NAME(SEEK_DATA), NAME(SEEK_HOLE), { 0 } };

static const struct name clocks[] = {
	NAME(CLOCK_REALTIME),	       NAME(CLOCK_MONOTONIC),	  NAME(CLOCK_PROCESS_CPUTIME_ID),
	NAME(CLOCK_THREAD_CPUTIME_ID), NAME(CLOCK_MONOTONIC_RAW), NAME(CLOCK_REALTIME_COARSE),
	NAME(CLOCK_MONOTONIC_COARSE),  NAME(CLOCK_BOOTTIME),	  NAME(CLOCK_REALTIME_ALARM),
	NAME(CLOCK_BOOTTIME_ALARM),    NAME(CLOCK_TAI),		  { 0 }
};

static const struct name fcntl_commands[] = {
	NAME(F_DUPFD),	    NAME(F_GETFD),     NAME(F_SETFD),	      NAME(F_GETFL),
	NAME(F_SETFL),	    { 5, "F_GETLK" },  { 6, "F_SETLK" },      { 7, "F_SETLKW" },
	NAME(F_SETOWN),	    NAME(F_GETOWN),    NAME(F_SETSIG),	      NAME(F_GETSIG),
	NAME(F_OFD_GETLK),  NAME(F_OFD_SETLK), NAME(F_OFD_SETLKW),    NAME(F_SETLEASE),
	NAME(F_GETLEASE),   NAME(F_NOTIFY),    NAME(F_DUPFD_CLOEXEC), NAME(F_SETPIPE_SZ),
	NAME(F_GETPIPE_SZ), NAME(F_ADD_SEALS), NAME(F_GET_SEALS),     { 0 }
};

static const struct name domains[] = { NAME(AF_UNIX),	 NAME(AF_INET),	  NAME(AF_INET6),
				       NAME(AF_NETLINK), NAME(AF_PACKET), NAME(AF_ALG),
				       NAME(AF_VSOCK),	 NAME(AF_XDP),	  { 0 } };

static const struct name socket_types[] = {
	NAME(SOCK_STREAM),    NAME(SOCK_DGRAM),	 NAME(SOCK_RAW), NAME(SOCK_RDM),
	NAME(SOCK_SEQPACKET), NAME(SOCK_PACKET), { 0 }
};

static const struct name socket_flags[] = { NAME(SOCK_NONBLOCK), NAME(SOCK_CLOEXEC), { 0 } };

static const struct name message_flags[] = { NAME(MSG_OOB),
					     NAME(MSG_PEEK),
					     NAME(MSG_DONTROUTE),
					     NAME(MSG_CTRUNC),
					     NAME(MSG_TRUNC),
					     NAME(MSG_DONTWAIT),
					     NAME(MSG_EOR),
					     NAME(MSG_WAITALL),
					     NAME(MSG_CONFIRM),
					     NAME(MSG_ERRQUEUE),
					     NAME(MSG_NOSIGNAL),
					     NAME(MSG_MORE),
					     NAME(MSG_WAITFORONE),
					     NAME(MSG_ZEROCOPY),
					     NAME(MSG_FASTOPEN),
					     NAME(MSG_CMSG_CLOEXEC),
					     { 0 } };

static const struct name advice[] = { NAME(MADV_NORMAL),	 NAME(MADV_RANDOM),
				      NAME(MADV_SEQUENTIAL),	 NAME(MADV_WILLNEED),
				      NAME(MADV_DONTNEED),	 NAME(MADV_FREE),
				      NAME(MADV_REMOVE),	 NAME(MADV_DONTFORK),
				      NAME(MADV_DOFORK),	 NAME(MADV_MERGEABLE),
				      NAME(MADV_UNMERGEABLE),	 NAME(MADV_HUGEPAGE),
				      NAME(MADV_NOHUGEPAGE),	 NAME(MADV_DONTDUMP),
				      NAME(MADV_DODUMP),	 NAME(MADV_COLD),
				      NAME(MADV_PAGEOUT),	 NAME(MADV_POPULATE_READ),
				      NAME(MADV_POPULATE_WRITE), { 0 } };

static const struct name epoll_ops[] = {
	NAME(EPOLL_CTL_ADD), NAME(EPOLL_CTL_DEL), NAME(EPOLL_CTL_MOD), { 0 }
};

static const struct name no_access[] = { NAME(F_OK), { 0 } };

static const struct name access_modes[] = { NAME(R_OK), NAME(W_OK), NAME(X_OK), { 0 } };

static const struct name mask_changes[] = {
	NAME(SIG_BLOCK), NAME(SIG_UNBLOCK), NAME(SIG_SETMASK), { 0 }
};

static const struct name poll_events[] = {
	NAME(POLLIN),	NAME(POLLPRI),	  NAME(POLLOUT),    NAME(POLLERR),   NAME(POLLHUP),
	NAME(POLLNVAL), NAME(POLLRDNORM), NAME(POLLWRNORM), NAME(POLLRDHUP), { 0 }
};

static const struct name policies[] = { NAME(SCHED_OTHER),  NAME(SCHED_FIFO),
					NAME(SCHED_RR),	    NAME(SCHED_BATCH),
					NAME(SCHED_IDLE),   NAME(SCHED_DEADLINE),
					{ 7, "SCHED_EXT" }, { 0 } };

static const struct name scsi_opcodes[] = { NAME(TEST_UNIT_READY),
					    NAME(REQUEST_SENSE),
					    NAME(READ_6),
					    NAME(WRITE_6),
					    NAME(INQUIRY),
					    NAME(MODE_SENSE),
					    NAME(START_STOP),
					    NAME(READ_CAPACITY),
					    NAME(READ_10),
					    NAME(WRITE_10),
					    NAME(SYNCHRONIZE_CACHE),
					    NAME(WRITE_SAME),
					    { 0x42, "UNMAP" },
					    NAME(READ_12),
					    NAME(WRITE_12),
					    { 0x88, "READ_16" },
					    { 0x8a, "WRITE_16" },
					    { 0x93, "WRITE_SAME_16" },
					    { 0 } };

static const struct name aio_opcodes[] = {
	NAME(IOCB_CMD_PREAD),  NAME(IOCB_CMD_PWRITE),  NAME(IOCB_CMD_FSYNC),
	NAME(IOCB_CMD_FDSYNC), NAME(IOCB_CMD_POLL),    NAME(IOCB_CMD_NOOP),
	NAME(IOCB_CMD_PREADV), NAME(IOCB_CMD_PWRITEV), { 0 }
};

/* The bits of `mask` hold one of `choices`; the others are `flags`. */
static const struct set {
	u32 mask;
	const struct name *choices;
	const struct name *flags;
} sets['Z' + 1] = {
	['A'] = { ~0U, folders },
	['B'] = { 0, NULL, at_flags },
	['C'] = { CSIGNAL, signals, clone_flags },
	['D'] = { ~0U, domains },
	['E'] = { ~0U, epoll_ops },
	['F'] = { 0x7f, futex_ops, futex_flags },
	['G'] = { 0, NULL, message_flags },
	['H'] = { ~0U, mask_changes },
	['K'] = { ~0U, clocks },
	['M'] = { MAP_TYPE, map_types, map_flags },
	['N'] = { ~0U, fcntl_commands },
	['O'] = { O_ACCMODE, open_modes, open_flags },
	['P'] = { ~0U, no_protection, protections },
	['S'] = { ~0U, signals },
	[CONSTANT_SOCKET_TYPE] = { 0xf, socket_types, socket_flags },
	['V'] = { ~0U, advice },
	['W'] = { ~0U, whences },
	['X'] = { ~0U, no_access, access_modes },
	[CONSTANT_POLL_EVENTS] = { 0, NULL, poll_events },
	[CONSTANT_POLICY] = { ~0U, policies },
	[CONSTANT_SCSI_OPCODE] = { ~0U, scsi_opcodes },
	[CONSTANT_AIO_OPCODE] = { ~0U, aio_opcodes },
};

static void put_part(struct line *line, const char *start, const char *text)
{
	if (line->at != start)
		put_plain(line, "|");
	put_plain(line, text);
}

void put_constant(struct line *line, char kind, u32 value)
{
	const struct set *set = &sets[(u8)kind];

	put_either(line, "", "\"");

	const char *start = line->at;

	for (const struct name *choice = set->choices; choice && choice->text; choice++) {
		if (choice->value == (value & set->mask)) {
			put_part(line, start, choice->text);
			value &= ~set->mask;
			break;
		}
	}
	for (const struct name *flag = set->flags; value && flag && flag->text; flag++) {
		if ((value & flag->value) == flag->value) {
			put_part(line, start, flag->text);
			value &= ~flag->value;
		}
	}
	if (value && set->flags) {
		put_part(line, start, "");
		put_bare_hex(line, value);
	} else if (line->at == start) {
		put_signed(line, (s32)value);
	}
	put_either(line, "", "\"");
}
