// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The driver as a source. Samples and trace share one open device, because the trace's filter
 * chooses the samples, and the trace reads counters that sampling may own.
 */
#include "collect/driver/driver.h"
#include "collect/driver/samples.h"
#include "collect/trace/source.h"
#include "collect/trace/tracer.h"

struct driver_source {
	struct source source;
	struct sink *sink;
	struct device device;
	struct driver_counting counting;
	struct sample_reader reader;
	struct source *trace;
	struct tracer *filter; /* without a trace: records nothing, and follows the tasks */
	struct opki_status told;
};

/* Calls an operation of the trace, where there is a trace and it has one. */
#define TRACE_HAS(driver, operation) ((driver)->trace && (driver)->trace->ops->operation)
#define TRACE_DO(driver, operation, ...)                                           \
	(TRACE_HAS(driver, operation) ?                                            \
		 (driver)->trace->ops->operation((driver)->trace, ##__VA_ARGS__) : \
		 (void)0)
#define TRACE_TRY(driver, operation, ...)                                        \
	(TRACE_HAS(driver, operation) ?                                          \
		 (driver)->trace->ops->operation((driver)->trace, __VA_ARGS__) : \
		 0)

static struct driver_source *driver_source(struct source *source)
{
	return container_of(source, struct driver_source, source);
}

static int start(struct source *source, struct err *err)
{
	struct driver_source *driver = driver_source(source);
	int ret = TRACE_TRY(driver, start, err);

	if (!ret && ioctl(source->fd, OPKI_SAMPLING, 1))
		return fail_errno(err, "the driver does not start");
	return ret;
}

static void tell_troubles(struct driver_source *driver)
{
	struct opki_status status;

	if (!driver->counting.device || ioctl(driver->device.fd, OPKI_STATUS, &status))
		return;
	if (status.throttles && !driver->told.throttles)
		sink_warn(
			driver->sink,
			"sampling was throttled, so busy periods are under-counted; sample less often");
	if (status.missed_cpus && !driver->told.missed_cpus)
		sink_warn(
			driver->sink,
			"a CPU that came online could not be sampled; stop and start to include it");
	driver->told = status;
}

static void stop(struct source *source)
{
	struct driver_source *driver = driver_source(source);

	ioctl(source->fd, OPKI_SAMPLING, 0);
	TRACE_DO(driver, stop);
	driver_counting_end(&driver->counting);
	tell_troubles(driver);
}

static int drain(struct source *source, u64 until, struct err *err)
{
	struct driver_source *driver = driver_source(source);

	ioctl(source->fd, OPKI_ACKNOWLEDGE, 0);
	return sample_reader_drain(&driver->reader, until, err) ?:
		       TRACE_TRY(driver, drain, until, err);
}

static int flush(struct source *source, struct err *err)
{
	return TRACE_TRY(driver_source(source), flush, err);
}

static void tick(struct source *source)
{
	struct driver_source *driver = driver_source(source);

	driver_counting_watch(&driver->counting, driver->reader.saw_guest);
	tell_troubles(driver);
	TRACE_DO(driver, tick);
}

static int finish(struct source *source, struct err *err)
{
	return TRACE_TRY(driver_source(source), finish, err);
}

static void totals(struct source *source, struct source_totals *sum)
{
	struct driver_source *driver = driver_source(source);

	sum->samples += driver->reader.samples;
	sum->lost_samples += driver->reader.lost;
	TRACE_DO(driver, totals, sum);
}

static void describe(struct source *source, struct manifest *manifest)
{
	struct driver_source *driver = driver_source(source);

	if (driver->counting.mode) {
		manifest_set_text(manifest->pmu, driver->counting.mode);
		manifest_set_text(manifest->pmu_reason, driver->counting.reason);
	}
	TRACE_DO(driver, describe, manifest);
}

static void close_source(struct source *source)
{
	struct driver_source *driver = driver_source(source);

	driver_counting_end(&driver->counting);
	TRACE_DO(driver, close);
	tracer_close(driver->filter);
	sample_reader_close(&driver->reader);
	device_close(&driver->device);
	free(driver);
}

static const struct source_ops ops = {
	.start = start,
	.stop = stop,
	.drain = drain,
	.flush = flush,
	.tick = tick,
	.finish = finish,
	.totals = totals,
	.describe = describe,
	.close = close_source,
};

static int open_samples(struct driver_source *driver, const struct source_setup *setup,
			struct err *err)
{
	int ret = driver_counting_describe(&driver->counting, setup, driver->device.info.cpu_khz,
					   err);

	if (!ret && driver->counting.config.event_count)
		ret = sample_reader_open(&driver->reader, &driver->counting, &driver->device, err);
	return ret ?: driver_counting_begin(&driver->counting, &driver->device, err);
}

static int open_trace(struct driver_source *driver, const struct source_setup *setup,
		      struct err *err)
{
	if (setup->config->trace_types)
		return trace_source_open_on(trace_driver_open, &driver->device, setup,
					    &driver->trace, err);
	if (!filter_has_tasks(&setup->config->filter) && setup->cgroup_fd < 0)
		return 0;
	return trace_filter_open(trace_driver_open, &driver->device, setup, &driver->filter, err);
}

int driver_source_open(const struct source_setup *setup, struct source **source, struct err *err)
{
	struct driver_source *driver = calloc(1, sizeof(*driver));
	int ret;

	if (!driver)
		return fail_memory(err);
	driver->sink = setup->sink;
	ret = device_open(&driver->device, err);
	if (!ret)
		ret = open_samples(driver, setup, err) ?: open_trace(driver, setup, err);
	if (ret) {
		close_source(&driver->source);
		return ret;
	}
	driver->source = (struct source){ &ops, driver->device.fd };
	*source = &driver->source;
	return 0;
}

int driver_source_set_python(struct source *source, u32 pid, const struct python_process *process)
{
	struct opki_python request = { pid };

	if (process)
		request.process = *process;
	return ioctl(source->fd, OPKI_PYTHON, &request) ? err_negative(-errno) : 0;
}
