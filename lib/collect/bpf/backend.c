// SPDX-License-Identifier: GPL-2.0-or-later
/* The BPF back end: its maps, and which of its programs are attached. */
#include "collect/bpf/backend.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <sys/mman.h>
#include <sys/random.h>

#include "collect/procfs.h"

#define STATE_BYTES offsetof(struct capture_state, marks)

static const struct hook all_hooks[] = {
	{ "on_hardclock", KI_BIT(KI_HARDCLOCK), HOOK_TIMED },
#define TRACEPOINT(name, types, ...) { "on_" #name, types, HOOK_LINKED },
#define TYPED(name, types, ...) { "on_" #name, types, HOOK_TYPED },
#define KPROBE TRACEPOINT
#define FALLBACK(name, types, ...) { "on_" #name, types, HOOK_FALLBACK },
#include "driver/capture/hooks.h"
};

static struct bpf_backend *bpf_of(struct trace_backend *backend)
{
	return container_of(backend, struct bpf_backend, backend);
}

static bool is_attached(const struct bpf_backend *bpf, const struct hook *hook)
{
	return hook->kind == HOOK_TIMED ? !!bpf->timers : !!hook->link;
}

/* A hook that the kernel refuses gets a reason why not, which is no failure. */
static int attach(struct bpf_backend *bpf, struct hook *hook, struct err *err)
{
	int ret;

	if (hook->kind == HOOK_TIMED) {
		ret = bpf_timers_start(bpf, hook->program);
	} else {
		hook->link = bpf_program__attach(hook->program);
		ret = hook->link ? 0 : -errno;
	}
	if (bpf_ran_out(ret))
		return fail_code(err, ret, "cannot attach the trace's BPF programs");
	hook->why_not[0] = '\0';
	if (ret == -ENOENT && bpf_program__type(hook->program) == BPF_PROG_TYPE_KPROBE)
		snprintf(hook->why_not, sizeof(hook->why_not),
			 "this kernel allows no kprobe there");
	else if (ret && ret != -ENOENT)
		snprintf(hook->why_not, sizeof(hook->why_not), "cannot attach %s: %s", hook->name,
			 strerror(-ret));
	return 0;
}

static void detach(struct bpf_backend *bpf, struct hook *hook)
{
	if (hook->kind == HOOK_TIMED)
		bpf_timers_stop(bpf);
	else
		bpf_link__destroy(take_ptr(hook->link));
}

static int bpf_configure(struct trace_backend *backend, const struct trace_config *config,
			 u64 *attached, struct err *err)
{
	struct bpf_backend *bpf = bpf_of(backend);
	u64 needed = capture_hooks_needed(config), present = 0, absent = 0;
	int ret;

	if (bpf->objects.count && config->cgroup != bpf->setup.cgroup)
		return fail(err, -EBUSY, "a trace cannot change its cgroup; start another");
	bpf->setup.cgroup = config->cgroup;
	bpf->setup.pid_namespace = config->pid_namespace;
	ret = bpf_load_hooks(bpf, needed, err);
	if (ret)
		return ret;
	for (struct hook *hook = bpf->hooks; hook < bpf->hooks + bpf->hook_count; hook++) {
		if ((hook->types & needed) && hook->program && !is_attached(bpf, hook))
			ret = attach(bpf, hook, err);
		if (ret)
			return ret;
		*(is_attached(bpf, hook) ? &present : &absent) |= hook->types;
	}
	if (needed & absent & CAPTURE_TASK_UPKEEP)
		return fail(err, -EOPNOTSUPP, "cannot follow tasks with BPF: %s; use the driver",
			    backend->ops->why_missing(backend, 0) ?: "a tracepoint is missing");
	capture_configure(bpf->state, config);
	for (struct hook *hook = bpf->hooks; hook < bpf->hooks + bpf->hook_count; hook++)
		if (!(hook->types & needed))
			detach(bpf, hook);
	*attached = config->types & present & ~absent & ~CAPTURE_UPKEEP;
	return 0;
}

static int bpf_mark(struct trace_backend *backend, const struct trace_mark *mark, struct err *err)
{
	capture_mark(bpf_of(backend)->state, mark);
	return 0;
}

static int ignore_ring(void *context, void *data, size_t size)
{
	return 0;
}

static void bpf_acknowledge(struct trace_backend *backend)
{
	ring_buffer__consume(bpf_of(backend)->doorbell);
}

static const char *bpf_why_missing(struct trace_backend *backend, u32 type)
{
	struct bpf_backend *bpf = bpf_of(backend);

	for (struct hook *hook = bpf->hooks; hook < bpf->hooks + bpf->hook_count; hook++)
		if ((hook->types & KI_BIT(type)) && hook->why_not[0])
			return hook->why_not;
	return NULL;
}

/* The kernel skips a program that is already running on the CPU, and counts that. */
static u64 bpf_missed(struct trace_backend *backend)
{
	struct bpf_backend *bpf = bpf_of(backend);
	u64 missed = 0;

	for (struct hook *hook = bpf->hooks; hook < bpf->hooks + bpf->hook_count; hook++) {
		struct bpf_prog_info info = {};
		u32 size = sizeof(info);

		if (hook->program && (hook->types & ~CAPTURE_DETAIL_UPKEEP) &&
		    !bpf_obj_get_info_by_fd(bpf_program__fd(hook->program), &info, &size))
			missed += info.recursion_misses;
	}
	return missed;
}

static void bpf_tick(struct trace_backend *backend)
{
	struct bpf_backend *bpf = bpf_of(backend);

	for (struct hook *hook = bpf->hooks; hook < bpf->hooks + bpf->hook_count; hook++)
		if (hook->kind == HOOK_TIMED && bpf->timers)
			bpf_timers_start(bpf, hook->program);
}

static size_t ring_memory_size(const struct trace_backend *backend)
{
	return backend->cpu_count * TRACE_RING_BYTES(backend->ring_size);
}

static void bpf_close(struct trace_backend *backend)
{
	struct bpf_backend *bpf = bpf_of(backend);

	for (size_t i = 0; i < bpf->hook_count; i++)
		detach(bpf, &bpf->hooks[i]);
	for (size_t i = 0; i < bpf->objects.count; i++)
		bpf_object__close(bpf->objects.items[i]);
	for (size_t i = 0; i < bpf->counter_fds.count; i++)
		close(bpf->counter_fds.items[i]);
	btf__free(bpf->kernel_btf);
	ring_buffer__free(bpf->doorbell);
	if (bpf->state)
		munmap(bpf->state, sizeof(*bpf->state));
	if (bpf->ring_memory)
		munmap(bpf->ring_memory, ring_memory_size(backend));
	for (size_t i = 0; i < NR_SHARED_MAPS; i++)
		cleanup_close(&bpf->maps[i]);
	array_free(&bpf->objects);
	array_free(&bpf->counter_fds);
	free(bpf->hooks);
	free(backend->rings);
	free(bpf);
}

static const struct trace_backend_ops bpf_ops = {
	.configure = bpf_configure,
	.mark = bpf_mark,
	.acknowledge = bpf_acknowledge,
	.why_missing = bpf_why_missing,
	.missed = bpf_missed,
	.tick = bpf_tick,
	.close = bpf_close,
};

static int explain_map(int code, struct err *err)
{
	if (code == -EPERM)
		return fail(err, code,
			    "tracing needs root, or CAP_BPF and CAP_PERFMON; "
			    "run it with sudo, or leave out --trace");
	if (code == -ENOSYS)
		return fail(err, code, "this kernel has no BPF; " BPF_USE_DRIVER);
	return fail_code(err, code, "cannot make the trace's BPF maps");
}

static int create_map(struct bpf_backend *bpf, enum shared_map map, enum bpf_map_type type,
		      u32 value_size, u32 count, struct err *err)
{
	static const char *const names[] = { "opki_state", "opki_marks", "opki_rings",
					     "opki_doorbell", "opki_counters" };
	struct bpf_map_create_opts options = {
		.sz = sizeof(options),
		.map_flags = type == BPF_MAP_TYPE_ARRAY ? BPF_F_MMAPABLE : 0,
	};
	int fd = bpf_map_create(type, names[map], value_size ? sizeof(u32) : 0, value_size, count,
				&options);

	if (fd < 0)
		return explain_map(fd, err);
	bpf->maps[map] = fd;
	return 0;
}

static void *map_memory(void *address, int fd, size_t size)
{
	void *memory = mmap(address, size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_POPULATE | (address ? MAP_FIXED : 0), fd, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

/* Before Linux 6.0 a map's value holds 4 MB at most, so the marks have a map of their own. */
static struct capture_state *map_state(const struct bpf_backend *bpf)
{
	struct capture_state *state =
		mmap(NULL, sizeof(*state), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (state == MAP_FAILED)
		return NULL;
	if (map_memory(state, bpf->maps[MAP_STATE], STATE_BYTES) &&
	    map_memory(state->marks, bpf->maps[MAP_MARKS], sizeof(state->marks)))
		return state;
	munmap(state, sizeof(*state));
	return NULL;
}

static int open_maps(struct bpf_backend *bpf, struct err *err)
{
	struct trace_backend *backend = &bpf->backend;
	u32 ring_bytes = TRACE_RING_BYTES(backend->ring_size), cpus = backend->cpu_count;
	int ret = create_map(bpf, MAP_STATE, BPF_MAP_TYPE_ARRAY, STATE_BYTES, 1, err);

	if (!ret)
		ret = create_map(bpf, MAP_MARKS, BPF_MAP_TYPE_ARRAY, TRACE_ID_LIMIT, 1, err);
	if (!ret)
		ret = create_map(bpf, MAP_RINGS, BPF_MAP_TYPE_ARRAY, ring_bytes, cpus, err);
	if (!ret)
		ret = create_map(bpf, MAP_DOORBELL, BPF_MAP_TYPE_RINGBUF, 0, RING_PAGE, err);
	if (!ret)
		ret = create_map(bpf, MAP_COUNTERS, BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int),
				 cpus * BPF_MSR_COUNTERS, err);
	if (ret)
		return ret;
	bpf->state = map_state(bpf);
	bpf->ring_memory = map_memory(NULL, bpf->maps[MAP_RINGS], ring_memory_size(backend));
	bpf->doorbell = ring_buffer__new(bpf->maps[MAP_DOORBELL], ignore_ring, NULL, NULL);
	backend->rings = calloc(cpus, sizeof(*backend->rings));
	if (!bpf->state || !bpf->ring_memory || !bpf->doorbell || !backend->rings)
		return fail_errno(err, "cannot map the trace's rings");

	backend->fd = ring_buffer__epoll_fd(bpf->doorbell);
	for (u32 cpu = 0; cpu < cpus; cpu++) {
		struct ring *ring = (void *)((char *)bpf->ring_memory + (size_t)cpu * ring_bytes);

		if (getrandom(&ring->key, sizeof(ring->key), GRND_INSECURE) < 0)
			return fail_errno(err, "cannot get random bytes");
		backend->rings[cpu] = ring;
	}
	return 0;
}

/* CPUs that are present but offline get a ring too. Those that are merely possible may be many. */
static int count_cpus(u32 *count, struct err *err)
{
	__auto_ids id_list cpus = {};
	int ret = sys_cpu_list("/sys/devices/system/cpu/present", &cpus, err);

	for (size_t i = 0; i < cpus.count; i++)
		*count = max(*count, min(cpus.items[i] + 1, (u32)KI_MAX_CPUS));
	return ret;
}

int trace_bpf_open(void *context, u32 ring_size, bool msr, struct trace_backend **backend,
		   struct err *err)
{
	struct bpf_backend *bpf = calloc(1, sizeof(*bpf));
	struct hook *hooks = malloc(sizeof(all_hooks));
	int ret;

	if (!bpf || !hooks) {
		free(bpf);
		free(hooks);
		return fail_memory(err);
	}
	libbpf_set_print(NULL);
	bpf->backend = (struct trace_backend){ .ops = &bpf_ops, .ring_size = ring_size };
	bpf->image = context ? *(struct bpf_image *)context : trace_bpf_image();
	bpf->setup.ring_size = ring_size;
	bpf->hooks = memcpy(hooks, all_hooks, sizeof(all_hooks));
	bpf->hook_count = ARRAY_SIZE(all_hooks);
	memset(bpf->maps, -1, sizeof(bpf->maps));

	ret = count_cpus(&bpf->backend.cpu_count, err);
	if (!ret)
		ret = open_maps(bpf, err) ?: bpf_kernel_setup(bpf, err);
	if (!ret && msr)
		ret = bpf_counters_open(bpf, err);
	if (ret)
		bpf_close(&bpf->backend);
	else
		*backend = &bpf->backend;
	return ret;
}
