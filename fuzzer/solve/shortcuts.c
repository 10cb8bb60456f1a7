/* What solves a comparison in a few runs, with no model of its operands. */
#include "model.h"
#include "substitute.h"

/* Places that an operand is tried in. One that stands in more is found faster by probing. */
#define MAX_SUBSTITUTIONS 24

/* For a count that is too large. Programs often treat 0 and 1 apart. */
#define SMALL_VALUE 2

/* Bytes that a short input is made longer by. Any other is doubled. */
#define LEAST_PADDING 256

GBytes *solve_by_substitution(Solver *solver)
{
	Evaluator *evaluator = &solver->evaluator;
	const SolveRequest *request = evaluator->request;
	const Hook *hook = &request->graph->hooks[request->goal.comparison.hook];
	Reading usual = evaluator_read(evaluator, &request->goal, NULL);
	uint64_t difference = model_wanted_difference(solver->model);
	g_autoptr(GArray) edits = g_array_new(false, false, sizeof(Edit));
	Substitution substitution = { request->graph, request->input, false, { request->seed }, edits };

	if (!usual.is_seen || (hook->kind != HOOK_COMPARE && hook->kind != HOOK_SWITCH))
		return NULL;
	for (const Swap *swap = request->goal.swaps; swap < request->goal.swaps + request->goal.swap_count; swap++)
		if (swap->seen > UINT8_MAX)
			substitute_integer(&substitution, swap->seen, swap->width, &swap->wanted, 1);
	if (request->mends && request->goal.comparison.wanted & PREDICATE_LESS &&
	    predicate_is_bound(request->goal.comparison.wanted))
		substitute_integer(&substitution, usual.left, hook->width, (uint64_t[]){ SMALL_VALUE }, 1);
	substitute_integer(&substitution, usual.left, hook->width, (uint64_t[]){ usual.right + difference }, 1);
	if (!hook->constants.count)
		substitute_integer(&substitution, usual.right, hook->width, (uint64_t[]){ usual.left - difference }, 1);
	for (unsigned i = 0; i < MIN(edits->len, MAX_SUBSTITUTIONS) && !evaluator_has_stopped(evaluator); i++) {
		const Edit *edit = &g_array_index(edits, Edit, i);
		GByteArray *base = g_byte_array_set_size(evaluator->base, request->input.length + edit->length);
		Draft draft = { base->data, request->input.length,
				MAX(MIN(base->len, request->max_length), request->input.length) };
		bool fits = edit_apply(edit, &draft);

		g_byte_array_set_size(base, draft.length);
		if (fits && evaluator_read(evaluator, &request->goal, NULL).is_met)
			return g_bytes_new(base->data, base->len);
		g_byte_array_append(g_byte_array_set_size(base, 0), request->input.bytes, request->input.length);
	}
	return NULL;
}

GBytes *solve_by_lengthening(Solver *solver)
{
	Evaluator *evaluator = &solver->evaluator;
	const SolveRequest *request = evaluator->request;
	GByteArray *base = evaluator->base;
	size_t length = base->len, longer = MIN(length + MAX(length, LEAST_PADDING), request->max_length);

	if (longer <= length || (!request->mends && !request->goal.wants_room))
		return NULL;

	Reading usual = evaluator_read(evaluator, &request->goal, NULL);
	memset(g_byte_array_set_size(base, longer)->data + length, 0, longer - length);

	Reading padded = evaluator_read(evaluator, &request->goal, NULL);
	if (padded.is_met)
		return g_bytes_new(base->data, base->len);
	if (!request->goal.wants_room || !padded.is_seen || padded.left != usual.left || padded.right != usual.right)
		g_byte_array_set_size(base, length);
	return NULL;
}

/* Flipping bits would meet a lower bound with a value that is far larger than it needs, and upsets the next check. */
void solve_by_copying(Solver *solver, Reading usual)
{
	uint64_t wanted = usual.right + model_wanted_difference(solver->model);

	FOR_EACH_BYTE(byte, solver->hot) {
		Point point = solver->origin;

		if (point.bytes[byte] != usual.left || wanted > UINT8_MAX || solver_has_stopped(solver))
			continue;
		point.bytes[byte] = wanted;
		if (evaluator_read(&solver->evaluator, &solver->model->goal, &point).left == wanted)
			solver_try(solver, solver->model, &point, byte_bit(byte));
	}
}
