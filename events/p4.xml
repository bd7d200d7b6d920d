<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: GPL-2.0-or-later -->
<!-- The code is the event select of the ESCR pair named by escr, which also fixes the counters. -->
<help_events version="1">
  <header name="p4" title="Intel Pentium 4">
    <cpu names="i386/p4 netburst netburst_p" vendor="GenuineIntel" family="15" models="4,0-255" pmu="p4" counter_mask="0xff"/>
    <cpu names="i386/p4-ht p4-ht" vendor="GenuineIntel" family="15" models="4" pmu="p4-ht" counter_mask="0xf"/>
  </header>

  <!-- Cycles and retirement -->
  <event event_name="GLOBAL_POWER_EVENTS" code="0x13" min_count="3000" escr="FSB" desc="Cycles, while not stopped">
    <unit_masks category="mandatory" default="0x1">
      <unit_mask name="RUNNING" mask="0x01" desc="Running"/>
    </unit_masks>
  </event>
  <event event_name="INSTR_RETIRED" code="0x02" min_count="3000" escr="CRU0" aliases="instructions" desc="Instructions retired">
    <unit_masks category="bitmask" default="0x1">
      <unit_mask name="NBOGUSNTAG" mask="0x01" desc="On the right path, untagged"/>
      <unit_mask name="NBOGUSTAG" mask="0x02" desc="On the right path, tagged"/>
      <unit_mask name="BOGUSNTAG" mask="0x04" desc="On a wrong path, untagged"/>
      <unit_mask name="BOGUSTAG" mask="0x08" desc="On a wrong path, tagged"/>
    </unit_masks>
  </event>
  <event event_name="UOPS_RETIRED" code="0x01" min_count="3000" escr="CRU0" desc="Micro-ops retired">
    <unit_masks category="bitmask" default="0x1">
      <unit_mask name="NBOGUS" mask="0x01" desc="On the right path"/>
      <unit_mask name="BOGUS" mask="0x02" desc="On a wrong path"/>
    </unit_masks>
  </event>
  <event event_name="INSTR_COMPLETED" code="0x07" min_count="3000" escr="CRU0" models="3-6" desc="Instructions completed">
    <unit_masks category="bitmask" default="0x1">
      <unit_mask name="NBOGUS" mask="0x01" desc="On the right path"/>
      <unit_mask name="BOGUS" mask="0x02" desc="On a wrong path"/>
    </unit_masks>
  </event>
  <event event_name="UOP_TYPE" code="0x02" min_count="3000" escr="RAT" aliases="UOPS_TYPE" desc="Tags micro-ops for FRONT_END_EVENT, and counts nothing itself">
    <unit_masks category="bitmask" default="0x2">
      <unit_mask name="TAGLOADS" mask="0x02" desc="Loads"/>
      <unit_mask name="TAGSTORES" mask="0x04" desc="Stores"/>
    </unit_masks>
  </event>
  <event event_name="FRONT_END_EVENT" code="0x08" min_count="3000" escr="CRU2" desc="Micro-ops retired that UOP_TYPE tagged">
    <unit_masks category="bitmask" default="0x1">
      <unit_mask name="NBOGUS" mask="0x01" desc="On the right path"/>
      <unit_mask name="BOGUS" mask="0x02" desc="On a wrong path"/>
    </unit_masks>
  </event>
  <event event_name="MACHINE_CLEAR" code="0x02" min_count="3000" escr="CRU2" desc="Flushes of the whole pipeline">
    <unit_masks category="bitmask" default="0x1">
      <unit_mask name="CLEAR" mask="0x01" desc="Some of the cycles of any flush"/>
      <unit_mask name="MOCLEAR" mask="0x04" desc="Flushes for memory ordering"/>
      <unit_mask name="SMCLEAR" mask="0x40" desc="Flushes for code that changed"/>
    </unit_masks>
  </event>

  <!-- Branches -->
  <event event_name="BRANCH_RETIRED" code="0x06" min_count="3000" escr="CRU2" desc="Branches retired">
    <unit_masks category="bitmask" default="0xc">
      <unit_mask name="MMNP" mask="0x01" desc="Not taken, as predicted"/>
      <unit_mask name="MMNM" mask="0x02" desc="Not taken, against the prediction"/>
      <unit_mask name="MMTP" mask="0x04" desc="Taken, as predicted"/>
      <unit_mask name="MMTM" mask="0x08" desc="Taken, against the prediction"/>
    </unit_masks>
  </event>
  <event event_name="MISPRED_BRANCH_RETIRED" code="0x03" min_count="3000" escr="CRU0" aliases="branch-misses" desc="Mispredicted branches retired">
    <unit_masks category="bitmask" default="0x1">
      <unit_mask name="NBOGUS" mask="0x01" desc="On the right path"/>
    </unit_masks>
  </event>
  <event event_name="RETIRED_BRANCH_TYPE" code="0x04" min_count="3000" escr="TBPU" desc="Branches retired, by kind">
    <unit_masks category="bitmask" default="0x1f">
      <unit_mask name="UNCONDITIONAL" mask="0x01" desc="Plain jumps"/>
      <unit_mask name="CONDITIONAL" mask="0x02" desc="Conditional jumps"/>
      <unit_mask name="CALL" mask="0x04" desc="Calls"/>
      <unit_mask name="RETURN" mask="0x08" desc="Returns"/>
      <unit_mask name="INDIRECT" mask="0x10" desc="Indirect jumps"/>
    </unit_masks>
  </event>
  <event event_name="RETIRED_MISPRED_BRANCH_TYPE" code="0x05" min_count="3000" escr="TBPU" desc="Mispredicted branches retired, by kind">
    <unit_masks category="bitmask" default="0x1f">
      <unit_mask name="UNCONDITIONAL" mask="0x01" desc="Plain jumps"/>
      <unit_mask name="CONDITIONAL" mask="0x02" desc="Conditional jumps"/>
      <unit_mask name="CALL" mask="0x04" desc="Calls"/>
      <unit_mask name="RETURN" mask="0x08" desc="Returns"/>
      <unit_mask name="INDIRECT" mask="0x10" desc="Indirect jumps"/>
    </unit_masks>
  </event>

  <!-- Trace cache and fetching -->
  <event event_name="BPU_FETCH_REQUEST" code="0x03" min_count="3000" escr="BPU" desc="Fetches that the branch predictor asked for">
    <unit_masks category="bitmask" default="0x1">
      <unit_mask name="TCMISS" mask="0x01" desc="After a trace cache miss"/>
    </unit_masks>
  </event>
  <event event_name="TC_DELIVER_MODE" code="0x01" min_count="3000" escr="TC" desc="Cycles by what the trace cache does for each of the two threads">
    <unit_masks category="bitmask" default="0x4">
      <unit_mask name="DD" mask="0x01" desc="Delivering for both"/>
      <unit_mask name="DB" mask="0x02" desc="Delivering for thread 0, building for thread 1"/>
      <unit_mask name="DI" mask="0x04" desc="Delivering for thread 0, the other idle"/>
      <unit_mask name="BD" mask="0x08" desc="Building for thread 0, delivering for thread 1"/>
      <unit_mask name="BB" mask="0x10" desc="Building for both"/>
      <unit_mask name="BI" mask="0x20" desc="Building for thread 0, the other idle"/>
      <unit_mask name="ID" mask="0x40" desc="Delivering for thread 1, the other idle"/>
      <unit_mask name="IB" mask="0x80" desc="Building for thread 1, the other idle"/>
    </unit_masks>
  </event>
  <event event_name="TC_MISC" code="0x06" min_count="3000" escr="TC" desc="Flushes of the trace cache">
    <unit_masks category="mandatory" default="0x10">
      <unit_mask name="FLUSH" mask="0x10" desc="Flushes"/>
    </unit_masks>
  </event>
  <event event_name="TC_MS_XFER" code="0x05" min_count="3000" escr="MS" desc="Changes from the trace cache to microcode">
    <unit_masks category="mandatory" default="0x1">
      <unit_mask name="CISC" mask="0x01" desc="For a complex instruction"/>
    </unit_masks>
  </event>
  <event event_name="UOP_QUEUE_WRITES" code="0x09" min_count="3000" escr="MS" desc="Micro-ops queued, by source">
    <unit_masks category="bitmask" default="0x7">
      <unit_mask name="FROM_TC_BUILD" mask="0x01" desc="The decoder"/>
      <unit_mask name="FROM_TC_DELIVER" mask="0x02" desc="The trace cache"/>
      <unit_mask name="FROM_ROM" mask="0x04" desc="Microcode"/>
    </unit_masks>
  </event>
  <event event_name="ITLB_REFERENCE" code="0x18" min_count="3000" escr="ITLB" desc="Look-ups in the instruction TLB">
    <unit_masks category="bitmask" default="0x7">
      <unit_mask name="HIT" mask="0x01" desc="Hits"/>
      <unit_mask name="MISS" mask="0x02" desc="Misses"/>
      <unit_mask name="HIT_UC" mask="0x04" desc="Hits on uncached pages"/>
    </unit_masks>
  </event>

  <!-- Loads and stores -->
  <event event_name="PAGE_WALK_TYPE" code="0x01" min_count="3000" escr="PMH" desc="Page table walks">
    <unit_masks category="bitmask" default="0x1">
      <unit_mask name="DTMISS" mask="0x01" desc="For data"/>
      <unit_mask name="ITMISS" mask="0x02" desc="For instructions"/>
    </unit_masks>
  </event>
  <event event_name="MEMORY_CANCEL" code="0x02" min_count="3000" escr="DAC" desc="Data cache requests that had to be repeated">
    <unit_masks category="bitmask" default="0x8">
      <unit_mask name="ST_RB_FULL" mask="0x04" desc="No store buffer was free"/>
      <unit_mask name="64K_CONF" mask="0x08" desc="Two addresses were 64 KiB apart"/>
    </unit_masks>
  </event>
  <event event_name="MEMORY_COMPLETE" code="0x08" min_count="3000" escr="SAAT" desc="Accesses completed that spanned two lines">
    <unit_masks category="bitmask" default="0x3">
      <unit_mask name="LSC" mask="0x01" desc="Cached loads"/>
      <unit_mask name="SSC" mask="0x02" desc="Stores"/>
      <unit_mask name="USC" mask="0x04" desc="Uncached loads"/>
      <unit_mask name="ULC" mask="0x08" desc="Uncached stores"/>
    </unit_masks>
  </event>
  <event event_name="LOAD_PORT_REPLAY" code="0x04" min_count="3000" escr="SAAT" desc="Loads replayed">
    <unit_masks category="mandatory" default="0x2">
      <unit_mask name="SPLIT_LD" mask="0x02" desc="They spanned two lines"/>
    </unit_masks>
  </event>
  <event event_name="STORE_PORT_REPLAY" code="0x05" min_count="3000" escr="SAAT" desc="Stores replayed">
    <unit_masks category="mandatory" default="0x2">
      <unit_mask name="SPLIT_ST" mask="0x02" desc="They spanned two lines"/>
    </unit_masks>
  </event>
  <event event_name="MOB_LOAD_REPLAY" code="0x03" min_count="3000" escr="MOB" desc="Loads replayed because of an earlier store">
    <unit_masks category="bitmask" default="0x3a">
      <unit_mask name="NO_STA" mask="0x02" desc="Its address was not yet known"/>
      <unit_mask name="NO_STD" mask="0x08" desc="Its data was not yet known"/>
      <unit_mask name="PARTIAL_DATA" mask="0x10" desc="It covered only part of the load"/>
      <unit_mask name="UNALGN_ADDR" mask="0x20" desc="It started at another offset"/>
    </unit_masks>
  </event>
  <event event_name="WC_BUFFER" code="0x05" min_count="3000" escr="DAC" desc="Write-combining buffers evicted">
    <unit_masks category="bitmask" default="0x1">
      <unit_mask name="WCB_EVICTS" mask="0x01" desc="For any reason"/>
      <unit_mask name="WCB_FULL_EVICT" mask="0x02" desc="None was free"/>
    </unit_masks>
  </event>

  <!-- Outer caches and the bus -->
  <event event_name="BSQ_CACHE_REFERENCE" code="0x0c" min_count="3000" escr="BSU" desc="Look-ups in the L2 and L3 caches">
    <unit_masks category="bitmask" default="0x73f">
      <unit_mask name="RD_2ndL_HITS" mask="0x01" desc="Reads of a shared line in L2"/>
      <unit_mask name="RD_2ndL_HITE" mask="0x02" desc="Reads of an exclusive line in L2"/>
      <unit_mask name="RD_2ndL_HITM" mask="0x04" desc="Reads of a modified line in L2"/>
      <unit_mask name="RD_3rdL_HITS" mask="0x08" desc="Reads of a shared line in L3"/>
      <unit_mask name="RD_3rdL_HITE" mask="0x10" desc="Reads of an exclusive line in L3"/>
      <unit_mask name="RD_3rdL_HITM" mask="0x20" desc="Reads of a modified line in L3"/>
      <unit_mask name="RD_2ndL_MISS" mask="0x100" desc="Reads that missed L2"/>
      <unit_mask name="RD_3rdL_MISS" mask="0x200" desc="Reads that missed L3"/>
      <unit_mask name="WR_2ndL_MISS" mask="0x400" desc="Write-backs that missed L2"/>
    </unit_masks>
  </event>
  <event event_name="BSQ_ALLOCATION" code="0x05" min_count="3000" escr="BSU" desc="Requests to the bus unit that fit the pattern in the mask; not with hyper-threading">
    <unit_masks category="bitmask" default="0x21">
      <unit_mask name="REQ_TYPE0" mask="0x01" desc="Kind, low bit: 0 read, 1 read to own, 2 write, 3 write-back"/>
      <unit_mask name="REQ_TYPE1" mask="0x02" desc="Kind, high bit"/>
      <unit_mask name="REQ_LEN0" mask="0x04" desc="Length, low bit"/>
      <unit_mask name="REQ_LEN1" mask="0x08" desc="Length, high bit"/>
      <unit_mask name="REQ_IO_TYPE" mask="0x20" desc="Port I/O"/>
      <unit_mask name="REQ_LOCK_TYPE" mask="0x40" desc="Locked"/>
      <unit_mask name="REQ_CACHE_TYPE" mask="0x80" desc="Cacheable"/>
      <unit_mask name="REQ_SPLIT_TYPE" mask="0x100" desc="Across an 8-byte boundary"/>
      <unit_mask name="REQ_DEM_TYPE" mask="0x200" desc="Not a prefetch"/>
      <unit_mask name="REQ_ORD_TYPE" mask="0x400" desc="Ordered"/>
      <unit_mask name="MEM_TYPE0" mask="0x800" desc="Memory type, low bit: 0 UC, 1 WC, 4 WT, 5 WP, 6 WB"/>
      <unit_mask name="MEM_TYPE1" mask="0x1000" desc="Memory type, middle bit"/>
      <unit_mask name="MEM_TYPE2" mask="0x2000" desc="Memory type, high bit"/>
    </unit_masks>
  </event>
  <event event_name="BSQ_ACTIVE_ENTRIES" code="0x06" min_count="3000" escr="BSU" desc="Such requests in flight, summed over cycles; not with hyper-threading">
    <unit_masks category="bitmask" default="0x21">
      <unit_mask name="REQ_TYPE0" mask="0x01" desc="Kind, low bit: 0 read, 1 read to own, 2 write, 3 write-back"/>
      <unit_mask name="REQ_TYPE1" mask="0x02" desc="Kind, high bit"/>
      <unit_mask name="REQ_LEN0" mask="0x04" desc="Length, low bit"/>
      <unit_mask name="REQ_LEN1" mask="0x08" desc="Length, high bit"/>
      <unit_mask name="REQ_IO_TYPE" mask="0x20" desc="Port I/O"/>
      <unit_mask name="REQ_LOCK_TYPE" mask="0x40" desc="Locked"/>
      <unit_mask name="REQ_CACHE_TYPE" mask="0x80" desc="Cacheable"/>
      <unit_mask name="REQ_SPLIT_TYPE" mask="0x100" desc="Across an 8-byte boundary"/>
      <unit_mask name="REQ_DEM_TYPE" mask="0x200" desc="Not a prefetch"/>
      <unit_mask name="REQ_ORD_TYPE" mask="0x400" desc="Ordered"/>
      <unit_mask name="MEM_TYPE0" mask="0x800" desc="Memory type, low bit: 0 UC, 1 WC, 4 WT, 5 WP, 6 WB"/>
      <unit_mask name="MEM_TYPE1" mask="0x1000" desc="Memory type, middle bit"/>
      <unit_mask name="MEM_TYPE2" mask="0x2000" desc="Memory type, high bit"/>
    </unit_masks>
  </event>
  <event event_name="IOQ_ALLOCATION" code="0x03" min_count="3000" escr="FSB" desc="Bus transactions that fit the pattern in the mask">
    <unit_masks category="bitmask" default="0xefe1">
      <unit_mask name="TYPE_BIT0" mask="0x01" desc="Request type, bit 0"/>
      <unit_mask name="TYPE_BIT1" mask="0x02" desc="Request type, bit 1"/>
      <unit_mask name="TYPE_BIT2" mask="0x04" desc="Request type, bit 2"/>
      <unit_mask name="TYPE_BIT3" mask="0x08" desc="Request type, bit 3"/>
      <unit_mask name="TYPE_BIT4" mask="0x10" desc="Request type, bit 4"/>
      <unit_mask name="ALL_READ" mask="0x20" desc="Reads"/>
      <unit_mask name="ALL_WRITE" mask="0x40" desc="Writes"/>
      <unit_mask name="MEM_UC" mask="0x80" desc="Of uncached memory"/>
      <unit_mask name="MEM_WC" mask="0x100" desc="Of write-combining memory"/>
      <unit_mask name="MEM_WT" mask="0x200" desc="Of write-through memory"/>
      <unit_mask name="MEM_WP" mask="0x400" desc="Of write-protected memory"/>
      <unit_mask name="MEM_WB" mask="0x800" desc="Of write-back memory"/>
      <unit_mask name="OWN" mask="0x2000" desc="By this processor"/>
      <unit_mask name="OTHER" mask="0x4000" desc="By another processor or a device"/>
      <unit_mask name="PREFETCH" mask="0x8000" desc="Prefetches too"/>
    </unit_masks>
  </event>
  <event event_name="IOQ_ACTIVE_ENTRIES" code="0x1a" min_count="3000" escr="FSB" desc="Such transactions in flight, summed over cycles; not with hyper-threading">
    <unit_masks category="bitmask" default="0xefe1">
      <unit_mask name="TYPE_BIT0" mask="0x01" desc="Request type, bit 0"/>
      <unit_mask name="TYPE_BIT1" mask="0x02" desc="Request type, bit 1"/>
      <unit_mask name="TYPE_BIT2" mask="0x04" desc="Request type, bit 2"/>
      <unit_mask name="TYPE_BIT3" mask="0x08" desc="Request type, bit 3"/>
      <unit_mask name="TYPE_BIT4" mask="0x10" desc="Request type, bit 4"/>
      <unit_mask name="ALL_READ" mask="0x20" desc="Reads"/>
      <unit_mask name="ALL_WRITE" mask="0x40" desc="Writes"/>
      <unit_mask name="MEM_UC" mask="0x80" desc="Of uncached memory"/>
      <unit_mask name="MEM_WC" mask="0x100" desc="Of write-combining memory"/>
      <unit_mask name="MEM_WT" mask="0x200" desc="Of write-through memory"/>
      <unit_mask name="MEM_WP" mask="0x400" desc="Of write-protected memory"/>
      <unit_mask name="MEM_WB" mask="0x800" desc="Of write-back memory"/>
      <unit_mask name="OWN" mask="0x2000" desc="By this processor"/>
      <unit_mask name="OTHER" mask="0x4000" desc="By another processor or a device"/>
      <unit_mask name="PREFETCH" mask="0x8000" desc="Prefetches too"/>
    </unit_masks>
  </event>
  <event event_name="FSB_DATA_ACTIVITY" code="0x17" min_count="3000" escr="FSB" desc="Use of the data bus">
    <unit_masks category="bitmask" default="0x3f">
      <unit_mask name="DRDY_DRV" mask="0x01" desc="Data sent by this processor"/>
      <unit_mask name="DRDY_OWN" mask="0x02" desc="Data for this processor"/>
      <unit_mask name="DRDY_OTHER" mask="0x04" desc="Data between others"/>
      <unit_mask name="DBSY_DRV" mask="0x08" desc="The bus held by this processor"/>
      <unit_mask name="DBSY_OWN" mask="0x10" desc="The bus held by another, for this processor"/>
      <unit_mask name="DBSY_OTHER" mask="0x20" desc="The bus held between others"/>
    </unit_masks>
  </event>

  <!-- Floating point and SIMD -->
  <event event_name="X87_ASSIST" code="0x03" min_count="3000" escr="CRU2" desc="x87 instructions that needed microcode">
    <unit_masks category="bitmask" default="0x1f">
      <unit_mask name="FPSU" mask="0x01" desc="The stack was empty"/>
      <unit_mask name="FPSO" mask="0x02" desc="The stack was full"/>
      <unit_mask name="POAO" mask="0x04" desc="The result overflowed"/>
      <unit_mask name="POAU" mask="0x08" desc="The result underflowed"/>
      <unit_mask name="PREA" mask="0x10" desc="An operand was special"/>
    </unit_masks>
  </event>
  <event event_name="SSE_INPUT_ASSIST" code="0x34" min_count="3000" escr="FIRM" desc="SSE operands that needed microcode">
    <unit_masks category="mandatory" default="0x8000">
      <unit_mask name="ALL" mask="0x8000" desc="All"/>
    </unit_masks>
  </event>
  <event event_name="PACKED_SP_UOP" code="0x08" min_count="3000" escr="FIRM" desc="Packed single-precision micro-ops">
    <unit_masks category="mandatory" default="0x8000">
      <unit_mask name="ALL" mask="0x8000" desc="All"/>
    </unit_masks>
  </event>
  <event event_name="PACKED_DP_UOP" code="0x0c" min_count="3000" escr="FIRM" desc="Packed double-precision micro-ops">
    <unit_masks category="mandatory" default="0x8000">
      <unit_mask name="ALL" mask="0x8000" desc="All"/>
    </unit_masks>
  </event>
  <event event_name="SCALAR_SP_UOP" code="0x0a" min_count="3000" escr="FIRM" desc="Scalar single-precision micro-ops">
    <unit_masks category="mandatory" default="0x8000">
      <unit_mask name="ALL" mask="0x8000" desc="All"/>
    </unit_masks>
  </event>
  <event event_name="SCALAR_DP_UOP" code="0x0e" min_count="3000" escr="FIRM" desc="Scalar double-precision micro-ops">
    <unit_masks category="mandatory" default="0x8000">
      <unit_mask name="ALL" mask="0x8000" desc="All"/>
    </unit_masks>
  </event>
  <event event_name="64BIT_MMX_UOP" code="0x02" min_count="3000" escr="FIRM" desc="Integer SIMD micro-ops on 64 bits">
    <unit_masks category="mandatory" default="0x8000">
      <unit_mask name="ALL" mask="0x8000" desc="All"/>
    </unit_masks>
  </event>
  <event event_name="128BIT_MMX_UOP" code="0x1a" min_count="3000" escr="FIRM" desc="Integer SIMD micro-ops on 128 bits">
    <unit_masks category="mandatory" default="0x8000">
      <unit_mask name="ALL" mask="0x8000" desc="All"/>
    </unit_masks>
  </event>
  <event event_name="X87_FP_UOP" code="0x04" min_count="3000" escr="FIRM" desc="x87 micro-ops">
    <unit_masks category="mandatory" default="0x8000">
      <unit_mask name="ALL" mask="0x8000" desc="All"/>
    </unit_masks>
  </event>
  <event event_name="X87_SIMD_MOVES_UOP" code="0x2e" min_count="3000" escr="FIRM" desc="x87 and SIMD moves; only in the driver's direct mode">
    <unit_masks category="bitmask" default="0x18">
      <unit_mask name="ALLP0" mask="0x08" desc="Stores and moves between registers"/>
      <unit_mask name="ALLP2" mask="0x10" desc="Loads"/>
    </unit_masks>
  </event>
</help_events>
