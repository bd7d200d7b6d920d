// SPDX-License-Identifier: GPL-2.0-or-later
/* The module and its device: who may open it, and what each ioctl does. */
#include <linux/blk_types.h>
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <asm/tsc.h>

#include "compat.h"
#include "counters.h"
#include "msr.h"
#include "python.h"
#include "session.h"
#include "stack.h"

static void host_wake(struct opki_trace_host *host)
{
	waker_wake(&container_of(host, struct session, host)->waker);
}

static void host_read_msr(struct opki_trace_host *host, struct ki_msr *values)
{
	msr_read(smp_load_acquire(&container_of(host, struct session, host)->counters), values);
}

static int get_info(struct opki_info *info)
{
#define FLAG(name) [__REQ_##name] = #name
	static const char *const flags[ARRAY_SIZE(info->block_flags)] = {
		FLAG(FAILFAST_DEV),
		FLAG(FAILFAST_TRANSPORT),
		FLAG(FAILFAST_DRIVER),
		FLAG(SYNC),
		FLAG(META),
		FLAG(PRIO),
		FLAG(NOMERGE),
		FLAG(IDLE),
		FLAG(INTEGRITY),
		FLAG(FUA),
		FLAG(PREFLUSH),
		FLAG(RAHEAD),
		FLAG(BACKGROUND),
		FLAG(NOWAIT),
#if HAVE_REQ_POLLED
		FLAG(POLLED),
#else
		FLAG(HIPRI),
#endif
#if HAVE_REQ_ALLOC_CACHE
		FLAG(ALLOC_CACHE),
#endif
		FLAG(SWAP),
		FLAG(DRV),
		FLAG(NOUNMAP),
	};

	info->cpu_count = nr_cpu_ids;
	info->cpu_khz = cpu_khz;
	info->watchdog_counts = IS_ENABLED(CONFIG_HARDLOCKUP_DETECTOR_PERF);
	for (size_t bit = 0; bit < ARRAY_SIZE(flags); bit++)
		if (flags[bit])
			strscpy(info->block_flags[bit], flags[bit], sizeof(info->block_flags[bit]));
	return 0;
}

static int create_trace(struct session *session)
{
	struct opki_trace *trace;

	session->host = (struct opki_trace_host){
		.rings = session->rings[OPKI_RING_TRACE].cpu,
		.ring_size = session->rings[OPKI_RING_TRACE].size,
		.wake = host_wake,
		.read_msr = host_read_msr,
		.kernel_stack = stack_kernel,
		.user_stack = stack_user,
	};
	trace = opki_trace_create(&session->host);
	if (IS_ERR(trace))
		return PTR_ERR(trace);
	smp_store_release(&session->trace, trace);
	return 0;
}

static int create_rings(struct session *session, const struct opki_rings *request)
{
	int error;

	if (request->kind >= OPKI_RING_KINDS)
		return -EINVAL;
	error = rings_allocate(&session->rings[request->kind], request);
	if (error || request->kind != OPKI_RING_TRACE)
		return error;
	return create_trace(session);
}

static int create_counters(struct session *session, const struct opki_counting *config)
{
	struct counters *counters;

	if (session->counters)
		return -EBUSY;
	counters = counters_create(session, config);
	if (IS_ERR(counters))
		return PTR_ERR(counters);
	smp_store_release(&session->counters, counters);
	return 0;
}

static int configure_trace(struct opki_trace *trace, struct trace_config *config)
{
	config->types = opki_trace_configure(trace, config);
	return 0;
}

/* data is the kernel's copy of the argument. */
static int run_command(struct session *session, unsigned int command, void *data)
{
	switch (command) {
	case OPKI_INFO:
		return get_info(data);
	case OPKI_RINGS:
		return create_rings(session, data);
	case OPKI_COUNTING:
		return create_counters(session, data);
	case OPKI_SET_MODE:
		return session->counters ? counters_set_mode(session->counters, data) : -EINVAL;
	case OPKI_STATUS:
		return session->counters ? counters_status(session->counters, data) : -EINVAL;
	case OPKI_TRACE_CONFIGURE:
		return session->trace ? configure_trace(session->trace, data) : -EINVAL;
	case OPKI_TRACE_MARK:
		return session->trace ? opki_trace_mark(session->trace, data) : -EINVAL;
	case OPKI_PYTHON:
		return pythons_set(&session->pythons, data);
	default:
		return -ENOTTY;
	}
}

static long copy_and_run(struct session *session, unsigned int command, void __user *argument)
{
	size_t size = _IOC_SIZE(command);
	void *data = kzalloc(size, GFP_KERNEL);
	int error = -EFAULT;

	if (!data)
		return -ENOMEM;
	if (!(_IOC_DIR(command) & _IOC_WRITE) || !copy_from_user(data, argument, size)) {
		mutex_lock(&session->lock);
		error = run_command(session, command, data);
		mutex_unlock(&session->lock);
		if (error != -ENOTTY && (_IOC_DIR(command) & _IOC_READ) &&
		    copy_to_user(argument, data, size))
			error = -EFAULT;
	}
	kfree(data);
	return error;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct session *session = file->private_data;

	switch (command) {
	case OPKI_VERSION_IOCTL:
		return OPKI_DRIVER_VERSION;
	case OPKI_ACKNOWLEDGE:
		smp_store_mb(session->waker.due, false); /* before the reader looks at any ring */
		return 0;
	case OPKI_SAMPLING:
		if (argument > 1)
			return -EINVAL;
		WRITE_ONCE(session->sampling, argument);
		return 0;
	default:
		if (_IOC_TYPE(command) != OPKI_IOCTL)
			return -ENOTTY;
		return copy_and_run(session, command, (void __user *)argument);
	}
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct session *session = file->private_data;

	return rings_map(&session->rings[vma->vm_pgoff % OPKI_RING_KINDS],
			 vma->vm_pgoff / OPKI_RING_KINDS, vma);
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct session *session = file->private_data;

	poll_wait(file, &session->waker.queue, table);
	return READ_ONCE(session->waker.due) ? EPOLLIN | EPOLLRDNORM : (__force __poll_t)0;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct session *session;

	/* Samples show the kernel's registers, which lockdown for confidentiality forbids. */
	if (!capable(CAP_SYS_ADMIN) || security_locked_down(LOCKDOWN_PERF))
		return -EPERM;
	session = kzalloc(sizeof(*session), GFP_KERNEL);
	if (!session)
		return -ENOMEM;
	mutex_init(&session->lock);
	session->namespace = get_pid_ns(task_active_pid_ns(current));
	waker_init(&session->waker);
	file->private_data = session;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	struct session *session = file->private_data;

	/* Samples use the trace's filter, and the trace reads the counters. */
	if (session->counters)
		counters_stop(session->counters);
	if (session->trace)
		opki_trace_destroy(session->trace);
	if (session->counters)
		counters_destroy(session->counters);
	pythons_free(session->pythons);
	irq_work_sync(&session->waker.work);
	for (int kind = 0; kind < OPKI_RING_KINDS; kind++)
		rings_free(&session->rings[kind]);
	put_pid_ns(session->namespace);
	kfree(session);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = device_mmap,
	.poll = device_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = OPKI_DRIVER_NAME,
	.fops = &operations,
	.mode = 0600,
};

static int __init opki_init(void)
{
	int error = counters_init();

	if (error)
		return error;
	error = misc_register(&device);
	if (error)
		counters_exit();
	return error;
}

static void __exit opki_exit(void)
{
	misc_deregister(&device);
	counters_exit();
}

module_init(opki_init);
module_exit(opki_exit);
MODULE_DESCRIPTION("Samples and scheduler, system call and I/O traces for opki");
MODULE_LICENSE("GPL");
