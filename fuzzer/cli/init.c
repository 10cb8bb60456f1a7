/* ebfuzz init: writes a config.ini, after checking that it loads. */
#include "command.h"
#include "fuzzer/config/config.h"
#include "fuzzer/config/quoting.h"
#include "shell.h"

#include <string.h>

#define CONFIG_NAME "config.ini"

static void append_targets(GString *text, const Arguments *arguments)
{
	g_string_append(text, "\n[targets]\n; Each may be repeated: report, findings, line = FILE:LINE, diff, scan.\n");
	for (char **path = arguments->reports; path && *path; path++)
		value_append_line(text, "report", *path);
	for (char **path = arguments->findings; path && *path; path++)
		value_append_line(text, "findings", *path);
	if (!arguments->reports && !arguments->findings)
		g_string_append(text, "; report = crash.txt\nscan = auto\n");
}

static char *config_text(const Arguments *arguments)
{
	GString *text = g_string_new("; Paths are relative to this file.\n\n[program]\n"
				     "; @@ is the input file. Without it: standard input, or a libFuzzer harness.\n"
				     "command =");

	for (char **word = arguments->operands; *word; word++)
		shell_append(text, *word);
	g_string_append_c(text, '\n');
	append_targets(text, arguments);
	g_string_append(text, "\n[campaign]\n; A few small, valid inputs make the search much faster.\n");
	if (arguments->seeds)
		value_append_line(text, "seeds", arguments->seeds);
	else
		g_string_append(text,
				"; Without seeds, ebfuzz looks for samples in the source tree.\n; seeds = seeds/\n");
	g_string_append(text, "output = out/\ntime = 10m\n");
	return g_string_free(text, FALSE);
}

/* What the command line can say and a config cannot hold. */
static bool check_words(char **words, bool are_files, GError **error)
{
	for (char **word = words; word && *word; word++) {
		if (strpbrk(*word, "\r\n") || !g_utf8_validate(*word, -1, NULL))
			return fail(error, "'%s' has a line break or is not UTF-8, so a config cannot hold it", *word);
		if (are_files && g_str_equal(*word, "-"))
			return fail(error,
				    "a config must name a file; save standard input to one, and give that for '-'");
	}
	return true;
}

/* Only notes, as the program may be rebuilt, and the files put right, before the campaign. */
static void note_obstacles(const Config *config)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(Program) program = program_find(config->program.command, config->program.cwd, NULL, NULL, &error);

	for (char **path = config->targets.reports; !error && *path; path++) {
		G_GNUC_UNUSED g_autoptr(GPtrArray) reports = reports_read(*path, program->executable, &error);
	}
	for (char **path = config->targets.findings; !error && *path; path++)
		findings_read(findings, *path, &error);
	if (error)
		note("a campaign will not start yet: %s", error->message);
}

static bool write_config(const Arguments *arguments, GError **error)
{
	if (!arguments->force && g_file_test(CONFIG_NAME, G_FILE_TEST_EXISTS))
		return fail(error, CONFIG_NAME " exists; add --force to replace it");
	if (!check_words(arguments->operands, false, error) || !check_words(arguments->reports, true, error) ||
	    !check_words(arguments->findings, true, error) ||
	    !check_words((char *[]){ arguments->seeds, NULL }, true, error))
		return false;

	g_autofree char *text = config_text(arguments);
	g_autoptr(Config) config = config_parse(text, CONFIG_NAME, NULL, error);
	if (!config) {
		g_prefix_error(error, "nothing was written: ");
		return false;
	}
	note_obstacles(config);
	return g_file_set_contents(CONFIG_NAME, text, -1, error);
}

static int run_init(const Arguments *arguments, GError **error)
{
	if (!write_config(arguments, error))
		return STATUS_ERROR;
	if (!arguments->reports && !arguments->findings)
		note("with no --report or --findings, the targets come from the installed analysers (scan = auto)");
	note("wrote " CONFIG_NAME "; next: sudo ebfuzz run " CONFIG_NAME);
	return STATUS_OK;
}

const Command command_init = {
	.name = "init",
	.operands = "-- COMMAND...",
	.summary = "Write a short config.ini",
	.example = "ebfuzz init --report crash.txt --seeds seeds/ -- ./parser @@",
	.min_operands = 1,
	.max_operands = G_MAXUINT,
	.options = OPTION_INIT,
	.run = run_init,
};
