// SPDX-License-Identifier: GPL-2.0-or-later
/* The code that processes made as they ran, which is in no binary. */
#include "symbols/resolver.h"
#include "symbols/search.h"

#define MAX_FORKS 64

/* Runtimes that name their compiled code only if they are asked, known by a function they export.
 */
static const struct {
	const char *function;
	const char *name;
	const char *remedy;
	bool is_unwound; /* with -g only the stacks that frame pointers gave lack its names */
} runtimes[] = {
	{ "_ZN4node5StartEiPPc", "Node.js",
	  "start node with --perf-prof --interpreted-frames-native-stack" },
	{ "JNI_CreateJavaVM", "Java",
	  "record with operf -g, or run `jcmd PID Compiler.perfmap` and report again", true },
};

struct process_code *symbols_process(struct symbols *symbols, u32 pid)
{
	struct process_code *process = map_get_pointer(&symbols->processes, pid);

	if (!process) {
		process = g_new0(struct process_code, 1);
		process->pid = pid;
		process->jitdump_fd = -1;
		must(map_set_pointer(&symbols->processes, pid, process));
		sources_open_process(&process->sources, symbols, pid);
	}
	return process;
}

void process_code_free(struct process_code *process)
{
	sources_close(&process->sources);
	array_free(&process->names);
	array_free(&process->changes);
	cleanup_close(&process->jitdump_fd);
	g_free(process);
}

static int by_value(const void *left, const void *right)
{
	return compare(*(const u64 *)left, *(const u64 *)right);
}

static struct process_code *with_names(struct symbols *symbols, u32 pid)
{
	struct process_code *process = symbols_process(symbols, pid);
	const name_table *names = &process->names;

	if (process->names_read)
		return process;
	process->names_read = true;
	sources_read_names(&process->sources, &process->names);
	for (size_t i = 0; i < names->count; i++)
		if (names->items[i].timing == NAME_TIMED && names_overlap(names, i))
			*array_push(&process->changes) = names->items[i].since;
	array_sort(&process->changes, by_value);
	return process;
}

u64 symbols_next_change(struct symbols *symbols, u32 pid, u64 time)
{
	const struct process_code *process = with_names(symbols, pid);
	size_t past = array_count_up_to(&process->changes, time);
	u64 next = history_next_change(symbols->history, pid, time);

	return past < process->changes.count ? min(next, process->changes.items[past]) : next;
}

struct name *symbols_find_jit_name(struct symbols *symbols, u32 pid, u64 time, u64 address,
				   struct process_code **owner)
{
	enum unresolved ignored;

	/* A forked child runs the code that its parent had by then, and that the parent named. */
	for (int i = 0; i < MAX_FORKS; i++) {
		struct name *name;

		*owner = with_names(symbols, pid);
		name = names_find(&(*owner)->names, address, time);
		if (name)
			return name;
		if (!history_parent(symbols->history, &pid, &time) ||
		    !history_find(symbols->history, pid, time, address, &ignored))
			break;
	}
	return NULL;
}

void process_check_name(struct symbols *symbols, struct process_code *process,
			const struct name *name, u64 address)
{
	const struct name *rival = process->told_of_reuse || name->timing == NAME_TIMED ?
					   NULL :
					   names_find_rival(&process->names, address, name);

	if (name->timing == NAME_LATE)
		symbols_warn(
			symbols,
			"/tmp/perf-%u.map was written after the recording, so its names are wrong for any code that was replaced in between",
			process->pid);
	if (!rival)
		return;
	process->told_of_reuse = true;
	symbols_warn(
		symbols,
		"some JIT names of process %u are ambiguous: its map has no times, and lists both \"%s\" and \"%s\" at one address, where the later gets all the samples; have the runtime write a jitdump",
		process->pid, rival->text, name->text);
}

static void suggest_flag(const struct image *image, void *context)
{
	struct image_state *state = state_of(image);
	struct symbols *symbols = context;
	struct address_range ignored;
	const struct binary *code;

	if (image->kind != IMAGE_FILE || state->runtime_checked)
		return;
	state->runtime_checked = true;
	code = image_file_if_unchanged(symbols, image);
	for (size_t i = 0; code && i < ARRAY_SIZE(runtimes); i++)
		if (!(runtimes[i].is_unwound && symbols->named_frames.count) &&
		    binary_exported(code, runtimes[i].function, &ignored))
			symbols_warn(symbols, "the code that %s compiled has no names; %s",
				     runtimes[i].name, runtimes[i].remedy);
}

void process_explain_unnamed(struct symbols *symbols, u32 pid, u64 time)
{
	struct process_code *process = with_names(symbols, pid);

	if (process->names.count || process->explained)
		return;
	process->explained = true;
	history_for_each_image(symbols->history, pid, time, suggest_flag, symbols);
}
