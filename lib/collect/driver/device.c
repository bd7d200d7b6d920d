// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "base/units.h"
#include "collect/driver/device.h"
#include "collect/driver/driver.h"

#define DEVICE_PATH "/dev/" OPKI_DRIVER_NAME

static int explain_open(int code, struct err *err)
{
	if (code == ENOENT && !access("/sys/module/" OPKI_DRIVER_NAME, F_OK))
		return fail(err, -ENODEV,
			    "the driver is loaded, but there is no " DEVICE_PATH
			    "; in a container, pass that device in");
	if (code == ENOENT || code == ENODEV || code == ENXIO)
		return fail(err, -ENOENT, "the driver is not loaded; run opcontrol --init as root");
	if (code == EACCES || code == EPERM)
		return fail(
			err, -EACCES,
			"the driver needs CAP_SYS_ADMIN and a kernel that is not locked down; use sudo, or --backend=builtin");
	return fail_code(err, -code, "cannot open " DEVICE_PATH);
}

int device_open(struct device *device, struct err *err)
{
	int version;

	*device = (struct device){ .fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC) };
	if (device->fd < 0)
		return explain_open(errno, err);
	version = ioctl(device->fd, OPKI_VERSION_IOCTL, 0);
	if (version != OPKI_DRIVER_VERSION)
		return fail(
			err, -EPROTO,
			"the loaded driver has interface %d, and these tools need %d; run opcontrol --deinit, rebuild the driver, and run opcontrol --init",
			version, OPKI_DRIVER_VERSION);
	if (ioctl(device->fd, OPKI_INFO, &device->info))
		return fail_errno(err, "cannot query the driver");
	return 0;
}

void device_close(struct device *device)
{
	for (int kind = 0; kind < OPKI_RING_KINDS; kind++) {
		struct device_rings *rings = &device->rings[kind];

		for (u32 cpu = 0; rings->cpu && cpu < device->info.cpu_count; cpu++)
			if (rings->cpu[cpu])
				munmap(rings->cpu[cpu], OPKI_RING_BYTES(kind, rings->size));
		free(rings->cpu);
	}
	cleanup_close(&device->fd);
	*device = (struct device){ .fd = -1 };
}

int driver_probe(struct err *err)
{
	struct device device;
	int ret = device_open(&device, err);

	device_close(&device);
	return ret;
}

int device_map_rings(struct device *device, enum opki_ring_kind kind, u32 size, struct err *err)
{
	struct device_rings *rings = &device->rings[kind];
	size_t bytes = OPKI_RING_BYTES(kind, size);

	if (ioctl(device->fd, OPKI_RINGS, &(struct opki_rings){ kind, size })) {
		if (errno != ENOMEM)
			return fail_errno(err, "the driver cannot make its rings");
		return fail(
			err, -ENOMEM,
			"there is not enough memory for a ring of %s on each CPU; lower --buffer-size",
			format_bytes(size).text);
	}
	rings->size = size;
	rings->cpu = calloc(device->info.cpu_count, sizeof(*rings->cpu));
	if (!rings->cpu)
		return fail_memory(err);
	for (u32 cpu = 0; cpu < device->info.cpu_count; cpu++) {
		void *ring = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, device->fd,
				  (off_t)OPKI_RING_PAGE(kind, cpu) * RING_PAGE);

		if (ring == MAP_FAILED && errno == ENODEV)
			continue;
		if (ring == MAP_FAILED)
			return fail_errno(err, "cannot map the driver's rings");
		/* A child's copy of the mapping would keep the collection alive after our death. */
		madvise(ring, bytes, MADV_DONTFORK);
		rings->cpu[cpu] = ring;
	}
	return 0;
}

int device_set_mode(struct device *device, enum opki_mode mode, bool spare_counter)
{
	int code;

	device->mode = (struct opki_set_mode){ mode, spare_counter, .event = -1 };
	if (!ioctl(device->fd, OPKI_SET_MODE, &device->mode))
		return 0;
	code = errno;
	device->mode.mode = OPKI_MODE_OFF;
	if (!*device->mode.reason)
		snprintf(device->mode.reason, sizeof(device->mode.reason), "%s", strerror(code));
	return -code;
}
