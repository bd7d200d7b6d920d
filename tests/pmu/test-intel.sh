#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Each of the Intel models, on a part of its own.

# shellcheck source=tests/pmu/models.sh
. "$(dirname "$0")/models.sh"

pmu_tests 'ppro p4:6.1 p4-ht:6.1 skylake' "$@"
