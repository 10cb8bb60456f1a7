/* Which runs each feedback keeps. */
#include "fuzzer/campaign/executors.h"
#include "rig.h"

#define BUCKET_STARTS " 1 2 3 4 8 16 32 128"

/* The numbers of `letter` after `start` with which a run is kept. */
static char *kept_counts(const char *start, char letter)
{
	g_autoptr(GString) input = g_string_new(start);
	GString *kept = g_string_new(NULL);

	rig_seed_text(start);
	for (unsigned count = 1; count <= 300; count++)
		if (rig_keeps(g_string_append_c(input, letter)->str))
			g_string_append_printf(kept, " %u", count);
	return g_string_free(kept, FALSE);
}

static const struct {
	char letter; /* of the far loop or the near one */
	bool is_selective, is_stalled, is_exploring;
	const char *kept;
} loops[] = {
	{ 'x', false, false, false, BUCKET_STARTS }, { 'x', true, false, false, " 1" },
	{ 'n', true, false, false, BUCKET_STARTS },  { 'x', true, true, false, BUCKET_STARTS },
	{ 'x', true, false, true, BUCKET_STARTS },
};

START_TEST(edges_keeps_each_bucket_but_far_from_the_targets_only_the_first)
{
	rig.config.techniques.selective_coverage = loops[_i].is_selective;
	rig_start(play_letters, ONLY(edges));
	rig.fuzzer->direction.is_stalled = loops[_i].is_stalled;
	rig.fuzzer->direction.is_exploring = loops[_i].is_exploring;
	fuzzer_refresh(rig.fuzzer);

	g_autofree char *kept = kept_counts("o", loops[_i].letter);
	ck_assert_str_eq(kept, loops[_i].kept);
}
END_TEST

START_TEST(edges_keeps_a_bucket_that_it_passed_over_once_the_campaign_stalls)
{
	rig_start(play_letters, ONLY(edges));
	rig_seed_text("x");
	ck_assert(!rig_keeps("xx"));
	rig.fuzzer->direction.is_stalled = true;
	fuzzer_refresh(rig.fuzzer);
	ck_assert(rig_keeps("xx"));
	ck_assert(!rig_keeps("x"));
}
END_TEST

START_TEST(edges_counts_each_counter_once)
{
	rig.config.techniques.selective_coverage = false;
	rig_start(play_letters, ONLY(edges));
	ck_assert_uint_eq(rig.fuzzer->edge_count, 0);
	rig_seed_text(".");

	uint32_t at_first = rig.fuzzer->edge_count;
	ck_assert_uint_gt(at_first, 0);
	ck_assert(rig_keeps("x"));
	ck_assert_uint_eq(rig.fuzzer->edge_count, at_first + 1);
	ck_assert(rig_keeps("xx"));
	ck_assert_uint_eq(rig.fuzzer->edge_count, at_first + 1);
}
END_TEST

START_TEST(target_state_keeps_each_step_further_into_the_stack)
{
	rig_start(play_letters, ONLY(target_state));
	ck_assert(!rig_keeps("fx"));
	ck_assert(rig_keeps("o"));
	ck_assert(!rig_keeps("on"));
	ck_assert(rig_keeps("oi"));
	ck_assert(!rig_keeps("o"));
	ck_assert(rig_keeps("oil"));
	ck_assert(!rig_keeps("oilf"));
}
END_TEST

START_TEST(with_target_state_runs_that_reach_a_goal_compete_only_with_each_other)
{
	rig_start(play_letters, ONLY(edges) | (_i ? ONLY(target_state) : 0));
	ck_assert(rig_keeps("f"));
	ck_assert(rig_keeps("oil"));
	ck_assert_int_eq(rig_keeps("oilf"), _i);
	ck_assert(!rig_keeps("oilf"));
}
END_TEST

START_TEST(arrival_keeps_only_the_first_run_with_the_whole_stack)
{
	rig_start(play_letters, ONLY(arrival));
	ck_assert(!rig_keeps("o"));
	ck_assert(!rig_keeps("oif"));
	ck_assert(rig_keeps("oil"));
	ck_assert(!rig_keeps("oilf"));
}
END_TEST

START_TEST(a_run_that_has_the_earlier_state_leads_one_that_skips_to_the_last)
{
	const char *stacks = "nest@recurses < main@starts_nesting | check@site < parse@checks < main@parses";
	const struct tracker_execution in_order = { .reached = { 1 }, .toward = { 1 }, .deepest = { 2, 1 } };
	const struct tracker_execution skipping = { .toward = { 1 }, .deepest = { 1, 3 } };
	g_autoptr(GPtrArray) targets = targets_new();
	g_autoptr(GError) error = NULL;

	targets_add_report(targets, model.graph, fixture_report(&model, FAULT_DOUBLE_FREE, stacks, 0), &error);
	g_assert_no_error(error);

	g_autoptr(Tracking) tracking = tracking_new(model.graph, targets, NULL, NULL);
	ck_assert(progress_from_tracker(tracking, 0, &skipping).has_last_state);
	ck_assert_double_gt(progress_from_tracker(tracking, 0, &in_order).closeness,
			    progress_from_tracker(tracking, 0, &skipping).closeness);
}
END_TEST

START_TEST(progress_is_news_again_only_when_other_targets_are_tracked)
{
	const bool is_active[] = { true };

	rig_start(play_letters, _i ? ONLY(arrival) : ONLY(target_state));
	ck_assert(rig_keeps("oil"));
	fuzzer_set_direction(rig.fuzzer, is_active, NULL);
	ck_assert(!rig_keeps("oil"));
	fuzzer_set_direction(rig.fuzzer, is_active, rig.tracking);
	ck_assert(rig_keeps("oil"));
}
END_TEST

START_TEST(stack_depth_keeps_deeper_stacks_until_the_target_is_triggered)
{
	rig.aims = AIM_NESTING;
	rig_start(play_letters, ONLY(stack_depth));

	Testcase *shallow = rig_seed_text("((");
	ck_assert_uint_gt(shallow->growth_held, 0);
	ck_assert(!rig_keeps("(f"));
	ck_assert(rig_keeps("(((("));
	ck_assert_uint_eq(shallow->growth_held, 0);
	ck_assert(!rig_keeps("(((("));
	rig.fuzzer->direction.triggered[0] = true;
	fuzzer_refresh(rig.fuzzer);
	ck_assert(!rig_keeps("(((((((((((((((("));
}
END_TEST

START_TEST(stack_depth_hooks_nothing_for_another_kind_of_fault)
{
	rig_start(play_letters, ONLY(stack_depth));
	ck_assert_uint_eq(rig.fuzzer->instrumentation.hooks->len, 0);
	ck_assert(!rig_keeps("(((("));
}
END_TEST

static void play_gaps(Play *play, Input input)
{
	play_equal(play, GATE_FAR, number_at(input, 1, 1), 'm');
	if (play_if(play, GATE_OUTER, true) && play_if(play, GATE_INNER, true))
		play_equal(play, GATE_LOCK, number_at(input, 0, 1), 'm');
}

START_TEST(value_profile_keeps_operands_that_come_nearer_before_the_site_only)
{
	rig_start(play_gaps, ONLY(value_profile));
	ck_assert(rig_keeps("AA"));
	ck_assert(!rig_keeps("!A"));
	ck_assert(!rig_keeps("Al"));
	ck_assert(rig_keeps("kA"));
	/* From above, it has a maximum of its own. */
	ck_assert(rig_keeps("zA"));
	ck_assert(!rig_keeps("aA"));
}
END_TEST

START_TEST(hooks_that_run_too_often_are_left_out_but_for_the_nearest)
{
	rig_start(play_gaps, ONLY(value_profile));

	GArray *wanted = rig.fuzzer->instrumentation.hooks;
	Executors executors = { .fuzzer = rig.fuzzer, .hooks = g_array_copy(wanted), .run_time = 1e-4 };
	const GArray *lent = executors.hooks;
	const double hot[] = { 1e6, 1e6, 1e6, 1 }, cold[] = { 9, 9, 9, 9 };

	g_array_set_size(wanted, G_N_ELEMENTS(hot));
	for (unsigned i = 0; i < wanted->len; i++)
		g_array_index(wanted, LiveHook, i) =
			(LiveHook){ g_array_index(wanted, LiveHook, 0).hook, USE_MAXIMISE, i };
	executors_choose_hooks(&executors, hot, 1);
	ck_assert_uint_eq(executors.hooks->len, 3);
	ck_assert_uint_eq(g_array_index(executors.hooks, LiveHook, 2).tag, 3);
	ck_assert(executors.has_other_hooks);
	executors_choose_hooks(&executors, cold, 1);
	ck_assert_ptr_eq(executors.hooks, lent);
	ck_assert_uint_eq(executors.hooks->len, 4);
	g_array_unref(executors.hooks);
}
END_TEST

static void play_forever(Play *play, Input input)
{
	play_letters(play, input);
	play_spend(play, INFINITY);
}

START_TEST(a_hang_is_news_again_once_timeouts_are_forgotten)
{
	rig_start(play_forever, EVERYTHING);
	ck_assert(!rig_keeps("f"));
	ck_assert(!rig_keeps("f."));
	ck_assert_uint_eq(rig.hangs, 1);
	fuzzer_forget_timeouts(rig.fuzzer);
	ck_assert(!rig_keeps("f"));
	ck_assert_uint_eq(rig.hangs, 2);
}
END_TEST

void add_tests(TCase *tests)
{
	rig_add_fixtures(tests);
	tcase_add_loop_test(tests, edges_keeps_each_bucket_but_far_from_the_targets_only_the_first, 0,
			    G_N_ELEMENTS(loops));
	tcase_add_test(tests, edges_keeps_a_bucket_that_it_passed_over_once_the_campaign_stalls);
	tcase_add_test(tests, edges_counts_each_counter_once);
	tcase_add_test(tests, target_state_keeps_each_step_further_into_the_stack);
	tcase_add_loop_test(tests, with_target_state_runs_that_reach_a_goal_compete_only_with_each_other, 0, 2);
	tcase_add_test(tests, arrival_keeps_only_the_first_run_with_the_whole_stack);
	tcase_add_test(tests, a_run_that_has_the_earlier_state_leads_one_that_skips_to_the_last);
	tcase_add_loop_test(tests, progress_is_news_again_only_when_other_targets_are_tracked, 0, 2);
	tcase_add_test(tests, stack_depth_keeps_deeper_stacks_until_the_target_is_triggered);
	tcase_add_test(tests, stack_depth_hooks_nothing_for_another_kind_of_fault);
	tcase_add_test(tests, value_profile_keeps_operands_that_come_nearer_before_the_site_only);
	tcase_add_test(tests, hooks_that_run_too_often_are_left_out_but_for_the_nearest);
	tcase_add_test(tests, a_hang_is_news_again_once_timeouts_are_forgotten);
}
