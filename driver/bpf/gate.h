/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BPF_GATE_H
#define OPKI_BPF_GATE_H

/* What gate.bpf.c shares with lib/collect/perf/gate.c. */
#include <opki/types.h>

#define GATE_MAX_TASKS 16384
/* In a key of the map `ids`: this thread alone, and not a process with its descendants. */
#define GATE_THREAD (1U << 31)

struct gate_setup {
	/* The collector's PID namespace, or zeros for the initial one. */
	u64 namespace_dev;
	u64 namespace_inode;
	u32 has_threads;
	u32 opens_when_full;
};

#endif
