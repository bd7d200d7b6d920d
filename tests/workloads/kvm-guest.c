// SPDX-License-Identifier: GPL-2.0-or-later
/* kvm-guest [SECONDS]: runs a virtual machine that spins, for that much CPU time (default 1). */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/time.h>
#include <unistd.h>

#define PAGE 4096
/* A CPU starts 16 bytes below 4 GiB. */
#define LAST_PAGE 0xfffff000
#define RESET_OFFSET 0xff0

static unsigned char memory[PAGE]
	__attribute__((aligned(PAGE))) = { [RESET_OFFSET] = 0xeb, 0xfe /* jmp . */ };

static void finish(int signal)
{
	_exit(0);
}

static int must(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

int main(int argc, char **argv)
{
	long us = (argc > 1 ? strtod(argv[1], NULL) : 1) * 1e6;
	struct itimerval limit = { .it_value = { us / 1000000, us % 1000000 } };
	struct kvm_userspace_memory_region region = { .guest_phys_addr = LAST_PAGE,
						      .memory_size = PAGE,
						      .userspace_addr = (uintptr_t)memory };
	int kvm = must(open("/dev/kvm", O_RDWR), "/dev/kvm");
	int machine = must(ioctl(kvm, KVM_CREATE_VM, 0), "KVM_CREATE_VM");
	int cpu = must(ioctl(machine, KVM_CREATE_VCPU, 0), "KVM_CREATE_VCPU");

	must(ioctl(machine, KVM_SET_USER_MEMORY_REGION, &region), "KVM_SET_USER_MEMORY_REGION");
	signal(SIGPROF, finish);
	setitimer(ITIMER_PROF, &limit, NULL);
	while (ioctl(cpu, KVM_RUN, 0) && errno == EINTR)
		continue;
	errx(1, "the virtual machine has stopped");
}
