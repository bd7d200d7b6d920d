<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: GPL-2.0-or-later -->
<!--
  Intel's method, version 5. The topdown-* events are the kernel's names for the shares that the
  CPU keeps beside its fixed counter of slots. Most hypervisors withhold them, and general counters
  then count the same slots.
-->
<help_events version="1">
  <header name="topdown-goldencove" title="Top-down analysis for Golden Cove to Lion Cove" only_metrics="true">
    <cpu vendor="GenuineIntel" family="6" models="0x8f,0xad,0xae,0xcf"/>
    <cpu vendor="GenuineIntel" family="6" models="0x97,0x9a,0xaa,0xac,0xb5,0xb7,0xba,0xbd,0xbf,0xc5,0xc6,0xd7" core="core"/>
  </header>

  <metric name="has_shares" desc="1 if the CPU offers shares of the slots, else 0"
    formula="has_event(topdown\-retiring)"/>
  <metric name="total_slots" desc="Chances to issue an operation"
    formula="TOPDOWN.SLOTS if has_shares else TOPDOWN.SLOTS_P"/>
  <metric name="shared_slots" desc="The sum of the four shares, which rounding keeps from being all the slots"
    formula="topdown\-fe\-bound + topdown\-bad\-spec + topdown\-be\-bound + topdown\-retiring"/>
  <metric name="slots_per_cycle" models="0xbd,0xc5,0xc6" desc="The width of the pipeline"
    formula="8"/>
  <metric name="slots_per_cycle" desc="The width of the pipeline"
    formula="6"/>
  <metric name="dropped_share" models="0xbd,0xc5,0xc6" desc="Slots that are wrongly charged to the front end"
    formula="0"/>
  <metric name="dropped_share" desc="Slots that are wrongly charged to the front end"
    formula="INT_MISC.UOP_DROPPING / total_slots"/>

  <metric name="frontend_bound" level="1" unit="%" groups="TopdownL1" aliases="tma_frontend_bound"
    desc="Slots for which the front end had no operation"
    locate="FRONTEND_RETIRED.LATENCY_GE_4:pp IDQ_BUBBLES.CORE"
    formula="(topdown\-fe\-bound / shared_slots if has_shares else
      IDQ_BUBBLES.CORE / total_slots) - dropped_share"/>
  <metric name="fetch_latency" level="2" parent="frontend_bound" unit="%" groups="TopdownL2" aliases="tma_fetch_latency"
    desc="Slots of cycles in which the front end supplied nothing"
    locate="FRONTEND_RETIRED.LATENCY_GE_16:pp IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE"
    formula="(topdown\-fetch\-lat / shared_slots if has_shares else
      slots_per_cycle * IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE / total_slots) - dropped_share"/>
  <metric name="fetch_bandwidth" level="2" parent="frontend_bound" unit="%" groups="TopdownL2" aliases="tma_fetch_bandwidth"
    desc="Slots left empty in cycles when the front end supplied too little"
    locate="FRONTEND_RETIRED.LATENCY_GE_2_BUBBLES_GE_1:pp IDQ_BUBBLES.CORE"
    formula="max(frontend_bound - fetch_latency, 0)"/>

  <metric name="bad_speculation" level="1" unit="%" groups="TopdownL1" aliases="tma_bad_speculation"
    desc="Slots spent on work that was thrown away"
    locate="BR_MISP_RETIRED.ALL_BRANCHES:pp BR_MISP_RETIRED.ALL_BRANCHES"
    formula="max(1 - frontend_bound - backend_bound - retiring, 0)"/>
  <metric name="branch_mispredicts" level="2" parent="bad_speculation" unit="%" groups="TopdownL2" aliases="tma_branch_mispredicts"
    desc="Slots lost to mispredicted branches"
    locate="BR_MISP_RETIRED.ALL_BRANCHES:pp BR_MISP_RETIRED.ALL_BRANCHES"
    formula="topdown\-br\-mispredict / shared_slots if has_shares else
      TOPDOWN.BR_MISPREDICT_SLOTS / total_slots"/>
  <metric name="machine_clears" level="2" parent="bad_speculation" unit="%" groups="TopdownL2" aliases="tma_machine_clears"
    desc="Slots lost to other flushes of the pipeline"
    locate="MACHINE_CLEARS.COUNT"
    formula="max(bad_speculation - branch_mispredicts, 0)"/>

  <metric name="backend_bound" level="1" unit="%" groups="TopdownL1" aliases="tma_backend_bound"
    desc="Slots in which the back end could take no operation"
    locate="TOPDOWN.BACKEND_BOUND_SLOTS"
    formula="topdown\-be\-bound / shared_slots if has_shares else
      TOPDOWN.BACKEND_BOUND_SLOTS / total_slots"/>
  <metric name="memory_bound" level="2" parent="backend_bound" unit="%" groups="TopdownL2" aliases="tma_memory_bound"
    desc="Slots spent waiting for memory"
    locate="TOPDOWN.MEMORY_BOUND_SLOTS"
    formula="topdown\-mem\-bound / shared_slots if has_shares else
      TOPDOWN.MEMORY_BOUND_SLOTS / total_slots"/>
  <metric name="core_bound" level="2" parent="backend_bound" unit="%" groups="TopdownL2" aliases="tma_core_bound"
    desc="Slots spent waiting for execution units"
    locate="cycles:pp"
    formula="max(backend_bound - memory_bound, 0)"/>

  <metric name="retiring" level="1" unit="%" groups="TopdownL1" aliases="tma_retiring"
    desc="Slots that did useful work"
    locate="instructions:pp instructions"
    formula="topdown\-retiring / shared_slots if has_shares else
      UOPS_RETIRED.SLOTS / total_slots"/>
  <metric name="light_operations" level="2" parent="retiring" unit="%" groups="TopdownL2" aliases="tma_light_operations"
    desc="Slots of simple instructions"
    locate="instructions:pp instructions"
    formula="max(retiring - heavy_operations, 0)"/>
  <metric name="heavy_operations" level="2" parent="retiring" unit="%" groups="TopdownL2" aliases="tma_heavy_operations"
    desc="Slots of complex instructions"
    locate="UOPS_RETIRED.HEAVY"
    formula="topdown\-heavy\-ops / shared_slots if has_shares else
      UOPS_RETIRED.HEAVY / total_slots"/>
</help_events>
