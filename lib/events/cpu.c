// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/cpu.h"

#include <ctype.h>
#include <libcpuid/libcpuid.h>
#include <sys/stat.h>

#define EXTENDED_LEAF 0x80000000
#define CORE_TYPE_LEAF 0x1a
#define CORE_TYPE_ATOM 0x20
#define CORE_TYPE_BIG 0x40
#define HYPERVISOR_BIT (1U << 31) /* leaf 1, ECX */
#define HYBRID_BIT (1U << 15) /* leaf 7, EDX */
#define IBS_BIT (1U << 10) /* extended leaf 1, ECX */
#define VENDOR_LENGTH 12
#define MAX_FAMILY 0x10e
#define MAX_DUMP_SIZE (16 << 20)
/* For a list that names no family: a part too new for any erratum that we know. */
#define UNLISTED_INTEL_FAMILY 6
#define UNLISTED_AMD_FAMILY 0x1a
#define UNLISTED_MODEL 0xff

/* Leaf by leaf, because each one traps in a virtual machine. */
static struct pmu_cpuid ask_cpu(void *context, u32 leaf, u32 subleaf)
{
	u32 regs[NUM_REGS] = { [EAX] = leaf, [ECX] = subleaf };

	cpu_exec_cpuid_ext(regs);
	return (struct pmu_cpuid){ regs[EAX], regs[EBX], regs[ECX], regs[EDX] };
}

static struct pmu_cpuid ask_dump(void *context, u32 leaf, u32 subleaf)
{
	const struct cpu_raw_data_t *raw = context;
	const u32 *regs = NULL;

	if (leaf < MAX_CPUID_LEVEL)
		regs = raw->basic_cpuid[leaf];
	else if (leaf - EXTENDED_LEAF < MAX_EXT_CPUID_LEVEL)
		regs = raw->ext_cpuid[leaf - EXTENDED_LEAF];
	if (!regs || subleaf)
		return (struct pmu_cpuid){};
	return (struct pmu_cpuid){ regs[EAX], regs[EBX], regs[ECX], regs[EDX] };
}

static void identify(struct cpu_identity *cpu, pmu_cpuid_fn *ask, void *context)
{
	struct pmu_cpuid first = ask(context, 0, 0);

	*cpu = (struct cpu_identity){};
	memcpy(cpu->vendor, (u32[]){ first.ebx, first.edx, first.ecx }, VENDOR_LENGTH);
	if (pmu_identify(&cpu->pmu, ask, context) != PMU_OK)
		cpu->pmu.model = NULL;
	cpu->family = cpu->pmu.family;
	cpu->model = cpu->pmu.cpu_model;
	cpu->stepping = cpu->pmu.stepping;
	cpu->hypervisor = ask(context, 1, 0).ecx & HYPERVISOR_BIT;
	if (cpu_is_amd(cpu)) {
		cpu->has_ibs = ask(context, EXTENDED_LEAF + 1, 0).ecx & IBS_BIT;
	} else if (first.eax >= CORE_TYPE_LEAF) {
		u32 type = ask(context, CORE_TYPE_LEAF, 0).eax >> 24;

		cpu->hybrid = ask(context, 7, 0).edx & HYBRID_BIT;
		if (type == CORE_TYPE_ATOM)
			cpu->core = CORE_ATOM;
		else if (type == CORE_TYPE_BIG)
			cpu->core = CORE_BIG;
	}
}

void cpu_identify_self(struct cpu_identity *cpu)
{
	identify(cpu, ask_cpu, NULL);
}

int cpu_identify_dump(struct cpu_identity *cpu, const char *path, struct err *err)
{
	struct cpu_raw_data_t raw = {};
	struct stat file;

	if (stat(path, &file))
		return fail_errno(err, "cannot open %s", path);
	cpuid_set_warn_function(NULL);
	if (!S_ISREG(file.st_mode) || file.st_size > MAX_DUMP_SIZE ||
	    cpuid_deserialize_raw_data(&raw, path) || !raw.basic_cpuid[1][EAX])
		return fail(err, -EINVAL, "%s is not a CPUID dump; make one with cpuid_tool --save",
			    path);
	identify(cpu, ask_dump, &raw);
	return 0;
}

static bool scan_part(const char **at, int base, u32 *value)
{
	char *end;
	u64 number;

	if (**at != '-' || !isxdigit((u8)(*at)[1]))
		return false;
	number = strtoull(*at + 1, &end, base);
	if (number > MAX_FAMILY)
		return false;
	*value = number;
	*at = end;
	return true;
}

bool cpu_parse_type(struct cpu_identity *cpu, const char *text)
{
	const char *at = strchrnul(text, '-');

	*cpu = (struct cpu_identity){};
	if (at - text != VENDOR_LENGTH)
		return false;
	memcpy(cpu->vendor, text, VENDOR_LENGTH);
	if (!scan_part(&at, 10, &cpu->family) || !scan_part(&at, 16, &cpu->model))
		return false;
	cpu->only_stepping = scan_part(&at, 16, &cpu->stepping);
	return !*at;
}

void cpu_from_list(struct cpu_identity *cpu, const struct list_cpu *described)
{
	*cpu = (struct cpu_identity){ .family = UNLISTED_INTEL_FAMILY, .model = UNLISTED_MODEL };
	snprintf(cpu->vendor, sizeof(cpu->vendor), "%s", described->vendor);
	if (described->families) {
		cpu->family = strtoul(described->families, NULL, 0);
		cpu->model = strtoul(described->models ?: "0", NULL, 0);
		cpu->stepping = strtoul(described->steppings ?: "0", NULL, 0);
	} else if (cpu_is_amd(cpu)) {
		cpu->family = UNLISTED_AMD_FAMILY;
	}
}

bool cpu_matches(const struct cpu_identity *cpu, const struct list_cpu *described)
{
	return described->families && !strcasecmp(cpu->vendor, described->vendor) &&
	       ranges_have(described->families, cpu->family) &&
	       ranges_have(described->models, cpu->model) &&
	       ranges_have(described->steppings, cpu->stepping);
}

bool cpu_is_amd(const struct cpu_identity *cpu)
{
	return !strcasecmp(cpu->vendor, "AuthenticAMD") || !strcasecmp(cpu->vendor, "HygonGenuine");
}

struct pmu_info cpu_listed_pmu(const struct cpu_identity *cpu, const struct list_cpu *described)
{
	return (struct pmu_info){
		.model = pmu_model_named(described->pmu),
		.vendor = cpu_is_amd(cpu) ? PMU_VENDOR_AMD : PMU_VENDOR_INTEL,
		.family = cpu->family,
		.cpu_model = cpu->model,
		.stepping = cpu->stepping,
		.version = described->pmu_version,
		.general = described->counters,
		.fixed = described->fixed,
	};
}
