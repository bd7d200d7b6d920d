/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_TYPES_H
#define OPKI_TYPES_H

/* The kernel's fixed-width types, for code that is also built in user space and for BPF. */
#ifdef __KERNEL__
#include <linux/stddef.h>
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long long s64;
#endif

#endif
