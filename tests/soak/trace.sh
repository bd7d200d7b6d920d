#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Every guest test of tracing on both kernels, which is more than `make check` has time for.

script=$(dirname "$0")/../guest/test-trace.sh
mapfile -t names < <(sed -n 's/^test_\(.*\)() {$/\1/p' "$script")
exec bash "$script" "${names[@]}"
