# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: demo
demo:
	@.ci/packages $(BUILD_PACKAGES)
	@$(MAKE) -s all $(BUILD)/tests/workloads/demo
	@bash tests/demo/run.sh $(BUILD) $(BUILD)/demo
