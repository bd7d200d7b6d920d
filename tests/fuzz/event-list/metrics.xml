<help_events version="1">
  <header name="metrics" only_metrics="true"/>
  <metric name="ipc" formula="d_ratio(instructions, cpu\-cycles:u)" groups="Summary" unit="a cycle"/>
  <metric name="top" level="1" unit="%" scale="0.01" locate="cycles:pp cycles" models="1-9"
    formula="max(-1e2 * cpu@A.B\,cmask\=1@k, .5) if #smt_on &amp; has_event(x) else ipc >= 2"/>
</help_events>
