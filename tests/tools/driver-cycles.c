// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * driver-cycles MODULE COUNT: in a guest, loads the driver, samples and traces everything until
 * both have records, closes it without stopping anything, and unloads it; COUNT times.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>

#include "collect/driver/device.h"

#define RING_SIZE 65536

static bool has_records(const struct device *device, enum opki_ring_kind kind)
{
	for (u32 cpu = 0; cpu < device->info.cpu_count; cpu++)
		if (device->rings[kind].cpu[cpu] && ring_once(device->rings[kind].cpu[cpu]->head))
			return true;
	return false;
}

static int collect(struct device *device, struct err *err)
{
	struct trace_config trace = { .types = ~0ULL };
	struct opki_counting counting = {
		.event_count = 1,
		.depth = OPKI_MAX_DEPTH,
		.stack_size = 512,
		.events = { { .kind = OPKI_EVENT_TIMER,
			      .type = PERF_TYPE_SOFTWARE,
			      .config = { PERF_COUNT_SW_CPU_CLOCK },
			      .fields = { .period = 20 * NS_PER_MS, .user = 1, .kernel = 1 } } },
	};
	int ret = device_map_rings(device, OPKI_RING_SAMPLES, RING_SIZE, err) ?:
			  device_map_rings(device, OPKI_RING_TRACE, RING_SIZE, err);

	if (ret)
		return ret;
	memset(counting.cpus, 0xff, sizeof(counting.cpus));
	if (ioctl(device->fd, OPKI_COUNTING, &counting) ||
	    device_set_mode(device, OPKI_MODE_LEASE, false) ||
	    ioctl(device->fd, OPKI_SAMPLING, 1) || ioctl(device->fd, OPKI_TRACE_CONFIGURE, &trace))
		return fail_errno(err, "cannot start");
	while (!has_records(device, OPKI_RING_SAMPLES) || !has_records(device, OPKI_RING_TRACE))
		getppid();
	return 0;
}

static int cycle(const char *module, struct err *err)
{
	__auto_close int fd = open(module, O_RDONLY | O_CLOEXEC);
	struct device device;
	int ret;

	if (fd < 0 || syscall(SYS_finit_module, fd, "", 0))
		return fail_errno(err, "cannot load %s", module);
	ret = device_open(&device, err) ?: collect(&device, err);
	device_close(&device);
	if (syscall(SYS_delete_module, OPKI_DRIVER_NAME, O_NONBLOCK))
		return fail_errno(err, "cannot unload the driver");
	return ret;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0, done;
	struct err err;

	for (done = 0; done < count; done++)
		if (cycle(argv[1], &err))
			return err_report(&err);
	printf("%ld cycles\n", done);
	return 0;
}
