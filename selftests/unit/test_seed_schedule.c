#include "fuzzer/schedule/seed_schedule.h"
#include "unit.h"

#include <glib.h>

#define TURNS 6000
#define CLOSE 1e-9
#define GUIDED .uses_score = true, .uses_distance = true

/* Plays a campaign in which no seed is added. */
static void spend(Seed *seeds, size_t count, SeedPolicy policy)
{
	for (size_t i = 0; i < count; i++)
		seeds[i].slowness = MAX(seeds[i].slowness, 1);
	for (; policy.turn < TURNS; policy.turn++) {
		SeedTurn turn = seed_next(seeds, count, &policy);

		seeds[turn.index].spent += turn.seconds;
	}
}

START_TEST(annealing_follows_aflgo)
{
	ck_assert_double_eq_tol(annealing_temperature(0, 100), 1, CLOSE);
	ck_assert_double_eq_tol(annealing_temperature(25, 100), 1.0 / 20, CLOSE);
	ck_assert_double_eq_tol(annealing_temperature(600, 86400), 1.0 / 20, CLOSE);

	ck_assert_double_eq_tol(annealing_factor(0, 1), 1, CLOSE);
	ck_assert_double_eq_tol(annealing_factor(1, 1), 1, CLOSE);
	ck_assert_double_eq_tol(annealing_factor(0, 0), 32, CLOSE);
	ck_assert_double_eq_tol(annealing_factor(1, 0), 1.0 / 32, CLOSE);
}
END_TEST

static const struct {
	Seed first, second;
	SeedPolicy policy;
	bool first_gets_more; /* else they get the same */
} pairs[] = {
	{ { .score = 1 }, { .score = 0 }, { GUIDED }, true },
	{ { .score = 1, .leads = true }, { .score = 0 }, { .uses_distance = true }, false },
	{ { .distance = 1 }, { .distance = 9 }, { GUIDED }, true },
	{ { .distance = 1 }, { .distance = 9 }, { GUIDED, .temperature = 1 }, false },
	{ { .distance = 1 }, { .distance = 9 }, { .uses_score = true }, false },
	{ { .is_favoured = true }, { .is_favoured = false }, { GUIDED }, true },
	{ { .slowness = 1 }, { .slowness = 10 }, { GUIDED }, true },
};

START_TEST(time_goes_to_the_more_promising_seed)
{
	Seed seeds[] = { pairs[_i].first, pairs[_i].second };

	spend(seeds, G_N_ELEMENTS(seeds), pairs[_i].policy);
	ck_assert_double_gt(seeds[1].spent, 0);
	if (pairs[_i].first_gets_more)
		ck_assert_double_gt(seeds[0].spent, 2 * seeds[1].spent);
	else
		ck_assert_double_eq_tol(seeds[0].spent / seeds[1].spent, 1, 0.01);
}
END_TEST

START_TEST(a_seed_with_no_distance_goes_last)
{
	Seed seeds[] = { { .distance = -1 }, { .distance = 1 }, { .distance = 5 }, { .distance = 9 } };

	spend(seeds, G_N_ELEMENTS(seeds), (SeedPolicy){ GUIDED });
	ck_assert_double_lt(seeds[0].spent, seeds[2].spent);
	ck_assert_double_le(seeds[0].spent, seeds[3].spent * 1.05);
}
END_TEST

/* Of the time, when one leader stands among many seeds. */
static double leaders_share(bool is_wide)
{
	Seed seeds[500] = { { .score = 0.5, .leads = true } };
	double total = 0;

	spend(seeds, G_N_ELEMENTS(seeds), (SeedPolicy){ GUIDED, .is_wide = is_wide });
	for (size_t i = 0; i < G_N_ELEMENTS(seeds); i++) {
		ck_assert_double_gt(seeds[i].spent, 0);
		total += seeds[i].spent;
	}
	return seeds[0].spent / total;
}

START_TEST(a_leader_is_not_drowned_and_gives_way_in_a_stall)
{
	ck_assert_double_gt(leaders_share(true), 0.2);
	ck_assert_double_gt(leaders_share(false), leaders_share(true));
}
END_TEST

START_TEST(the_frontier_shares_half_of_the_time_by_pull)
{
	Seed seeds[500] = { { .pull = 0.4 }, { .pull = 0.1 } };
	double others = 0;

	spend(seeds, G_N_ELEMENTS(seeds), (SeedPolicy){ GUIDED });
	for (size_t i = 2; i < G_N_ELEMENTS(seeds); i++)
		others += seeds[i].spent;
	ck_assert_double_eq_tol(seeds[0].spent / seeds[1].spent, 4, 0.1);
	ck_assert_double_eq_tol((seeds[0].spent + seeds[1].spent) / others, 1, 0.01);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, annealing_follows_aflgo);
	tcase_add_loop_test(tests, time_goes_to_the_more_promising_seed, 0, G_N_ELEMENTS(pairs));
	tcase_add_test(tests, a_seed_with_no_distance_goes_last);
	tcase_add_test(tests, a_leader_is_not_drowned_and_gives_way_in_a_stall);
	tcase_add_test(tests, the_frontier_shares_half_of_the_time_by_pull);
}
