/* How time is shared: among the stages, among all techniques, and with the work between rounds. */
#include "fuzzer/core/periodic.h"
#include "rig.h"

/* Bytes at the start of an input, which their checksum follows. */
#define SUMMED 36

/* These need what the fake executor cannot play, such as a fault's operands. The end-to-end tests give them work. */
#define UNPLAYED                                                                                      \
	(ONLY(messages) | ONLY(rejoin) | ONLY(forcing) | ONLY(early_solving) | ONLY(format_strings) | \
	 ONLY(fault_solving) | ONLY(records) | ONLY(hints) | ONLY(grafting))

/* The word "packed" as a zlib stream. */
#define PACKED "\x78\x9c\x2b\x48\x4c\xce\x4e\x4d\x01\x00\x08\x86\x02\x69"

/* A program that has work for every other technique. */
static void play_everything(Play *play, Input input)
{
	Input head = { input.bytes, MIN(input.length, 64) };

	if (play_if(play, GATE_FAR, digest_of(head, 0, 64) == digest_of(input_of_text("#slow#path#"), 0, 64)))
		play_spend(play, 0.1 + 2 * fake.run_time);
	play_repeat(play, GATE_NESTS, count_of(head, '('));
	play_equal(play, GATE_SUM, number_at(head, SUMMED, 4), digest_of(head, 0, SUMMED));
	play_equal(play, GATE_OUTER, digest_of(head, 6, 1), 1);
}

static size_t make_dot(uint8_t *mutant, G_GNUC_UNUSED uint64_t seed)
{
	*mutant = '.';
	return 1;
}

static void start_everything(size_t seed_length)
{
	const Input text = input_of_text("alpha 12 (((((((( bravo ............");
	uint32_t sum = digest_of(text, 0, SUMMED);
	g_autofree uint8_t *seed = memset(g_malloc(seed_length), '.', seed_length);

	memcpy(mempcpy(seed, text.bytes, SUMMED), &sum, sizeof(sum));
	rig.aims = AIM_SITE | AIM_NESTING;
	rig.config.campaign.max_length = 2 * seed_length + 1;
	rig.drops_finds = true;
	fake.mutator = make_dot;
	rig_start(play_everything, EVERYTHING);
	rig_mutant((Input){ seed, seed_length });
	rig_seed((Input){ (const uint8_t *)PACKED, sizeof(PACKED) - 1 });
	rig.fuzzer->usual_timeout += fake.run_time;
	ck_assert(rig_times_out("#slow#path#"));
}

/* Only runs take time, and a feedback makes none. */
static bool has_worked(TechniqueId id)
{
	return id < STAGE_COUNT ? rig.fuzzer->counts[id].seconds > 0 : rig.fuzzer->counts[id].executions > 0;
}

/* The first technique that has done nothing and is not in `excused`, or TECHNIQUE_COUNT. */
static TechniqueId first_idle(TechniqueSet excused)
{
	TechniqueId id = 0;

	while (id < TECHNIQUE_COUNT && (has_worked(id) || (excused | UNPLAYED) >> id & 1))
		id++;
	return id;
}

static void assert_all_get_to_work(TechniqueSet excused)
{
	for (unsigned i = 0; i < RIG_PATIENCE / 20 && first_idle(excused) < TECHNIQUE_COUNT; i++)
		rig_rounds(1);
	ck_assert_msg(first_idle(excused) == TECHNIQUE_COUNT, "%s never ran", technique_name(first_idle(excused)));
}

static const struct {
	double run_time;
	size_t seed_length;
} burdens[] = { { 200e-6, 64 }, { 0.3, 64 }, { 0.002, 5 << 20 }, { 0.3, 1 << 20 } };

START_TEST(a_slow_program_and_a_large_seed_get_every_technique)
{
	fake.run_time = burdens[_i].run_time;
	start_everything(burdens[_i].seed_length);
	assert_all_get_to_work(0);
}
END_TEST

/* The techniques that work on what another one provides. */
static const TechniqueSet dependants[TECHNIQUE_COUNT] = {
	[TECHNIQUE_byte_mask] = ONLY(sweep),
	[TECHNIQUE_edges] = ONLY(slow_runs),
	[TECHNIQUE_stack_depth] = ONLY(recursion),
	[TECHNIQUE_obstacles] = ONLY(obstacle_cmplog) | ONLY(numeric) | ONLY(byte_mask) | ONLY(sweep),
};

START_TEST(a_technique_that_is_off_counts_nothing_and_the_others_still_work)
{
	rig.config.techniques.is_on[_i] = false;
	start_everything(64);
	assert_all_get_to_work((TechniqueSet)1 << _i | dependants[_i]);
	rig_rounds(50);
	ck_assert_uint_eq(rig.fuzzer->counts[_i].executions, 0);
	ck_assert_uint_eq(rig.fuzzer->counts[_i].finds, 0);
	ck_assert_double_eq(rig.fuzzer->counts[_i].seconds, 0);
}
END_TEST

START_TEST(the_stages_account_for_every_run_and_find)
{
	uint64_t runs = 0, finds = 0;

	start_everything(64);
	rig.drops_finds = false;

	RunCounts before = rig.fuzzer->runner->counts;
	rig_rounds(500);
	for (TechniqueId id = 0; id < STAGE_COUNT; id++) {
		runs += rig.fuzzer->counts[id].executions;
		finds += rig.fuzzer->counts[id].finds;
	}
	ck_assert_uint_gt(finds, 0);
	ck_assert_uint_eq(runs, rig.fuzzer->runner->counts.runs - before.runs);
	ck_assert_uint_eq(finds, rig.fuzzer->runner->counts.kept - before.kept);
}
END_TEST

/* The seconds of stage 0 for each of stage 1. A `finder` of STAGE_COUNT stands for none. */
static double ratio_of_seconds(double first_share, unsigned finder)
{
	const bool wants[STAGE_COUNT] = { true, true };
	StageBudget budget = { 0 };
	double seconds[2] = { 0 };

	stage_budget_open(&budget, 0, first_share, 0.1, false);
	stage_budget_open(&budget, 1, 1, 0.1, false);
	for (unsigned i = 0; i < 20000; i++) {
		unsigned stage = stage_budget_choose(&budget, wants);

		seconds[stage] += 0.01;
		stage_budget_charge(&budget, wants, stage, 0.01, stage == finder);
	}
	return seconds[0] / seconds[1];
}

START_TEST(without_finds_the_stages_get_their_shares)
{
	ck_assert_double_eq_tol(ratio_of_seconds(1, STAGE_COUNT), 1, 0.05);
	ck_assert_double_eq_tol(ratio_of_seconds(3, STAGE_COUNT), 3, 0.15);
}
END_TEST

START_TEST(time_goes_to_the_stage_that_finds_and_the_other_keeps_some)
{
	double ratio = _i == 0 ? ratio_of_seconds(1, 0) : 1 / ratio_of_seconds(1, 1);

	ck_assert_double_gt(ratio, 1.5);
	ck_assert_double_lt(ratio, 100);
}
END_TEST

START_TEST(a_stage_with_no_time_left_gets_the_rounds_that_no_other_wants)
{
	bool wants[STAGE_COUNT] = { false };
	StageBudget budget = { 0 };

	stage_budget_open(&budget, 0, 1, 0.1, false);
	stage_budget_open(&budget, 1, 1, 0.1, false);
	ck_assert_uint_eq(stage_budget_choose(&budget, wants), STAGE_COUNT);
	wants[0] = wants[1] = true;
	stage_budget_charge(&budget, wants, 0, 10, 0);
	ck_assert_uint_eq(stage_budget_choose(&budget, wants), 1);
	wants[1] = false;
	ck_assert_uint_eq(stage_budget_choose(&budget, wants), 0);
}
END_TEST

typedef struct {
	double seconds; /* that each call takes */
	unsigned calls;
} Chore;

static bool do_chore(void *context, G_GNUC_UNUSED GError **error)
{
	Chore *chore = context;

	chore->calls++;
	fake.now += chore->seconds;
	return true;
}

static double long_gap(G_GNUC_UNUSED const void *context)
{
	return 10;
}

static const struct {
	PeriodicTask task;
	double seconds;
	unsigned calls; /* in 100 s */
} chores[] = {
	{ { do_chore, 1, 0.1, NULL }, 0, 100 },
	{ { do_chore, 1, 0.1, NULL }, 0.5, 20 },
	{ { do_chore, 1, 0.1, long_gap }, 0, 10 },
};

START_TEST(a_periodic_task_keeps_to_its_gap_and_its_share)
{
	Chore chore = { chores[_i].seconds, 0 };
	Throttle throttle = { 0 };

	ck_assert(throttle_is_due(&throttle));
	while (fake.now < 100) {
		ck_assert(periodic_run(&chores[_i].task, &throttle, 1, &chore, NULL));
		ck_assert(!throttle_is_due(&throttle));
		fake.now += 1.0 / 64;
	}
	ck_assert_uint_eq(chore.calls, chores[_i].calls);
	ck_assert_double_eq_tol(throttle.spent, chore.calls * chore.seconds, 1e-3);
}
END_TEST

static bool fail_chore(G_GNUC_UNUSED void *context, GError **error)
{
	/* The brackets keep out Check's macro of the same name. */
	return (fail)(error, "the disk is full");
}

START_TEST(a_periodic_task_that_fails_stops_the_later_ones)
{
	const PeriodicTask tasks[] = { { do_chore, 1, 1, NULL }, { fail_chore, 1, 1, NULL }, { do_chore, 1, 1, NULL } };
	Throttle throttles[G_N_ELEMENTS(tasks)] = { 0 };
	g_autoptr(GError) error = NULL;
	Chore chore = { 0, 0 };

	ck_assert(!periodic_run(tasks, throttles, G_N_ELEMENTS(tasks), &chore, &error));
	ck_assert_str_eq(error->message, "the disk is full");
	ck_assert_uint_eq(chore.calls, 1);
}
END_TEST

void add_tests(TCase *tests)
{
	rig_add_fixtures(tests);
	tcase_add_loop_test(tests, a_slow_program_and_a_large_seed_get_every_technique, 0, G_N_ELEMENTS(burdens));
	tcase_add_loop_test(tests, a_technique_that_is_off_counts_nothing_and_the_others_still_work, 0,
			    TECHNIQUE_COUNT);
	tcase_add_test(tests, the_stages_account_for_every_run_and_find);
	tcase_add_test(tests, without_finds_the_stages_get_their_shares);
	tcase_add_loop_test(tests, time_goes_to_the_stage_that_finds_and_the_other_keeps_some, 0, 2);
	tcase_add_test(tests, a_stage_with_no_time_left_gets_the_rounds_that_no_other_wants);
	tcase_add_loop_test(tests, a_periodic_task_keeps_to_its_gap_and_its_share, 0, G_N_ELEMENTS(chores));
	tcase_add_test(tests, a_periodic_task_that_fails_stops_the_later_ones);
}
