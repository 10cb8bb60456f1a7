/* Which branches lead on to the targets that have not been reached, and which inputs they favour. */
#include "fixture.h"
#include "fuzzer/schedule/frontier.h"

#define VIA_OPTION1 "start first via1 guard passed"
#define VIA_OPTION2 "start second via2 guard passed"

static Fixture figure1;

static void build(void)
{
	figure1 = fixture_build("figure1.c", "-O0");
}

/* After inputs that went along `paths`, with a finding on the line that is marked `mark`. */
static Frontier *frontier_after(const char *const *paths, const char *mark)
{
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(GPtrArray) targets = targets_new();
	Frontier *frontier = frontier_new(figure1.graph);

	fixture_finding(&figure1, findings, "tool", mark);
	ck_assert(targets_add_findings(targets, figure1.graph, findings, NULL));
	for (; *paths; paths++)
		frontier_add_path(frontier, fixture_path(&figure1, *paths));
	frontier_update(frontier, targets);
	return frontier;
}

static double pull_on(const Frontier *frontier, const char *path)
{
	return frontier_pull(frontier, fixture_path(&figure1, path)).total;
}

static const struct {
	const char *path, *finding, *branch;
} ways[] = {
	{ VIA_OPTION2, "checks", "choice" },
	{ VIA_OPTION2, "first", "choice" },
	{ VIA_OPTION2, "second", NULL },
};

START_TEST(a_target_pulls_at_the_branch_before_it_until_it_is_reached)
{
	g_autoptr(Frontier) frontier = frontier_after((const char *[]){ ways[_i].path, NULL }, ways[_i].finding);
	Pull pull = frontier_pull(frontier, fixture_path(&figure1, ways[_i].path));

	ck_assert_int_eq(pull.total > 0, ways[_i].branch != NULL);
	if (ways[_i].branch) {
		ck_assert(frontier_holds(frontier, pull.branch));
		ck_assert_uint_eq(node_frame(figure1.graph, pull.branch).line, fixture_line(&figure1, ways[_i].branch));
	}
}
END_TEST

START_TEST(a_nearer_target_pulls_harder)
{
	g_autoptr(Frontier) near = frontier_after((const char *[]){ VIA_OPTION2, NULL }, "first");
	g_autoptr(Frontier) far = frontier_after((const char *[]){ VIA_OPTION2, NULL }, "checks");

	ck_assert_double_gt(pull_on(near, VIA_OPTION2), pull_on(far, VIA_OPTION2));
}
END_TEST

START_TEST(the_inputs_at_a_branch_share_its_pull)
{
	g_autoptr(Frontier) one = frontier_after((const char *[]){ VIA_OPTION2, NULL }, "first");
	g_autoptr(Frontier) two = frontier_after((const char *[]){ VIA_OPTION2, VIA_OPTION2, NULL }, "first");

	ck_assert_double_eq_tol(pull_on(one, VIA_OPTION2), 2 * pull_on(two, VIA_OPTION2), 1e-6);
	ck_assert_double_eq(pull_on(one, "guard passed"), 0);
}
END_TEST

START_TEST(a_branch_that_has_gone_both_ways_is_left)
{
	g_autoptr(Frontier) frontier = frontier_after((const char *[]){ VIA_OPTION1, VIA_OPTION2, NULL }, "checks");

	ck_assert_double_eq(pull_on(frontier, VIA_OPTION2), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_unchecked_fixture(tests, build, NULL);
	tcase_add_loop_test(tests, a_target_pulls_at_the_branch_before_it_until_it_is_reached, 0, G_N_ELEMENTS(ways));
	tcase_add_test(tests, a_nearer_target_pulls_harder);
	tcase_add_test(tests, the_inputs_at_a_branch_share_its_pull);
	tcase_add_test(tests, a_branch_that_has_gone_both_ways_is_left);
}
