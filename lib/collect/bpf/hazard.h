/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_COLLECT_BPF_HAZARD_H
#define OPKI_COLLECT_BPF_HAZARD_H

#include "base/err.h"

/* Fails on a kernel that can hang if BPF reads a process's memory in an interrupt. */
int bpf_check_user_reads(struct err *err);
/* The same for the kernel whose uname() has this release and version. */
bool bpf_user_reads_can_hang(const char *release, const char *version);

#endif
