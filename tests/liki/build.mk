# SPDX-License-Identifier: GPL-2.0-or-later
# Programs that use libliki.so as anybody else's would.

CHECK_PACKAGES += tmux
TEST_PROGRAMS += $(BUILD)/tests/tools/liki-user

$(BUILD)/tests/tools/liki-user: $(BUILD)/obj/tests/liki/user.o $(BUILD)/lib/libliki.so
	$(call link,-L$(BUILD)/lib -lliki -Xlinker -rpath='$$ORIGIN/../../lib')
