// SPDX-License-Identifier: GPL-2.0-or-later
// The latencies of the waits for a CPU, of the disks, of requests and of the calls that ended within the scope.
'use strict';

// There are four fine bars to each power of two, as in gather.c.
const FINE_BARS = 4;

/** @param {number} bar */
const barStart = bar => bar < FINE_BARS ? bar : (FINE_BARS + bar % FINE_BARS) * 2 ** (Math.floor(bar / FINE_BARS) - 1);

/** @param {string} title @param {number[]} fine The count in each fine bar. */
function histogram(title, fine) {
	const total = fine.reduce((sum, n) => sum + n, 0);
	/** @type {{low: number, high: number, n: number}[]} */
	const bars = [];

	/** @param {number} share */
	function percentile(share) {
		let seen = 0;
		const bar = fine.findIndex(n => n && (seen += n) >= share * total * (1 - 1e-9));

		return time((barStart(bar) + barStart(bar + 1)) / 2);
	}

	for (let bar = fine.findIndex(Boolean) & -FINE_BARS; bar < fine.length; bar += FINE_BARS) {
		const n = fine.slice(bar, bar + FINE_BARS).reduce((sum, more) => sum + more, 0);
		// A run of empty bars becomes one.
		const joined = !n && bars.at(-1)?.n === 0 ? bars.pop() : undefined;

		bars.push({low: joined?.low ?? barStart(bar), high: barStart(bar + FINE_BARS), n});
	}

	const tallest = Math.max(...bars.map(bar => bar.n));

	return box('histogram', el('h3', {}, title),
		faint(`${count(total)} times · median ≈ ${percentile(0.5)} · p99 ≈ ${percentile(0.99)} · max ≈ ${percentile(1)}`),
		box('rows', ...bars.flatMap(({low, high, n}) => [
			el('span', {}, `${time(low)} – ${time(high)}`),
			el('i', {style: `width: ${100 * n / tallest}%; min-width: ${n ? 1 : 0}px`}),
			el('span', {}, count(n))])));
}

function histograms() {
	const grid = box('histograms'), note = faint();

	painters.push(cached(['from', 'to', 'tids'], () => {
		/** @type {number[][]} */
		const counts = data.histograms.map(() => []);
		let blurred = false;

		for (const task of scope().tasks) {
			for (const cell of task.latencies) {
				const part = partIn(cell, scope());

				blurred ||= part > 0 && part < 1;
				if (part)
					counts[cell.kind][cell.what] = (counts[cell.kind][cell.what] ?? 0) + cell.count * part;
			}
		}
		fill(grid, ...counts.map((fine, kind) => fine.length && histogram(data.histograms[kind], fine)));
		note.textContent = !grid.children.length ? 'Nothing ended in this part of the trace.' :
			blurred ? `These were added up in steps of ${time(data.latencies.bucket_ns)}, so the counts of this range are estimates.` : '';
	}));
	return section('latency', 'Latency', grid, note);
}
