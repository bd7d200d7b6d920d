/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_FILLERS_H
#define OPKI_CAPTURE_FILLERS_H

/* Every filler that hooks.h calls. */
#include "block.h"
#include "file_io.h"
#include "socket.h"
#include "syscall.h"
#include "system.h"

#endif
