#include "fuzzer/config/config.h"
#include "unit.h"

#include <unistd.h>

/* Configs are read as if they lay in this folder, so they can name its files. */
#define FOLDER "selftests/unit"
#define PROGRAM "[program]\ncommand = /bin/sh\n"

static Config *parse(const char *text, char *const *settings)
{
	g_autoptr(GError) error = NULL;
	Config *config = config_parse(text, FOLDER "/config.ini", settings, &error);

	ck_assert_msg(config, "%s", error ? error->message : "");
	return config;
}

static void assert_list(char **list, const char *expected)
{
	g_autofree char *joined = g_strjoinv("|", list);

	ck_assert_str_eq(joined, expected);
}

static void assert_in_folder(const char *path, const char *name)
{
	g_autofree char *folder = realpath(FOLDER, NULL);
	g_autofree char *expected = g_canonicalize_filename(name, folder);

	ck_assert_pstr_eq(path, expected);
}

START_TEST(a_command_alone_gets_the_defaults)
{
	g_autoptr(Config) config = parse(PROGRAM, NULL);

	assert_in_folder(config->program.cwd, ".");
	assert_in_folder(config->campaign.output, "out");
	assert_list(config->campaign.seeds, "");
	ck_assert_double_eq(config->campaign.time, 600);
	ck_assert_double_eq(config->program.timeout, 0);
	ck_assert_uint_eq(config->program.memory, 2UL << 30);
	ck_assert(config->techniques.early_termination && !config->campaign.keep_going);
}
END_TEST

static const struct {
	const char *line, *arguments;
} commands[] = {
	{ "/bin/sh -x @@  ; a comment", "-x|@@" },
	{ "/bin/sh 'a ; b' \"c # d\" # a comment", "a ; b|c # d" },
	{ "/bin/sh a;b a#b a\\ b \\; '>' x=$y", "a;b|a#b|a b|;|>|x=$y" },
	{ "/bin/sh \"a \\\" ; b\" ; it's a comment", "a \" ; b" },
	{ "/bin/sh '' --last", "|--last" },
	{ "\"/bin/sh -x @@\"", "-x|@@" },
	{ "sh\xc2\xa0-x", "-x" },
};

START_TEST(commands_split_as_in_a_shell)
{
	g_autofree char *text = g_strconcat("[program]\ncommand = ", commands[_i].line, NULL);
	g_autoptr(Config) config = parse(text, NULL);

	ck_assert(g_str_has_suffix(config->program.command[0], "/bin/sh"));
	assert_list(config->program.command + 1, commands[_i].arguments);
}
END_TEST

START_TEST(a_long_line_is_never_cut)
{
	g_autofree char *word = g_strnfill(100000, 'x');
	g_autofree char *text = g_strconcat("[program]\ncommand = /bin/sh ", word, " end", NULL);
	g_autoptr(Config) config = parse(text, NULL);

	ck_assert(g_str_equal(config->program.command[1], word));
	ck_assert_pstr_eq(config->program.command[2], "end");
}
END_TEST

static const struct {
	const char *text;
	double seconds;
} times[] = {
	{ "90", 90 },	       { "250ms", 0.25 }, { "2.5 s", 2.5 },
	{ "10 Minutes", 600 }, { "1h30m", 5400 }, { "\"2d\"", 172800 },
};

START_TEST(times_take_units)
{
	g_autofree char *text = g_strconcat(PROGRAM "[campaign]\ntime = ", times[_i].text, NULL);
	g_autoptr(Config) config = parse(text, NULL);

	ck_assert_double_eq_tol(config->campaign.time, times[_i].seconds, 1e-9);
}
END_TEST

START_TEST(case_indentation_and_quotes_do_not_matter)
{
	g_autoptr(Config) config =
		parse("[ Program ] ; first\n  Command: /bin/sh\n  memory = 1.5 GB\n"
		      "  env = A=\"x ; y\" ; z\n  env = B = it's ; isn't\n"
		      "[TARGETS]\n\treport = 'unit.h'\n\treport = -\n\tscan = Clang, gcc\n\tscan = gcc\n"
		      "[techniques]\nstate-feedback = No\n[campaign]\nexecutor = Fork\njobs = 1\n",
		      NULL);

	ck_assert_uint_eq(config->program.memory, 3UL << 29);
	assert_list(config->program.env, "A=x ; y|B=it's");
	assert_in_folder(config->targets.reports[0], "unit.h");
	assert_list(config->targets.reports + 1, "-");
	assert_list(config->targets.scan, "clang|gcc");
	ck_assert(!config->techniques.state_feedback);
	ck_assert_int_eq(config->campaign.executor, EXECUTOR_FORK);
}
END_TEST

START_TEST(set_replaces_lists_but_adds_to_the_environment)
{
	char *settings[] = { "targets.line=b.c:2",
			     "targets.line=c.c:3",
			     "program.env=B=3 ; 4",
			     "campaign.seeds=",
			     "campaign.time=1s",
			     "campaign.jobs=1",
			     NULL };
	g_autoptr(Config) config = parse(PROGRAM "env = A=1\nenv = B=2\n[targets]\nline = a.c:1\n"
						 "[campaign]\nseeds = missing\ntime = 1h\njobs = 8\n",
					 settings);

	assert_list(config->targets.lines, "b.c:2|c.c:3");
	assert_list(config->program.env, "A=1|B=3 ; 4");
	assert_list(config->campaign.seeds, "");
	ck_assert_double_eq(config->campaign.time, 1);
}
END_TEST

START_TEST(a_path_is_found_in_either_unicode_spelling)
{
	g_autofree char *folder = g_dir_make_tmp("caf\xc3\xa9-XXXXXX", NULL);
	g_autofree char *decomposed = g_utf8_normalize(folder, -1, G_NORMALIZE_NFD);
	g_autofree char *text = g_strconcat(PROGRAM "cwd = ", decomposed, NULL);
	g_autoptr(Config) config = parse(text, NULL);

	rmdir(folder);
	ck_assert_str_eq(config->program.cwd, folder);
}
END_TEST

static const struct {
	const char *text;
	char *setting;
	const char *message; /* a glob */
} mistakes[] = {
	{ "", NULL, "*has no command*" },
	{ PROGRAM "\ntimout = 1s", NULL, "*config.ini:4: unknown key 'timout'*nearest is 'timeout'*" },
	{ PROGRAM "seeds = .", NULL, "*:3: *'seeds' in [campaign]" },
	{ PROGRAM "[target]\nreport = x", NULL, "*:4: *'report' in [targets]" },
	{ "command = /bin/sh", NULL, "*:1: *before any section*[program]" },
	{ "[program] command = /bin/sh", NULL, "*:1: cannot read*" },
	{ PROGRAM "  --more", NULL, "*:3: cannot read '--more'*" },
	{ PROGRAM "command = /bin/sh", NULL, "*:3: *already set at *:2*" },
	{ PROGRAM "timeout =", NULL, "*has no value*" },
	{ PROGRAM "timeout = 200", NULL, "*200ms or 200s" },
	{ PROGRAM "timeout = 1,5s", NULL, "*'1,5s' is not a time*" },
	{ PROGRAM "timeout = -1s", NULL, "*not a time*" },
	{ PROGRAM "memory = 2048", NULL, "*give the unit*" },
	{ PROGRAM "memory = 2X", NULL, "*not a size*" },
	{ PROGRAM "env = A", NULL, "*not NAME=value" },
	{ PROGRAM "cwd = unit.h", NULL, "*is a file*" },
	{ PROGRAM "[targets]\nreport = gone.txt", NULL, "*:4: report: cannot find */unit/gone.txt*" },
	{ PROGRAM "[service]\npid = 1", NULL, "*both a [program] command and a [service]*" },
	{ "[service]\npid = 1\npidfile = a", NULL, "*more than one of*" },
	{ "[service]\naddress = tcp://127.0.0.1:1", NULL, "*which process*" },
	{ "[service]\npid = 1\naddress = tcp://example.invalid:80", NULL, "*is a host name*" },
	{ "[service]\npid = 1\naddress = udp://127.0.0.1", NULL, "*has no port*" },
	{ "[service]\npid = 1\nsplit = \\q", NULL, "*not an escape*" },
	{ "[service]\npid = 1", "campaign.tracker=process", "*needs a program built with ebfuzz-cc*" },
	{ PROGRAM, "campaign.jobs=0", "*from 1 to*" },
	{ PROGRAM, "campaign.shard=3/2", "*not K/N*" },
	{ PROGRAM, "campaign.tracker=kernel", "*not auto, ebpf or process*" },
	{ PROGRAM, "campaign.time=1h30", "--set campaign.time=1h30: *not a time*" },
	{ PROGRAM, "campaign.random_seed=-1", "*not a whole number*" },
	{ PROGRAM, "techniques.points_to=maybe", "*neither on nor off" },
	{ PROGRAM, "targets.scan=auto,gcc", "*not both" },
	{ PROGRAM, "time=1.5s", "*expected section.key=value*" },
	{ PROGRAM, "program.command=./gone", "*cannot find */unit/gone*" },
	{ PROGRAM, "program.command=sh 'a", "*quote is not closed*" },
	{ PROGRAM, "program.command=sh < @@", "*no shell runs*'< @@'*" },
	{ PROGRAM, "program.command=sh 2>/dev/null", "*no shell runs*" },
	{ PROGRAM, "program.command=sh \xe2\x80\x93x", "*typographic*" },
	{ PROGRAM, "program.command=A=1 sh", "*env = NAME=value*" },
};

START_TEST(a_mistake_is_named)
{
	g_autoptr(GError) error = NULL;
	char *settings[] = { mistakes[_i].setting, NULL };

	ck_assert_ptr_null(config_parse(mistakes[_i].text, FOLDER "/config.ini", settings, &error));
	ck_assert_msg(g_pattern_match_simple(mistakes[_i].message, error->message), "%s", error->message);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_command_alone_gets_the_defaults);
	tcase_add_loop_test(tests, commands_split_as_in_a_shell, 0, G_N_ELEMENTS(commands));
	tcase_add_test(tests, a_long_line_is_never_cut);
	tcase_add_loop_test(tests, times_take_units, 0, G_N_ELEMENTS(times));
	tcase_add_test(tests, case_indentation_and_quotes_do_not_matter);
	tcase_add_test(tests, set_replaces_lists_but_adds_to_the_environment);
	tcase_add_test(tests, a_path_is_found_in_either_unicode_spelling);
	tcase_add_loop_test(tests, a_mistake_is_named, 0, G_N_ELEMENTS(mistakes));
}
