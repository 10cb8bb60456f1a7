/* The running of analysers, with shell scripts in their place. scan.bats runs the real ones. */
#include "analysers.h"
#include "unit.h"

#include <glib/gstdio.h>

/* Counts its runs, fails on bad.c, and otherwise warns about a header. */
#define FAKE_GCC                                                           \
	"echo \"$*\" >>$ROOT/runs; case \"$*\" in *bad.c) exit 1;; esac\n" \
	"echo 'inc/a.h:3:1: warning: oops [-Wanalyzer-double-free]'; echo 'a.c:1:1: warning: dull [-Wunused]'"

static char *root;
static Findings *findings;
static GError *error;

static void write_file(const char *path, const char *text)
{
	g_autofree char *folder = g_path_get_dirname(path);

	g_mkdir_with_parents(folder, 0700);
	ck_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0700, NULL));
}

static void install(const char *name, const char *body)
{
	g_autofree char *path = g_build_filename("bin", name, NULL);
	g_autofree char *script = g_strconcat("#!/bin/sh\nPATH=/usr/bin:/bin\n", body, "\n", NULL);

	write_file(path, script);
}

static void set_up(void)
{
	g_autofree char *samples = g_canonicalize_filename("selftests/data/findings", NULL);

	root = g_dir_make_tmp(NULL, NULL);
	ck_assert_int_eq(g_chdir(root), 0);

	g_autofree char *bin = g_build_filename(root, "bin", NULL);
	g_setenv("PATH", bin, TRUE);
	g_setenv("SAMPLES", samples, TRUE);
	g_setenv("ROOT", root, TRUE);
	g_setenv("HOME", root, TRUE);
	g_setenv("XDG_CACHE_HOME", root, TRUE);
	g_unsetenv("SUDO_UID");
	write_file("src/a.c", "#include <a.h>\n");
	write_file("src/b.c", "");
	write_file("src/bad.c", "");
	write_file("src/inc/a.h", "");
	install("gcc", FAKE_GCC);
}

static void tear_down(void)
{
	g_spawn_sync("/", (char *[]){ "/bin/rm", "-r", root, NULL }, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL);
	findings_free(findings);
	g_clear_error(&error);
}

/* The files were built in a folder that has since moved to src. */
static bool scan(const char *names, const char *files, double time_limit)
{
	g_auto(GStrv) name_list = g_strsplit(names, " ", -1);
	g_auto(GStrv) file_list = g_strsplit(files, " ", -1);
	g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *source = g_build_filename(root, "src", NULL);
	char *arguments[] = { "-I", "inc", "-DX=a b", "-march=x86-64-v2", NULL };

	for (char **file = file_list; *file; file++)
		g_ptr_array_add(commands, g_memdup2(&(CompileCommand){ "/gone/build", *file, arguments },
						    sizeof(CompileCommand)));
	findings_free(findings);
	findings = findings_new();
	return analysers_run(
		findings,
		&(AnalyserRequest){
			.names = name_list, .source = source, .commands = commands, .time_limit = time_limit },
		&error);
}

static unsigned count_runs(const char *word)
{
	g_autofree char *text = NULL;

	ck_assert(g_file_get_contents("runs", &text, NULL, NULL));
	g_auto(GStrv) pieces = g_strsplit(text, word, -1);
	return g_strv_length(pieces) - 1;
}

static void assert_first_finding_in(const char *file)
{
	g_autofree char *path = g_build_filename(root, "src", file, NULL);

	ck_assert_str_eq(((Finding *)findings->items->pdata[0])->place.file, path);
}

START_TEST(moved_sources_are_scanned_and_a_headers_finding_counts_once)
{
	g_autofree char *flags = g_strdup_printf("-I%s/src/inc -DX=a b -march=x86-64-v2 -x c", root);

	ck_assert(scan("auto", "a.c b.c", 0));
	ck_assert_uint_eq(count_runs(flags), 2);
	ck_assert_uint_eq(findings->items->len, 1);
	assert_first_finding_in("inc/a.h");
}
END_TEST

START_TEST(only_units_that_changed_are_scanned_again)
{
	ck_assert(scan("gcc", "a.c b.c", 0));
	ck_assert(scan("gcc", "b.c a.c", 0));
	ck_assert_uint_eq(findings->items->len, 1);
	ck_assert_uint_eq(count_runs("\n"), 2);
	write_file("src/inc/a.h", "int x;");
	ck_assert(scan("gcc", "a.c b.c", 0));
	ck_assert_uint_eq(count_runs("/a.c"), 2);
	ck_assert_uint_eq(count_runs("/b.c"), 1);
}
END_TEST

static const char *const failures[] = {
	"exit 3",
	"kill -9 $$",
	"true",
	"mkdir results; head -c 300 $SAMPLES/infer-report.json >results/report.json",
	"mkdir results; cp $SAMPLES/infer-report.json results/report.json; exit 1",
};

START_TEST(a_tool_that_fails_leaves_the_consensus)
{
	install("infer", failures[_i]);
	ck_assert(scan("infer gcc svf", "a.c", 0));
	ck_assert_uint_eq(findings->tools->len, 1);
	ck_assert_str_eq(findings->tools->pdata[0], "gcc");
	ck_assert(!scan("infer", "a.c", 0));
}
END_TEST

START_TEST(a_tool_that_fails_on_one_file_leaves_the_consensus_for_it)
{
	g_autofree char *bad = g_build_filename(root, "src/bad.c", NULL);

	install("infer", "mkdir results; echo [] >results/report.json");
	ck_assert(scan("auto", "a.c bad.c", 0));
	ck_assert_uint_eq(findings_tool_count(findings, findings->items->pdata[0]), 2);
	ck_assert_uint_eq(findings_tool_count(findings, &(Finding){ .place.file = g_intern_string(bad) }), 1);
}
END_TEST

START_TEST(the_time_limit_ends_a_tool_and_its_children)
{
	install("infer", "(sleep 0.6; touch $ROOT/survived) & sleep 100");
	ck_assert(!scan("infer", "a.c", 0.1));
	g_usleep(G_USEC_PER_SEC);
	ck_assert(!g_file_test("survived", G_FILE_TEST_EXISTS));
}
END_TEST

START_TEST(a_job_that_was_too_slow_is_not_waited_for_again)
{
	install("infer", "echo >>$ROOT/runs; sleep 100");
	ck_assert(!scan("infer", "a.c", 0.5));
	g_clear_error(&error);
	ck_assert(!scan("infer", "a.c", 0.5));
	ck_assert_uint_eq(count_runs("\n"), 1);
}
END_TEST

START_TEST(infer_gets_a_compilation_database)
{
	install("infer", "cp compile_commands.json $ROOT/runs; mkdir results; cp $SAMPLES/infer-report.json "
			 "results/report.json");
	ck_assert(scan("infer", "a.c b.c", 0));
	ck_assert_uint_eq(count_runs("\"-DX=a b\""), 2);
	assert_first_finding_in("main.c");
}
END_TEST

START_TEST(codeql_gets_a_build_to_watch)
{
	install("clang", "printf '<%s>' \"$@\" >>$ROOT/runs");
	install("codeql", "for word; do case $word in\n"
			  "--command=*) ${word#*=};; --output=*) cp $SAMPLES/codeql-sarif.sarif ${word#*=};;\n"
			  "esac; done");
	ck_assert(scan("codeql", "a.c b.c", 0));
	ck_assert_uint_eq(count_runs("<-DX=a b>"), 2);
	assert_first_finding_in("store/util.c");
}
END_TEST

static const struct {
	const char *names, *files, *message;
} mistakes[] = {
	{ "gcc coverity", "a.c", "no analyser 'coverity'" },
	{ "codeql", "a.c", "is installed" },
	{ "gcc", "lost.c", "set [program] source" },
	{ "gcc", "bad.c", "no analyser ran to the end" },
};

START_TEST(a_scan_that_cannot_work_says_why)
{
	ck_assert(!scan(mistakes[_i].names, mistakes[_i].files, 0));
	ck_assert_msg(strstr(error->message, mistakes[_i].message), "%s", error->message);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, moved_sources_are_scanned_and_a_headers_finding_counts_once);
	tcase_add_test(tests, only_units_that_changed_are_scanned_again);
	tcase_add_loop_test(tests, a_tool_that_fails_leaves_the_consensus, 0, G_N_ELEMENTS(failures));
	tcase_add_test(tests, a_tool_that_fails_on_one_file_leaves_the_consensus_for_it);
	tcase_add_test(tests, the_time_limit_ends_a_tool_and_its_children);
	tcase_add_test(tests, a_job_that_was_too_slow_is_not_waited_for_again);
	tcase_add_test(tests, infer_gets_a_compilation_database);
	tcase_add_test(tests, codeql_gets_a_build_to_watch);
	tcase_add_loop_test(tests, a_scan_that_cannot_work_says_why, 0, G_N_ELEMENTS(mistakes));
}
