// SPDX-License-Identifier: GPL-2.0-or-later
#include "daemon/privilege.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "control/user.h"

#define CAP(name) (1ULL << CAP_##name)
#define NOBODY 65534

/* To write the recording for its owner, read what tasks have mapped, and read the rings. */
#define WHILE_COLLECTING                                                                     \
	(CAP(CHOWN) | CAP(DAC_OVERRIDE) | CAP(DAC_READ_SEARCH) | CAP(FOWNER) | CAP(KILL) |   \
	 CAP(SYS_PTRACE) | CAP(CHECKPOINT_RESTORE) | CAP(SYSLOG) | CAP(PERFMON) | CAP(BPF) | \
	 CAP(IPC_LOCK))
/* To open the driver or load BPF on any kernel, and to start the unwinder as nobody. */
#define WHILE_ARMING (CAP(SYS_ADMIN) | CAP(SYS_RESOURCE) | CAP(SETUID) | CAP(SETGID))

static bool keep_only(u64 wanted)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	/* With this, running a program cannot bring any of them back, even for root. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(SYS_capget, &header, sets))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		sets[i].permitted &= wanted >> 32 * i;
		sets[i].effective &= wanted >> 32 * i;
		sets[i].inheritable = 0;
	}
	return !syscall(SYS_capset, &header, sets);
}

void privilege_keep_for_runs(void)
{
	keep_only(WHILE_COLLECTING | WHILE_ARMING);
}

void privilege_keep_for_armed_run(bool admin)
{
	/* Before Linux 5.9, it is also what the three newest of the others were part of. */
	admin |= prctl(PR_CAPBSET_READ, CAP_CHECKPOINT_RESTORE, 0, 0, 0) < 0;
	keep_only(WHILE_COLLECTING | (admin ? CAP(SYS_ADMIN) : 0));
}

bool privilege_drop_all(void)
{
	/* A user namespace may have no other user, and then root is all that there is to be. */
	if (!geteuid())
		become_user((struct user){ NOBODY, NOBODY }, false);
	return keep_only(0);
}
