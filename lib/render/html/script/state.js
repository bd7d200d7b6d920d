// SPDX-License-Identifier: GPL-2.0-or-later
// The view that is shown. It lives in the URL, so a reload, a link and Back all restore it.
'use strict';

/**
 * Every member is text, and '' is its default.
 * @typedef {object} State
 * @property {string} view The id of a View.
 * @property {string} from
 * @property {string} to
 * @property {string} tids With commas.
 * @property {string} zoom A node.
 * @property {string} search
 * @property {string} fn The function whose callers and callees are shown.
 * @property {string} lanes A search among the tasks.
 * @property {string} sort
 * @property {string} at The interval that is described, as TID:TIME.
 */

/** @type {(keyof State)[]} */
const STATE_KEYS = ['view', 'from', 'to', 'tids', 'zoom', 'search', 'fn', 'lanes', 'sort', 'at'];

/** @type {Data} */
const data = JSON.parse(document.getElementById('data')?.textContent ?? '');
const model = unpack(data);
const views = viewsOf(data);
/** @type {(() => void)[]} */
const painters = [];
let state = readState();

function readState() {
	const given = new URLSearchParams(location.hash.slice(1));

	return /** @type {State} */ (Object.fromEntries(STATE_KEYS.map(name => [name, given.get(name) ?? ''])));
}

/** @typedef {Partial<Record<keyof State, string | number>>} Changes */

/** @param {Changes} changes */
function urlWith(changes) {
	const all = {...state, ...changes};

	return '#' + new URLSearchParams(STATE_KEYS.filter(name => all[name] !== '').map(name => [name, String(all[name])]));
}

function paint() {
	state = readState();
	tip.hidden = true;
	painters.forEach(painter => painter());
}

/**
 * @param {Changes} changes
 * @param {boolean} [replace] For typing, which should not leave a step in the history for each key.
 */
function go(changes, replace) {
	history[replace ? 'replaceState' : 'pushState'](null, '', urlWith(changes));
	paint();
}

/**
 * A link to another view. Its target is worked out when it is used, as the view may have changed.
 * @param {Changes} changes
 * @param {string} text
 * @param {{id?: string, reveal?: string}} [options] reveal is the id of an element to scroll to.
 */
function link(changes, text, {id = '', reveal} = {}) {
	const anchor = el('a', {id, href: urlWith(changes)}, text);

	anchor.onfocus = anchor.onpointerenter = () => { anchor.href = urlWith(changes); };
	anchor.onclick = event => {
		if (event.ctrlKey || event.metaKey || event.shiftKey)
			return;
		event.preventDefault();
		go(changes);
		document.getElementById(reveal ?? '')?.scrollIntoView({block: 'nearest'});
	};
	return anchor;
}

/**
 * Makes a function that works its result out again only when these parts of the state change.
 * @template Result
 * @param {(keyof State)[]} names
 * @param {() => Result} compute
 */
function cached(names, compute) {
	/** @type {{values: string, result: Result} | undefined} */
	let last;

	return () => {
		const values = JSON.stringify(names.map(name => state[name]));

		if (last?.values != values)
			last = {values, result: compute()};
		return last.result;
	};
}

/** @param {string} text @param {number} otherwise */
const numberOr = (text, otherwise) => text && Number.isFinite(Number(text)) ? Number(text) : otherwise;

const chosenTids = cached(['tids'], () => new Set(state.tids.split(',').filter(Boolean).map(Number)));

/** @type {() => Scope} */
const scope = cached(['from', 'to', 'tids'], () => ({
	from: numberOr(state.from, -Infinity),
	to: numberOr(state.to, Infinity),
	tasks: model.tasks.filter((task, i) => !chosenTids().size || (i && chosenTids().has(task.tid))),
}));

// The part of the recording that the timeline shows.
function shownSpan() {
	const from = Math.min(Math.max(scope().from, model.start), model.end);

	return {from, to: Math.max(Math.min(scope().to, model.end), from + 1)};
}

/**
 * The changes that choose a range. A wide one ends between buckets, where the figures are exact.
 * @param {number} from
 * @param {number} to
 * @returns {Changes}
 */
function rangeChanges(from, to) {
	const [coarsest] = [data.times, data.samples, data.latencies]
		.filter(series => series.bucket_ns && 8 * series.bucket_ns < to - from).sort((a, b) => b.bucket_ns - a.bucket_ns);
	const step = coarsest?.bucket_ns ?? 1, origin = model.sinceZero(data.base_ns) + (coarsest?.first_bucket_ns ?? 0);
	/** @param {number} ns */
	const snap = ns => origin + Math.round((ns - origin) / step) * step;

	return {from: from <= model.start ? '' : snap(from), to: to >= model.end ? '' : snap(to), zoom: ''};
}

const currentView = () => views.find(view => view.id == state.view) ?? views[0];
const currentCosts = cached(['view', 'from', 'to', 'tids'], () => addUp(model, currentView(), scope()));

// The node that the flame graph is zoomed to.
function focusNode() {
	const node = numberOr(state.zoom, 0);

	return currentCosts().total[node] ? node : 0;
}

/** @param {number} cost @param {number} samples */
function amount(cost, samples) {
	const unit = currentView().unit;

	return unit == 'ns' ? time(cost) : `${count(unit == 'samples' ? samples : cost)} ${unit}`;
}
