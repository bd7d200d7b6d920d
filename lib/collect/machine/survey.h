/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_MACHINE_SURVEY_H
#define OPKI_COLLECT_MACHINE_SURVEY_H

/*
 * Lists the things that a trace refers to by number: tasks, descriptors, disks and PCI devices. A
 * recording writes them to its side files, and a live view keeps them in memory.
 */
#include "collect/config.h"
#include "recording/ki/names.h"

/* Adds the processes that a trace with this filter follows now. */
int survey_processes(const struct collect_filter *filter, id_list *pids, struct err *err);

struct surveyed_process {
	u32 uid;
	s64 parent;
	char command[256]; /* without arguments, which may be secret; "[NAME]" for a kernel thread
			    */
	id_list threads;
};

/* False if the process has gone. Free process->threads either way. */
bool survey_process(u32 pid, struct surveyed_process *process);

/* Sockets are left out, as their records name them. Nothing here waits for a file server. */
void survey_descriptors(u32 pid,
			void (*visit)(void *context, u32 pid, u32 fd,
				      const struct ki_open_file *file),
			void *context);

/* name is as in /dev. mapped is the name in /dev/mapper, or NULL. */
void survey_disks(void (*visit)(void *context, u32 dev, const char *name, const char *mapped),
		  void *context);

/* number is a disk's, as KI_DEV() makes it, or an interrupt's. text is the address and the name. */
typedef void survey_pci_fn(void *context, bool is_disk, u32 number, const char *text);
void survey_pci(survey_pci_fn *visit, void *context);

#endif
