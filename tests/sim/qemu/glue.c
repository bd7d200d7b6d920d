// SPDX-License-Identifier: GPL-2.0-or-later
/* Built inside QEMU: links the simulator, and gives it a clock, timers and NMIs. */
#include "qemu/osdep.h"

#include <dlfcn.h>

#include "cpu.h"
#include "qemu/error-report.h"
#include "qemu/module.h"
#include "qemu/timer.h"
#include "sysemu/reset.h"

const struct link_simulator *simulator;

static QEMUTimer *timers[LINK_MAX_CPUS];
static enum link_mode modes[LINK_MAX_CPUS];

void glue_set_mode(int cpu, enum link_mode mode)
{
	if (cpu < 0 || cpu >= LINK_MAX_CPUS || modes[cpu] == mode)
		return;
	modes[cpu] = mode;
	simulator->set_mode(cpu, mode);
}

static int64_t now_ns(void)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

/* In the CPU's own thread and between two blocks, the only place where eip is exact. */
static void tick(CPUState *state, run_on_cpu_data unused)
{
	CPUX86State *env = state->env_ptr;

	if (simulator->tick(state->cpu_index, env->segs[R_CS].base + env->eip))
		cpu_interrupt(state, CPU_INTERRUPT_NMI);
}

static void on_timer(void *state)
{
	async_run_on_cpu(state, tick, RUN_ON_CPU_NULL);
}

static void tick_soon(int cpu)
{
	on_timer(qemu_get_cpu(cpu));
}

static void tick_at(int cpu, int64_t ns)
{
	if (!timers[cpu])
		timers[cpu] = timer_new_ns(QEMU_CLOCK_VIRTUAL, on_timer, qemu_get_cpu(cpu));
	timer_mod(timers[cpu], ns);
}

static void reset(void *unused)
{
	simulator->reset();
}

static void attach(void)
{
	static const struct link_emulator emulator = { now_ns, tick_at, tick_soon };
	const char *path = getenv("OPKI_SIM_LIBRARY");
	void *library = path ? dlopen(path, RTLD_NOW) : NULL;
	link_attach_fn *function = library ? dlsym(library, "link_attach") : NULL;

	if (!function) {
		error_report("no PMU simulator: %s", path ? dlerror() : "set OPKI_SIM_LIBRARY");
		exit(1);
	}
	simulator = function(&emulator);
	if (!simulator)
		exit(1);
	qemu_register_reset(reset, NULL);
}

type_init(attach)
