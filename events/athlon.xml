<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: GPL-2.0-or-later -->
<help_events version="1">
  <header name="athlon" title="AMD Athlon (K7)">
    <cpu names="i386/athlon amd64_k7" vendor="AuthenticAMD" family="6" pmu="athlon" counter_mask="0xf"/>
  </header>

  <!-- Cycles and retirement -->
  <event event_name="CPU_CLK_UNHALTED" code="0x76" min_count="3000" desc="Cycles, while not halted"/>
  <event event_name="RETIRED_INSNS" code="0xc0" aliases="RETIRED_INSTRUCTIONS instructions" min_count="3000" desc="Instructions retired"/>
  <event event_name="RETIRED_OPS" code="0xc1" aliases="RETIRED_UOPS" desc="Macro-ops retired"/>
  <event event_name="RETIRED_BRANCHES" code="0xc2" aliases="RETIRED_BRANCH_INSTRUCTIONS branches" desc="Branches retired, with exceptions and interrupts"/>
  <event event_name="RETIRED_BRANCHES_MISPREDICTED" code="0xc3" aliases="RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS branch-misses" desc="Mispredicted branches retired"/>
  <event event_name="RETIRED_TAKEN_BRANCHES" code="0xc4" aliases="RETIRED_TAKEN_BRANCH_INSTRUCTIONS" desc="Taken branches retired"/>
  <event event_name="RETIRED_TAKEN_BRANCHES_MISPREDICTED" code="0xc5" aliases="RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED" desc="Taken, mispredicted branches retired"/>
  <event event_name="RETIRED_FAR_CONTROL_TRANSFERS" code="0xc6" desc="Far jumps, calls and returns, system calls and interrupts"/>
  <event event_name="RETIRED_RESYNC_BRANCHES" code="0xc7" aliases="RETIRED_BRANCH_RESYNCS" desc="Restarts of the pipeline that no branch caused"/>

  <!-- Data -->
  <event event_name="DATA_CACHE_ACCESSES" code="0x40" desc="Accesses to the data cache"/>
  <event event_name="DATA_CACHE_MISSES" code="0x41" desc="Accesses that missed the data cache"/>
  <event event_name="DATA_CACHE_REFILLS_FROM_L2" code="0x42" aliases="DATA_CACHE_REFILLS" desc="Data cache lines filled from the L2 cache">
    <unit_masks category="bitmask" default="0x1f">
      <unit_mask name="INVALID" mask="0x01" desc="Invalid lines"/>
      <unit_mask name="SHARED" mask="0x02" desc="Shared lines"/>
      <unit_mask name="EXCLUSIVE" mask="0x04" desc="Exclusive lines"/>
      <unit_mask name="OWNED" mask="0x08" desc="Owned lines"/>
      <unit_mask name="MODIFIED" mask="0x10" desc="Modified lines"/>
    </unit_masks>
  </event>
  <event event_name="DATA_CACHE_REFILLS_FROM_SYSTEM" code="0x43" desc="Data cache lines filled from memory or another processor">
    <unit_masks category="bitmask" default="0x1f">
      <unit_mask name="INVALID" mask="0x01" desc="Invalid lines"/>
      <unit_mask name="SHARED" mask="0x02" desc="Shared lines"/>
      <unit_mask name="EXCLUSIVE" mask="0x04" desc="Exclusive lines"/>
      <unit_mask name="OWNED" mask="0x08" desc="Owned lines"/>
      <unit_mask name="MODIFIED" mask="0x10" desc="Modified lines"/>
    </unit_masks>
  </event>
  <event event_name="DATA_CACHE_WRITEBACKS" code="0x44" aliases="DATA_CACHE_LINES_EVICTED" desc="Lines that left the data cache">
    <unit_masks category="bitmask" default="0x1f">
      <unit_mask name="INVALID" mask="0x01" desc="Invalid lines"/>
      <unit_mask name="SHARED" mask="0x02" desc="Shared lines"/>
      <unit_mask name="EXCLUSIVE" mask="0x04" desc="Exclusive lines"/>
      <unit_mask name="OWNED" mask="0x08" desc="Owned lines"/>
      <unit_mask name="MODIFIED" mask="0x10" desc="Modified lines"/>
    </unit_masks>
  </event>
  <event event_name="L1_DTLB_MISSES_L2_DTLD_HITS" code="0x45" aliases="L1_DTLB_MISSES_L2_DTLB_HITS L1_DTLB_MISS_AND_L2_DTLB_HIT" desc="Data addresses found only in the second-level TLB"/>
  <event event_name="L1_AND_L2_DTLB_MISSES" code="0x46" aliases="L1_DTLB_AND_L2_DTLB_MISS" desc="Data addresses found in neither TLB"/>
  <event event_name="MISALIGNED_DATA_REFS" code="0x47" aliases="MISALIGNED_ACCESSES" desc="Unaligned loads and stores"/>

  <!-- Instruction fetch -->
  <event event_name="ICACHE_FETCHES" code="0x80" aliases="INSTRUCTION_CACHE_FETCHES" desc="Fetches from the instruction cache"/>
  <event event_name="ICACHE_MISSES" code="0x81" aliases="INSTRUCTION_CACHE_MISSES" desc="Fetches that missed the instruction cache"/>
  <event event_name="L1_ITLB_MISSES_L2_ITLB_HITS" code="0x84" aliases="L1_ITLB_MISS_AND_L2_ITLB_HIT" desc="Code addresses found only in the second-level TLB"/>
  <event event_name="L1_AND_L2_ITLB_MISSES" code="0x85" aliases="L1_ITLB_MISS_AND_L2_ITLB_MISS" desc="Code addresses found in neither TLB"/>

  <!-- Interrupts -->
  <event event_name="INTERRUPTS_MASKED" code="0xcd" aliases="INTERRUPTS_MASKED_CYCLES" desc="Cycles with interrupts off"/>
  <event event_name="INTERRUPTS_MASKED_PENDING" code="0xce" aliases="INTERRUPTS_MASKED_CYCLES_WITH_INTERRUPT_PENDING" desc="Cycles with interrupts off and one waiting"/>
  <event event_name="HARDWARE_INTERRUPTS" code="0xcf" aliases="INTERRUPTS_TAKEN" min_count="10" desc="Hardware interrupts taken"/>
</help_events>
