// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What tasks did: calls, sleeps, files, sockets and futexes. Each kind of row appears
 * under its task, and summed over all tasks in a section, which also says whose it mostly is.
 */
#include "render/trace/page.h"

#include "analysis/trace/locks.h"
#include "recording/ki/syscalls.h"

static void cells_times(struct row *row, const struct trace_tally *tally)
{
	cell_ns(row, "total_ns", "TOTAL", tally->total_ns);
	cell_mean(row, "mean_ns", "AVERAGE", tally->total_ns, tally->count);
	cell_ns(row, "max_ns", "LONGEST", tally->max_ns);
}

void fill_syscall(struct row *row, const void *item)
{
	const struct trace_tally *calls = item;
	u64 waited = calls->call.runq_ns + calls->call.sleep_ns + calls->call.unknown_ns;
	bool split = page_traced(row, KI_SCHED_SWITCH);
	char name[24];

	cell_id(row, "nr", NULL, calls->of.nr);
	cell_name(row, "name", "CALL", ki_syscall_name(name, calls->of.is32bit, calls->of.nr));
	cell_text(row, NULL, "ABI", calls->of.is32bit ? "i386" : NULL);
	cell_bool(row, "is32bit", NULL, calls->of.is32bit);
	cell_count(row, "count", "COUNT", calls->count);
	cell_rare_count(row, "errors", "ERRORS", calls->errors);
	cell_text(row, "error", "ERRNO", calls->errors ? ki_errno_name(calls->last_error) : NULL);
	cells_times(row, calls);
	cell_ns_if(row, "cpu_ns", "CPU", split, calls->total_ns - min(waited, calls->total_ns));
	cell_ns_if(row, "runq_ns", "QUEUE", split, calls->call.runq_ns);
	cell_ns_if(row, "sleep_ns", "SLEEP", split, calls->call.sleep_ns);
	cell_ns(row, "unknown_ns", NULL, split ? calls->call.unknown_ns : calls->total_ns);
	cell_bytes(row, "bytes", NULL, calls->call.bytes);
}

static void fill_syscall_total(struct row *row, const void *item)
{
	fill_syscall(row, item);
	cells_top_task(row, item);
}

static void section_syscalls(struct row *row)
{
	static const struct table table = {
		.key = "syscalls",
		.title = "System calls",
		.fill = fill_syscall_total,
		.sort = "total_ns",
		.text_rows = SECTION_ROWS,
	};

	page_tallies(row, &table, page_of(row)->result->totals[TALLY_SYSCALL]);
}

const struct trace_section syscalls_section = { "syscalls", section_syscalls };

void fill_wait(struct row *row, const void *item)
{
	const struct trace_tally *sleeps = item;

	cell_count(row, "count", "SLEEPS", sleeps->count);
	cells_times(row, sleeps);
	cell_rare_ns(row, "uninterruptible_ns", "BLOCKED", sleeps->wait.uninterruptible_ns);
	cell_count(row, "open_ended", NULL, sleeps->wait.open_ended);
	cell_rare_ns(row, "open_ended_ns", "OPEN-ENDED", sleeps->wait.open_ended_ns);
	cell_function(row, "IN", sleeps->of.stack, true);
	cell_stack(row, sleeps->of.stack);
}

static void fill_wait_total(struct row *row, const void *item)
{
	fill_wait(row, item);
	cells_top_task(row, item);
}

static void section_waits(struct row *row)
{
	static const struct table table = {
		.key = "waits",
		.title = "Waits: where tasks slept",
		.fill = fill_wait_total,
		.item_size = sizeof(struct trace_tally),
		.sort = "total_ns",
		.text_rows = STACK_ROWS,
	};

	page_stacks(row, &table, page_of(row)->result->totals[TALLY_WAIT], TRACE_MOST_FRAMES);
}

const struct trace_section waits_section = { "waits", section_waits, 1 << TALLY_WAIT };

static void cells_transfers(struct row *row, const struct trace_tally *calls)
{
	cells_io(row, &calls->io);
	cell_count(row, "calls", NULL, calls->count);
	cell_rare_count(row, "errors", "ERRORS", calls->errors);
	cell_ns(row, "total_ns", "TIME", calls->total_ns);
	cell_ns(row, "max_ns", "LONGEST", calls->max_ns);
}

void cells_file_name(struct row *row, const struct trace_file *file)
{
	bool has_inode = file && file->inode, has_fd = file && file->fd >= 0;
	char label[80] = "(too many to name)";

	if (has_inode)
		snprintf(label, sizeof(label), "(inode %llu on %s)", file->inode,
			 trace_dev_text(file->dev).text);
	else if (file)
		snprintf(label, sizeof(label), "(descriptor %d of process %d)", file->fd,
			 file->pid);
	cell_name(row, "path", "FILE", file && file->path ? file->path : label);
	cell_text(row, "dev", NULL, has_inode ? trace_dev_text(file->dev).text : NULL);
	cell_count_if(row, "inode", NULL, has_inode, has_inode ? file->inode : 0);
	cell_count_if(row, "fd", NULL, has_fd, has_fd ? file->fd : 0);
}

void fill_file(struct row *row, const void *item)
{
	const struct trace_tally *calls = item;

	cells_transfers(row, calls);
	cells_file_name(row, calls->of.file);
}

static void fill_file_total(struct row *row, const void *item)
{
	const struct trace_tally *calls = item;

	cells_transfers(row, calls);
	cells_top_task(row, calls);
	cells_file_name(row, calls->of.file);
}

static void section_files(struct row *row)
{
	static const struct table table = {
		.key = "files",
		.title = "Files and pipes",
		.fill = fill_file_total,
		.sort = "total_ns",
		.text_rows = SECTION_ROWS,
	};

	page_tallies(row, &table, page_of(row)->result->totals[TALLY_FILE]);
}

const struct trace_section files_section = { "files", section_files };

void fill_socket(struct row *row, const void *item)
{
	const struct trace_tally *calls = item;

	cell_name(row, "protocol", "", calls->of.file->protocol);
	cell_name(row, "local", "LOCAL", calls->of.file->local);
	cell_name(row, "remote", "REMOTE", calls->of.file->remote);
	cells_transfers(row, calls);
}

static void fill_socket_total(struct row *row, const void *item)
{
	fill_socket(row, item);
	cells_top_task(row, item);
}

static void section_sockets(struct row *row)
{
	static const struct table table = {
		.key = "sockets",
		.title = "Sockets",
		.fill = fill_socket_total,
		.sort = "total_ns",
		.text_rows = SECTION_ROWS,
	};

	page_tallies(row, &table, page_of(row)->result->totals[TALLY_SOCKET]);
}

const struct trace_section sockets_section = { "sockets", section_sockets };

void fill_futex(struct row *row, const void *item)
{
	const struct trace_tally *calls = item;
	const struct trace_futex *futex = calls->of.futex;

	cell_hex(row, "address", "ADDRESS", futex ? futex->address : 0);
	cell_count_if(row, "pid", "PID", futex && futex->pid, futex ? futex->pid : 0);
	cell_count(row, "waits", "WAITS", calls->count);
	cells_times(row, calls);
	cell_rare_count(row, "timeouts", "TIMEOUTS", calls->errors);
	cell_count(row, "retries", NULL, calls->lock.retries);
	cell_count(row, "wakes", "WAKES", calls->lock.wakes);
	cell_count(row, "woken", "WOKEN", calls->lock.woken);
}

static void fill_futex_total(struct row *row, const void *item)
{
	const struct trace_tally *calls = item;
	g_autofree char *symbol =
		row_wants(row, "symbol") ? futex_symbol(page_of(row)->report, calls) : NULL;

	fill_futex(row, calls);
	cell_text(row, "symbol", "SYMBOL", symbol);
	cell_count(row, "tasks", "TASKS", calls->tasks);
	cell_count(row, "contenders", NULL, calls->lock.contenders);
	cells_top_task(row, calls);
	cell_stack(row, calls->of.futex ? calls->of.futex->stack : NULL);
}

static void section_futexes(struct row *row)
{
	static const struct table table = {
		.key = "futexes",
		.title = "Futexes",
		.fill = fill_futex_total,
		.sort = "total_ns",
		.text_rows = STACK_ROWS,
	};

	page_tallies(row, &table, page_of(row)->result->totals[TALLY_FUTEX]);
}

const struct trace_section futexes_section = { "futexes", section_futexes, 1 << TALLY_FUTEX,
					       .is_minor = true };
