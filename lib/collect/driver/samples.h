/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_DRIVER_SAMPLES_H
#define OPKI_COLLECT_DRIVER_SAMPLES_H

/* The driver's sample rings, read into a sink. Start from zeros. */
#include "collect/driver/counting.h"
#include "collect/ibs.h"

struct sample_reader {
	const struct driver_counting *counting;
	struct device *device;
	struct sample_cursor *cursors; /* by CPU number */
	union sample_buffer *sample; /* room for the largest */
	struct ibs_part ibs_part;
	u64 samples;
	u64 lost;
	bool saw_guest;
};

/* Makes the rings. Close the reader even if it fails. */
int sample_reader_open(struct sample_reader *reader, const struct driver_counting *counting,
		       struct device *device, struct err *err);
void sample_reader_close(struct sample_reader *reader);

/* Does nothing for a reader that was never opened. */
int sample_reader_drain(struct sample_reader *reader, u64 until, struct err *err);

#endif
