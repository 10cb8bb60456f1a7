/* Runs static analysers over a program's sources. docs/findings.md says how each is called. */
#pragma once

#include "findings.h"
#include "graph.h"

typedef struct {
	char *const *names;	    /* [targets] scan: analysers, or "auto" for those installed. NULL-terminated */
	const char *source;	    /* [program] source: where files are looked for that have moved since the build */
	char *const *semgrep_rules; /* files or folders, NULL-terminated; if there are none, ebfuzz's own rules */
	const GPtrArray *commands;  /* CompileCommand */
	double time_limit;	    /* seconds for each analyser; 0 for the default */
} AnalyserRequest;

/*
 * Adds what the analysers find, and the names of those that ran to the end. One that fails is reported on standard
 * error and left out. It is an error if a name is unknown, or if none ran to the end.
 */
bool analysers_run(Findings *findings, const AnalyserRequest *request, GError **error);

/* The known analysers in turn, each with how to install it; NULL after the last. */
const char *analyser_name(size_t index, const char **remedy);

/* The path of that analyser's program, or NULL if it is not installed. */
char *analyser_find(size_t index);
