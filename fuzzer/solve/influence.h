#pragma once

#include "evaluator.h"

/* Offsets (uint32_t) of single bytes, in the order in which they were found. */
typedef struct {
	GArray *hot;	 /* they change an operand */
	GArray *fragile; /* a run that has another value there does not get to the comparison */
	bool is_complete;
} Influence;

/*
 * Changes ranges of the evaluator's base, and splits those that make a difference. It leaves a change in the base where
 * only that lets a byte show, as with a factor of 0. Nothing is found if the operands change by themselves.
 * A hasty search changes each range in one way and leaves none changed, so it may miss a single bit or a numeral.
 */
Influence influence_find(Evaluator *evaluator, unsigned max_runs, bool is_hasty);
void influence_clear(Influence *influence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Influence, influence_clear)
