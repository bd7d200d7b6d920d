# SPDX-License-Identifier: GPL-2.0-or-later
# eslint on all JavaScript, and tsc on the JSDoc types of the page's.

.PHONY: lint-js
lint-all: lint-js

lint-js:
	$(Q)modules=$$(.ci/js/install) && \
	NODE_PATH=$$modules $$modules/.bin/eslint --config .ci/js/eslint.config.js \
		$$(find .ci lib tests -name '*.js') && \
	$$modules/.bin/tsc --allowJs --checkJs --noEmit --strict --target es2022 \
		--lib es2022,dom,dom.iterable lib/render/html/script/*.js
