// SPDX-License-Identifier: GPL-2.0-or-later
// The tables of functions: the dearest, the callers and callees of one, and a comparison's verdicts.
'use strict';

const FUNCTIONS_LISTED = 12;

/** @param {number} fn @param {string} list */
const functionLink = (fn, list) => link({fn}, model.functions[fn].name, {id: `${list}${fn}`, reveal: 'callers'});

/**
 * A table that shows its first rows, and more on request.
 * @template Row
 * @param {string} id
 * @param {Row[]} rows
 * @param {(rows: Row[]) => HTMLElement} tableOf
 */
function growingTable(id, rows, tableOf) {
	const holder = el('div', {id});

	/** @param {number} limit */
	function show(limit) {
		fill(holder, tableOf(rows.slice(0, limit)), rows.length > limit &&
			el('button', {id: `${id}-more`, onclick: () => show(4 * limit)}, `More of the ${count(rows.length)}`));
	}

	show(FUNCTIONS_LISTED);
	return holder;
}

function functionTable() {
	const holder = el('div');

	painters.push(cached(['view', 'from', 'to', 'tids', 'zoom', 'search'], () => {
		const costs = currentCosts(), focus = focusNode(), whole = costs.total[focus];
		const all = functionCosts(model, costs, focus).filter(row => !state.search || searchMatches()[row.fn]);
		const share = focus ? `Share of ${model.functions[model.fn[focus]].name.slice(0, 30)}` : 'Share';

		fill(holder,
			el('h3', {id: 'total'}, `${costs.blurred ? 'About ' : ''}${amount(whole, costs.totalCounts[focus])}`,
				focus ? ` in ${model.functions[model.fn[focus]].name}, which is ${percent(whole, costs.total[0])} of all` : ' in all'),
			growingTable('functions', all, rows => table(['Own', share, 'With callees', 'Function', 'Binary'], 3, rows.map(row => [
				amount(row.own, row.count), percent(row.own, whole), (data.pruned ? '≥ ' : '') + percent(row.total, whole),
				functionLink(row.fn, 'function'), model.functions[row.fn].kind == FUNCTION_INLINED ? 'inlined' :
					model.functions[row.fn].image.replace(/.*\/|\[none\]/, '')]))));
	}));
	return holder;
}

/**
 * @param {string} title
 * @param {number} whole
 * @param {(node: number) => number} keyOf
 */
function neighbours(title, whole, keyOf) {
	const totals = totalsBy(model, currentCosts(), 0, keyOf), id = title.toLowerCase();
	const all = [...totals.keys()].filter(fn => totals[fn]).sort((a, b) => totals[b] - totals[a]);

	return growingTable(`${id}-list`, all, rows => table(['Share', title], 1, rows.map(fn => [percent(totals[fn], whole), functionLink(fn, id)])));
}

function callersAndCallees() {
	const panel = el('div', {id: 'callers'});

	painters.push(cached(['view', 'from', 'to', 'tids', 'fn'], () => {
		const fn = numberOr(state.fn, 0), costs = currentCosts();

		panel.hidden = !fn || !model.functions[fn];
		if (panel.hidden)
			return;

		const whole = totalsBy(model, costs, 0, node => model.fn[node] == fn ? 0 : -1)[0];

		fill(panel, el('h3', {}, model.functions[fn].name),
			faint(`With its callees it is ${percent(whole, costs.total[0])} of all. The shares below are of that. `, link({fn: ''}, 'Close')),
			box('columns',
				neighbours('Callers', whole, node => model.fn[node] == fn ? model.fn[model.parent[node]] : -1),
				neighbours('Callees', whole, node => node && model.fn[model.parent[node]] == fn ? model.fn[node] : -1)));
	}));
	return panel;
}

/** @param {NonNullable<Data['comparison']>} comparison */
function changes(comparison) {
	/** @param {number} cost */
	const figure = cost => comparison.unit == 'ns' ? time(cost) : count(cost);
	/** @param {Change} change */
	const relative = change => change.old ? (change.new > change.old ? '+' : '') + percent(change.new - change.old, change.old) : 'new';
	/** @param {Change} change */
	const verdict = change => el('span', {className: {better: 'good', worse: 'bad'}[change.verdict] ?? 'faint'}, change.verdict);
	const [total, ...all] = comparison.changes;

	return section('changes', 'What changed',
		el('h3', {}, `${comparison.event}, for one ${comparison.per}: ${figure(total.old)}, and now ${figure(total.new)} (${relative(total)}, `, verdict(total), ')'),
		growingTable('verdicts', all, rows => table(['Old', 'New', 'Change', 'Verdict', 'Function'], 3, rows.map(change =>
			[figure(change.old), figure(change.new), relative(change), verdict(change), change.name]))),
		faint('These are the functions\' own costs. "same" means within sampling noise.'));
}
