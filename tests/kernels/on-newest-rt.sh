#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later

# shellcheck source=tests/kernels/suite.sh
. "$(dirname "$0")/suite.sh"

run_suite newest-rt
