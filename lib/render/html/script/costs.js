// SPDX-License-Identifier: GPL-2.0-or-later
// Adds up the cells of a range of time and a set of tasks, by the rules of opreport.
'use strict';

/**
 * @typedef {{from: number, to: number, tasks: Task[]}} Scope The ends may be infinite.
 *
 * @typedef {object} View
 * @property {string} id
 * @property {string} title
 * @property {string} unit ns, samples or events.
 * @property {number[]} [states] For time, the states that count.
 * @property {number} [kind] Otherwise, the kind of sample.
 *
 * @typedef {ReturnType<typeof addUp>} Costs
 */

/** @param {Data} data */
function viewsOf(data) {
	/** @type {View[]} */
	const views = [];

	if (data.comparison) {
		const unit = data.comparison.unit;

		return [{id: 'new', title: 'New', unit, kind: SAMPLE_EVENT + 1}, {id: 'old', title: 'Old', unit, kind: SAMPLE_EVENT}];
	}
	if (data.traced)
		views.push({id: 'wall', title: 'Wall clock', unit: 'ns', states: [RUN, RUNQ, SLEEP, UNKNOWN]},
			{id: 'cpu', title: 'On CPU', unit: 'ns', states: [RUN]},
			{id: 'off-cpu', title: 'Off CPU', unit: 'ns', states: [RUNQ, SLEEP]});
	data.events.forEach((event, i) => views.push({id: `event${i}`, title: event.name, unit: event.unit, kind: SAMPLE_EVENT + i}));
	return views;
}

/**
 * How much of a cell is within the scope, from 0 to 1. A merged cell is taken to be spread evenly.
 * @param {Cell} cell
 * @param {{from: number, to: number}} scope
 */
function partIn(cell, {from, to}) {
	if (cell.start == cell.end)
		return cell.start >= from && cell.start < to ? 1 : 0;
	return Math.max(0, Math.min(cell.end, to) - Math.max(cell.start, from)) / (cell.end - cell.start);
}

/**
 * The samples among which a task's run time is shared, or else its ticks.
 * @param {Model} model
 * @param {Task} task
 * @param {Scope} scope
 */
function runSamples(model, task, scope) {
	const traced = {from: Math.max(scope.from, model.start), to: Math.min(scope.to, model.end + 1)};
	const within = task.samples.filter(cell => partIn(cell, cell.merged ? scope : traced));
	const clock = within.filter(cell => cell.kind == SAMPLE_UNLISTED || model.data.events[cell.kind - SAMPLE_EVENT]?.is_clock);

	return clock.length ? clock : within.filter(cell => cell.kind == SAMPLE_TICK);
}

/**
 * Each node's own cost and its total. `running` and `unknown` are parts of the total, `counts` has
 * the samples behind the own cost, and `blurred` says that the range cuts through merged cells.
 * @param {Model} model
 * @param {View} view
 * @param {Scope} scope
 */
function addUp(model, view, scope) {
	const size = model.parent.length;
	const own = new Float64Array(size), counts = new Float64Array(size);
	const running = new Float64Array(size), unknown = new Float64Array(size);
	const divisor = model.data.comparison?.divisors[(view.kind ?? 0) - SAMPLE_EVENT] ?? 1;
	let blurred = false;

	/** @param {Cell} cell */
	function part(cell) {
		const share = partIn(cell, scope);

		blurred ||= cell.merged && share > 0 && share < 1;
		return share;
	}

	/** @param {Task} task @param {number[]} states */
	function addTime(task, states) {
		let ran = 0, unsampled = 0;

		for (const cell of task.times) {
			const ns = states.includes(cell.kind) ? cell.value * part(cell) : 0;

			if (cell.kind == RUN) {
				ran += ns;
				unsampled = cell.what;
				continue;
			}
			own[cell.what] += ns;
			unknown[cell.what] += cell.kind == UNKNOWN ? ns : 0;
		}

		const samples = ran ? runSamples(model, task, scope) : [];
		const whole = samples.reduce((sum, cell) => sum + cell.value * part(cell), 0);

		for (const cell of whole ? samples : [null]) {
			const node = cell ? cell.what : unsampled, ns = cell ? ran * cell.value * part(cell) / whole : ran;

			own[node] += ns;
			running[node] += ns;
		}
	}

	for (const task of scope.tasks) {
		if (view.states) {
			addTime(task, view.states);
			continue;
		}
		for (const cell of task.samples) {
			const share = cell.kind == view.kind ? part(cell) : 0;

			own[cell.what] += cell.value * share / divisor;
			running[cell.what] += cell.value * share / divisor;
			counts[cell.what] += cell.count * share;
		}
	}
	// The root has what the export's own filters left out.
	own[0] = running[0] = unknown[0] = counts[0] = 0;

	const total = own.slice(), totalCounts = counts.slice();

	for (let node = size - 1; node; node--) {
		const parent = model.parent[node];

		total[parent] += total[node];
		totalCounts[parent] += totalCounts[node];
		running[parent] += running[node];
		unknown[parent] += unknown[node];
	}
	return {own, counts, total, totalCounts, running, unknown, blurred};
}

/**
 * Visits the nodes from root down that have a cost. `leave` is called after a node's children.
 * @param {Model} model
 * @param {Costs} costs
 * @param {number} root
 * @param {(node: number) => boolean | void} enter Returns false to skip the children and `leave`.
 * @param {(node: number) => void} [leave]
 */
function walk(model, costs, root, enter, leave) {
	for (const pending = [root]; pending.length;) {
		const node = /** @type {number} */ (pending.pop());

		if (node < 0) {
			leave?.(~node);
		} else if (enter(node) !== false) {
			pending.push(~node);
			for (let child = model.firstChild[node]; child; child = model.nextSibling[child])
				if (costs.total[child])
					pending.push(child);
		}
	}
}

/**
 * The cost of the stacks below root that have each key. A stack counts once, however it recurses.
 * @param {Model} model
 * @param {Costs} costs
 * @param {number} root
 * @param {(node: number) => number} keyOf A function's number, or -1.
 */
function totalsBy(model, costs, root, keyOf) {
	const totals = new Float64Array(model.functions.length), open = new Uint32Array(model.functions.length);

	walk(model, costs, root, node => {
		const key = keyOf(node);

		if (key >= 0 && !open[key]++)
			totals[key] += costs.total[node];
	}, node => {
		const key = keyOf(node);

		if (key >= 0)
			open[key]--;
	});
	return totals;
}

/**
 * Every function below root that has a cost, the dearest first.
 * @param {Model} model
 * @param {Costs} costs
 * @param {number} root
 */
function functionCosts(model, costs, root) {
	const totals = totalsBy(model, costs, root, node => model.fn[node]);
	const rows = model.functions.map((_, fn) => ({fn, own: 0, count: 0, total: totals[fn]}));

	walk(model, costs, root, node => {
		let owner = node;

		while (model.functions[model.fn[owner]].kind == FUNCTION_INLINED)
			owner = model.parent[owner];
		rows[model.fn[owner]].own += costs.own[node];
		rows[model.fn[owner]].count += costs.counts[node];
	});
	return rows.filter(row => (row.total || row.own) && model.functions[row.fn].kind != FUNCTION_TASK)
		.sort((a, b) => b.own - a.own || b.total - a.total);
}

/**
 * Which functions a search means: those whose names contain the text or, if none does, match it.
 * @param {Model} model
 * @param {string} text
 */
function searchFunctions(model, text) {
	const lower = text.toLowerCase();
	const found = model.functions.map(({name}, fn) => Boolean(text && fn) && name.toLowerCase().includes(lower));

	if (!text || found.includes(true))
		return found;
	try {
		const pattern = new RegExp(text, 'i');

		return model.functions.map(({name}, fn) => fn > 0 && pattern.test(name));
	} catch {
		return found;
	}
}

/**
 * The cost of the stacks below root that have any of these functions.
 * @param {Model} model
 * @param {Costs} costs
 * @param {number} root
 * @param {boolean[]} functions
 */
function costOfAny(model, costs, root, functions) {
	return totalsBy(model, costs, root, node => functions[model.fn[node]] ? 0 : -1)[0];
}
