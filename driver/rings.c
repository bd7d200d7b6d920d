// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "rings.h"

int rings_allocate(struct rings *rings, const struct opki_rings *request)
{
	struct rings new = { .size = request->size };
	unsigned int cpu;

	if (rings->cpu)
		return -EBUSY;
	if (!is_power_of_2(new.size) || new.size < RING_MIN_SIZE || new.size > RING_MAX_SIZE)
		return -EINVAL;
	new.bytes = OPKI_RING_BYTES(request->kind, new.size);
	/* Refusing is better than waking the out-of-memory killer on the machine being studied. */
	if ((u64)num_present_cpus() * (new.bytes >> PAGE_SHIFT) > si_mem_available() / 2)
		return -ENOMEM;

	new.cpu = kcalloc(nr_cpu_ids, sizeof(*new.cpu), GFP_KERNEL);
	if (!new.cpu)
		return -ENOMEM;
	for_each_cpu(cpu, cpu_present_mask) {
		new.cpu[cpu] = vzalloc_node(new.bytes, cpu_to_node(cpu));
		if (!new.cpu[cpu]) {
			rings_free(&new);
			return -ENOMEM;
		}
		new.cpu[cpu]->key = get_random_u64();
	}
	rings->size = new.size;
	rings->bytes = new.bytes;
	smp_store_release(&rings->cpu, new.cpu); /* pairs with rings_map() */
	return 0;
}

void rings_free(struct rings *rings)
{
	if (!rings->cpu)
		return;
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++)
		vfree(rings->cpu[cpu]);
	kfree(rings->cpu);
}

int rings_map(const struct rings *rings, unsigned long cpu, struct vm_area_struct *vma)
{
	if (!smp_load_acquire(&rings->cpu) || !(vma->vm_flags & VM_SHARED) ||
	    vma->vm_end - vma->vm_start != rings->bytes)
		return -EINVAL;
	if (cpu >= nr_cpu_ids || !rings->cpu[cpu])
		return -ENODEV;

	for (size_t offset = 0; offset < rings->bytes; offset += PAGE_SIZE) {
		struct page *page = vmalloc_to_page((char *)rings->cpu[cpu] + offset);
		int error = vm_insert_page(vma, vma->vm_start + offset, page);

		if (error)
			return error;
	}
	return 0;
}

static void wake_reader(struct irq_work *work)
{
	wake_up_interruptible(&container_of(work, struct waker, work)->queue);
}

void waker_init(struct waker *waker)
{
	init_irq_work(&waker->work, wake_reader);
	init_waitqueue_head(&waker->queue);
}

void waker_wake(struct waker *waker)
{
	/* Until the reader acknowledges, it has still to look at every ring anyway. */
	if (READ_ONCE(waker->due))
		return;
	WRITE_ONCE(waker->due, true);
	irq_work_queue(&waker->work);
}
