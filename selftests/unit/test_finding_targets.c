/* Findings as targets: grouping, scores, flows, paths and matching. */
#include "fixture.h"

static Fixture fixture;

static void build(void)
{
	fixture = fixture_build("frames.c", "-O0 -fsanitize=address");
}

static GPtrArray *targets_of(const Findings *findings)
{
	GPtrArray *targets = targets_new();
	g_autoptr(GError) error = NULL;

	ck_assert_msg(targets_add_findings(targets, fixture.graph, findings, &error), "%s", error->message);
	return targets;
}

static const Target *target_at(const GPtrArray *targets, const char *mark)
{
	for (unsigned i = 0; i < targets->len; i++)
		if (((Target *)targets->pdata[i])->line == fixture_line(&fixture, mark))
			return targets->pdata[i];
	ck_abort_msg("no target is at @%s", mark);
}

START_TEST(blocks_take_the_consensus_of_their_function)
{
	g_autoptr(Findings) findings = findings_new();

	fixture_finding(&fixture, findings, "a", "twin2");
	fixture_finding(&fixture, findings, "a", "twin1");
	fixture_finding(&fixture, findings, "a", "direct");
	fixture_finding(&fixture, findings, "b", "hidden");
	fixture_finding(&fixture, findings, "c", "hidden");
	g_ptr_array_add(findings->tools, (void *)g_intern_string("silent"));

	g_autoptr(GPtrArray) targets = targets_of(findings);
	ck_assert_uint_eq(targets->len, 3);
	ck_assert_ptr_eq(targets->pdata[0], target_at(targets, "hidden"));
	ck_assert_double_eq(target_at(targets, "direct")->score, 0.75);
	ck_assert_uint_eq(target_at(targets, "direct")->tools->len, 1);
	ck_assert_double_eq(target_at(targets, "twin1")->score, 0.25);
	ck_assert_uint_eq(target_at(targets, "twin1")->findings->len, 2);
}
END_TEST

START_TEST(findings_out_of_reach_are_kept)
{
	g_autoptr(Findings) findings = findings_new();

	fixture_finding(&fixture, findings, "a", "twin1");
	fixture_finding(&fixture, findings, "a", "unused");
	fixture_finding(&fixture, findings, "a", "spin")->place.file = g_intern_string("other.c");
	fixture_finding(&fixture, findings, "a", "pong")->place.file = g_intern_string("tests/frames.c");
	fixture_finding(&fixture, findings, "b", "ping")->place.file = g_intern_string("checkout/frames.c");

	g_autoptr(GPtrArray) targets = targets_of(findings);
	ck_assert_int_eq(target_at(targets, "twin1")->standing, TARGET_REACHABLE);
	ck_assert_int_eq(target_at(targets, "ping")->standing, TARGET_REACHABLE);
	ck_assert_int_eq(target_at(targets, "unused")->standing, TARGET_NO_STATIC_PATH);
	ck_assert_int_eq(target_at(targets, "spin")->standing, TARGET_NOT_BUILT);
	ck_assert_int_eq(target_at(targets, "pong")->standing, TARGET_NOT_BUILT);
}
END_TEST

START_TEST(namesakes_in_many_folders_get_ids_of_their_own)
{
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
	const unsigned copies = 5000;

	fixture_finding(&fixture, findings, "a", "twin1")->place.file = g_intern_string("frames.c");
	for (unsigned i = 0; i < copies; i++) {
		g_autofree char *path = g_strdup_printf("copy%u/frames.c", i);

		fixture_finding(&fixture, findings, "a", "spin")->place.file = g_intern_string(path);
	}

	g_autoptr(GPtrArray) targets = targets_of(findings);
	ck_assert_uint_eq(targets->len, 1 + copies);
	for (unsigned i = 0; i < targets->len; i++) {
		const Target *target = targets->pdata[i];

		ck_assert_int_eq(target->standing, i ? TARGET_NOT_BUILT : TARGET_REACHABLE);
		ck_assert(g_hash_table_add(ids, target->id));
	}
}
END_TEST

START_TEST(it_is_an_error_if_nothing_is_built)
{
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(GPtrArray) targets = targets_new();
	g_autoptr(GError) error = NULL;

	fixture_finding(&fixture, findings, "a", "spin")->place.file = g_intern_string("/ci/other.c");
	ck_assert(!targets_add_findings(targets, fixture.graph, findings, &error));
	ck_assert(strstr(error->message, "/ci/other.c") && strstr(error->message, "frames.c"));
}
END_TEST

START_TEST(a_flow_becomes_ordered_states)
{
	g_autoptr(Findings) findings = findings_new();
	Finding *finding = fixture_finding(&fixture, findings, "a", "twin2");
	const char *flow[] = { "@allocate", "@release", "@twin1" };

	for (size_t i = 0; i < G_N_ELEMENTS(flow); i++) {
		Frame step = fixture_frame(&fixture, flow[i], 0);

		g_array_append_val(finding->flow, step);
	}

	g_autoptr(GPtrArray) targets = targets_of(findings);
	g_autoptr(GString) text = g_string_new(NULL);
	ARRAY_FOR_EACH(TargetState, state, target_at(targets, "twin2")->states)
		g_string_append_printf(text, "%s:%s ", state_role_name(state->role),
				       g_array_index(state->frames, TargetFrame, 0).function);
	ck_assert_str_eq(text->str, "step:main step:release fault:twins ");
}
END_TEST

static const struct {
	const char *mark;
	uint32_t kinds;
	const char *crash; /* a use after free */
	Match match;
} matches[] = {
	{ "twin1", 0, "twins@twin1", MATCH_FULL },
	{ "twin1", 0, "twins@twin2", MATCH_NONE },
	{ "twin1", 1 << FAULT_FPE, "twins@twin1", MATCH_NEAR },
	{ "direct", 0, "twins@twin1 < dispatch@direct", MATCH_FULL },
	{ "release", 1 << FAULT_USE_AFTER_FREE, "release@release | twins@twin1", MATCH_FULL },
};

START_TEST(a_crash_must_pass_the_place_and_agree_in_kind)
{
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(Report) crash = fixture_report(&fixture, FAULT_USE_AFTER_FREE, matches[_i].crash, 0);

	fixture_finding(&fixture, findings, "a", matches[_i].mark)->kinds = matches[_i].kinds;

	g_autoptr(GPtrArray) targets = targets_of(findings);
	ck_assert_int_eq(target_match(targets->pdata[0], crash), matches[_i].match);
}
END_TEST

START_TEST(a_line_with_no_code_stands_for_the_next)
{
	g_autoptr(Findings) findings = findings_new();

	fixture_finding(&fixture, findings, "line", "declaration")->source = FINDING_LINE;

	g_autoptr(GPtrArray) targets = targets_of(findings);
	const Target *target = target_at(targets, "declaration");
	ck_assert_str_eq(target->function, "dispatch");
	ck_assert_double_eq(target->score, 1);
	ck_assert_int_eq(target->standing, TARGET_REACHABLE);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_unchecked_fixture(tests, build, NULL);
	tcase_add_test(tests, blocks_take_the_consensus_of_their_function);
	tcase_add_test(tests, findings_out_of_reach_are_kept);
	tcase_add_test(tests, namesakes_in_many_folders_get_ids_of_their_own);
	tcase_add_test(tests, it_is_an_error_if_nothing_is_built);
	tcase_add_test(tests, a_flow_becomes_ordered_states);
	tcase_add_loop_test(tests, a_crash_must_pass_the_place_and_agree_in_kind, 0, G_N_ELEMENTS(matches));
	tcase_add_test(tests, a_line_with_no_code_stands_for_the_next);
}
