<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: GPL-2.0-or-later -->
<!-- These mean the same on every Intel core since the Core Duo. -->
<help_events version="1">
  <header name="intel-arch" title="Intel architectural events" base="true">
    <cpu names="i386/arch_perfmon ix86arch" vendor="GenuineIntel" family="6" models="0xff,0x0f-0xff" pmu="intel" pmu_version="3" counter_mask="0xf" fixed_mask="0x7"/>
    <cpu names="i386/core" vendor="GenuineIntel" family="6" models="0x0e" pmu="intel" pmu_version="1" counter_mask="0x3"/>
    <cpu vendor="GenuineIntel" family="16-270" pmu="intel" pmu_version="6" counter_mask="0xff" fixed_mask="0x7"/>
  </header>
  <event event_name="CPU_CLK_UNHALTED" code="0x3c" aliases="UNHALTED_CORE_CYCLES" min_count="6000" desc="Core cycles, while not halted"/>
  <event event_name="UNHALTED_REFERENCE_CYCLES" code="0x3c" aliases="bus-cycles" min_count="6000" desc="Cycles of a clock that does not follow the core's frequency, while not halted">
    <unit_masks category="mandatory" default="0x1">
      <unit_mask mask="0x01" desc="The only mask"/>
    </unit_masks>
  </event>
  <event event_name="INST_RETIRED" code="0xc0" aliases="INSTRUCTIONS_RETIRED INSTRUCTION_RETIRED instructions" min_count="6000" desc="Instructions retired"/>
  <event event_name="LLC_REFS" code="0x2e" aliases="LLC_REFERENCES cache-references" min_count="6000" desc="This core's requests to the last-level cache">
    <unit_masks category="mandatory" default="0x4f">
      <unit_mask mask="0x4f" desc="The only mask"/>
    </unit_masks>
  </event>
  <event event_name="LLC_MISSES" code="0x2e" aliases="cache-misses" min_count="6000" desc="This core's requests that missed the last-level cache">
    <unit_masks category="mandatory" default="0x41">
      <unit_mask mask="0x41" desc="The only mask"/>
    </unit_masks>
  </event>
  <event event_name="BR_INST_RETIRED" code="0xc4" aliases="BRANCH_INSTRUCTIONS_RETIRED branches" desc="Branches retired"/>
  <event event_name="BR_MISS_PRED_RETIRED" code="0xc5" aliases="MISPREDICTED_BRANCH_RETIRED branch-misses" desc="Mispredicted branches retired"/>
</help_events>
