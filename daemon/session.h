/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DAEMON_SESSION_H
#define OPKI_DAEMON_SESSION_H

/* A session directory, locked for one daemon: its recordings, its socket and its log. */
#include "recording/dir.h"

struct session {
	struct dir dir;
	struct dir samples;
	int lock_fd;
	int listen_fd;
	int log_fd;
};

/* Returns -EBUSY if another daemon has it. Close the session even if this fails. */
int session_open(struct session *session, const char *path, const char *log_name, struct err *err);
int session_listen(struct session *session, struct err *err);
void session_close(struct session *session);

void session_log(const struct session *session, const char *format, ...) __printf(2, 3);

bool session_has_current(const struct session *session);
/* A new recording is made in a draft, and displaces nothing until it has proved to work. */
int session_open_draft(const struct session *session, struct dir *draft, struct err *err);
void session_drop_draft(const struct session *session);
/* Makes the draft current. The old current recording, if there is one, replaces `old_name`. */
int session_adopt_draft(const struct session *session, const char *old_name, struct err *err);

int session_rename(const struct session *session, const char *from, const char *to,
		   struct err *err);
/* Deletes a recording, if there is one of that name. */
int session_discard(const struct session *session, const char *name, struct err *err);

int session_check_name(const struct session *session, const char *name, struct err *err);
int session_save(const struct session *session, const char *name, struct err *err);
int session_reset(const struct session *session, struct err *err);

#endif
