/* The output folder as one job sees it. Each file is written whole or not at all. docs/output.md describes them. */
#pragma once

#include "fuzzer/config/config.h"
#include "join.h"

typedef enum {
	SHELF_QUEUE,
	SHELF_CRASHES,
	SHELF_HANGS,
	SHELF_COUNT,
} Shelf;

/* The name of its folder. */
const char *shelf_name(Shelf shelf);

/* Whether a file's name says that ebfuzz or AFL++ made it from another input. */
bool is_shelved_mutant(const char *path);

/* What the folder needs to know of the job that writes to it. All is borrowed. */
typedef struct {
	const Config *config;
	const char *name;		/* of its part of the folder */
	const char *build_id, *plan_id; /* digests of the program's files, and of all that a verdict depends on */
	bool leads;			/* it joins the results of all jobs */
} FolderOwner;

typedef struct Folder Folder;

/* Creates the job's part of the folder, or takes over that of an earlier campaign, which must not still be running. */
Folder *folder_open(FolderOwner job, GError **error);
void folder_free(Folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folder, folder_free)

const char *folder_path(const Folder *folder);

/* The name of this job's part of it. */
const char *folder_job(const Folder *folder);

/* `name` is relative to the job's part. */
bool folder_job_write(Folder *folder, const char *name, Input content, GError **error);
bool folder_job_append(Folder *folder, const char *name, const char *text, GError **error);

/*
 * Saves an input under the shelf's next id, with `details` after that in its name, unless the shelf has it already.
 * Returns its name relative to the folder, which the folder owns.
 */
const char *folder_shelve(Folder *folder, Shelf shelf, Input input, const char *details, GError **error);
unsigned folder_count(const Folder *folder, Shelf shelf);

/* Paths of the crashes and then the queue that the job had when the folder was opened. */
const GPtrArray *folder_earlier_inputs(const Folder *folder);

/* Returns the reproducer's name relative to the folder. */
char *folder_write_reproducer(Folder *folder, const char *id, Input input, const char *account, GError **error);
char *folder_reproducer_path(const Folder *folder, const char *id);

/* Saves the input that came nearest to a target, and returns its name relative to the folder. Targets may share one. */
char *folder_write_nearest(Folder *folder, Input input, GError **error);
void folder_clear_nearest(Folder *folder);

/*
 * Saves the job's result, and with `with_sarif` its SARIF. A job that leads then joins those of all jobs into the
 * folder's result.json, and with `with_sarif` into findings.sarif and report.html.
 */
bool folder_write_result(Folder *folder, const Result *result, bool with_sarif, GError **error);

/* Only the joining. Returns the joined result. */
json_t *folder_join_results(Folder *folder, bool with_sarif, GError **error);
