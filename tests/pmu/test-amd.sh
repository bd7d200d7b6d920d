#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Each of the AMD models, on a part of its own.

# shellcheck source=tests/pmu/models.sh
. "$(dirname "$0")/models.sh"

pmu_tests 'athlon zen:6.1 zen4' "$@"
