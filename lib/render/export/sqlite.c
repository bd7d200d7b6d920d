// SPDX-License-Identifier: GPL-2.0-or-later
/* A SQLite database, for the question that no report covers. Rows are written as they are read. */
#include <sqlite3.h>
#include <stdint.h>

#include "base/must.h"
#include "base/text.h"
#include "recording/ki/syscalls.h"
#include "render/export/embed.h"
#include "render/export/pass.h"

EMBED(sqlite_schema, EMBEDDED("lib/render/export/sqlite.sql"));

/* In place of a number that is not known. */
#define SQL_NULL INT64_MIN

enum table_id {
	RECORDING,
	WARNINGS,
	TASKS,
	FRAMES,
	SAMPLES,
	INTERVALS,
	SYSCALLS,
	DISK_REQUESTS,
	REQUESTS,
	TABLES
};

/* A letter for each column: i for a number, and t for text. */
static const struct {
	const char *name, *columns;
} tables[TABLES] = {
	[RECORDING] = { "recording", "tttiiiitiiii" },
	[WARNINGS] = { "warnings", "t" },
	[TASKS] = { "tasks", "iitt" },
	[FRAMES] = { "frames", "iitti" },
	[SAMPLES] = { "samples", "iiitiii" },
	[INTERVALS] = { "intervals", "iiittiiii" },
	[SYSCALLS] = { "syscalls", "iiiti" },
	[DISK_REQUESTS] = { "disk_requests", "iiiittii" },
	[REQUESTS] = { "requests", "iiit" },
};

union value {
	s64 number;
	const char *text; /* may be NULL */
};

struct database {
	struct pass pass;
	struct symbols *symbols;
	sqlite3 *sqlite;
	sqlite3_stmt *inserts[TABLES];
	int status; /* the first failure */
	struct map stack_ids; /* by the hash of the functions */
	struct map traced_stack_ids;
};

static void note_status(struct database *db, int status)
{
	if (db->status == SQLITE_OK && status != SQLITE_DONE)
		db->status = status;
}

static void insert_row(struct database *db, enum table_id table, const union value *values)
{
	sqlite3_stmt *statement = db->inserts[table];

	if (db->status != SQLITE_OK)
		return;
	for (int i = 0; tables[table].columns[i]; i++) {
		bool is_text = tables[table].columns[i] == 't';

		if (is_text ? !values[i].text : values[i].number == SQL_NULL)
			sqlite3_bind_null(statement, i + 1);
		else if (!is_text)
			sqlite3_bind_int64(statement, i + 1, values[i].number);
		else if (g_utf8_validate(values[i].text, -1, NULL))
			sqlite3_bind_text(statement, i + 1, values[i].text, -1, SQLITE_STATIC);
		else
			sqlite3_bind_text(statement, i + 1, text_utf8(values[i].text), -1, free);
	}
	note_status(db, sqlite3_step(statement));
	sqlite3_reset(statement);
}

#define insert(db, table, ...) insert_row(db, table, (const union value[]){ __VA_ARGS__ })
#define NUMBER(value)             \
	{                         \
		.number = (value) \
	}
#define TEXT(value)             \
	{                       \
		.text = (value) \
	}

static s64 unless_negative(s32 id)
{
	return id < 0 ? SQL_NULL : id;
}

static s64 tid_of(struct database *db, const struct trace_task *task)
{
	return task ? pass_thread(&db->pass, task)->tid : SQL_NULL;
}

/* Stacks are told apart by their functions, so that GROUP BY stack_id does what users expect. */
static s64 stack_id(struct database *db, const struct call_stack *calls)
{
	u64 key = hash_mix(1, calls->truncated);
	s64 id;

	if (!calls->depth)
		return SQL_NULL;
	for (u32 i = 0; i < calls->depth; i++)
		key = hash_mix(key, calls->frames[i]->symbol->id);
	if (map_get(&db->stack_ids, key))
		return map_get(&db->stack_ids, key);
	id = db->stack_ids.count + 1;
	must(map_set(&db->stack_ids, key, id));
	for (u32 i = 0; i < calls->depth; i++) {
		const struct symbol *symbol = calls->frames[i]->symbol;

		insert(db, FRAMES, NUMBER(id), NUMBER(i), TEXT(symbol->name),
		       TEXT(symbol->image->path), NUMBER(image_is_kernel(symbol->image)));
	}
	if (calls->truncated)
		insert(db, FRAMES, NUMBER(id), NUMBER(calls->depth), TEXT(CALL_STACK_TRUNCATED),
		       TEXT(NULL), NUMBER(0));
	return id;
}

static s64 traced_stack_id(struct database *db, const struct trace_stack *stack)
{
	const struct location *room[TRACE_MOST_FRAMES];
	struct call_stack calls;

	if (!stack)
		return SQL_NULL;
	if (!map_get(&db->traced_stack_ids, stack->id)) {
		calls = trace_stack_resolve(db->symbols, stack, room);
		must(map_set(&db->traced_stack_ids, stack->id, stack_id(db, &calls)));
	}
	return map_get(&db->traced_stack_ids, stack->id);
}

static void put_sample(void *context, const struct profile_sample *sample)
{
	const struct profile_stack *stack = &sample->stack;
	struct database *db = context;

	insert(db, SAMPLES, NUMBER(sample->time ? (s64)sample->time : SQL_NULL),
	       NUMBER((s32)stack->task->tid), NUMBER(unless_negative(stack->cpu)),
	       TEXT(db->pass.export->profile->events.items[stack->event].name),
	       NUMBER(stack->weight), NUMBER(stack_id(db, &stack->calls)), NUMBER(stack->samples));
}

static void put_interval(void *context, const struct trace_interval *interval)
{
	bool is_wait = interval->state == TRACE_RUNQ || interval->state == TRACE_SLEEP;
	struct database *db = context;

	insert(db, INTERVALS, NUMBER(interval->task->tid), NUMBER(interval->start),
	       NUMBER(interval->end - interval->start), TEXT(trace_state_names[interval->state]),
	       TEXT(trace_cause_names[interval->cause]),
	       NUMBER(tid_of(db, interval->cause == CAUSE_TASK ? interval->waker : NULL)),
	       NUMBER(traced_stack_id(db, is_wait ? interval->stack : NULL)),
	       NUMBER(unless_negative(interval->cpu)),
	       NUMBER(tid_of(db, interval->state == TRACE_RUNQ ? interval->rival : NULL)));
}

static void put_call(void *context, const struct trace_call *call)
{
	char name[24];

	insert(context, SYSCALLS, NUMBER(call->task->tid), NUMBER(call->start),
	       NUMBER(call->end - call->start),
	       TEXT(ki_syscall_name(name, call->is32bit, call->nr)), NUMBER(call->ret));
}

static void put_io(void *context, const struct trace_io *io)
{
	struct figure dev = trace_dev_text(io->dev);

	insert(context, DISK_REQUESTS, NUMBER(tid_of(context, io->task)),
	       NUMBER(io->issued ? (s64)io->issued : SQL_NULL),
	       NUMBER(io->issued ? (s64)(io->completed - io->issued) : SQL_NULL),
	       NUMBER(io->queued && io->issued ? (s64)(io->issued - io->queued) : SQL_NULL),
	       TEXT(dev.text), TEXT(trace_op_names[io->op]), NUMBER(io->sector), NUMBER(io->bytes));
}

static void put_request(void *context, const struct endpoint *endpoint,
			const struct request *request)
{
	insert(context, REQUESTS, NUMBER(request->task->tid), NUMBER(request->start),
	       NUMBER(request->ns), TEXT(endpoint->name));
}

static void put_recording(struct database *db)
{
	struct input *input = db->pass.export->profile->input;
	const struct trace_result *result = db->pass.report ? db->pass.report->result : NULL;
	const struct manifest *manifest = &input->recording.manifest;
	u64 start = result		 ? result->start :
		    manifest->runs.count ? manifest->runs.items[0].start :
					   0;
	const struct trust *trust = input_trust(input);
	g_autofree char *command = export_command(input);
	struct trust_flaw flaw = trust_worst(trust);

	insert(db, RECORDING, TEXT(input->host), TEXT(command), TEXT(trust->filter), NUMBER(start),
	       NUMBER((s64)recording_wall_time(&input->recording, start) ?: SQL_NULL),
	       NUMBER(result ? trace_span(result) : input_duration_ns(input)),
	       NUMBER(!trust->incomplete), TEXT(*flaw.text ? flaw.text : NULL),
	       NUMBER(trust->lost_samples), NUMBER(trust->lost_records),
	       NUMBER(trust->inferred_lost), NUMBER(trust->unseen_cpu_ns));
	for (size_t i = 0; i < trust->warnings.count; i++)
		insert(db, WARNINGS, TEXT(trust->warnings.items[i]));
	for (size_t i = 0; i < db->pass.threads.count; i++) {
		const struct pass_thread *thread = &db->pass.threads.items[i];
		const struct trace_task *traced = thread->traced;

		insert(db, TASKS, NUMBER(thread->tid),
		       NUMBER(traced && traced->pid ? traced->pid : thread->pid),
		       TEXT(thread->comm), TEXT(traced ? traced->cgroup : NULL));
	}
}

static void execute(struct database *db, const char *sql)
{
	if (db->status == SQLITE_OK)
		note_status(db, sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL));
}

/* The file gets its name only when it is whole, so it needs no journal. */
static void create(struct database *db, const char *path)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);

	db->status = sqlite3_open_v2(absolute, &db->sqlite,
				     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
	execute(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
	execute(db, sqlite_schema);
	for (int i = 0; i < TABLES && db->status == SQLITE_OK; i++) {
		g_autoptr(GString) sql = g_string_new(NULL);

		g_string_printf(sql, "INSERT INTO %s VALUES (?", tables[i].name);
		for (const char *column = tables[i].columns + 1; *column; column++)
			g_string_append(sql, ", ?");
		g_string_append(sql, ")");
		db->status = sqlite3_prepare_v2(db->sqlite, sql->str, -1, &db->inserts[i], NULL);
	}
}

int export_sqlite(const struct export *export, struct err *err)
{
	struct database db = {
		.pass = { export,
			  { .interval = put_interval,
			    .io = put_io,
			    .call = put_call,
			    .scanned = put_sample,
			    .context = &db },
			  put_request },
		.symbols = export->profile->input->symbols,
	};
	int ret;

	if (!export->path)
		return fail(
			err, -EINVAL,
			"a database is a regular file in a folder that you can write; name one with -o");
	create(&db, export->path);
	ret = pass_run(&db.pass, err);
	if (!ret)
		put_recording(&db);
	execute(&db, "CREATE INDEX intervals_by_task ON intervals (tid, start_ns);"
		     "CREATE INDEX samples_by_task ON samples (tid, time_ns); COMMIT");
	if (!ret && db.status != SQLITE_OK)
		ret = fail(
			err, -EIO,
			"cannot write the database: %s; free some space, or narrow it with --from and --to",
			sqlite3_errstr(db.status));
	for (int i = 0; i < TABLES; i++)
		sqlite3_finalize(db.inserts[i]);
	sqlite3_close(db.sqlite);
	pass_free(&db.pass);
	map_free(&db.stack_ids);
	map_free(&db.traced_stack_ids);
	return ret;
}
