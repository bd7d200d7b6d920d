/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_EVENTS_FORMULA_H
#define OPKI_EVENTS_FORMULA_H

/* The formulas of metrics, which are in the language of Linux's perf. opevents(1) describes it. */
#include "base/array.h"
#include "base/err.h"

#define FORMULA_MAX_LENGTH (1 << 20)
#define FORMULA_MAX_NESTING 100
#define FORMULA_MAX_NAME 255

enum formula_op {
	FORMULA_NUMBER,
	FORMULA_INPUT, /* the caller supplies its value */
	FORMULA_OR,
	FORMULA_AND,
	FORMULA_AT_MOST,
	FORMULA_AT_LEAST,
	FORMULA_LESS,
	FORMULA_GREATER,
	FORMULA_ADD,
	FORMULA_SUBTRACT,
	FORMULA_MULTIPLY,
	FORMULA_DIVIDE,
	FORMULA_RATIO, /* a division that gives 0 for a divisor of 0 */
	FORMULA_MIN,
	FORMULA_MAX,
	FORMULA_IF, /* the arguments are the condition, then the two branches */
};

struct formula_value {
	double value; /* NAN if an input is unknown, or after a division by 0 */
	double percent_counted; /* the lowest among the inputs that the value came from */
};

struct formula_node {
	enum formula_op op;
	u32 arguments[3];
	struct formula_value result;
	bool used; /* set by formula_mark_used() */
};

/* Any number of formulas, which may share nodes. A node comes after all of its arguments. */
typedef ARRAY(struct formula_node) formula_nodes;

enum formula_name {
	FORMULA_OPERAND, /* an event or a metric */
	FORMULA_CONSTANT, /* #NAME, without the # */
	FORMULA_HAS_EVENT,
};

/* These three return the index of a node, or a negative errno. */
typedef int formula_resolver(void *context, enum formula_name kind, const char *name,
			     struct err *err);
int formula_add_leaf(formula_nodes *nodes, enum formula_op op, double number, struct err *err);
/* A branch that constants rule out is not reachable from the result. */
int formula_parse(formula_nodes *nodes, const char *text, formula_resolver *resolve, void *context,
		  struct err *err);

/* Checks only the syntax. */
int formula_check(const char *text, struct err *err);
/* Marks the nodes that root depends on, and clears the mark of all others. */
void formula_mark_used(formula_nodes *nodes, u32 root);
/* Computes the result of every node from the results of the inputs. */
void formula_evaluate(formula_nodes *nodes);

#endif
