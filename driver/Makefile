# SPDX-License-Identifier: GPL-2.0-or-later
# Builds opki.ko in MODULE_DIR for the kernel headers in KDIR. `make module` and DKMS both use it.

OPKI_TOP := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))/..)
KDIR ?= /lib/modules/$(shell uname -r)/build
MODULE_DIR ?= $(OPKI_TOP)/build/driver

kernel := $(abspath $(KDIR))
out := $(abspath $(MODULE_DIR))
probes := $(wildcard $(OPKI_TOP)/driver/probes/*.c)
kbuild = $(MAKE) -C $(kernel) OPKI_TOP=$(OPKI_TOP)

ifeq ($(wildcard $(kernel)/Makefile),)
$(error no kernel headers in $(KDIR); install linux-headers-$(shell uname -r) or give KDIR=DIR. \
	The tools also work without the driver)
endif

# This is the only test of a version number. 330240 stands for 5.10.0.
version := $(shell sed -n 's/.*define LINUX_VERSION_CODE //p' \
	$(kernel)/include/generated/uapi/linux/version.h 2>/dev/null)
ifeq ($(shell test "$(version)" -lt 330240 2>/dev/null && echo old),old)
$(error the driver needs Linux 5.10 or later, and the headers in $(KDIR) are those of \
	$(shell echo $$(($(version) >> 16)).$$(($(version) >> 8 & 255))). \
	The tools also work without the driver)
endif

.DELETE_ON_ERROR:
.PHONY: module force

# kbuild writes objects beside their sources, so it gets a folder of links to them.
module: $(out)/probes.h
	@mkdir -p $(out)/driver $(out)/models
	@find $(out) -xtype l -delete
	@ln -sf $(OPKI_TOP)/driver/Kbuild $(out)/
	@ln -sf $(OPKI_TOP)/driver/*.[ch] $(OPKI_TOP)/driver/capture $(out)/driver/
	@ln -sf $(OPKI_TOP)/models/*.[ch] $(out)/models/
	+@$(kbuild) M=$(out) modules

# HAVE_NAME is 1 if probes/name.c compiles against this kernel, and 0 if it does not.
$(out)/probes.h: $(probes) $(out)/kernel
	@rm -rf $(out)/probes && mkdir $(out)/probes && ln -s $(probes) $(out)/probes/
	@echo 'obj-m := $(notdir $(probes:.c=.o))' >$(out)/probes/Kbuild
	@echo 'ccflags-y := -Werror' >>$(out)/probes/Kbuild
	+@$(kbuild) -k M=$(out)/probes W= C=0 $(notdir $(probes:.c=.o)) >$(out)/probes/log 2>&1 || true
	@for probe in $(basename $(notdir $(probes))); do \
		if [ -e $(out)/probes/$$probe.o ]; then have=1; else have=0; fi; \
		echo "#define HAVE_$$(echo $$probe | tr a-z A-Z) $$have"; \
	done >$@
	@grep -q 'HAVE_COMPILER 1' $@ || { cat $(out)/probes/log >&2; exit 1; }

# Changes when KDIR names another kernel.
$(out)/kernel: force
	@mkdir -p $(out)
	@{ echo $(kernel) $(OPKI_TOP); cksum <$(kernel)/include/generated/autoconf.h; } >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else rm -rf $(out)/driver $(out)/models; mv $@.new $@; fi
