/* One fuzzing round: choose a scheduler, have it pick, choose a stage, run it, and settle the accounts. */
#include "fuzzer.h"
#include "fuzzer/exec/clock.h"

/* A stage that is not random gets this many times the runs, since it has to find its place again in each round. */
#define LONG_ROUND_FACTOR 3

/* However slow the program is, a round has this many runs, and as many more as fit its time. */
#define FEWEST_RUNS 2

/* A round is cut short once it has taken this many times as long as was meant, as when its runs hang or crash. */
#define OVERRUN_FACTOR 2

/* Seconds that a stage can save up while it has no work, so that it can start at once on a new test case. */
#define STAGE_SAVINGS 0.06

/* The same for a scheduler, divided by its share. */
#define SCHEDULER_SAVINGS 0.2

/* Seconds for which a late starter waits. A stage counts only those of the scheduler whose picks it is to work on. */
#define STAGE_DELAY 1.0
#define SCHEDULER_DELAY 6.0

/* Seconds without a find after which none of them waits any longer. */
#define LONGEST_LULL 0.4

/* A mutant may take this many times as long as its test case did in the tracing binary, or as most runs do. */
#define TESTCASE_TIMEOUT_FACTOR 2
#define USUAL_TIMEOUT_FACTOR 10

/* One round in so many runs its inputs to the end, to detect a wrong dead end. */
#define DEAD_END_AUDIT_PERIOD 32

/* Picks in a row for each test case, in which no stage had work, after which each has had its chance. */
#define IDLE_PICKS 256

void schedule_init(Fuzzer *fuzzer)
{
	double tracing_cost = executor_tracing_cost(fuzzer->runner->executor);

	for (unsigned i = 0; i < STAGE_COUNT; i++) {
		const StageOps *stage = fuzzer->table.stages[i];
		/* Where tracing is dear it is done seldom, and then for longer. */
		double cost = stage && stage->traces ? tracing_cost : 1;

		for (unsigned scheduler = 0; stage && scheduler < SCHEDULER_COUNT; scheduler++) {
			stage_budget_open(&fuzzer->schedule.budgets[scheduler], i, stage->share / cost,
					  STAGE_SAVINGS * cost, stage->finds_seldom);
			if (stage->common.starts_late)
				stage_budget_delay(&fuzzer->schedule.budgets[scheduler], i, STAGE_DELAY);
		}
	}
	for (unsigned i = 0; i < SCHEDULER_COUNT; i++)
		if (fuzzer->table.schedulers[i] && fuzzer->table.schedulers[i]->common.starts_late)
			fuzzer->schedule.passes[i] = SCHEDULER_DELAY;
}

static void end_delays_after_lull(Fuzzer *fuzzer, TechniqueCounts took)
{
	Schedule *schedule = &fuzzer->schedule;

	if (schedule->lull > LONGEST_LULL)
		return;
	schedule->lull = took.finds ? 0 : schedule->lull + took.seconds;
	for (unsigned i = 0; i < SCHEDULER_COUNT && schedule->lull > LONGEST_LULL; i++) {
		schedule->passes[i] = MIN(schedule->passes[i], schedule->pass);
		for (unsigned stage = 0; stage < STAGE_COUNT; stage++)
			if (schedule->budgets[i].accounts[stage].balance < 0)
				stage_budget_delay(&schedule->budgets[i], stage, 0);
	}
}

static uint64_t runs_so_far(const Fuzzer *fuzzer)
{
	return fuzzer->runner->counts.runs + fuzzer->runner->submitted + tracer_runs(fuzzer->tracer);
}

bool fuzzer_has_budget(const Fuzzer *fuzzer)
{
	uint64_t runs = runs_so_far(fuzzer);

	if (fuzzer->runner->error)
		return false;
	return runs < fuzzer->schedule.first_run + FEWEST_RUNS ||
	       (runs < fuzzer->schedule.last_run && clock_now() < fuzzer->runner->options.deadline);
}

size_t fuzzer_run_series(Fuzzer *fuzzer, size_t first, size_t end, MutantMaker *make, void *context)
{
	Runner *runner = fuzzer->runner;
	size_t next = first;

	runner_flush(runner);
	runner->first_dropped = SIZE_MAX;
	while (next < end && runner->first_dropped == SIZE_MAX && (next == first || fuzzer_has_budget(fuzzer))) {
		runner_set_number(runner, next);
		make(context, next++);
	}
	runner_flush(runner);
	return MIN(next, runner->first_dropped);
}

/* Asks the schedulers in the order of how far each is behind its share. Returns the one that had a pick. */
static unsigned pick_next(Fuzzer *fuzzer, Pick *pick)
{
	Schedule *schedule = &fuzzer->schedule;
	bool was_asked[SCHEDULER_COUNT] = { false };

	for (;;) {
		unsigned next = SCHEDULER_COUNT;

		for (unsigned i = 0; i < SCHEDULER_COUNT; i++) {
			schedule->passes[i] = MAX(schedule->passes[i], schedule->pass - SCHEDULER_SAVINGS);
			if (fuzzer->table.schedulers[i] && !was_asked[i] &&
			    (next == SCHEDULER_COUNT || schedule->passes[i] < schedule->passes[next]))
				next = i;
		}
		if (next == SCHEDULER_COUNT)
			return next;
		was_asked[next] = true;
		*pick = fuzzer->table.schedulers[next]->pick(fuzzer->selves[FIRST_SCHEDULER + next], fuzzer);
		if (pick->testcase) {
			schedule->pass = MAX(schedule->pass, schedule->passes[next]);
			return next;
		}
	}
}

static double timeout_for(const Fuzzer *fuzzer, const Testcase *testcase)
{
	double own = MAX(testcase->cost * TESTCASE_TIMEOUT_FACTOR, testcase->tracing_time);
	double timeout = MAX(own, fuzzer->corpus->usual_run_time * USUAL_TIMEOUT_FACTOR);

	return CLAMP(timeout, fuzzer->usual_timeout, fuzzer->long_timeout);
}

static void add_counts(TechniqueCounts *sum, TechniqueCounts more)
{
	sum->executions += more.executions;
	sum->finds += more.finds;
	sum->seconds += more.seconds;
}

static TechniqueCounts run_stage(Fuzzer *fuzzer, Round *round, unsigned index)
{
	const StageOps *stage = fuzzer->table.stages[index];
	Schedule *schedule = &fuzzer->schedule;
	Runner *runner = fuzzer->runner;
	RunCounts before = runner->counts;
	double start = clock_now(), seconds = stage->is_random ? ROUND_TIME : LONG_ROUND_FACTOR * ROUND_TIME;
	bool is_audit = ++schedule->rounds % DEAD_END_AUDIT_PERIOD == 0;

	round->max_runs = FEWEST_RUNS + (unsigned)(seconds / testcase_run_time(round->testcase));
	schedule->first_run = runs_so_far(fuzzer);
	schedule->last_run = schedule->first_run + round->max_runs;
	runner->options.deadline = start + OVERRUN_FACTOR * seconds;
	/* The other stages compare runs with each other, and so need them all to end in the same way. */
	runner->options.ends_lost_runs = !(is_audit && stage->is_random);
	stage->run(fuzzer->selves[index], fuzzer, round, fuzzer_stage_state(fuzzer, round, index));
	runner_flush(runner);
	runner->options.deadline = 0;
	return (TechniqueCounts){ runner->counts.runs - before.runs, runner->counts.kept - before.kept,
				  clock_now() - start };
}

/* Returns what the pick is to be charged. */
static TechniqueCounts work_on(Fuzzer *fuzzer, Pick pick, StageBudget *budget)
{
	Round round = { pick.testcase, fuzzer_attempt(fuzzer, pick.testcase, pick.obstacle), 0, pick.way };
	bool wants[STAGE_COUNT];

	round.attempt->has_work = false;
	for (unsigned i = 0; i < STAGE_COUNT; i++) {
		const StageOps *stage = fuzzer->table.stages[i];

		wants[i] =
			stage && stage->wants(fuzzer->selves[i], fuzzer, &round, fuzzer_stage_state(fuzzer, &round, i));
		round.attempt->has_work |= wants[i] && !stage->is_random;
	}

	unsigned index = stage_budget_choose(budget, wants);
	fuzzer->schedule.idle_rounds = index == STAGE_COUNT ? fuzzer->schedule.idle_rounds + 1 : 0;
	if (index == STAGE_COUNT) {
		pick.testcase->seconds += ROUND_TIME;
		return (TechniqueCounts){ 0 };
	}

	const StageOps *stage = fuzzer->table.stages[index];
	uint64_t traces_before = tracer_runs(fuzzer->tracer);
	TechniqueCounts took = run_stage(fuzzer, &round, index);
	bool was_typical = stage->is_random && tracer_runs(fuzzer->tracer) == traces_before;
	if (was_typical) {
		pick.testcase->random_seconds += took.seconds;
		pick.testcase->random_runs += took.executions;
		corpus_note_speed(fuzzer->corpus, pick.testcase);
	}
	/* A test case stays at the front until it has had random edits too. The stages' shares limit the other work. */
	if (stage->is_random)
		pick.testcase->seconds += took.seconds;
	add_counts(&fuzzer->counts[index], took);
	stage_budget_charge(budget, wants, index, took.seconds, took.finds);
	return stage->ignores_testcase ? (TechniqueCounts){ 0 } : took;
}

Testcase *fuzzer_round(Fuzzer *fuzzer)
{
	Schedule *schedule = &fuzzer->schedule;
	double start = clock_now();
	Pick pick;
	unsigned index = pick_next(fuzzer, &pick);

	schedule->picking_seconds += clock_now() - start;
	if (index == SCHEDULER_COUNT) {
		schedule->idle_rounds = UINT64_MAX;
		return NULL;
	}
	dormancy_wake(fuzzer, pick.testcase);
	dormancy_sweep(fuzzer);
	fuzzer_set_timeout(fuzzer, timeout_for(fuzzer, pick.testcase));
	if (pick.testcase->is_estimate)
		fuzzer_measure(fuzzer, pick.testcase);

	const SchedulerOps *scheduler = fuzzer->table.schedulers[index];
	TechniqueCounts took = work_on(fuzzer, pick, &schedule->budgets[index]);
	/* A pick that gave no work must not come up again at once. */
	double charge = schedule->idle_rounds ? ROUND_TIME : took.seconds;
	bool is_loose = direction_is_loose(&fuzzer->direction);

	add_counts(&fuzzer->counts[FIRST_SCHEDULER + index], took);
	schedule->passes[index] += charge / (is_loose ? scheduler->exploring_share : scheduler->exploiting_share);
	end_delays_after_lull(fuzzer, took);
	pick.testcase->rounds++;
	if (scheduler->charge)
		scheduler->charge(fuzzer->selves[FIRST_SCHEDULER + index], charge, took.executions);
	return pick.testcase;
}

bool fuzzer_is_exhausted(const Fuzzer *fuzzer)
{
	return fuzzer->schedule.idle_rounds > (uint64_t)IDLE_PICKS * corpus_size(fuzzer->corpus);
}
