/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef IBS_UAPI_H
#define IBS_UAPI_H

/*
 * The samples of libibs, with the names and layouts of AMD's IBS Toolkit. Each register is as the
 * hardware gave it: `val` is the whole of it and `reg` its fields. See libibs(3).
 */
#include <stdint.h>
#include <sys/ioctl.h>

#define IBS_OP_STRUCT_VERSION 1
#define IBS_FETCH_STRUCT_VERSION 1

/* The types of the bit fields decide how they are promoted, so they too are the Toolkit's. */
typedef union {
	uint64_t val;
	__extension__ struct {
		uint16_t ibs_op_max_cnt : 16, reserved_1 : 1, ibs_op_en : 1, ibs_op_val : 1;
		uint16_t ibs_op_cnt_ctl : 1, ibs_op_max_cnt_upper : 7, reserved_2 : 5;
		uint32_t ibs_op_cur_cnt : 27, reserved_3 : 5;
	} reg;
} ibs_op_ctl_t;

typedef union {
	uint64_t val;
	__extension__ struct {
		uint16_t ibs_comp_to_ret_ctr, ibs_tag_to_ret_ctr;
		uint8_t ibs_op_brn_resync : 1, ibs_op_misp_return : 1, ibs_op_return : 1;
		uint8_t ibs_op_brn_taken : 1, ibs_op_brn_misp : 1, ibs_op_brn_ret : 1;
		uint8_t ibs_rip_invalid : 1, ibs_op_brn_fuse : 1, ibs_op_microcode : 1;
		uint32_t reserved : 23;
	} reg;
} ibs_op_data1_t;

typedef union {
	uint64_t val;
	__extension__ struct {
		uint8_t ibs_nb_req_src : 3, reserved_1 : 1;
		uint8_t ibs_nb_req_dst_node : 1, ibs_nb_req_cache_hit_st : 1;
		uint64_t reserved_2 : 58;
	} reg;
} ibs_op_data2_t;

typedef union {
	uint64_t val;
	__extension__ struct {
		uint8_t ibs_ld_op : 1, ibs_st_op : 1;
		uint8_t ibs_dc_l1_tlb_miss : 1, ibs_dc_l2_tlb_miss : 1;
		uint8_t ibs_dc_l1_tlb_hit_2m : 1, ibs_dc_l1_tlb_hit_1g : 1,
			ibs_dc_l2_tlb_hit_2m : 1;
		uint8_t ibs_dc_miss : 1, ibs_dc_miss_acc : 1; /* the second: misaligned */
		uint8_t ibs_dc_ld_bank_con : 1, ibs_dc_st_bank_con : 1;
		uint8_t ibs_dc_st_to_ld_fwd : 1, ibs_dc_st_to_ld_can : 1;
		uint8_t ibs_dc_wc_mem_acc : 1, ibs_dc_uc_mem_acc : 1, ibs_dc_locked_op : 1;
		uint16_t ibs_dc_no_mab_alloc : 1, ibs_lin_addr_valid : 1, ibs_phy_addr_valid : 1;
		uint16_t ibs_dc_l2_tlb_hit_1g : 1, ibs_l2_miss : 1, ibs_sw_pf : 1;
		uint16_t ibs_op_mem_width : 4, ibs_op_dc_miss_open_mem_reqs : 6;
		uint16_t ibs_dc_miss_lat, ibs_tlb_refill_lat;
	} reg;
} ibs_op_data3_t;

typedef union {
	uint64_t val;
	__extension__ struct {
		uint8_t ibs_op_ld_resync : 1;
		uint64_t reserved : 63;
	} reg;
} ibs_op_data4_t;

typedef union {
	uint64_t val;
	__extension__ struct {
		uint64_t ibs_dc_phys_addr : 48, reserved : 16;
	} reg;
} ibs_op_dc_phys_addr_t;

typedef struct ibs_op {
	ibs_op_ctl_t op_ctl;
	uint64_t op_rip;
	ibs_op_data1_t op_data;
	ibs_op_data2_t op_data2;
	ibs_op_data3_t op_data3;
	ibs_op_data4_t op_data4;
	uint64_t dc_lin_ad;
	ibs_op_dc_phys_addr_t dc_phys_ad;
	uint64_t br_target;
	uint64_t tsc;
	uint64_t cr3; /* always 0: the kernel does not give it out */
	int tid, pid, cpu, kern_mode;
} ibs_op_t, ibs_op_v1_t;

typedef union {
	uint64_t val;
	__extension__ struct {
		uint16_t ibs_fetch_max_cnt, ibs_fetch_cnt, ibs_fetch_lat;
		uint8_t ibs_fetch_en : 1, ibs_fetch_val : 1, ibs_fetch_comp : 1, ibs_ic_miss : 1;
		uint8_t ibs_phy_addr_valid : 1, ibs_l1_tlb_pg_sz : 2;
		uint8_t ibs_l1_tlb_miss : 1, ibs_l2_tlb_miss : 1;
		uint8_t ibs_rand_en : 1, ibs_fetch_l2_miss : 1, reserved : 5;
	} reg;
} ibs_fetch_ctl_t;

typedef union {
	uint64_t val;
	__extension__ struct {
		uint64_t ibs_fetch_phy_addr : 48, reserved : 16;
	} reg;
} ibs_fetch_phys_addr;

typedef union {
	uint64_t val;
	__extension__ struct {
		uint16_t ibs_itlb_refill_lat;
		uint64_t reserved : 48;
	} reg;
} ibs_fetch_extd_ctl;

typedef struct ibs_fetch {
	ibs_fetch_ctl_t fetch_ctl;
	ibs_fetch_extd_ctl fetch_ctl_extd;
	uint64_t fetch_lin_ad;
	ibs_fetch_phys_addr fetch_phys_ad;
	uint64_t tsc;
	uint64_t cr3; /* always 0 */
	int tid, pid, cpu, kern_mode;
} ibs_fetch_t, ibs_fetch_v1_t;

#endif
