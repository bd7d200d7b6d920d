// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/progress.h"

#define FIRST_DELAY (500 * NS_PER_MS)
#define INTERVAL (100 * NS_PER_MS)
#define WIPE_LINE "\r\033[K"

void progress_start(struct progress *progress, const char *label, u64 total)
{
	*progress = (struct progress){ .total = total, .started = now_ns() };
	progress->due = progress->started + FIRST_DELAY;
	if (total && tcgetpgrp(STDERR_FILENO) == getpgrp())
		progress->label = label;
}

void progress_update(struct progress *progress, u64 done)
{
	if (!progress->label || !done)
		return;

	u64 now = now_ns();

	if (now < progress->due)
		return;

	double share = min((double)done / progress->total, 1.0);
	double seconds_left = (double)(now - progress->started) / NS_PER_S * (1 - share) / share;

	fprintf(stderr, WIPE_LINE "%s: %.0f %%, %.0f s left", progress->label, share * 100,
		seconds_left);
	progress->due = now + INTERVAL;
	progress->shown = true;
}

void progress_end(struct progress *progress)
{
	if (progress->shown)
		fputs(WIPE_LINE, stderr);
	*progress = (struct progress){ 0 };
}
