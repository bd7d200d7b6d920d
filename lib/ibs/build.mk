# SPDX-License-Identifier: GPL-2.0-or-later
# libibs.

ibs_headers := $(BUILD)/include/ibs.h $(BUILD)/include/ibs-uapi.h
ibs_objects := $(call objects,$(filter-out %/example.c,$(wildcard lib/ibs/*.c)))
ibs_flags := -shared -Wl,-soname,libibs.so.1,--version-script=lib/ibs/libibs.map,--gc-sections

PRODUCTS += $(BUILD)/lib/libibs.so $(BUILD)/lib/pkgconfig/libibs.pc $(ibs_headers)
TEST_PROGRAMS += $(BUILD)/tests/ibs-example $(BUILD)/tests/ibs-client
CHECK_PACKAGES += g++

$(BUILD)/lib/libibs.so.1: $(ibs_objects) $(call archives,collect) lib/ibs/libibs.map
	$(call link,$(ibs_flags) $(call libraries,collect))

$(BUILD)/lib/libibs.so: $(BUILD)/lib/libibs.so.1
	$(Q)ln -sf $(<F) $@

$(BUILD)/lib/pkgconfig/libibs.pc: lib/ibs/libibs.pc.in
	@mkdir -p $(@D)
	$(Q)sed 's/@VERSION@/$(VERSION)/' $< >$@

$(ibs_headers): $(BUILD)/%: %
	$(Q)install -D -m 644 $< $@

# For guests, which have no compiler. Both use the shared library, as other programs would.
$(BUILD)/tests/ibs-example: $(call objects,lib/ibs/example.c)
$(BUILD)/tests/ibs-client: $(call objects,tests/pmu/ibs-client.c)
$(BUILD)/tests/ibs-example $(BUILD)/tests/ibs-client: $(BUILD)/lib/libibs.so
	$(call link,-L$(BUILD)/lib -libs -Xlinker -rpath='$$ORIGIN/../lib')

$(BUILD)/tests/unit/ibs/options: $(call objects,lib/ibs/options.c)
