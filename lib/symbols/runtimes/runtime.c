// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/runtimes/runtime.h"

#define RUNTIME_ADDRESS(name) &name##_runtime,
/* The daemon keeps each frame, to store it again where a flight recorder drops the older part. */
#define MAX_NAMED_FRAMES 65536

static const struct runtime *const runtimes[] = { RUNTIMES(RUNTIME_ADDRESS) };

struct runtimes {
	struct runtime_host host;
	void *contexts[ARRAY_SIZE(runtimes)];
};

/* Completes the header of a record whose text is to follow at that offset, and sends it. */
static void send_with_text(struct runtime_host *host, const struct rec_header *head, size_t offset,
			   const GString *text)
{
	size_t size = REC_ROUND(offset + text->len + 1);
	g_autofree struct rec_header *record = g_malloc0(size);

	memcpy(record, head, offset);
	memcpy((char *)record + offset, text->str, text->len);
	record->size = size;
	host->output(host->output_context, record);
}

/* The word depends on nothing but the frame, so that the runs of one recording agree. */
u64 runtime_name_frame(struct runtime_host *host, const char *runtime, const char *function,
		       const char *file, u32 line)
{
	g_autoptr(GString) text = g_string_new(runtime);
	struct rec_frame frame = { { REC_FRAME }, .line = line };
	u64 hash = hash_mix(1, line);

	g_string_append(g_string_append_c(text, 0), function);
	g_string_append(g_string_append_c(text, 0), file);
	for (size_t i = 0; i < text->len; i++)
		hash = hash_mix(hash, text->str[i]);
	frame.word = STACK_NAMED_FRAME << 56 | hash >> 8;
	if (map_get(&host->named, frame.word))
		return frame.word;
	must(map_set(&host->named, frame.word, true));
	frame.h.flags = host->starts_afresh ? REC_FRAME_STARTS_AFRESH : 0;
	host->starts_afresh = false;
	send_with_text(host, (const void *)&frame, offsetof(struct rec_frame, text), text);
	return frame.word;
}

void runtime_warn(struct runtime_host *host, const char *format, ...)
{
	g_autoptr(GString) text = g_string_new(NULL);
	va_list arguments;

	va_start(arguments, format);
	g_string_vprintf(text, format, arguments);
	va_end(arguments);
	send_with_text(host, &(struct rec_header){ REC_WARNING }, sizeof(struct rec_header), text);
}

struct runtimes *runtimes_open(struct symbols *symbols, unwinder_output_fn *output, void *context)
{
	struct runtimes *all = g_new0(struct runtimes, 1);

	all->host = (struct runtime_host){ symbols, output, context };
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		all->contexts[i] = runtimes[i]->open(&all->host);
	return all;
}

void runtimes_close(struct runtimes *all)
{
	if (!all)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		runtimes[i]->close(all->contexts[i]);
	map_free(&all->host.named);
	g_free(all);
}

void runtimes_adopt_memory(struct runtimes *all, const struct rec_mmap *mapping, int fd)
{
	for (size_t i = 0; all && i < ARRAY_SIZE(runtimes); i++)
		if (runtimes[i]->adopt_memory &&
		    runtimes[i]->adopt_memory(all->contexts[i], mapping, fd))
			return;
	cleanup_close(&fd);
}

enum runtime_step runtimes_step(struct runtimes *all, struct user_stack *stack,
				struct machine *machine, bool is_return)
{
	enum runtime_step step = STEP_DECLINED;

	for (size_t i = 0; all && step == STEP_DECLINED && i < ARRAY_SIZE(runtimes); i++)
		if (runtimes[i]->step)
			step = runtimes[i]->step(all->contexts[i], stack, machine, is_return);
	return step;
}

void runtimes_amend(struct runtimes *all, struct user_stack *stack)
{
	for (size_t i = 0; all && i < ARRAY_SIZE(runtimes); i++)
		if (runtimes[i]->amend)
			runtimes[i]->amend(all->contexts[i], stack);
}

void runtimes_bound_memory(struct runtimes *all)
{
	if (!all || all->host.named.count < MAX_NAMED_FRAMES)
		return;
	map_free(&all->host.named);
	all->host.era++;
	all->host.starts_afresh = true;
}
