<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: GPL-2.0-or-later -->
<!-- The codes are those of OProfile. lib/recording/ibs says which samples each selects. -->
<help_events version="1">
  <header name="amd-ibs" title="AMD instruction-based sampling" base="true">
    <cpu vendor="AuthenticAMD" family="0x10,0x12-0x10e"/>
    <cpu vendor="HygonGenuine" family="0x18"/>
  </header>

  <!-- Fetch samples -->
  <event event_name="IBS_FETCH_ALL" code="0xf000" type="ibs_fetch" min_count="50000" desc="Every fetch sample"/>
  <event event_name="IBS_FETCH_KILLED" code="0xf001" type="ibs_fetch" min_count="50000" desc="Fetches dropped before they reached the TLB or the cache"/>
  <event event_name="IBS_FETCH_ATTEMPTED" code="0xf002" type="ibs_fetch" min_count="50000" desc="Fetches that were not killed"/>
  <event event_name="IBS_FETCH_COMPLETED" code="0xf003" type="ibs_fetch" min_count="50000" desc="Fetches that delivered their bytes"/>
  <event event_name="IBS_FETCH_ABORTED" code="0xf004" type="ibs_fetch" min_count="50000" desc="Fetches begun and then abandoned"/>
  <event event_name="IBS_FETCH_ITLB_HITS" code="0xf005" type="ibs_fetch" min_count="50000" desc="Fetches whose address was in the first-level TLB"/>
  <event event_name="IBS_FETCH_L1_ITLB_MISSES_L2_ITLB_HITS" code="0xf006" type="ibs_fetch" min_count="50000" desc="Fetches whose address was only in the second-level TLB"/>
  <event event_name="IBS_FETCH_L1_ITLB_MISSES_L2_ITLB_MISSES" code="0xf007" type="ibs_fetch" min_count="50000" desc="Fetches whose address was in neither TLB"/>
  <event event_name="IBS_FETCH_ICACHE_MISSES" code="0xf008" type="ibs_fetch" min_count="50000" desc="Fetches that missed the instruction cache"/>
  <event event_name="IBS_FETCH_ICACHE_HITS" code="0xf009" type="ibs_fetch" min_count="50000" desc="Fetches completed from the instruction cache"/>
  <event event_name="IBS_FETCH_4K_PAGE" code="0xf00a" type="ibs_fetch" min_count="50000" desc="Fetches from a 4 KiB page"/>
  <event event_name="IBS_FETCH_2M_PAGE" code="0xf00b" type="ibs_fetch" min_count="50000" desc="Fetches from a 2 MiB page"/>
  <event event_name="IBS_FETCH_LATENCY" code="0xf00e" type="ibs_fetch" min_count="50000" desc="Fetches that took any time; opreport --ibs adds it up"/>

  <!-- Op samples. The default mask, 1, counts dispatched ops towards the period, and 0 counts cycles -->
  <event event_name="IBS_OP_ALL" code="0xf100" type="ibs_op" mask="1" min_count="50000" desc="Every op sample"/>
  <event event_name="IBS_OP_TAG_TO_RETIRE" code="0xf101" type="ibs_op" mask="1" min_count="50000" desc="Ops with a time from tagging to retiring; opreport --ibs adds it up"/>
  <event event_name="IBS_OP_COMP_TO_RET" code="0xf102" type="ibs_op" mask="1" min_count="50000" desc="Ops that waited between completing and retiring"/>
  <event event_name="IBS_OP_BRANCH_RETIRED" code="0xf103" type="ibs_op" mask="1" min_count="50000" desc="Branches"/>
  <event event_name="IBS_OP_MISPREDICTED_BRANCH" code="0xf104" type="ibs_op" mask="1" min_count="50000" desc="Mispredicted branches"/>
  <event event_name="IBS_OP_TAKEN_BRANCH" code="0xf105" type="ibs_op" mask="1" min_count="50000" desc="Taken branches"/>
  <event event_name="IBS_OP_MISPREDICTED_BRANCH_TAKEN" code="0xf106" type="ibs_op" mask="1" min_count="50000" desc="Taken, mispredicted branches"/>
  <event event_name="IBS_OP_RETURNS" code="0xf107" type="ibs_op" mask="1" min_count="50000" desc="Returns"/>
  <event event_name="IBS_OP_MISPREDICTED_RETURNS" code="0xf108" type="ibs_op" mask="1" min_count="50000" desc="Mispredicted returns"/>
  <event event_name="IBS_OP_RESYNC" code="0xf109" type="ibs_op" mask="1" min_count="50000" family="0x10,0x12,0x15" desc="Ops that restarted the pipeline"/>
  <event event_name="IBS_OP_ALL_LOAD_STORE" code="0xf200" type="ibs_op" mask="1" min_count="50000" desc="Loads and stores"/>
  <event event_name="IBS_OP_LOAD" code="0xf201" type="ibs_op" mask="1" min_count="50000" desc="Loads"/>
  <event event_name="IBS_OP_STORE" code="0xf202" type="ibs_op" mask="1" min_count="50000" desc="Stores"/>
  <event event_name="IBS_OP_L1_DTLB_HITS" code="0xf203" type="ibs_op" mask="1" min_count="50000" desc="Accesses whose address was in the first-level TLB"/>
  <event event_name="IBS_OP_L1_DTLB_MISS_L2_DTLB_HIT" code="0xf204" type="ibs_op" mask="1" min_count="50000" desc="Accesses whose address was only in the second-level TLB"/>
  <event event_name="IBS_OP_L1_L2_DTLB_MISS" code="0xf205" type="ibs_op" mask="1" min_count="50000" desc="Accesses whose address was in neither TLB"/>
  <event event_name="IBS_OP_DATA_CACHE_MISS" code="0xf206" type="ibs_op" mask="1" min_count="50000" desc="Accesses that missed the data cache"/>
  <event event_name="IBS_OP_DATA_HITS" code="0xf207" type="ibs_op" mask="1" min_count="50000" desc="Accesses that hit the data cache"/>
  <event event_name="IBS_OP_MISALIGNED_DATA_ACC" code="0xf208" type="ibs_op" mask="1" min_count="50000" desc="Unaligned accesses"/>
  <event event_name="IBS_OP_BANK_CONF_LOAD" code="0xf209" type="ibs_op" mask="1" min_count="50000" family="0x10,0x12,0x15" desc="Loads that met a bank conflict"/>
  <event event_name="IBS_OP_BANK_CONF_STORE" code="0xf20a" type="ibs_op" mask="1" min_count="50000" family="0x10,0x12" desc="Stores that met a bank conflict"/>
  <event event_name="IBS_OP_FORWARD" code="0xf20b" type="ibs_op" mask="1" min_count="50000" family="0x10-0x16" desc="Loads served from an earlier store"/>
  <event event_name="IBS_OP_CANCELLED" code="0xf20c" type="ibs_op" mask="1" min_count="50000" family="0x10,0x12,0x15" desc="Loads whose forwarding from a store was cancelled"/>
  <event event_name="IBS_OP_DCUC_MEM_ACC" code="0xf20d" type="ibs_op" mask="1" min_count="50000" desc="Accesses to uncached memory"/>
  <event event_name="IBS_OP_DCWC_MEM_ACC" code="0xf20e" type="ibs_op" mask="1" min_count="50000" desc="Accesses to write-combining memory"/>
  <event event_name="IBS_OP_LOCKED" code="0xf20f" type="ibs_op" mask="1" min_count="50000" desc="Locked accesses"/>
  <event event_name="IBS_OP_MAB_HIT" code="0xf210" type="ibs_op" mask="1" min_count="50000" desc="Misses on a line that was already on its way"/>
  <event event_name="IBS_OP_L1_DTLB_4K" code="0xf211" type="ibs_op" mask="1" min_count="50000" desc="First-level TLB hits on a 4 KiB page"/>
  <event event_name="IBS_OP_L1_DTLB_2M" code="0xf212" type="ibs_op" mask="1" min_count="50000" desc="First-level TLB hits on a 2 MiB page"/>
  <event event_name="IBS_OP_L1_DTLB_1G" code="0xf213" type="ibs_op" mask="1" min_count="50000" desc="First-level TLB hits on a 1 GiB page"/>
  <event event_name="IBS_OP_L2_DTLB_4K" code="0xf215" type="ibs_op" mask="1" min_count="50000" desc="Second-level TLB hits on a 4 KiB page"/>
  <event event_name="IBS_OP_L2_DTLB_2M" code="0xf216" type="ibs_op" mask="1" min_count="50000" desc="Second-level TLB hits on a 2 MiB page"/>
  <event event_name="IBS_OP_L2_DTLB_1G" code="0xf217" type="ibs_op" mask="1" min_count="50000" desc="Second-level TLB hits on a 1 GiB page"/>
  <event event_name="IBS_OP_DC_LOAD_LAT" code="0xf219" type="ibs_op" mask="1" min_count="50000" desc="Loads that missed the data cache; opreport --ibs adds up their latency"/>
  <event event_name="IBS_OP_NB_LOCAL_ONLY" code="0xf240" type="ibs_op" mask="1" min_count="50000" desc="Missing loads served within this node"/>
  <event event_name="IBS_OP_NB_REMOTE_ONLY" code="0xf241" type="ibs_op" mask="1" min_count="50000" desc="Missing loads served by another node"/>
  <event event_name="IBS_OP_NB_LOCAL_L3" code="0xf242" type="ibs_op" mask="1" min_count="50000" desc="Loads served by this node's L3 cache"/>
  <event event_name="IBS_OP_NB_LOCAL_CACHE" code="0xf243" type="ibs_op" mask="1" min_count="50000" desc="Loads served by another core's cache in this node"/>
  <event event_name="IBS_OP_NB_REMOTE_CACHE" code="0xf244" type="ibs_op" mask="1" min_count="50000" desc="Loads served by a cache in another node"/>
  <event event_name="IBS_OP_NB_LOCAL_DRAM" code="0xf245" type="ibs_op" mask="1" min_count="50000" desc="Loads served by this node's memory"/>
  <event event_name="IBS_OP_NB_REMOTE_DRAM" code="0xf246" type="ibs_op" mask="1" min_count="50000" desc="Loads served by another node's memory"/>
  <event event_name="IBS_OP_NB_LOCAL_OTHER" code="0xf247" type="ibs_op" mask="1" min_count="50000" desc="Loads served by a device in this node"/>
  <event event_name="IBS_OP_NB_REMOTE_OTHER" code="0xf248" type="ibs_op" mask="1" min_count="50000" desc="Loads served by a device in another node"/>
  <event event_name="IBS_OP_NB_CACHE_MODIFIED" code="0xf249" type="ibs_op" mask="1" min_count="50000" desc="Loads served by a cache that had modified the line"/>
  <event event_name="IBS_OP_NB_CACHE_OWNED" code="0xf24a" type="ibs_op" mask="1" min_count="50000" desc="Loads served by a cache that owned the line"/>
  <event event_name="IBS_OP_NB_LOCAL_CACHE_LAT" code="0xf24b" type="ibs_op" mask="1" min_count="50000" desc="As NB_LOCAL_ONLY; opreport --ibs adds up their latency"/>
  <event event_name="IBS_OP_NB_REMOTE_CACHE_LAT" code="0xf24c" type="ibs_op" mask="1" min_count="50000" desc="As NB_REMOTE_ONLY; opreport --ibs adds up their latency"/>
</help_events>
