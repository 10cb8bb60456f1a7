/* What the solver's methods share: how the operands of a comparison depend on an input, and how to try a variation. */
#pragma once

#include "evaluator.h"
#include "rng.h"

/* A number in the input, whose value is to be found. */
typedef struct {
	ByteSet bytes;
	Numeral numeral;       /* its base is 0 for a binary field, which the next three describe */
	uint8_t lowest, width; /* in the window: its least significant byte, and how many it has */
	int8_t direction;      /* to the more significant ones */
	uint8_t shift;	       /* bits below its own */
	uint64_t max, value;   /* the second is at the origin */
	/* What adding 1 does to each operand. `step` is 1 or -1 for the neighbour that showed it, or 0 if none did. */
	int8_t step;
	uint64_t left_slope, right_slope;
} Unknown;

typedef struct {
	Goal goal;
	unsigned width; /* of the operands, in bytes */
	Reading usual;	/* at the origin */
	ByteSet hot;
	Reading flipped[WINDOW_BYTES][8]; /* for each bit of a hot byte */
	GArray *unknowns;		  /* the likeliest first; NULL while the model is being made */
	unsigned next_repair;		  /* of the unknowns */
} Model;

typedef struct {
	Evaluator evaluator;
	Rng rng;
	Point origin;
	ByteSet hot;  /* as in Influence */
	Model *model; /* of the request's goal */
	bool repairs;
	GPtrArray *guards; /* Model: of the earlier comparisons that have been upset */

	Point best; /* the solution, or else the nearest miss */
	Reading best_reading;
	const Unknown *solving; /* whose line gave the solution, or NULL */
} Solver;

static inline bool solver_has_stopped(const Solver *solver)
{
	return solver->best_reading.is_met || evaluator_has_stopped(&solver->evaluator);
}

static inline uint64_t model_mask(const Model *model)
{
	return low_bits(8 * model->width);
}

static inline uint64_t model_difference(const Model *model, Reading reading)
{
	return (reading.left - reading.right) & model_mask(model);
}

static inline bool model_moves(const Model *model, Reading reading)
{
	return reading.is_seen && (reading.left != model->usual.left || reading.right != model->usual.right);
}

static inline ByteSet byte_bit(unsigned index)
{
	return (ByteSet)1 << index;
}

#define FOR_EACH_BYTE(i, set)                       \
	for (unsigned i = 0; i < WINDOW_BYTES; i++) \
		if ((set) & byte_bit(i))

/* model.c */

Model *model_new(const Solver *solver, const Goal *goal);
void model_free(Model *model);

/* Flips the bits of the window, and finds the unknowns. */
void model_measure(Solver *solver, Model *model);

/* How far apart the operands are. */
uint64_t model_distance(const Model *model, Reading reading);

/* The difference of the operands that only just meets the goal. */
uint64_t model_wanted_difference(const Model *model);

/* unknowns.c */

GArray *unknowns_find(const Solver *solver, const Model *model);
uint64_t unknown_get(const Unknown *unknown, const Point *point);

/* False if it cannot hold the value. */
bool unknown_set(const Unknown *unknown, Point *point, uint64_t value);

/* repair.c */

/*
 * Reads the model's comparison at a point. If an earlier comparison no longer lets the run get there, that is put right
 * with bytes other than the `fixed` ones. A reading of the request's goal may make the point the best.
 */
Reading solver_try(Solver *solver, const Model *model, Point *point, ByteSet fixed);

/* The same for the request's goal, with one unknown of `from` changed. */
Reading solver_try_value(Solver *solver, Point from, const Unknown *unknown, uint64_t value);

/* shortcuts.c. The first two come before the search for the bytes that matter, and return a solution or NULL. */

/* Replaces an operand, or one of the goal's swaps, where it stands in the input as it is. */
GBytes *solve_by_substitution(Solver *solver);

/* Adds zeros to an input that may have ended too soon. They stay in the base if the goal wants room. */
GBytes *solve_by_lengthening(Solver *solver);

/* Gives a hot byte that is the operand the value that only just meets the goal. */
void solve_by_copying(Solver *solver, Reading usual);

/* linear.c */

/*
 * The values of the unknown that add `change` to something with this slope, modulo 2 to the power of `bits`, if it now
 * has `value`. Writes the lowest few that it can hold, and returns how many.
 */
#define MAX_ROOTS 4
unsigned linear_roots(const Unknown *unknown, uint64_t value, uint64_t slope, uint64_t change, unsigned bits,
		      uint64_t roots[static MAX_ROOTS]);

/* The least to add to an unknown so that an operand with this slope passes 2 to the power of `bits`. 0 if none. */
uint64_t linear_step_to_wrap(uint64_t operand, uint64_t slope, unsigned bits);

/* Offers inputs with other values that meet the bound that has been solved. */
void linear_spread(Solver *solver);

/* The methods, one file each. */
typedef void Method(Solver *solver);
Method solve_linear, solve_bits, solve_pairs, solve_products, solve_by_bisection, solve_tables;
