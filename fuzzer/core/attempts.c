/* What the stages keep for each test case. */
#include "fuzzer.h"

void attempts_init(Fuzzer *fuzzer)
{
	const size_t alignment = _Alignof(max_align_t);

	for (unsigned i = 0; i < STAGE_COUNT; i++) {
		size_t size = fuzzer->table.stages[i] ? fuzzer->table.stages[i]->state_size : 0;

		fuzzer->state_offsets[i + 1] =
			fuzzer->state_offsets[i] + (size + alignment - 1) / alignment * alignment;
	}
}

static size_t attempt_size(const Fuzzer *fuzzer)
{
	return sizeof(Attempt) + fuzzer->state_offsets[STAGE_COUNT];
}

Attempt *fuzzer_attempt(const Fuzzer *fuzzer, Testcase *testcase, NodeId obstacle)
{
	if (!testcase->attempts)
		testcase->attempts = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	Attempt *attempt = g_hash_table_lookup(testcase->attempts, GUINT_TO_POINTER(obstacle));
	if (attempt)
		return attempt;
	attempt = g_malloc0(attempt_size(fuzzer));
	attempt->obstacle = obstacle;
	g_hash_table_insert(testcase->attempts, GUINT_TO_POINTER(obstacle), attempt);
	return attempt;
}

void *fuzzer_stage_state(const Fuzzer *fuzzer, const Round *round, unsigned stage)
{
	Attempt *attempt = fuzzer->table.stages[stage]->has_state_per_obstacle
				   ? round->attempt
				   : fuzzer_attempt(fuzzer, round->testcase, GRAPH_NONE);

	return attempt->stage_states + fuzzer->state_offsets[stage];
}

static void reset_attempt(gpointer obstacle, gpointer data, gpointer context)
{
	const Fuzzer *fuzzer = context;
	Attempt *attempt = data;

	for (unsigned i = 0; i < STAGE_COUNT; i++) {
		const StageOps *stage = fuzzer->table.stages[i];

		if (stage && stage->clear_state)
			stage->clear_state(attempt->stage_states + fuzzer->state_offsets[i]);
	}
	g_clear_pointer(&attempt->free_bytes, g_array_unref);
	g_clear_pointer(&attempt->hot_bytes, g_array_unref);
	memset(attempt, 0, attempt_size(fuzzer));
	attempt->obstacle = GPOINTER_TO_UINT(obstacle);
}

void fuzzer_reset_attempts(const Fuzzer *fuzzer, Testcase *testcase)
{
	g_clear_pointer(&testcase->lengths, g_array_unref);
	if (testcase->attempts)
		g_hash_table_foreach(testcase->attempts, reset_attempt, (gpointer)fuzzer);
}

void fuzzer_drop_attempts(const Fuzzer *fuzzer, Testcase *testcase)
{
	if (testcase->attempts)
		g_hash_table_foreach(testcase->attempts, reset_attempt, (gpointer)fuzzer);
	g_clear_pointer(&testcase->attempts, g_hash_table_unref);
}

static void repair_from(Fuzzer *fuzzer, const Round *round, unsigned first, Draft *draft)
{
	for (unsigned i = first; i < STAGE_COUNT; i++) {
		const StageOps *stage = fuzzer->table.stages[i];

		if (stage && stage->repair)
			stage->repair(fuzzer->selves[i], fuzzer, round->testcase, fuzzer_stage_state(fuzzer, round, i),
				      draft);
	}
}

void fuzzer_repair(Fuzzer *fuzzer, const Round *round, Draft *draft)
{
	repair_from(fuzzer, round, 0, draft);
}

void fuzzer_repair_after(Fuzzer *fuzzer, const Round *round, TechniqueId last, Draft *draft)
{
	repair_from(fuzzer, round, last + 1, draft);
}
