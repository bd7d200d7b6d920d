/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_PYTHON_H
#define OPKI_DRIVER_PYTHON_H

/* The processes of a session that run CPython, and the frames of the current thread. */
#include <opki/driver.h>

struct pythons;

/* Under the session's lock. Makes *pythons when it is first needed. */
int pythons_set(struct pythons **pythons, const struct opki_python *request);
/* NULL is fine. */
void pythons_free(struct pythons *pythons);

/*
 * Safe in an NMI. Returns NULL if the thread has no frames; otherwise they are this CPU's until
 * pythons_put_frames(), which says whether they were delivered.
 */
const struct python_stack *pythons_get_frames(struct pythons *pythons, u32 pid);
void pythons_put_frames(struct pythons *pythons, bool delivered);

#endif
