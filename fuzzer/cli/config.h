/* config.ini, checked and with its paths made absolute. docs/config.md describes each key. */
#pragma once

#include "errors.h"

#include <stdint.h>

typedef enum {
	EXECUTOR_AUTO,
	EXECUTOR_FORK,
	EXECUTOR_REWIND,
} ExecutorChoice;

/* Lists are NULL-terminated and never NULL. */
typedef struct {
	char *path;

	struct {
		char **command;	 /* split; the first word is an absolute path, and @@ is left as it is */
		char *source;	 /* default: the config's folder */
		double timeout;	 /* seconds; 0 is auto */
		uint64_t memory; /* bytes */
		char **env;
		char *cwd; /* default: the config's folder */
		char **libraries;
		char *user; /* or NULL */
	} program;

	struct {
		char **reports, **findings, **lines, **diffs;
		char **scan; /* analyser names, or the one word "auto"; empty for no scan */
		char **semgrep_rules;
	} targets;

	struct {
		char **seeds, **dictionaries;
		char *output;
		double time;	      /* seconds */
		double interval;      /* seconds; 0 is auto */
		uint64_t random_seed; /* drawn at random unless set */
		uint64_t max_length;  /* of an input, in bytes */
		ExecutorChoice executor;
		bool keep_going; /* after every target is triggered; for measuring speed */
	} campaign;

	struct {
		bool selective_coverage, early_termination, state_feedback, distance_feedback, target_scheduling,
			compare_solving, points_to;
	} techniques;
} Config;

/* `settings` are the section.key=value of --set, NULL-terminated or NULL. */
Config *config_load(const char *path, char *const *settings, GError **error);
/* The same for the `text` of a file that need not exist yet. */
Config *config_parse(const char *text, const char *path, char *const *settings, GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)
