/* report.html: one offline page that says what result.json says, and how the campaign got there. */
#pragma once

#include <jansson.h>

/* What each job keeps in its folder for the page. */
#define HISTORY_FILE "history.jsonl"
#define DETAILS_FILE "targets.json"

/*
 * The page's text, for the caller to write and free. `result` is result.json's content, and is not changed.
 * `outputs` is NULL-terminated: the first is the folder that holds the reproducers, and the job folders in all of
 * them give the plots and the ladders. `source` is the source folder, or NULL. What cannot be read is left out.
 */
char *html_report(json_t *result, const char *const *outputs, const char *source);
