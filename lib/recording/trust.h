/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_TRUST_H
#define OPKI_RECORDING_TRUST_H

/* What a reader found wrong with its data. All zeros means nothing. */
#include "recording/dir.h"

struct trust {
	bool incomplete; /* a file is cut, damaged or was never closed */
	name_list warnings; /* each once; past a few dozen, a last one says that there are more */
};

void trust_warn(struct trust *trust, const char *format, ...) __printf(2, 3);

#define trust_damage(trust, ...) ((trust)->incomplete = true, trust_warn(trust, __VA_ARGS__))

void trust_merge(struct trust *trust, const struct trust *other);
void trust_free(struct trust *trust);

#endif
