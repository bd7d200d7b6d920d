// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/check.h"

#include <bpf/libbpf.h>

#include "base/file.h"
#include "collect/driver/driver.h"
#include "collect/ibs_check.h"
#include "collect/perf/access.h"
#include "control/protocol.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

static int own_tasks(struct err *err)
{
	return perf_check_right(PERF_OWN_TASKS, err);
}

static int kernel_code(struct err *err)
{
	return perf_check_right(PERF_KERNEL_CODE, err);
}

static int all_tasks(struct err *err)
{
	return perf_check_right(PERF_ALL_TASKS, err);
}

static int kernel_symbols(struct err *err)
{
	__auto_fclose FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[512];

	if (!symbols)
		return fail(err, -ENOENT,
			    "/proc/kallsyms cannot be read; use a kernel with CONFIG_KALLSYMS");
	while (fgets(line, sizeof(line), symbols))
		if (strstr(line, " T "))
			break;
	if (!feof(symbols) && strtoull(line, NULL, 16))
		return 0;
	return fail(
		err, -EPERM, "their addresses are hidden; %s",
		geteuid() ?
			"run as root, or have root run: sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1" :
			"run: sysctl kernel.kptr_restrict=1");
}

static int unwinder(struct err *err)
{
	__auto_free char *path = installed_path(UNWINDER_PROGRAM);

	if (path && !access(path, X_OK))
		return 0;
	return fail(err, -ENOENT, "%s is missing; install it, or use --unwind=fp",
		    UNWINDER_PROGRAM);
}

static int bpf_trace(struct err *err)
{
	if (access(KERNEL_BTF, R_OK))
		return fail(err, -ENOENT,
			    "this kernel has no " KERNEL_BTF
			    "; use one built with CONFIG_DEBUG_INFO_BTF, or the driver");
	if (libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL) == 1)
		return 0;
	return fail(err, -EPERM, "no permission to load BPF programs; %s",
		    geteuid() ? "run as root" :
				"in a container, add the BPF and PERFMON capabilities");
}

void check_print(FILE *out)
{
	static const struct {
		const char *what;
		int (*check)(struct err *err);
	} checks[] = {
		{ "Your own programs", own_tasks },
		{ "Kernel code", kernel_code },
		{ "Kernel symbols", kernel_symbols },
		{ "The whole system", all_tasks },
		{ "Hardware counters (PMU)", pmu_available },
		{ "AMD IBS", ibs_check },
		{ "Unwinding (--unwind)", unwinder },
		{ "Trace through BPF", bpf_trace },
		{ "The driver", driver_probe },
	};
	struct err why;

	fprintf(out, "What user %u can record on this machine:\n", geteuid());
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		int ret = checks[i].check(&why);

		fprintf(out, "%-25s%s%s\n", checks[i].what, ret ? "no: " : "yes",
			ret ? why.message : "");
	}

	fprintf(out, "\nBy default: the %s back end, sampling %s.\n",
		driver_probe(&why) ? "builtin" : "driver",
		pmu_available(&why) ? "a timer (cpu-clock)" : "cycles");
}
