// SPDX-License-Identifier: GPL-2.0-or-later
#include "ibs/options.h"

#include <stdarg.h>
#include <sys/mman.h>

/* The hardware's limits for ops. The kernel makes up longer fetch periods from several. */
#define LEAST_MAX_COUNT 9
#define MOST_MAX_COUNT 0x7fffff
#define MOST_POLL_SAMPLES (1 << 18)
#define MOST_DAEMON_SAMPLES (1 << 24)

void ibs_debug(const struct ibs_options *options, const char *format, ...)
{
	va_list args;

	if (!options->debug)
		return;
	va_start(args, format);
	fputs("libibs: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
}

static int set_number(u32 *field, const char *name, ibs_val_t value, u32 least, u32 most,
		      struct err *err)
{
	uintptr_t number = (uintptr_t)value;

	if (number < least || number > most)
		return fail(err, -EINVAL, "bad %s; give %u to %u", name, least, most);
	*field = number;
	return 0;
}

static int set_path(char field[PATH_MAX], const char *path, struct err *err)
{
	if (!path || strlen(path) >= PATH_MAX)
		return fail(err, -EINVAL, "bad file name; give a path");
	snprintf(field, PATH_MAX, "%s", path);
	return 0;
}

/* AMD's header calls these words, and AMD's programs pass arrays. No set of CPUs is an address. */
static bool is_address(ibs_val_t value)
{
	unsigned char resident;

	return !mincore((char *)value - (uintptr_t)value % getpagesize(), 1, &resident);
}

static int set_cpus(struct ibs_cpu_choice *field, ibs_val_t value, u32 nr_cpus, struct err *err)
{
	struct ibs_cpu_choice choice = { .narrowed = (uintptr_t)value != UINTPTR_MAX };
	bool is_array = is_address(value);

	if (choice.narrowed && !array_reserve(&choice.cpus, nr_cpus))
		return fail_memory(err);
	for (u32 cpu = 0; choice.narrowed && cpu < nr_cpus; cpu++)
		if (is_array ? ((const char *)value)[cpu] :
			       cpu < 64 && (u64)(uintptr_t)value >> cpu & 1)
			choice.cpus.items[choice.cpus.count++] = cpu;
	array_free(&field->cpus);
	*field = choice;
	return 0;
}

static void set_type(struct ibs_options *options, ibs_sample_type_t type, bool wanted)
{
	options->types = wanted ? options->types | type : options->types & ~type;
}

int ibs_options_set(struct ibs_options *options, ibs_option_t option, ibs_val_t value, u32 nr_cpus,
		    struct err *err)
{
	switch (option) {
	case IBS_DEBUG:
		options->debug = value;
		return 0;
	case IBS_OP:
	case IBS_FETCH:
		set_type(options, option == IBS_OP ? IBS_OP_SAMPLE : IBS_FETCH_SAMPLE, value);
		return 0;
	case IBS_AGGRESSIVE_READ:
		options->aggressive_read = value;
		return 0;
	case IBS_READ_ON_TIMEOUT:
		options->read_on_timeout = value;
		return 0;
	case IBS_POLL_TIMEOUT:
		return set_number(&options->poll_timeout_ms, "IBS_POLL_TIMEOUT", value, 0, INT_MAX,
				  err);
	case IBS_POLL_NUM_SAMPLES:
		return set_number(&options->poll_samples, "IBS_POLL_NUM_SAMPLES", value, 1,
				  MOST_POLL_SAMPLES, err);
	case IBS_MAX_CNT:
		return set_number(&options->max_count, "IBS_MAX_CNT", value, LEAST_MAX_COUNT,
				  MOST_MAX_COUNT, err);
	case IBS_DAEMON_MAX_SAMPLES:
		return set_number(&options->daemon_samples, "IBS_DAEMON_MAX_SAMPLES", value, 1,
				  MOST_DAEMON_SAMPLES, err);
	case IBS_CPU_LIST:
		return set_cpus(&options->cpus, value, nr_cpus, err);
	case IBS_DAEMON_CPU_LIST:
		return set_cpus(&options->daemon_cpus, value, nr_cpus, err);
	case IBS_DAEMON_OP_FILE:
		return set_path(options->op_file, value, err);
	case IBS_DAEMON_FETCH_FILE:
		return set_path(options->fetch_file, value, err);
	case IBS_DAEMON_OP_WRITE:
		options->write_op = value;
		return 0;
	case IBS_DAEMON_FETCH_WRITE:
		options->write_fetch = value;
		return 0;
	}
	return fail(err, -EINVAL, "there is no option %d; see libibs(3)", option);
}
