/* The program as constraints between sets of pointers. */
#pragma once

#include "memory.h"
#include "points_to.h"

/* Stands for a value of the program. */
typedef uint32_t Variable;
#define NO_VARIABLE 0 /* for a value that cannot hold a pointer that matters */

typedef enum {
	CONSTRAINT_COPY,       /* to = from + offset */
	CONSTRAINT_LOAD,       /* to = *(from + offset) */
	CONSTRAINT_STORE,      /* *(to + offset) = from */
	CONSTRAINT_INITIALISE, /* the same, before the program starts */
	CONSTRAINT_KINDS
} ConstraintKind;

typedef struct {
	Variable to, from;
	Offset offset;
	Set seen_to, seen_from; /* their values when it was last applied */
} Constraint;

/* A function's or a call's variables. */
typedef struct {
	Span arguments; /* in `arguments` */
	Variable rest;	/* what a variadic function gets past those, or what a callback gets for each parameter */
	Variable result;
	const Symbol *wrapped; /* of a function that only hands on what a call to this one returns */
} Ports;

typedef struct {
	Ports ports;
	Variable target;
	Variable callback;     /* what a function of the runtime was found to call for it */
	const char *signature; /* NULL to enter a function of any type */
	Set bound;	       /* the part of the target's value that has been dealt with */
} CallSite;

struct PointsTo {
	Sets *sets;
	Memory *memory;
	GArray *values;			       /* Set, by Variable */
	GArray *constraints[CONSTRAINT_KINDS]; /* Constraint */
	GArray *arguments;		       /* Variable */
	GArray *bodies;			       /* Ports, by FunctionId */
	GArray *calls;			       /* CallSite: the builder's calls, then those that outside code makes */
	Variable escaped;		       /* all that outside code can reach */
	Variable runtime_memory;	       /* what getenv and its like return */
	bool incomplete;		       /* part of the program could not be read */
};

Variable variable_new(PointsTo *analysis);

/* A variable that points to a new object on the stack or the heap. */
Variable variable_new_object(PointsTo *analysis);
Variable variable_of_symbol(PointsTo *analysis, Symbol *symbol);

static inline Set *variable_value(const PointsTo *analysis, Variable variable)
{
	return &g_array_index(analysis->values, Set, variable);
}

/* Does nothing if either is NO_VARIABLE. */
void constrain(PointsTo *analysis, ConstraintKind kind, Variable to, Variable from, Offset offset);

/* *(to + to_offset) = *(from + from_offset) */
void constrain_move(PointsTo *analysis, Variable to, Offset to_offset, Variable from, Offset from_offset);

/* Lets outside code call the functions in `target` with `argument` for every parameter. */
void add_outside_call(PointsTo *analysis, Variable target, const char *signature, Variable argument);

/* Adds the constraints of a call's newly found targets. Returns whether there were any. */
bool bind_call(PointsTo *analysis, const Builder *builder, uint32_t call);
