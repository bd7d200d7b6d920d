# SPDX-License-Identifier: GPL-2.0-or-later
# The one part of the daemon that may use the symbols layer; it runs as a process of its own.

UNWINDER := $(BUILD)/libexec/opki/opki-unwind
PRODUCTS += $(UNWINDER)

$(UNWINDER): $(call objects,daemon/unwinder/main.c) $(call archives,symbols)
	$(call link,$(call libraries,symbols))
