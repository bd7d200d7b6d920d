// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds each request among a connection's transfers, and what it waited for. */
#include "analysis/trace/requests.h"

#include "analysis/trace/findings.h"
#include "analysis/trace/state.h"

/* After so many steps of work on a bucket, one more request is skipped for each one explained. */
#define STEPS_PER_SKIP 8192
/* A quiet connection's last request is closed well before the history forgets it. */
#define SWEEP_ENTRIES (HISTORY_SIZE / 4)
#define RECENT_SENDS 64
/* On this machine, a write ends within this time of its data's arrival. */
#define DELIVERY_NS (200 * NS_PER_US)
/* Linux delays an ACK by 40 ms or more, less a tick of its timer. */
#define DELAYED_ACK_NS (40 * NS_PER_MS)
#define LEAST_DELAYED_ACK_NS (30 * NS_PER_MS)

/* A task's wait for the answer to what it sent on a socket that it did not accept. */
struct backend_wait {
	u64 sent, arrival;
	const struct trace_task
		*sender; /* of the answer, or NULL if no traced task is known to be */
};

struct recent_send {
	u64 time;
	const struct trace_task *task;
	u32 bytes;
};

/* An accepted socket, with the request that is under way on it. */
struct connection {
	struct endpoint *endpoint;
	u64 age; /* the history's at the latest transfer */
	const struct trace_task *reader, *writer; /* no reader means no request */
	u64 reader_cursor, writer_cursor;
	u64 arrival, received, end;
	u64 loop_from, loop_until; /* between these, the writer served other connections */
	struct backend_wait backend;
	bool overlapped, by_uring, held;
};

/* A task's latest transfer on an accepted socket, and what it has heard from a back end since. */
struct server {
	u64 socket, time;
	bool received;
	struct backend_wait backend;
};

struct tracker {
	struct requests requests;
	const struct trace_history *history;
	struct map endpoints, connections;
	struct map sends; /* the time of the latest on each socket that was not accepted */
	ARRAY(struct server) servers; /* by task id */
	struct recent_send recent[RECENT_SENDS]; /* a ring, of sends on any socket */
	u64 nr_sends;
	u64 swept;
};

static struct endpoint *add_endpoint(struct tracker *tracker, u64 key, const char *kind,
				     const char *name)
{
	struct endpoint *endpoint = g_new0(struct endpoint, 1);

	endpoint->name = g_strconcat(kind, " ", name, NULL);
	must(map_set_pointer(&tracker->endpoints, key, endpoint));
	*array_push(&tracker->requests.endpoints) = endpoint;
	return endpoint;
}

static struct endpoint *endpoint_of(struct tracker *tracker, const struct trace_transfer *transfer)
{
	char address[KI_ADDRESS_TEXT_SIZE];
	struct ki_endpoint ends;
	u64 key;

	ki_transfer_endpoint(transfer->record, &ends);
	key = hash_bytes(0, &ends.local, sizeof(ends.local));
	return map_get_pointer(&tracker->endpoints, key) ?:
		       add_endpoint(tracker, key, ends.local.family == AF_UNIX ? "unix" : "tcp",
				    ki_address_format(address, &ends.local));
}

struct explanation {
	const struct trace_history *history;
	const struct connection *connection;
	struct blame *blame;
	double weight;
};

static struct history_walk writer_walk(const struct explanation *e, u64 from, u64 to)
{
	const struct connection *connection = e->connection;

	return (struct history_walk){ e->history, connection->writer, connection->writer_cursor,
				      from, to };
}

static void explain_writer(const struct explanation *e, u64 from, u64 to)
{
	u64 loop_from = CLAMP(e->connection->loop_from, from, to);
	u64 loop_until = CLAMP(e->connection->loop_until, loop_from, to);

	blame_add_walk(e->blame, writer_walk(e, from, loop_from), BLAME_OWN, e->weight);
	blame_add_walk(e->blame, writer_walk(e, loop_from, loop_until), BLAME_LOOP, e->weight);
	blame_add_walk(e->blame, writer_walk(e, loop_until, to), BLAME_OWN, e->weight);
}

/*
 * An event loop that has handed a request on goes back to its other connections, and its sleeps are
 * then mostly ended by them. Only the wakeup that let it answer says what this request waited for,
 * all the time since it was handed on. False if there was no such wait.
 */
static bool find_handed_wait(const struct explanation *e, struct history_piece *wait)
{
	const struct connection *connection = e->connection;
	const struct backend_wait *backend = &connection->backend;
	struct history_walk walk = writer_walk(e, connection->received, connection->end);
	struct history_piece piece;
	bool found = false;

	if (backend->sent)
		*wait = (struct history_piece){ connection->writer, backend->sent, backend->arrival,
						TRACE_SLEEP, CAUSE_NETWORK };
	if (backend->sent && backend->sender) {
		wait->waker = backend->sender;
		wait->cursor = trace_history_cursor(e->history, backend->sender);
		return true;
	}
	while (history_next(&walk, &piece)) {
		e->blame->steps++;
		if (piece.state != TRACE_SLEEP || piece.role != KI_ROLE_POLL)
			continue;
		if (!backend->sent) {
			*wait = found ? *wait : piece;
			wait->start = min(piece.start, connection->loop_from);
			found = true;
		} else if (piece.start <= backend->arrival && piece.end >= backend->arrival) {
			*wait = piece;
			wait->start = backend->sent;
			break;
		}
	}
	return found || backend->sent;
}

static void explain(const struct explanation *e)
{
	const struct connection *connection = e->connection;
	struct history_walk queued = { e->history, connection->reader, connection->reader_cursor,
				       connection->arrival, connection->received };
	struct history_piece wait;

	e->blame->episode++;
	blame_add_walk(e->blame, queued, BLAME_LOOP, e->weight);
	if (!connection->loop_until || connection->reader != connection->writer ||
	    !find_handed_wait(e, &wait)) {
		explain_writer(e, connection->received, connection->end);
		return;
	}
	explain_writer(e, connection->received, wait.start);
	explain_writer(e, wait.end, connection->end);
	blame_add_piece(e->blame, e->history, &wait, BLAME_OWN, e->weight);
}

static void note_if_slowest(struct endpoint *endpoint, const struct request *request)
{
	typeof(endpoint->slowest) *slowest = &endpoint->slowest;
	size_t place;

	if (slowest->count < REQUESTS_SLOWEST)
		array_push(slowest);
	else if (request->ns <= slowest->items[slowest->count - 1].ns)
		return;
	for (place = slowest->count - 1; place && slowest->items[place - 1].ns < request->ns;
	     place--)
		slowest->items[place] = slowest->items[place - 1];
	slowest->items[place] = *request;
}

/* Finds the process that has a majority of the requests, if one does. */
static void vote_for_server(struct endpoint *endpoint, const struct trace_task *task)
{
	if (!endpoint->server_votes)
		endpoint->server = task;
	endpoint->server_votes += endpoint->server->pid == task->pid ? 1 : -1;
}

static void post_request(struct tracker *tracker, const struct connection *connection)
{
	struct request request = { connection->arrival, connection->end - connection->arrival,
				   connection->writer };
	struct endpoint *endpoint = connection->endpoint;
	struct request_bucket **place = &endpoint->buckets[histogram_bucket(request.ns)], *bucket;

	histogram_add(&endpoint->durations, request.ns);
	endpoint->overlapped += connection->overlapped;
	endpoint->by_uring += connection->by_uring;
	note_if_slowest(endpoint, &request);
	vote_for_server(endpoint, connection->reader);
	if (tracker->requests.each)
		tracker->requests.each(tracker->requests.context, endpoint, &request);
	bucket = *place = *place ?: g_new0(struct request_bucket, 1);
	bucket->total_ns += request.ns;
	if (!bucket->example.task)
		bucket->example = request;
	if (!tracker->history || bucket->skipped++ < bucket->blame.steps / STEPS_PER_SKIP)
		return;
	explain(&(struct explanation){ tracker->history, connection, &bucket->blame,
				       (double)bucket->skipped });
	bucket->explained_weight += bucket->skipped;
	bucket->skipped = 0;
}

/* What was read and never answered is no request. */
static void close_request(struct tracker *tracker, struct connection *connection)
{
	if (connection->reader && connection->writer &&
	    (connection->reader->selected || connection->writer->selected))
		post_request(tracker, connection);
	connection->reader = connection->writer = NULL;
}

/* Closes and forgets the connections that have been quiet since that age, but for one that owes. */
static void sweep(struct tracker *tracker, u64 age)
{
	struct map kept = { 0 };

	map_for_each(&tracker->connections, slot) {
		struct connection *connection = slot->pointer;
		bool owes = connection->reader && !connection->writer && age != KI_FOREVER;

		if (connection->age >= age || owes) {
			must(map_set_pointer(&kept, slot->key, connection));
			continue;
		}
		close_request(tracker, connection);
		g_free(connection);
	}
	map_free(&tracker->connections);
	tracker->connections = kept;
}

static u64 age_of(const struct tracker *tracker)
{
	return tracker->history ? trace_history_age(tracker->history) : 0;
}

static u64 cursor_of(const struct tracker *tracker, const struct trace_task *task)
{
	return tracker->history ? trace_history_cursor(tracker->history, task) : 0;
}

static void take_receive(struct tracker *tracker, struct connection *connection,
			 const struct trace_transfer *transfer)
{
	u64 arrival = transfer->record->arrival;
	bool overlapped = connection->writer && arrival < connection->end;

	/* More of a request that has not been answered yet. */
	if (connection->reader && !connection->writer)
		return;
	close_request(tracker, connection);
	connection->reader = transfer->task;
	connection->reader_cursor = cursor_of(tracker, transfer->task);
	connection->received = transfer->time;
	connection->arrival = arrival ? min(arrival, transfer->time) : transfer->time;
	connection->loop_from = connection->loop_until = connection->backend.sent = 0;
	connection->overlapped = overlapped;
	connection->by_uring = transfer->by_uring;
}

static void take_send(struct tracker *tracker, struct connection *connection,
		      const struct server *server, const struct trace_transfer *transfer)
{
	if (!connection->reader)
		return;
	connection->writer = transfer->task;
	connection->writer_cursor = cursor_of(tracker, transfer->task);
	connection->end = max(transfer->time, connection->received);
	connection->held = transfer->record->flags & KI_SOCKET_HELD;
	/* After a read on another connection the task serves that one, and after a write it is
	 * free. */
	if (server->socket != transfer->record->socket && server->time > connection->received) {
		connection->loop_until = server->received ? connection->end : server->time;
		if (connection->reader != connection->writer)
			connection->loop_from = connection->received;
	}
	if (server->backend.sent >= connection->received &&
	    server->backend.arrival > server->backend.sent &&
	    server->backend.arrival <= connection->end)
		connection->backend = server->backend;
}

/* The trace does not show when a held answer left, only that it was before the client spoke. */
static void note_if_held(const struct connection *connection, const struct trace_transfer *receive)
{
	u64 heard = receive->record->arrival ?: receive->time;

	if (!connection->writer || !connection->held || !connection->writer->selected ||
	    heard < connection->end + LEAST_DELAYED_ACK_NS)
		return;
	connection->endpoint->held++;
	connection->endpoint->held_ns += min(heard - connection->end, DELAYED_ACK_NS);
}

/* Sockets do not name their peers, so the sender is the task that wrote as many bytes just then. */
static const struct trace_task *sender_of(const struct tracker *tracker,
					  const struct trace_transfer *receive)
{
	const struct ki_socket_transfer *record = receive->record;
	const struct trace_task *sender = NULL;

	for (u64 back = 1; back <= min(tracker->nr_sends, (u64)RECENT_SENDS); back++) {
		const struct recent_send *send =
			&tracker->recent[(tracker->nr_sends - back) % RECENT_SENDS];

		if (send->time + DELIVERY_NS < record->arrival)
			break;
		if (send->time - record->arrival < DELIVERY_NS && send->bytes == record->bytes &&
		    send->task != receive->task)
			sender = send->task;
	}
	return sender;
}

static void take_backend(struct tracker *tracker, struct server *server,
			 const struct trace_transfer *transfer)
{
	const struct ki_socket_transfer *record = transfer->record;

	if (record->flags & KI_SOCKET_SENT)
		map_remember(&tracker->sends, record->socket, transfer->time);
	else if (record->bytes && record->arrival)
		server->backend =
			(struct backend_wait){ map_get(&tracker->sends, record->socket),
					       record->arrival, sender_of(tracker, transfer) };
}

/* The task turns from the connection that it last served to another. */
static void turn_away(struct tracker *tracker, const struct server *server,
		      const struct trace_transfer *transfer)
{
	struct connection *last = map_get_pointer(&tracker->connections, server->socket);

	if (last && last->reader == transfer->task && !last->loop_from)
		last->loop_from = transfer->time;
}

static struct connection *connection_of(struct tracker *tracker,
					const struct trace_transfer *transfer)
{
	u64 socket = transfer->record->socket;
	struct connection *connection = map_get_pointer(&tracker->connections, socket);

	if (!connection) {
		connection = g_new0(struct connection, 1);
		connection->endpoint = endpoint_of(tracker, transfer);
		must(map_set_pointer(&tracker->connections, socket, connection));
	}
	connection->age = age_of(tracker);
	/* The lost records may have ended this request, and begun another. */
	if (connection->reader && transfer->blind_until > connection->received) {
		connection->endpoint->unknown++;
		connection->reader = connection->writer = NULL;
	}
	return connection;
}

static void take_transfer(void *context, const struct trace_transfer *transfer)
{
	const struct ki_socket_transfer *record = transfer->record;
	bool sent = record->flags & KI_SOCKET_SENT;
	struct tracker *tracker = context;
	struct connection *connection;
	struct server *server;

	while (tracker->servers.count <= transfer->task->id)
		array_push(&tracker->servers);
	server = &tracker->servers.items[transfer->task->id];
	if (sent)
		tracker->recent[tracker->nr_sends++ % RECENT_SENDS] =
			(struct recent_send){ transfer->time, transfer->task, record->bytes };
	if (!(record->flags & KI_SOCKET_ACCEPTED)) {
		take_backend(tracker, server, transfer);
		return;
	}
	if (server->socket != record->socket)
		turn_away(tracker, server, transfer);
	connection = connection_of(tracker, transfer);
	if (!sent)
		note_if_held(connection, transfer);
	if (sent) {
		take_send(tracker, connection, server, transfer);
	} else if (record->bytes) {
		take_receive(tracker, connection, transfer);
	} else if (connection->writer || !connection->reader) {
		/* A client may also shut its side down before it has had its answer. */
		close_request(tracker, connection);
		map_remove(&tracker->connections, record->socket);
		g_free(connection);
	}
	*server = (struct server){ record->socket, transfer->time, !sent && record->bytes };
}

/* With a span, each task stands for a connection. */
static void take_probe_call(void *context, const struct trace_probe_call *call)
{
	struct tracker *tracker = context;
	const struct request_span *span = &tracker->requests.span;
	struct connection *connection = map_get_pointer(&tracker->connections, call->task->id);

	if (call->flags || (call->probe != span->first && call->probe != span->last))
		return;
	if (!connection) {
		connection = g_new0(struct connection, 1);
		connection->endpoint = map_get_pointer(&tracker->endpoints, 0) ?:
					       add_endpoint(tracker, 0, "span", span->name);
		must(map_set_pointer(&tracker->connections, call->task->id, connection));
	}
	connection->age = age_of(tracker);
	if (call->probe == span->first) {
		close_request(tracker, connection);
		connection->reader = call->task;
		connection->arrival = connection->received = call->start;
	}
	if (call->probe == span->last && connection->reader && !connection->writer) {
		connection->writer = call->task;
		connection->writer_cursor = cursor_of(tracker, call->task);
		connection->end = call->end;
	}
}

static void take_interval(void *context, const struct trace_interval *interval)
{
	struct tracker *tracker = context;

	if (age_of(tracker) - tracker->swept < SWEEP_ENTRIES)
		return;
	sweep(tracker, tracker->swept);
	tracker->swept = age_of(tracker);
}

struct requests *requests_new(const struct trace_history *history)
{
	struct tracker *tracker = g_new0(struct tracker, 1);

	tracker->history = history;
	return &tracker->requests;
}

struct trace_observer requests_observer(struct requests *requests)
{
	struct tracker *tracker = container_of(requests, struct tracker, requests);

	return (struct trace_observer){
		.interval = tracker->history ? take_interval : NULL,
		.transfer = requests->span.name ? NULL : take_transfer,
		.probe_call = requests->span.name ? take_probe_call : NULL,
		.context = tracker,
	};
}

static void endpoint_free(struct endpoint *endpoint)
{
	for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
		if (endpoint->buckets[i])
			blame_free(&endpoint->buckets[i]->blame);
		g_free(endpoint->buckets[i]);
	}
	array_free(&endpoint->slowest);
	array_free(&endpoint->causes);
	g_free(endpoint->name);
	g_free(endpoint);
}

void requests_finish(struct requests *requests, struct trace_report *report)
{
	size_t kept = 0;

	sweep(container_of(requests, struct tracker, requests), KI_FOREVER);
	for (size_t i = 0; i < requests->endpoints.count; i++) {
		struct endpoint *endpoint = requests->endpoints.items[i];

		if (!endpoint->durations.count)
			continue;
		endpoint_explain(endpoint, report);
		requests->endpoints.items[kept++] = endpoint;
	}
	requests->endpoints.count = kept;
}

void requests_free(struct requests *requests)
{
	struct tracker *tracker;

	if (!requests)
		return;
	tracker = container_of(requests, struct tracker, requests);
	map_for_each(&tracker->connections, slot)
		g_free(slot->pointer);
	map_for_each(&tracker->endpoints, slot)
		endpoint_free(slot->pointer);
	map_free(&tracker->connections);
	map_free(&tracker->endpoints);
	map_free(&tracker->sends);
	array_free(&tracker->servers);
	array_free(&requests->endpoints);
	g_free(tracker);
}

bool input_has_requests(const struct input *input)
{
	const struct recording *recording = &input->recording;

	if (!recording->manifest.trace_types)
		return recording->trace.own.count;
	return recording->manifest.trace_types & KI_BIT(KI_SOCKET_TRANSFER);
}

char *request_command(const struct request *request)
{
	u64 end = request->start + request->ns;

	return say("why --tid=%d " WINDOW_FORMAT, request->task->tid,
		   WINDOW_VALUES(request->start, end));
}
