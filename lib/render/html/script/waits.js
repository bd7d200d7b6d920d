// SPDX-License-Identifier: GPL-2.0-or-later
// One interval of the timeline in words: its length, cause and stack, and the way to its waker.
'use strict';

// By enum trace_cause.
const CAUSES = ['with no wakeup in the trace', 'until another task woke it', 'waiting for a disk', 'waiting for the network',
	'until a timer fired', 'until an interrupt'];
const WAITS_LISTED = 10;

/**
 * The interval at a time or, if that was summarised, the nearest within reach.
 * @param {Task} task
 * @param {number} ns
 * @param {number} reach
 */
function intervalNear(task, ns, reach) {
	const exact = task.times.filter(cell => !cell.merged && cell.start - reach <= ns && ns < cell.end + reach);

	return exact.find(cell => cell.start <= ns && ns < cell.end) ?? exact[0];
}

const chosenInterval = cached(['at'], () => {
	const [tid, ns] = state.at.split(':').map(Number);
	const task = model.tasks.find((other, i) => i && other.tid == tid), cell = task && intervalNear(task, ns, 0);

	return task && cell ? {task, cell} : undefined;
});

/** @param {Cell} cell */
function causeOf(cell) {
	const other = cell.otherTask && taskLabel(model.tasks[cell.otherTask]);

	if (cell.kind == RUNQ)
		return other ? `for a CPU, mostly behind ${other}` : 'for a CPU';
	return other ? `until ${other} woke it` : CAUSES[cell.cause];
}

/** @param {Task} task @param {Cell} cell */
function intervalSentence(task, cell) {
	const length = time(cell.value);

	return `${taskLabel(task)} ` + [`ran for ${length}`, `waited ${length} ${causeOf(cell)}`, `slept ${length} ${causeOf(cell)}`,
		`is unaccounted for during ${length}`][cell.kind];
}

/** @param {KeyboardEvent} event @param {Task} task */
function stepThroughIntervals(event, task) {
	const cells = task.times.filter(cell => !cell.merged && partIn(cell, scope()));
	const chosen = chosenInterval(), place = chosen ? cells.indexOf(chosen.cell) : -1;
	const next = {ArrowRight: cells[place + 1], ArrowLeft: cells.at(Math.max(place, 0) - 1), Home: cells[0], End: cells.at(-1)}[event.key];

	if (next)
		go({at: `${task.tid}:${next.start}`}, place >= 0);
	else if (event.key == 'Enter' && chosen)
		go({from: chosen.cell.start, to: chosen.cell.end, zoom: ''});
	else
		return;
	event.preventDefault();
}

/** @param {string} title @param {number} node */
function stackList(title, node) {
	return node && el('div', {}, el('h3', {}, title), el('ol', {className: 'stack'}, ...stackOf(model, node).map(name => el('li', {}, name))));
}

/**
 * The node of a task's last sample in a range, or 0.
 * @param {Task} task
 * @param {{from: number, to: number}} range
 */
function lastSample(task, range) {
	return runSamples(model, task, {...range, tasks: []}).filter(cell => !cell.merged).at(-1)?.what ?? 0;
}

/**
 * Leads to what the waker or the rival spent most of the wait on.
 * @param {Cell} cell
 */
function otherTaskLink(cell) {
	const other = model.tasks[cell.otherTask], range = {from: cell.start, to: cell.end};
	const [longest] = other.times.filter(its => !its.merged && partIn(its, range))
		.sort((a, b) => b.value * partIn(b, range) - a.value * partIn(a, range));

	if (!other.times.length)
		return el('span', {className: 'faint'}, `${taskLabel(other)} is not on this page.`);
	return link({...range, tids: other.tid, at: longest ? `${other.tid}:${longest.start}` : '', lanes: '', zoom: ''},
		`What ${taskLabel(other)} did meanwhile`, {id: 'to-waker'});
}

/** @param {Task} task @param {Cell} cell */
function describeInterval(task, cell) {
	const range = {from: cell.start, to: cell.end}, waker = cell.kind == SLEEP && cell.otherTask && model.tasks[cell.otherTask];

	return [
		el('h3', {}, `${intervalSentence(task, cell)}, from ${moment(cell.start)}.`),
		el('p', {className: 'links'}, link({...range, tids: task.tid, zoom: ''}, 'Narrow to this', {id: 'to-interval'}),
			cell.otherTask && otherTaskLink(cell), link({at: ''}, 'Close')),
		box('columns',
			cell.kind == RUN ? stackList('Its last sample', lastSample(task, range)) : stackList('Its stack', cell.what),
			waker && (stackList('The waker\'s stack', cell.otherWhat) || stackList('The waker\'s last sample', lastSample(waker, range)))),
	];
}

function intervalPanel() {
	const panel = el('div', {id: 'interval', ariaLive: 'polite'});

	painters.push(cached(['at'], () => {
		const chosen = chosenInterval();

		panel.hidden = !chosen;
		fill(panel, ...chosen ? describeInterval(chosen.task, chosen.cell) : []);
	}));
	return panel;
}

function longestWaits() {
	const body = el('div');

	painters.push(cached(['from', 'to', 'tids'], () => {
		const waits = scope().tasks.flatMap(task => task.times.filter(cell => isWholeWait(cell) && partIn(cell, scope()))
			.sort((a, b) => b.value - a.value).slice(0, WAITS_LISTED).map(cell => ({task, cell})));

		fill(body, table(['Length', 'From', 'Task', 'Waited'], 2, waits.sort((a, b) => b.cell.value - a.cell.value).slice(0, WAITS_LISTED)
			.map(({task, cell}, i) => [link({at: `${task.tid}:${cell.start}`, lanes: ''}, time(cell.value), {id: `wait${i}`, reveal: 'interval'}),
				moment(cell.start), taskLabel(task), causeOf(cell)])));
	}));
	return el('details', {id: 'waits'}, el('summary', {}, 'The longest waits'), body);
}
