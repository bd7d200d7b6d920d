// SPDX-License-Identifier: GPL-2.0-or-later
// The first screen: what was recorded, how far to trust it, the findings and the slow requests.
'use strict';

/** @param {string} value @param {string} label @param {string} [className] */
function fact(value, label, className = '') {
	return el('div', {}, el('b', {className}, value), el('span', {className: 'faint'}, label));
}

function header() {
	const {recording, trust} = data;
	const subject = recording.command || (recording.host ? `Recording of ${recording.host}` : 'Recording');
	const title = data.comparison ? `${subject}: old and new` : subject;
	const started = recording.started_ms && new Date(recording.started_ms).toISOString().replace(/T(.*)\..*/, ' $1 UTC');
	const duration = data.comparison ? 0 : data.traced ? model.end - model.start : recording.duration_ns;
	/** @param {number} lost @param {string} label */
	const loss = (lost, label) => fact(count(lost), label, lost ? 'bad' : '');

	document.title = `opki: ${title}`;
	return el('header', {},
		el('h1', {}, title),
		faint([recording.host, started, recording.kernel && `Linux ${recording.kernel}`, recording.cpu].filter(Boolean).join(' · ')),
		el('section', {id: 'trust'},
			trust.worst && el('h2', {className: trust.grave ? 'bad' : ''}, trust.worst[0].toUpperCase() + trust.worst.slice(1)),
			box('facts',
				!trust.complete && fact('Incomplete', 'recording', 'bad'),
				!trust.worst && fact('Complete', 'recording', 'good'),
				duration && fact(time(duration), 'recorded'),
				trust.backend && fact([trust.backend, trust.pmu].filter(Boolean).join(', '), 'back end'),
				(trust.samples || !data.traced) && fact(count(trust.samples), 'samples'),
				(trust.samples || trust.lost_samples) && loss(trust.lost_samples, 'samples lost'),
				trust.samples && fact(percent(trust.unresolved, trust.samples), 'without a symbol'),
				trust.truncated && fact(percent(trust.truncated, trust.samples), 'stacks cut short'),
				data.traced && fact(count(trust.records), 'trace records'),
				data.traced && loss(trust.lost_records, 'records lost'),
				trust.inferred_lost && fact(count(trust.inferred_lost), 'inferred lost')),
			trust.filter && el('p', {id: 'filter'}, 'This page holds only ', el('code', {}, trust.filter)),
			...trust.warnings.map(text => el('p', {className: 'bad'}, `Warning: ${text}`))));
}

/**
 * Where a finding is, by the tasks and the window in its command.
 * @param {Finding} finding
 * @returns {Changes}
 */
function placeOf(finding) {
	/** @param {string} flag */
	const valueOf = flag => new RegExp(`--${flag}=(\\S+)`).exec(finding.command)?.[1] ?? '';
	/** @param {string} text */
	const timeOf = text => text.startsWith('mono:') ? Math.round(parseFloat(text.slice(5)) * 1e9 - Number(data.zero_ns)) : '';
	const threads = model.tasks.filter(task => String(task.pid) == valueOf('pid')).map(task => task.tid);

	return {
		view: 'wall', tids: valueOf('tid') || threads.join(), from: timeOf(valueOf('from')), to: timeOf(valueOf('to')),
		sort: ['runq', 'throttled'].includes(finding.kind) ? 'queued' : '', zoom: '', lanes: '', at: '',
	};
}

/** @param {Finding[]} list */
function findings(list) {
	const rows = list.map(finding => box('finding',
		el('div', {}, el('b', {}, time(finding.cost_ns)), el('span', {className: 'faint'}, finding.kind)),
		el('div', {}, el('h3', {}, finding.text), el('p', {}, finding.evidence),
			link(placeOf(finding), 'Show it', {reveal: ['slow_io', 'errors'].includes(finding.kind) ? 'latency' : 'timeline'}),
			' ', el('code', {}, `likireport ${finding.command} ${data.recording.source}`))));
	const none = data.trust.grave ? `No finding, but that proves little: ${data.trust.worst}.` : 'Nothing in this trace stands out.';

	return section('findings', 'Findings', ...rows, !rows.length && faint(none));
}

/** @param {SlowRequest} request */
function requestLink(request) {
	const from = model.sinceZero(request.start_ns);
	const task = model.tasks.find(other => other.tid == request.tid);
	const to = from + request.duration_ns;
	const [longest] = (task?.times ?? []).filter(cell => !cell.merged && partIn(cell, {from, to}))
		.sort((a, b) => b.value * partIn(b, {from, to}) - a.value * partIn(a, {from, to}));
	const at = longest ? `${request.tid}:${longest.start}` : '';

	return link({view: 'wall', from, to, tids: request.tid, zoom: '', lanes: '', at}, time(request.duration_ns), {reveal: 'timeline'});
}

/** @param {Endpoint[]} endpoints */
function requests(endpoints) {
	return section('requests', 'Requests', ...endpoints.map(endpoint => box('endpoint',
		el('h3', {}, `${endpoint.endpoint}, ${endpoint.comm}`),
		faint(`${count(endpoint.count)} requests · median ${time(endpoint.p50_ns)} · p99 ${time(endpoint.p99_ns)} · max ${time(endpoint.max_ns)}`),
		endpoint.doubt && el('p', {className: 'bad'}, `Beware: ${endpoint.doubt}.`),
		endpoint.causes.length && table(['Adds', 'To the slowest 1 %'], 1, endpoint.causes.map(cause => [time(cause.excess_ns), cause.text])),
		el('p', {className: 'links'}, 'The slowest: ', ...endpoint.slowest.map(requestLink)))));
}
