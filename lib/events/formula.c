// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/formula.h"

#include <ctype.h>
#include <math.h>

#define SPACES " \t\r\n"
#define SHOWN_LENGTH 24

/* A longer symbol comes before the shorter one that it starts with. */
static const struct binary_operator {
	const char *symbol;
	enum formula_op op;
	int precedence;
} operators[] = {
	{ "|", FORMULA_OR, 1 },	       { "&", FORMULA_AND, 2 },	     { "<=", FORMULA_AT_MOST, 3 },
	{ ">=", FORMULA_AT_LEAST, 3 }, { "<", FORMULA_LESS, 3 },     { ">", FORMULA_GREATER, 3 },
	{ "+", FORMULA_ADD, 4 },       { "-", FORMULA_SUBTRACT, 4 }, { "*", FORMULA_MULTIPLY, 5 },
	{ "/", FORMULA_DIVIDE, 5 },
};

static unsigned int argument_count(enum formula_op op)
{
	return op <= FORMULA_INPUT ? 0 : op == FORMULA_IF ? 3 : 2;
}

static double apply(enum formula_op op, double a, double b)
{
	switch (op) {
	case FORMULA_OR:
		return a || b;
	case FORMULA_AND:
		return a && b;
	case FORMULA_AT_MOST:
		return a <= b;
	case FORMULA_AT_LEAST:
		return a >= b;
	case FORMULA_LESS:
		return a < b;
	case FORMULA_GREATER:
		return a > b;
	case FORMULA_ADD:
		return a + b;
	case FORMULA_SUBTRACT:
		return a - b;
	case FORMULA_MULTIPLY:
		return a * b;
	case FORMULA_DIVIDE:
		return b ? a / b : NAN;
	case FORMULA_RATIO:
		return b ? a / b : 0;
	case FORMULA_MIN:
		return fmin(a, b);
	default:
		return fmax(a, b);
	}
}

static void evaluate_node(const formula_nodes *nodes, struct formula_node *node)
{
	struct formula_value a = nodes->items[node->arguments[0]].result;
	bool second_branch = node->op == FORMULA_IF && !a.value;
	struct formula_value b = nodes->items[node->arguments[second_branch ? 2 : 1]].result;

	node->result.percent_counted = fmin(a.percent_counted, b.percent_counted);
	if (isnan(a.value) || isnan(b.value))
		node->result.value = NAN;
	else
		node->result.value =
			node->op == FORMULA_IF ? b.value : apply(node->op, a.value, b.value);
}

void formula_evaluate(formula_nodes *nodes)
{
	for (size_t i = 0; i < nodes->count; i++)
		if (argument_count(nodes->items[i].op))
			evaluate_node(nodes, &nodes->items[i]);
}

void formula_mark_used(formula_nodes *nodes, u32 root)
{
	for (size_t i = 0; i < nodes->count; i++)
		nodes->items[i].used = i == root;
	for (size_t i = root + 1; i--;) {
		const struct formula_node *node = &nodes->items[i];

		for (unsigned int a = 0; node->used && a < argument_count(node->op); a++)
			nodes->items[node->arguments[a]].used = true;
	}
}

int formula_add_leaf(formula_nodes *nodes, enum formula_op op, double number, struct err *err)
{
	struct formula_node node = { .op = op, .result = { number, 100 } };

	return array_append(nodes, node) ? (int)nodes->count - 1 : fail_memory(err);
}

/* Each parse_*() returns the index of a node, or a negative errno. */
struct parser {
	formula_nodes *nodes;
	const char *at;
	unsigned int nesting;
	formula_resolver *resolve;
	void *context;
	struct err *err;
	char name[FORMULA_MAX_NAME + 1];
};

static bool is_number(const struct parser *parser, int node)
{
	return parser->nodes->items[node].op == FORMULA_NUMBER;
}

/* Constants are folded, so that no counter is spent on a branch that cannot be taken. */
static int add_operation(struct parser *parser, enum formula_op op, int a, int b, int c)
{
	struct formula_node node = { .op = op, .arguments = { a, b, c } };

	if (a < 0 || b < 0 || c < 0)
		return a < 0 ? a : min(b, c);
	if (op == FORMULA_IF && is_number(parser, a) &&
	    !isnan(parser->nodes->items[a].result.value))
		return parser->nodes->items[a].result.value ? b : c;
	if (is_number(parser, a) && is_number(parser, b)) {
		evaluate_node(parser->nodes, &node);
		node.op = FORMULA_NUMBER;
	}
	return array_append(parser->nodes, node) ? (int)parser->nodes->count - 1 :
						   fail_memory(parser->err);
}

static bool is_name_character(char c)
{
	return isalnum((u8)c) || (c && strchr("_.:@\\", c));
}

static bool accept(struct parser *parser, const char *token)
{
	size_t length = strlen(token);

	parser->at += strspn(parser->at, SPACES);
	if (strncmp(parser->at, token, length) ||
	    (isalpha((u8)*token) && is_name_character(parser->at[length])))
		return false;
	parser->at += length;
	return true;
}

static int expected(struct parser *parser, const char *what)
{
	if (!*parser->at)
		return fail(parser->err, -EINVAL, "the formula ends too soon; it needs %s", what);
	return fail(parser->err, -EINVAL, "the formula is invalid at '%.*s'; it needs %s there",
		    SHOWN_LENGTH, parser->at, what);
}

/* Returns node if the token follows it. */
static int expect_after(struct parser *parser, int node, const char *token)
{
	return node < 0 || accept(parser, token) ? node : expected(parser, token);
}

/* A backslash escapes the next character. PMU@TERMS@ stands for PMU/TERMS/, and needs none. */
static int scan_name(struct parser *parser)
{
	bool in_terms = false;
	size_t length = 0;

	parser->at += strspn(parser->at, SPACES);
	for (; is_name_character(*parser->at) || (in_terms && isgraph((u8)*parser->at));
	     parser->at++) {
		if (length == FORMULA_MAX_NAME)
			return fail(parser->err, -EINVAL,
				    "a name in the formula has over %d characters; shorten it",
				    FORMULA_MAX_NAME);
		parser->at += parser->at[0] == '\\' && parser->at[1];
		in_terms ^= *parser->at == '@';
		parser->name[length++] = *parser->at == '@' ? '/' : *parser->at;
	}
	parser->name[length] = '\0';
	return length ? 0 : expected(parser, "a number or a name");
}

static int parse_name(struct parser *parser, enum formula_name kind)
{
	return scan_name(parser) ?:
				   parser->resolve(parser->context, kind, parser->name, parser->err);
}

static int parse_expression(struct parser *parser);

static int parse_pair(struct parser *parser, enum formula_op op)
{
	int first = expect_after(parser, 0, "(");

	first = expect_after(parser, first ?: parse_expression(parser), ",");
	if (first < 0)
		return first;
	return add_operation(parser, op, first, expect_after(parser, parse_expression(parser), ")"),
			     0);
}

static int parse_number_literal(struct parser *parser)
{
	char *end;
	double number = strtod(parser->at, &end);

	parser->at = end;
	return formula_add_leaf(parser->nodes, FORMULA_NUMBER, number, parser->err);
}

static int parse_primary(struct parser *parser)
{
	int ret;

	if (accept(parser, "("))
		return expect_after(parser, parse_expression(parser), ")");
	if (accept(parser, "#"))
		return parse_name(parser, FORMULA_CONSTANT);
	if (isdigit((u8)parser->at[*parser->at == '.']))
		return parse_number_literal(parser);
	if (accept(parser, "min"))
		return parse_pair(parser, FORMULA_MIN);
	if (accept(parser, "max"))
		return parse_pair(parser, FORMULA_MAX);
	if (accept(parser, "d_ratio"))
		return parse_pair(parser, FORMULA_RATIO);
	if (accept(parser, "has_event")) {
		ret = expect_after(parser, 0, "(") ?: parse_name(parser, FORMULA_HAS_EVENT);
		return expect_after(parser, ret, ")");
	}
	/* This is the number of PMUs that perf adds up for an event. Each of our events has one. */
	if (accept(parser, "source_count")) {
		ret = expect_after(parser, expect_after(parser, 0, "(") ?: scan_name(parser), ")");
		return ret ?: formula_add_leaf(parser->nodes, FORMULA_NUMBER, 1, parser->err);
	}
	return parse_name(parser, FORMULA_OPERAND);
}

static int parse_signed(struct parser *parser)
{
	int zero;

	if (!accept(parser, "-"))
		return parse_primary(parser);
	zero = formula_add_leaf(parser->nodes, FORMULA_NUMBER, 0, parser->err);
	return zero < 0 ? zero :
			  add_operation(parser, FORMULA_SUBTRACT, zero, parse_primary(parser), 0);
}

static const struct binary_operator *accept_operator(struct parser *parser, int min_precedence)
{
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (operators[i].precedence >= min_precedence &&
		    accept(parser, operators[i].symbol))
			return &operators[i];
	return NULL;
}

static int parse_binary(struct parser *parser, int min_precedence)
{
	const struct binary_operator *found;
	int node = parse_signed(parser);

	while (node >= 0 && (found = accept_operator(parser, min_precedence)))
		node = add_operation(parser, found->op, node,
				     parse_binary(parser, found->precedence + 1), 0);
	return node;
}

static int parse_expression(struct parser *parser)
{
	int node, condition;

	if (++parser->nesting > FORMULA_MAX_NESTING)
		return fail(parser->err, -EINVAL,
			    "the formula is nested over %d deep; make a part a metric of its own",
			    FORMULA_MAX_NESTING);
	node = parse_binary(parser, 0);
	if (node >= 0 && accept(parser, "if")) {
		condition = expect_after(parser, parse_binary(parser, 0), "else");
		node = add_operation(parser, FORMULA_IF, condition, node,
				     condition < 0 ? condition : parse_expression(parser));
	}
	parser->nesting--;
	return node;
}

int formula_parse(formula_nodes *nodes, const char *text, formula_resolver *resolve, void *context,
		  struct err *err)
{
	struct parser parser = {
		.nodes = nodes, .at = text, .resolve = resolve, .context = context, .err = err
	};
	int node;

	if (strlen(text) > FORMULA_MAX_LENGTH)
		return fail(err, -E2BIG,
			    "the formula has over %d characters; make a part a metric of its own",
			    FORMULA_MAX_LENGTH);
	node = parse_expression(&parser);
	return node >= 0 && *parser.at ? expected(&parser, "an operator") : node;
}

static int resolve_as_input(void *nodes, enum formula_name kind, const char *name, struct err *err)
{
	return formula_add_leaf(nodes, FORMULA_INPUT, 0, err);
}

int formula_check(const char *text, struct err *err)
{
	formula_nodes nodes = {};
	int node = formula_parse(&nodes, text, resolve_as_input, &nodes, err);

	array_free(&nodes);
	return min(node, 0);
}
