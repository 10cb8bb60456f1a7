/* Subcommands. Each is one file here and one row in main.c. */
#pragma once

#include "errors.h"

#include <jansson.h>

enum {
	STATUS_OK = 0,
	STATUS_NOT_TRIGGERED = 1,
	STATUS_ERROR = 2,
};

typedef enum {
	OPTION_JSON = 1 << 0,
	OPTION_SET = 1 << 1,
	OPTION_CHECK = 1 << 2,
	OPTION_PROGRAM = 1 << 3,
	OPTION_INIT = 1 << 4,
} OptionSet;

/* The command line, parsed. */
typedef struct {
	char **operands; /* NULL-terminated */
	gboolean json, check, force;
	char **settings; /* --set; may be NULL */
	char *program;
	char **reports, **findings; /* init's; may be NULL */
	char *seeds;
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

extern const Command command_run __attribute__((weak)), command_plan __attribute__((weak)),
	command_replay __attribute__((weak)), command_states __attribute__((weak)),
	command_findings __attribute__((weak)), command_scan __attribute__((weak)), command_init __attribute__((weak));

/* Prints a value on standard output and releases it. */
void print_json(json_t *value);
