// SPDX-License-Identifier: GPL-2.0-or-later
// Puts the page together, and repaints it when the URL, the window or the theme changes.
'use strict';

/** @param {number} ns */
function monotonic(ns) {
	const digits = String(BigInt(data.zero_ns) + BigInt(Math.round(ns))).padStart(10, '0');

	return `mono:${digits.slice(0, -9)}.${digits.slice(-9)}`;
}

// Stays in view while part of the recording is chosen, with the command that shows the same part.
function scopeBar() {
	const bar = el('div', {id: 'scope'});

	painters.push(cached(['view', 'from', 'to', 'tids'], () => {
		const {from, to} = shownSpan(), {tasks} = scope(), view = currentView();
		const flags = [view?.states && `--time=${view.id}`, state.from && `--from=${monotonic(from)}`, state.to && `--to=${monotonic(to)}`,
			state.tids && `--tid=${[...chosenTids()].join()}`, data.trust.filter.replace(/--(from|to)=.*?(?= --|$)/g, (flag, end) =>
				state[/** @type {'from' | 'to'} */ (end)] ? '' : flag), data.recording.source];

		bar.hidden = !state.from && !state.to && !state.tids;
		fill(bar,
			(state.from || state.to) && el('button', {id: 'all-time', title: 'Show all the time', onclick: () => go({from: '', to: '', zoom: ''})},
				`${time(to - from)} from ${moment(from)} ✕`),
			state.tids && el('button', {id: 'all-tasks', title: 'Show all tasks', onclick: () => go({tids: '', zoom: ''})},
				`${tasks.length == 1 ? taskLabel(tasks[0]) : `${count(tasks.length)} tasks`} ✕`),
			el('code', {}, `opreport -l ${flags.filter(Boolean).join(' ')}`));
	}));
	return bar;
}

document.body.append(el('main', {},
	header(),
	data.findings && findings(data.findings),
	data.requests?.length && requests(data.requests),
	data.comparison && changes(data.comparison),
	scopeBar(),
	!data.comparison && model.end > model.start && timeline(),
	views.length && flameGraph(),
	data.histograms.length && histograms(),
	!data.traced && !data.comparison && faint('Record with --trace to see time off the CPU, findings, waits and latencies.')), tip);
for (const event of ['popstate', 'resize'])
	addEventListener(event, paint);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', paint);
paint();
