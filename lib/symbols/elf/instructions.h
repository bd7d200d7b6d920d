/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_ELF_INSTRUCTIONS_H
#define OPKI_SYMBOLS_ELF_INSTRUCTIONS_H

/* The machine code of a binary. */
#include <Zydis/Zydis.h>

#include "symbols/binary.h"

struct decoded {
	u64 address;
	u64 next; /* the address of the following instruction */
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* False if the file has no valid instruction there. */
bool binary_decode(const struct binary *binary, u64 address, struct decoded *decoded);
/* Where a direct jump or call leads. */
bool decoded_target(const struct decoded *decoded, u64 *target);
/* Whether linkers and compilers put such an instruction between functions. */
bool decoded_is_padding(const struct decoded *decoded);
/* Whether the following instruction can be reached from this one. */
bool decoded_falls_through(const struct decoded *decoded);

/* Whether a call instruction ends at the address, as one does at every ordinary return address. */
bool binary_follows_call(const struct binary *binary, u64 address);

/* The code to which a signal handler returns, by the system call that it makes. */
enum signal_trampoline {
	TRAMPOLINE_NONE,
	TRAMPOLINE_RT_SIGRETURN,
	TRAMPOLINE_RT_SIGRETURN_32,
	TRAMPOLINE_SIGRETURN_32,
};

enum signal_trampoline binary_signal_trampoline(const struct binary *binary, u64 address);

#endif
