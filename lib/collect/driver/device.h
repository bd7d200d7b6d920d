/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_DRIVER_DEVICE_H
#define OPKI_COLLECT_DRIVER_DEVICE_H

/* An open device, and its rings. */
#include <sys/ioctl.h>

#include <opki/driver.h>

#include "base/err.h"

struct device_rings {
	struct ring **cpu; /* by CPU number; NULL where there is none */
	u32 size;
};

struct device {
	int fd;
	struct opki_info info;
	struct device_rings rings[OPKI_RING_KINDS];
	struct opki_set_mode mode; /* the one in force, with the driver's answer */
};

/* Fails as driver_probe() does. Close the device even then. */
int device_open(struct device *device, struct err *err);
void device_close(struct device *device);

int device_map_rings(struct device *device, enum opki_ring_kind kind, u32 size, struct err *err);

/* Returns 0 or a negative errno, with the reason in device->mode. A failure leaves the mode off. */
int device_set_mode(struct device *device, enum opki_mode mode, bool spare_counter);

#endif
