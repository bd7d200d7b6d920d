<help_events version="1">
  <header name="mine">
    <cpu vendor="GenuineIntel" family="6" models="0x4e,0x5e"/>
  </header>
  <event event_name="MISS_BURSTS" code="0x48" mask="1" cmask="4" edge="true" counter_mask="0x4"/>
</help_events>
