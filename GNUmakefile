# SPDX-License-Identifier: GPL-2.0-or-later
# The layers, the tools and the targets that users type. Each folder's own rules are in its *.mk.

VERSION := 1.0.0
BUILD := build
CFLAGS ?= -O2 -g
CLANG ?= clang
PKG_CONFIG ?= pkg-config
JOBS ?= $(shell nproc)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(JOBS)
endif
Q := $(if $(V),,@)
say = $(if $(V),,@printf '  %-7s %s\n' $(1) $(2))

# What the build needs, as KIND:NAME:LEAST-VERSION:DEBIAN-PACKAGE. KIND is program, module (of
# pkg-config) or header. Fragments may add rows. `make debian/control` copies them to that file.
NEEDS := \
	program:$(firstword $(CC))::gcc \
	program:$(firstword $(PKG_CONFIG))::pkgconf \
	program:$(firstword $(CLANG)):14:clang \
	program:bpftool:5.13:bpftool \
	program:protoc::protobuf-compiler \
	program:protoc-gen-c:1.3.1:protobuf-c-compiler \
	header:stdio.h::libc6-dev \
	header:libiberty/demangle.h::libiberty-dev \
	header:perfmon/pfmlib.h:4.13:libpfm4-dev \
	header:Zydis/Disassembler.h:4.0:libzydis-dev \
	module:glib-2.0:2.68:libglib2.0-dev \
	module:jansson:2.14:libjansson-dev \
	module:libarchive:3.4:libarchive-dev \
	module:libbpf:1.0:libbpf-dev \
	module:libcpuid:0.6:libcpuid-dev \
	module:libdebuginfod:0.178:libdebuginfod-dev \
	module:libdw:0.171:libdw-dev \
	module:libelf:0.171:libelf-dev \
	module:liblzma:5.2:liblzma-dev \
	module:libpci:3.8:libpci-dev \
	module:libprotobuf-c:1.3.1:libprotobuf-c-dev \
	module:libxml-2.0:2.9:libxml2-dev \
	module:libxxhash:0.8:libxxhash-dev \
	module:libzstd:1.5:libzstd-dev \
	module:ncursesw:6:libncurses-dev \
	module:sqlite3:3.31:libsqlite3-dev \
	module:zlib:1.2.11:zlib1g-dev
# The Debian packages that targets install. Fragments add to the other lists named *_PACKAGES.
BUILD_PACKAGES = $(foreach need,$(NEEDS),$(lastword $(subst :, ,$(need))))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef \
	-Wno-format-nonliteral -Wno-unused-parameter -Wno-missing-field-initializers
SYSTEM_INCLUDES := $(patsubst -I%,-isystem %,\
	$(shell $(PKG_CONFIG) --cflags-only-I glib-2.0 libxml-2.0 2>/dev/null))
ALL_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DOPKI_VERSION='"$(VERSION)"' \
	-I. -Iinclude -Ilib -isystem $(BUILD)/gen $(SYSTEM_INCLUDES) $(CPPFLAGS)
ALL_CFLAGS = $(ALL_CPPFLAGS) $(WARNINGS) -fPIC -fno-semantic-interposition -pthread \
	-fno-strict-aliasing -ffile-prefix-map=$(CURDIR)=. $(CFLAGS) $(SANITIZE)
ALL_LDFLAGS = -pthread -Wl,--as-needed -Wl,-z,relro,-z,now $(LDFLAGS) $(SANITIZE)

# Each layer: its folder, every layer that it may call (highest first) and its outside libraries.
# Nothing from collect down uses GLib, because the public libraries must not abort.
LAYERS := cli control import render analysis symbols collect events recording models base
dir.cli := cli/common
dir.models := models
uses.recording := base
uses.events := models base
uses.collect := events recording models base
uses.symbols := recording base
uses.analysis := symbols recording base
uses.render := analysis symbols recording base
uses.import := symbols recording base
uses.control := collect events recording models base
uses.cli := $(filter-out cli,$(LAYERS))
libs.base := -lm
libs.recording := -lzstd -ljansson -lz
libs.events := -lxml2 -lcpuid -ljansson
libs.collect := -lbpf -lelf -lpci -liberty
libs.symbols := -ldw -lelf -liberty -lZydis -lglib-2.0 -llzma -ldl
libs.render := -lprotobuf-c -lsqlite3 -lncursesw -ltinfo
libs.import := -larchive

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
layer_dir = $(or $(dir.$(1)),lib/$(1))
layer_objects = $(call objects,$(wildcard $(addprefix $(call layer_dir,$(1)),/*.c /*/*.c))) \
	$(extra_objects.$(1))
# The archives and libraries that a program built on layer $(1) links with.
archives = $(patsubst %,$(BUILD)/obj/%.a,$(1) $(uses.$(1)))
libraries = $(foreach layer,$(1) $(uses.$(1)),$(libs.$(layer)))

define link
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(1)
endef

TOOLS := $(patsubst cli/%.c,$(BUILD)/bin/%,$(wildcard cli/*.c))
# Fragments add what `make` builds to PRODUCTS, and headers made at build time to GENERATED.
PRODUCTS := $(TOOLS) $(LAYERS:%=$(BUILD)/obj/%.layer)
GENERATED :=

include $(sort $(filter-out $(BUILD)/% build/%,$(wildcard */*.mk */*/*.mk .ci/*.mk)))

.PHONY: all test-programs clean
all: $(PRODUCTS)
test-programs: all $(TEST_PROGRAMS)

clean:
	rm -rf $(BUILD)

$(BUILD)/packages.ok: GNUmakefile
	@CC='$(CC) $(CPPFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' .ci/needs $(NEEDS)
	@mkdir -p $(@D) && touch $@

$(GENERATED): | $(BUILD)/packages.ok

$(BUILD)/obj/%.o: %.c | $(BUILD)/packages.ok $(GENERATED)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CFLAGS) -MD -MP -c -o $@ $<

$(TOOLS): $(BUILD)/bin/%: $(BUILD)/obj/cli/%.o $(call archives,cli)
	$(call link,$(call libraries,cli))

# An archive depends on its folders, so that it loses the object of a deleted file.
# Linking a layer alone, with only what it may use, is what enforces the dependency rules.
define layer_rules
$(BUILD)/obj/$(1).a: $(call layer_objects,$(1)) $(wildcard $(addprefix $(call layer_dir,$(1)),/. /*/.))
	@mkdir -p $$(@D) && rm -f $$@
	$(Q)$(AR) qcs $$@ $$(filter %.o,$$^)

$(BUILD)/obj/$(1).layer: $(call archives,$(1))
	$(Q)$$(CC) $$(ALL_LDFLAGS) -shared -s -Wl,-z,defs -o $$@ -Wl,--whole-archive $$< \
		-Wl,--no-whole-archive $$(filter-out $$<,$$^) $(call libraries,$(1))
endef

$(foreach layer,$(LAYERS),$(eval $(call layer_rules,$(layer))))

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
