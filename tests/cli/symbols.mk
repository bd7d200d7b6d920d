# SPDX-License-Identifier: GPL-2.0-or-later
# For symbols.sh.

CHECK_PACKAGES += dwz
