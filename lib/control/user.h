/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CONTROL_USER_H
#define OPKI_CONTROL_USER_H

/* The user behind a root process. */
#include <sys/types.h>

#include "base/util.h"

struct user {
	uid_t uid;
	gid_t gid;
};

/* True if we are root and another user made us so with sudo. */
bool sudo_user(struct user *user);
/* For good, with that user's groups or none. Returns 0 or a negative errno. */
int become_user(struct user user, bool with_groups);

#endif
