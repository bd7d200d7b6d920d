// SPDX-License-Identifier: GPL-2.0-or-later
'use strict';

module.exports = [
	require('@eslint/js').configs.recommended,
	{rules: {'no-shadow': 'error', 'no-var': 'error', 'prefer-const': 'error', semi: 'error', quotes: ['error', 'single']}},
	// The page's files share one scope, and tsc checks the names across them.
	{
		files: ['lib/**'],
		languageOptions: {sourceType: 'script'},
		rules: {'no-undef': 'off', 'no-unused-vars': ['error', {vars: 'local'}]},
	},
	{
		ignores: ['lib/**'],
		languageOptions: {
			sourceType: 'commonjs',
			globals: {console: 'readonly', process: 'readonly', __dirname: 'readonly', setTimeout: 'readonly', Buffer: 'readonly'},
		},
	},
];
