// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Samples the whole machine while it spins, and prints the slowest load that it saw.
 * cc example.c $(pkg-config --cflags --libs libibs)
 */
#include <ibs.h>
#include <inttypes.h>
#include <stdio.h>

#define WANTED 256

static void spin(void)
{
	for (volatile int i = 0; i < 100000; i++)
		continue;
}

int main(void)
{
	ibs_option_list_t options[] = { { IBS_OP, (ibs_val_t)1 },
					{ IBS_POLL_TIMEOUT, (ibs_val_t)1 } };
	static ibs_sample_t samples[WANTED];
	static ibs_sample_type_t types[WANTED];
	const ibs_op_t *slowest = NULL;
	int count = 0, loads = 0, misses = 0;

	if (ibs_initialize(options, 2, 0) || ibs_enable_all()) {
		perror("cannot start IBS");
		return 1;
	}
	while (count < WANTED) {
		int more =
			ibs_sample(WANTED - count, IBS_OP_SAMPLE, samples + count, types + count);

		if (more < 0)
			break;
		count += more;
		spin();
	}
	ibs_finalize();

	for (int i = 0; i < count; i++) {
		const ibs_op_t *op = &samples[i].ibs_sample.op;

		loads += op->op_data3.reg.ibs_ld_op;
		if (!op->op_data3.reg.ibs_ld_op || !op->op_data3.reg.ibs_dc_miss)
			continue;
		misses++;
		if (!slowest ||
		    op->op_data3.reg.ibs_dc_miss_lat > slowest->op_data3.reg.ibs_dc_miss_lat)
			slowest = op;
	}
	printf("%d ops, %d loads, %d misses\n", count, loads, misses);
	if (slowest)
		printf("slowest: %d cycles for address %#" PRIx64 ", at %#" PRIx64
		       " in process %d\n",
		       slowest->op_data3.reg.ibs_dc_miss_lat, slowest->dc_lin_ad, slowest->op_rip,
		       slowest->pid);
	return 0;
}
