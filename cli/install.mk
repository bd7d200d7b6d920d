# SPDX-License-Identifier: GPL-2.0-or-later
# `make install`, `make uninstall` and `make deb`. build/ already has the layout of a prefix.

PREFIX ?= /usr/local
DEB_PACKAGES := build-essential debhelper dh-dkms fakeroot
HEAVY_PACKAGES += $(DEB_PACKAGES) git
CHECK_PACKAGES += groff-base

STAGE := $(BUILD)/stage
target := $(DESTDIR)$(PREFIX)

.PHONY: stage install install-dkms uninstall deb

# Everything that is installed, under one folder, so that both directions work from one list.
stage: all
	$(Q)rm -rf $(STAGE) && mkdir -p $(STAGE)/share/bash-completion/completions
	$(Q)cp -RP $(addprefix $(BUILD)/,bin lib libexec share) $(STAGE)
	$(Q)install -Dt $(STAGE)/include -m 644 $(wildcard include/*.h)
	$(Q)install -Dt $(STAGE)/share/doc/opki -m 644 README $(wildcard docs/*.*)
	$(Q)for page in docs/man/*; do install -Dt $(STAGE)/share/man/man$${page##*.} -m 644 $$page; done
	$(Q)for tool in $(notdir $(TOOLS)); do \
		cp cli/completion.bash $(STAGE)/share/bash-completion/completions/$$tool; \
	done
	$(Q)mkdir -p $(STAGE)/lib/systemd/system
	$(Q)sed 's|@PREFIX@|$(PREFIX)|' daemon/opki.service >$(STAGE)/lib/systemd/system/opki.service

# install(1) replaces a file rather than rewriting it, which a running daemon survives.
install: stage
	$(call say,INSTALL,'$(target)')
	$(Q)find $(STAGE) ! -type d -printf '%P\n' | while read -r file; do \
		if [ -L $(STAGE)/$$file ]; then \
			(umask 022 && mkdir -p "$(target)/$${file%/*}") && \
				ln -sfn "$$(readlink $(STAGE)/$$file)" "$(target)/$$file"; \
		elif [ -x $(STAGE)/$$file ]; then install -D -m 755 $(STAGE)/$$file "$(target)/$$file"; \
		else install -D -m 644 $(STAGE)/$$file "$(target)/$$file"; fi || exit; \
	done
	$(Q)[ -n "$(DESTDIR)" ] || [ "$(PREFIX)" != /usr/local ] || ldconfig || true

uninstall: stage
	$(call say,REMOVE,'$(target)')
	$(Q)find $(STAGE) ! -type d -printf '%P\n' | while read -r file; do rm -f "$(target)/$$file"; done
	$(Q)find $(STAGE) -depth -type d -printf '%P\n' | grep opki | while read -r folder; do \
		rmdir "$(target)/$$folder" 2>/dev/null || true; \
	done

# The driver's sources, where DKMS looks for them.
install-dkms:
	$(Q)for file in $(DKMS_SOURCES); do \
		install -D -m 644 $$file "$(DESTDIR)/usr/src/opki-$(VERSION)/$$file" || exit; \
	done
	$(Q)sed 's/#MODULE_VERSION#/$(VERSION)/' driver/dkms.conf \
		>"$(DESTDIR)/usr/src/opki-$(VERSION)/dkms.conf"

# Built from a copy, because dpkg writes into the source tree and beside it.
deb:
	@.ci/packages $(BUILD_PACKAGES) $(DEB_PACKAGES)
	$(Q)rm -rf $(BUILD)/deb && mkdir -p $(BUILD)/deb/opki
	$(Q)cp -R .ci COPYING GNUmakefile README cli daemon debian docs driver events include lib \
		models tests $(BUILD)/deb/opki
	$(Q)cd $(BUILD)/deb/opki && env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS \
		dpkg-buildpackage --build=binary --no-sign --no-pre-clean
	$(Q)rm -rf $(BUILD)/deb/opki
	@ls $(BUILD)/deb/*.deb
