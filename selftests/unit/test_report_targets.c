/* Reports as targets: how frames resolve, and which crashes then match. */
#include "fixture.h"

static Fixture builds[2];

static void build(void)
{
	builds[0] = fixture_build("frames.c", "-O0 -fsanitize=address");
	builds[1] = fixture_build("frames.c", "-O2 -fsanitize=address");
}

#define DIRECT "dispatch@direct < main@main"
#define PING_PONG "ping@ping < pong@pong"
#define SPINS "spin@spin < spin@spin < spin@spin"

static const struct {
	const char *report;
	int shift;
	const char *state; /* innermost first: each frame's function, and the first letter of its resolution */
	unsigned steps;
} resolutions[] = {
	{ "twins@twin1 < " DIRECT, 0, "twins:e dispatch:e main:e", 3 },
	{ "twins@twin1 < " DIRECT, 40, "twins:m dispatch:m main:m", 3 },
	{ "poke@poke < poke_twice@poke2 < dispatch@pokes", 0, "poke:e poke_twice:e dispatch:e", 2 },
	{ "twins@twin1 < dispatch@hidden < main@main", 0, "twins:e forward:h dispatch:e main:e", 4 },
	{ "twins@twin1 < dispatch@ < main", 0, "twins:e dispatch:e main:e", 3 },
	{ "@twin2", 0, "twins:e", 1 },
	{ "old_name@twin1 < " DIRECT, 0, "twins:m dispatch:e main:e", 3 },
	{ "twins@twin1 < gone < " DIRECT, 0, "twins:e gone:u dispatch:e main:e", 3 },
	{ "twins@twin1 < " PING_PONG " < " PING_PONG " < " PING_PONG " < ping@ping < dispatch@pings", 0,
	  "twins:e ping:e dispatch:e", 3 },
};

START_TEST(frames_resolve)
{
	const Fixture *fixture = &builds[_i % 2];
	g_autoptr(GPtrArray) targets = fixture_targets(
		fixture, fixture_report(fixture, FAULT_SEGV, resolutions[_i / 2].report, resolutions[_i / 2].shift));
	const TargetState *state = &g_array_index(((Target *)targets->pdata[0])->states, TargetState, 0);
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned i = state->frames->len; i-- > 0;) {
		const TargetFrame *frame = &g_array_index(state->frames, TargetFrame, i);

		g_string_append_printf(text, "%s:%c%s", frame->function ?: frame->reported.function,
				       "emhu"[frame->resolution], i ? " " : "");
		ck_assert(frame->resolution == FRAME_EXACT || frame->reason);
	}
	ck_assert_str_eq(text->str, resolutions[_i / 2].state);
	ck_assert_uint_eq(state->steps->len, resolutions[_i / 2].steps);
}
END_TEST

static const struct {
	FaultKind kind;
	const char *report;
	int shift;
	const char *crash;
	Match match;
} stacks[] = {
	{ FAULT_SEGV, "twins@twin1 < " DIRECT, 0, "twins@twin1 < " DIRECT, MATCH_FULL },
	{ FAULT_SEGV, "twins@twin1 < " DIRECT, 0, "twins@twin2 < " DIRECT, MATCH_NONE },
	{ FAULT_SEGV, "twins@twin1 < " DIRECT, 0, "twins@twin1 < forward@forward < dispatch@hidden < main@main",
	  MATCH_NEAR },
	{ FAULT_SEGV, "poke@poke < poke_twice@poke1 < dispatch@pokes", 0,
	  "poke@poke < poke_twice@poke2 < dispatch@pokes < main@main", MATCH_NEAR },
	/* A shift that lays one twin's line on the other's. */
	{ FAULT_SEGV, "twins@twin1 < " DIRECT, 6, "twins@twin1 < " DIRECT, MATCH_FULL },
	{ FAULT_SEGV, "twins@twin1 < " DIRECT, 6, "twins@twin2 < " DIRECT, MATCH_NONE },
	{ FAULT_SEGV, "poke@poke < poke_twice@poke1 < dispatch@pokes", 2,
	  "poke@poke < poke_twice@poke1 < dispatch@pokes", MATCH_FULL },
	{ FAULT_SEGV, "twins@twin1 < dispatch@hidden < main@main", 0,
	  "twins@twin1 < forward@forward < dispatch@hidden < main@main", MATCH_FULL },
	{ FAULT_SEGV, "twins@twin1 < dispatch@hidden < main@main", 25,
	  "twins@twin1 < forward@forward < dispatch@hidden < main@main", MATCH_FULL },
	{ FAULT_SEGV, "twins < dispatch < main", 0, "twins@twin2 < " DIRECT, MATCH_FULL },
	{ FAULT_SEGV, "poke_twice < dispatch", 0, "poke@poke < poke_twice@poke2 < dispatch@pokes", MATCH_FULL },
	{ FAULT_SEGV, "twins@twin1 < " PING_PONG " < ping@ping < dispatch@pings", 0,
	  "twins@twin1 < " PING_PONG " < " PING_PONG, MATCH_FULL },
	{ FAULT_USE_AFTER_FREE, "release@release | twins@twin1", 0, "release@release | twins@twin1", MATCH_FULL },
	{ FAULT_USE_AFTER_FREE, "release@release | twins@twin1", 0, "discard@discard | twins@twin1", MATCH_NEAR },
	/* The report's build made free a tail call. */
	{ FAULT_USE_AFTER_FREE, "dispatch@releases | twins@twin1", 0,
	  "release@release < dispatch@releases | twins@twin1", MATCH_FULL },
	{ FAULT_USE_AFTER_FREE, "dispatch@releases | twins@twin1", 0,
	  "discard@discard < dispatch@discards | twins@twin1", MATCH_NEAR },
	{ FAULT_DOUBLE_FREE, "dispatch@discards < main@main", 0, "discard@discard < dispatch@discards < main@main",
	  MATCH_FULL },
	{ FAULT_STACK_EXHAUSTION, "twins@twin1 < " PING_PONG " < " PING_PONG, 0,
	  "pong@pong < " PING_PONG " < " PING_PONG, MATCH_FULL },
	{ FAULT_STACK_EXHAUSTION, PING_PONG " < " PING_PONG, 0, SPINS, MATCH_NONE },
	{ FAULT_STACK_EXHAUSTION, SPINS, 9, "spin@ < " SPINS, MATCH_FULL },
};

START_TEST(stacks_match_by_the_rule)
{
	const Fixture *fixture = &builds[_i % 2];
	const typeof(*stacks) *row = &stacks[_i / 2];
	g_autoptr(GPtrArray) targets =
		fixture_targets(fixture, fixture_report(fixture, row->kind, row->report, row->shift));
	g_autoptr(Report) crash = fixture_report(fixture, row->kind, row->crash, 0);

	ck_assert_int_eq(target_match(targets->pdata[0], crash), row->match);
}
END_TEST

static const struct {
	const char *format;
	FaultKind report, crash;
	const char *headline; /* of the crash */
	Match match;
} kinds[] = {
	{ "gdb", FAULT_SEGV, FAULT_HEAP_OVERFLOW, NULL, MATCH_FULL },
	{ "gdb", FAULT_SEGV, FAULT_USE_AFTER_FREE, NULL, MATCH_FULL },
	{ "asan", FAULT_SEGV, FAULT_USE_AFTER_FREE, NULL, MATCH_NEAR },
	{ "asan", FAULT_HEAP_OVERFLOW, FAULT_SEGV, "SEGV on unknown address 0x7f0000001000", MATCH_FULL },
	{ "asan", FAULT_HEAP_OVERFLOW, FAULT_SEGV, "SEGV on unknown address 0x000000000008", MATCH_NEAR },
	{ "asan", FAULT_HEAP_OVERFLOW, FAULT_USE_AFTER_FREE, NULL, MATCH_NEAR },
	{ "eu-stack", FAULT_UNKNOWN, FAULT_FPE, NULL, MATCH_FULL },
};

START_TEST(kinds_must_be_compatible)
{
	Report *report = fixture_report(builds, kinds[_i].report, "twins@twin1", 0);
	g_autoptr(Report) crash = fixture_report(builds, kinds[_i].crash, "twins@twin1 < " DIRECT, 0);

	report->format = kinds[_i].format;
	crash->headline = g_strdup(kinds[_i].headline);

	g_autoptr(GPtrArray) targets = fixture_targets(builds, report);
	ck_assert_int_eq(target_match(targets->pdata[0], crash), kinds[_i].match);
}
END_TEST

static const struct {
	FaultKind kind;
	const char *report, *message;
} refusals[] = {
	{ FAULT_SEGV, "read_png < load < main", "another program" },
	{ FAULT_SEGV, "", "paste the whole" },
	{ FAULT_DATA_RACE, "twins@twin1", "-fsanitize=thread" },
	{ FAULT_UNINITIALIZED, "twins@twin1", "-fsanitize=memory" },
};

START_TEST(unusable_reports_are_refused)
{
	g_autoptr(GPtrArray) targets = targets_new();
	g_autoptr(GError) error = NULL;

	ck_assert(!targets_add_report(targets, builds->graph,
				      fixture_report(builds, refusals[_i].kind, refusals[_i].report, 0), &error));
	ck_assert_msg(strstr(error->message, refusals[_i].message), "%s", error->message);
	ck_assert_uint_eq(targets->len, 0);
}
END_TEST

START_TEST(a_site_that_cannot_be_placed_is_called_ambiguous)
{
	g_autoptr(GPtrArray) targets = fixture_targets(builds, fixture_report(builds, FAULT_SEGV, "twins@twin1", 500));
	const TargetFrame *site = &g_array_index(((Target *)targets->pdata[0])->compared, TargetFrame, 0);

	ck_assert_ptr_nonnull(strstr(site->reason, "ambiguous"));
	ck_assert(numbers_contain(site->lines, fixture_line(builds, "twin1")));
	ck_assert(numbers_contain(site->lines, fixture_line(builds, "twin2")));
}
END_TEST

START_TEST(ids_are_unique_and_outlast_a_rebuild)
{
	g_autoptr(GPtrArray) first = fixture_targets(builds, fixture_report(builds, FAULT_SEGV, "twins@twin1", 0));
	g_autoptr(GPtrArray) second = fixture_targets(builds + 1, fixture_report(builds, FAULT_SEGV, "twins@twin2", 0));

	for (int i = 0; i < 2; i++)
		ck_assert(targets_add_report(second, builds[1].graph,
					     fixture_report(builds, FAULT_SEGV, "twins@twin1", 0), NULL));
	ck_assert_uint_eq(second->len, 2);
	ck_assert_str_eq(((Target *)first->pdata[0])->id, ((Target *)second->pdata[1])->id);
	ck_assert_str_ne(((Target *)second->pdata[0])->id, ((Target *)second->pdata[1])->id);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_unchecked_fixture(tests, build, NULL);
	tcase_add_loop_test(tests, frames_resolve, 0, 2 * G_N_ELEMENTS(resolutions));
	tcase_add_loop_test(tests, stacks_match_by_the_rule, 0, 2 * G_N_ELEMENTS(stacks));
	tcase_add_loop_test(tests, kinds_must_be_compatible, 0, G_N_ELEMENTS(kinds));
	tcase_add_loop_test(tests, unusable_reports_are_refused, 0, G_N_ELEMENTS(refusals));
	tcase_add_test(tests, a_site_that_cannot_be_placed_is_called_ambiguous);
	tcase_add_test(tests, ids_are_unique_and_outlast_a_rebuild);
}
