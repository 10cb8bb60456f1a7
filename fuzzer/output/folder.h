/* The output folder. Each file is written whole or not at all. */
#pragma once

#include "fuzzer/exec/input.h"
#include "result.h"

/* One job's part, as AFL++ names it. */
#define JOB_FOLDER "default"

typedef enum {
	SHELF_QUEUE,
	SHELF_CRASHES,
	SHELF_HANGS,
	SHELF_COUNT,
} Shelf;

typedef struct Folder Folder;

/* Creates the folder or takes over an earlier campaign's, which must not still be running. */
Folder *folder_open(const char *path, GError **error);
void folder_free(Folder *folder);

const char *folder_path(const Folder *folder);

/* The name of this job's part of it. */
const char *folder_job(const Folder *folder);

/* `name` is relative to the job's part. */
bool folder_job_write(Folder *folder, const char *name, Input content, GError **error);
bool folder_job_append(Folder *folder, const char *name, const char *text, GError **error);

/* `name` is relative to the folder. */
bool folder_write(Folder *folder, const char *name, Input content, GError **error);
bool folder_append(Folder *folder, const char *name, const char *text, GError **error);

/*
 * Saves an input under the shelf's next id, with `details` after that in its name, unless the shelf has it already.
 * Returns its name relative to the folder, which the folder owns.
 */
const char *folder_shelve(Folder *folder, Shelf shelf, Input input, const char *details, GError **error);
unsigned folder_count(const Folder *folder, Shelf shelf);

/* Paths of what an earlier campaign left to run again: reproducers, then crashes, then the queue. */
const GPtrArray *folder_earlier_inputs(const Folder *folder);

/* Returns the reproducer's name relative to the folder. */
char *folder_write_reproducer(Folder *folder, const char *id, Input input, const char *account, GError **error);
char *folder_reproducer_path(const Folder *folder, const char *id);

/* result.json, and with `with_sarif` findings.sarif. */
bool folder_write_result(Folder *folder, const Result *result, bool with_sarif, GError **error);
