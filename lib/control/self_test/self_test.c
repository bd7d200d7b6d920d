// SPDX-License-Identifier: GPL-2.0-or-later
/* The self-test's list of checks, and its report. */
#include "control/self_test/self_test.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "collect/driver/driver.h"
#include "control/self_test/checks.h"
#include "events/cpu.h"

/* The watchdog is last, since the point is that it has survived the others. */
static const struct check checks[] = {
	{ "Built-in, timer", check_timer, BACKEND_BUILTIN, COLLECT_PMU_TIMER },
	{ "Built-in, counting", check_counting, BACKEND_BUILTIN, .needs_pmu = true },
	{ "Built-in, sampling", check_sampling, BACKEND_BUILTIN, .needs_pmu = true },
	{ "Built-in, precise", check_precision, BACKEND_BUILTIN, .needs_pmu = true },
	{ "Driver, timer", check_timer, BACKEND_DRIVER, COLLECT_PMU_TIMER },
	{ "Driver, direct", check_sampling, BACKEND_DRIVER, COLLECT_PMU_DIRECT, true },
	{ "Driver, lease", check_sampling, BACKEND_DRIVER, COLLECT_PMU_LEASE, true },
	{ "Driver, precise", check_precision, BACKEND_DRIVER, COLLECT_PMU_LEASE, true },
	{ "NMI watchdog", check_watchdog },
};

static void print_field(FILE *out, const char *label, const char *text)
{
	fprintf(out, "%-10s", label);
	text_put(out, text);
	fputc('\n', out);
}

/* The first CPU's line of /proc/cpuinfo, if there is one. */
static void print_cpuinfo(FILE *out, const char *label, const char *key)
{
	__auto_fclose FILE *file = fopen("/proc/cpuinfo", "re");
	char line[256];

	while (file && fgets(line, sizeof(line), file)) {
		const char *value = strstr(line, ": ");

		if (value && !strncmp(line, key, strlen(key))) {
			line[strcspn(line, "\n")] = 0;
			print_field(out, label, value + 2);
			return;
		}
	}
}

static void print_pmu(FILE *out, const struct pmu_info *pmu)
{
	struct err text;

	if (pmu_available(&text))
		print_field(out, "PMU", text.message);
	else if (!pmu->model)
		print_field(out, "PMU", "known only to the kernel");
	else
		fprintf(out, "%-10s%s, version %u, with %d general and %d fixed counters\n", "PMU",
			pmu->model->name, pmu->version, __builtin_popcount(pmu->general),
			__builtin_popcount(pmu->fixed));
}

/* What a bug report needs, and nothing that names the machine or its user. */
static void print_machine(FILE *out, const struct loop *loop)
{
	struct cpu_identity cpu;
	struct utsname kernel;
	struct err text;

	uname(&kernel);
	cpu_identify_self(&cpu);
	fprintf(out, "Self-test of opki %s, %s, on CPU %d\n", OPKI_VERSION,
		geteuid() ? "not as root" : "as root", loop->cpu);
	err_format(&text, 0, "%s %s", kernel.release, kernel.machine);
	print_field(out, "Kernel", text.message);
	print_cpuinfo(out, "CPU", "model name");
	err_format(&text, 0, "%s-%u-%X-%X%s%s", cpu.vendor, cpu.family, cpu.model, cpu.stepping,
		   cpu.hybrid ? ", hybrid" : "", cpu.hypervisor ? ", under a hypervisor" : "");
	print_field(out, "CPU type", text.message);
	print_cpuinfo(out, "Microcode", "microcode");
	print_pmu(out, &cpu.pmu);
	print_field(out, "Driver", driver_probe(&text) ? text.message : "loaded");
	if (loop_is_simulated(loop))
		fprintf(out, "%-10s%u instructions and %u branches a microsecond are expected\n",
			"Simulated", loop->rates[LOOP_INSTRUCTIONS], loop->rates[LOOP_BRANCHES]);
	fputc('\n', out);
}

/* The heading has already said why a PMU or the driver is missing. */
static enum check_result run_check(const struct check *check, const struct loop *loop,
				   struct err *detail)
{
	if (check->backend == BACKEND_DRIVER && driver_probe(detail))
		return check_ends(CHECK_NOT_RUN, detail, "it needs the driver");
	/* Direct mode does without the kernel's PMU driver. */
	if (check->needs_pmu && check->mode != COLLECT_PMU_DIRECT && pmu_available(detail))
		return check_ends(CHECK_NOT_RUN, detail, "it needs a PMU");
	return check->run(check, loop, detail);
}

int self_test(FILE *out, struct err *err)
{
	static const char *const labels[CHECK_RESULTS] = { "passed", "FAILED", "not run" };
	u32 totals[CHECK_RESULTS] = { 0 };
	bool tested_pmu = false;
	struct loop loop;
	int ret = loop_prepare(&loop, err);

	if (ret)
		return ret;
	print_machine(out, &loop);
	for (const struct check *check = checks; check < checks + ARRAY_SIZE(checks); check++) {
		struct err detail = { 0 };
		enum check_result result;

		fflush(out);
		result = run_check(check, &loop, &detail);
		totals[result]++;
		tested_pmu |= check->needs_pmu && result != CHECK_NOT_RUN;
		fprintf(out, "%-20s%-9s", check->name, labels[result]);
		text_put(out, detail.message);
		fputc('\n', out);
	}
	fprintf(out, "\nVerdict: %s (%u passed, %u failed, %u not run).%s\n",
		totals[CHECK_FAILED] ? "FAILED" :
		totals[CHECK_PASSED] ? "PASSED" :
				       "NOTHING TESTED",
		totals[CHECK_PASSED], totals[CHECK_FAILED], totals[CHECK_NOT_RUN],
		tested_pmu ? "" : " No hardware counter was tested.");
	fflush(out);
	if (totals[CHECK_FAILED])
		return fail(
			err, -EIO,
			"the self-test failed; do not trust what failed, and put all of the above in a bug report");
	if (!totals[CHECK_PASSED])
		return fail(err, -EPERM, "no check could run; see opcontrol --check");
	return 0;
}
