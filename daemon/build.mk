# SPDX-License-Identifier: GPL-2.0-or-later
# opkid links with nothing above lib/control, so no DWARF parser ever runs with its privileges.

PRODUCTS += $(BUILD)/bin/opkid

$(BUILD)/bin/opkid: $(call objects,$(wildcard daemon/*.c)) $(call archives,control)
	$(call link,$(call libraries,control))

$(BUILD)/tests/unit/collect/tracer: $(call objects,daemon/trace_writer.c daemon/side_files.c)
