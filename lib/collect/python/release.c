// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/python/release.h"

#include <string.h>

#define OLDEST 8
#define NEWEST 14
#define FIRST_WITH_OFFSETS 13
#define OFFSETS_COOKIE "xdebugpy"

/* The words of _Py_DebugOffsets, with which _PyRuntime starts. */
enum {
	WORD_FREE_THREADED = 2,
	WORD_INTERPRETERS = 5,
	WORD_INTERPRETER_NEXT = 8,
	WORD_INTERPRETER_THREADS,
	OFFSET_WORDS
};

struct release {
	u32 interpreters; /* in _PyRuntime */
	struct python_layout layout;
};

#define HEAP_FRAMES(position)                                                                   \
	.interpreter_threads = 8, .thread_id = 176, .thread_frame = 24, .frame_previous = 24,   \
	.frame_code = 32, .frame_position = (position), .frame_size = 112, .code_name = 112,    \
	.code_qualified_name = 112, .code_file = 104, .code_lines = 120, .code_first_line = 40, \
	.code_size = 128, .ascii_text = 48, .wide_text = 72
#define INLINE_CODE(bytecode)                                                                 \
	.frame_position = 56, .code_name = 120, .code_qualified_name = 128, .code_file = 112, \
	.code_lines = 136, .code_size = 144, .code_bytecode = (bytecode)
#define SHIM_FRAMES(owner)                                                      \
	.frame_previous = 8, .frame_owner = (owner), .frame_size = (owner) + 1, \
	.code_first_line = 68, .ascii_text = 40, .wide_text = 56

/* From the headers of each release. An interpreter's own fields move within 3.13 and 3.14. */
static const struct release releases[NEWEST + 1] = {
	[8] = { 32, { HEAP_FRAMES(104) } },
	[9] = { 32, { HEAP_FRAMES(104) } },
	[10] = { 32, { HEAP_FRAMES(96) } },
	[11] = { 40,
		 { INLINE_CODE(184), .interpreter_threads = 16, .thread_id = 152,
		   .thread_frame = 56, .frame_previous = 48, .frame_code = 32, .frame_owner = 68,
		   .frame_size = 69, .code_first_line = 72, .ascii_text = 48, .wide_text = 72 } },
	[12] = { 40,
		 { INLINE_CODE(192), SHIM_FRAMES(70), .interpreter_threads = 72, .thread_id = 136,
		   .thread_frame = 56 } },
	[13] = { 0, { INLINE_CODE(200), SHIM_FRAMES(70), .thread_id = 152, .thread_frame = 72 } },
	[14] = { 0, { INLINE_CODE(208), SHIM_FRAMES(74), .thread_id = 152, .thread_frame = 72 } },
};

bool python_is_in(const struct exports *file)
{
	return exports_find(file, "Py_GetVersion") && exports_find(file, "PyCode_Type");
}

/* Before 3.11 no variable holds the version, but each release exports something new. */
static u32 read_minor(const struct exports *file)
{
	u64 address = exports_find(file, "Py_Version"), version = 0;

	if (address)
		return exports_read(file, address, &version, sizeof(version)) &&
				       version >> 24 == 3 ?
			       (u8)(version >> 16) :
			       0;
	if (exports_find(file, "PyIter_Send"))
		return 10;
	if (exports_find(file, "PyThreadState_GetFrame"))
		return 9;
	return exports_find(file, "PyConfig_InitPythonConfig") ? 8 : 0;
}

static bool read_offsets(const struct exports *file, u64 runtime, struct release *release)
{
	u64 words[OFFSET_WORDS];

	if (!exports_read(file, runtime, words, sizeof(words)) ||
	    memcmp(words, OFFSETS_COOKIE, sizeof(*words)) || words[WORD_FREE_THREADED])
		return false;
	release->interpreters = words[WORD_INTERPRETERS];
	release->layout.interpreter_next = words[WORD_INTERPRETER_NEXT];
	release->layout.interpreter_threads = words[WORD_INTERPRETER_THREADS];
	return true;
}

int python_describe(const struct exports *file, struct python_process *process, struct err *err)
{
	u64 runtime = exports_find(file, "_PyRuntime");
	u32 minor = read_minor(file);
	struct release release;

	if (!exports_are_64_bit(file))
		return fail(err, -EOPNOTSUPP, "it is a 32-bit build; use a 64-bit one");
	if (!runtime || minor < OLDEST || minor > NEWEST)
		return fail(err, -EOPNOTSUPP,
			    "its release is not known; use CPython 3.%d to 3.%d%s", OLDEST, NEWEST,
			    minor > NEWEST ? ", or start it with -X perf" : "");
	release = releases[minor];
	if (minor >= FIRST_WITH_OFFSETS && !read_offsets(file, runtime, &release))
		return fail(err, -EOPNOTSUPP,
			    "it is a free-threaded or unusual build; start it with -X perf");
	*process = (struct python_process){ runtime + release.interpreters,
					    exports_find(file, "PyCode_Type"),
					    .layout = release.layout };
	process->layout.minor = minor;
	process->layout.thread_next = sizeof(u64);
	return 0;
}
