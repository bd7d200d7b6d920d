// SPDX-License-Identifier: GPL-2.0-or-later
// Draws the data that html.c gathers. Names come from traced programs: they only ever become text
// nodes or canvas text.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);
const STATES = [['run', 'running'], ['runq', 'waiting for a CPU'], ['sleep', 'asleep'], ['unknown', 'unknown']];
const FONT = '12px system-ui, sans-serif';
const KERNEL = 2;
const redraws = [];

function el(tag, properties, ...children) {
	const element = Object.assign(document.createElement(tag), properties);

	element.append(...children.filter(child => child));
	return element;
}

const box = (className, ...children) => el('div', {className}, ...children);
const faint = text => el('p', {className: 'faint'}, text);
const section = (id, title, ...children) => el('section', {id}, el('h2', {}, title), ...children);
const colourOf = name => getComputedStyle(document.body).getPropertyValue('--' + name);
const count = number => number.toLocaleString('en-US');
const percent = (part, whole) => (whole ? 100 * part / whole : 0).toFixed(1) + ' %';

function time(ns) {
	const [scale, unit] = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']].find(([s]) => ns >= s) || [1, 'ns'];

	return `${Number((ns / scale).toPrecision(3))} ${unit}`;
}

function key(colour, text) {
	return el('span', {className: 'key'}, el('i', {style: `background: ${colour}`}), text);
}

const tip = el('div', {id: 'tip', hidden: true});

function showTip(event, text) {
	tip.hidden = !text;
	tip.textContent = text;
	tip.style.left = Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)) + 'px';
	tip.style.top = Math.min(event.clientY + 18, innerHeight - tip.offsetHeight) + 'px';
}

// Sizes a canvas for the screen's pixels, and clears it.
function pen(canvas, height) {
	canvas.style.height = height + 'px';
	canvas.width = canvas.clientWidth * devicePixelRatio;
	canvas.height = height * devicePixelRatio;
	canvas.onmouseleave = () => { tip.hidden = true; };

	const context = canvas.getContext('2d');

	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = FONT;
	context.textBaseline = 'middle';
	return context;
}

function fit(context, text, width) {
	const needed = context.measureText(text).width;

	return needed <= width ? text : text.slice(0, Math.max(0, text.length * width / needed - 2)) + '…';
}

function summary() {
	const r = data.recording, trace = data.trace;
	const title = r.command || (r.host ? `Recording of ${r.host}` : 'Recording');
	const fact = (value, label, className = '') =>
		el('div', {}, el('b', {className}, value), el('span', {className: 'faint'}, label));
	const loss = (lost, label) => fact(count(lost), label, lost ? 'bad' : '');
	const started = r.started_ms && new Date(r.started_ms).toISOString().replace(/T(.*)\..*/, ' $1 UTC');
	const duration = trace ? trace.span_ns : r.duration_ns;

	document.title = `opki: ${title}`;
	return el('header', {},
		el('h1', {}, title),
		faint([r.host, started, r.kernel && `Linux ${r.kernel}`, r.cpu].filter(x => x).join(' · ')),
		el('section', {id: 'trust'},
			r.worst && el('h2', {className: r.grave ? 'bad' : ''}, r.worst[0].toUpperCase() + r.worst.slice(1)),
			r.filter && el('p', {id: 'filter'}, 'Only ', el('code', {}, r.filter)),
			box('facts',
				!r.complete && fact('Incomplete', 'recording', 'bad'),
				!r.worst && fact('Complete', 'recording', 'good'),
				duration && fact(time(duration), 'recorded'),
				r.backend && fact([r.backend, r.pmu].filter(x => x).join(', '), 'back end'),
				(r.samples || !trace) && fact(count(r.samples), 'samples'),
				(r.samples || r.lost) && loss(r.lost, 'samples lost'),
				r.samples && fact(percent(r.unresolved, r.samples), 'without a symbol'),
				r.truncated && fact(percent(r.truncated, r.samples), 'stacks cut short'),
				trace && fact(count(trace.records), 'trace records'),
				trace && loss(trace.lost, 'records lost'),
				r.inferred_lost && fact(count(r.inferred_lost), 'inferred lost')),
			...r.warnings.map(text => el('p', {className: 'bad'}, `Warning: ${text}`))));
}

function findings() {
	const rows = data.findings.map(f => box('finding',
		el('div', {}, el('b', {}, time(f.cost_ns)), el('span', {className: 'faint'}, f.kind)),
		el('div', {}, el('h3', {}, f.text), el('p', {}, f.evidence), el('code', {}, `likireport ${f.command}`))));

	const none = data.recording.grave ? `No finding, but that proves little: ${data.recording.worst}.` :
		'Nothing in this trace stands out.';

	return section('findings', 'Findings', ...rows, !rows.length && faint(none));
}

// See flame.h for the list's layout.
function buildTree(list) {
	const path = [];

	for (let i = 0; i < list.length; i += 5) {
		const [depth, name, kind, value, first] = list.slice(i, i + 5);
		const node = {depth, name: data.names[name], kind, value, first, parent: path[depth - 1], children: []};

		node.parent?.children.push(node);
		path[depth] = node;
	}
	walk(path[0], node => node.children.sort((a, b) => b.value - a.value));
	return path[0];
}

// Visits a tree, but not what lies below a node for which visit returns false.
function walk(root, visit) {
	for (const pending = [root]; pending.length;) {
		const node = pending.pop();

		if (visit(node) !== false)
			node.children.forEach(child => pending.push(child));
	}
}

function flameColour(onCpu, kernel, shade = 0) {
	return onCpu ? `hsl(${(kernel ? 44 : 24) + shade} 88% ${68 + shade}%)` :
		`hsl(${(kernel ? 188 : 214) + shade} 62% ${76 + shade}%)`;
}

function flameGraphs() {
	const ROW = 19, MOST_ROWS = 400;
	const canvas = el('canvas'), table = el('table'), legend = el('span'), matched = el('span', {className: 'faint'});
	const search = el('input', {type: 'search', placeholder: 'Search (regular expression)', ariaLabel: 'Search', size: 26});
	const tabs = data.graphs.map(g => el('button', {onclick: () => choose(g)}, g.title));
	let graph, focus, boxes, matches = () => false;
	const amount = value => graph.unit == 'us' ? time(value * 1000) : `${count(value)} ${graph.unit}`;
	const onCpuShare = node => ({on: 1, off: 0, wall: node.first / node.value})[graph.colours];

	function layOut(width) {
		const found = [];

		for (let node = focus.parent; node; node = node.parent)
			found.push({node, x: 0, width, above: true});
		focus.x = 0;
		walk(focus, node => {
			const box = {node, x: node.x, width: width * node.value / focus.value};
			let x = node.x;

			if (!(box.width >= 0.4) || node.depth >= MOST_ROWS)
				return false;
			found.push(box);
			for (const child of node.children) {
				child.x = x;
				x += width * child.value / focus.value;
			}
		});
		return found;
	}

	function draw() {
		boxes = layOut(canvas.clientWidth);

		const context = pen(canvas, ROW * (1 + boxes.reduce((deepest, b) => Math.max(deepest, b.node.depth), 0)));

		for (const {node, x, width, above} of boxes) {
			const y = node.depth * ROW, inner = Math.max(width - 1, 0.5);
			const shade = [...node.name].reduce((sum, c) => sum + c.charCodeAt(0), 0) % 9 - 4;

			context.globalAlpha = above ? 0.5 : 1;
			for (const [onCpu, share] of [[false, 1], [true, onCpuShare(node)]]) {
				context.fillStyle = matches(node) ? '#e08af0' : flameColour(onCpu, node.kind == KERNEL, shade);
				context.fillRect(x, y, inner * share, ROW - 1);
			}
			context.fillStyle = '#16191f';
			if (width > 28)
				context.fillText(fit(context, node.name, width - 8), x + 4, y + ROW / 2);
		}
	}

	function listFunctions() {
		const own = new Map();

		walk(focus, node => {
			if (!node.children.length)
				own.set(node.name, (own.get(node.name) || 0) + node.value);
			else if (node.kind)
				own.set(node.name, node.children.reduce((rest, c) => rest - c.value, (own.get(node.name) || 0) + node.value));
		});

		const rows = [...own].filter(([, value]) => value).sort((a, b) => b[1] - a[1]).slice(0, 8);
		const row = (tag, cells, onclick) => el('tr', {onclick}, ...cells.map(text => el(tag, {}, text)));
		const find = name => {
			search.value = `^${name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`;
			highlight();
		};

		table.replaceChildren(el('thead', {}, row('th', ['Own', 'Share', 'Function'])),
			el('tbody', {}, ...rows.map(([name, value]) =>
				row('td', [amount(value), percent(value, focus.value), name], () => find(name)))));
	}

	function highlight() {
		const text = search.value;
		let total = 0;

		try {
			const pattern = new RegExp(text, 'i');

			matches = node => text && node.depth && pattern.test(node.name);
		} catch {
			matches = node => node.name.includes(text);
		}
		walk(focus, node => {
			total += matches(node) ? node.value : 0;
			return !matches(node);
		});
		matched.textContent = text && `${percent(total, focus.value)} matched`;
		draw();
	}

	function zoom(node) {
		focus = node;
		listFunctions();
		highlight();
	}

	function choose(chosen) {
		graph = chosen;
		graph.root ??= buildTree(graph.nodes);
		tabs.forEach((tab, i) => tab.setAttribute('aria-pressed', data.graphs[i] == graph));
		legend.replaceChildren(...[true, false].filter(on => graph.colours != (on ? 'off' : 'on')).flatMap(on =>
			[key(flameColour(on, false), `${on ? 'on' : 'off'} CPU, user`), key(flameColour(on, true), 'kernel')]));
		zoom(graph.root);
	}

	function nodeAt(event) {
		return boxes.find(b => b.node.depth == Math.floor(event.offsetY / ROW) &&
			event.offsetX >= b.x && event.offsetX < b.x + b.width)?.node;
	}

	canvas.onclick = event => zoom(nodeAt(event) || focus);
	canvas.onmousemove = event => {
		const node = nodeAt(event);

		showTip(event, node && `${node.name}\n${amount(node.value)}, ${percent(node.value, graph.root.value)} of all` +
			(graph.colours == 'wall' ? `; ${percent(node.first, node.value)} of it on the CPU` : ''));
	};
	search.oninput = highlight;
	redraws.push(() => graph ? draw() : choose(data.graphs[0]));
	return section('flames', 'Where the time went',
		box('bar', ...tabs, el('span', {className: 'gap'}), matched, search,
			el('button', {onclick: () => zoom(graph.root)}, 'Reset zoom')),
		box('flame', canvas),
		el('p', {}, legend, el('span', {className: 'faint'},
			'Callers are above callees. Click to zoom. In a large profile the narrowest frames count as their callers.')),
		table);
}

function timeline() {
	const ROW = 20, AXIS = 22, LABEL = 170, TOTALS = 130, LEAST_COLUMNS = 24;
	const t = data.timeline, canvas = el('canvas', {className: 'lanes'});
	let from = 0, to = t.columns, dragged = null;
	const plotWidth = () => Math.max(canvas.clientWidth - LABEL - TOTALS, 1);
	const columnAt = x => from + Math.min(Math.max((x - LABEL) / plotWidth(), 0), 1) * (to - from);

	// The share of a pixel's time that a lane spent in each state.
	function sharesAt(lane, x) {
		const first = Math.min(Math.floor(columnAt(x)), t.columns - 1);
		const last = Math.max(Math.floor(columnAt(x + 1)), first + 1);
		const shares = STATES.map(() => 0);

		for (let i = first * STATES.length; i < last * STATES.length; i++)
			shares[i % STATES.length] += parseInt(lane.shares[i], 36) / 35 / (last - first);

		const sum = Math.max(1, shares.reduce((a, b) => a + b));

		return shares.map(share => share / sum);
	}

	function drawAxis(context) {
		const span = (to - from) * t.column_ns, rough = span * 110 / plotWidth();
		const power = 10 ** Math.floor(Math.log10(rough));
		const step = [1, 2, 5, 10].map(n => n * power).find(n => n >= rough);
		const [scale, unit] = step >= 1e8 ? [1e9, 's'] : [1e6, 'ms'];

		context.fillStyle = colourOf('faint');
		for (let n = Math.ceil(from * t.column_ns / step); n * step < to * t.column_ns; n++) {
			const x = LABEL + (n * step - from * t.column_ns) / span * plotWidth();

			context.fillRect(x, 4, 1, AXIS - 6);
			if (x < LABEL + plotWidth() - 50)
				context.fillText(`${Number((n * step / scale).toPrecision(9))} ${unit}`, x + 4, AXIS / 2);
		}
		context.fillText('whole trace', LABEL + plotWidth() + 16, AXIS / 2);
	}

	function draw() {
		const context = pen(canvas, AXIS + ROW * t.lanes.length), end = LABEL + plotWidth();
		const colours = STATES.map(([name]) => colourOf(name)), ink = colourOf('ink');

		drawAxis(context);
		t.lanes.forEach((lane, row) => {
			const top = AXIS + row * ROW, height = ROW - 3, span = lane.ns.reduce((a, b) => a + b);
			let left = end + 16;

			context.fillStyle = ink;
			context.fillText(fit(context, `${lane.comm} ${lane.tid}`, LABEL - 8), 0, top + ROW / 2);
			for (let x = LABEL; x < end; x++) {
				let y = top + height;

				sharesAt(lane, x).forEach((share, state) => {
					y -= share * height;
					context.fillStyle = colours[state];
					if (share)
						context.fillRect(x, y, 1, share * height);
				});
			}
			lane.ns.forEach((ns, state) => {
				context.fillStyle = colours[state];
				context.fillRect(left, top, ns / span * (TOTALS - 16), height);
				left += ns / span * (TOTALS - 16);
			});
		});
	}

	function show(first, last) {
		from = Math.max(0, Math.min(first, t.columns - LEAST_COLUMNS));
		to = Math.min(t.columns, Math.max(last, from + LEAST_COLUMNS));
		draw();
	}

	canvas.onpointerdown = event => {
		canvas.setPointerCapture(event.pointerId);
		dragged = {x: event.offsetX, picture: canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height)};
	};
	canvas.onpointerup = event => {
		const ends = dragged ? [dragged.x, event.offsetX].sort((a, b) => a - b) : [0, 0];

		dragged = null;
		show(...(ends[1] - ends[0] > 3 ? ends.map(columnAt) : [from, to]));
	};
	canvas.onpointermove = event => {
		const lane = t.lanes[Math.floor((event.offsetY - AXIS) / ROW)], context = canvas.getContext('2d');

		if (dragged) {
			context.putImageData(dragged.picture, 0, 0);
			context.fillStyle = '#4080ff40';
			context.fillRect(dragged.x, 0, event.offsetX - dragged.x, canvas.height);
		}
		showTip(event, lane && [`${lane.comm}, thread ${lane.tid} of process ${lane.pid}, in the whole trace:`,
			...STATES.map(([, label], i) => `${time(lane.ns[i])} ${label}`)].join('\n'));
	};
	redraws.push(draw);
	return section('timeline', t.tasks > t.lanes.length ? `The ${t.lanes.length} busiest of ${count(t.tasks)} tasks` : 'Tasks',
		box('bar', ...STATES.map(([name, label]) => key(`var(--${name})`, label)), el('span', {className: 'gap'}),
			el('button', {onclick: () => show(0, t.columns)}, 'Reset zoom')),
		canvas,
		faint(`Drag to zoom, down to steps of ${time(t.column_ns)}. For every event, use opexport --format=chrome.`));
}

function histogram(h) {
	const tallest = Math.max(...h.bars.map(([, , n]) => n));
	const bars = [];

	// A run of empty bars becomes one.
	for (const [low, high, n] of h.bars)
		bars.push([n || !bars.length || bars.at(-1)[2] ? low : bars.pop()[0], high, n]);

	const rows = bars.flatMap(([low, high, n]) => [
		el('span', {}, `${time(low)} – ${time(high)}`),
		el('i', {style: `width: ${100 * n / tallest}%; min-width: ${n ? 1 : 0}px`}),
		el('span', {}, count(n))]);

	return el('div', {}, el('h3', {}, h.title),
		faint(`${count(h.count)} times · median ${time(h.p50)} · p99 ${time(h.p99)} · max ${time(h.max)}`),
		box('rows', ...rows));
}

document.body.append(el('main', {},
	summary(),
	data.findings && findings(),
	data.graphs.length && flameGraphs(),
	data.timeline?.lanes.length && timeline(),
	data.histograms?.length && section('latency', 'Latency', box('histograms', ...data.histograms.map(histogram))),
	!data.trace && faint('Record with --trace to see time off the CPU, findings, a timeline and latencies.')), tip);
onresize = () => redraws.forEach(redraw => redraw());
onresize();
