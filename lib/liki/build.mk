# SPDX-License-Identifier: GPL-2.0-or-later
# libliki. LiKI's structures exist for 64-bit programs only.

ifneq ($(findstring __LP64__,$(shell $(CC) $(CFLAGS) -dM -E -x c /dev/null 2>/dev/null)),)
PRODUCTS += $(BUILD)/lib/libliki.so $(BUILD)/lib/pkgconfig/libliki.pc
endif

liki_objects := $(call objects,$(filter-out %/example.c,$(wildcard lib/liki/*.c)))
# Its thread may outlive a dlclose().
liki_flags := -shared -Wl,-soname,libliki.so.1,--version-script=lib/liki/libliki.map \
	-Wl,-z,nodelete,--gc-sections

$(BUILD)/lib/libliki.so.1: $(liki_objects) $(call archives,collect) lib/liki/libliki.map
	$(call link,$(liki_flags) $(call libraries,collect))

$(BUILD)/lib/libliki.so: $(BUILD)/lib/libliki.so.1
	$(Q)ln -sf $(<F) $@

$(BUILD)/lib/pkgconfig/libliki.pc: lib/liki/libliki.pc.in
	@mkdir -p $(@D)
	$(Q)sed 's/@VERSION@/$(VERSION)/' $< >$@

$(BUILD)/lib/pkgconfig/libliki.pc: | $(BUILD)/include/liki.h
$(BUILD)/include/liki.h: include/liki.h
	$(Q)install -D -m 644 $< $@
