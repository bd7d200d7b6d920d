-- SPDX-License-Identifier: GPL-2.0-or-later
-- The schema of opexport --format=sqlite; docs/sql.md describes it. Columns are only ever added.
PRAGMA user_version = 1;

CREATE TABLE recording (
    host TEXT, command TEXT, filter TEXT, start_ns INTEGER, wall_start_ns INTEGER, duration_ns INTEGER,
    complete INTEGER, worst TEXT, lost_samples INTEGER, lost_records INTEGER,
    inferred_lost INTEGER, unseen_cpu_ns INTEGER);
CREATE TABLE warnings (text TEXT);
CREATE TABLE tasks (tid INTEGER PRIMARY KEY, pid INTEGER, comm TEXT, cgroup TEXT);
CREATE TABLE frames (
    stack_id INTEGER, depth INTEGER, symbol TEXT, image TEXT, in_kernel INTEGER,
    PRIMARY KEY (stack_id, depth)) WITHOUT ROWID;
CREATE TABLE samples (
    time_ns INTEGER, tid INTEGER, cpu INTEGER, event TEXT, weight INTEGER, stack_id INTEGER,
    count INTEGER);
CREATE TABLE intervals (
    tid INTEGER, start_ns INTEGER, duration_ns INTEGER, state TEXT, cause TEXT, waker_tid INTEGER,
    stack_id INTEGER, cpu INTEGER, rival_tid INTEGER);
CREATE TABLE syscalls (
    tid INTEGER, start_ns INTEGER, duration_ns INTEGER, name TEXT, result INTEGER);
CREATE TABLE disk_requests (
    tid INTEGER, start_ns INTEGER, duration_ns INTEGER, queue_ns INTEGER, dev TEXT, op TEXT,
    sector INTEGER, bytes INTEGER);
CREATE TABLE requests (
    tid INTEGER, start_ns INTEGER, duration_ns INTEGER, endpoint TEXT);

CREATE VIEW stacks AS
    SELECT stack_id, group_concat(symbol, ' < ') AS stack
    FROM (SELECT * FROM frames ORDER BY stack_id, depth) GROUP BY stack_id;
