/* One crash is often shown twice: an assertion and then its backtrace, or a summary and then the whole report. */
#pragma once

#include "report.h"

/* Replaces the Reports that show the same crash by the fullest of them, in the place of the first. */
void reports_merge(GPtrArray *reports);

/* Keeps the first of reports that are the same in every frame. Unlike merging, it is safe before symbolising. */
void reports_drop_repeats(GPtrArray *reports);
