# SPDX-License-Identifier: GPL-2.0-or-later
# The readers run this on other tools' files. Only it loads libarchive.

IMPORTER := $(BUILD)/libexec/opki/opki-import
PRODUCTS += $(IMPORTER)
CHECK_PACKAGES += linux-perf zip

$(IMPORTER): $(call objects,cli/import/main.c) $(call archives,import)
	$(call link,$(call libraries,import))
