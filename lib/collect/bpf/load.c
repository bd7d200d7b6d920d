// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes the embedded programs through libbpf and the verifier. */
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <sys/mman.h>

#include "collect/machine/kallsyms.h"
#include "collect/bpf/backend.h"
#include "collect/bpf/hazard.h"

#define VERIFIER_LOG_SIZE (8 << 20)
#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define PAGE_TYPES (KI_BIT(KI_MM_PAGE_ALLOC) | KI_BIT(KI_MM_PAGE_FREE))
#define SCSI_TYPES (KI_BIT(KI_SCSI_DISPATCH_CMD_START) | KI_BIT(KI_SCSI_DISPATCH_CMD_DONE))

__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"bpf_image_start: .incbin \"trace.bpf.o\"\n"
	"bpf_image_end:\n"
	".popsection");
extern const char bpf_image_start[] __attribute__((visibility("hidden")));
extern const char bpf_image_end[] __attribute__((visibility("hidden")));

struct bpf_image trace_bpf_image(void)
{
	return (struct bpf_image){ bpf_image_start, bpf_image_end - bpf_image_start };
}

/* The offset of a per-CPU variable, or -1. */
static s64 per_cpu_offset(const struct btf *btf, const struct btf_type *section, const char *name)
{
	const struct btf_var_secinfo *variable = btf_var_secinfos(section);

	for (int i = 0; i < btf_vlen(section); i++, variable++)
		if (!strcmp(btf__name_by_offset(btf,
						btf__type_by_id(btf, variable->type)->name_off),
			    name))
			return variable->offset;
	return -1;
}

static const struct btf_type *find_enum(const struct btf *btf, const char *name)
{
	int id = btf__find_by_name_kind(btf, name, BTF_KIND_ENUM);

	return id > 0 ? btf__type_by_id(btf, id) : NULL;
}

/* The value of an enumerator, or -1. */
static s64 enum_value(const struct btf *btf, const char *enum_name, const char *name)
{
	const struct btf_type *type = find_enum(btf, enum_name);

	for (int i = 0; type && i < btf_vlen(type); i++)
		if (!strcmp(btf__name_by_offset(btf, btf_enum(type)[i].name_off), name))
			return btf_enum(type)[i].val;
	return -1;
}

static void find_per_cpu(struct bpf_setup *setup, const struct btf *btf,
			 const struct btf_type *section)
{
	s64 run_queue = per_cpu_offset(btf, section, "runqueues");
	s64 count = per_cpu_offset(btf, section, "__preempt_count");
	s64 hot = per_cpu_offset(btf, section, "pcpu_hot");
	s64 times = per_cpu_offset(btf, section, "kernel_cpustat");
	s64 steal = enum_value(btf, "cpu_usage_stat", "CPUTIME_STEAL");

	/* This variable came with a new field below the count of hard interrupts. */
	setup->hardirq_shift =
		per_cpu_offset(btf, section, "local_interrupt_disable_state") < 0 ? 16 : 24;
	if (run_queue < 0)
		return;
	/* From Linux 6.2 to 6.14 the count follows the current task's pointer in pcpu_hot. */
	if (count >= 0 || hot >= 0)
		setup->preempt_count = (count >= 0 ? count : hot + (s64)sizeof(u64)) - run_queue;
	if (times >= 0 && steal >= 0)
		setup->steal_time = times + steal * (s64)sizeof(u64) - run_queue;
}

static void find_block_flags(struct trace_backend *backend, const struct btf *btf)
{
	const struct btf_type *type = find_enum(btf, "req_flag_bits");

	/* The last is their number. */
	for (int i = 0; type && i < btf_vlen(type) - 1; i++) {
		const struct btf_enum *bit = &btf_enum(type)[i];

		if ((u32)bit->val < ARRAY_SIZE(backend->block_flags))
			sscanf(btf__name_by_offset(btf, bit->name_off), "__REQ_%23s",
			       backend->block_flags[bit->val]);
	}
}

/* The number of a tracepoint's arguments, or -1. */
static int argument_count(const struct btf *btf, const char *tracepoint)
{
	char name[64];
	int id;

	snprintf(name, sizeof(name), "btf_trace_%s", tracepoint);
	id = btf__find_by_name_kind(btf, name, BTF_KIND_TYPEDEF);
	if (id <= 0)
		return -1;
	/* The type is a pointer to a function, whose first argument is the probe's own. */
	id = btf__type_by_id(btf, btf__type_by_id(btf, id)->type)->type;
	return btf_vlen(btf__type_by_id(btf, id)) - 1;
}

/* Of a type's tracepoints and its fallbacks, only one set is left with any types. */
static void choose_fallbacks(struct bpf_backend *bpf, const struct btf *btf)
{
	struct hook *end = bpf->hooks + bpf->hook_count;
	u64 replaceable = 0, lacking = 0;

	for (struct hook *hook = bpf->hooks; hook < end; hook++)
		if (hook->kind == HOOK_FALLBACK)
			replaceable |= hook->types;
	for (struct hook *hook = bpf->hooks; hook < end; hook++)
		if (hook->kind == HOOK_TYPED && (hook->types & replaceable) &&
		    argument_count(btf, hook->name + strlen("on_")) < 0)
			lacking |= hook->types;
	for (struct hook *hook = bpf->hooks; hook < end; hook++) {
		if (hook->kind == HOOK_TYPED)
			hook->types &= ~lacking;
		else if (hook->kind == HOOK_FALLBACK)
			hook->types &= lacking;
	}
}

/* The hardclock reads a user stack from a timer's interrupt. */
static void avoid_hazard(struct bpf_backend *bpf)
{
	struct err why;

	for (struct hook *hook = bpf->hooks; hook < bpf->hooks + bpf->hook_count; hook++)
		if (hook->types == KI_BIT(KI_HARDCLOCK) && bpf_check_user_reads(&why))
			snprintf(hook->why_not, sizeof(hook->why_not), "%.200s", why.message);
}

/* Vendors backport features, so this asks for those, and never for a version. */
static int check_features(const struct btf *btf, struct err *err)
{
	/* A kernel that has the second also has the atomic exchange that the rings need. */
	static const char *const helpers[] = { "get_current_task_btf", "task_pt_regs" };

	for (size_t i = 0; i < ARRAY_SIZE(helpers); i++) {
		char name[64];

		snprintf(name, sizeof(name), "BPF_FUNC_%s", helpers[i]);
		if (enum_value(btf, "bpf_func_id", name) < 0)
			return fail(err, -EOPNOTSUPP,
				    "this kernel lacks bpf_%s(), which tracing with BPF needs "
				    "(Linux 5.15 has all that it needs); " BPF_USE_DRIVER,
				    helpers[i]);
	}
	return 0;
}

int bpf_kernel_setup(struct bpf_backend *bpf, struct err *err)
{
	struct btf *btf = btf__parse_raw(KERNEL_BTF);
	int section;

	if (!btf && errno == ENOENT)
		return fail(
			err, -EOPNOTSUPP,
			"this kernel has no BTF, which tracing with BPF needs; " BPF_USE_DRIVER);
	if (!btf)
		return fail_errno(err, "cannot read " KERNEL_BTF);
	section = btf__find_by_name_kind(btf, ".data..percpu", BTF_KIND_DATASEC);
	if (section > 0)
		find_per_cpu(&bpf->setup, btf, btf__type_by_id(btf, section));
	bpf->setup.switch_has_state = argument_count(btf, "sched_switch") > 3;
	find_block_flags(&bpf->backend, btf);
	choose_fallbacks(bpf, btf);
	avoid_hazard(bpf);
	bpf->kernel_btf = btf;
	return check_features(btf, err);
}

static bool is_due(const struct hook *hook, u64 types)
{
	return (hook->types & types) && !hook->program && !hook->why_not[0];
}

static int share_maps(const struct bpf_backend *bpf, struct bpf_object *object)
{
	static const char *const names[NR_SHARED_MAPS] = { ".bss", ".bss.marks", "rings",
							   "doorbell", "counters" };
	struct bpf_map *map = bpf_object__find_map_by_name(object, ".rodata.setup");
	int ret = map ? bpf_map__set_initial_value(map, &bpf->setup, sizeof(bpf->setup)) : -ENOENT;

	for (size_t i = 0; !ret && i < NR_SHARED_MAPS; i++) {
		map = bpf_object__find_map_by_name(object, names[i]);
		ret = map ? bpf_map__reuse_fd(map, bpf->maps[i]) : -ENOENT;
	}
	return ret;
}

/* With an excerpt libbpf looks in no module, and SCSI and Unix sockets may be modules. */
static bool excerpt_serves(const struct bpf_backend *bpf, u64 types)
{
	return bpf->kernel_btf && !(types & SCSI_TYPES) &&
	       btf__find_by_name_kind(bpf->kernel_btf, "unix_sock", BTF_KIND_STRUCT) > 0;
}

/* Loads the programs that are due among count hooks: all of them, or none. */
static int load(struct bpf_backend *bpf, struct hook *hooks, size_t count, u64 types, char *log)
{
	__auto_close int excerpt =
		excerpt_serves(bpf, types) ? memfd_create("btf", MFD_CLOEXEC) : -1;
	char excerpt_path[32];
	struct bpf_object_open_opts options = {
		.sz = sizeof(options),
		.btf_custom_path = excerpt < 0 ? NULL : excerpt_path,
		.object_name = "opki",
		.kernel_log_buf = log,
		.kernel_log_size = VERIFIER_LOG_SIZE,
	};
	struct bpf_program *program;
	struct bpf_object *object;
	int ret;

	log[0] = '\0';
	snprintf(excerpt_path, sizeof(excerpt_path), "/proc/self/fd/%d", excerpt);
	if (!array_reserve(&bpf->objects, bpf->objects.count + 1))
		return -ENOMEM;
	object = bpf_object__open_mem(bpf->image.data, bpf->image.size, &options);
	if (!object)
		return -errno;
	for (program = NULL; (program = bpf_object__next_program(object, program));)
		bpf_program__set_autoload(program, false);
	for (struct hook *hook = hooks; hook < hooks + count; hook++)
		if (is_due(hook, types))
			bpf_program__set_autoload(
				bpf_object__find_program_by_name(object, hook->name), true);

	ret = excerpt < 0 ? 0 :
			    bpf_write_excerpt(bpf->kernel_btf, bpf_object__btf(object), excerpt);
	if (!ret)
		ret = share_maps(bpf, object) ?: bpf_object__load(object);
	if (ret) {
		bpf_object__close(object);
		return ret;
	}
	bpf->objects.items[bpf->objects.count++] = object;
	for (struct hook *hook = hooks; hook < hooks + count; hook++)
		if (is_due(hook, types))
			hook->program = bpf_object__find_program_by_name(object, hook->name);
	return 0;
}

/* The verifier's verdict is its last line, but for the statistics and newer kernels' advice. */
static const char *verdict(char *log)
{
	const char *last = "";
	char *line = strstr(log, "\nVerification failed: ");

	if (line)
		*line = '\0';
	while ((line = strsep(&log, "\n")))
		if (line[0] && strncmp(line, "processed ", strlen("processed ")) != 0)
			last = line;
	return last;
}

/* Fails if the refusal says nothing about one program, so that trying the others is pointless. */
static int check_refusal(int code, const char *why, struct err *err)
{
	if (bpf_ran_out(code))
		return fail_code(err, code, "cannot load the trace's BPF programs");
	if (code == -EPERM && !why[0])
		return fail(err, code,
			    "the kernel does not let this user load BPF programs; "
			    "run it with sudo, or leave out --trace");
	/* Lockdown withdraws these helpers, and the verifier then claims not to know them. */
	if (strstr(why, "unknown func bpf_probe_read") || strstr(why, "use helper bpf_probe_read"))
		return fail(
			err, -EPERM,
			"kernel lockdown forbids reading the kernel's memory, as any trace must; "
			"boot with lockdown=integrity, or leave out --trace");
	return 0;
}

static int load_alone(struct bpf_backend *bpf, struct hook *hook, u64 types, char *log,
		      struct err *err)
{
	int refusal = load(bpf, hook, 1, types, log), ret;
	const char *why = verdict(log);

	ret = check_refusal(refusal, why, err);
	if (ret || !refusal)
		return ret;
	if (why[0])
		snprintf(hook->why_not, sizeof(hook->why_not),
			 "the kernel's BPF verifier rejected %s (%.120s)", hook->name, why);
	else
		snprintf(hook->why_not, sizeof(hook->why_not), "cannot load %s: %s", hook->name,
			 strerror(-refusal));
	return 0;
}

int bpf_load_hooks(struct bpf_backend *bpf, u64 types, struct err *err)
{
	struct hook *end = bpf->hooks + bpf->hook_count, *hook = bpf->hooks;
	__auto_free char *log = NULL;
	int refusal, ret = 0;

	while (hook < end && !is_due(hook, types))
		hook++;
	if (hook == end)
		return 0;
	log = malloc(VERIFIER_LOG_SIZE);
	if (!log)
		return fail_memory(err);
	if ((types & PAGE_TYPES) && !bpf->setup.vmemmap_base)
		bpf->setup.vmemmap_base = kallsyms_address_of("vmemmap_base");

	refusal = load(bpf, hook, end - hook, types, log);
	btf__free(take_ptr(bpf->kernel_btf));
	if (!refusal)
		return 0;
	/* One refusal fails the whole object, so find out which, and keep the rest. */
	for (; !ret && hook < end; hook++)
		if (is_due(hook, types))
			ret = load_alone(bpf, hook, types, log, err);
	return ret;
}
