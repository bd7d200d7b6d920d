// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/trust.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "tests/unit/unit.h"

struct part {
	const char *name;
	u64 ns;
	double ratio;
	const struct part *parts;
	size_t count;
};

static void fill_inner(struct row *row, const void *item)
{
	const struct part *part = item;

	cell_name(row, "name", "NAME", part->name);
	cell_ns(row, "total_ns", "TOTAL", part->ns);
}

static void fill_outer(struct row *row, const void *item)
{
	static const struct table inner = { "inner", "", fill_inner, sizeof(struct part) };
	const struct part *part = item;

	fill_inner(row, item);
	cell_real(row, "ratio", "RATIO", part->ratio);
	cell_absent(row, "never", "NEVER");
	row_list(row, &inner, part->parts, part->count);
}

static void fill_document(struct row *row, const void *item)
{
	static const struct table outer = { "outer", "Parts", fill_outer, sizeof(struct part),
					    "total_ns" };
	static const struct part inner[] = { { "x", 1 }, { "y", 2 } };
	static const struct part parts[] = {
		{ "b10", 1500, NAN, inner, 2 },
		{ "=\"\033\xff", 2000000, 0.5 },
		{ "b9", 7, 2 },
	};

	row_trust(row, &(struct trust){ .records = 5 }, TRUST_RECORDS);
	row_list(row, &outer, parts, ARRAY_SIZE(parts));
}

static const char *render(struct table_options options)
{
	static char text[4096];
	static struct err err;
	FILE *out = fmemopen(text, sizeof(text), "w");
	int ret = table_render(out, &options, fill_document, NULL, &err);

	EXPECT(!ret || !ftell(out));
	fclose(out);
	return ret ? err.message : text;
}

TEST(text_is_aligned_and_safe)
{
	EXPECT_STR(render((struct table_options){ .top = 2 }),
		   "Trust: 5 records kept, 0 lost; complete\n"
		   "\n"
		   "Parts\n"
		   "  NAME          TOTAL  RATIO\n"
		   "  =\"\\x1b\\xff  2.00 ms   0.50\n"
		   "  b10         1.50 us      -\n"
		   "      NAME  TOTAL\n"
		   "      x      1 ns\n"
		   "      y      2 ns\n"
		   "  ... and 1 more\n");
}

TEST(json_is_read_by_jansson)
{
	json_t *root = json_loads(render((struct table_options){ TABLE_JSON }), 0, NULL);
	const char *name = NULL;
	int schema, records, ns;

	REQUIRE(!json_unpack(root, "{s:i, s:{s:i}, s:[{s:s}, {s:n, s:[{}, {s:i}]}, {}!]}", "schema",
			     &schema, "trust", "records", &records, "outer", "name", &name, "ratio",
			     "inner", "total_ns", &ns));
	EXPECT_EQ(schema, 1);
	EXPECT_EQ(records, 5);
	EXPECT_EQ(ns, 2);
	EXPECT_STR(name, "=\"\033\\xff");
	json_decref(root);
}

TEST(csv_has_no_formulas_and_reaches_nested_lists)
{
	EXPECT_STR(render((struct table_options){ TABLE_CSV }),
		   "name,total_ns,ratio,never\n"
		   "\"'=\"\"\\x1b\\xff\",2000000,0.5,\n"
		   "b10,1500,,\n"
		   "b9,7,2,\n");
	EXPECT_STR(render((struct table_options){ TABLE_CSV, .list = "outer.inner" }),
		   "outer.name,name,total_ns\nb10,x,1\nb10,y,2\n");
}

TEST(sorting)
{
	EXPECT_HAS(render((struct table_options){ TABLE_CSV, .sort = "name" }), "b9,7,2,\nb10,");
	EXPECT_HAS(render((struct table_options){ TABLE_CSV, 1, "total", true }), "never\nb9,");
	/* What is absent comes last either way. */
	EXPECT_HAS(render((struct table_options){ TABLE_CSV, 0, "ratio", true }), "b9,7,2,\nb10,");
}

TEST(unknown_names_are_refused_before_printing)
{
	EXPECT_STR(render((struct table_options){ .sort = "size" }),
		   "cannot sort by 'size'; choose from name, total_ns, ratio, never");
	EXPECT_STR(render((struct table_options){ TABLE_CSV, .list = "outer.x" }),
		   "this report has no list 'outer.x'; choose from outer, outer.inner");
}
