#include "command.h"
#include "fuzzer/exec/sandbox/privileges.h"
#include "inherited.h"

#include <locale.h>
#include <stdio.h>

typedef struct {
	const Command *command;
	Needs needs;
} CommandRow;

static const CommandRow commands[] = {
	{ &command_init, NEEDS_NOTHING },
	{ &command_run, NEEDS_SANDBOXES },
	{ &command_plan, NEEDS_TO_READ_A_PROCESS },
	{ &command_replay, NEEDS_SANDBOXES },
	{ &command_explain, NEEDS_SANDBOXES },
	{ &command_verify, NEEDS_SANDBOXES },
	{ &command_trace, NEEDS_SANDBOXES },
	{ &command_states, NEEDS_NOTHING },
	{ &command_findings, NEEDS_NOTHING },
	{ &command_scan, NEEDS_TO_READ_A_PROCESS },
	{ &command_harness, NEEDS_NOTHING },
	{ &command_merge, NEEDS_NOTHING },
	{ &command_doctor, NEEDS_TO_TRY_THE_KERNEL },
};

static void print_usage(FILE *stream)
{
	fputs("ebfuzz turns a crash report or static-analysis findings into a small, verified input.\n\n", stream);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		fprintf(stream, "  ebfuzz %-8s %-14s %s\n", commands[i].command->name, commands[i].command->operands,
			commands[i].command->summary);
	fputs("\nExample:\n"
	      "  ebfuzz-cc -O1 -fsanitize=address parser.c -o parser\n"
	      "  ebfuzz init --report crash.txt -- ./parser @@\n"
	      "  sudo ebfuzz run config.ini\n"
	      "\n'ebfuzz COMMAND --help' shows a command's options, and 'ebfuzz --version' the version.\n"
	      "The manual starts at 'man ebfuzz'.\n",
	      stream);
}

static const CommandRow *find_command(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		if (g_str_equal(commands[i].command->name, name))
			return &commands[i];
	return NULL;
}

static void add_options(GOptionContext *context, OptionSet wanted, Arguments *arguments)
{
	const struct {
		OptionSet set;
		GOptionEntry entry;
	} options[] = {
		{ OPTION_JSON, { "json", 0, 0, G_OPTION_ARG_NONE, &arguments->json, "Print JSON", NULL } },
		{ OPTION_SET,
		  { "set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->settings, "Override a key of the config",
		    "SECTION.KEY=VALUE" } },
		{ OPTION_CHECK,
		  { "check", 0, 0, G_OPTION_ARG_NONE, &arguments->check,
		    "Exit 1 if a target was triggered, or with a base for a new crash", NULL } },
		{ OPTION_BISECT,
		  { "bisect", 0, 0, G_OPTION_ARG_NONE, &arguments->bisect, "Exit 125 on an error, for git bisect run",
		    NULL } },
		{ OPTION_PROGRAM,
		  { "program", 0, 0, G_OPTION_ARG_FILENAME, &arguments->program, "Symbolise addresses with this binary",
		    "FILE" } },
		{ OPTION_INIT,
		  { "report", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->reports, "A crash report", "FILE" } },
		{ OPTION_INIT,
		  { "findings", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->findings, "An analyser's output",
		    "FILE" } },
		{ OPTION_INIT, { "seeds", 0, 0, G_OPTION_ARG_FILENAME, &arguments->seeds, "Valid inputs", "FOLDER" } },
		{ OPTION_INIT, { "force", 0, 0, G_OPTION_ARG_NONE, &arguments->force, "Replace config.ini", NULL } },
		{ OPTION_OUTPUT,
		  { "output", 0, 0, G_OPTION_ARG_FILENAME, &arguments->output, "The folder to write", "DIR" } },
		{ wanted, { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->operands, NULL, NULL } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
		if (options[i].set & wanted)
			g_option_context_add_main_entries(context, (GOptionEntry[]){ options[i].entry, { 0 } }, NULL);
}

static void arguments_clear(Arguments *arguments)
{
	g_strfreev(arguments->operands);
	g_strfreev(arguments->settings);
	g_strfreev(arguments->reports);
	g_strfreev(arguments->findings);
	g_free(arguments->program);
	g_free(arguments->seeds);
	g_free(arguments->output);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

static int run_command(const CommandRow *entry, int argc, char **argv, GError **error)
{
	const Command *command = entry->command;
	g_autofree char *name = g_strconcat("ebfuzz ", command->name, NULL);
	g_autofree char *example = g_strconcat("Example:\n  ", command->example, "\n", NULL);
	g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
	g_auto(Arguments) arguments = { 0 };

	g_set_prgname(name);
	g_option_context_set_summary(context, command->summary);
	g_option_context_set_description(context, example);
	add_options(context, command->options, &arguments);
	if (!g_option_context_parse(context, &argc, &argv, error)) {
		g_prefix_error(error, "see '%s --help': ", name);
		return STATUS_ERROR;
	}

	unsigned count = arguments.operands ? g_strv_length(arguments.operands) : 0;
	if (count < command->min_operands || count > command->max_operands) {
		fail(error, "usage: %s %s, as in: %s", name, command->operands, command->example);
		return STATUS_ERROR;
	}
	return privileges_limit(entry->needs, error) ? command->run(&arguments, error) : STATUS_ERROR;
}

int main(int argc, char **argv)
{
	inherited_state_reset();
	setlocale(LC_CTYPE, "");
	if (argc < 2) {
		print_usage(stderr);
		return STATUS_ERROR;
	}
	if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h") || g_str_equal(argv[1], "help")) {
		print_usage(stdout);
		return STATUS_OK;
	}
	if (g_str_equal(argv[1], "--version")) {
		puts("ebfuzz " EBFUZZ_VERSION);
		return STATUS_OK;
	}

	const CommandRow *entry = find_command(argv[1]);
	if (!entry) {
		note("there is no command '%s'; 'ebfuzz --help' lists them", argv[1]);
		return STATUS_ERROR;
	}

	g_autoptr(GError) error = NULL;
	int status = run_command(entry, argc - 1, argv + 1, &error);
	if (fflush(stdout) != 0 && !error) {
		fail_errno(&error, "cannot write to standard output");
		status = STATUS_ERROR;
	}
	if (error)
		note("error: %s", error->message);
	return status;
}
