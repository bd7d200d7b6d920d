<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: GPL-2.0-or-later -->
<!-- Names are Linux perf's. Import its amdzen5 folder with opevents for the rarer events. -->
<help_events version="1">
  <header name="zen5" title="AMD Zen 5">
    <cpu names="amdzen5" vendor="AuthenticAMD" family="0x1a" models="0x00-0x4f,0x60-0x7f,0xd0-0xd7" pmu="amd" pmu_version="2" counter_mask="0x3f"/>
  </header>

  <!-- Cycles and retirement -->
  <event event_name="ls_not_halted_cyc" code="0x76" min_count="6000" desc="Core cycles, while not halted"/>
  <event event_name="ls_not_halted_p0_cyc" code="0x120" min_count="6000" desc="Cycles at the nominal frequency, while not halted">
    <unit_masks category="mandatory" default="p0_freq_cyc">
      <unit_mask name="p0_freq_cyc" mask="0x01" desc="The only mask"/>
    </unit_masks>
  </event>
  <event event_name="ex_ret_instr" code="0xc0" min_count="6000" desc="Instructions retired"/>
  <event event_name="ex_ret_ops" code="0xc1" min_count="6000" desc="Macro-ops retired"/>
  <event event_name="ex_ret_ucode_instr" code="0x1c1" desc="Instructions retired that ran from microcode"/>
  <event event_name="ex_ret_ucode_ops" code="0x1c2" desc="Macro-ops retired that came from microcode"/>
  <event event_name="ex_ret_fused_instr" code="0x1d0" desc="Fused instructions retired"/>
  <event event_name="ex_no_retire" code="0xd6" desc="Cycles in which nothing retired">
    <unit_masks category="exclusive" default="all">
      <unit_mask name="empty" mask="0x01" desc="Nothing was waiting to"/>
      <unit_mask name="not_complete" mask="0x02" desc="The oldest op had not finished"/>
      <unit_mask name="other" mask="0x08" desc="A trap, a fault or the like"/>
      <unit_mask name="thread_not_selected" mask="0x10" desc="It was the sibling thread's turn"/>
      <unit_mask name="load_not_complete" mask="0xa2" desc="The oldest op was waiting for a load"/>
      <unit_mask name="all" mask="0x1b" desc="For any reason"/>
    </unit_masks>
  </event>
  <event event_name="ex_div_busy" code="0xd3" desc="Cycles with the divider in use"/>
  <event event_name="ex_div_count" code="0xd4" desc="Divisions"/>

  <!-- Branches -->
  <event event_name="ex_ret_brn" code="0xc2" desc="Branches retired, with exceptions and interrupts"/>
  <event event_name="ex_ret_brn_misp" code="0xc3" desc="Mispredicted branches retired"/>
  <event event_name="ex_ret_brn_tkn" code="0xc4" desc="Taken branches retired"/>
  <event event_name="ex_ret_brn_tkn_misp" code="0xc5" desc="Taken, mispredicted branches retired"/>
  <event event_name="ex_ret_brn_far" code="0xc6" desc="Far jumps, calls and returns, system calls and interrupts"/>
  <event event_name="ex_ret_near_ret" code="0xc8" desc="Returns retired"/>
  <event event_name="ex_ret_near_ret_mispred" code="0xc9" desc="Mispredicted returns retired"/>
  <event event_name="ex_ret_brn_ind_misp" code="0xca" desc="Mispredicted indirect branches retired"/>
  <event event_name="ex_ret_ind_brch_instr" code="0xcc" desc="Indirect branches retired"/>
  <event event_name="ex_ret_cond" code="0xd1" desc="Conditional branches retired"/>
  <event event_name="ex_ret_msprd_brnch_instr_dir_msmtch" code="0x1c7" desc="Conditional branches retired that went the other way"/>
  <event event_name="ex_ret_uncond_brnch_instr_mispred" code="0x1c8" desc="Mispredicted unconditional branches retired"/>
  <event event_name="ex_ret_uncond_brnch_instr" code="0x1c9" desc="Unconditional branches retired"/>
  <event event_name="bp_l2_btb_correct" code="0x8b" desc="Predictions that the second-level target buffer overruled"/>
  <event event_name="bp_dyn_ind_pred" code="0x8e" desc="Targets taken from the indirect predictor"/>
  <event event_name="bp_de_redirect" code="0x91" desc="Times that the decoder corrected a prediction"/>
  <event event_name="bp_redirects" code="0x9f" desc="Times that fetching started again at another address">
    <unit_masks category="exclusive" default="all">
      <unit_mask name="all" mask="0x00" desc="For any reason"/>
      <unit_mask name="resync" mask="0x01" desc="After a restart of the pipeline"/>
      <unit_mask name="ex_redir" mask="0x02" desc="After a mispredicted branch"/>
    </unit_masks>
  </event>

  <!-- Fetch, decode and dispatch -->
  <event event_name="ic_cache_fill_l2" code="0x82" desc="Instruction cache lines filled from the L2 cache"/>
  <event event_name="ic_cache_fill_sys" code="0x83" desc="Instruction cache lines filled from beyond the L2 cache"/>
  <event event_name="ic_tag_hit_miss" code="0x18e" desc="Look-ups in the instruction cache">
    <unit_masks category="exclusive" default="all_instruction_cache_accesses">
      <unit_mask name="instruction_cache_hit" mask="0x07" desc="Hits"/>
      <unit_mask name="instruction_cache_miss" mask="0x18" desc="Misses"/>
      <unit_mask name="all_instruction_cache_accesses" mask="0x1f" desc="Both"/>
    </unit_masks>
  </event>
  <event event_name="op_cache_hit_miss" code="0x28f" desc="Look-ups in the op cache">
    <unit_masks category="exclusive" default="all_op_cache_accesses">
      <unit_mask name="op_cache_hit" mask="0x03" desc="Hits"/>
      <unit_mask name="op_cache_miss" mask="0x04" desc="Misses"/>
      <unit_mask name="all_op_cache_accesses" mask="0x07" desc="Both"/>
    </unit_masks>
  </event>
  <event event_name="bp_l1_tlb_miss_l2_tlb_hit" code="0x84" desc="Code addresses found only in the second-level TLB"/>
  <event event_name="bp_l1_tlb_miss_l2_tlb_miss" code="0x85" desc="Code addresses found in neither TLB">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="if4k" mask="0x01" desc="On 4 KiB pages"/>
      <unit_mask name="if2m" mask="0x02" desc="On 2 MiB pages"/>
      <unit_mask name="if1g" mask="0x04" desc="On 1 GiB pages"/>
      <unit_mask name="coalesced_4k" mask="0x08" desc="On four 4 KiB pages treated as one"/>
      <unit_mask name="all" mask="0x0f" desc="On any page"/>
    </unit_masks>
  </event>
  <event event_name="bp_l1_tlb_fetch_hit" code="0x94" desc="Code addresses found in the first-level TLB">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="if4k" mask="0x01" desc="On 4 KiB pages"/>
      <unit_mask name="if2m" mask="0x02" desc="On 2 MiB pages"/>
      <unit_mask name="if1g" mask="0x04" desc="On 1 GiB pages"/>
      <unit_mask name="all" mask="0x07" desc="On any page"/>
    </unit_masks>
  </event>
  <event event_name="de_op_queue_empty" code="0xa9" desc="Cycles in which the front end had no op ready"/>
  <event event_name="de_src_op_disp" code="0xaa" desc="Ops dispatched, by source">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="x86_decoder" mask="0x01" desc="The decoder"/>
      <unit_mask name="op_cache" mask="0x02" desc="The op cache"/>
      <unit_mask name="all" mask="0x07" desc="Any"/>
    </unit_masks>
  </event>
  <event event_name="de_dis_ops_from_decoder" code="0xab" desc="Ops dispatched, by destination">
    <unit_masks category="bitmask">
      <unit_mask name="any_fp_dispatch" mask="0x04" desc="The floating-point unit"/>
      <unit_mask name="any_integer_dispatch" mask="0x08" desc="The integer units"/>
    </unit_masks>
  </event>
  <event event_name="de_no_dispatch_per_slot" code="0x1a0" desc="Dispatch slots left empty, of eight a cycle">
    <unit_masks category="exclusive">
      <unit_mask name="no_ops_from_frontend" mask="0x01" desc="The front end had nothing"/>
      <unit_mask name="backend_stalls" mask="0x1e" desc="The back end had no room"/>
      <unit_mask name="smt_contention" mask="0x60" desc="It was the sibling thread's turn"/>
    </unit_masks>
  </event>
  <event event_name="de_dispatch_stall_cycle_dynamic_tokens_part1" code="0xae" desc="Cycles in which dispatch waited, by what had run out">
    <unit_masks category="bitmask">
      <unit_mask name="int_phy_reg_file_rsrc_stall" mask="0x01" desc="Integer registers"/>
      <unit_mask name="load_queue_rsrc_stall" mask="0x02" desc="The load queue"/>
      <unit_mask name="store_queue_rsrc_stall" mask="0x04" desc="The store queue"/>
      <unit_mask name="taken_brnch_buffer_rsrc" mask="0x10" desc="The buffer of taken branches"/>
      <unit_mask name="fp_sch_rsrc_stall" mask="0x40" desc="The floating-point queue"/>
    </unit_masks>
  </event>
  <event event_name="de_dispatch_stall_cycle_dynamic_tokens_part2" code="0xaf" desc="Further such cycles">
    <unit_masks category="bitmask">
      <unit_mask name="al_tokens" mask="0x01" desc="The arithmetic scheduler"/>
      <unit_mask name="ag_tokens" mask="0x02" desc="The address scheduler"/>
      <unit_mask name="ex_flush_recovery" mask="0x04" desc="Nothing, but a flush was under way"/>
      <unit_mask name="retq" mask="0x20" desc="The retire queue"/>
    </unit_masks>
  </event>

  <!-- Loads and stores -->
  <event event_name="ls_dispatch" code="0x29" desc="Memory ops dispatched">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="ld_dispatch" mask="0x01" desc="Loads"/>
      <unit_mask name="store_dispatch" mask="0x02" desc="Stores"/>
      <unit_mask name="ld_st_dispatch" mask="0x04" desc="Ops that do both"/>
      <unit_mask name="all" mask="0x07" desc="Any"/>
    </unit_masks>
  </event>
  <event event_name="ls_stlf" code="0x35" desc="Loads served from an earlier store"/>
  <event event_name="ls_bad_status2" code="0x24" desc="Loads that had to wait for an earlier store">
    <unit_masks category="mandatory" default="stli_other">
      <unit_mask name="stli_other" mask="0x02" desc="Its data could not be forwarded"/>
    </unit_masks>
  </event>
  <event event_name="ls_locks" code="0x25" desc="Locked instructions retired">
    <unit_masks category="exclusive" default="all">
      <unit_mask name="bus_lock" mask="0x01" desc="Those that locked the bus"/>
      <unit_mask name="all" mask="0x1f" desc="Any"/>
    </unit_masks>
  </event>
  <event event_name="ls_misal_loads" code="0x47" desc="Loads across a boundary">
    <unit_masks category="bitmask" default="ma64">
      <unit_mask name="ma64" mask="0x01" desc="Of a cache line"/>
      <unit_mask name="ma4k" mask="0x02" desc="Of a page"/>
    </unit_masks>
  </event>
  <event event_name="ls_mab_alloc" code="0x41" desc="Data cache misses that began a line fill">
    <unit_masks category="bitmask" default="all_allocations">
      <unit_mask name="load_store_allocations" mask="0x07" desc="For a load or store"/>
      <unit_mask name="hardware_prefetcher_allocations" mask="0x08" desc="For the prefetcher"/>
      <unit_mask name="all_allocations" mask="0x0f" desc="For either"/>
    </unit_masks>
  </event>
  <event event_name="ls_alloc_mab_count" code="0x5f" desc="Data cache misses in flight, summed over cycles"/>
  <event event_name="ls_dmnd_fills_from_sys" code="0x43" desc="Data cache lines filled for a load or store">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="local_l2" mask="0x01" desc="From this core's L2 cache"/>
      <unit_mask name="local_ccx" mask="0x02" desc="From a cache of this CCX"/>
      <unit_mask name="near_cache" mask="0x04" desc="From another CCX in this node"/>
      <unit_mask name="dram_io_near" mask="0x08" desc="From memory or a device in this node"/>
      <unit_mask name="far_cache" mask="0x10" desc="From a CCX in another node"/>
      <unit_mask name="dram_io_far" mask="0x40" desc="From memory or a device in another node"/>
      <unit_mask name="alternate_memories" mask="0x80" desc="From extension memory"/>
      <unit_mask name="all" mask="0xff" desc="From anywhere"/>
    </unit_masks>
  </event>
  <event event_name="ls_any_fills_from_sys" code="0x44" desc="Data cache lines filled for any reason">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="local_l2" mask="0x01" desc="From this core's L2 cache"/>
      <unit_mask name="local_ccx" mask="0x02" desc="From a cache of this CCX"/>
      <unit_mask name="near_cache" mask="0x04" desc="From another CCX in this node"/>
      <unit_mask name="dram_io_near" mask="0x08" desc="From memory or a device in this node"/>
      <unit_mask name="far_cache" mask="0x10" desc="From a CCX in another node"/>
      <unit_mask name="dram_io_far" mask="0x40" desc="From memory or a device in another node"/>
      <unit_mask name="alternate_memories" mask="0x80" desc="From extension memory"/>
      <unit_mask name="local_all" mask="0x03" desc="From this CCX"/>
      <unit_mask name="remote_cache" mask="0x14" desc="From any other CCX"/>
      <unit_mask name="dram_io_all" mask="0x48" aliases="all_dram_io" desc="From memory or a device in any node"/>
      <unit_mask name="far_all" mask="0x50" desc="From another node"/>
      <unit_mask name="all" mask="0xff" desc="From anywhere"/>
    </unit_masks>
  </event>
  <event event_name="ls_sw_pf_dc_fills" code="0x59" desc="Data cache lines filled for a prefetch instruction">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="local_l2" mask="0x01" desc="From this core's L2 cache"/>
      <unit_mask name="local_ccx" mask="0x02" desc="From a cache of this CCX"/>
      <unit_mask name="near_cache" mask="0x04" desc="From another CCX in this node"/>
      <unit_mask name="dram_io_near" mask="0x08" desc="From memory or a device in this node"/>
      <unit_mask name="far_cache" mask="0x10" desc="From a CCX in another node"/>
      <unit_mask name="dram_io_far" mask="0x40" desc="From memory or a device in another node"/>
      <unit_mask name="alternate_memories" mask="0x80" desc="From extension memory"/>
      <unit_mask name="all" mask="0xdf" desc="From anywhere"/>
    </unit_masks>
  </event>
  <event event_name="ls_hw_pf_dc_fills" code="0x5a" desc="Data cache lines filled for the prefetcher">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="local_l2" mask="0x01" desc="From this core's L2 cache"/>
      <unit_mask name="local_ccx" mask="0x02" desc="From a cache of this CCX"/>
      <unit_mask name="near_cache" mask="0x04" desc="From another CCX in this node"/>
      <unit_mask name="dram_io_near" mask="0x08" desc="From memory or a device in this node"/>
      <unit_mask name="far_cache" mask="0x10" desc="From a CCX in another node"/>
      <unit_mask name="dram_io_far" mask="0x40" desc="From memory or a device in another node"/>
      <unit_mask name="alternate_memories" mask="0x80" desc="From extension memory"/>
      <unit_mask name="all" mask="0xdf" desc="From anywhere"/>
    </unit_masks>
  </event>
  <event event_name="ls_pref_instr_disp" code="0x4b" desc="Prefetch instructions dispatched">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="prefetch" mask="0x01" desc="PREFETCHT0, T1 and T2"/>
      <unit_mask name="prefetch_w" mask="0x02" desc="PREFETCHW"/>
      <unit_mask name="prefetch_nta" mask="0x04" desc="PREFETCHNTA"/>
      <unit_mask name="all" mask="0x07" desc="Any"/>
    </unit_masks>
  </event>
  <event event_name="ls_l1_d_tlb_miss" code="0x45" desc="Data addresses that missed the first-level TLB">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="tlb_reload_4k_l2_hit" mask="0x01" desc="In the second level, on a 4 KiB page"/>
      <unit_mask name="tlb_reload_coalesced_page_hit" mask="0x02" desc="In the second level, on four pages treated as one"/>
      <unit_mask name="tlb_reload_2m_l2_hit" mask="0x04" desc="In the second level, on a 2 MiB page"/>
      <unit_mask name="tlb_reload_1g_l2_hit" mask="0x08" desc="In the second level, on a 1 GiB page"/>
      <unit_mask name="tlb_reload_4k_l2_miss" mask="0x10" desc="Walked, to a 4 KiB page"/>
      <unit_mask name="tlb_reload_coalesced_page_miss" mask="0x20" desc="Walked, to four pages treated as one"/>
      <unit_mask name="tlb_reload_2m_l2_miss" mask="0x40" desc="Walked, to a 2 MiB page"/>
      <unit_mask name="tlb_reload_1g_l2_miss" mask="0x80" desc="Walked, to a 1 GiB page"/>
      <unit_mask name="all_l2_miss" mask="0xf0" desc="Walked, to any page"/>
      <unit_mask name="all" mask="0xff" desc="Any"/>
    </unit_masks>
  </event>
  <event event_name="ls_tlb_flush" code="0x78" desc="TLB flushes">
    <unit_masks category="mandatory" default="all">
      <unit_mask name="all" mask="0xff" desc="Of any kind"/>
    </unit_masks>
  </event>
  <event event_name="ls_ret_cl_flush" code="0x26" desc="CLFLUSH instructions retired"/>
  <event event_name="ls_ret_cpuid" code="0x27" desc="CPUID instructions retired"/>
  <event event_name="ls_smi_rx" code="0x2b" min_count="10" desc="System management interrupts taken"/>
  <event event_name="ls_int_taken" code="0x2c" desc="Interrupts taken"/>

  <!-- Second-level cache -->
  <event event_name="l2_request_g1" code="0x60" desc="Requests to the L2 cache">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="group2" mask="0x01" desc="Uncached and other rare ones"/>
      <unit_mask name="l2_hw_pf" mask="0x02" desc="From its prefetcher"/>
      <unit_mask name="prefetch_l2_cmd" mask="0x04" desc="Other prefetches into it"/>
      <unit_mask name="cacheable_ic_read" mask="0x10" desc="Instruction fetches"/>
      <unit_mask name="ls_rd_blk_c_s" mask="0x20" desc="Shared data reads"/>
      <unit_mask name="rd_blk_x" mask="0x40" desc="Stores"/>
      <unit_mask name="rd_blk_l" mask="0x80" desc="Data reads"/>
      <unit_mask name="all_dc" mask="0xe0" desc="Any from the data cache"/>
      <unit_mask name="all_no_prefetch" mask="0xf1" desc="Any but prefetches"/>
      <unit_mask name="all" mask="0xf7" desc="Any"/>
    </unit_masks>
  </event>
  <event event_name="l2_cache_req_stat" code="0x64" desc="The core's requests to the L2 cache, by outcome">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="ic_fill_miss" mask="0x01" desc="Instruction misses"/>
      <unit_mask name="ic_hit_in_l2" mask="0x06" desc="Instruction hits"/>
      <unit_mask name="ic_access_in_l2" mask="0x07" desc="Instruction hits and misses"/>
      <unit_mask name="ls_rd_blk_c" mask="0x08" desc="Data misses"/>
      <unit_mask name="ic_dc_miss_in_l2" mask="0x09" desc="Any miss"/>
      <unit_mask name="ls_rd_blk_x" mask="0x10" desc="Hits by stores"/>
      <unit_mask name="dc_hit_in_l2" mask="0xf0" desc="Data hits"/>
      <unit_mask name="ic_dc_hit_in_l2" mask="0xf6" desc="Any hit"/>
      <unit_mask name="dc_access_in_l2" mask="0xf8" desc="Data hits and misses"/>
      <unit_mask name="all" mask="0xff" desc="Any"/>
    </unit_masks>
  </event>
  <event event_name="l2_pf_hit_l2" code="0x70" desc="Prefetches that found their line in the L2 cache">
    <unit_masks category="bitmask" default="l1_dc_l2_hwpf">
      <unit_mask name="l2_hwpf" mask="0x1f" desc="From the L2 prefetchers"/>
      <unit_mask name="l1_dc_hwpf" mask="0xe0" desc="From the L1 prefetchers"/>
      <unit_mask name="l1_dc_l2_hwpf" mask="0xff" desc="From either"/>
    </unit_masks>
  </event>
  <event event_name="l2_pf_miss_l2_hit_l3" code="0x71" desc="Prefetches that found their line in the L3 cache">
    <unit_masks category="bitmask" default="l1_dc_l2_hwpf">
      <unit_mask name="l2_hwpf" mask="0x1f" desc="From the L2 prefetchers"/>
      <unit_mask name="l1_dc_hwpf" mask="0xe0" desc="From the L1 prefetchers"/>
      <unit_mask name="l1_dc_l2_hwpf" mask="0xff" desc="From either"/>
    </unit_masks>
  </event>
  <event event_name="l2_pf_miss_l2_l3" code="0x72" desc="Prefetches that missed both caches">
    <unit_masks category="bitmask" default="l1_dc_l2_hwpf">
      <unit_mask name="l2_hwpf" mask="0x1f" desc="From the L2 prefetchers"/>
      <unit_mask name="l1_dc_hwpf" mask="0xe0" desc="From the L1 prefetchers"/>
      <unit_mask name="l1_dc_l2_hwpf" mask="0xff" desc="From either"/>
    </unit_masks>
  </event>
  <event event_name="l2_fill_rsp_src" code="0x165" desc="L2 cache lines filled">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="local_ccx" mask="0x02" desc="From a cache of this CCX"/>
      <unit_mask name="near_cache" mask="0x04" desc="From another CCX in this node"/>
      <unit_mask name="dram_io_near" mask="0x08" desc="From memory or a device in this node"/>
      <unit_mask name="far_cache" mask="0x10" desc="From a CCX in another node"/>
      <unit_mask name="dram_io_far" mask="0x40" desc="From memory or a device in another node"/>
      <unit_mask name="alternate_memories" mask="0x80" desc="From extension memory"/>
      <unit_mask name="all" mask="0xde" desc="From anywhere"/>
    </unit_masks>
  </event>

  <!-- Floating point -->
  <event event_name="fp_ret_sse_avx_ops" code="0x03" desc="SSE and AVX arithmetic retired, an element at a time; takes two counters">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="add_sub_flops" mask="0x01" desc="Additions and subtractions"/>
      <unit_mask name="mult_flops" mask="0x02" desc="Multiplications"/>
      <unit_mask name="div_flops" mask="0x04" desc="Divisions and square roots"/>
      <unit_mask name="mac_flops" mask="0x08" desc="Fused multiply-adds, as two each"/>
      <unit_mask name="all" mask="0x0f" desc="Any"/>
    </unit_masks>
  </event>
  <event event_name="fp_ret_x87_fp_ops" code="0x02" desc="x87 arithmetic retired">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="add_sub_ops" mask="0x01" desc="Additions and subtractions"/>
      <unit_mask name="mul_ops" mask="0x02" desc="Multiplications"/>
      <unit_mask name="div_sqrt_ops" mask="0x04" desc="Divisions and square roots"/>
      <unit_mask name="all" mask="0x07" desc="Any"/>
    </unit_masks>
  </event>
  <event event_name="fp_ops_retired_by_width" code="0x08" desc="Floating-point and vector ops retired, by width">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="x87_uops_retired" mask="0x01" desc="x87"/>
      <unit_mask name="mmx_uops_retired" mask="0x02" desc="MMX"/>
      <unit_mask name="scalar_uops_retired" mask="0x04" desc="Scalar"/>
      <unit_mask name="pack_128_uops_retired" mask="0x08" desc="128 bits"/>
      <unit_mask name="pack_256_uops_retired" mask="0x10" desc="256 bits"/>
      <unit_mask name="pack_512_uops_retired" mask="0x20" desc="512 bits"/>
      <unit_mask name="all" mask="0x3f" desc="Any"/>
    </unit_masks>
  </event>
  <event event_name="ex_ret_mmx_fp_instr" code="0xcb" desc="Floating-point and vector instructions retired">
    <unit_masks category="bitmask" default="0x7">
      <unit_mask name="x87" mask="0x01" desc="x87"/>
      <unit_mask name="mmx" mask="0x02" desc="MMX"/>
      <unit_mask name="sse" mask="0x04" desc="SSE and AVX"/>
    </unit_masks>
  </event>
  <event event_name="fp_disp_faults" code="0x0e" desc="Faults taken to spill or fill vector registers">
    <unit_masks category="bitmask" default="all">
      <unit_mask name="x87_fill_fault" mask="0x01" desc="x87 fills"/>
      <unit_mask name="xmm_fill_fault" mask="0x02" desc="XMM fills"/>
      <unit_mask name="ymm_fill_fault" mask="0x04" desc="YMM fills"/>
      <unit_mask name="ymm_spill_fault" mask="0x08" desc="YMM spills"/>
      <unit_mask name="all" mask="0x0f" desc="Any"/>
    </unit_masks>
  </event>
</help_events>
