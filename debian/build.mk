# SPDX-License-Identifier: GPL-2.0-or-later
# `make debian/control` rewrites that file's Build-Depends from NEEDS.

# Debian's versions of these begin with an epoch, which pkg-config's do not.
epoch.clang := 1:
epoch.libbpf-dev := 1:
epoch.libpci-dev := 1:
epoch.zlib1g-dev := 1:

# The argument is a row of NEEDS, as words. A row without a version has three.
build_depend = $(lastword $(1))$(if $(word 4,$(1)), (>= $(epoch.$(word 4,$(1)))$(word 3,$(1))))
packaged_needs = $(filter-out %:gcc %:libc6-dev,$(NEEDS))

.PHONY: debian/control
debian/control:
	$(Q)printf ' %s,\n' $(foreach need,$(packaged_needs),\
		'$(call build_depend,$(subst :, ,$(need)))') | LC_ALL=C sort -u | \
		sed -i -e '/^Build-Depends:/r /dev/stdin' -e '/^Build-Depends:/,/^Standards/{/^ /d}' $@
