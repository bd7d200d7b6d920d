// SPDX-License-Identifier: GPL-2.0-or-later
/* One self-contained page: a style sheet, the data as JSON, and the script that shows it. */
#include "base/must.h"
#include "render/export/embed.h"
#include "render/html/html.h"

/* With the style sheet and the script, the page stays under 10,000,000 bytes. */
#define MAX_DATA_BYTES 9800000

#define SCRIPT(name) EMBEDDED("lib/render/html/script/" name ".js")

EMBED(page_style, EMBEDDED("lib/render/html/page.css"));
/* The files share one scope, and main.js starts them. */
/* clang-format off */
EMBED(page_script, SCRIPT("model") SCRIPT("costs") SCRIPT("dom") SCRIPT("state") SCRIPT("header")
      SCRIPT("lanes") SCRIPT("waits") SCRIPT("flame") SCRIPT("functions") SCRIPT("histograms")
      SCRIPT("main"));
/* clang-format on */

/* In JSON a '<' can only be in a string, and escaped it cannot end the script element. */
static int put_data(const char *text, size_t size, void *out)
{
	for (const char *end = text + size, *next; text < end; text = next + 1) {
		next = memchr(text, '<', end - text) ?: end;
		g_string_append_len(out, text, next - text);
		if (next < end)
			g_string_append(out, "\\u003c");
	}
	return 0;
}

static void put_page(const struct html_page *page, json_t *data, FILE *out)
{
	g_autoptr(GString) text = g_string_new(NULL);

	/* Only the packed data tells how much had to be summarised. */
	for (double scale = 1; !text->len || text->len > MAX_DATA_BYTES;) {
		html_pack(page, scale, data);
		g_string_truncate(text, 0);
		must(json_dump_callback(data, put_data, text, JSON_COMPACT));
		scale *= 0.7 * min(MAX_DATA_BYTES / (double)text->len, 1.0);
	}
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<title>opki report</title>\n<style>\n%s</style>\n<body>\n"
		"<noscript>This page needs JavaScript, but no network.</noscript>\n"
		"<script id=\"data\" type=\"application/json\">%s</script>\n"
		"<script>\n%s</script>\n</body>\n</html>\n",
		page_style, text->str, page_script);
}

int export_html(const struct export *export, struct err *err)
{
	json_auto_t *data = json_object();
	struct html_page page;
	int ret;

	html_init(&page, export);
	ret = html_gather(&page, err);
	if (!ret) {
		html_describe(&page, data);
		put_page(&page, data, export->out);
	}
	html_free(&page);
	return ret;
}

int export_html_comparison(const struct export *export, struct report *report, struct err *err)
{
	json_auto_t *data = json_object();
	struct html_page page;
	int ret;

	html_init(&page, export);
	html_gather_comparison(&page, &report->inputs);
	for (size_t i = 0; i < report->inputs.count; i++)
		trust_merge(&report->trust, input_trust(report->inputs.items[i].profile->input));
	html_describe(&page, data);
	ret = html_describe_comparison(report, data, err);
	if (!ret)
		put_page(&page, data, export->out);
	html_free(&page);
	return ret;
}
