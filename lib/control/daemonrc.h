/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CONTROL_DAEMONRC_H
#define OPKI_CONTROL_DAEMONRC_H

/* Settings as KEY=value lines: OProfile's daemonrc, and the text of a request to opkid. */
#include "control/settings.h"

#define DAEMONRC "daemonrc"
#define DAEMONRC_NEW "daemonrc_new" /* changes made while a daemon runs */

enum daemonrc_keys {
	REMEMBERED_KEYS,
	ALL_KEYS
};

/* Takes any line ends, comments, spaces, quotes and any letter case in keys. Cuts up the text. */
int daemonrc_parse(struct settings *settings, const char *name, char *text, enum daemonrc_keys keys,
		   struct err *err);
/* Returns the text, to be freed, or NULL without memory. */
char *daemonrc_format(const struct settings *settings, enum daemonrc_keys keys);

/* Opens $HOME/.oprofile. Without create, one that is absent is left closed and is no error. */
int daemonrc_open_folder(struct dir *folder, bool create, struct err *err);
/* It may be UTF-16. A file that does not exist holds the defaults. */
int daemonrc_load(struct settings *settings, const struct dir *folder, const char *name,
		  struct err *err);
/* Prints a warning for each key that is unknown. OProfile's for other platforms get none. */
void daemonrc_warn(const struct settings *settings);
int daemonrc_store(const struct settings *settings, const struct dir *folder, const char *name,
		   struct err *err);

#endif
