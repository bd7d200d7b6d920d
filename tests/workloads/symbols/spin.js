// SPDX-License-Identifier: GPL-2.0-or-later
// Spends its time in hot, which outer calls.
'use strict';

/**
 * @param {number} x
 * @returns {number}
 */
function hot(x) {
	// Each of V8's tiers splits the time between a loop's head and body differently.
	for (let i = 0; i < 1000000; i++) x = Math.imul(Math.imul(x ^ x >>> 7, 0x7f4a7c15) ^ x, 0x2545f491) + 1 | 0; // the hot line
	return x;
}

/** @returns {number} */
function outer() {
	let x = 1;

	for (let i = 0; i < 150; i++)
		x = hot(x);
	return x;
}

process.exitCode = outer() === 0 ? 1 : 0;
