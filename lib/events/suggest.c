// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/suggest.h"

#include "base/text.h"

void suggestions_offer(struct suggestions *near, const char *event, const char *name)
{
	unsigned int length = strlen(near->word), limit = 1 + length / 4, at;
	struct suggestion offer;

	if (!name || length >= EVENT_NAME_SIZE)
		return;
	snprintf(offer.name, sizeof(offer.name), "%s%s%s", event ?: "", event ? "." : "", name);
	offer.distance = text_distance(near->word, offer.name);
	if (offer.distance > limit && length > 3 && strcasestr(offer.name, near->word))
		offer.distance = limit;
	if (offer.distance > limit)
		return;
	for (at = 0; at < near->count && near->best[at].distance <= offer.distance; at++)
		if (!strcasecmp(near->best[at].name, offer.name))
			return;
	if (at == MAX_SUGGESTIONS)
		return;
	near->count = min(near->count + 1, (unsigned int)MAX_SUGGESTIONS);
	memmove(&near->best[at + 1], &near->best[at], (near->count - at - 1) * sizeof(offer));
	near->best[at] = offer;
}

void suggestions_offer_words(struct suggestions *near, const char *words)
{
	__auto_free char *copy = words ? strdup(words) : NULL;
	char *rest = copy, *word;

	while ((word = strsep(&rest, " ")))
		suggestions_offer(near, NULL, *word ? word : NULL);
}

const char *suggestions_text(struct suggestions *near)
{
	char *end = near->text;

	*end = '\0';
	for (unsigned int i = 0; i < near->count; i++) {
		end = stpcpy(end, !i ? "did you mean " : i + 1 < near->count ? ", " : " or ");
		end = stpcpy(end, near->best[i].name);
	}
	if (near->count)
		stpcpy(end, "? If not, ");
	return near->text;
}
