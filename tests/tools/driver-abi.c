// SPDX-License-Identifier: GPL-2.0-or-later
/* Uses the driver's interface wrongly, in a guest, and prints each answer that is not the right
 * one. */
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>

#include "collect/driver/device.h"

#define SMALL_RING 8192
#define SCRIBBLE_NS (300 * NS_PER_MS)

static struct device device;
static int failures;

static void expect(int line, long result, int code)
{
	int got = result < 0 ? errno : 0;

	if (got == code)
		return;
	printf("line %d: got '%s', want '%s'\n", line, strerror(got), strerror(code));
	failures++;
}

#define EXPECT(code, command, ...) expect(__LINE__, ioctl(device.fd, command, __VA_ARGS__), code)
#define EXPECT_MAP(code, bytes, flags, page)                                                \
	expect(__LINE__,                                                                    \
	       -(mmap(NULL, bytes, PROT_READ, flags, device.fd, (off_t)(page)*RING_PAGE) == \
		 MAP_FAILED),                                                               \
	       code)

static void must(int ret, const struct err *err)
{
	if (ret)
		exit(err_report(err));
}

static struct opki_counting timer_counting(void)
{
	struct opki_counting counting = {
		.event_count = 1,
		.depth = OPKI_MAX_DEPTH,
		.stack_size = 512,
		.value_count = 1,
		.register_count = 1,
		.events = { { .kind = OPKI_EVENT_TIMER,
			      .type = PERF_TYPE_SOFTWARE,
			      .config = { PERF_COUNT_SW_CPU_CLOCK },
			      .fields = { .period = NS_PER_MS, .user = 1, .kernel = 1 } } },
	};

	memset(counting.cpus, 0xff, sizeof(counting.cpus));
	return counting;
}

static void out_of_order(void)
{
	struct opki_counting counting = timer_counting();

	EXPECT(EINVAL, OPKI_COUNTING, &counting);
	EXPECT(EINVAL, OPKI_SET_MODE, &(struct opki_set_mode){ OPKI_MODE_LEASE });
	EXPECT(EINVAL, OPKI_STATUS, &(struct opki_status){ 0 });
	EXPECT(EINVAL, OPKI_TRACE_CONFIGURE, &(struct trace_config){ 0 });
	EXPECT(EINVAL, OPKI_TRACE_MARK, &(struct trace_mark){ 0 });
	EXPECT_MAP(EINVAL, RING_PAGE, MAP_SHARED, 0);
}

static void bad_commands(void)
{
	EXPECT(ENOTTY, _IO(OPKI_IOCTL, 200), 0);
	EXPECT(ENOTTY, _IOW(OPKI_IOCTL, _IOC_NR(OPKI_RINGS), u32), &(u32){ 0 });
	EXPECT(EFAULT, OPKI_RINGS, NULL);
	EXPECT(EFAULT, OPKI_INFO, NULL);
	EXPECT(EINVAL, OPKI_SAMPLING, 2);
}

static void bad_rings(void)
{
	size_t bytes = OPKI_RING_BYTES(OPKI_RING_SAMPLES, SMALL_RING);
	struct err err;

	EXPECT(EINVAL, OPKI_RINGS, &(struct opki_rings){ OPKI_RING_KINDS, SMALL_RING });
	EXPECT(EINVAL, OPKI_RINGS, &(struct opki_rings){ OPKI_RING_SAMPLES, 0 });
	EXPECT(EINVAL, OPKI_RINGS, &(struct opki_rings){ OPKI_RING_SAMPLES, SMALL_RING + 8 });
	EXPECT(EINVAL, OPKI_RINGS, &(struct opki_rings){ OPKI_RING_SAMPLES, 2 * RING_MAX_SIZE });
	EXPECT(ENOMEM, OPKI_RINGS, &(struct opki_rings){ OPKI_RING_SAMPLES, RING_MAX_SIZE });
	must(device_map_rings(&device, OPKI_RING_SAMPLES, SMALL_RING, &err), &err);
	EXPECT(EBUSY, OPKI_RINGS, &(struct opki_rings){ OPKI_RING_SAMPLES, SMALL_RING });
	EXPECT_MAP(EINVAL, bytes + RING_PAGE, MAP_SHARED, 0);
	EXPECT_MAP(EINVAL, bytes, MAP_PRIVATE, 0);
	EXPECT_MAP(ENODEV, bytes, MAP_SHARED,
		   OPKI_RING_PAGE(OPKI_RING_SAMPLES, device.info.cpu_count));
}

#define REFUSES(field, value)                                     \
	do {                                                      \
		struct opki_counting counting = timer_counting(); \
		counting.field = (value);                         \
		EXPECT(EINVAL, OPKI_COUNTING, &counting);         \
	} while (0)

static void bad_counting(void)
{
	REFUSES(event_count, OPKI_MAX_EVENTS + 1);
	REFUSES(event_count, 2);
	REFUSES(depth, OPKI_MAX_DEPTH + 1);
	REFUSES(stack_size, ~7U);
	REFUSES(stack_size, SMALL_RING);
	REFUSES(stack_size, 12);
	REFUSES(value_count, OPKI_MAX_VALUES + 1);
	REFUSES(register_count, 2);
	REFUSES(registers[0], 200);
	REFUSES(msr, 2);
	REFUSES(host_only, 2);
	REFUSES(events[0].kind, OPKI_EVENT_KINDS);
	REFUSES(events[0].kind, OPKI_EVENT_IBS);
	REFUSES(events[0].type, PERF_TYPE_TRACEPOINT);
	REFUSES(events[0].config[0], PERF_COUNT_SW_CONTEXT_SWITCHES);
	REFUSES(events[0].flags, 0x80);
	REFUSES(events[0].flags, OPKI_EVENT_VALUE);
	REFUSES(events[0].frequency, OPKI_MAX_FREQUENCY + 1);
	REFUSES(events[0].precise, 1);
	REFUSES(events[0].reserved, 1);
	REFUSES(events[0].fields.period, 0);
	REFUSES(events[0].fields.period, ~0ULL);
	REFUSES(events[0].fields.user, 2);
}

/* The driver must survive whatever a broken reader leaves in its rings. */
static void scribble(void)
{
	struct ring **rings = device.rings[OPKI_RING_SAMPLES].cpu;
	u64 end = now_ns() + SCRIBBLE_NS, state = 1;

	while (now_ns() < end) {
		for (u32 cpu = 0; cpu < device.info.cpu_count; cpu++) {
			u32 noise = pmu_random_period(&state, 1ULL << 40);

			memset(rings[cpu]->data, noise, SMALL_RING);
			rings[cpu]->head = noise;
			rings[cpu]->tail = noise - noise % 3 * SMALL_RING / 2;
		}
	}
}

static void running(void)
{
	struct opki_counting counting = timer_counting();
	struct ring *ring = device.rings[OPKI_RING_SAMPLES].cpu[0];

	EXPECT(0, OPKI_COUNTING, &counting);
	EXPECT(EBUSY, OPKI_COUNTING, &counting);
	EXPECT(EINVAL, OPKI_SET_MODE, &(struct opki_set_mode){ OPKI_MODE_LEASE + 1 });
	EXPECT(EINVAL, OPKI_SET_MODE, &(struct opki_set_mode){ OPKI_MODE_LEASE, 2 });
	EXPECT(EOPNOTSUPP, OPKI_SET_MODE, &(struct opki_set_mode){ OPKI_MODE_DIRECT });
	EXPECT(0, OPKI_SET_MODE, &(struct opki_set_mode){ OPKI_MODE_LEASE });
	EXPECT(0, OPKI_SAMPLING, 1);
	/* Nobody drains, so the ring fills and says so. */
	while (!ring_once(ring->lost))
		usleep(1000);
	scribble();
}

int main(void)
{
	struct err err;

	alarm(120);
	must(device_open(&device, &err), &err);
	out_of_order();
	bad_commands();
	bad_rings();
	bad_counting();
	running();
	return failures != 0;
}
