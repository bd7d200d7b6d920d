/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PROBES_SOURCE_H
#define OPKI_COLLECT_PROBES_SOURCE_H

/* The user's own probes, with either back end. Drain it before any source of raw samples. */
#include "collect/source.h"

/* Adds the probes to the manifest's list. */
int probe_source_open(const struct source_setup *setup, struct manifest *manifest,
		      struct source **source, struct err *err);
/* Undoes in a raw sample's copy of the stack what return probes have done to it. */
void probe_source_repair(struct source *source, struct rec_sample *sample);

#endif
