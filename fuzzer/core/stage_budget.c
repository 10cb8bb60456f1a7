#include "stage_budget.h"

#include <glib.h>
#include <math.h>

/* Seconds of a stage's own work after which a find counts 1/e as much. */
#define MEMORY 1.0

/* The most that finds, or their lack, change a stage's rate by. One without luck still gets its turn. */
#define LARGEST_BONUS 2.0
#define LARGEST_PENALTY 5.0

/* Below this rate a stage costs the others little, so a lack of finds takes at most half of it. */
#define SMALL_RATE 0.1

void stage_budget_open(StageBudget *budget, unsigned stage, double share, double savings, bool finds_seldom)
{
	budget->accounts[stage] =
		(StageAccount){ .share = share, .savings = savings, .balance = savings, .finds_seldom = finds_seldom };
}

void stage_budget_delay(StageBudget *budget, unsigned stage, double seconds)
{
	budget->accounts[stage].balance = -seconds * budget->accounts[stage].share;
}

unsigned stage_budget_choose(const StageBudget *budget, const bool wants[STAGE_COUNT])
{
	unsigned last = STAGE_COUNT;

	for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
		if (wants[stage] && (budget->accounts[stage].balance > 0 || budget->accounts[stage].share == 0))
			return stage;
		last = wants[stage] ? stage : last;
	}
	return last;
}

/* A stage counts as average until it has had the time in which an average one makes a find. */
static double rate_of(const StageAccount *account, double usual_yield)
{
	double bonus = (account->recent_finds + 1) / (account->recent_seconds * usual_yield + 1);
	double lowest = MAX(account->share / LARGEST_PENALTY, MIN(account->share / 2, SMALL_RATE));

	return CLAMP(account->share * bonus, account->finds_seldom ? account->share : lowest,
		     account->share * LARGEST_BONUS);
}

static double usual_yield_of(const StageBudget *budget)
{
	double finds = 0, seconds = 0;

	for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
		finds += budget->accounts[stage].recent_finds;
		seconds += budget->accounts[stage].recent_seconds;
	}
	return seconds > 0 ? finds / seconds : 0;
}

void stage_budget_charge(StageBudget *budget, const bool wants[STAGE_COUNT], unsigned stage, double seconds,
			 unsigned finds)
{
	StageAccount *payer = &budget->accounts[stage];

	if (payer->share == 0)
		return;

	double kept = exp(-seconds / MEMORY), rates[STAGE_COUNT], total = 0;
	/* A stage that had no time left ran only because no other could use the round. */
	bool is_gift = payer->balance <= 0;

	payer->recent_finds = payer->recent_finds * kept + finds;
	payer->recent_seconds = payer->recent_seconds * kept + seconds;

	double usual_yield = usual_yield_of(budget);
	for (unsigned i = 0; i < STAGE_COUNT; i++) {
		rates[i] = rate_of(&budget->accounts[i], usual_yield);
		total += wants[i] ? rates[i] : 0;
	}
	payer->balance -= is_gift ? 0 : seconds;
	for (unsigned i = 0; i < STAGE_COUNT; i++) {
		StageAccount *account = &budget->accounts[i];

		account->balance = MIN(account->balance + seconds * MIN(rates[i] / total, 1), account->savings);
	}
}
