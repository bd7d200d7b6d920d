# SPDX-License-Identifier: GPL-2.0-or-later
# Other builds of the programs that the symbol and stack tests profile.

CHECK_PACKAGES += binutils libxml2-utils

shapes := $(BUILD)/tests/workloads/shapes
shapes_builds := $(addprefix $(shapes)-,fp other no-id)
TEST_PROGRAMS += $(shapes_builds) $(addprefix $(BUILD)/tests/workloads/,nest32 libexported.so)

$(shapes): WORKLOAD_FLAGS := -fomit-frame-pointer -fno-ipa-icf
$(shapes)-fp: WORKLOAD_FLAGS := -fno-omit-frame-pointer -fno-ipa-icf
$(shapes)-other: WORKLOAD_FLAGS := -DLEAF=other_leaf -fno-ipa-icf
$(shapes)-no-id: WORKLOAD_FLAGS := -Wl,--build-id=none -fno-ipa-icf

$(shapes_builds): tests/workloads/shapes.c | $(BUILD)/packages.ok
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CPPFLAGS) -O2 -g -pthread -o $@ $< $(WORKLOAD_FLAGS)

$(BUILD)/tests/workloads/nest32: tests/workloads/i386/nest.c | $(BUILD)/packages.ok
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -m32 -O2 -g -fomit-frame-pointer -fasynchronous-unwind-tables -fno-pie -static \
		-nostdlib -Wl,--eh-frame-hdr -o $@ $<

$(BUILD)/tests/workloads/libexported.so: tests/workloads/library/exported.c | $(BUILD)/packages.ok
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -O2 -fPIC -shared -o $@ $<
