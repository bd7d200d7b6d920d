// SPDX-License-Identifier: GPL-2.0-or-later
/* The driver as the kernel side of a tracer. */
#include <string.h>

#include "collect/driver/device.h"
#include "collect/driver/driver.h"
#include "collect/driver/watchdog.h"

struct driver_trace {
	struct trace_backend backend;
	struct device *device;
	struct device own; /* unless the device is shared with a source of samples */
};

static struct driver_trace *driver_trace(struct trace_backend *backend)
{
	return container_of(backend, struct driver_trace, backend);
}

static int configure(struct trace_backend *backend, const struct trace_config *config,
		     u64 *attached, struct err *err)
{
	struct trace_config copy = *config;

	if (ioctl(backend->fd, OPKI_TRACE_CONFIGURE, &copy))
		return fail_errno(err, "the driver refuses the trace's settings");
	*attached = copy.types;
	return 0;
}

static int mark(struct trace_backend *backend, const struct trace_mark *request, struct err *err)
{
	if (ioctl(backend->fd, OPKI_TRACE_MARK, request))
		return fail_errno(err, "the driver cannot follow task %u", request->id);
	return 0;
}

/* The source that shares the device acknowledges once for both kinds of ring. */
static void acknowledge(struct trace_backend *backend)
{
	if (driver_trace(backend)->own.fd >= 0)
		ioctl(backend->fd, OPKI_ACKNOWLEDGE, 0);
}

/* A change of mode may leave fewer counters. One that stood still for a while is no use. */
static void tick(struct trace_backend *backend)
{
	backend->msr_present &= driver_trace(backend)->device->mode.msr_present;
}

static void close_trace(struct trace_backend *backend)
{
	device_close(&driver_trace(backend)->own);
	free(driver_trace(backend));
}

static const struct trace_backend_ops ops = {
	.configure = configure,
	.mark = mark,
	.acknowledge = acknowledge,
	.tick = tick,
	.close = close_trace,
};

static int open_own(struct device *device, bool msr, struct err *err)
{
	struct opki_counting counting = { .msr = 1 };
	int ret = device_open(device, err);

	if (ret || !msr)
		return ret;
	memset(counting.cpus, 0xff, sizeof(counting.cpus));
	if (ioctl(device->fd, OPKI_COUNTING, &counting))
		return fail_errno(err, "the driver refuses the counters for --msr");
	ret = device_set_mode(device, OPKI_MODE_LEASE, !watchdog_is_on());
	return ret ? fail(err, ret, "cannot count for --msr: %s", device->mode.reason) : 0;
}

int trace_driver_open(void *context, u32 ring_size, bool msr, struct trace_backend **backend,
		      struct err *err)
{
	struct driver_trace *trace = calloc(1, sizeof(*trace));
	struct device *device;
	int ret;

	if (!trace)
		return fail_memory(err);
	trace->own.fd = -1;
	device = context ?: &trace->own;
	ret = context ? 0 : open_own(device, msr, err);
	if (!ret)
		ret = device_map_rings(device, OPKI_RING_TRACE, ring_size, err);
	if (ret) {
		close_trace(&trace->backend);
		return ret;
	}
	trace->device = device;
	trace->backend = (struct trace_backend){
		.ops = &ops,
		.fd = device->fd,
		.cpu_count = device->info.cpu_count,
		.ring_size = ring_size,
		.rings = device->rings[OPKI_RING_TRACE].cpu,
		.msr_present = device->mode.msr_present,
	};
	memcpy(trace->backend.block_flags, device->info.block_flags,
	       sizeof(trace->backend.block_flags));
	*backend = &trace->backend;
	return 0;
}
