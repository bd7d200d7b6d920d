/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RECORDING_RECORDS_H
#define OPKI_RECORDING_RECORDS_H

/*
 * The records of our own streams: part of the stored format, so a change needs a new type.
 * Times are CLOCK_MONOTONIC; ids are those of the collector's PID namespace. Sizes are multiples
 * of 8, and text is NUL-terminated. Layouts are the same on i386.
 */
#include "recording/stack.h"

#define REC_MAX_SIZE (128 * 1024)
#define REC_MAX_DEPTH 1024
#define REC_ROUND(size) KI_ROUND(size)

enum rec_type {
	/* In the sample stream. */
	REC_SAMPLE = 1,
	REC_WAIT_STACK = 10, /* a struct rec_sample of no event, with a SECTION_WAIT */
	REC_PROBE_CALL = 12,
	REC_PROBE_STACK = 13, /* a struct rec_sample of no event, with a SECTION_PROBE */
	/* In either. */
	REC_LOST = 2,
	REC_CPU = 3,
	/* In the task stream. */
	REC_MMAP = 4,
	REC_COMM = 5,
	REC_FORK = 6,
	REC_EXIT = 7,
	REC_CGROUP = 8,
	REC_ARGUMENTS = 9,
	REC_FRAME = 11,
	/* Only on the way to the unwinder. Streams refuse it, to keep stack memory off the disk. */
	REC_RAW_SAMPLE = 0x8000,
	/* Only on the way back from it: a header, and then the text of a warning. */
	REC_WARNING,
};

struct rec_header {
	u16 type;
	u16 flags;
	u32 size; /* of the whole record */
	u64 time; /* 0 for what was already so when collection began */
	s32 pid;
	s32 tid;
};

enum rec_sample_flag {
	REC_SAMPLE_KERNEL = 1 << 0, /* ip is the kernel's */
	REC_SAMPLE_TRUNCATED = 1 << 1, /* the stack is known to stop short of its outermost frame */
	REC_SAMPLE_UNWOUND = 1 << 2, /* user frames come from call frame information */
	REC_SAMPLE_32BIT = 1 << 3, /* the task ran 32-bit code */
	REC_SAMPLE_GUEST = 1 << 4, /* a virtual machine ran; from perf, ip is the guest's own */
	REC_SAMPLE_EXACT = 1 << 5, /* ip is the instruction that caused the event, without skid */
};

/*
 * A sample is this head and then its sections, each a run of words, in the order of their tags.
 * The head has the lengths of the first three, and each later one follows a struct rec_section.
 * A new kind of section needs only a tag, since readers skip the tags that they do not know.
 * sample.h finds sections and builds samples.
 */
struct rec_sample {
	struct rec_header h;
	u64 ip;
	u64 period; /* events, or nanoseconds of a timer, that this sample stands for */
	u16 event; /* index in the manifest */
	u16 cpu;
	u16 depth;
	u8 nr_values;
	u8 nr_ibs;
	u64 words[];
};

enum section_tag {
	/* As in stack.h, starting with ip itself. It is empty without call graphs. */
	SECTION_STACK,
	/* In the order of the event's `values` in the manifest. */
	SECTION_VALUES,
	/* The capability bits, then the registers in the order that Linux's perf gives. */
	SECTION_IBS,
	SECTION_FIRST_TAGGED,
	SECTION_WAIT = 16, /* a struct rec_wait */
	SECTION_PROBE, /* the start of the thread's struct rec_probe_call, and its probe */
	/* Sections from here on hold a task's memory. Only a REC_RAW_SAMPLE has them. */
	SECTION_FIRST_RAW = 0x8000,
	SECTION_USER_STATE = SECTION_FIRST_RAW,
	SECTION_PYTHON, /* a struct python_stack of <opki/python.h> */
};

struct rec_section {
	u32 tag;
	u32 count; /* of the words that follow */
};

enum wait_role {
	WAIT_ROLE_WAITER,
	WAIT_ROLE_WAKER,
};

/* The time off the CPU that a user stack belongs to. */
struct rec_wait {
	u64 from; /* 0 if the wait began before the recording */
	u64 until;
	s32 tid; /* the thread that waited; the header has the one whose stack it is */
	u32 role;
};

#define REC_USER_REGISTERS 17
#define REC_REGISTER_SP 7
#define REC_REGISTER_IP 16

/* SECTION_USER_STATE */
struct rec_user_state {
	/* In x86-64 DWARF order for any task: ax dx cx bx si di bp sp r8-r15 ip. */
	u64 regs[REC_USER_REGISTERS];
	u64 stack_size; /* bytes copied from sp upwards */
	u8 stack[];
};

static inline struct stack rec_sample_stack(const struct rec_sample *sample)
{
	return (struct stack){ sample->words, sample->depth,
			       sample->h.flags & REC_SAMPLE_TRUNCATED };
}

static inline const u64 *rec_sample_values(const struct rec_sample *sample)
{
	return sample->words + sample->depth;
}

static inline const u64 *rec_sample_ibs(const struct rec_sample *sample)
{
	return rec_sample_values(sample) + sample->nr_values;
}

/* The bytes of a sample that are stored: all but its raw sections. */
u32 rec_sample_size(const struct rec_sample *sample);
/* Every valid REC_RAW_SAMPLE has one. */
const struct rec_user_state *rec_sample_user_state(const struct rec_sample *sample);

/* Records of this stream that the collector dropped on one CPU between `since` and h.time. */
struct rec_lost {
	struct rec_header h;
	u64 since;
	u64 count;
	s32 cpu; /* -1 if not known */
	u32 pad;
};

/* A CPU went offline or came back. */
struct rec_cpu {
	struct rec_header h;
	s32 cpu;
	u32 online;
};

/* An executable mapping. It replaces whatever that process had at those addresses. */
struct rec_mmap {
	struct rec_header h;
	u64 start;
	u64 length;
	u64 offset;
	u64 inode; /* 0 if not known */
	u32 dev; /* as KI_DEV() */
	u8 build_id_size; /* 0 if there is none */
	u8 pad;
	/* As in digest.h, for a file with a build id. Both are 0 if they are not known. */
	u16 rest_digest;
	u32 code_digest;
	u8 build_id[20];
	char path[]; /* in the task's own mount namespace; or //anon, [vdso] and the like */
};

/* The thread called exec, which also dropped its process's mappings. */
#define REC_COMM_EXEC 1

struct rec_comm {
	struct rec_header h;
	char comm[KI_COMM_LEN];
};

/* Also REC_EXIT. A new process (pid != parent_pid) starts with its parent's mappings. */
struct rec_fork {
	struct rec_header h;
	s32 parent_pid;
	s32 parent_tid;
};

/* The task is in this cgroup from now on. Children start in their parent's. */
struct rec_cgroup {
	struct rec_header h;
	u64 id; /* 0 if not known */
	char path[];
};

/* The text stops short of the process's last arguments. */
#define REC_ARGUMENTS_CUT 1

/* A process's arguments from now on. One that sets its title writes it over them. */
struct rec_arguments {
	struct rec_header h;
	u32 size; /* of the text */
	char text[]; /* each argument ends with a NUL */
};

/* The manifest's list of the user's probes: objects with a "name", a "file" and "is_marker". */
#define DETAIL_PROBES "probes"

enum rec_probe_flag {
	REC_PROBE_UNFINISHED = 1 << 0, /* no return was seen, and h.time is the start */
	REC_PROBE_NESTED = 1 << 1, /* within another call of the same function */
};

/* A call of a probed function, which returned at h.time; or a marker, which takes no time. */
struct rec_probe_call {
	struct rec_header h;
	u64 start;
	u32 probe; /* index in the manifest's list */
	u32 pad;
};

/* From the unwinder: it will name again each frame that it has named so far. */
#define REC_FRAME_STARTS_AFRESH 1

/*
 * A line of a function in a runtime such as CPython or the JVM, named while its process lived.
 * Stacks of any process and time refer to it by its word: see stack_is_named_frame().
 */
struct rec_frame {
	struct rec_header h;
	u64 word;
	u32 line; /* 0 if not known */
	char text[]; /* the runtime, the function and the file, each with a NUL */
};

/* Whether a record that lies wholly in memory is consistent. Those of unknown types are. */
bool rec_is_valid(const struct rec_header *record);

#endif
