// SPDX-License-Identifier: GPL-2.0-or-later
// Small helpers for elements, canvases and figures. Names come from traced programs, so they only
// ever become text nodes or canvas text.
'use strict';

/** @typedef {Node | string | number | false | null | undefined} Child Only nodes and text appear. */

/** @param {Child[]} children */
const present = children => /** @type {(Node | string)[]} */ (children.filter(child => child && typeof child != 'number'));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function el(tag, properties = {}, ...children) {
	const element = Object.assign(document.createElement(tag), properties);

	element.append(...present(children));
	return element;
}

/**
 * Replaces an element's children. The keyboard's focus moves to the new element with the same id.
 * @param {Element} element
 * @param {Child[]} children
 */
function fill(element, ...children) {
	const focused = element.contains(document.activeElement) && document.activeElement?.id;

	element.replaceChildren(...present(children));
	if (focused)
		document.getElementById(focused)?.focus({preventScroll: true});
}

/** @param {string} className @param {Child[]} children */
const box = (className, ...children) => el('div', {className}, ...children);
/** @param {Child[]} children */
const faint = (...children) => el('p', {className: 'faint'}, ...children);
/** @param {string} id @param {string} title @param {Child[]} children */
const section = (id, title, ...children) => el('section', {id}, el('h2', {}, title), ...children);
/** @param {string} name */
const colourOf = name => getComputedStyle(document.documentElement).getPropertyValue('--' + name);
/** @param {number} number */
const count = number => Math.round(number).toLocaleString('en-US');
/** @param {number} part @param {number} whole */
const percent = (part, whole) => (whole ? 100 * part / whole : 0).toFixed(1) + ' %';
/** @param {Task} task */
const taskLabel = task => task.tid < 0 ? task.comm : `${task.comm || '[untraced]'} (${task.tid})`;

/** @param {number} ns */
function time(ns) {
	const units = /** @type {const} */ ([[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']]);
	const [scale, unit] = units.find(([least]) => ns >= least) ?? [1, 'ns'];

	return `${Number((ns / scale).toPrecision(3))} ${unit}`;
}

/** @param {number} ns A moment, to the microsecond. */
const moment = ns => `${(ns / 1e9).toFixed(6)} s`;

/** @param {string} colour @param {string} text */
function key(colour, text) {
	return el('span', {className: 'key'}, el('i', {style: `background: ${colour}`}), text);
}

/**
 * The columns from `firstText` on are text, and those before it are figures.
 * @param {string[]} titles
 * @param {number} firstText
 * @param {Child[][]} rows
 */
function table(titles, firstText, rows) {
	/** @param {'th' | 'td'} tag @param {Child[]} cells */
	const row = (tag, cells) => el('tr', {}, ...cells.map((cell, i) => el(tag, {className: i < firstText ? '' : 'text'}, cell)));

	return box('table', el('table', {}, el('thead', {}, row('th', titles)), el('tbody', {}, ...rows.map(cells => row('td', cells)))));
}

const tip = el('div', {id: 'tip', hidden: true});

/** @param {MouseEvent} event @param {string} text */
function showTip(event, text) {
	tip.hidden = !text;
	tip.textContent = text;
	tip.style.left = Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)) + 'px';
	tip.style.top = Math.min(event.clientY + 18, innerHeight - tip.offsetHeight) + 'px';
}

/**
 * Sizes a canvas for the screen's pixels, and clears it.
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 */
function pen(canvas, height) {
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));

	canvas.style.height = height + 'px';
	canvas.width = canvas.clientWidth * devicePixelRatio;
	canvas.height = height * devicePixelRatio;
	canvas.onmouseleave = () => { tip.hidden = true; };
	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = '12px system-ui, sans-serif';
	context.textBaseline = 'middle';
	return context;
}

/** @param {CanvasRenderingContext2D} context @param {string} text @param {number} width */
function fit(context, text, width) {
	const needed = context.measureText(text).width;

	return needed <= width ? text : text.slice(0, Math.max(0, text.length * width / needed - 2)) + '…';
}
