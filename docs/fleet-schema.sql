-- SPDX-License-Identifier: GPL-2.0-or-later
-- For the rows of `opexport --format=jsonl`. Run on every shard of the cluster named opki.
CREATE TABLE opki_local
(
    type String, host String, recording UInt64, time_ns UInt64,
    pid Int32, tid Int32, comm String,
    cpu Int32, event String, samples UInt64, weight UInt64,
    image String, symbol String, stack Array(String),
    endpoint String, duration_ns UInt64,
    cgroup String, span_ns UInt64,
    run_ns UInt64, runq_ns UInt64, sleep_ns UInt64, unknown_ns UInt64,
    lost_samples UInt64, lost_records UInt64, unseen_cpu_ns UInt64, inferred_lost UInt64,
    unresolved UInt64, complete UInt8
)
ENGINE = MergeTree
PARTITION BY toYYYYMM(toDateTime(intDiv(time_ns, 1000000000)))
ORDER BY (type, host, recording, time_ns);

CREATE TABLE opki AS opki_local ENGINE = Distributed(opki, '', opki_local, cityHash64(host));
