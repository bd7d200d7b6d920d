// SPDX-License-Identifier: GPL-2.0-or-later
/* Names the CPython frames that come with a sample, and puts them in place of the evaluator's. */
#include "symbols/runtimes/python.h"

#include <opki/python.h>

#include "recording/sample.h"
#include "symbols/runtimes/runtime.h"

#define MAX_CODE_BYTES (32 << 20)
#define MIN_MISSES 200
#define HITS_FOR_A_MISS 20
#define UNKNOWN_FUNCTION "[unknown Python function]"

struct code {
	char *name, *file;
	u32 first_line;
	u32 lines_size;
	u8 lines[];
};

/* The frames that one C call of the evaluator runs: frames[first] up to frames[end]. */
struct activation {
	u32 first, end;
	u64 anchor; /* 0 if not known */
};

struct python {
	struct runtime_host *host;
	struct map evaluators; /* a struct python_evaluator by the id of any image */
	struct map codes; /* by python_frame.code */
	size_t code_bytes;
	struct map words; /* by era, code and position */
	u64 hits, misses; /* samples with and without frames, of those in the evaluator */
	/* The sample at hand. */
	u64 frames[PYTHON_MAX_FRAMES];
	struct activation activations[PYTHON_MAX_FRAMES];
	u32 frame_count, activation_count;
	struct user_stack native;
};

static void *open_python(struct runtime_host *host)
{
	struct python *python = g_new0(struct python, 1);

	python->host = host;
	return python;
}

static void free_code(struct code *code)
{
	if (!code)
		return;
	g_free(code->name);
	g_free(code->file);
	g_free(code);
}

static void drop_codes(struct python *python)
{
	map_for_each(&python->codes, slot)
		free_code(slot->pointer);
	map_free(&python->codes);
	python->code_bytes = 0;
}

static void close_python(void *context)
{
	struct python *python = context;

	drop_codes(python);
	map_for_each(&python->evaluators, slot)
		g_free(slot->pointer);
	map_free(&python->evaluators);
	map_free(&python->words);
	g_free(python);
}

/* CPython keeps a text with one, two or four bytes for each character. */
static char *take_text(struct cursor *cursor, u32 size, u32 width, u32 most)
{
	struct bytes bytes = { cursor_take(cursor, size), size };
	GString *text = g_string_new(NULL);

	for (u32 at = 0; bytes.data && width && width <= sizeof(gunichar) && at < size;
	     at += width) {
		gunichar character = bytes_number(bytes, at, width);

		g_string_append_unichar(
			text, character && g_unichar_validate(character) ? character : 0xfffd);
	}
	if (size >= most)
		g_string_append(text, "...");
	return g_string_free(text, false);
}

static void learn_code(struct python *python, u64 key, struct bytes bytes)
{
	struct code *known = map_get_pointer(&python->codes, key), *code;
	struct cursor cursor = cursor_at(bytes, 0);
	const u8 *head = cursor_take(&cursor, sizeof(struct python_code)), *lines;
	struct python_code sent;

	if (!head)
		return;
	memcpy(&sent, head, sizeof(sent));
	/* A crowded sample has the names without the lines. */
	if (known && known->lines_size >= sent.lines_size)
		return;
	code = g_malloc(sizeof(*code) + sent.lines_size);
	code->name = take_text(&cursor, sent.name_size, sent.name_width, PYTHON_MAX_NAME);
	code->file = take_text(&cursor, sent.file_size, sent.file_width, PYTHON_MAX_FILE);
	code->first_line = sent.first_line;
	lines = cursor_take(&cursor, sent.lines_size);
	code->lines_size = lines ? sent.lines_size : 0;
	if (lines)
		memcpy(code->lines, lines, sent.lines_size);
	free_code(known);
	must(map_set_pointer(&python->codes, key, code));
	python->code_bytes += sizeof(*code) + bytes.size;
}

/* Returns 0 for a frame that Python itself would not show. */
static u64 name_frame(struct python *python, u8 minor, const struct python_frame *frame)
{
	u64 key = hash_mix(hash_mix(frame->code, frame->position), python->host->era);
	u64 word = map_get(&python->words, key);
	const struct code *code = word ? NULL : map_get_pointer(&python->codes, frame->code);
	u32 line = 0;

	if (word)
		return word;
	if (!code || !*code->name)
		return runtime_name_frame(python->host, "python", UNKNOWN_FUNCTION, "", 0);
	/* From 3.13, such a frame checks what a constructor returns. */
	if (!strcmp(code->file, "__init__"))
		return 0;
	if (code->lines_size)
		line = python_find_line(minor, (struct bytes){ code->lines, code->lines_size },
					code->first_line, frame->position);
	word = runtime_name_frame(python->host, "python", code->name, code->file, line);
	if (code->lines_size)
		map_remember(&python->words, key, word);
	return word;
}

static void end_activation(struct python *python, u64 anchor)
{
	u32 count = python->activation_count++;

	python->activations[count] =
		(struct activation){ count ? python->activations[count - 1].end : 0,
				     python->frame_count, anchor };
}

static void read_frames(struct python *python, const struct python_stack *stack, struct bytes items)
{
	struct cursor cursor = cursor_at(items, 0);

	python->frame_count = python->activation_count = 0;
	for (u32 i = 0; i < PYTHON_MAX_FRAMES && cursor.rest.size >= sizeof(struct python_frame);
	     i++) {
		struct python_frame frame;
		const u8 *code;
		u64 word;

		memcpy(&frame, cursor_take(&cursor, sizeof(frame)), sizeof(frame));
		code = cursor_take(&cursor, frame.code_size);
		if (cursor.failed)
			break;
		if (frame.code_size)
			learn_code(python, frame.code, (struct bytes){ code, frame.code_size });
		word = frame.code ? name_frame(python, stack->minor, &frame) : 0;
		if (word)
			python->frames[python->frame_count++] = word;
		if (frame.anchor || stack->minor < 11 || !cursor.rest.size)
			end_activation(python, frame.anchor);
	}
}

static bool is_evaluator(struct python *python, const struct user_frame *frame)
{
	struct python_evaluator *found;

	if (!frame->image)
		return false;
	found = map_get_pointer(&python->evaluators, frame->image->id);
	if (!found) {
		found = g_new(struct python_evaluator, 1);
		*found = python_find_evaluator(
			image_file(python->host->symbols, frame->image, FILE_CODE));
		must(map_set_pointer(&python->evaluators, frame->image->id, found));
	}
	return frame->offset - found->hot.start < found->hot.size ||
	       frame->offset - found->cold.start < found->cold.size;
}

static bool runs_in(struct python *python, const struct activation *activation, u32 index)
{
	const struct user_frame *frame = &python->native.frames[index];

	if (activation->anchor && index + 1 < python->native.count && frame[1].sp)
		return activation->anchor < frame[1].sp;
	return is_evaluator(python, frame);
}

/*
 * Before 3.11 nothing ties a frame to the C stack, so calls of the evaluator are counted. The
 * innermost may not have its frame yet. Returns how many there are to spare.
 */
static s32 count_spare_evaluators(struct python *python)
{
	s32 count = -python->activation_count;

	for (u32 i = 0; i < python->native.count; i++)
		count += is_evaluator(python, &python->native.frames[i]);
	return count;
}

static void add_frames(struct python *python, struct user_stack *stack, u32 first, u32 end)
{
	for (u32 i = first; i < end; i++)
		stack->is_cut |= !user_stack_add(stack, (struct user_frame){ python->frames[i] });
}

static void merge(struct python *python, struct user_stack *stack, const struct python_stack *head)
{
	const struct activation *next = python->activations, *end = next + python->activation_count;
	const struct user_stack *native = &python->native;
	s32 spare = head->minor < 11 && !head->is_cut && !stack->is_cut ?
			    count_spare_evaluators(python) :
			    0;

	python->native.is_cut = stack->is_cut;
	stack->count = 0;
	for (u32 i = 0; i < native->count; i++) {
		u32 before = stack->count;

		if (next < end && runs_in(python, next, i) && spare-- <= 0) {
			const struct activation *last = min(next + max(-spare - 1, 0), end - 1);

			add_frames(python, stack, next->first, last->end);
			next = last + 1;
			spare = 0;
		}
		if (stack->count == before)
			stack->is_cut |= !user_stack_add(stack, native->frames[i]);
		/* The native frames beyond are not the callers of the last frame that was read. */
		if (next == end && head->is_cut) {
			stack->is_cut = true;
			return;
		}
	}
	if (native->is_cut && next < end)
		add_frames(python, stack, next->first, python->frame_count);
}

/* A process is sampled for a moment before it is known to be a Python, so a few misses are usual.
 */
static void note_miss(struct python *python, const struct user_stack *stack)
{
	for (u32 i = 0; i < stack->count; i++) {
		if (!is_evaluator(python, &stack->frames[i]))
			continue;
		if (++python->misses == MIN_MISSES + python->hits / HITS_FOR_A_MISS)
			runtime_warn(
				python->host,
				"in many samples Python's frames could not be read, so they have " PYTHON_EVALUATOR);
		return;
	}
}

static void amend(void *context, struct user_stack *stack)
{
	struct sample_section section = sample_section(stack->raw, SECTION_PYTHON);
	struct bytes bytes = { (const u8 *)section.words, section.count * sizeof(u64) };
	struct python *python = context;
	struct python_stack head;

	if (bytes.size < sizeof(head)) {
		note_miss(python, stack);
		return;
	}
	python->hits++;
	if (python->code_bytes > MAX_CODE_BYTES)
		drop_codes(python);
	memcpy(&head, bytes.data, sizeof(head));
	read_frames(python, &head, bytes_slice(bytes, sizeof(head), head.size));
	if (!python->frame_count || !python->activation_count)
		return;
	python->native.count = stack->count;
	memcpy(python->native.frames, stack->frames, stack->count * sizeof(*stack->frames));
	merge(python, stack, &head);
}

const struct runtime python_runtime = {
	.open = open_python,
	.close = close_python,
	.amend = amend,
};
