// SPDX-License-Identifier: GPL-2.0-or-later
// node browser.js SCENARIO: uses ./page.html in Chromium as a person would, and compares what it
// shows with the tools' reports on ./oprofile_data. tests/heavy/page.sh makes both.
'use strict';

const assert = require('node:assert/strict');
const {execFileSync} = require('node:child_process');
const {chromium} = require('playwright-core');

/** @typedef {import('playwright-core').Page} Page */

/** @param {string} tool @param {string[]} flags */
const report = (tool, ...flags) => JSON.parse(execFileSync(tool, ['--json', ...flags], {encoding: 'utf8', maxBuffer: 1 << 30}));
/** @param {number} got @param {number} want @param {number} slack @param {string} what */
const assertNear = (got, want, slack, what) => assert.ok(Math.abs(got - want) <= slack, `${what}: got ${got}, want ${want}`);

/** @param {string} text A count, or a time, which becomes nanoseconds. */
function parseFigure(text) {
	const [, digits, unit] = /([\d,.]+) ?(ns|µs|ms|s\b)?/.exec(text) ?? [];

	return Number(digits.replaceAll(',', '')) * ({µs: 1e3, ms: 1e6, s: 1e9}[unit] ?? 1);
}

/** @param {Page} page @param {string} selector */
const figureAt = async (page, selector) => parseFigure(await page.innerText(selector));
/** @param {Page} page @param {string} id */
const rowsOf = async (page, id) => (await page.locator(`#${id} tbody tr`).allInnerTexts()).map(row => row.split('\t'));

/**
 * The flags of the command that the page offers for its present view.
 * @param {Page} page
 */
async function scopeFlags(page) {
	return (await page.innerText('#scope code')).split(' ').slice(2);
}

/**
 * The table's functions and its total are opreport's, to the digits that the page shows.
 * @param {Page} page
 * @param {string[]} flags
 */
async function assertTableAgrees(page, flags) {
	const [event] = report('opreport', '-l', ...flags).events, byTime = flags.some(flag => flag.startsWith('--time'));
	/** @param {{samples: number, time_ns: number}} row */
	const costOf = row => byTime ? row.time_ns : row.samples;
	const rows = (await rowsOf(page, 'functions')).filter(([own]) => parseFigure(own));

	// Like any flame graph, the page has one function for the copies that share a name in an image.
	/** @param {string} name @param {string} image */
	const costOfName = (name, image) => event.symbols
		.filter((/** @type {{symbol: string, image: string}} */ row) => row.symbol == name && row.image.endsWith(image))
		.reduce((/** @type {number} */ sum, /** @type {{samples: number, time_ns: number}} */ row) => sum + costOf(row), 0);

	assert.ok(rows.length && event.symbols.length);
	assertNear(await figureAt(page, '#total'), costOf(event), byTime ? costOf(event) / 150 : 0, 'the total');
	assert.ok(parseFigure(rows[0][1]) >= event.symbols[0].percent - 0.11, 'the first share');
	for (const [own, share, , name, image] of rows) {
		const cost = costOfName(name, image);

		assertNear(parseFigure(own), cost, byTime ? cost / 150 : 0, name);
		assertNear(parseFigure(share), 100 * cost / costOf(event), 0.11, `the share of ${name}`);
	}
}

/** @param {Page} page @param {string} selector @param {number} from @param {number} to Shares of its width. */
async function drag(page, selector, from, to) {
	await page.locator(selector).scrollIntoViewIfNeeded();

	const {x, y, width} = await page.locator(selector).boundingBox();

	await page.mouse.move(x + from * width, y + 8);
	await page.mouse.down();
	await page.mouse.move(x + to * width, y + 8, {steps: 3});
	await page.mouse.up();
}

/** @type {Record<string, (page: Page) => Promise<void>>} */
const scenarios = {
	async compile(page) {
		const {symbols} = report('opreport', '-c', '--no-inline').events[0];

		assert.match(await page.innerText('#flames'), /The drawing is pruned/);
		await assertTableAgrees(page, []);
		for (const {symbol} of symbols.filter(({symbol: name}) => symbols.filter(other =>
			other.symbol.toLowerCase().includes(name.toLowerCase())).length == 1).slice(0, 5)) {
			await page.fill('#search', symbol);
			assertNear(await figureAt(page, '#matched'), symbols.find(other => other.symbol == symbol).inclusive_percent, 0.11, symbol);
		}
		await page.fill('#search', '');

		await page.click('#functions tbody a');

		const [top] = symbols, callers = await rowsOf(page, 'callers-list');
		const caller = top.callers.find((/** @type {{symbol: string}} */ other) => other.symbol == callers[0][1]);

		assertNear(parseFigure(callers[0][0]), 100 * caller.samples / top.inclusive_samples, 1, 'the first caller');
		await drag(page, '.axis canvas', 0.3, 0.6);
		await assertTableAgrees(page, await scopeFlags(page));
	},

	async pruned(page) {
		assert.match(await page.innerText('#flames'), /totals are lower bounds/);
		await assertTableAgrees(page, []);
		await page.fill('#search', 'hot');
		assertNear(await figureAt(page, '#matched'), 5, 0, 'a frequent stack');
	},

	async names(page) {
		const rows = await rowsOf(page, 'functions');

		assert.equal(rows.filter(row => row[3].startsWith('long_')).length, 2);
		await page.fill('#search', 'deep(int)');
		assertNear(await figureAt(page, '#matched'), 50, 0, 'a literal');
		await page.fill('#search', '^long_.*[ab]$');
		assertNear(await figureAt(page, '#matched'), 50, 0, 'a pattern');
		assert.equal(await page.locator('#x, #y').count(), 0);
	},

	async explore(page) {
		assert.doesNotMatch(await page.content(), /hunter2/);
		assert.match(await page.innerText('.finding code'), /^likireport .* --session-dir=\/.*oprofile_data$/);
		await assertTableAgrees(page, ['--time=wall']);
		await page.fill('#search', '[run queue]');
		assert.match(await page.innerText('#matched'), / in 1 name$/);
		await page.fill('#search', '');

		// A range and a task narrow the table and the histograms.
		await drag(page, '.axis canvas', 0.2, 0.7);
		await page.getByRole('button', {name: /^journal/}).click();
		for (const view of ['cpu', 'off-cpu', 'wall']) {
			await page.click(`#view-${view}`);
			await assertTableAgrees(page, await scopeFlags(page));
		}

		const flags = (await scopeFlags(page)).slice(1);
		const {syscalls} = report('likireport', 'syscalls', ...flags);

		assert.equal(await figureAt(page, '.histogram:has-text("fdatasync()") p'),
			syscalls.find((/** @type {{name: string}} */ call) => call.name == 'fdatasync').count);

		// The URL holds the view.
		const total = await page.innerText('#total');

		await page.click('#graph', {position: {x: 20, y: 19 * 2.5}});
		assert.match(await page.innerText('#total'), / in .*, which is .* of all$/);
		await page.reload();
		assert.match(await page.innerText('#functions th:nth-child(2)'), /^Share of /);
		await page.goBack();
		assert.equal(await page.innerText('#total'), total);

		// A finding leads to its task, that task's wait to its waker, and Back returns.
		await page.click('#all-time');
		await page.locator('.finding:has-text("lock") a').first().click();
		assert.match(await page.innerText('#all-tasks'), /^handler/);
		await page.click('#waits summary');
		await page.locator('#waits tr:has-text("woke it") a').first().click();

		const wait = await page.innerText('#interval'), [, waker] = /slept .* until (.*) woke it/.exec(wait) ?? [];

		assert.match(wait, /Its stack\n[^]*futex/);
		await page.click('#to-waker');
		assert.equal(await page.innerText('#all-tasks'), `${waker} ✕`);
		await page.goBack();
		assert.equal(await page.innerText('#interval'), wait);
	},

	async request(page) {
		const [endpoint] = report('likireport', 'requests').requests, [slowest] = endpoint.slowest;

		assert.equal(await figureAt(page, '.endpoint p'), endpoint.count);
		assert.equal(await figureAt(page, '.histogram:has-text("Requests to") p'), endpoint.count);
		assert.match(await page.innerText('.endpoint table'), /compact_index/);
		await page.locator('.endpoint .links a').first().click();
		assertNear(await figureAt(page, '#all-time'), slowest.duration_ns, slowest.duration_ns / 150, 'the range');
		assert.match(await page.innerText('#all-tasks'), new RegExp(`\\(${slowest.tid}\\)`));
		await assertTableAgrees(page, await scopeFlags(page));

		// One waiter hands the lock to the next, so the janitor may be a few wakers away.
		await page.locator('.finding:has-text("tail") a').first().click();
		for (let hops = 0; hops < 4 && !/^janitor/.test(await page.innerText('#all-tasks')); hops++) {
			if (hops == 0) {
				await page.click('#waits summary');
				await page.locator('#waits tr:has-text("woke it") a').first().click();
			}
			await page.click('#to-waker');
		}
		await page.click('#view-cpu');
		assert.match(await page.innerText('#functions'), /compact_index/);
	},

	async keyboard(page) {
		await page.locator('.lane canvas[tabindex]').first().focus();
		await page.keyboard.press('ArrowRight');

		const first = await page.innerText('#interval h3');

		await page.keyboard.press('ArrowRight');
		assert.notEqual(await page.innerText('#interval h3'), first);
		await page.keyboard.press('Shift+Tab');
		await page.keyboard.press('Enter');
		assert.equal(await page.evaluate('document.activeElement.ariaPressed'), 'true');
		await page.fill('#to', '1');
		await page.keyboard.press('Enter');
		assert.match(page.url(), /to=1000000000/);
		await page.focus('#graph');
		for (const name of ['ArrowDown', 'ArrowDown', 'Enter'])
			await page.keyboard.press(name);
		assert.match(page.url(), /zoom=/);
		await page.keyboard.press('Escape');
		assert.doesNotMatch(page.url(), /zoom=/);
	},

	async narrow_and_dark(page) {
		const axis = 'document.querySelector(".axis canvas").toDataURL()';

		await page.setViewportSize({width: 400, height: 800});
		await page.click('#waits summary');
		await page.click('#wait0');
		await page.click('#functions tbody a');
		assert.ok(await page.evaluate('document.documentElement.scrollWidth') <= 400);
		assert.ok((await page.locator('.axis canvas').boundingBox()).width > 150);

		const light = await page.evaluate(axis);

		await page.emulateMedia({colorScheme: 'dark'});
		await page.waitForFunction(`${axis} != ${JSON.stringify(light)}`);
	},

	async crowd(page) {
		const {tasks} = report('likireport', 'tasks');
		const late = tasks.find((/** @type {{comm: string}} */ task) => task.comm == 'latecomer');

		assert.equal(await page.locator('.lane canvas[tabindex]').count(), tasks.length);
		assert.equal(await page.locator('.process').count(), 10);
		await page.locator('.lane').last().scrollIntoViewIfNeeded();

		const axis = await page.locator('.axis').boundingBox(), lanes = await page.locator('.lanes').boundingBox();

		assertNear(axis.y, lanes.y, 1, 'the axis');
		await page.selectOption('#order', 'wait');
		await page.fill('#find-task', 'LATE');
		assert.deepEqual(await page.locator('.list .lane button').allInnerTexts(), [`latecomer (${late.tid})`]);
		assertNear(await figureAt(page, '.list .lane > span'), Math.max(...late.waits.map(wait => wait.max_ns)), 2e7, 'its longest wait');
		await drag(page, `#lane${late.tid}`, 0.5, 0.5);
		assert.match(await page.innerText('#interval h3'), /^latecomer .* slept /);
		await assertTableAgrees(page, ['--time=wall']);
	},

	async comparison(page) {
		const [event] = report('opreport', '-l', '{', 'session:previous', '}', '{', 'session:current', '}').events;
		const rows = await rowsOf(page, 'verdicts');

		assert.deepEqual(rows[0].slice(3), ['better', 'parse']);
		assert.equal(rows.find(row => row[4] == 'render')?.[3], 'same');
		assertNear(await figureAt(page, '#total'), event.new_cost_ns, event.new_cost_ns / 150, 'the new side');
		await page.click('#view-old');
		assertNear(await figureAt(page, '#total'), event.old_cost_ns, event.old_cost_ns / 150, 'the old side');

		const [red, , blue] = await page.evaluate('[...document.getElementById("graph").getContext("2d").getImageData(400, 2, 1, 1).data]');

		assert.ok(blue > red + 50, 'what became cheaper is blue');
	},
};

async function main() {
	const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], {encoding: 'utf8'}).trim();
	const browser = await chromium.launch({executablePath, timeout: 300000, args: ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND']});

	try {
		const page = await browser.newPage({viewport: {width: 1400, height: 1000}});
		/** @type {string[]} */
		const faults = [];

		page.setDefaultTimeout(120000);
		page.on('pageerror', error => faults.push(error.stack));
		page.on('request', request => request.url().startsWith('file:') || faults.push(`it asked for ${request.url()}`));
		for (const name of process.argv.slice(2)) {
			await page.goto('about:blank');
			await page.goto(`file://${process.cwd()}/page.html`);
			await scenarios[name](page);
			assert.deepEqual(faults, []);
		}
	} finally {
		await browser.close();
	}
}

main();
