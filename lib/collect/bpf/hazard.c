// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/bpf/hazard.h"

#include <string.h>
#include <sys/utsname.h>

#define DEBIAN "Debian "

/*
 * From Linux 5.19, hardened usercopy takes vmap_area_lock, which the interrupted code may hold.
 * Commit d319f344561d ended that in 6.4, 6.3.10 and 6.1.36.
 */
bool bpf_user_reads_can_hang(const char *release, const char *version)
{
	/* Debian's release says 6.1.0 whatever the patch level. */
	const char *debian = strstr(version, DEBIAN);
	char *rest;
	unsigned long major = strtoul(debian ? debian + strlen(DEBIAN) : release, &rest, 10);
	unsigned long minor = *rest == '.' ? strtoul(rest + 1, &rest, 10) : 0;
	unsigned long patch = *rest == '.' ? strtoul(rest + 1, NULL, 10) : 0;

	if (major == 6)
		return minor == 1 ? patch < 36 : minor == 3 ? patch < 10 : minor < 4;
	return major == 5 && minor == 19;
}

int bpf_check_user_reads(struct err *err)
{
	struct utsname kernel;

	if (uname(&kernel) || !bpf_user_reads_can_hang(kernel.release, kernel.version))
		return 0;
	return fail(
		err, -EOPNOTSUPP,
		"Linux %s can hang when BPF reads a process in an interrupt; use the driver, Linux 6.1.36 or Linux 6.4",
		kernel.release);
}
