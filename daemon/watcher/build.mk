# SPDX-License-Identifier: GPL-2.0-or-later
# The one part of the daemon that may use the analysis layer; it runs as a process of its own.

WATCHER := $(BUILD)/libexec/opki/opki-watch
PRODUCTS += $(WATCHER)

$(WATCHER): $(call objects,daemon/watcher/main.c) $(call archives,analysis)
	$(call link,$(call libraries,analysis))
