/* The state machine that the kernel runs. */
#include "tracker.h"
#include "unit.h"

#include <glib.h>

/* Frame pointers in words. A callee's is lower than its caller's. */
enum {
	INNER = 70,
	MIDDLE = 80,
	OUTER = 90,
	START = 100
};

/* Target 0 has two states, and target 1 has one. */
enum {
	FREE,
	USE,
	OTHER
};

static struct tracker_plan plan;
static struct tracker_execution execution;
static struct tracker_stack stacks[TRACKER_STATES];

static void start_run(void)
{
	plan = (struct tracker_plan){
		.states = { [FREE] = { 0, 0, 1, 0 }, [USE] = { 0, 1, 3, 0 }, [OTHER] = { 1, 0, 1, 0 } }, .must_lose = 1
	};
	execution = (struct tracker_execution){ .run = 1 };
	memset(stacks, 0, sizeof(stacks));
}

static bool fire(enum tracker_event_kind kind, unsigned state, unsigned step, unsigned frame, unsigned caller)
{
	return tracker_apply(&plan, &execution, &stacks[state], (struct tracker_event){ kind, state, step, 0 },
			     (struct tracker_frame){ frame, caller });
}

static void enter_use(unsigned steps)
{
	static const unsigned frames[] = { START, OUTER, MIDDLE, INNER };

	for (unsigned step = 0; step < MIN(steps, G_N_ELEMENTS(frames) - 1); step++)
		ck_assert(!fire(TRACKER_ENTER, USE, step, frames[step + 1], frames[step]));
}

START_TEST(states_count_only_in_order)
{
	enter_use(3);
	ck_assert_uint_eq(execution.deepest[USE], 3);
	ck_assert_uint_eq(execution.reached[0], 0);

	fire(TRACKER_ENTER, FREE, 0, OUTER, START);
	enter_use(2);
	ck_assert_uint_eq(execution.reached[0], 1);
	ck_assert_uint_eq(execution.toward[0], 2);

	enter_use(3);
	ck_assert_uint_eq(execution.reached[0], 2);
	ck_assert_uint_eq(execution.reached[1], 0);
}
END_TEST

START_TEST(a_step_counts_only_inside_the_one_before)
{
	fire(TRACKER_ENTER, USE, 1, MIDDLE, OUTER);
	ck_assert_uint_eq(execution.deepest[USE], 0);

	enter_use(1);
	fire(TRACKER_LEAVE, USE, 0, OUTER, START);
	fire(TRACKER_ENTER, USE, 1, MIDDLE, OUTER);
	ck_assert_uint_eq(execution.deepest[USE], 1);
}
END_TEST

START_TEST(a_probe_in_an_outer_frame_leaves_every_step_below_it)
{
	enter_use(3);
	fire(TRACKER_LEAVE, USE, 1, MIDDLE, OUTER);
	ck_assert_uint_eq(stacks[USE].depth, 1);

	enter_use(3);
	fire(TRACKER_LEAVE, USE, 0, START, START + 10);
	ck_assert_uint_eq(stacks[USE].depth, 0);
}
END_TEST

START_TEST(a_recursive_call_does_not_leave_its_callers_step)
{
	enter_use(1);
	fire(TRACKER_ENTER, USE, 0, MIDDLE, OUTER);
	fire(TRACKER_LEAVE, USE, 0, MIDDLE, OUTER);
	ck_assert_uint_eq(stacks[USE].depth, 1);
}
END_TEST

static const struct {
	unsigned entered, dead_end_depth, frame, caller;
	bool ends;
} dead_ends[] = {
	{ 0, 0, INNER, MIDDLE, true },	{ 1, 1, MIDDLE, OUTER, true },
	{ 2, 2, INNER, MIDDLE, true },	{ 0, 1, MIDDLE, OUTER, false }, /* under other callers */
	{ 1, 1, INNER, MIDDLE, false },					/* with an unknown frame between */
	{ 2, 1, INNER, MIDDLE, false },					/* deeper than it was worked out for */
	{ 3, 0, OUTER, START, false },					/* after the last state */
};

START_TEST(a_dead_end_holds_only_under_its_callers)
{
	enter_use(dead_ends[_i].entered);
	ck_assert_int_eq(
		fire(TRACKER_DEAD_END, USE, dead_ends[_i].dead_end_depth, dead_ends[_i].frame, dead_ends[_i].caller),
		dead_ends[_i].ends);
}
END_TEST

START_TEST(an_unknown_frame_between_outer_steps_disarms_a_dead_end)
{
	enter_use(1);
	fire(TRACKER_ENTER, USE, 1, MIDDLE, MIDDLE + 5);
	ck_assert_uint_eq(execution.deepest[USE], 2);
	ck_assert(!fire(TRACKER_DEAD_END, USE, 2, INNER, MIDDLE));
}
END_TEST

START_TEST(nothing_is_lost_before_the_snapshot_or_beside_another_task)
{
	execution = (struct tracker_execution){ .run = 0 };
	ck_assert(!fire(TRACKER_DEAD_END, USE, 0, OUTER, START));
	execution = (struct tracker_execution){ .run = 1, .spawned = 1 };
	ck_assert(!fire(TRACKER_DEAD_END, USE, 0, OUTER, START));
}
END_TEST

START_TEST(a_run_ends_only_when_every_target_is_lost)
{
	plan.must_lose = 3;
	ck_assert(!fire(TRACKER_DEAD_END, USE, 0, OUTER, START));
	ck_assert(fire(TRACKER_DEAD_END, OTHER, 0, OUTER, START));
	plan.must_lose = 0;
	ck_assert(!fire(TRACKER_DEAD_END, OTHER, 0, OUTER, START));
}
END_TEST

START_TEST(the_longest_state_can_be_reached_and_left)
{
	plan.states[OTHER].steps = TRACKER_STEPS;
	for (unsigned step = 0; step < TRACKER_STEPS; step++)
		fire(TRACKER_ENTER, OTHER, step, OUTER - step, OUTER - step + 1);
	ck_assert_uint_eq(execution.reached[1], 1);
	fire(TRACKER_LEAVE, OTHER, 0, OUTER, START);
	ck_assert_uint_eq(stacks[OTHER].depth, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, start_run, NULL);
	tcase_add_test(tests, states_count_only_in_order);
	tcase_add_test(tests, a_step_counts_only_inside_the_one_before);
	tcase_add_test(tests, a_probe_in_an_outer_frame_leaves_every_step_below_it);
	tcase_add_test(tests, a_recursive_call_does_not_leave_its_callers_step);
	tcase_add_loop_test(tests, a_dead_end_holds_only_under_its_callers, 0, G_N_ELEMENTS(dead_ends));
	tcase_add_test(tests, an_unknown_frame_between_outer_steps_disarms_a_dead_end);
	tcase_add_test(tests, nothing_is_lost_before_the_snapshot_or_beside_another_task);
	tcase_add_test(tests, a_run_ends_only_when_every_target_is_lost);
	tcase_add_test(tests, the_longest_state_can_be_reached_and_left);
}
