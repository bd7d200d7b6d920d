<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: GPL-2.0-or-later -->
<!-- Zen gave the cache codes new meanings, so those events are for the families before it. -->
<help_events version="1">
  <header name="amd-generic" title="AMD generic events" base="true">
    <cpu names="x86-64/generic" vendor="AuthenticAMD" family="0x16,0x0f-0x16" pmu="athlon" counter_mask="0xf"/>
    <cpu vendor="AuthenticAMD" family="0x17-0x10e" pmu="amd" counter_mask="0x3f"/>
    <cpu vendor="HygonGenuine" family="0x18" pmu="amd" counter_mask="0x3f"/>
  </header>

  <!-- Every family -->
  <event event_name="CPU_CLK_UNHALTED" code="0x76" min_count="6000" desc="Core cycles, while not halted"/>
  <event event_name="RETIRED_INSTRUCTIONS" code="0xc0" aliases="instructions" min_count="6000" desc="Instructions retired"/>
  <event event_name="RETIRED_UOPS" code="0xc1" min_count="6000" desc="Macro-ops retired"/>
  <event event_name="RETIRED_BRANCH_INSTRUCTIONS" code="0xc2" aliases="branches" desc="Branches retired, with exceptions and interrupts"/>
  <event event_name="RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS" code="0xc3" aliases="branch-misses" desc="Mispredicted branches retired"/>
  <event event_name="RETIRED_TAKEN_BRANCH_INSTRUCTIONS" code="0xc4" desc="Taken branches retired"/>
  <event event_name="RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED" code="0xc5" desc="Taken, mispredicted branches retired"/>
  <event event_name="RETIRED_INDIRECT_BRANCHES_MISPREDICTED" code="0xca" family="0x10-0x10e" desc="Mispredicted indirect branches retired"/>

  <!-- Before Zen -->
  <event event_name="DATA_CACHE_ACCESSES" code="0x40" family="0x0f-0x16" desc="Accesses to the data cache"/>
  <event event_name="DATA_CACHE_MISSES" code="0x41" family="0x16" desc="Accesses that missed the data cache"/>
  <event event_name="DATA_CACHE_REFILLS_FROM_L2_OR_NORTHBRIDGE" code="0x42" family="0x16" desc="Data cache lines filled from the L2 cache or beyond">
    <unit_masks category="bitmask" default="0xb">
      <unit_mask name="GOOD" mask="0x01" desc="With good data"/>
      <unit_mask name="INVALID" mask="0x02" desc="With data that proved stale"/>
      <unit_mask name="ERROR" mask="0x08" desc="With a read error"/>
    </unit_masks>
  </event>
  <event event_name="DATA_CACHE_REFILLS_FROM_NORTHBRIDGE" code="0x43" family="0x16" desc="Data cache lines filled from beyond the L2 cache"/>
  <event event_name="INSTRUCTION_CACHE_FETCHES" code="0x80" family="0x0f-0x16" desc="Fetches from the instruction cache"/>
  <event event_name="INSTRUCTION_CACHE_MISSES" code="0x81" family="0x0f-0x16" desc="Fetches that missed the instruction cache"/>

  <!-- Every family again -->
  <event event_name="INSTRUCTION_CACHE_REFILLS_FROM_L2" code="0x82" desc="Instruction cache lines filled from the L2 cache"/>
  <event event_name="INSTRUCTION_CACHE_REFILLS_FROM_SYSTEM" code="0x83" desc="Instruction cache lines filled from beyond the L2 cache"/>
</help_events>
