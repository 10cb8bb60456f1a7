/* What the readers of analyser output share. A format is one file here and one row in findings.c. */
#pragma once

#include "findings.h"

/* From all files together. A large project's warnings, repeated for each user of a header, are tens of thousands. */
#define FINDINGS_MAX 500000
/* Each tool's name is looked for among the others'. */
#define TOOLS_MAX 100

/* One file being read. */
typedef struct {
	Findings *findings;
	const char *path;	       /* for messages */
	unsigned suppressed, unplaced; /* findings left out, which the user is told of */
	unsigned failed_runs;
} Reader;

/* A format in JSON or XML. A file may hold several documents, as when a compiler writes one for each source. */
typedef struct {
	bool (*claims)(json_t *document);
	bool (*read)(Reader *reader, json_t *document, GError **error);
} TreeFormat;

typedef struct {
	bool (*claims)(const char *text);
	bool (*read)(Reader *reader, const char *text, GError **error);
} TextFormat;

extern const TreeFormat format_sarif, format_gcc_json, format_infer, format_semgrep, format_clang_plist,
	format_cppcheck_xml, format_issue_lists;
extern const TextFormat format_flawfinder_csv, format_codeql_csv, format_paragraphs, format_svf, format_diagnostics,
	format_places;

/* Reads, without notes, what an analyser that ebfuzz ran has written. `format` may be NULL, to go by the content. */
bool findings_read_output(Findings *findings, const char *path, const TextFormat *format, GError **error);

/* Whether a limit has been passed. A reader may then stop early, and its caller gives the error. */
bool findings_are_too_many(const Findings *findings);
bool findings_check_count(const Findings *findings, const char *path, GError **error);

/* Each parses the document at `*at`, which points into `text`, and moves `*at` past it. */
json_t *tree_from_json(const char *path, const char *text, const char **at, GError **error);
/* An element becomes {"name", "attributes", "text", "children"}. */
json_t *tree_from_xml(const char *path, const char *text, const char **at, GError **error);

/* Follow keys with dots between them, "start.line"; a number indexes an array. NULL or 0 if there is no such value. */
json_t *tree_get(json_t *value, const char *keys);
const char *tree_string(json_t *value, const char *keys);
unsigned tree_number(json_t *value, const char *keys);

/* The number that `text` starts with; 0 for NULL, a negative number or one that no line could have. */
unsigned number_from_text(const char *text);

/* Tidies and interns the file's name, which may be NULL. One that is too long for a path counts as none. */
Frame place_new(const char *file, unsigned line, unsigned column);
void place_set_function(Frame *place, const char *function);

/* `rule` and `message` may be NULL. */
Finding *finding_new(const char *tool, const char *rule, const char *message, Frame place);
void finding_add_step(Finding *finding, Frame step);
/* Keeps a tool's own identifier of the finding, if it is not NULL, for the SARIF that ebfuzz writes. */
void finding_set_fingerprint(Finding *finding, const char *name, const char *value);

/* Takes a finding whose flow is complete. `weaknesses` is NULL, or any text that names its CWEs as "CWE-120". */
void reader_add(Reader *reader, Finding *finding, const char *weaknesses);

/* Works out which faults would confirm a finding. `cwes` is as `weaknesses` above. */
void finding_classify(Finding *finding, const char *cwes);

/* A pattern over bytes, compiled on first use and kept in `*cache`. ^ and $ match at each line. */
const GRegex *regex_cached(GRegex **cache, const char *pattern);
/* The groups of the first match, or NULL. One that took no part is empty. */
char **regex_groups(const GRegex *regex, const char *text);
