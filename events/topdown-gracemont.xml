<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: GPL-2.0-or-later -->
<!--
  Intel's method for its small cores, which do not divide the slots that retire.
-->
<help_events version="1">
  <header name="topdown-gracemont" title="Top-down analysis for Gracemont to Skymont" only_metrics="true">
    <cpu vendor="GenuineIntel" family="6" models="0xbe,0xaf,0xb6"/>
    <cpu vendor="GenuineIntel" family="6" models="0x97,0x9a,0xaa,0xac,0xb5,0xb7,0xba,0xbd,0xbf,0xc5,0xc6,0xd7" core="atom"/>
  </header>

  <metric name="slots_per_cycle" models="0x97,0x9a,0xb7,0xba,0xbe,0xbf,0xd7" desc="The width of the pipeline"
    formula="5"/>
  <metric name="slots_per_cycle" models="0xbd,0xc5,0xc6" desc="The width of the pipeline"
    formula="8"/>
  <metric name="slots_per_cycle" desc="The width of the pipeline"
    formula="6"/>
  <metric name="total_slots" desc="Chances to issue an operation"
    formula="slots_per_cycle * CPU_CLK_UNHALTED.CORE"/>
  <metric name="wasted_slots" models="0x97,0x9a,0xb7,0xba,0xbe,0xbf,0xd7" desc="Slots spent on work that was thrown away"
    formula="total_slots - TOPDOWN_FE_BOUND.ALL - TOPDOWN_BE_BOUND.ALL - TOPDOWN_RETIRING.ALL"/>
  <metric name="wasted_slots" desc="Slots spent on work that was thrown away"
    formula="TOPDOWN_BAD_SPECULATION.ALL"/>

  <metric name="frontend_bound" level="1" unit="%" groups="TopdownL1" aliases="tma_frontend_bound"
    desc="Slots for which the front end had no operation"
    locate="TOPDOWN_FE_BOUND.ALL"
    formula="TOPDOWN_FE_BOUND.ALL / total_slots"/>
  <metric name="fetch_latency" level="2" parent="frontend_bound" unit="%" groups="TopdownL2" aliases="tma_ifetch_latency"
    desc="Slots of cycles in which the front end supplied nothing"
    locate="TOPDOWN_FE_BOUND.FRONTEND_LATENCY"
    formula="TOPDOWN_FE_BOUND.FRONTEND_LATENCY / total_slots"/>
  <metric name="fetch_bandwidth" level="2" parent="frontend_bound" unit="%" groups="TopdownL2" aliases="tma_ifetch_bandwidth"
    desc="Slots left empty in cycles when the front end supplied too little"
    locate="TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH"
    formula="TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH / total_slots"/>

  <metric name="bad_speculation" level="1" unit="%" groups="TopdownL1" aliases="tma_bad_speculation"
    desc="Slots spent on work that was thrown away"
    locate="BR_MISP_RETIRED.ALL_BRANCHES:pp BR_MISP_RETIRED.ALL_BRANCHES"
    formula="wasted_slots / total_slots"/>
  <metric name="branch_mispredicts" level="2" parent="bad_speculation" unit="%" groups="TopdownL2" aliases="tma_branch_mispredicts"
    desc="Slots lost to mispredicted branches"
    locate="BR_MISP_RETIRED.ALL_BRANCHES:pp BR_MISP_RETIRED.ALL_BRANCHES"
    formula="TOPDOWN_BAD_SPECULATION.MISPREDICT / total_slots"/>
  <metric name="machine_clears" level="2" parent="bad_speculation" unit="%" groups="TopdownL2" aliases="tma_machine_clears"
    desc="Slots lost to other flushes of the pipeline"
    locate="TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS"
    formula="TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS / total_slots"/>

  <metric name="backend_bound" level="1" unit="%" groups="TopdownL1" aliases="tma_backend_bound"
    desc="Slots in which the back end could take no operation"
    locate="TOPDOWN_BE_BOUND.ALL"
    formula="TOPDOWN_BE_BOUND.ALL / total_slots"/>
  <metric name="resource_bound" level="2" parent="backend_bound" unit="%" groups="TopdownL2" aliases="tma_resource_bound"
    desc="Slots lost to full queues in the back end"
    locate="TOPDOWN_BE_BOUND.ALL"
    formula="backend_bound - core_bound"/>
  <metric name="core_bound" level="2" parent="backend_bound" unit="%" groups="TopdownL2" aliases="tma_core_bound"
    desc="Slots spent waiting for execution units"
    locate="TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS"
    formula="TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS / total_slots"/>

  <metric name="retiring" level="1" unit="%" groups="TopdownL1" aliases="tma_retiring"
    desc="Slots that did useful work"
    locate="instructions:pp instructions"
    formula="TOPDOWN_RETIRING.ALL / total_slots"/>
</help_events>
