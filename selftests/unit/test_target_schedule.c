#include "fuzzer/schedule/target_schedule.h"
#include "unit.h"

#include <math.h>

#define MAX_TARGETS 16
#define RUNS_PER_INTERVAL 1000
/* Seconds: with a first interval of 1 s, no interval is this long. */
#define LONG_STEP 100

typedef struct {
	TargetSchedule *schedule;
	double now;
	uint64_t executions, hits[MAX_TARGETS];
} Campaign;

static void campaign_clear(Campaign *campaign)
{
	target_schedule_free(campaign->schedule);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Campaign, campaign_clear)

static Campaign start(const ScheduledTarget *targets, size_t count)
{
	return (Campaign){ .schedule = target_schedule_new(targets, count, 0, 1) };
}

static bool update(Campaign *campaign)
{
	return target_schedule_update(campaign->schedule, campaign->now, campaign->executions, campaign->hits);
}

static bool end_interval(Campaign *campaign)
{
	campaign->now += LONG_STEP;
	campaign->executions += RUNS_PER_INTERVAL;
	return update(campaign);
}

static bool is_active(const Campaign *campaign, size_t target)
{
	return target_schedule_active(campaign->schedule)[target];
}

static void assert_trace(Campaign *campaign, const char *expected)
{
	g_autoptr(GString) trace = g_string_new(NULL);

	while (trace->len < strlen(expected)) {
		bool before = is_active(campaign, 0);

		g_string_append_c(trace, before ? 'a' : 'p');
		bool changed = end_interval(campaign);
		ck_assert_int_eq(changed, is_active(campaign, 0) != before);
	}
	ck_assert_str_eq(trace->str, expected);
}

START_TEST(unreached_target_follows_the_papers_trace)
{
	g_auto(Campaign) campaign = start((ScheduledTarget[]){ { .score = 0.4 } }, 1);

	assert_trace(&campaign, "apappapppa");
}
END_TEST

START_TEST(a_hit_ends_exploration_at_once_and_shortens_the_pauses_again)
{
	g_auto(Campaign) campaign = start((ScheduledTarget[]){ { .score = 0.4 } }, 1);

	assert_trace(&campaign, "apappa");
	ck_assert(target_schedule_exploring(campaign.schedule));
	ck_assert(!update(&campaign));
	campaign.hits[0]++;
	ck_assert(update(&campaign));
	ck_assert(!target_schedule_exploring(campaign.schedule));
	assert_trace(&campaign, "aapappa");
}
END_TEST

START_TEST(thresholds_are_in_proportion_to_scores_and_hits_add_up)
{
	const ScheduledTarget targets[] = { { .score = 0.125 }, { .score = 0.375 }, { .score = 0.5 } };
	g_auto(Campaign) campaign = start(targets, G_N_ELEMENTS(targets));

	campaign.hits[_i] = targets[_i].score * RUNS_PER_INTERVAL - 1;
	end_interval(&campaign);
	ck_assert(is_active(&campaign, _i));
	campaign.hits[_i]++;
	end_interval(&campaign);
	ck_assert(!is_active(&campaign, _i));
	ck_assert_uint_eq(target_schedule_counts(campaign.schedule).finished, 1);
}
END_TEST

START_TEST(an_interval_without_runs_finishes_nothing)
{
	g_auto(Campaign) campaign = start((ScheduledTarget[]){ { .score = 1 } }, 1);

	campaign.now = LONG_STEP;
	update(&campaign);
	ck_assert_uint_eq(target_schedule_counts(campaign.schedule).paused, 1);
}
END_TEST

START_TEST(order_of_targets_does_not_matter)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	ScheduledTarget targets[MAX_TARGETS], shuffled[MAX_TARGETS];
	size_t place[MAX_TARGETS], stride = 2 * g_rand_int_range(random, 1, MAX_TARGETS / 2) + 1;

	for (size_t i = 0; i < MAX_TARGETS; i++) {
		place[i] = (i * stride + _i) % MAX_TARGETS;
		targets[i] = shuffled[place[i]] = (ScheduledTarget){ .score = g_rand_int_range(random, 1, 8) / 7.0 };
	}

	g_auto(Campaign) first = start(targets, MAX_TARGETS);
	g_auto(Campaign) second = start(shuffled, MAX_TARGETS);
	for (unsigned interval = 0; interval < 100; interval++) {
		for (size_t i = 0; i < MAX_TARGETS; i++)
			second.hits[place[i]] = first.hits[i] +=
				g_rand_boolean(random) * g_rand_int_range(random, 0, 100);
		ck_assert_int_eq(end_interval(&first), end_interval(&second));
		for (size_t i = 0; i < MAX_TARGETS; i++)
			ck_assert_int_eq(is_active(&first, i), is_active(&second, place[i]));
	}
}
END_TEST

static const struct {
	ScheduledTarget targets[3];
	bool reactivated[3];
} reactivations[] = {
	{ { { .score = 0.25 }, { .score = 0.5 }, { .score = 1 } }, { false, true, true } },
	{ { { .score = 0.4 }, { .score = 0.2 }, { .score = 0.4 } }, { true, false, true } },
	{ { { .score = 1, .is_report = true }, { .score = 0.2 }, { .score = 0.4 } }, { true, false, true } },
};

START_TEST(the_best_are_reactivated_with_their_hits_reset)
{
	g_auto(Campaign) campaign = start(reactivations[_i].targets, 3);

	for (size_t i = 0; i < 3; i++)
		campaign.hits[i] = RUNS_PER_INTERVAL;
	end_interval(&campaign);
	ck_assert_mem_eq(target_schedule_active(campaign.schedule), reactivations[_i].reactivated, 3);
	end_interval(&campaign);
	ck_assert_uint_eq(target_schedule_counts(campaign.schedule).finished, 1);
	ck_assert(!is_active(&campaign, 2));
}
END_TEST

START_TEST(a_report_stays_active_until_retired)
{
	g_auto(Campaign) campaign = start((ScheduledTarget[]){ { .score = 1, .is_report = true } }, 1);

	assert_trace(&campaign, "aaa");
	campaign.hits[0] = campaign.executions;
	assert_trace(&campaign, "aaa");
	target_schedule_retire(campaign.schedule, 0);
	ck_assert(update(&campaign));
	campaign.hits[0]++;
	assert_trace(&campaign, "pppp");
	ck_assert_uint_eq(target_schedule_counts(campaign.schedule).retired, 1);
}
END_TEST

static const double budgets[] = { 600, 3600, 48 * 3600 };

START_TEST(intervals_grow_as_in_the_paper_and_scale_to_the_budget)
{
	double scale = budgets[_i] / (48 * 3600), margin = scale / 10;
	g_auto(Campaign) campaign = { .schedule = target_schedule_new(&(ScheduledTarget){ 0 }, 1, budgets[_i], 0) };

	/* The trace of an unreached target changes at the end of each of its first three intervals. */
	for (unsigned i = 0; i < 3; i++) {
		double end = campaign.now + scale * (3600 + 150 * log2(1 + campaign.now / scale / 3600));

		campaign.now = end - margin;
		ck_assert(!update(&campaign));
		campaign.now = end + margin;
		ck_assert(update(&campaign));
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, unreached_target_follows_the_papers_trace);
	tcase_add_test(tests, a_hit_ends_exploration_at_once_and_shortens_the_pauses_again);
	tcase_add_loop_test(tests, thresholds_are_in_proportion_to_scores_and_hits_add_up, 0, 3);
	tcase_add_test(tests, an_interval_without_runs_finishes_nothing);
	tcase_add_loop_test(tests, order_of_targets_does_not_matter, 0, 10);
	tcase_add_loop_test(tests, the_best_are_reactivated_with_their_hits_reset, 0, G_N_ELEMENTS(reactivations));
	tcase_add_test(tests, a_report_stays_active_until_retired);
	tcase_add_loop_test(tests, intervals_grow_as_in_the_paper_and_scale_to_the_budget, 0, G_N_ELEMENTS(budgets));
}
