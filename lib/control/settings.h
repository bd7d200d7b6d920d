/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CONTROL_SETTINGS_H
#define OPKI_CONTROL_SETTINGS_H

/*
 * Recording options as text: the way they are typed, remembered in daemonrc and sent to opkid.
 * They are checked when they become a collect_config, so that a remembered device that has since
 * gone does not stand in the way of stopping the daemon.
 */
#include "base/options.h"
#include "collect/config.h"

enum setting {
	SET_SESSION_DIR,
	SET_SEPARATE_LIB, /* these four are in the order of enum separation's bits */
	SET_SEPARATE_KERNEL,
	SET_SEPARATE_THREAD,
	SET_SEPARATE_CPU,
	SET_VMLINUX,
	SET_IMAGE,
	SET_CPU_BUFFER_SIZE,
	SET_CALLGRAPH,
	SET_KERNEL_RANGE,
	SET_BUFFER_SIZE,
	SET_BUFFER_WATERSHED,
	SET_TRACE, /* OProfile has none from here on */
	SET_BACKEND,
	SET_PMU,
	SET_CGROUP,
	SET_CPU,
	SET_DEV,
	SET_IGNORE_SYSCALLS,
	SET_FREQUENCY,
	SET_UNWIND,
	SET_STACK_SIZE,
	SET_VALUES,
	SET_ADDRESS_RANGE,
	SET_MSR,
	SET_MAX_SIZE,
	SET_MIN_FREE,
	SET_COMPRESS,
	SET_FLIGHT_RECORDER,
	SET_TRACE_FORMAT,
	SET_ARGUMENTS,
	SET_PROBE,
	SET_TRIGGER, /* triggers.h reads these three */
	SET_MAX_INCIDENTS,
	SET_INCIDENT_SPACE,
	SET_FIRST_TRANSIENT, /* the rest hold for one start and are not remembered */
	SET_PID = SET_FIRST_TRANSIENT,
	SET_TID,
	SET_DURATION,
	SET_COMMAND, /* the command line that operf runs */
	SET_ON_EXEC, /* SET_PID is about to run it */
	SETTING_COUNT,
};

/* All zeros is every default. */
struct settings {
	char *values[SETTING_COUNT]; /* NULL: the default */
	unsigned int lines[SETTING_COUNT]; /* where in `file` each was read; 0 if it was typed */
	bool typed[SETTING_COUNT];
	name_list events;
	bool events_typed;
	name_list other_lines; /* comments and unknown keys, to be written back */
	name_list unknown_lines; /* those of them that deserve a warning */
	char *file;
};

/* The option id of a setting, for a tool's table. */
#define SETTING_OPTION(setting) (OPTION_FIRST_SHARED + 500 + (setting))

/* The filters and the choice of back end, which live views take too; and all the rest. */
extern const struct option_spec filter_options[];
extern const struct option_spec recording_options[];

static inline bool is_setting_option(int id)
{
	return id >= SETTING_OPTION(0) && id < SETTING_OPTION(SETTING_COUNT);
}

/*
 * Takes a value from the command line. NULL, for a flag without one, switches the setting on. A
 * list that is typed twice grows.
 */
int settings_type(struct settings *settings, enum setting setting, const char *value,
		  struct err *err);
int settings_take_option(struct settings *settings, int id, const char *value, struct err *err);
/* The first list of events that is typed replaces those that were remembered. */
int settings_type_events(struct settings *settings, const char *list, struct err *err);
/* OProfile's --separate, which replaces all four keys. */
int settings_type_separate(struct settings *settings, const char *list, struct err *err);

/* Replaces a value; NULL restores the default. */
int settings_set(struct settings *settings, enum setting setting, const char *value,
		 struct err *err);
/* Lays what was typed over what was remembered. */
int settings_apply(struct settings *settings, const struct settings *typed, struct err *err);
/* False for the default, which "none" and, for a list, "all" also stand for. */
bool settings_has(const struct settings *settings, enum setting setting);
/* For a switch, such as SET_MSR. A bad value is off. */
bool settings_is_on(const struct settings *settings, enum setting setting);
/* Whether any setting in [first, end) was typed. */
bool settings_were_typed(const struct settings *settings, enum setting first, enum setting end);
/* Its name in daemonrc. */
const char *setting_key(enum setting setting);
/* OProfile's lines for --status, and then ours. */
void settings_print(const struct settings *settings, FILE *out);
void settings_free(struct settings *settings);

/* Adds the words of a list with commas, without their spaces. Empty ones are left out. */
int split_words(const char *list, name_list *words, struct err *err);
/* The same for events, which may have commas of their own. */
int split_events(const char *list, name_list *specs, struct err *err);

/* Checks every value. Free the config even after a failure. */
int settings_to_config(const struct settings *settings, struct collect_config *config,
		       struct err *err);

#endif
