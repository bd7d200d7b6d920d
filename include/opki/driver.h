/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_DRIVER_H
#define OPKI_DRIVER_H

/*
 * The interface of /dev/opki. It is private: the tools work only with a driver of their own
 * OPKI_DRIVER_VERSION, so raise that with any change here, in ring.h, in trace.h or in struct
 * pmu_event. Layouts are the same on i386 and x86-64. Each open of the device is a collection of
 * its own, which ends, restoring every register, when the last descriptor and mapping are gone.
 */
#include <linux/ioctl.h>

#include <opki/python.h>
#include <opki/trace.h>

#include "models/model.h"

#define OPKI_DRIVER_VERSION 2
#define OPKI_DRIVER_NAME "opki"

#define OPKI_MAX_EVENTS 64
#define OPKI_MAX_VALUES 8
#define OPKI_MAX_DEPTH 127
#define OPKI_MAX_STACK_COPY 65536
#define OPKI_MAX_IBS_WORDS 16
#define OPKI_MAX_PRECISE 3
#define OPKI_MAX_FREQUENCY 100000

struct opki_info {
	u32 cpu_count; /* one more than the highest CPU number there can be */
	u32 cpu_khz;
	u32 watchdog_counts; /* 0 if the NMI watchdog needs no counter, as the buddy kind does not
			      */
	char block_flags[32][24]; /* what this kernel calls each bit of a request's flags */
};

/* Rings */

enum opki_ring_kind {
	OPKI_RING_SAMPLES,
	OPKI_RING_TRACE,
	OPKI_RING_KINDS
};

struct opki_rings {
	u32 kind;
	u32 size; /* a power of two within the limits of ring.h */
};

#define OPKI_MAX_SAMPLE (OPKI_MAX_STACK_COPY + 2048)
#define OPKI_RING_BYTES(kind, size) \
	((kind) == OPKI_RING_TRACE ? TRACE_RING_BYTES(size) : RING_BYTES(size, OPKI_MAX_SAMPLE))
/* The offset, in pages, at which to map a whole ring. ENODEV means that there is no such CPU. */
#define OPKI_RING_PAGE(kind, cpu) ((cpu)*OPKI_RING_KINDS + (kind))

/* What to count */

enum opki_event_kind {
	OPKI_EVENT_COUNTER, /* of the core; the only kind that the mode matters to */
	OPKI_EVENT_TIMER,
	OPKI_EVENT_SOFTWARE, /* only as a value */
	OPKI_EVENT_IBS,
	OPKI_EVENT_KINDS
};

enum opki_event_flag {
	OPKI_EVENT_HAS_FIELDS = 0x1, /* the encoding in fields is filled in, as direct mode needs */
	OPKI_EVENT_SOME_CPUS = 0x2, /* its PMU is that of one kind of core */
	OPKI_EVENT_VALUE = 0x4, /* it takes no samples, and each holds its gain since the last */
	OPKI_EVENT_FLAGS = 0x7
};

struct opki_event {
	struct pmu_event fields; /* period, user and kernel hold for every kind */
	u64 config[3]; /* with type, how perf spells it */
	u32 type;
	u32 frequency; /* if not 0, the period is only the first guess at this rate */
	u8 kind;
	u8 flags;
	u16 id; /* what its samples carry; or its place among their values */
	u16 precise; /* perf's precise_ip, for a counter that samples; only a lease can have it */
	u16 reserved;
};

struct opki_counting {
	u64 address_start; /* keep samples in [start, end); an end of 0: all */
	u64 address_end;
	u32 event_count;
	u32 depth; /* the most frames of a sample */
	u32 stack_size; /* if not 0, this much of the user stack takes the place of user frames */
	u8 value_count;
	u8 register_count; /* the first values are these registers, by perf's numbers */
	u8 msr; /* 1: also keep the counters of struct ki_msr */
	u8 host_only; /* 1: leased counters stop while a KVM guest runs */
	u8 registers[OPKI_MAX_VALUES];
	u8 cpus[KI_MAX_CPUS / 8];
	struct opki_event events[OPKI_MAX_EVENTS];
};

enum opki_mode {
	OPKI_MODE_OFF,
	OPKI_MODE_DIRECT,
	OPKI_MODE_LEASE /* with only a timer to lease, this is timer mode */
};

/* Gives up the counters that are held, then takes them in the new mode: all, or none. */
struct opki_set_mode {
	u32 mode;
	u32 spare_counter; /* 1: leave room for an NMI watchdog that is not counting yet */
	/* The answer, also after a failure. */
	u32 msr_present; /* bit n: the nth counter of struct ki_msr is real */
	s32 event; /* the one that was refused, or -1 */
	char reason[128];
};

struct opki_status {
	u32 throttles; /* times that sampling was slowed, to keep a CPU alive */
	u32 missed_cpus; /* times that a CPU came online and could not be sampled */
};

/* Samples of this process are to come with its Python frames; or, if the layout is zeros, not. */
struct opki_python {
	u32 pid;
	u32 pad;
	struct python_process process;
};

/* The records of a sample ring. Ids are those of the PID namespace that opened the device. */

enum opki_record_type {
	OPKI_RECORD_SAMPLE = 1,
	OPKI_RECORD_CPU_OFFLINE, /* these two are a struct ring_record alone */
	OPKI_RECORD_CPU_ONLINE,
	OPKI_RECORD_PYTHON /* a struct python_stack follows, and then that thread's sample */
};

enum opki_sample_flag {
	OPKI_SAMPLE_KERNEL = 0x1,
	OPKI_SAMPLE_TRUNCATED = 0x2,
	OPKI_SAMPLE_32BIT = 0x4,
	OPKI_SAMPLE_USER_STATE = 0x8, /* a struct opki_user_state follows the words */
	OPKI_SAMPLE_EXACT = 0x10, /* ip is the instruction that caused the event */
	OPKI_SAMPLE_GUEST = 0x20 /* the CPU was running a KVM guest, and there is no stack */
};

/* The words are the stack, with its markers; then the values; then IBS's capabilities and data. */
struct opki_sample {
	struct ring_record h;
	u64 ip;
	u64 period;
	u16 id;
	u16 flags;
	u16 depth;
	u8 value_count;
	u8 ibs_count;
	u64 words[];
};

struct opki_user_state {
	u64 regs[17]; /* in x86-64 DWARF order: ax dx cx bx si di bp sp r8-r15 ip */
	u64 stack_size;
	u8 stack[];
};

#define OPKI_IOCTL 0xB9
/* Returns the version. This one never changes. */
#define OPKI_VERSION_IOCTL _IO(OPKI_IOCTL, 0)
#define OPKI_INFO _IOR(OPKI_IOCTL, 1, struct opki_info)
/* Once for each kind. */
#define OPKI_RINGS _IOW(OPKI_IOCTL, 2, struct opki_rings)
/* Makes the descriptor unreadable until a ring next wants draining. */
#define OPKI_ACKNOWLEDGE _IO(OPKI_IOCTL, 3)
/* Once. It touches no counter yet. Events that sample need the sample rings. */
#define OPKI_COUNTING _IOW(OPKI_IOCTL, 4, struct opki_counting)
#define OPKI_SET_MODE _IOWR(OPKI_IOCTL, 5, struct opki_set_mode)
/* The argument is 1 to keep samples, or 0. */
#define OPKI_SAMPLING _IO(OPKI_IOCTL, 6)
#define OPKI_STATUS _IOR(OPKI_IOCTL, 7, struct opki_status)
/*
 * These need the trace rings. The first writes the types attached over the config's. Its task and
 * cgroup filters also choose the samples.
 */
#define OPKI_TRACE_CONFIGURE _IOWR(OPKI_IOCTL, 8, struct trace_config)
#define OPKI_TRACE_MARK _IOW(OPKI_IOCTL, 9, struct trace_mark)
#define OPKI_PYTHON _IOW(OPKI_IOCTL, 10, struct opki_python)

#endif
