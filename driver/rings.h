/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_RINGS_H
#define OPKI_DRIVER_RINGS_H

/* The memory of a ring for each CPU that is present, and the way to wake their reader. */
#include <linux/irq_work.h>
#include <linux/wait.h>

#include <opki/driver.h>

struct vm_area_struct;

struct rings {
	struct ring **cpu; /* by CPU number, NULL for none; itself NULL until allocated */
	u32 size;
	size_t bytes;
};

int rings_allocate(struct rings *rings, const struct opki_rings *request);
void rings_free(struct rings *rings);
/* Needs no lock, even against rings_allocate(). */
int rings_map(const struct rings *rings, unsigned long cpu, struct vm_area_struct *vma);

struct waker {
	struct irq_work work;
	wait_queue_head_t queue;
	bool due;
};

void waker_init(struct waker *waker);
/* Safe in an NMI, and under scheduler locks. */
void waker_wake(struct waker *waker);

#endif
