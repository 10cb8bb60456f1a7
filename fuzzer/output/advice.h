/* What to do about a target. The terminal, report.html and the SARIF all show these words. */
#pragma once

#include "result.h"

/* "confirmed", "ran", "blocked", "needs-harness" or "not-built". Verdicts of one group are neighbours. */
const char *group_name(Verdict verdict);

/* One line. It never says that a finding is false. */
char *advice_for(const TargetResult *result);

/* Such as "the options -x and a build with -O0", or NULL if there is nothing. */
char *needs_to_text(const json_t *needs);

/* Appends the targets by group, the most urgent first, and `most` of each group. */
void advice_append_table(GString *text, const Result *result, const char *source, unsigned most);
