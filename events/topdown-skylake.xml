<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: GPL-2.0-or-later -->
<!--
  Intel's method, version 5. Two threads share a core's slots. Counting for both at once needs
  privilege and suits only whole cores, so elsewhere a thread's part is found from the time for
  which it ran alone.
-->
<help_events version="1">
  <header name="topdown-skylake" title="Top-down analysis for Skylake" only_metrics="true">
    <cpu vendor="GenuineIntel" family="6" models="0x5e,0x4e,0x55,0x66,0x8e,0x9e,0xa5,0xa6"/>
  </header>

  <metric name="core_cycles" desc="The thread's part of its core's cycles"
    formula="CPU_CLK_UNHALTED.THREAD if 1 - #smt_on else
      CPU_CLK_UNHALTED.THREAD_ANY / 2 if #core_wide else
      CPU_CLK_UNHALTED.THREAD / 2 *
      (1 + d_ratio(CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE, CPU_CLK_UNHALTED.REF_XCLK))"/>
  <metric name="total_slots" desc="Chances to issue an operation"
    formula="4 * core_cycles"/>
  <metric name="recovery_slots" desc="Slots in which nothing issues after a flush"
    formula="4 * (INT_MISC.RECOVERY_CYCLES_ANY / 2 if #smt_on * #core_wide else
      INT_MISC.RECOVERY_CYCLES)"/>

  <metric name="frontend_bound" level="1" unit="%" groups="TopdownL1" aliases="tma_frontend_bound"
    desc="Slots for which the front end had no operation"
    locate="FRONTEND_RETIRED.LATENCY_GE_4:pp IDQ_UOPS_NOT_DELIVERED.CORE"
    formula="IDQ_UOPS_NOT_DELIVERED.CORE / total_slots"/>
  <metric name="fetch_latency" level="2" parent="frontend_bound" unit="%" groups="TopdownL2" aliases="tma_fetch_latency"
    desc="Slots of cycles in which the front end supplied nothing"
    locate="FRONTEND_RETIRED.LATENCY_GE_16:pp IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE"
    formula="4 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE / total_slots"/>
  <metric name="fetch_bandwidth" level="2" parent="frontend_bound" unit="%" groups="TopdownL2" aliases="tma_fetch_bandwidth"
    desc="Slots left empty in cycles when the front end supplied too little"
    locate="FRONTEND_RETIRED.LATENCY_GE_2_BUBBLES_GE_1:pp IDQ_UOPS_NOT_DELIVERED.CORE"
    formula="frontend_bound - fetch_latency"/>

  <metric name="bad_speculation" level="1" unit="%" groups="TopdownL1" aliases="tma_bad_speculation"
    desc="Slots spent on work that was thrown away"
    locate="BR_MISP_RETIRED.ALL_BRANCHES:pp BR_MISP_RETIRED.ALL_BRANCHES"
    formula="(UOPS_ISSUED.ANY - UOPS_RETIRED.RETIRE_SLOTS + recovery_slots) / total_slots"/>
  <metric name="branch_mispredicts" level="2" parent="bad_speculation" unit="%" groups="TopdownL2" aliases="tma_branch_mispredicts"
    desc="Slots lost to mispredicted branches"
    locate="BR_MISP_RETIRED.ALL_BRANCHES:pp BR_MISP_RETIRED.ALL_BRANCHES"
    formula="bad_speculation *
      d_ratio(BR_MISP_RETIRED.ALL_BRANCHES, BR_MISP_RETIRED.ALL_BRANCHES + MACHINE_CLEARS.COUNT)"/>
  <metric name="machine_clears" level="2" parent="bad_speculation" unit="%" groups="TopdownL2" aliases="tma_machine_clears"
    desc="Slots lost to other flushes of the pipeline"
    locate="MACHINE_CLEARS.COUNT"
    formula="bad_speculation - branch_mispredicts"/>

  <metric name="backend_bound" level="1" unit="%" groups="TopdownL1" aliases="tma_backend_bound"
    desc="Slots in which the back end could take no operation"
    locate="CYCLE_ACTIVITY.STALLS_TOTAL"
    formula="1 - frontend_bound - (UOPS_ISSUED.ANY + recovery_slots) / total_slots"/>
  <metric name="memory_bound" level="2" parent="backend_bound" unit="%" groups="TopdownL2" aliases="tma_memory_bound"
    desc="Slots spent waiting for memory"
    locate="CYCLE_ACTIVITY.STALLS_MEM_ANY"
    formula="backend_bound * d_ratio(CYCLE_ACTIVITY.STALLS_MEM_ANY + EXE_ACTIVITY.BOUND_ON_STORES,
      CYCLE_ACTIVITY.STALLS_TOTAL + EXE_ACTIVITY.1_PORTS_UTIL +
      retiring * EXE_ACTIVITY.2_PORTS_UTIL + EXE_ACTIVITY.BOUND_ON_STORES)"/>
  <metric name="core_bound" level="2" parent="backend_bound" unit="%" groups="TopdownL2" aliases="tma_core_bound"
    desc="Slots spent waiting for execution units"
    locate="cycles:pp"
    formula="backend_bound - memory_bound"/>

  <metric name="retiring" level="1" unit="%" groups="TopdownL1" aliases="tma_retiring"
    desc="Slots that did useful work"
    locate="instructions:pp instructions"
    formula="UOPS_RETIRED.RETIRE_SLOTS / total_slots"/>
  <metric name="light_operations" level="2" parent="retiring" unit="%" groups="TopdownL2" aliases="tma_light_operations"
    desc="Slots of simple instructions"
    locate="instructions:pp instructions"
    formula="retiring - heavy_operations"/>
  <metric name="heavy_operations" level="2" parent="retiring" unit="%" groups="TopdownL2" aliases="tma_heavy_operations"
    desc="Slots of complex instructions"
    locate="IDQ.MS_UOPS"
    formula="(UOPS_RETIRED.RETIRE_SLOTS + UOPS_RETIRED.MACRO_FUSED - INST_RETIRED.ANY) / total_slots"/>
</help_events>
