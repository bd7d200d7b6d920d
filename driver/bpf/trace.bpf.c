// SPDX-License-Identifier: GPL-2.0-or-later
/* The built-in back end's programs: one for each hook in driver/capture/state.h. */
#include "primitives.h"

#include "driver/capture/block.h"
#include "driver/capture/syscall.h"
#include "driver/capture/system.h"

char licence[] SEC("license") = "GPL";

#define PROGRAM(section, name, context, statement)       \
	int on_##name(context *arg);                     \
	SEC(section) int on_##name(context *arg)         \
	{                                                \
		const struct capture c[1] = { { arg } }; \
		statement;                               \
		return 0;                                \
	}

/* Typed arguments can be read directly. Untyped ones let a program load without its hook. */
#define TYPED(name, statement) PROGRAM("tp_btf/" #name, name, u64, statement)
#define UNTYPED(name, statement) PROGRAM("raw_tp/" #name, name, u64, statement)
#define KPROBE(name, statement) PROGRAM("kprobe/" #name, name, struct pt_regs, statement)
#define POINTER(n) ((void *)arg[n])

#define SCSI(name, type) \
	UNTYPED(name, if (bpf_core_type_exists(struct scsi_cmnd)) capture_scsi(c, type, POINTER(0)))

TYPED(sched_process_fork, capture_fork(c, POINTER(0), POINTER(1)));
TYPED(sched_process_exec, capture_exec(c, POINTER(0)));
TYPED(sched_process_exit, capture_exit(c, POINTER(0)));
TYPED(sched_switch,
      capture_switch(c, arg[0], POINTER(1), POINTER(2),
		     setup.switch_has_state ? arg[3] : capture_task_state(POINTER(1))));
TYPED(sched_waking, capture_wakeup(c, POINTER(0)));
TYPED(sched_wakeup_new, capture_wakeup(c, POINTER(0)));
TYPED(sched_migrate_task, capture_migrate(c, POINTER(0), arg[1]));
TYPED(sys_enter, capture_syscall_enter(c, POINTER(0), arg[1]));
TYPED(sys_exit, capture_syscall_exit(c, POINTER(0), arg[1]));

UNTYPED(block_rq_insert, capture_block(c, KI_BLOCK_RQ_INSERT, POINTER(0), 0));
UNTYPED(block_rq_issue, capture_block(c, KI_BLOCK_RQ_ISSUE, POINTER(0), 0));
UNTYPED(block_rq_complete, capture_block(c, KI_BLOCK_RQ_COMPLETE, POINTER(0), arg[2]));
UNTYPED(block_rq_requeue, capture_block(c, KI_BLOCK_RQ_REQUEUE, POINTER(0), 0));
UNTYPED(block_rq_merge, capture_block_merge(c, POINTER(0)));
UNTYPED(block_getrq, capture_bio(c, POINTER(0)));
UNTYPED(block_bio_frontmerge, capture_bio(c, POINTER(0)));
SCSI(scsi_dispatch_cmd_start, KI_SCSI_DISPATCH_CMD_START);
SCSI(scsi_dispatch_cmd_done, KI_SCSI_DISPATCH_CMD_DONE);

UNTYPED(cpu_idle, capture_idle(c, arg[0]));
UNTYPED(cpu_frequency, capture_frequency(c, arg[0], arg[1]));
UNTYPED(irq_handler_entry, capture_irq_entry(c, arg[0], POINTER(1)));
UNTYPED(irq_handler_exit, capture_vector(c, KI_IRQ_HANDLER_EXIT, arg[0], arg[2]));
UNTYPED(softirq_entry, capture_vector(c, KI_SOFTIRQ_ENTRY, arg[0], 0));
UNTYPED(softirq_exit, capture_vector(c, KI_SOFTIRQ_EXIT, arg[0], 0));
UNTYPED(softirq_raise, capture_softirq_raise(c, arg[0]));
UNTYPED(call_function_entry, capture_vector(c, KI_CALL_FUNCTION_ENTRY, arg[0], 0));
UNTYPED(call_function_exit, capture_vector(c, KI_CALL_FUNCTION_EXIT, arg[0], 0));
UNTYPED(call_function_single_entry, capture_vector(c, KI_CALL_FUNCTION_SINGLE_ENTRY, arg[0], 0));
UNTYPED(call_function_single_exit, capture_vector(c, KI_CALL_FUNCTION_SINGLE_EXIT, arg[0], 0));
UNTYPED(workqueue_queue_work, capture_work_enqueue(c, arg[0], POINTER(2)));
UNTYPED(workqueue_execute_start, capture_work_execute(c, POINTER(0)));
UNTYPED(mm_filemap_add_to_page_cache, capture_page_cache(c, KI_CACHE_INSERT, POINTER(0)));
UNTYPED(mm_filemap_delete_from_page_cache, capture_page_cache(c, KI_CACHE_EVICT, POINTER(0)));
UNTYPED(mm_page_alloc, capture_page_alloc(c, POINTER(0), arg[1], arg[2], arg[3]));
UNTYPED(mm_page_free, capture_page_free(c, POINTER(0), arg[1]));

KPROBE(tcp_conn_request, capture_listen(c, (void *)arg->dx));
KPROBE(__tasklet_schedule, capture_tasklet(c, false, (void *)arg->di));
KPROBE(__tasklet_hi_schedule, capture_tasklet(c, true, (void *)arg->di));

PROGRAM("perf_event", hardclock, struct pt_regs, capture_hardclock(c, arg->cs & 3));

/* For TRACE_GATE. The task that is leaving is still the current one. */
PROGRAM("tp_btf/sched_switch", count_switch, u64,
	capture_this_cpu(c)->followed_switches += current_is_chosen(c));

/* perf keeps a sample only if this returns 1. */
int on_sample(void *context);
SEC("perf_event") int on_sample(void *context)
{
	const struct capture c = { context };

	return current_is_chosen(&c);
}
