/*
 * Where the values that branches test come from. It is a guide and no proof: a field is known by its structure and its
 * offset whatever object it is in, and memory that is no field, global or local is not followed at all.
 */
#pragma once

#include "graph.h"
#include "predicate.h"

/* Something that holds a value: its kind in the top bits, and below them what tells it from others of that kind. */
typedef uint64_t Variable;

typedef enum {
	VARIABLE_MEMORY,    /* a field or a global, by a hash of its name */
	VARIABLE_LOCAL,	    /* a phi, a stack slot or a branch's operand */
	VARIABLE_RETURN,    /* what a function returns */
	VARIABLE_RESULT,    /* what the call that ends a node gives, which is the VARIABLE_RETURN of a callee */
	VARIABLE_ARGUMENT,  /* what the call that ends a node passes */
	VARIABLE_PARAMETER, /* what a function is given, which is the VARIABLE_ARGUMENT of a caller */
	VARIABLE_ADDRESS,   /* defined wherever a function's address is stored or passed; by a hash of its symbol */
	VARIABLE_FUNCTION,  /* has one definition, whose source is the function's VARIABLE_ADDRESS */
	VARIABLE_POINTEE,   /* what a function stores through one of its parameters */
	VARIABLE_OUTPUT,    /* what the call that ends a node stores through an argument: a callee's VARIABLE_POINTEE */
	VARIABLE_OPERAND, /* the index, divisor or size that a hook is given, or the pointer that its address is from */
} VariableKind;

#define VARIABLE_KIND_SHIFT 60
#define VARIABLE_INDEX_BITS 24

/* `owner` is a node or a function, and `index` tells its locals or its arguments apart. */
static inline Variable variable_of(VariableKind kind, uint32_t owner, uint32_t index)
{
	return (uint64_t)kind << VARIABLE_KIND_SHIFT | (uint64_t)owner << VARIABLE_INDEX_BITS |
	       (index & ((1U << VARIABLE_INDEX_BITS) - 1));
}

static inline VariableKind variable_kind(Variable variable)
{
	return variable >> VARIABLE_KIND_SHIFT;
}

static inline uint32_t variable_owner(Variable variable)
{
	return variable >> VARIABLE_INDEX_BITS;
}

/*
 * What has to hold for code to run, or for a definition to take effect. It is the node that a branch goes to, or else
 * one side of a choice that takes no branch. The two sides of such a choice differ in the lowest bit.
 */
typedef uint32_t Way;

#define FIRST_CHOICE 0x80000000U

typedef enum {
	SOURCE_CONSTANT,
	SOURCE_COPY,	 /* of a variable */
	SOURCE_MERGED,	 /* from a variable by & or |, as flags are gathered */
	SOURCE_FACTOR,	 /* from a variable by multiplying, so that a 0 in it gives 0 */
	SOURCE_COMPUTED, /* from a variable */
	SOURCE_UNKNOWN,
} SourceKind;

/* At `node`, `variable` gets a value. The graph has these in the order of `variable`. */
typedef struct Definition {
	Variable variable;
	uint64_t source; /* a sign-extended constant, or a Variable */
	NodeId node;
	Way choice;    /* that it depends on, or GRAPH_NONE */
	uint32_t kind; /* SourceKind */
} Definition;

typedef enum {
	RELATION_ANY,
	RELATION_EQUAL,
	RELATION_UNEQUAL,
	RELATION_AT_LEAST, /* these two compare signed numbers */
	RELATION_AT_MOST,
} Relation;

/* `way` is taken only if `variable` is so related to `constant`. The graph has these in the order of `way`. */
typedef struct Condition {
	Variable variable;
	int64_t constant;
	Way way;
	NodeId node;
	HookId hook;	     /* of the comparison, or GRAPH_NONE */
	LocationId location; /* or GRAPH_NONE */
	uint8_t relation;    /* Relation */
	Predicate predicate; /* that the hook's operands have to meet. A switch's second operand is `constant` */
} Condition;

bool relation_holds(Relation relation, int64_t value, int64_t constant);

/* In the graph's `conditions`. */
Span conditions_of(const Graph *graph, Way way);

typedef bool NodeTest(const void *context, NodeId node);

/*
 * The indexes of the definitions that may give a variable its value. Calls are followed to their callees, and a
 * parameter to the callers that have run.
 */
GArray *definitions_of(const Graph *graph, Variable variable, NodeTest *has_run, const void *context);

/* The same, but it also follows the parameters of a helper, which is a function with many callers. */
GArray *definitions_through_helpers(const Graph *graph, Variable variable, NodeTest *has_run, const void *context);
