// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/triggers.h"

#define DEFAULT_INCIDENTS 50
#define MAX_INCIDENTS 10000
#define DEFAULT_SPACE (1ULL << 30)
#define MIN_SPACE (1 << 20)
/* Nothing shorter counts as a stall. */
#define MIN_STALL_NS (5 * NS_PER_MS)

static int take_trigger(struct trigger_config *config, char *word, struct err *err)
{
	char *time = strchr(word, ':');
	int kind, ret;
	u64 ns;

	if (!time)
		return fail(err, -EINVAL, "bad --trigger '%s'; write request:TIME or stall:TIME",
			    word);
	*time++ = '\0';
	kind = parse_choice("--trigger", word, trigger_kind_names, err);
	ret = kind < 0 ? kind : parse_duration("--trigger", time, &ns, err);
	if (ret)
		return ret;
	if (ns < (kind == TRIGGER_STALL ? MIN_STALL_NS : NS_PER_US))
		return fail(err, -ERANGE, "--trigger=%s:%s is too short; give %s or more", word,
			    time, kind == TRIGGER_STALL ? "5ms" : "1us");
	config->limit_ns[kind] = ns;
	return 0;
}

int trigger_config_take(struct trigger_config *config, enum setting setting, const char *text,
			struct err *err)
{
	__auto_names name_list words = { 0 };
	int ret;

	if (setting == SET_MAX_INCIDENTS)
		return parse_number("--max-incidents", text, 1, MAX_INCIDENTS,
				    &config->max_incidents, err);
	if (setting == SET_INCIDENT_SPACE) {
		ret = parse_size("--incident-space", text, &config->max_bytes, err);
		if (!ret && config->max_bytes < MIN_SPACE)
			return fail(err, -ERANGE,
				    "--incident-space=%s is too small; give at least 1M", text);
		return ret;
	}
	ret = split_words(text, &words, err);
	if (!ret && !words.count)
		return fail(err, -EINVAL, "--trigger is empty; write request:TIME or stall:TIME");
	for (size_t i = 0; !ret && i < words.count; i++)
		ret = take_trigger(config, words.items[i], err);
	return ret;
}

int settings_to_triggers(const struct settings *settings, struct trigger_config *config,
			 struct err *err)
{
	int ret = 0;

	*config = (struct trigger_config){ .max_incidents = DEFAULT_INCIDENTS,
					   .max_bytes = DEFAULT_SPACE };
	for (enum setting setting = SET_TRIGGER; !ret && setting <= SET_INCIDENT_SPACE; setting++)
		if (settings_has(settings, setting))
			ret = trigger_config_take(config, setting, settings->values[setting], err);
	return ret;
}
