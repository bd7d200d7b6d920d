# SPDX-License-Identifier: GPL-2.0-or-later
# The event lists: the committed ones, those generated from libpfm4, and their index.

# The generator runs on the build machine, whatever CC builds for.
HOST_CC ?= cc

event_lists := $(BUILD)/share/opki/events
committed_lists := $(wildcard events/*.xml)
copied_lists := $(patsubst events/%,$(event_lists)/%,$(committed_lists) events/list.xsd)
generator_inputs := $(addprefix events/generated/,cpus.xml vendor-names.txt vendor-counters.txt)
generator_sources := events/generated/generate.c \
	$(addprefix lib/events/,formula.c list.c list_metric.c list_read.c list_write.c suggest.c xml.c) \
	$(addprefix lib/base/,array.c decode.c err.c file.c options.c text.c units.c)

GENERATED += $(BUILD)/gen/events/list.xsd.h
PRODUCTS += $(event_lists)/index.xml
# Test programs lie deeper than bin/, and look for share/ beside their own folder.
TEST_PROGRAMS += $(BUILD)/tests/share $(BUILD)/tests/unit/share
# The fuzzers lie beside bin/, but `make fuzz` builds nothing else.
fuzz-run-event-spec: $(event_lists)/index.xml
CHECK_PACKAGES += libxml2-utils strace linux-perf

$(BUILD)/gen/events/list.xsd.h: events/list.xsd
	@mkdir -p $(@D)
	$(Q)od -An -v -tu1 $< | sed 's/[0-9]\+/&,/g' >$@

$(BUILD)/gen/events/generate: $(generator_sources) lib/events/list.h models/model.h \
		$(BUILD)/gen/events/list.xsd.h
	$(call say,HOSTCC,$@)
	$(Q)$(HOST_CC) -std=gnu11 -D_GNU_SOURCE -DOPKI_VERSION='"$(VERSION)"' -I. -Iinclude -Ilib \
		-I$(BUILD)/gen $(SYSTEM_INCLUDES) -o $@ $(generator_sources) -lpfm -lxml2 -lm

$(copied_lists): $(event_lists)/%: events/%
	@mkdir -p $(@D)
	$(Q)cp $< $@

$(event_lists)/index.xml: $(BUILD)/gen/events/generate $(generator_inputs) $(copied_lists)
	$(call say,GEN,$(@D))
	$(Q)$< $(@D) $(generator_inputs) $(committed_lists)

$(BUILD)/tests/share $(BUILD)/tests/unit/share: | $(event_lists)/index.xml
	@mkdir -p $(@D)
	$(Q)ln -sfnr $(BUILD)/share $@

$(BUILD)/tests/unit/events/lists: LDLIBS += -lpfm
corpus.event-list := events
