<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: GPL-2.0-or-later -->
<help_events version="1">
  <header name="p6" title="Intel P6: Pentium Pro, II, III and M">
    <cpu names="i386/piii" vendor="GenuineIntel" family="6" models="7,8,10,11" pmu="ppro" counter_mask="0x3"/>
    <cpu names="i386/ppro" vendor="GenuineIntel" family="6" models="1" pmu="ppro" counter_mask="0x3"/>
    <cpu names="i386/pii" vendor="GenuineIntel" family="6" models="3,5,6" pmu="ppro" counter_mask="0x3"/>
    <cpu names="i386/p6_mobile" vendor="GenuineIntel" family="6" models="9,13" pmu="ppro" counter_mask="0x3"/>
  </header>

  <!-- Cycles and instructions -->
  <event event_name="CPU_CLK_UNHALTED" code="0x79" min_count="6000" desc="Cycles, while not halted"/>
  <event event_name="INST_RETIRED" code="0xc0" aliases="instructions" min_count="6000" desc="Instructions retired"/>
  <event event_name="UOPS_RETIRED" code="0xc2" min_count="6000" desc="Micro-ops retired"/>
  <event event_name="INST_DECODED" code="0xd0" min_count="6000" desc="Instructions decoded, on wrong paths too"/>
  <event event_name="RESOURCE_STALLS" code="0xa2" desc="Cycles stalled for want of a buffer or register, or in recovery"/>
  <event event_name="PARTIAL_RAT_STALLS" code="0xd2" desc="Cycles stalled on a partly written register or flags"/>
  <event event_name="SEGMENT_REG_LOADS" code="0x06" desc="Loads of a segment register"/>
  <event event_name="HW_INT_RX" code="0xc8" desc="Hardware interrupts taken"/>
  <event event_name="CYCLES_INT_MASKED" code="0xc6" desc="Cycles with interrupts off"/>
  <event event_name="CYCLES_INT_PENDING_AND_MASKED" code="0xc7" desc="Cycles with interrupts off and one waiting"/>

  <!-- First-level caches and memory ordering -->
  <event event_name="DATA_MEM_REFS" code="0x43" desc="Loads and stores, of any memory type"/>
  <event event_name="DCU_LINES_IN" code="0x45" desc="Lines brought into the data cache"/>
  <event event_name="DCU_M_LINES_IN" code="0x46" desc="Data cache lines that became modified"/>
  <event event_name="DCU_M_LINES_OUT" code="0x47" desc="Modified lines that left the data cache"/>
  <event event_name="DCU_MISS_OUTSTANDING" code="0x48" desc="Data cache misses in flight, summed over cycles"/>
  <event event_name="IFU_IFETCH" code="0x80" desc="Instruction fetches, cached or not"/>
  <event event_name="IFU_IFETCH_MISS" code="0x81" desc="Fetches that missed the instruction cache"/>
  <event event_name="ITLB_MISS" code="0x85" desc="Fetches that missed the instruction TLB"/>
  <event event_name="IFU_MEM_STALL" code="0x86" desc="Cycles in which fetching was stalled"/>
  <event event_name="ILD_STALL" code="0x87" desc="Cycles in which length decoding was stalled"/>
  <event event_name="LD_BLOCKS" code="0x03" desc="Loads held up by an earlier store"/>
  <event event_name="SB_DRAINS" code="0x04" desc="Cycles spent emptying the store buffer"/>
  <event event_name="MISALIGN_MEM_REF" code="0x05" desc="Unaligned loads and stores"/>

  <!-- Second-level cache -->
  <event event_name="L2_IFETCH" code="0x28" desc="Instruction fetches from the L2 cache">
    <unit_masks category="bitmask" default="0xf">
      <unit_mask name="I" mask="0x01" desc="Of invalid lines: misses"/>
      <unit_mask name="S" mask="0x02" desc="Of shared lines"/>
      <unit_mask name="E" mask="0x04" desc="Of exclusive lines"/>
      <unit_mask name="M" mask="0x08" desc="Of modified lines"/>
    </unit_masks>
  </event>
  <event event_name="L2_LD" code="0x29" desc="Loads from the L2 cache">
    <unit_masks category="bitmask" default="0xf">
      <unit_mask name="I" mask="0x01" desc="Of invalid lines: misses"/>
      <unit_mask name="S" mask="0x02" desc="Of shared lines"/>
      <unit_mask name="E" mask="0x04" desc="Of exclusive lines"/>
      <unit_mask name="M" mask="0x08" desc="Of modified lines"/>
    </unit_masks>
  </event>
  <event event_name="L2_ST" code="0x2a" desc="Stores that asked the L2 cache for a line">
    <unit_masks category="bitmask" default="0xf">
      <unit_mask name="I" mask="0x01" desc="Of invalid lines: misses"/>
      <unit_mask name="S" mask="0x02" desc="Of shared lines"/>
      <unit_mask name="E" mask="0x04" desc="Of exclusive lines"/>
      <unit_mask name="M" mask="0x08" desc="Of modified lines"/>
    </unit_masks>
  </event>
  <event event_name="L2_RQSTS" code="0x2e" desc="Requests of any kind to the L2 cache">
    <unit_masks category="bitmask" default="0xf">
      <unit_mask name="I" mask="0x01" desc="Of invalid lines: misses"/>
      <unit_mask name="S" mask="0x02" desc="Of shared lines"/>
      <unit_mask name="E" mask="0x04" desc="Of exclusive lines"/>
      <unit_mask name="M" mask="0x08" desc="Of modified lines"/>
    </unit_masks>
  </event>
  <event event_name="L2_LINES_IN" code="0x24" desc="Lines brought into the L2 cache"/>
  <event event_name="L2_LINES_OUT" code="0x26" desc="Lines that left the L2 cache"/>
  <event event_name="L2_M_LINES_INM" code="0x25" desc="Modified lines brought into the L2 cache"/>
  <event event_name="L2_M_LINES_OUTM" code="0x27" desc="Modified lines that left the L2 cache"/>
  <event event_name="L2_ADS" code="0x21" desc="Addresses sent to the L2 cache"/>
  <event event_name="L2_DBUS_BUSY" code="0x22" desc="Cycles with the L2 data bus in use"/>
  <event event_name="L2_DBUS_BUSY_RD" code="0x23" desc="Cycles with the L2 data bus carrying reads"/>

  <!-- Front-side bus -->
  <event event_name="BUS_DRDY_CLOCKS" code="0x62" desc="Bus clocks with data on the bus">
    <unit_masks category="exclusive" default="any">
      <unit_mask name="SELF" mask="0x00" desc="Of this processor"/>
      <unit_mask name="ANY" mask="0x20" desc="Of any agent"/>
    </unit_masks>
  </event>
  <event event_name="BUS_LOCK_CLOCKS" code="0x63" desc="Bus clocks with the bus locked">
    <unit_masks category="exclusive" default="any">
      <unit_mask name="SELF" mask="0x00" desc="Of this processor"/>
      <unit_mask name="ANY" mask="0x20" desc="Of any agent"/>
    </unit_masks>
  </event>
  <event event_name="BUS_TRAN_BRD" code="0x65" desc="Burst reads">
    <unit_masks category="exclusive" default="any">
      <unit_mask name="SELF" mask="0x00" desc="Of this processor"/>
      <unit_mask name="ANY" mask="0x20" desc="Of any agent"/>
    </unit_masks>
  </event>
  <event event_name="BUS_TRAN_RFO" code="0x66" desc="Reads that take ownership of a line">
    <unit_masks category="exclusive" default="any">
      <unit_mask name="SELF" mask="0x00" desc="Of this processor"/>
      <unit_mask name="ANY" mask="0x20" desc="Of any agent"/>
    </unit_masks>
  </event>
  <event event_name="BUS_TRANS_WB" code="0x67" desc="Write-backs">
    <unit_masks category="exclusive" default="any">
      <unit_mask name="SELF" mask="0x00" desc="Of this processor"/>
      <unit_mask name="ANY" mask="0x20" desc="Of any agent"/>
    </unit_masks>
  </event>
  <event event_name="BUS_TRAN_IFETCH" code="0x68" desc="Instruction fetches on the bus">
    <unit_masks category="exclusive" default="any">
      <unit_mask name="SELF" mask="0x00" desc="Of this processor"/>
      <unit_mask name="ANY" mask="0x20" desc="Of any agent"/>
    </unit_masks>
  </event>
  <event event_name="BUS_TRAN_INVAL" code="0x69" desc="Invalidations">
    <unit_masks category="exclusive" default="any">
      <unit_mask name="SELF" mask="0x00" desc="Of this processor"/>
      <unit_mask name="ANY" mask="0x20" desc="Of any agent"/>
    </unit_masks>
  </event>
  <event event_name="BUS_TRAN_PWR" code="0x6a" desc="Writes of less than a line">
    <unit_masks category="exclusive" default="any">
      <unit_mask name="SELF" mask="0x00" desc="Of this processor"/>
      <unit_mask name="ANY" mask="0x20" desc="Of any agent"/>
    </unit_masks>
  </event>
  <event event_name="BUS_TRANS_P" code="0x6b" desc="Transactions of less than a line">
    <unit_masks category="exclusive" default="any">
      <unit_mask name="SELF" mask="0x00" desc="Of this processor"/>
      <unit_mask name="ANY" mask="0x20" desc="Of any agent"/>
    </unit_masks>
  </event>
  <event event_name="BUS_TRANS_IO" code="0x6c" desc="Port I/O transactions">
    <unit_masks category="exclusive" default="any">
      <unit_mask name="SELF" mask="0x00" desc="Of this processor"/>
      <unit_mask name="ANY" mask="0x20" desc="Of any agent"/>
    </unit_masks>
  </event>
  <event event_name="BUS_TRANS_DEF" code="0x6d" desc="Transactions whose reply was deferred">
    <unit_masks category="exclusive" default="any">
      <unit_mask name="SELF" mask="0x00" desc="Of this processor"/>
      <unit_mask name="ANY" mask="0x20" desc="Of any agent"/>
    </unit_masks>
  </event>
  <event event_name="BUS_TRAN_BURST" code="0x6e" desc="Whole-line transactions">
    <unit_masks category="exclusive" default="any">
      <unit_mask name="SELF" mask="0x00" desc="Of this processor"/>
      <unit_mask name="ANY" mask="0x20" desc="Of any agent"/>
    </unit_masks>
  </event>
  <event event_name="BUS_TRAN_MEM" code="0x6f" desc="Transactions with memory">
    <unit_masks category="exclusive" default="any">
      <unit_mask name="SELF" mask="0x00" desc="Of this processor"/>
      <unit_mask name="ANY" mask="0x20" desc="Of any agent"/>
    </unit_masks>
  </event>
  <event event_name="BUS_TRAN_ANY" code="0x70" desc="Transactions of every kind">
    <unit_masks category="exclusive" default="any">
      <unit_mask name="SELF" mask="0x00" desc="Of this processor"/>
      <unit_mask name="ANY" mask="0x20" desc="Of any agent"/>
    </unit_masks>
  </event>
  <event event_name="BUS_REQ_OUTSTANDING" code="0x60" desc="Cacheable reads in flight, summed over cycles"/>
  <event event_name="BUS_BNR_DRV" code="0x61" desc="Bus clocks in which this processor held off new requests"/>
  <event event_name="BUS_DATA_RCV" code="0x64" desc="Bus clocks in which this processor received data"/>
  <event event_name="BUS_HIT_DRV" code="0x7a" desc="Bus clocks in which this processor signalled a snoop hit"/>
  <event event_name="BUS_HITM_DRV" code="0x7b" desc="Bus clocks in which it signalled a hit on a modified line"/>
  <event event_name="BUS_SNOOP_STALL" code="0x7e" desc="Cycles in which the bus waited for a snoop"/>

  <!-- Branches -->
  <event event_name="BR_INST_RETIRED" code="0xc4" aliases="branches" desc="Branches retired"/>
  <event event_name="BR_MISS_PRED_RETIRED" code="0xc5" aliases="branch-misses" desc="Mispredicted branches retired"/>
  <event event_name="BR_TAKEN_RETIRED" code="0xc9" desc="Taken branches retired"/>
  <event event_name="BR_MISS_PRED_TAKEN_RET" code="0xca" desc="Taken, mispredicted branches retired"/>
  <event event_name="BR_INST_DECODED" code="0xe0" desc="Branches decoded"/>
  <event event_name="BTB_MISSES" code="0xe2" desc="Branches that the target buffer did not know"/>
  <event event_name="BR_BOGUS" code="0xe4" desc="Predictions made for what was not a branch"/>
  <event event_name="BACLEARS" code="0xe6" desc="Times that the decoder redirected fetching"/>

  <!-- Floating point. Each of these works on one counter only -->
  <event event_name="COMP_FLOP_RET" code="0xc1" counter_mask="0x1" min_count="3000" desc="Floating-point computations retired"/>
  <event event_name="FLOPS" code="0x10" counter_mask="0x1" min_count="3000" desc="Floating-point computations executed"/>
  <event event_name="FP_ASSIST" code="0x11" counter_mask="0x2" desc="Floating-point cases that needed microcode"/>
  <event event_name="MUL" code="0x12" counter_mask="0x2" min_count="1000" desc="Multiplications, integer ones included"/>
  <event event_name="DIV" code="0x13" counter_mask="0x2" desc="Divisions, integer ones included"/>
  <event event_name="CYCLES_DIV_BUSY" code="0x14" counter_mask="0x1" min_count="1000" desc="Cycles with the divider in use"/>

  <!-- Pentium II and later -->
  <event event_name="MMX_INSTR_EXEC" code="0xb0" models="3-6" min_count="3000" desc="MMX instructions executed"/>
  <event event_name="MMX_SAT_INSTR_EXEC" code="0xb1" models="3-13" min_count="3000" desc="Saturating MMX instructions executed"/>
  <event event_name="MMX_UOPS_EXEC" code="0xb2" models="3-13" min_count="3000" desc="MMX micro-ops executed">
    <unit_masks category="mandatory" default="0xf">
      <unit_mask mask="0x0f" desc="On any port"/>
    </unit_masks>
  </event>
  <event event_name="MMX_INSTR_TYPE_EXEC" code="0xb3" models="3-13" min_count="3000" desc="MMX instructions executed, by kind">
    <unit_masks category="bitmask" default="0x3f">
      <unit_mask name="MUL" mask="0x01" desc="Multiplications"/>
      <unit_mask name="SHIFT" mask="0x02" desc="Shifts"/>
      <unit_mask name="PACK" mask="0x04" desc="Packs"/>
      <unit_mask name="UNPACK" mask="0x08" desc="Unpacks"/>
      <unit_mask name="LOGICAL" mask="0x10" desc="Logic"/>
      <unit_mask name="ARITH" mask="0x20" desc="Other arithmetic"/>
    </unit_masks>
  </event>
  <event event_name="FP_MMX_TRANS" code="0xcc" models="3-13" min_count="3000" desc="Changes between MMX and x87 code">
    <unit_masks category="exclusive" default="0">
      <unit_mask name="TO_FP" mask="0x00" desc="From MMX to x87"/>
      <unit_mask name="TO_MMX" mask="0x01" desc="From x87 to MMX"/>
    </unit_masks>
  </event>
  <event event_name="MMX_ASSIST" code="0xcd" models="3-13" desc="EMMS instructions executed"/>
  <event event_name="MMX_INSTR_RET" code="0xce" aliases="EMON_SIMD_INSTR_RETIRED" models="3-13" min_count="3000" desc="MMX instructions retired"/>
  <event event_name="SEG_RENAME_STALLS" code="0xd4" models="3-6" desc="Stalls on renaming a segment register">
    <unit_masks category="bitmask" default="0xf">
      <unit_mask name="ES" mask="0x01" desc="ES"/>
      <unit_mask name="DS" mask="0x02" desc="DS"/>
      <unit_mask name="FS" mask="0x04" desc="FS"/>
      <unit_mask name="GS" mask="0x08" desc="GS"/>
    </unit_masks>
  </event>
  <event event_name="SEG_REG_RENAMES" code="0xd5" models="3-6" desc="Renames of a segment register">
    <unit_masks category="bitmask" default="0xf">
      <unit_mask name="ES" mask="0x01" desc="ES"/>
      <unit_mask name="DS" mask="0x02" desc="DS"/>
      <unit_mask name="FS" mask="0x04" desc="FS"/>
      <unit_mask name="GS" mask="0x08" desc="GS"/>
    </unit_masks>
  </event>
  <event event_name="RET_SEG_RENAMES" code="0xd6" models="3-6" desc="Renames of a segment register that retired"/>

  <!-- Pentium III and later -->
  <event event_name="EMON_KNI_PREF_DISPATCHED" code="0x07" models="7-13" desc="SSE prefetches and streaming stores dispatched">
    <unit_masks category="exclusive" default="0">
      <unit_mask name="NTA" mask="0x00" desc="PREFETCHNTA"/>
      <unit_mask name="T1" mask="0x01" desc="PREFETCHT1"/>
      <unit_mask name="T2" mask="0x02" desc="PREFETCHT2"/>
      <unit_mask name="WOS" mask="0x03" desc="Streaming stores"/>
    </unit_masks>
  </event>
  <event event_name="EMON_KNI_PREF_MISS" code="0x4b" models="7-13" desc="SSE prefetches and streaming stores that missed every cache">
    <unit_masks category="exclusive" default="0">
      <unit_mask name="NTA" mask="0x00" desc="PREFETCHNTA"/>
      <unit_mask name="T1" mask="0x01" desc="PREFETCHT1"/>
      <unit_mask name="T2" mask="0x02" desc="PREFETCHT2"/>
      <unit_mask name="WOS" mask="0x03" desc="Streaming stores"/>
    </unit_masks>
  </event>
  <event event_name="EMON_KNI_INST_RETIRED" code="0xd8" models="7,8,10,11" min_count="3000" desc="SSE instructions retired">
    <unit_masks category="exclusive" default="0">
      <unit_mask name="PACKED_AND_SCALAR" mask="0x00" desc="Packed and scalar"/>
      <unit_mask name="SCALAR" mask="0x01" desc="Scalar only"/>
    </unit_masks>
  </event>
  <event event_name="EMON_KNI_COMP_INST_RET" code="0xd9" models="7,8,10,11" min_count="3000" desc="SSE computations retired">
    <unit_masks category="exclusive" default="0">
      <unit_mask name="PACKED_AND_SCALAR" mask="0x00" desc="Packed and scalar"/>
      <unit_mask name="SCALAR" mask="0x01" desc="Scalar only"/>
    </unit_masks>
  </event>

  <!-- Pentium M -->
  <event event_name="EMON_EST_TRANS" code="0x58" models="9,13" min_count="3000" desc="SpeedStep changes">
    <unit_masks category="exclusive" default="0">
      <unit_mask name="ALL" mask="0x00" desc="Of voltage or frequency"/>
      <unit_mask name="FREQ" mask="0x02" desc="Of frequency"/>
    </unit_masks>
  </event>
  <event event_name="EMON_THERMAL_TRIP" code="0x59" models="9,13" min_count="3000" desc="Cycles throttled by heat"/>
  <event event_name="BR_INST_EXEC" code="0x88" models="9,13" min_count="3000" desc="Branches executed, on wrong paths too"/>
  <event event_name="BR_MISSP_EXEC" code="0x89" models="9,13" min_count="3000" desc="Branches found mispredicted when executed"/>
  <event event_name="BR_BAC_MISSP_EXEC" code="0x8a" models="9,13" min_count="3000" desc="Branches found mispredicted when decoded"/>
  <event event_name="BR_CND_EXEC" code="0x8b" models="9,13" min_count="3000" desc="Conditional branches executed"/>
  <event event_name="BR_CND_MISSP_EXEC" code="0x8c" models="9,13" min_count="3000" desc="Mispredicted conditional branches executed"/>
  <event event_name="BR_IND_EXEC" code="0x8d" models="9,13" min_count="3000" desc="Indirect branches executed"/>
  <event event_name="BR_IND_MISSP_EXEC" code="0x8e" models="9,13" min_count="3000" desc="Mispredicted indirect branches executed"/>
  <event event_name="BR_RET_EXEC" code="0x8f" models="9,13" min_count="3000" desc="Returns executed"/>
  <event event_name="BR_RET_MISSP_EXEC" code="0x90" models="9,13" min_count="3000" desc="Returns found mispredicted when executed"/>
  <event event_name="BR_RET_BAC_MISSP_EXEC" code="0x91" models="9,13" min_count="3000" desc="Returns found mispredicted when decoded"/>
  <event event_name="BR_CALL_EXEC" code="0x92" models="9,13" min_count="3000" desc="Calls executed"/>
  <event event_name="BR_CALL_MISSP_EXEC" code="0x93" models="9,13" min_count="3000" desc="Mispredicted calls executed"/>
  <event event_name="BR_IND_CALL_EXEC" code="0x94" models="9,13" min_count="3000" desc="Indirect calls executed"/>
  <event event_name="EMON_SYNCH_UOPS" code="0xd3" models="9,13" min_count="3000" desc="Micro-ops added to bring the stack pointer up to date"/>
  <event event_name="EMON_ESP_UOPS" code="0xd7" models="9,13" min_count="3000" desc="Stack pointer updates made by the decoder"/>
  <event event_name="EMON_SSE_SSE2_INST_RETIRED" code="0xd8" models="9,13" min_count="3000" desc="SSE and SSE2 instructions retired">
    <unit_masks category="exclusive" default="0">
      <unit_mask name="SSE_PACKED_SINGLE" mask="0x00" desc="Packed single precision"/>
      <unit_mask name="SSE_SCALAR_SINGLE" mask="0x01" desc="Scalar single precision"/>
      <unit_mask name="SSE2_PACKED_DOUBLE" mask="0x02" desc="Packed double precision"/>
      <unit_mask name="SSE2_SCALAR_DOUBLE" mask="0x03" desc="Scalar double precision"/>
    </unit_masks>
  </event>
  <event event_name="EMON_SSE_SSE2_COMP_INST_RETIRED" code="0xd9" models="9,13" min_count="3000" desc="SSE and SSE2 computations retired">
    <unit_masks category="exclusive" default="0">
      <unit_mask name="SSE_PACKED_SINGLE" mask="0x00" desc="Packed single precision"/>
      <unit_mask name="SSE_SCALAR_SINGLE" mask="0x01" desc="Scalar single precision"/>
      <unit_mask name="SSE2_PACKED_DOUBLE" mask="0x02" desc="Packed double precision"/>
      <unit_mask name="SSE2_SCALAR_DOUBLE" mask="0x03" desc="Scalar double precision"/>
    </unit_masks>
  </event>
  <event event_name="EMON_FUSED_UOPS_RET" code="0xda" models="9,13" min_count="3000" desc="Fused micro-ops retired">
    <unit_masks category="exclusive" default="0">
      <unit_mask name="ALL" mask="0x00" desc="Of any kind"/>
      <unit_mask name="LOAD_OP" mask="0x01" desc="A load with an operation"/>
      <unit_mask name="STORE" mask="0x02" desc="The two halves of a store"/>
    </unit_masks>
  </event>
  <event event_name="EMON_UNFUSION" code="0xdb" models="9,13" min_count="3000" desc="Fused micro-ops split again after an exception"/>
  <event event_name="EMON_PREF_RQSTS_UP" code="0xf0" models="9,13" min_count="3000" desc="Hardware prefetches towards higher addresses"/>
  <event event_name="EMON_PREF_RQSTS_DN" code="0xf8" models="9,13" min_count="3000" desc="Hardware prefetches towards lower addresses"/>
</help_events>
