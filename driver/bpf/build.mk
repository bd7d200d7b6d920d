# SPDX-License-Identifier: GPL-2.0-or-later
# The BPF programs, each of which its loader in lib/collect embeds.

# The kernel's user headers are those of the build machine, whatever CC builds for.
BPF_CFLAGS = -target bpf -mcpu=v3 -O2 -g -std=gnu11 -Wall -Wextra -Wno-unused-parameter \
	-I. -Iinclude -idirafter /usr/include/$(shell $(CLANG) -print-multiarch 2>/dev/null || \
	echo x86_64-linux-gnu) -fdebug-prefix-map=$(CURDIR)=.

# Linking the object alone drops its DWARF and keeps its BTF.
$(BUILD)/gen/%.bpf.o: driver/bpf/%.bpf.c | $(BUILD)/packages.ok
	$(call say,BPF,$<)
	@mkdir -p $(@D) $(BUILD)/obj
	$(Q)$(CLANG) $(BPF_CFLAGS) -MD -MP -MT $@ -MF $(BUILD)/obj/$*.bpf.d -c -o $@.full $<
	$(Q)PATH="$$PATH:/usr/sbin" bpftool gen object $@ $@.full

bpf_loader := $(call objects,lib/collect/bpf/load.c)
$(bpf_loader): $(BUILD)/gen/trace.bpf.o
gate_loader := $(call objects,lib/collect/perf/gate.c)
$(gate_loader): $(BUILD)/gen/gate.bpf.o
registers_loader := $(call objects,lib/collect/task_registers.c)
$(registers_loader): $(BUILD)/gen/registers.bpf.o
$(bpf_loader) $(gate_loader) $(registers_loader): private ALL_CFLAGS += -Wa,-I$(BUILD)/gen -I$(BUILD)/gen

.PHONY: lint-bpf
lint-all: lint-bpf
lint-bpf:
	$(Q)$(CLANG) $(BPF_CFLAGS) -Werror -fsyntax-only driver/bpf/*.bpf.c
