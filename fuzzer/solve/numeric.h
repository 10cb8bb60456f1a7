/*
 * The numeric solver. It changes an input until one comparison comes out as wanted, and knows the program only by the
 * operands that the tracing binary logs. So it sees through libc and through any code that was not rebuilt.
 */
#pragma once

#include "deciding.h"
#include "fuzzer/exec/tracer.h"

#define MAX_KEPT 8
#define MAX_SWAPS 4

/* A value of the input that a switch has seen, and the case that would choose what a goal needs. */
typedef struct {
	uint64_t seen, wanted;
	unsigned width;
} Swap;

/* What else has to hold for a run to count. */
typedef struct {
	bool has_node; /* it goes through `node`, which starts a block */
	NodeId node;
	bool has_byte; /* the input has `byte` at `offset` */
	uint8_t byte;
	uint32_t offset;
} Proviso;

typedef struct {
	Comparison comparison;
	/* Comparisons of the same block that must stay as they are. No branch would show that one has changed. */
	HookId kept[MAX_KEPT];
	unsigned kept_count;
	Swap swaps[MAX_SWAPS];
	unsigned swap_count;
	Proviso proviso;
	bool wants_room; /* it is likely to take a larger count, which more data must follow */
} Goal;

/*
 * The goal for one of the `deciding` Comparisons. It keeps the others of its block unless they are among those, and has
 * the swaps of the first switch that comes after it.
 */
Goal goal_among(const RunRecord *run, const Comparison *comparison, const GArray *deciding);

/* What a run showed of a goal. */
typedef struct {
	bool is_seen, is_met;
	uint64_t left, right;
} Reading;

typedef struct {
	Tracer *tracer;
	const Graph *graph;
	GError **error;
	Input input;
	size_t max_length;
	Goal goal;
	unsigned effort; /* from 0; each step takes several times the runs, and tries more */
	uint64_t seed;
	bool mends;   /* the goal is a check that turns the input away, so that a bound is best met by a small value */
	bool spreads; /* once a bound is met, other values within it are offered too */

	/*
	 * What has been seen so far, and empty at first. The solver is deterministic, so one that was interrupted goes
	 * through this without a run and then goes on.
	 */
	GByteArray *memo;
	bool (*has_budget)(void *context);
	/* Gets inputs that are worth a run though they are no solution: crashes, and the nearest miss. May be NULL. */
	void (*offer)(void *context, Input input);
	void *context;
} SolveRequest;

typedef enum {
	SOLVE_INTERRUPTED,
	SOLVE_FAILED,
	SOLVE_HOPELESS, /* no byte changes the operands, or they change by themselves */
	SOLVE_DONE,
} SolveStatus;

SolveStatus numeric_solve(const SolveRequest *request, GBytes **solution);

/* The offsets (uint32_t) of the bytes that change the goal's operands, in order, as far as the budget shows them. */
GArray *numeric_influence(const SolveRequest *request);

/*
 * For a goal that wants another value in one byte: the offsets (uint32_t) at which the input has the operand, and where
 * the wanted value makes the run end before the comparison. NULL if it was interrupted.
 */
GArray *numeric_guarded_places(const SolveRequest *request, uint8_t *wanted);
