# SPDX-License-Identifier: GPL-2.0-or-later
# `make lint`, and `make lint FILES='a.c b.sh'` for a few files.

LINT_PACKAGES += clang-format clang-tidy shellcheck sparse libcunit1-dev

ifdef FILES
lint_files := $(FILES)
else
lint_files = $(shell find .ci cli daemon debian driver events include lib models tests -type f \
	\( -name '*.[ch]' -o -name '*.sh' -o -perm -u+x -not -name rules \) 2>/dev/null | sort)
endif
lint_c = $(filter %.c %.h,$(lint_files))
lint_shell = $(filter-out %.c %.h %.mk,$(lint_files))
# C that needs other flags (kernel, BPF, QEMU) is listed in LINT_ELSEWHERE by the fragment that
# checks it; that fragment makes its check a prerequisite of lint-all.
lint_user = $(filter-out driver/% $(LINT_ELSEWHERE),$(filter %.c,$(lint_files)))

.PHONY: lint lint-all lint-format lint-shell lint-user format
lint:
	@.ci/packages $(BUILD_PACKAGES) $(LINT_PACKAGES)
	@$(MAKE) -k $(if $(FILES),lint-format lint-shell lint-user,lint-all)

lint-all: lint-format lint-shell lint-user

lint-format:
	$(Q)$(if $(lint_c),clang-format --dry-run -Werror $(lint_c))

format:
	$(Q)$(if $(lint_c),clang-format -i $(lint_c))

lint-shell:
	$(Q)$(if $(lint_shell),shellcheck $(lint_shell))

lint-user:
	@$(if $(lint_user),$(MAKE) -k $(lint_user:%=$(BUILD)/obj/%.lint))

# The node budget keeps the analyser's path search, and so CI, within its time.
TIDY = clang-tidy --quiet --extra-arg=-Xclang --extra-arg=-analyzer-config --extra-arg=-Xclang \
	--extra-arg=max-nodes=15000 --extra-arg=-fno-caret-diagnostics

$(BUILD)/obj/%.c.lint: %.c .clang-tidy | $(GENERATED)
	$(call say,LINT,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CFLAGS) -g0 -Werror -MD -MP -MT $@ -MF $@.d -S -o /dev/null $<
	$(Q).ci/sparse $(ALL_CPPFLAGS) $<
	$(Q)$(TIDY) $< -- $(ALL_CPPFLAGS)
	@touch $@
