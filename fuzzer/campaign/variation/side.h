/* One side campaign, and what its parent takes from it. */
#pragma once

#include "fuzzer/campaign/load_plan.h"
#include "variation.h"

/* A target of the parent's and one of the side campaign's, which have a finding or the report in common. */
typedef struct {
	unsigned own, other; /* their indexes, the parent's first */
	uint64_t hits;	     /* that have been added to the parent's */
} Counterpart;

typedef struct {
	Plan *plan;
	Job job;
	Campaign campaign;
	GArray *counterparts;
} Side;

/* Takes `plan`, and starts the program. `name` is that of its folder. */
Side *side_new(const Campaign *parent, Plan *plan, const char *name, GError **error);
void side_free(Side *side);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Side, side_free)

/* Fuzzes for a moment. */
bool side_take_turn(Side *side, GError **error);

/* Whether it could still settle something that the parent has not. */
bool side_is_of_use(const Side *side);

/* adoption.c */

/* Gives the parent the verdicts that are settled, or with `is_last` all of them. */
bool side_hand_over(Side *side, Campaign *parent, bool is_last, GError **error);

/* Explains the parent's targets that it has come further with. */
void side_explain(Side *side, Campaign *parent);
