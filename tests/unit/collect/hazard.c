// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/bpf/hazard.h"
#include "tests/unit/unit.h"

TEST(kernels_that_hang_on_user_reads)
{
	EXPECT(bpf_user_reads_can_hang("5.19.0-50-generic", "#50-Ubuntu SMP"));
	EXPECT(bpf_user_reads_can_hang("6.2.0-39-generic", "#40-Ubuntu SMP"));
	EXPECT(bpf_user_reads_can_hang("6.1.25-37.47.amzn2023.x86_64", "#1 SMP"));
	EXPECT(bpf_user_reads_can_hang("6.1.0-9-amd64", "#1 SMP Debian 6.1.27-1 (2023-05-08)"));
	EXPECT(bpf_user_reads_can_hang("6.3.9", "#1"));
}

TEST(kernels_that_do_not)
{
	EXPECT(!bpf_user_reads_can_hang("5.14.0-503.el9.x86_64", "#1 SMP"));
	EXPECT(!bpf_user_reads_can_hang("6.1.0-10-amd64", "#1 SMP Debian 6.1.38-1 (2023-07-14)"));
	EXPECT(!bpf_user_reads_can_hang("6.3.10", "#1"));
	EXPECT(!bpf_user_reads_can_hang("6.4.0", "#1"));
	EXPECT(!bpf_user_reads_can_hang("7.0.0", "#1"));
}
