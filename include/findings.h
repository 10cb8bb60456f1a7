/* Places that an analyser, a patch or the user points at. Nothing here knows the program's graph. */
#pragma once

#include "json.h"
#include "report.h"

typedef enum {
	FINDING_ANALYSER,
	FINDING_LINE, /* [targets] line */
	FINDING_DIFF, /* a changed line of a patch */
} FindingSource;

/* Strings without an owner comment are interned. */
typedef struct {
	FindingSource source;
	const char *tool;    /* lower case, and the same for each of a tool's output formats */
	const char *rule;    /* or NULL */
	char *message;	     /* owned; or NULL */
	Frame place;	     /* file and line; column and function where the tool gives them */
	uint32_t kinds;	     /* 1 << FaultKind for each fault that would confirm it; 0 when any would */
	uint32_t weaknesses; /* what `kinds` was worked out from, for finding_fits() */
	GArray *origins;     /* for a leak, the lines of its function that may allocate the block; NULL for any */
	GArray *flow;	     /* Frame: the tool's path to `place`, in order and without it; may be empty */
	json_t *sarif; /* owned: the SARIF result that it was read from, or one with just its fingerprint, or NULL */
	json_t *sarif_rule; /* owned: that result's rule, or NULL */
	json_t *sarif_run;  /* owned: the run that holds that result, or NULL */
} Finding;

void finding_free(Finding *finding);

/* Whether a crash is of the finding's kind, given that the finding's line is on its stack with this role. */
bool finding_fits(const Finding *finding, const Report *crash, StateRole role);

typedef struct {
	GPtrArray *items;      /* Finding */
	GPtrArray *tools;      /* names of the analysers that ran to the end, whether or not they found anything */
	GPtrArray *gaps;       /* interned paths: a source file, once for each of `tools` that did not analyse it */
	const char *source;    /* borrowed: where files are looked for that have moved since the build; or NULL */
	bool may_miss_program; /* it is no error if a patch, or all findings, touch no code of the program */
} Findings;

Findings *findings_new(void);
void findings_free(Findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

/* Records, once, that an analyser ran to the end. */
void findings_add_tool(Findings *findings, const char *tool);

/* How many tools analysed a finding's file: the denominator of its score. At least 1. */
unsigned findings_tool_count(const Findings *findings, const Finding *finding);

/* Each adds to `findings`. An analyser's output is recognised by its content. */
bool findings_read(Findings *findings, const char *path, GError **error);
bool findings_read_diff(Findings *findings, const char *path, GError **error);
bool findings_add_line(Findings *findings, const char *file_and_line, GError **error);
