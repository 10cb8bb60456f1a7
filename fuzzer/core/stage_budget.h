/*
 * Shares the time among the stages. Each earns time at its rate whenever a round passes, and spends it on its own
 * rounds. The rate is the stage's share, raised or lowered by how much it has lately found in a second.
 */
#pragma once

#include "fuzzer/config/techniques.h"

#include <stdbool.h>

typedef struct {
	double share;
	double savings; /* the most seconds that it can save up, which is also what it starts with */
	double balance; /* seconds */
	double recent_finds, recent_seconds;
	bool finds_seldom; /* as in StageOps */
} StageAccount;

typedef struct {
	StageAccount accounts[STAGE_COUNT];
} StageBudget;

/* A stage with a `share` of 0 keeps to limits of its own, and always has time left. */
void stage_budget_open(StageBudget *budget, unsigned stage, double share, double savings, bool finds_seldom);

/* Makes a stage wait until it has wanted to run for so many seconds, unless no other has work. */
void stage_budget_delay(StageBudget *budget, unsigned stage, double seconds);

/* The first stage that `wants` to run and has time left, else the last that wants to. STAGE_COUNT if none does. */
unsigned stage_budget_choose(const StageBudget *budget, const bool wants[STAGE_COUNT]);

/* Settles a round in which `stage` ran. */
void stage_budget_charge(StageBudget *budget, const bool wants[STAGE_COUNT], unsigned stage, double seconds,
			 unsigned finds);
