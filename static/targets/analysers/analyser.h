/* What the parts of a scan share. An analyser is one file here and one row in analysers.c. */
#pragma once

#include "analysers.h"
#include "static/targets/findings/formats.h"

#include <llvm/Config/llvm-config.h>

/* The compiler that ebfuzz-cc wraps, then whichever is the default. */
#define CLANG_NAMES "clang-" G_STRINGIFY(LLVM_VERSION_MAJOR), "clang"
/* Old code builds only with some errors switched off, and the flags that did so are not recorded. */
#define CLANG_LENIENT "-Wno-everything"

/* A source file, as it was compiled. Paths are absolute. */
typedef struct {
	char *directory, *file;
	char **flags;	       /* those that every tool understands, each as one word: -Ifolder, -DNAME, -std=c99 */
	char **compiler_flags; /* the others, such as -march= and --sysroot= */
	bool is_cxx;
	char *digest; /* of the file and the headers that it includes */
} Unit;

typedef struct {
	GPtrArray *units; /* Unit */
	GPtrArray *files; /* paths: the units' files and the program's own headers */
	char *root;	  /* the deepest folder that holds them all */
	char *digest;	  /* of all the units */
} Sources;

Sources *sources_new(const GPtrArray *commands, const char *source_folder, GError **error);
void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

typedef struct Analyser Analyser;

/* One analyser's part in a scan. */
typedef struct {
	const Analyser *analyser;
	char *program;
	double seconds;	 /* that its jobs have taken */
	unsigned cached; /* jobs */
} Tool;

/* Commands that run one after another and leave one file of findings. */
typedef struct {
	Tool *tool;
	const Sources *sources;
	const Unit *unit;      /* NULL for the whole program */
	char *folder;	       /* scratch, for this job alone */
	char *log;	       /* takes the commands' standard output and error */
	char *output;	       /* the findings; by default a file in `folder` */
	const char *directory; /* where the commands run; by default the unit's, else `folder` */
	const char *base;      /* what paths in the output are relative to; by default the unit's directory, else / */
	GPtrArray *commands;   /* each a GPtrArray of words */
	char **environment;
	GChecksum *inputs; /* whatever else decides the output, for the cache */
	char *failure;	   /* why there is no output, or NULL */
	bool too_slow;	   /* it ran for the whole of its time limit */
} AnalyserJob;

struct Analyser {
	const char *name;
	const char *programs[3]; /* to look for, best first */
	const char *remedy;	 /* when there is none */
	bool per_unit;		 /* else one job takes the whole program */
	bool c_only;
	bool keep_all;		      /* else findings that no crash could confirm, such as dead stores, are dropped */
	const TextFormat *log_format; /* set if the findings are in the log, which is empty when there are none */
	const char *const *failure_rules; /* of findings that say that the tool gave up on the file */
	/* Adds the job's commands, and writes any files that they need. */
	bool (*prepare)(AnalyserJob *job, const AnalyserRequest *request, GError **error);
};

extern const Analyser analyser_flawfinder, analyser_semgrep, analyser_infer, analyser_codeql, analyser_clang,
	analyser_cppcheck, analyser_gcc, analyser_svf;

AnalyserJob *job_new(Tool *tool, const Sources *sources, const Unit *unit, const char *folder);
void job_free(AnalyserJob *job);

/* Starts another command. The others add to the last one. */
void job_command(AnalyserJob *job, const char *program, ...) G_GNUC_NULL_TERMINATED;
void job_words(AnalyserJob *job, ...) G_GNUC_NULL_TERMINATED;
void job_word_printf(AnalyserJob *job, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Adds the flags, language and file with which a compiler parses the unit. */
void job_unit_words(AnalyserJob *job, const Unit *unit);

/* Each writes a file below the job's folder. */
bool job_write_file(const AnalyserJob *job, const char *name, const char *text, GError **error);
bool job_write_json(const AnalyserJob *job, const char *name, const json_t *value, GError **error);

/* Takes the job's output from the cache, or its failure if it was too slow. false if it has to run. */
bool job_restore(AnalyserJob *job);
void job_store(const AnalyserJob *job);

/* The first of `names`, which ends with NULL, on PATH or in the invoking user's ~/.local/bin; or NULL. */
char *find_program(const char *const *names);

/* Runs jobs on every core, and sets the failure of those that fail. false if the user interrupted. */
bool jobs_run(const GPtrArray *jobs, double time_limit, GError **error);

/* Adds a tool's findings and tells the user how it went. false if none of its jobs succeeded. */
bool tool_collect(const Tool *tool, const Sources *sources, const GPtrArray *jobs, Findings *findings);
