// SPDX-License-Identifier: GPL-2.0-or-later
/* Requests, stalls and the critical path, on small traces whose answers are exact. */
#include <netinet/in.h>

#include "analysis/trace/critical_path.h"
#include "analysis/trace/requests.h"
#include "analysis/trace/stalls.h"
#include "tests/unit/analysis/trace-script.h"

#define SERVER 10
#define OTHER 11

static struct trace_history *history;
static struct requests *requests;

static void transfer(struct ki_at when, u64 socket, u32 flags, u64 arrival)
{
	const struct sockaddr_in ends[2] = { { AF_INET, htons(80), { htonl(INADDR_LOOPBACK) } },
					     { AF_INET, htons(socket) } };
	struct ki_socket_transfer *record =
		ki_build(builder, when, KI_SOCKET_TRANSFER, sizeof(*record) + sizeof(ends));

	record->socket = socket;
	record->arrival = arrival;
	record->bytes = 1;
	record->flags = flags | KI_SOCKET_ACCEPTED;
	memcpy(record->addresses, ends, sizeof(ends));
}

static void end_watched(double ms, struct trace_observer (*watch)(void))
{
	struct trace_setup setup = { 0 };
	struct trace_observer observer;

	trace_history_free(history);
	history = trace_history_new(HISTORY_SIZE);
	observer = watch ? watch() : (struct trace_observer){ 0 };
	setup.observer = trace_history_observer(history);
	setup.observer.next = &observer;
	end_with(ms, setup);
}

static struct trace_observer watch_requests(void)
{
	requests_free(requests);
	requests = requests_new(history);
	return requests_observer(requests);
}

static const struct endpoint *end_requests(double ms)
{
	end_watched(ms, watch_requests);
	requests_finish(requests, report);
	REQUIRE(requests->endpoints.count == 1);
	return requests->endpoints.items[0];
}

/* A request of 1 ms comes every 100 ms. In every `period`, one is held up for slow_ms instead. */
static const struct endpoint *serve(int count, int period, double slow_ms,
				    void (*hold_up)(double from, double until))
{
	begin(0);
	for (int i = 0; i < count; i++) {
		double ms = 100.0 * (i + 1), extra = i % period == period - 1 ? slow_ms : 0;

		start(ms, 0, SERVER);
		transfer(at(ms, 0, SERVER), 1, 0, TIME(ms));
		if (extra > 0)
			hold_up(ms, ms + extra);
		transfer(at(ms + extra + 1, 0, SERVER), 1, KI_SOCKET_SENT, 0);
		leave(at(ms + extra + 1, 0, SERVER), ASLEEP, 0);
	}
	return end_requests(100.0 * (count + 1));
}

static void throttle(double from, double until)
{
	leave(at(from, 0, SERVER), PREEMPTED, 0);
	leave(at(until, 0, 0), PREEMPTED, SERVER);
}

static void wait_for_other(double from, double until)
{
	leave(at(from, 0, SERVER), ASLEEP, 0);
	start(from, 1, OTHER);
	ki_build_wakeup(builder, at(until, 1, OTHER), SERVER, 0);
	leave(at(until, 1, OTHER), ASLEEP, 0);
	leave(at(until + 1e-6, 0, 0), PREEMPTED, SERVER);
}

static void wait_with_retries(double from, double until)
{
	start(from, 1, OTHER);
	for (int i = 0; i < 4; i++) {
		double end = from + (until - from) * (i + 1) / 4;

		enter(at(from + (until - from) * i / 4, 0, SERVER), __NR_futex, 0x1000, FUTEX_WAIT);
		leave(at(from + (until - from) * i / 4, 0, SERVER), ASLEEP, 0);
		ki_build_wakeup(builder,
				i < 3 ? at(end, 0, KI_INTERRUPT) : at(end - 1e-6, 1, OTHER), SERVER,
				0);
		leave(at(end, 0, 0), PREEMPTED, SERVER);
		ki_build_exit(builder, at(end, 0, SERVER), __NR_futex, 0, NULL, 0);
	}
	leave(at(until, 1, OTHER), ASLEEP, 0);
}

static const char *finding_on_requests(void)
{
	for (size_t i = 0; i < report->result->findings.count; i++)
		if (strstr(report->result->findings.items[i].text, "Slow requests"))
			return report->result->findings.items[i].kind;
	return "";
}

TEST(the_cause_is_what_the_slowest_spent_beyond_the_median)
{
	const struct endpoint *endpoint = serve(500, 50, 40, throttle);

	EXPECT_STR(endpoint->name, "tcp 127.0.0.1:80");
	EXPECT(endpoint->durations.count == 500 && endpoint->durations.max == MS(41));
	EXPECT(endpoint->slow_count == 5 && endpoint->typical.ns == MS(41));
	REQUIRE(endpoint->causes.count == 1);
	EXPECT(endpoint->causes.items[0].held && endpoint->causes.items[0].ns == MS(40));
	EXPECT_STR(finding_on_requests(), "tail");

	endpoint = serve(500, 50, 40, wait_for_other);
	EXPECT(endpoint->causes.items[0].task->tid == OTHER);
	EXPECT(endpoint->causes.items[0].state == TRACE_RUN &&
	       endpoint->causes.items[0].ns == MS(40));
}

TEST(waits_that_time_out_and_are_retried_belong_to_the_holder)
{
	const struct blamed *cause = serve(500, 50, 40, wait_with_retries)->causes.items;

	EXPECT(cause->task->tid == OTHER && cause->ns > MS(39));
}

TEST(a_tail_must_be_long_and_rare_stalls_must_recur)
{
	serve(500, 50, 9.5, wait_for_other);
	EXPECT_STR(finding_on_requests(), "");
	serve(3000, 1000, 40, wait_for_other);
	EXPECT_STR(finding_on_requests(), "stall");
	serve(3000, 1500, 40, wait_for_other);
	EXPECT_STR(finding_on_requests(), "");
}

TEST(a_held_answer_counts_if_the_client_then_falls_silent)
{
	static const struct {
		u32 flags;
		double silence_ms;
	} answers[] = { { KI_SOCKET_HELD, 35 },	 { KI_SOCKET_HELD, 1 },	 { 0, 100 },
			{ KI_SOCKET_HELD, 100 }, { KI_SOCKET_HELD, 41 }, { 0, 1 } };
	const struct endpoint *endpoint;
	double ms = 1;

	begin(0);
	start(ms, 0, SERVER);
	for (size_t i = 0; i < ARRAY_SIZE(answers); ms += 1 + answers[i++].silence_ms) {
		transfer(at(ms, 0, SERVER), 1, 0, TIME(ms));
		transfer(at(ms + 1, 0, SERVER), 1, KI_SOCKET_SENT | answers[i].flags, 0);
	}
	endpoint = end_requests(ms);
	EXPECT_EQ(endpoint->held, 3);
	EXPECT_EQ(endpoint->held_ns, MS(35 + 40 + 40));
	EXPECT_HAS(endpoint->doubt, "Nagle");
}

TEST(a_request_starts_when_it_arrives)
{
	const struct endpoint *endpoint;

	begin(0);
	start(1, 0, SERVER);
	transfer(at(31, 0, SERVER), 1, 0, TIME(2));
	transfer(at(32, 0, SERVER), 1, KI_SOCKET_SENT, 0);
	transfer(at(33, 0, SERVER), 1, KI_SOCKET_SENT, 0);
	/* What is never answered is no request. */
	transfer(at(40, 0, SERVER), 1, 0, TIME(40));
	endpoint = end_requests(50);
	REQUIRE(endpoint->durations.count == 1);
	EXPECT(endpoint->slowest.items[0].start == TIME(2) && endpoint->durations.max == MS(31));
}

TEST(lost_records_do_not_join_two_requests)
{
	const struct endpoint *endpoint;

	begin(0);
	start(1, 0, SERVER);
	transfer(at(1, 0, SERVER), 1, 0, TIME(1));
	ki_build_hardclock(builder, at(2, 0, SERVER), 0, NULL);
	ki_build_loss(builder, 0, 2);
	ki_build_hardclock(builder, at(90, 0, SERVER), 0, NULL);
	transfer(at(91, 0, SERVER), 1, KI_SOCKET_SENT, 0);
	transfer(at(92, 0, SERVER), 1, 0, TIME(92));
	transfer(at(93, 0, SERVER), 1, KI_SOCKET_SENT, 0);
	endpoint = end_requests(100);
	EXPECT(endpoint->unknown == 1 && endpoint->durations.max == MS(1));
}

static struct stalls *stalls;

static struct trace_observer watch_stalls(void)
{
	stalls = stalls_new(history);
	return stalls_observer(stalls);
}

TEST(a_long_turn_is_a_stall_and_a_long_wait_for_work_is_not)
{
	double ms = 1;

	begin(0);
	for (int i = 0; i < 50; i++) {
		start(ms, 0, SERVER);
		if (i == 20)
			throttle(ms, ms + 30);
		ms += i == 20 ? 31 : 1;
		leave(at(ms, 0, SERVER), ASLEEP, 0);
		ms += i == 30 ? 500 : 1;
	}
	end_watched(ms, watch_stalls);
	stalls_finish(stalls, report);
	REQUIRE(stalls->list.count == 1);
	EXPECT(stalls->list.items[0].start == TIME(41) && stalls->list.items[0].ns == MS(31));
	EXPECT(stalls->list.items[0].causes.items[0].held);
	stalls_free(stalls);
}

/* 10 forks 11 and 12. 12 wakes it at 90, and 11, which has run all along, at 100. */
TEST(the_path_stays_with_the_last_waker_and_adds_up)
{
	struct critical_path path;

	begin(0);
	start(0, 0, SERVER);
	for (s32 cpu = 1; cpu <= 2; cpu++) {
		enter(at(cpu, 0, SERVER), __NR_fork, 0, 0);
		ki_build_wakeup(builder, at(cpu, 0, SERVER), SERVER + cpu, cpu);
		ki_build_exit(builder, at(cpu, 0, SERVER), __NR_fork, SERVER + cpu, NULL, 0);
		leave(at(cpu + 0.5, cpu, 0), PREEMPTED, SERVER + cpu);
	}
	leave(at(3, 0, SERVER), ASLEEP, 0);
	for (s32 cpu = 2; cpu; cpu--) {
		double ms = 110 - 10 * cpu;

		ki_build_wakeup(builder, at(ms, cpu, SERVER + cpu), SERVER, 0);
		leave(at(ms, cpu, SERVER + cpu), DEAD, 0);
		leave(at(ms + 1, 0, 0), PREEMPTED, SERVER);
		leave(at(ms + 2, 0, SERVER), cpu == 1 ? DEAD : ASLEEP, 0);
	}
	end_watched(102, NULL);
	critical_path_find(&path, history, report);
	REQUIRE(path.steps.count == 2);
	EXPECT(path.steps.items[0].mostly.task->tid == OTHER);
	EXPECT_EQ(path.steps.items[0].total_ns, MS(99));
	EXPECT_EQ(path.steps.items[1].total_ns, MS(3));
	EXPECT_EQ(path.end - path.start, MS(102));
	array_free(&path.steps);
}
