// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph. It draws only what is wide enough to see; its figures come from costs.js.
'use strict';

const FLAME_ROW = 19, FLAME_MAX_ROWS = 400, FLAME_LEAST_WIDTH = 0.4;
const MATCH_COLOUR = '#e08af0';

/** @typedef {{node: number, depth: number, x: number, width: number}} Frame */

/** @param {boolean} running @param {boolean} kernel @param {number} [shade] */
function flameColour(running, kernel, shade = 0) {
	return running ? `hsl(${(kernel ? 44 : 24) + shade} 88% ${68 + shade}%)` :
		`hsl(${(kernel ? 188 : 214) + shade} 62% ${76 + shade}%)`;
}

/** @param {number} change From -1, for a cost that is gone, to 1 for a new one. */
const changeColour = change => `hsl(${change > 0 ? 4 : 212} 80% ${92 - 32 * Math.abs(change)}%)`;

// In a comparison, the costs of the old side and of the new.
const sideCosts = cached([], () => [views[1], views[0]].map(view => addUp(model, view, scope())));
const searchMatches = cached(['search'], () => searchFunctions(model, state.search));

/** @param {number} node */
function childrenOf(node) {
	const {total} = currentCosts(), children = [];

	for (let child = model.firstChild[node]; child; child = model.nextSibling[child])
		if (total[child])
			children.push(child);
	return children.sort((a, b) => total[b] - total[a]);
}

/** @param {number} width */
function layOut(width) {
	const focus = focusNode(), {total} = currentCosts(), path = [focus];

	while (path[0])
		path.unshift(model.parent[path[0]]);

	/** @type {Frame[]} */
	const frames = path.map((node, depth) => ({node, depth, x: 0, width}));
	let left = 0;

	for (let i = frames.length - 1; i < frames.length; i++) {
		let x = frames[i].x;

		for (const node of childrenOf(frames[i].node)) {
			const frame = {node, depth: frames[i].depth + 1, x, width: width * total[node] / total[focus]};

			if (frame.width >= FLAME_LEAST_WIDTH && frame.depth < path.length + FLAME_MAX_ROWS)
				frames.push(frame);
			else
				left += total[node];
			x += frame.width;
		}
	}
	return {frames, focusDepth: path.length - 1, undrawn: left};
}

/**
 * The colours of a frame, each with the share of its width that it covers from the left.
 * @param {number} node
 * @returns {[string, number][]}
 */
function layersOf(node) {
	const {name, kind} = model.functions[model.fn[node]], {total, running, unknown} = currentCosts();
	const shade = (name.length + name.charCodeAt(name.length >> 1) || 0) % 9 - 4;

	if (searchMatches()[model.fn[node]] || String(model.fn[node]) == state.fn)
		return [[MATCH_COLOUR, 1]];
	if (data.comparison) {
		const [before, after] = sideCosts().map(costs => costs.total[node]);

		return [[changeColour((after - before) / Math.max(before, after, 1)), 1]];
	}
	return [['#b9bcc4', 1], [flameColour(false, kind == FUNCTION_KERNEL, shade), 1 - unknown[node] / total[node]],
		[flameColour(true, kind == FUNCTION_KERNEL, shade), running[node] / total[node]]];
}

/** @param {number} node */
function frameText(node) {
	const {name, kind, image} = model.functions[model.fn[node]], {total, totalCounts, running} = currentCosts();
	const focus = focusNode();
	const lines = [name + (kind == FUNCTION_INLINED ? ' (inlined)' : ''), image.replace('[none]', ''),
		`${amount(total[node], totalCounts[node])}, ${percent(total[node], total[0])} of all`];

	if (focus && total[node] < total[focus])
		lines.push(`${percent(total[node], total[focus])} of ${model.functions[model.fn[focus]].name}`);
	if (currentView().id == 'wall')
		lines.push(`${percent(running[node], total[node])} of it on the CPU`);
	if (data.comparison)
		lines.push(sideCosts().map(costs => amount(costs.total[node], 0)).join(', and now '));
	return lines.filter(Boolean).join('\n');
}

function flameLegend() {
	const states = currentView().states ?? [RUN];

	if (data.comparison)
		return [key(changeColour(-1), 'cheaper'), key(changeColour(0), 'the same'), key(changeColour(1), 'dearer')];
	return [
		...[true, false].filter(on => states.includes(on ? RUN : SLEEP)).flatMap(on =>
			[key(flameColour(on, false), `${on ? 'on' : 'off'} CPU, user`), key(flameColour(on, true), 'kernel')]),
		states.includes(UNKNOWN) && key('#b9bcc4', 'unknown'),
	];
}

// Says what the shares are of, and whether they could be worked out exactly.
function matchText() {
	const costs = currentCosts(), focus = focusNode(), found = searchMatches().filter(Boolean).length;
	const share = percent(costOfAny(model, costs, focus, searchMatches()), costs.total[focus]);

	return `${data.pruned ? 'at least ' : ''}${share} of ${model.functions[model.fn[focus]].name} matched, in ${count(found)} ${found == 1 ? 'name' : 'names'}`;
}

function flameGraph() {
	const canvas = el('canvas', {id: 'graph', tabIndex: 0, role: 'img',
		ariaLabel: 'Flame graph. The arrow keys move between frames, Enter zooms in and Escape zooms out.'});
	const search = el('input', {id: 'search', type: 'search', placeholder: 'Find text or pattern', ariaLabel: 'Search the functions'});
	const matched = el('span', {id: 'matched', className: 'faint'}), legend = el('p'), said = el('p', {className: 'faint', ariaLive: 'polite'});
	const tabs = views.map(view => el('button', {id: `view-${view.id}`, onclick: () => go({view: view.id})}, view.title));
	const scroller = box('flame', canvas);
	/** @type {Frame[]} */
	let frames = [];
	let cursor = -1;

	function draw() {
		const layout = layOut(canvas.clientWidth), costs = currentCosts();
		const context = pen(canvas, FLAME_ROW * (1 + (layout.frames.at(-1)?.depth ?? 0)));

		frames = layout.frames;
		for (const {node, depth, x, width} of frames) {
			const y = depth * FLAME_ROW;

			context.globalAlpha = depth < layout.focusDepth ? 0.6 : 1;
			for (const [colour, share] of layersOf(node)) {
				context.fillStyle = colour;
				context.fillRect(x, y, Math.max(width - 1, 0.5) * share, FLAME_ROW - 1);
			}
			context.fillStyle = context.strokeStyle = '#16191f';
			if (width > 28)
				context.fillText(fit(context, model.functions[model.fn[node]].name, width - 8), x + 4, y + FLAME_ROW / 2);
			if (node == cursor)
				context.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 1), FLAME_ROW - 2);
		}
		fill(legend, ...flameLegend(), el('span', {className: 'faint'}, 'Callers are above callees; click to zoom.',
			layout.undrawn && ` The drawing is pruned: ${percent(layout.undrawn, costs.total[focusNode()])} of it ends in frames too small to draw, which the figures still count.`,
			data.pruned && ' To fit the page, the rarest stacks lost their middle frames: own costs are exact, and totals are lower bounds.'));
	}

	/** @param {MouseEvent} event */
	const frameAt = event => frames.find(frame => frame.depth == Math.floor(event.offsetY / FLAME_ROW) &&
		event.offsetX >= frame.x && event.offsetX < frame.x + frame.width);

	canvas.onclick = event => {
		const frame = frameAt(event);

		if (frame && frame.node != focusNode())
			go({zoom: frame.node || ''});
	};
	canvas.onmousemove = event => {
		const frame = frameAt(event);

		showTip(event, frame ? frameText(frame.node) : '');
	};
	canvas.onkeydown = event => {
		const here = frames.find(frame => frame.node == cursor) ?? /** @type {Frame} */ (frames.find(frame => frame.node == focusNode()));
		const row = frames.filter(frame => frame.depth == here.depth), place = row.indexOf(here);
		const next = {
			ArrowLeft: row[place - 1], ArrowRight: row[place + 1], Enter: here, Escape: here,
			ArrowUp: frames.find(frame => frame.node == model.parent[here.node]),
			ArrowDown: frames.find(frame => frame.node && model.parent[frame.node] == here.node),
		}[event.key];

		if (!next)
			return;
		event.preventDefault();
		cursor = next.node;
		said.textContent = frameText(cursor).replaceAll('\n', ' · ');
		if (event.key == 'Enter' || event.key == 'Escape')
			go({zoom: event.key == 'Enter' && cursor ? cursor : ''});
		else
			draw();
		scroller.scrollTop = Math.min(next.depth * FLAME_ROW, Math.max(scroller.scrollTop, (next.depth + 1) * FLAME_ROW - scroller.clientHeight));
	};
	search.oninput = () => go({search: search.value}, true);
	painters.push(() => {
		tabs.forEach((tab, i) => { tab.ariaPressed = String(views[i] == currentView()); });
		search.value = state.search;
		matched.textContent = state.search && matchText();
		draw();
	});
	return section('flames', 'Where the time went',
		box('bar', ...tabs, el('span', {className: 'gap'}), matched, search, el('button', {onclick: () => go({zoom: ''})}, 'Reset zoom')),
		scroller, said, legend, functionTable(), callersAndCallees());
}
