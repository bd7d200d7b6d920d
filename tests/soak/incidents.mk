# SPDX-License-Identifier: GPL-2.0-or-later
SOAK_PACKAGES += redis-tools systemd
