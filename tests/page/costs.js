// SPDX-License-Identifier: GPL-2.0-or-later
// node costs.js VIEW [stacks] <PAGE: runs the page's own sums without a browser. It prints
// "COST NAME" for each function, or for each stack; time is in microseconds.
'use strict';

const fs = require('node:fs');
const vm = require('node:vm');

const [viewId, byStack] = process.argv.slice(2);
const page = fs.readFileSync(0, 'utf8');
const [, json, script] = /<script id="data"[^>]*>(.*)<\/script>\n<script>([^]*?)\/\/ Small helpers for elements/.exec(page) ?? [];
const {unpack, viewsOf, addUp, functionCosts, stackOf} =
	vm.runInThisContext(`${script}; ({unpack, viewsOf, addUp, functionCosts, stackOf})`);

const model = unpack(JSON.parse(json));
const view = viewsOf(model.data).find((/** @type {{id: string}} */ {id}) => id == viewId);
const costs = addUp(model, view, {from: -Infinity, to: Infinity, tasks: model.tasks});

/** @param {number} cost @param {number} samples */
const figure = (cost, samples) => ({ns: cost / 1000, samples})[view.unit] ?? cost;

if (byStack)
	costs.own.forEach((/** @type {number} */ cost, /** @type {number} */ node) =>
		cost && console.log(figure(cost, costs.counts[node]), stackOf(model, node).reverse().join(';')));
else
	for (const row of functionCosts(model, costs, 0))
		console.log(figure(row.own, row.count), model.functions[row.fn].name);
