#include "solver.h"

#include "fuzzer/mutator/rename.h"
#include "fuzzer/solve/substitute.h"

#include <xxhash.h>

/* Edits that are listed at a time. */
#define EDITS_AT_ONCE 256

#define SOLVED UINT32_MAX

/* Which comparison an edit is for, and which of its edits it is. */
typedef struct {
	uint32_t compare, ordinal;
	bool is_last, is_routine;
} Origin;

/* One round's work. */
typedef struct {
	Fuzzer *fuzzer;
	const Round *round;
	const SolverPass *pass;
	SolverCursor *cursor;
	GArray *log;		 /* Compare */
	GArray *edits, *origins; /* listed, and not yet run */
	GHashTable *tried;	 /* hashes of the edits so far */
} Solver;

/* A string that the program wants and the input lacks may fit elsewhere too. */
static void learn_tokens(const Solver *solver, const Compare *compare)
{
	for (unsigned side = 0; side < 2; side++) {
		Input operand = { compare->operands[side], compare->lengths[side] };

		if (operand.length > 1 && operand.length < CHANNEL_OPERAND_BYTES &&
		    !memmem(solver->pass->searched.bytes, solver->pass->searched.length, operand.bytes, operand.length))
			tokens_add(solver->fuzzer->tokens, TOKENS_COMPARED, operand);
	}
}

static Input base_of(const Solver *solver, const Edit *edit)
{
	return edit->is_for_searched ? solver->pass->searched : input_of(solver->round->testcase->input);
}

static bool is_worth_running(const Solver *solver, const Edit *edit)
{
	size_t given = MIN(edit->length, sizeof(edit->bytes));
	uint64_t hash = XXH3_64bits_withSeed(
		edit->bytes, given, (edit->extent.start << 8 | edit->extent.length) ^ (uint64_t)edit->length << 48);
	bool changes_nothing = edit->length == edit->extent.length &&
			       memcmp(base_of(solver, edit).bytes + edit->extent.start, edit->bytes, given) == 0;

	return !changes_nothing && g_hash_table_add(solver->tried, GSIZE_TO_POINTER(hash));
}

static uint32_t *progress_of(const Solver *solver, uint32_t compare)
{
	return &g_array_index(solver->cursor->progress, uint32_t, compare);
}

static void list_edits(Solver *solver, uint32_t index, Priority priority)
{
	const Compare *compare = &g_array_index(solver->log, Compare, index);
	g_autoptr(GArray) edits = g_array_new(FALSE, FALSE, sizeof(Edit));
	/* The same places must come up when the pass is resumed, and others in the next pass. */
	Rng rng = { solver->cursor->seed + index };
	Substitution substitution = { solver->fuzzer->graph, solver->pass->searched, priority <= PRIORITY_NEW, rng,
				      edits };
	unsigned listed_before = solver->edits->len;

	if (solver->fuzzer->graph->hooks[compare->hook].kind == HOOK_BYTES)
		learn_tokens(solver, compare);
	substitute(&substitution, compare);
	for (uint32_t i = *progress_of(solver, index); i < edits->len; i++) {
		Origin origin = { index, i, false, priority == PRIORITY_ROUTINE };

		if (!is_worth_running(solver, &g_array_index(edits, Edit, i)))
			continue;
		g_array_append_val(solver->edits, g_array_index(edits, Edit, i));
		g_array_append_val(solver->origins, origin);
	}
	if (solver->edits->len == listed_before)
		*progress_of(solver, index) = SOLVED;
	else
		g_array_index(solver->origins, Origin, solver->origins->len - 1).is_last = true;
}

/* Room for a name to get longer in so many places. */
#define RENAMED_USES 8

static void try_renaming(Fuzzer *fuzzer, Input text, const Edit *edit)
{
	Draft draft =
		runner_draft(fuzzer->runner, text, MIN(text.length + RENAMED_USES * edit->length, fuzzer->max_length));

	if (draft_rename(&draft, edit->extent, (Input){ edit->bytes, edit->length }) > 1)
		runner_submit(fuzzer->runner, &draft);
}

static void make_mutant(void *context, size_t number)
{
	const Solver *solver = context;
	Fuzzer *fuzzer = solver->fuzzer;
	const Edit *edit = &g_array_index(solver->edits, Edit, number);
	Input base = base_of(solver, edit);
	Draft draft = runner_draft(fuzzer->runner, base, MIN(base.length + edit->length, fuzzer->max_length));

	if (!edit_apply(edit, &draft))
		return;
	fuzzer_repair(fuzzer, solver->round, &draft);
	runner_submit(fuzzer->runner, &draft);

	const Compare *compare =
		&g_array_index(solver->log, Compare, g_array_index(solver->origins, Origin, number).compare);
	if (solver->round->testcase->is_text && fuzzer->graph->hooks[compare->hook].kind == HOOK_BYTES &&
	    edit->length <= sizeof(edit->bytes))
		try_renaming(fuzzer, base, edit);
}

/* Returns whether all that were listed have run. */
static bool run_edits(Solver *solver)
{
	size_t count = solver->edits->len, done = fuzzer_run_series(solver->fuzzer, 0, count, make_mutant, solver);

	for (size_t i = 0; i < done; i++) {
		Origin origin = g_array_index(solver->origins, Origin, i);

		*progress_of(solver, origin.compare) = origin.is_last ? SOLVED : origin.ordinal + 1;
		solver->cursor->routine_runs += origin.is_routine;
	}
	solver->cursor->runs += done;
	g_array_set_size(solver->edits, 0);
	g_array_set_size(solver->origins, 0);
	return done == count;
}

static Priority priority_of(const Solver *solver, HookId id)
{
	HookKind kind = solver->fuzzer->graph->hooks[id].kind;
	bool is_comparison = kind == HOOK_COMPARE || kind == HOOK_SWITCH || kind == HOOK_BYTES;

	return is_comparison ? solver->pass->priority_of(solver->pass->context, id) : PRIORITY_NONE;
}

static PassStatus work_through_log(Solver *solver)
{
	size_t count = solver->log->len;
	g_autofree uint8_t *priorities = g_malloc(count + 1);

	for (size_t i = 0; i < count; i++)
		priorities[i] = priority_of(solver, g_array_index(solver->log, Compare, i).hook);
	for (Priority priority = 0; priority < PRIORITY_NONE; priority++) {
		/* The last comparisons are the ones that turned the input away. */
		for (size_t i = count; i-- > 0;) {
			if (priorities[i] != priority || *progress_of(solver, i) == SOLVED)
				continue;
			if (priority == PRIORITY_ROUTINE && solver->cursor->routine_runs >= solver->pass->routine_runs)
				return PASS_LEFT_ROUTINE;
			list_edits(solver, i, priority);

			bool has_budget = fuzzer_has_budget(solver->fuzzer);
			if (solver->edits->len < EDITS_AT_ONCE && has_budget)
				continue;
			if (!run_edits(solver) || !has_budget)
				return PASS_INTERRUPTED;
		}
	}
	return run_edits(solver) ? PASS_COMPLETE : PASS_INTERRUPTED;
}

PassStatus solver_continue(Fuzzer *fuzzer, const Round *round, const SolverPass *pass, SolverCursor *cursor)
{
	/* A repair runs the tracing binary again. */
	g_autoptr(GArray) log = g_array_copy(
		(GArray *)tracer_log_compares(fuzzer->tracer, pass->searched, pass->hooks, &fuzzer->runner->error));
	g_autoptr(GArray) edits = g_array_new(FALSE, FALSE, sizeof(Edit));
	g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(Origin));
	g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
	Solver solver = { fuzzer, round, pass, cursor, log, edits, origins, tried };

	if (!cursor->progress) {
		cursor->progress = g_array_new(FALSE, TRUE, sizeof(uint32_t));
		cursor->seed = rng_next(&fuzzer->rng);
	}
	g_array_set_size(cursor->progress, MAX(cursor->progress->len, log->len));
	return work_through_log(&solver);
}

void solver_cursor_clear(SolverCursor *cursor)
{
	g_clear_pointer(&cursor->progress, g_array_unref);
	*cursor = (SolverCursor){ 0 };
}
