/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_EVENTS_SUGGEST_H
#define OPKI_EVENTS_SUGGEST_H

#include "events/event.h"

#define MAX_SUGGESTIONS 3

/* The names nearest to a misspelt one. Set word, and leave the rest zero. */
struct suggestions {
	const char *word;
	unsigned int count;
	struct suggestion {
		char name[EVENT_NAME_SIZE];
		unsigned int distance;
	} best[MAX_SUGGESTIONS];
	char text[MAX_SUGGESTIONS * (EVENT_NAME_SIZE + 4) + 32];
};

/* Offers EVENT.NAME, or NAME alone if event is NULL. A NULL name is ignored. */
void suggestions_offer(struct suggestions *near, const char *event, const char *name);
void suggestions_offer_words(struct suggestions *near, const char *words);
/* "did you mean A or B? If not, ", or "" if nothing was near. */
const char *suggestions_text(struct suggestions *near);

#endif
