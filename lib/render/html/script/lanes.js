// SPDX-License-Identifier: GPL-2.0-or-later
// The timeline: a lane for each task, grouped by process. Only the lanes in sight are drawn.
'use strict';

const STATES = [['run', 'running'], ['runq', 'waiting for a CPU'], ['sleep', 'asleep'], ['unknown', 'unknown']];
const LANE_HEIGHT = 20;

/**
 * @typedef {{task: Task, ns: number[], samples: number, longest: number}} Lane
 * @typedef {{pid: number, lanes: Lane[], rank: number}} Process
 */

/** @type {Record<string, [string, (lane: Lane) => number]>} */
const LANE_ORDERS = {
	'': ['Busiest first', lane => data.traced ? lane.ns[RUN] + lane.ns[RUNQ] : lane.samples],
	wait: ['Longest wait first', lane => lane.longest],
	queued: ['Most queued first', lane => lane.ns[RUNQ]],
	tid: ['By thread id', lane => -lane.task.tid],
};

/**
 * A wait with both its ends in the trace. A task that only sleeps on is seldom the one to look at.
 * @param {Cell} cell
 */
function isWholeWait(cell) {
	return !cell.merged && (cell.kind == RUNQ || (cell.kind == SLEEP && cell.cause > 0));
}

/** @param {Task} task @returns {Lane} */
function laneOf(task) {
	const lane = {task, ns: STATES.map(() => 0), samples: 0, longest: 0};

	for (const cell of task.times) {
		const part = partIn(cell, scope());

		lane.ns[cell.kind] += cell.value * part;
		if (part && isWholeWait(cell))
			lane.longest = Math.max(lane.longest, cell.value);
	}
	for (const cell of task.samples)
		lane.samples += cell.kind >= SAMPLE_EVENT ? cell.count * partIn(cell, scope()) : 0;
	return lane;
}

function processesShown() {
	const [, rankOf] = LANE_ORDERS[state.sort] ?? LANE_ORDERS[''];
	const wanted = state.lanes.toLowerCase();
	const lanes = model.tasks.filter(task => (task.times.length || task.samples.length) &&
		(taskLabel(task).toLowerCase().includes(wanted) || String(task.pid) == wanted)).map(laneOf);
	/** @type {Map<number, Process>} */
	const processes = new Map();

	for (const lane of lanes.sort((a, b) => rankOf(b) - rankOf(a))) {
		const process = processes.get(lane.task.pid) ?? {pid: lane.task.pid, lanes: [], rank: rankOf(lane)};

		process.lanes.push(lane);
		processes.set(process.pid, process);
	}
	return [...processes.values()];
}

/** @param {HTMLCanvasElement} canvas @param {Task} task */
function drawLane(canvas, task) {
	const context = pen(canvas, LANE_HEIGHT), width = Math.ceil(canvas.clientWidth), height = LANE_HEIGHT - 3;
	const {from, to} = shownSpan(), scale = width / (to - from);
	const shares = STATES.map(() => new Float32Array(width + 1));

	for (const cell of data.traced ? task.times : task.samples) {
		const left = Math.max((cell.start - from) * scale, 0), right = Math.min((cell.end - from) * scale, width);
		const density = data.traced ? cell.value / (cell.end - cell.start) : cell.count / ((cell.end - cell.start) * scale || 1);

		if (cell.start == cell.end && partIn(cell, {from, to}))
			shares[RUN][Math.floor(left)] += cell.count;
		for (let x = Math.floor(left); x < right; x++)
			shares[data.traced ? cell.kind : RUN][x] += density * (Math.min(x + 1, right) - Math.max(x, left));
	}

	const colours = STATES.map(([name]) => colourOf(name)), full = data.traced ? 1 : Math.max(...shares[RUN]);

	for (let x = 0; x < width; x++) {
		let y = height + 1;

		shares.forEach((share, kind) => {
			// A moment of work in a long sleep must still be seen.
			const tall = Math.min(share[x] && Math.max(share[x] / full * height, 2), y - 1);

			y -= tall;
			context.fillStyle = colours[kind];
			context.fillRect(x, y, 1, tall);
		});
	}

	const chosen = chosenInterval();

	if (chosen?.task == task) {
		context.strokeStyle = colourOf('ink');
		context.lineWidth = 2;
		context.strokeRect((chosen.cell.start - from) * scale, 1, Math.max((chosen.cell.end - chosen.cell.start) * scale, 1), height + 1);
	}
}

/** @param {HTMLCanvasElement} canvas */
function drawAxis(canvas) {
	const context = pen(canvas, LANE_HEIGHT), width = canvas.clientWidth, {from, to} = shownSpan();
	const rough = (to - from) * 100 / Math.max(width, 1), power = 10 ** Math.floor(Math.log10(rough));
	const step = [1, 2, 5, 10].map(n => n * power).find(n => n >= rough) ?? rough;

	context.fillStyle = colourOf('faint');
	for (let n = Math.ceil(from / step); n * step < to; n++) {
		const x = (n * step - from) / (to - from) * width;

		context.fillRect(x, 3, 1, LANE_HEIGHT - 3);
		context.fillText(`${Number((n * step / 1e9).toPrecision(12))} s`, x + 4, LANE_HEIGHT / 2);
	}
}

/**
 * Dragging along a canvas chooses a range, and a click calls onClick with its time.
 * @param {HTMLCanvasElement} canvas
 * @param {HTMLElement} band
 * @param {Task} [task]
 */
function followPointer(canvas, band, task) {
	/** @param {number} x */
	const timeAt = x => shownSpan().from + Math.min(Math.max(x / canvas.clientWidth, 0), 1) * (shownSpan().to - shownSpan().from);
	/** @param {number} x */
	const cellAt = x => task && intervalNear(task, timeAt(x), 2 * (shownSpan().to - shownSpan().from) / canvas.clientWidth);
	let anchor = NaN;

	canvas.onpointerdown = event => {
		canvas.setPointerCapture(event.pointerId);
		anchor = event.offsetX;
	};
	canvas.onpointermove = event => {
		const cell = cellAt(event.offsetX);

		band.hidden = !(Math.abs(event.offsetX - anchor) > 3);
		band.style.left = canvas.offsetLeft + Math.min(anchor, event.offsetX) + 'px';
		band.style.width = Math.abs(event.offsetX - anchor) + 'px';
		showTip(event, task && cell && band.hidden ? intervalSentence(task, cell) : '');
	};
	canvas.onpointercancel = () => {
		anchor = NaN;
		band.hidden = true;
	};
	canvas.onpointerup = event => {
		const [left, right] = [anchor, event.offsetX].sort((a, b) => a - b), cell = cellAt(event.offsetX);

		if (right - left > 3)
			go(rangeChanges(timeAt(left), timeAt(right)));
		else if (task && cell)
			go({at: `${task.tid}:${cell.start}`});
		anchor = NaN;
		band.hidden = true;
	};
}

/** @param {string} id @param {string} text @param {number[]} tids */
function taskButton(id, text, tids) {
	const pressed = tids.every(tid => chosenTids().has(tid));
	const others = [...chosenTids()].filter(tid => !tids.includes(tid));

	return el('button', {
		id, title: text, ariaPressed: String(pressed),
		onclick: () => go({tids: (pressed ? others : [...others, ...tids]).join(), zoom: ''}),
	}, text);
}

/** @param {Lane} lane */
function laneFigure(lane) {
	if (!data.traced)
		return count(lane.samples);
	return time(state.sort == 'wait' ? lane.longest : lane.ns[state.sort == 'queued' ? RUNQ : RUN]);
}

function rangeControls() {
	/** @param {'from' | 'to'} end */
	const field = end => el('input', {
		id: end, type: 'number', step: 'any', ariaLabel: `${end}, in seconds`, placeholder: `${end} (s)`,
		/** @param {Event} event */
		onchange: event => {
			const text = /** @type {HTMLInputElement} */ (event.target).value;

			go({[end]: text && Math.round(Number(text) * 1e9), zoom: ''});
		},
	});
	const from = field('from'), to = field('to');

	function zoomOut() {
		const span = shownSpan(), width = span.to - span.from;

		go(rangeChanges(span.from - width, span.to + width));
	}

	painters.push(() => {
		from.value = state.from && String(scope().from / 1e9);
		to.value = state.to && String(scope().to / 1e9);
	});
	return [from, to, el('button', {onclick: zoomOut}, 'Zoom out')];
}

function summaryNote() {
	const series = data.traced ? data.times : data.samples;
	const what = data.traced ? `Intervals under ${time(series.least_exact_ns)}` : 'Samples';

	return series.bucket_ns ? ` ${what} are added up in steps of ${time(series.bucket_ns)}; for each one, export a narrower window.` : '';
}

function timeline() {
	const axis = el('canvas'), band = el('div', {className: 'band', hidden: true}), list = box('list');
	const figureTitle = el('span', {className: 'faint'}), shown = el('span', {className: 'faint'});
	const scroller = el('div', {className: 'lanes'}, box('lane axis', shown, axis, figureTitle), list);
	const search = el('input', {id: 'find-task', type: 'search', placeholder: 'Find a task', ariaLabel: 'Find a task'});
	const order = el('select', {id: 'order', ariaLabel: 'Order of the tasks'}, ...Object.entries(LANE_ORDERS)
		.filter(([value]) => data.traced || !['wait', 'queued'].includes(value)).map(([value, [text]]) => el('option', {value}, text)));
	/** @type {Map<Element, Task>} */
	const tasksByCanvas = new Map();
	/** @type {Set<HTMLCanvasElement>} */
	const inSight = new Set();
	/** @param {HTMLCanvasElement} canvas */
	const draw = canvas => drawLane(canvas, /** @type {Task} */ (tasksByCanvas.get(canvas)));
	const watcher = new IntersectionObserver(entries => entries.forEach(entry => {
		const canvas = /** @type {HTMLCanvasElement} */ (entry.target);

		inSight[entry.isIntersecting && tasksByCanvas.has(canvas) ? 'add' : 'delete'](canvas);
		if (inSight.has(canvas))
			draw(canvas);
	}), {root: scroller, rootMargin: '200px'});

	/** @param {Lane} lane @param {boolean} isThread */
	function laneRow(lane, isThread) {
		const {task} = lane;
		const canvas = el('canvas', {id: `lane${task.tid}`, tabIndex: 0, width: 0, height: 0, role: 'img',
			ariaLabel: `Timeline of ${taskLabel(task)}. The arrow keys step through its intervals.`});

		canvas.onkeydown = event => stepThroughIntervals(event, task);
		followPointer(canvas, band, task);
		tasksByCanvas.set(canvas, task);
		watcher.observe(canvas);
		return box(isThread ? 'lane thread' : 'lane', taskButton(`task${task.tid}`, taskLabel(task), [task.tid]), canvas,
			el('span', {className: 'faint'}, laneFigure(lane)));
	}

	/** @param {Process} process */
	function processRows({pid, lanes}) {
		const leader = lanes.find(lane => lane.task.tid == pid) ?? lanes[0];

		if (lanes.length == 1)
			return laneRow(leader, false);
		return box('process', box('lane', taskButton(`process${pid}`,
			`${leader.task.comm}, process ${pid}, ${count(lanes.length)} threads`, lanes.map(lane => lane.task.tid))),
		...lanes.map(lane => laneRow(lane, true)));
	}

	const build = cached(['from', 'to', 'tids', 'lanes', 'sort'], () => {
		const processes = processesShown();

		watcher.disconnect();
		tasksByCanvas.clear();
		inSight.clear();
		fill(list, ...processes.map(processRows));
		shown.textContent = `${count(tasksByCanvas.size)} tasks`;
		figureTitle.textContent = data.traced ? {wait: 'longest', queued: 'queued'}[state.sort] ?? 'ran' : 'samples';
	});
	const revealChosen = cached(['at', 'tids'], () => {
		const lane = document.getElementById(`lane${chosenInterval()?.task.tid ?? [...chosenTids()].at(-1)}`);
		const top = lane ? lane.getBoundingClientRect().top - scroller.getBoundingClientRect().top : LANE_HEIGHT;

		if (top < LANE_HEIGHT || top > scroller.clientHeight - LANE_HEIGHT)
			scroller.scrollTop += top - scroller.clientHeight / 2;
	});

	search.oninput = () => go({lanes: search.value}, true);
	order.onchange = () => go({sort: order.value});
	followPointer(axis, band);
	painters.push(() => {
		search.value = state.lanes;
		order.value = state.sort;
		build();
		revealChosen();
		drawAxis(axis);
		inSight.forEach(draw);
	});
	return section('timeline', 'Tasks',
		box('bar', search, order, el('span', {className: 'gap'}), ...rangeControls()),
		box('frame', scroller, band),
		el('p', {}, ...data.traced ? STATES.map(([name, label]) => key(`var(--${name})`, label)) : [], el('span', {className: 'faint'},
			`Drag to choose a time, and click a name to choose a task${data.traced ? ', or a wait to see why' : ''}.${summaryNote()}`)),
		data.traced && intervalPanel(),
		data.traced && longestWaits());
}
