/* config.ini, checked and with its paths made absolute. docs/config.md describes each key. */
#pragma once

#include "address.h"
#include "errors.h"
#include "framing.h"
#include "techniques.h"

#include <stdint.h>

typedef enum {
	EXECUTOR_AUTO,
	EXECUTOR_FORK,
	EXECUTOR_REWIND,
} ExecutorChoice;

typedef enum {
	TRACKER_AUTO,
	TRACKER_EBPF,
	TRACKER_PROCESS,
} TrackerChoice;

typedef enum {
	SANDBOX_AUTO,
	SANDBOX_NAMESPACES,
	SANDBOX_LIGHT,
} SandboxChoice;

typedef enum {
	URETPROBES_AUTO, /* for a command, and not for a service */
	URETPROBES_ON,
	URETPROBES_OFF,
} UretprobeChoice;

/* Which of a service's workers may be ended. Each choice includes the one before it. */
typedef enum {
	KILL_NEVER,
	KILL_WORKERS, /* that hang */
	KILL_LOST,
} KillChoice;

/* The two words that may stand among the paths in campaign.seeds. */
#define SEEDS_AUTO "auto"
#define SEEDS_NONE "none"

/* Lists are NULL-terminated and never NULL. */
typedef struct {
	char *path;

	struct {
		char **command;	     /* split; the first word is an absolute path, and @@ is left as it is */
		char *source;	     /* default: the config's folder */
		double timeout;	     /* seconds; 0 is auto */
		uint64_t memory;     /* bytes */
		bool has_own_memory; /* the user has set it */
		double longest_run;  /* seconds that the targets may need, with timeout = auto */
		char **env;
		char *cwd; /* default: the config's folder */
		char **libraries;
		char *user;	  /* or NULL */
		bool uses_probes; /* coverage = probes, or a service */
		char **base;	  /* as `command`; empty if there is none */
		bool builds_variants, varies_options, fails_allocations;
		UretprobeChoice uretprobes;
		SandboxChoice sandbox; /* privileges_settle() replaces SANDBOX_AUTO */
	} program;

	/* With a service, program.command is empty, and exactly one of pid, pidfile and start is set. */
	struct {
		unsigned pid;
		char *pidfile;
		char **start, **restart; /* as program.command */
		Address address;
		Framing framing;
		KillChoice kill;
	} service;

	struct {
		char **reports, **findings, **lines, **diffs;
		char **scan; /* analyser names, or the one word "auto"; empty for no scan */
		char **semgrep_rules;
	} targets;

	struct {
		char **seeds, **dictionaries;
		char *output;
		double time;		 /* seconds */
		double interval;	 /* seconds; 0 is auto */
		uint64_t random_seed;	 /* drawn at random unless set */
		uint64_t max_length;	 /* of an input, in bytes */
		bool has_own_max_length; /* the user has set it */
		unsigned jobs;
		unsigned shard, shard_count; /* K and N of K/N, from 1 */
		ExecutorChoice executor;
		TrackerChoice tracker; /* privileges_settle() replaces TRACKER_AUTO, */
		bool may_host_tracker; /* and sets this unless the user asked for TRACKER_EBPF */
		bool keep_going;       /* after every target is triggered; for measuring speed */
	} campaign;

	struct {
		bool selective_coverage, early_termination, state_feedback, distance_feedback, target_scheduling,
			compare_solving, points_to, condition_weighting, dynamic_switching, prerequisites,
			deciding_comparison, report_numbers, shallow_crashes, block_reuse, read_ahead;
		bool is_on[TECHNIQUE_COUNT];
	} techniques;
} Config;

static inline bool config_has_service(const Config *config)
{
	return config->service.pid || config->service.pidfile || config->service.start[0];
}

static inline bool config_ends_lost_workers(const Config *config)
{
	return config->service.kill == KILL_LOST || config->service.start[0];
}

/* `settings` are the section.key=value of --set, NULL-terminated or NULL. */
Config *config_load(const char *path, char *const *settings, GError **error);
/* The same for the `text` of a file that need not exist yet. */
Config *config_parse(const char *text, const char *path, char *const *settings, GError **error);
Config *config_copy(const Config *config);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)
