# SPDX-License-Identifier: GPL-2.0-or-later
"""Spends its time in hot, which outer calls."""


def hot(x):
    for _ in range(2000000):
        x = (x * 31 + 7) % 1000003
    return x


def outer():
    return hot(hot(1))


outer()
