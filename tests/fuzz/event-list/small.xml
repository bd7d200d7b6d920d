<?xml version="1.0" encoding="UTF-8"?>
<help_events version="1">
  <header name="mine" title="My events">
    <cpu vendor="GenuineIntel" family="6" models="0x4e,0x5e" pmu="intel" counter_mask="0xf"/>
  </header>
  <event event_name="L1D" code="0x51" min_count="7000" desc="Lines of the café's cache">
    <unit_masks category="bitmask" default="REPLACEMENT">
      <unit_mask name="REPLACEMENT" mask="0x2" desc="Overridden"/>
      <unit_mask name="BURSTS" mask="0x1" cmask="2" edge="true" counter_mask="0x4"/>
    </unit_masks>
  </event>
  <event event_name="FAR_LOADS" aliases="far" code="0xb7" mask="1" extra="0x3f84000001"/>
</help_events>
