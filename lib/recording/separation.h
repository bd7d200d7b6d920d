/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_SEPARATION_H
#define OPKI_RECORDING_SEPARATION_H

/*
 * The bits of a manifest's "separate" detail. It is only a default for reports: every sample keeps
 * its thread, CPU and process.
 */
enum separation {
	SEPARATE_LIBRARIES = 1, /* by the program that used them */
	SEPARATE_KERNEL_USERS = 2,
	SEPARATE_THREADS = 4,
	SEPARATE_CPUS = 8,
};

#endif
