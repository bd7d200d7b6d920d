/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_PERF_DECODE_H
#define OPKI_COLLECT_PERF_DECODE_H

/* From a PERF_RECORD_SAMPLE to a struct rec_sample. */
#include "collect/perf/set.h"

/* perf's numbers of the registers that unwinding needs: ax to ip, and r8 to r15. */
#ifdef __x86_64__
#define UNWIND_REGISTERS 0xff01ffULL
#else
#define UNWIND_REGISTERS 0x1ffULL
#endif

/* Fills in all but the event and the CPU. The values of events are the counters as they stood. */
void perf_decode_sample(const struct perf_event_header *record, const struct perf_event_attr *attr,
			const struct source_setup *setup, union sample_buffer *out);

#endif
