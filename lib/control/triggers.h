/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CONTROL_TRIGGERS_H
#define OPKI_CONTROL_TRIGGERS_H

/* --trigger, and the limits on what it saves. */
#include "control/settings.h"
#include "recording/incident.h"

struct trigger_config {
	u64 limit_ns[TRIGGER_KINDS]; /* 0: that kind fires nothing */
	u64 max_incidents;
	u64 max_bytes; /* of all the incidents together */
};

/* Takes SET_TRIGGER, SET_MAX_INCIDENTS or SET_INCIDENT_SPACE. */
int trigger_config_take(struct trigger_config *config, enum setting setting, const char *text,
			struct err *err);
/* Takes all three, with their defaults. */
int settings_to_triggers(const struct settings *settings, struct trigger_config *config,
			 struct err *err);

#endif
