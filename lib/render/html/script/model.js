// SPDX-License-Identifier: GPL-2.0-or-later
// Unpacks the data that pack.c wrote. Like costs.js, it touches no document, so tests can run it.
// Times are nanoseconds since the recording's zero, where --from=0 would start.
'use strict';

/**
 * @typedef {{bucket_ns: number, first_bucket_ns: number, least_exact_ns: number, exact: string,
 *     merged: string}} PackedSeries
 * @typedef {{kind: string, cost_ns: number, text: string, evidence: string, command: string}} Finding
 * @typedef {{name: string, old: number, new: number, verdict: string}} Change
 * @typedef {{start_ns: string, duration_ns: number, tid: number}} SlowRequest
 * @typedef {{endpoint: string, comm: string, doubt: string, count: number, p50_ns: number, p99_ns: number,
 *     max_ns: number, causes: {excess_ns: number, text: string}[], slowest: SlowRequest[]}} Endpoint
 *
 * @typedef {object} Data
 * @property {{command: string, kernel: string, host: string, cpu: string, source: string,
 *     started_ms: number, duration_ns: number}} recording
 * @property {{backend: string, pmu: string, samples: number, lost_samples: number,
 *     unresolved: number, truncated: number, records: number, lost_records: number,
 *     inferred_lost: number, filter: string, worst: string, grave: boolean, complete: boolean,
 *     warnings: string[]}} trust
 * @property {{name: string, unit: string, is_clock: boolean}[]} events
 * @property {boolean} traced
 * @property {Finding[]} [findings]
 * @property {Endpoint[]} [requests]
 * @property {{per: string, unit: string, event: string, divisors: number[], changes: Change[]}} [comparison]
 * @property {string} zero_ns
 * @property {string} base_ns
 * @property {string} start_ns
 * @property {string} end_ns
 * @property {[number, number, string][]} tasks
 * @property {string[]} names
 * @property {string[]} images
 * @property {string[]} histograms
 * @property {string} functions
 * @property {string} nodes
 * @property {boolean} pruned
 * @property {PackedSeries} times
 * @property {PackedSeries} samples
 * @property {PackedSeries} latencies
 *
 * @typedef {object} Cell One thing that happened or, if merged, the sum of those in a bucket.
 * @property {number} start
 * @property {number} end
 * @property {number} kind
 * @property {number} what A node of the call tree, or a bar of a histogram.
 * @property {number} count
 * @property {number} value
 * @property {boolean} merged
 * @property {number} cause
 * @property {number} otherTask The waker or the rival, or 0.
 * @property {number} otherWhat The waker's node, or 0.
 *
 * @typedef {object} Task
 * @property {number} tid
 * @property {number} pid
 * @property {string} comm
 * @property {Cell[]} times
 * @property {Cell[]} samples
 * @property {Cell[]} latencies
 *
 * @typedef {ReturnType<typeof unpack>} Model
 */

// These are enum trace_state, enum sample_kind and enum function_kind.
const [RUN, RUNQ, SLEEP, UNKNOWN] = [0, 1, 2, 3];
const [SAMPLE_TICK, SAMPLE_UNLISTED, SAMPLE_EVENT] = [0, 1, 2];
const [FUNCTION_TASK, FUNCTION_USER, FUNCTION_KERNEL, FUNCTION_INLINED] = [0, 1, 2, 3];

const DIGIT_VALUES = new Uint8Array(128);

[...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'].forEach((digit, value) => {
	DIGIT_VALUES[digit.charCodeAt(0)] = value;
});

/** @param {string} text Numbers of five bits a character, as pack.c writes them. */
function numberReader(text) {
	let at = 0;

	return {
		more: () => at < text.length,
		next() {
			for (let number = 0, scale = 1; ; scale *= 32) {
				const digit = DIGIT_VALUES[text.charCodeAt(at++)];

				number += digit % 32 * scale;
				if (!(digit >= 32))
					return number;
			}
		},
	};
}

/**
 * @param {PackedSeries} series
 * @param {number} base
 * @param {Cell[][]} lists One for each task.
 */
function unpackSeries(series, base, lists) {
	for (const merged of [false, true]) {
		const {more, next} = numberReader(merged ? series.merged : series.exact);
		const first = merged ? base + series.first_bucket_ns : base;

		for (let task = 0, start = first; more();) {
			const step = next();

			task += step;
			start = (step ? first : start) + next() * (merged ? series.bucket_ns : 1);

			const kind = next(), what = next(), count = next(), value = next();
			const length = merged ? series.bucket_ns : next(), isInterval = !merged && length > 0;

			lists[task].push({
				start, end: start + length, kind, what, count, value: isInterval ? length : value, merged,
				cause: isInterval ? next() : 0, otherTask: isInterval ? next() : 0, otherWhat: isInterval ? next() : 0,
			});
		}
	}
}

/** @param {Data} data */
function unpackTree(data) {
	const functions = numberReader(data.functions), nodes = numberReader(data.nodes);
	const parent = [0], fn = [0];

	while (nodes.more()) {
		parent.push(parent.length - nodes.next());
		fn.push(nodes.next());
	}

	// A node comes after its parent, and 0 ends a list of children.
	const firstChild = new Uint32Array(parent.length), nextSibling = new Uint32Array(parent.length);

	for (let node = parent.length - 1; node; node--) {
		nextSibling[node] = firstChild[parent[node]];
		firstChild[parent[node]] = node;
	}
	return {
		functions: data.names.map(name => ({name, kind: functions.next(), image: data.images[functions.next()]})),
		parent, fn, firstChild, nextSibling,
	};
}

/** @param {Data} data */
function unpack(data) {
	/** @param {string} time */
	const sinceZero = time => Number(BigInt(time) - BigInt(data.zero_ns));
	/** @type {Task[]} */
	const tasks = data.tasks.map(([tid, pid, comm]) => ({tid, pid, comm, times: [], samples: [], latencies: []}));

	for (const key of /** @type {const} */ (['times', 'samples', 'latencies']))
		unpackSeries(data[key], sinceZero(data.base_ns), tasks.map(task => task[key]));
	return {data, tasks, sinceZero, start: sinceZero(data.start_ns), end: sinceZero(data.end_ns), ...unpackTree(data)};
}

/**
 * The names on a node's stack, innermost first.
 * @param {Model} model
 * @param {number} node
 */
function stackOf(model, node) {
	const names = [];

	for (; model.functions[model.fn[node]].kind != FUNCTION_TASK; node = model.parent[node])
		names.push(model.functions[model.fn[node]].name);
	return names;
}
