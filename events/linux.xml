<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: GPL-2.0-or-later -->
<!-- Codes are perf_event_attr.config, from linux/perf_event.h. -->
<help_events version="1">
  <header name="linux" title="Software and generic events"/>

  <!-- Counted by the kernel, so they need no PMU -->
  <event event_name="cpu-clock" code="0" type="software" aliases="TIMER" min_count="10000" desc="Nanoseconds on a CPU, by a high-resolution timer"/>
  <event event_name="task-clock" code="1" type="software" min_count="10000" desc="Nanoseconds for which the task ran"/>
  <event event_name="page-faults" code="2" type="software" aliases="faults" min_count="1" desc="Page faults of any kind"/>
  <event event_name="context-switches" code="3" type="software" aliases="cs" min_count="1" desc="Times that a task left its CPU"/>
  <event event_name="cpu-migrations" code="4" type="software" aliases="migrations" min_count="1" desc="Times that a task moved to another CPU"/>
  <event event_name="minor-faults" code="5" type="software" min_count="1" desc="Page faults served from memory"/>
  <event event_name="major-faults" code="6" type="software" min_count="1" desc="Page faults that waited for I/O"/>
  <event event_name="alignment-faults" code="7" type="software" min_count="1" desc="Unaligned accesses that the kernel had to mend"/>
  <event event_name="emulation-faults" code="8" type="software" min_count="1" desc="Instructions that the kernel had to emulate"/>
  <event event_name="cgroup-switches" code="11" type="software" min_count="1" desc="Switches to a task of another cgroup"/>

  <!-- The kernel chooses the nearest event that the CPU has -->
  <event event_name="cycles" code="0" type="hardware" aliases="cpu-cycles" min_count="3000" desc="Core cycles, while not halted"/>
  <event event_name="instructions" code="1" type="hardware" min_count="3000" desc="Instructions retired"/>
  <event event_name="cache-references" code="2" type="hardware" desc="Cache accesses, usually of the last level"/>
  <event event_name="cache-misses" code="3" type="hardware" desc="Cache misses, usually of the last level"/>
  <event event_name="branches" code="4" type="hardware" aliases="branch-instructions" desc="Branches retired"/>
  <event event_name="branch-misses" code="5" type="hardware" desc="Mispredicted branches retired"/>
  <event event_name="bus-cycles" code="6" type="hardware" min_count="3000" desc="Cycles of the bus clock"/>
  <event event_name="stalled-cycles-frontend" code="7" type="hardware" aliases="idle-cycles-frontend" min_count="3000" desc="Cycles in which the front end supplied nothing"/>
  <event event_name="stalled-cycles-backend" code="8" type="hardware" aliases="idle-cycles-backend" min_count="3000" desc="Cycles in which the back end could take nothing"/>
  <event event_name="ref-cycles" code="9" type="hardware" min_count="3000" desc="Cycles at the nominal frequency, while not halted"/>

  <!-- Caches. Few CPUs have all of these -->
  <event event_name="L1-dcache-loads" code="0x00000" type="cache" desc="Reads of the first-level data cache"/>
  <event event_name="L1-dcache-load-misses" code="0x10000" type="cache" desc="Reads of the first-level data cache that miss"/>
  <event event_name="L1-dcache-stores" code="0x00100" type="cache" desc="Writes to the first-level data cache"/>
  <event event_name="L1-dcache-store-misses" code="0x10100" type="cache" desc="Writes to the first-level data cache that miss"/>
  <event event_name="L1-dcache-prefetches" code="0x00200" type="cache" desc="Prefetches into the first-level data cache"/>
  <event event_name="L1-dcache-prefetch-misses" code="0x10200" type="cache" desc="Prefetches into the first-level data cache that miss"/>
  <event event_name="L1-icache-loads" code="0x00001" type="cache" desc="Reads of the first-level instruction cache"/>
  <event event_name="L1-icache-load-misses" code="0x10001" type="cache" desc="Reads of the first-level instruction cache that miss"/>
  <event event_name="L1-icache-prefetches" code="0x00201" type="cache" desc="Prefetches into the first-level instruction cache"/>
  <event event_name="L1-icache-prefetch-misses" code="0x10201" type="cache" desc="Prefetches into the first-level instruction cache that miss"/>
  <event event_name="LLC-loads" code="0x00002" type="cache" desc="Reads of the last-level cache"/>
  <event event_name="LLC-load-misses" code="0x10002" type="cache" desc="Reads of the last-level cache that miss"/>
  <event event_name="LLC-stores" code="0x00102" type="cache" desc="Writes to the last-level cache"/>
  <event event_name="LLC-store-misses" code="0x10102" type="cache" desc="Writes to the last-level cache that miss"/>
  <event event_name="LLC-prefetches" code="0x00202" type="cache" desc="Prefetches into the last-level cache"/>
  <event event_name="LLC-prefetch-misses" code="0x10202" type="cache" desc="Prefetches into the last-level cache that miss"/>
  <event event_name="dTLB-loads" code="0x00003" type="cache" desc="Reads of the data TLB"/>
  <event event_name="dTLB-load-misses" code="0x10003" type="cache" desc="Reads of the data TLB that miss"/>
  <event event_name="dTLB-stores" code="0x00103" type="cache" desc="Writes to the data TLB"/>
  <event event_name="dTLB-store-misses" code="0x10103" type="cache" desc="Writes to the data TLB that miss"/>
  <event event_name="dTLB-prefetches" code="0x00203" type="cache" desc="Prefetches into the data TLB"/>
  <event event_name="dTLB-prefetch-misses" code="0x10203" type="cache" desc="Prefetches into the data TLB that miss"/>
  <event event_name="iTLB-loads" code="0x00004" type="cache" desc="Reads of the instruction TLB"/>
  <event event_name="iTLB-load-misses" code="0x10004" type="cache" desc="Reads of the instruction TLB that miss"/>
  <event event_name="branch-loads" code="0x00005" type="cache" desc="Reads of the branch predictor"/>
  <event event_name="branch-load-misses" code="0x10005" type="cache" desc="Reads of the branch predictor that miss"/>
  <event event_name="node-loads" code="0x00006" type="cache" desc="Reads of this node's memory"/>
  <event event_name="node-load-misses" code="0x10006" type="cache" desc="Reads of this node's memory that miss"/>
  <event event_name="node-stores" code="0x00106" type="cache" desc="Writes to this node's memory"/>
  <event event_name="node-store-misses" code="0x10106" type="cache" desc="Writes to this node's memory that miss"/>
  <event event_name="node-prefetches" code="0x00206" type="cache" desc="Prefetches into this node's memory"/>
  <event event_name="node-prefetch-misses" code="0x10206" type="cache" desc="Prefetches into this node's memory that miss"/>
</help_events>
