#include "fuzzer/output/result.h"
#include "static/targets/findings/formats.h"
#include "unit.h"

#include <glib/gstdio.h>

#define SAMPLES "selftests/data/findings/"

static const char *const samples[] = {
	SAMPLES "codeql-sarif.sarif",	      SAMPLES "flawfinder-sarif.sarif", SAMPLES "semgrep-sarif.sarif",
	SAMPLES "clang-analyzer-sarif.sarif", SAMPLES "infer-report.json",	SAMPLES "gcc-analyzer-text.txt",
};

static Findings *read_samples(void)
{
	Findings *findings = findings_new();

	for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
		ck_assert(findings_read(findings, samples[i], NULL));
	ck_assert(findings_add_line(findings, "100% größer/a b#.c:7", NULL));
	return findings;
}

/* The findings as one reproduced target, then a report that was not reached. */
static json_t *sarif_of(const Findings *findings)
{
	g_autoptr(GPtrArray) reports = reports_read("selftests/data/crash/asan-clang19-use-after-free.txt", NULL, NULL);
	g_autoptr(GPtrArray) tools = g_ptr_array_new();
	g_autoptr(GArray) states = g_array_new(false, false, sizeof(TargetState));
	Target flagged = {
		.id = "touch-1", .score = 0.5, .findings = findings->items, .tools = tools, .states = states
	};
	Target reported = {
		.id = "touch-2",
		.file = "/src/\xff.c",
		.line = 42,
		.score = 1,
		.report = reports->pdata[0],
		.tools = tools,
		.states = states,
	};
	TargetResult results[] = {
		{ .target = &flagged, .verdict = VERDICT_REPRODUCED, .hits = 9, .input = "reproducers/touch-1" },
		{ .target = &reported, .verdict = VERDICT_NOT_REACHED },
	};

	return sarif_from_results(results, G_N_ELEMENTS(results));
}

static char *write_sarif(const Findings *findings)
{
	g_autoptr(json_t) sarif = sarif_of(findings);
	char *path = NULL;

	g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
	ck_assert_int_eq(json_dump_file(sarif, path, 0), 0);
	return path;
}

static void assert_same_member(json_t *a, json_t *b, const char *key)
{
	ck_assert_msg(tree_get(a, key) == tree_get(b, key) || json_equal(tree_get(a, key), tree_get(b, key)),
		      "%s differs", key);
}

START_TEST(findings_keep_their_place_rule_flow_and_fingerprints)
{
	g_autoptr(Findings) before = read_samples();
	g_autoptr(Findings) after = findings_new();
	g_autofree char *path = write_sarif(before);

	ck_assert(findings_read(after, path, NULL));
	g_remove(path);
	ck_assert_uint_eq(after->items->len, before->items->len + 1);
	for (unsigned i = 0; i < before->items->len; i++) {
		const Finding *old = before->items->pdata[i], *new = after->items->pdata[i];

		ck_assert_str_eq(new->place.file, old->place.file);
		ck_assert_uint_eq(new->place.line, old->place.line);
		ck_assert_str_eq(new->tool, old->source == FINDING_ANALYSER ? old->tool : "ebfuzz");
		ck_assert_str_eq(new->rule, old->rule ?: "line");
		ck_assert_uint_eq(new->flow->len, old->flow->len);
		assert_same_member(new->sarif, old->sarif, "fingerprints");
		assert_same_member(new->sarif, old->sarif, "partialFingerprints");
		assert_same_member(new->sarif_rule, old->sarif_rule, "shortDescription");
	}
}
END_TEST

START_TEST(results_carry_their_verdicts)
{
	g_autoptr(Findings) findings = read_samples();
	g_autoptr(json_t) sarif = sarif_of(findings);
	json_t *finding = tree_get(sarif, "runs.0.results.0"), *report = tree_get(sarif, "runs.6.results.1");

	ck_assert_pstr_eq(tree_string(finding, "level"), "error");
	ck_assert_pstr_eq(tree_string(finding, "properties.verdict"), "reproduced");
	ck_assert_pstr_eq(tree_string(finding, "properties.input"), "reproducers/touch-1");
	ck_assert_pstr_eq(tree_string(report, "ruleId"), "heap-use-after-free");
	ck_assert_pstr_eq(tree_string(report, "properties.verdict"), "not-reached");
	ck_assert_uint_eq(json_array_size(tree_get(report, "stacks")), 3);
}
END_TEST

static bool succeeds(const char *const *argv, char **messages)
{
	int status;

	return g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, messages, &status,
			    NULL) &&
	       status == 0;
}

START_TEST(output_validates_against_the_schema)
{
	g_autoptr(Findings) findings = read_samples();
	g_autofree char *path = write_sarif(findings), *messages = NULL;
	bool valid = succeeds((const char *[]){ "python3", "-m", "jsonschema", "-i", path,
						"selftests/data/sarif/sarif-2.1.0-rtm.4.json", NULL },
			      &messages);

	g_remove(path);
	ck_assert_msg(valid, "%.2000s", messages);
}
END_TEST

void add_tests(TCase *tests)
{
	g_autofree char *messages = NULL;

	tcase_add_test(tests, findings_keep_their_place_rule_flow_and_fingerprints);
	tcase_add_test(tests, results_carry_their_verdicts);
	if (succeeds((const char *[]){ "python3", "-c", "import jsonschema", NULL }, &messages))
		tcase_add_test(tests, output_validates_against_the_schema);
	else
		g_print("ok 0 output_validates_against_the_schema # skip needs python3-jsonschema\n");
}
