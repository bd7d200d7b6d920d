/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CONTROL_CLIENT_H
#define OPKI_CONTROL_CLIENT_H

/* A tool's connection to opkid. Warnings that the daemon sends are printed as they come. */
#include "control/protocol.h"
#include "control/settings.h"

struct client {
	int fd;
	pid_t child; /* a private daemon, to be waited for */
	struct daemon_status status; /* as of the latest reply */
	struct err text; /* of the latest reply */
	bool ended; /* collection has stopped by itself */
};

#define CLIENT_CLOSED    \
	{                \
		.fd = -1 \
	}
#define __auto_client __cleanup(client_close)

/* Returns -ESRCH if no daemon serves that folder. */
int client_connect(struct client *client, const char *session_dir, struct err *err);
/* Starts a daemon. A private one ends with this connection. -EBUSY if the folder has one. */
int client_launch(struct client *client, const char *session_dir, bool private, struct err *err);
void client_close(struct client *client);

/* These wait for the reply. A request that the daemon refuses fails with its message. */
int client_request(struct client *client, enum message_kind kind, const char *text,
		   struct err *err);
int client_send_settings(struct client *client, enum message_kind kind,
			 const struct settings *settings, struct err *err);
/* Takes one message that the daemon sent unasked. */
int client_listen(struct client *client, struct err *err);
/* Says what the latest reply counted as lost, if anything. */
void client_warn_of_losses(const struct client *client);

#endif
