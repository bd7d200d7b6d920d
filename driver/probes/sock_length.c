// SPDX-License-Identifier: GPL-2.0-or-later
#include <net/sock.h>
#include <trace/events/sock.h>

extern typeof(trace_sock_recv_length) probe;
