// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/user.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>

#include "base/units.h"

static bool id_from(const char *variable, u64 *id)
{
	const char *text = getenv(variable);
	struct err ignored;

	return text && !parse_number(variable, text, 0, UINT_MAX - 1, id, &ignored);
}

bool sudo_user(struct user *user)
{
	u64 uid, gid;

	if (geteuid() || !id_from("SUDO_UID", &uid) || !uid)
		return false;
	*user = (struct user){ uid, id_from("SUDO_GID", &gid) ? gid : uid };
	return true;
}

int become_user(struct user user, bool with_groups)
{
	const struct passwd *entry = with_groups ? getpwuid(user.uid) : NULL;

	if ((entry ? initgroups(entry->pw_name, user.gid) : setgroups(0, NULL)) ||
	    setresgid(user.gid, user.gid, user.gid) || setresuid(user.uid, user.uid, user.uid))
		return -errno;
	return 0;
}
