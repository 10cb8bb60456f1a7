/* Subcommands. Each is one file here and one row in main.c. */
#pragma once

#include "fuzzer/campaign/load_plan.h"
#include "fuzzer/output/result.h"

#include <jansson.h>

enum {
	STATUS_OK = 0,
	STATUS_NOT_TRIGGERED = 1,
	STATUS_NOT_FIXED = 1,
	STATUS_ERROR = 2,
};

typedef enum {
	OPTION_JSON = 1 << 0,
	OPTION_SET = 1 << 1,
	OPTION_CHECK = 1 << 2,
	OPTION_PROGRAM = 1 << 3,
	OPTION_INIT = 1 << 4,
	OPTION_OUTPUT = 1 << 5,
	OPTION_BISECT = 1 << 6,
} OptionSet;

/* The command line, parsed. */
typedef struct {
	char **operands; /* NULL-terminated */
	gboolean json, check, force, bisect;
	char **settings; /* --set; may be NULL */
	char *program;
	char **reports, **findings; /* init's; may be NULL */
	char *seeds;
	char *output; /* merge's */
} Arguments;

typedef struct {
	const char *name;
	const char *operands; /* for the usage line */
	const char *summary;
	const char *example;
	unsigned min_operands, max_operands;
	OptionSet options;
	/* Returns the exit status, and sets `error` with STATUS_ERROR. */
	int (*run)(const Arguments *arguments, GError **error);
} Command;

extern const Command command_run, command_plan, command_replay, command_explain, command_trace, command_states,
	command_findings, command_scan, command_init, command_merge, command_doctor, command_verify, command_harness;

/* The config named by the first operand, with its targets resolved. It is an error if there is none to run. */
Plan *plan_to_run(const Arguments *arguments, GError **error);

/* Takes `config`. For a command that only reads the program, and so builds no variant of it. */
Plan *plan_to_show(Config *config, GError **error);

/* Starts the jobs, and returns only in the one that leads. */
Result *run_campaign(Plan *plan, double started, GError **error);

/* Prints a value on standard output and releases it. */
void print_json(json_t *value);
