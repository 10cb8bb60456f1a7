/* Finds the bytes that matter, measures them, and tries the methods from the cheapest on. */
#include "arrays.h"
#include "influence.h"
#include "model.h"

/* Bytes from a hot one within which a fragile one may belong to the same field. */
#define NEIGHBOURHOOD 7

typedef struct {
	unsigned probing_runs, runs;
	bool is_thorough; /* repairs guards, and tries tables */
	bool scatters;	  /* starts from other values, as a factor that is even may leave no solution */
} Effort;

static const Effort efforts[] = {
	{ 300, 1800, false, false },
	{ 1500, 12000, true, false },
	{ 6000, 30000, true, true },
};

/* An input of more bytes has more ranges to split before the bytes that matter show, and gets more runs for that. */
#define LONG_INPUT 2048
#define LONG_INPUT_PROBING_RUNS 900

static const Effort *effort_of(const SolveRequest *request)
{
	return &efforts[MIN(request->effort, G_N_ELEMENTS(efforts) - 1)];
}

static bool is_near(const GArray *hot, uint32_t offset)
{
	ARRAY_FOR_EACH(uint32_t, other, hot)
		if (MAX(*other, offset) - MIN(*other, offset) <= NEIGHBOURHOOD)
			return true;
	return false;
}

/* The hot bytes come first, then the fragile ones beside them, and then the other fragile ones from the end. */
static void choose_window(Solver *solver, Influence *influence)
{
	Evaluator *evaluator = &solver->evaluator;
	g_autoptr(GArray) chosen = g_array_copy(influence->hot);

	g_array_set_size(chosen, MIN(chosen->len, WINDOW_BYTES));
	sort_by_key(influence->fragile);
	for (int takes_any = 0; takes_any <= 1; takes_any++)
		for (unsigned i = influence->fragile->len; i-- > 0 && chosen->len < WINDOW_BYTES;)
			if (takes_any || is_near(influence->hot, g_array_index(influence->fragile, uint32_t, i)))
				numbers_add(chosen, g_array_index(influence->fragile, uint32_t, i));
	sort_by_key(chosen);
	ARRAY_FOR_EACH(uint32_t, offset, chosen) {
		if (evaluator->window && evaluator->offsets[evaluator->window - 1] == *offset)
			continue;
		solver->hot |= numbers_contain(influence->hot, *offset) ? byte_bit(evaluator->window) : 0;
		evaluator->offsets[evaluator->window++] = *offset;
	}
}

static bool are_all_zero(const Evaluator *evaluator, const GArray *offsets)
{
	ARRAY_FOR_EACH(uint32_t, offset, offsets)
		if (evaluator->base->data[*offset])
			return false;
	return true;
}

/* Gives the hot bytes other values, as far as the run still gets there. A digit stays one. */
static void scatter(Solver *solver, const GArray *hot)
{
	Evaluator *evaluator = &solver->evaluator;

	ARRAY_FOR_EACH(uint32_t, offset, hot) {
		uint8_t *value = &evaluator->base->data[*offset], before = *value;

		*value = g_ascii_isdigit(before) ? '0' + rng_below(&solver->rng, 10) : rng_next(&solver->rng) | !before;
		if (!evaluator_read(evaluator, &evaluator->request->goal, NULL).is_seen)
			*value = before;
	}
}

static Influence probe(Solver *solver, const Effort *effort)
{
	bool is_hasty = !effort->is_thorough && solver->evaluator.request->input.length > LONG_INPUT;

	return influence_find(&solver->evaluator, is_hasty ? LONG_INPUT_PROBING_RUNS : effort->probing_runs, is_hasty);
}

/* Where no byte is hot, two factors of 0 may hide each other. All zeros that are free get a value while they are looked
 * for. */
static Influence find_among_zeros(Solver *solver, const Effort *effort, const GArray *fragile)
{
	GByteArray *base = solver->evaluator.base;
	g_autofree bool *is_filled = g_new(bool, base->len + 1);

	for (unsigned i = 0; i < base->len; i++)
		is_filled[i] = !base->data[i];
	ARRAY_FOR_EACH(uint32_t, offset, fragile)
		is_filled[*offset] = false;
	for (unsigned i = 0; i < base->len; i++)
		base->data[i] |= is_filled[i];

	Influence influence = probe(solver, effort);
	ARRAY_FOR_EACH(uint32_t, offset, influence.hot)
		is_filled[*offset] = false;
	for (unsigned i = 0; i < base->len; i++)
		base->data[i] *= !is_filled[i];
	return influence;
}

/*
 * A factor of 0 hides the other factor, so the bytes are looked for again once it has another value. An input that is
 * being mended keeps its values, since those would upset the next checks.
 */
static Influence find_window(Solver *solver, const Effort *effort)
{
	Influence influence = probe(solver, effort);

	if (influence.hot->len && !solver->evaluator.request->mends &&
	    (effort->scatters || are_all_zero(&solver->evaluator, influence.hot))) {
		scatter(solver, influence.hot);
		influence_clear(&influence);
		influence = probe(solver, effort);
	} else if (!influence.hot->len && influence.is_complete && effort->is_thorough) {
		g_auto(Influence) first = influence;

		influence = find_among_zeros(solver, effort, first.fragile);
	}
	choose_window(solver, &influence);
	return influence;
}

static void try_methods(Solver *solver, const Effort *effort)
{
	Method *const methods[] = { solve_linear, solve_bits,	      solve_products,
				    solve_pairs,  solve_by_bisection, effort->is_thorough ? solve_tables : NULL };

	solver->repairs = effort->is_thorough;
	solver->origin = evaluator_origin(&solver->evaluator);

	/* Probing may have left a change in the base that meets the goal. */
	Point origin = solver->origin;
	Reading usual = solver_try(solver, solver->model, &origin, 0);
	if (solver->evaluator.request->mends)
		solve_by_copying(solver, usual);
	model_measure(solver, solver->model);
	for (size_t i = 0; i < G_N_ELEMENTS(methods) && methods[i] && !solver_has_stopped(solver); i++)
		methods[i](solver);
}

static SolveStatus conclude(Solver *solver, GBytes **solution)
{
	const SolveRequest *request = solver->evaluator.request;

	if (solver->evaluator.is_interrupted)
		return SOLVE_INTERRUPTED;
	if (!solver->best_reading.is_seen)
		return SOLVE_FAILED;

	Input best = evaluator_render(&solver->evaluator, &solver->best);
	if (!solver->best_reading.is_met) {
		if (request->offer)
			request->offer(request->context, best);
		return SOLVE_FAILED;
	}
	*solution = g_bytes_new(best.bytes, best.length);
	if (request->spreads)
		linear_spread(solver);
	return SOLVE_DONE;
}

static SolveStatus search(Solver *solver, const Effort *effort, GBytes **solution)
{
	g_auto(Influence) influence = find_window(solver, effort);

	if (solver->evaluator.window)
		try_methods(solver, effort);
	else if (influence.is_complete && effort->is_thorough)
		return SOLVE_HOPELESS;
	return conclude(solver, solution);
}

SolveStatus numeric_solve(const SolveRequest *request, GBytes **solution)
{
	const Effort *effort = effort_of(request);
	g_autoptr(GPtrArray) guards = g_ptr_array_new_with_free_func((GDestroyNotify)model_free);
	Solver solver = { .rng = { request->seed }, .guards = guards };

	evaluator_init(&solver.evaluator, request);
	solver.evaluator.max_runs = effort->runs;
	solver.model = model_new(&solver, &request->goal);
	*solution = solve_by_substitution(&solver) ?: solve_by_lengthening(&solver);

	SolveStatus status = *solution ? SOLVE_DONE : search(&solver, effort, solution);
	model_free(solver.model);
	evaluator_clear(&solver.evaluator);
	return status;
}

/* Fragile bytes are measured with repairs too, since a field may be tied to another. */
GArray *numeric_influence(const SolveRequest *request)
{
	const Effort *effort = effort_of(request);
	g_autoptr(GPtrArray) guards = g_ptr_array_new_with_free_func((GDestroyNotify)model_free);
	Solver solver = { .guards = guards, .repairs = effort->is_thorough };
	Goal unmeetable = request->goal;

	evaluator_init(&solver.evaluator, request);
	solver.evaluator.max_runs = effort->runs;
	unmeetable.comparison.wanted &= ~PREDICATE_ORDERS;
	solver.model = model_new(&solver, &unmeetable);

	g_auto(Influence) influence = find_window(&solver, effort);
	GArray *offsets = g_array_copy(influence.hot);
	solver.origin = evaluator_origin(&solver.evaluator);
	model_measure(&solver, solver.model);
	FOR_EACH_BYTE(byte, solver.model->hot)
		numbers_add(offsets, solver.evaluator.offsets[byte]);
	sort_by_key(offsets);
	model_free(solver.model);
	evaluator_clear(&solver.evaluator);
	return offsets;
}
