/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_IBS_CHECK_H
#define OPKI_COLLECT_IBS_CHECK_H

#include "base/err.h"

/* 0 if IBS can be recorded here; else why not, with what the northbridges say. */
int ibs_check(struct err *err);

/* Before Zen, each node's northbridge says which interrupt IBS raises. */
struct northbridges {
	unsigned int count;
	unsigned int unreadable; /* the register takes root, and extended configuration space */
	unsigned int unset;
	u32 vectors; /* a bit for each entry of the local vector table that a node names */
};

/* Only reads. dump is NULL, or the output of `lspci -xxxx` to read in place of this machine. */
void northbridges_read(struct northbridges *nodes, const char *dump);
/* 0 unless they show a fault. */
int northbridges_check(const struct northbridges *nodes, struct err *err);

#endif
