<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: GPL-2.0-or-later -->
<!--
  AMD's pipeline utilisation. The names are those that Intel's cores have, and AMD's are aliases.
-->
<help_events version="1">
  <header name="topdown-zen" title="Top-down analysis for Zen 4 to Zen 6" only_metrics="true">
    <cpu vendor="AuthenticAMD" family="0x19" models="0x10-0x1f,0x60-0xff"/>
    <cpu vendor="AuthenticAMD" family="0x1a" models="0x00-0xaf,0xc0-0xef"/>
  </header>

  <metric name="total_slots" family="0x19" desc="Chances to dispatch an operation"
    formula="6 * ls_not_halted_cyc"/>
  <metric name="total_slots" desc="Chances to dispatch an operation"
    formula="8 * ls_not_halted_cyc"/>
  <metric name="starved_slots" family="0x19" desc="Slots of cycles without any operation"
    formula="6 * cpu@de_no_dispatch_per_slot.no_ops_from_frontend\,cmask\=6@"/>
  <metric name="starved_slots" desc="Slots of cycles without any operation"
    formula="8 * cpu@de_no_dispatch_per_slot.no_ops_from_frontend\,cmask\=8@"/>
  <metric name="pipeline_restarts" family="0x19" desc="Flushes that no branch caused"
    formula="resyncs_or_nc_redirects"/>
  <metric name="pipeline_restarts" models="0x00-0x4f,0x60-0x7f,0xd0-0xd7" desc="Flushes that no branch caused"
    formula="bp_redirects.resync"/>
  <metric name="pipeline_restarts" desc="Flushes that no branch caused"
    formula="bp_fe_redir.resync"/>

  <metric name="frontend_bound" level="1" unit="%" groups="TopdownL1 PipelineL1"
    desc="Slots for which the front end had no operation"
    locate="de_no_dispatch_per_slot.no_ops_from_frontend"
    formula="de_no_dispatch_per_slot.no_ops_from_frontend / total_slots"/>
  <metric name="fetch_latency" level="2" parent="frontend_bound" unit="%" groups="TopdownL2 PipelineL2" aliases="frontend_bound_latency frontend_bound_by_latency"
    desc="Slots of cycles in which the front end supplied nothing"
    locate="de_no_dispatch_per_slot.no_ops_from_frontend"
    formula="starved_slots / total_slots"/>
  <metric name="fetch_bandwidth" level="2" parent="frontend_bound" unit="%" groups="TopdownL2 PipelineL2" aliases="frontend_bound_bandwidth frontend_bound_by_bandwidth"
    desc="Slots left empty in cycles when the front end supplied too little"
    locate="de_no_dispatch_per_slot.no_ops_from_frontend"
    formula="frontend_bound - fetch_latency"/>

  <metric name="bad_speculation" level="1" unit="%" groups="TopdownL1 PipelineL1"
    desc="Slots spent on work that was thrown away"
    locate="ex_ret_brn_misp"
    formula="(de_src_op_disp.all - ex_ret_ops) / total_slots"/>
  <metric name="branch_mispredicts" level="2" parent="bad_speculation" unit="%" groups="TopdownL2 PipelineL2" aliases="bad_speculation_mispredicts bad_speculation_from_mispredicts"
    desc="Slots lost to mispredicted branches"
    locate="ex_ret_brn_misp"
    formula="bad_speculation * d_ratio(ex_ret_brn_misp, ex_ret_brn_misp + pipeline_restarts)"/>
  <metric name="machine_clears" level="2" parent="bad_speculation" unit="%" groups="TopdownL2 PipelineL2" aliases="bad_speculation_pipeline_restarts bad_speculation_from_pipeline_restarts"
    desc="Slots lost to other flushes of the pipeline"
    locate="resyncs_or_nc_redirects bp_redirects.resync bp_fe_redir.resync"
    formula="bad_speculation - branch_mispredicts"/>

  <metric name="backend_bound" level="1" unit="%" groups="TopdownL1 PipelineL1"
    desc="Slots in which the back end could take no operation"
    locate="de_no_dispatch_per_slot.backend_stalls"
    formula="de_no_dispatch_per_slot.backend_stalls / total_slots"/>
  <metric name="memory_bound" level="2" parent="backend_bound" unit="%" groups="TopdownL2 PipelineL2" aliases="backend_bound_memory backend_bound_by_memory"
    desc="Slots spent waiting for memory"
    locate="ex_no_retire.load_not_complete"
    formula="backend_bound * d_ratio(ex_no_retire.load_not_complete, ex_no_retire.not_complete)"/>
  <metric name="core_bound" level="2" parent="backend_bound" unit="%" groups="TopdownL2 PipelineL2" aliases="backend_bound_cpu backend_bound_by_cpu"
    desc="Slots spent waiting for execution units"
    locate="ex_no_retire.not_complete"
    formula="backend_bound - memory_bound"/>

  <metric name="smt_contention" level="1" unit="%" groups="TopdownL1 PipelineL1"
    desc="Slots that the core's other thread took"
    locate="de_no_dispatch_per_slot.smt_contention"
    formula="de_no_dispatch_per_slot.smt_contention / total_slots"/>

  <metric name="retiring" level="1" unit="%" groups="TopdownL1 PipelineL1"
    desc="Slots that did useful work"
    locate="ex_ret_ops"
    formula="ex_ret_ops / total_slots"/>
  <metric name="light_operations" level="2" parent="retiring" unit="%" groups="TopdownL2 PipelineL2" aliases="retiring_fastpath retiring_from_fastpath"
    desc="Slots of simple instructions"
    locate="ex_ret_ops"
    formula="retiring - heavy_operations"/>
  <metric name="heavy_operations" level="2" parent="retiring" unit="%" groups="TopdownL2 PipelineL2" aliases="retiring_microcode retiring_from_microcode"
    desc="Slots of complex instructions"
    locate="ex_ret_ucode_ops"
    formula="ex_ret_ucode_ops / total_slots"/>
</help_events>
