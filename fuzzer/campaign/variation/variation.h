/*
 * What input bytes alone cannot show. A variation is a side campaign on a variant of the build, or with more options,
 * that shares the campaign's time and inherits its inputs. A retrial replays one input with a leak check or a failed
 * allocation.
 */
#pragma once

#include "fuzzer/campaign/parts.h"

typedef struct Variations Variations;
typedef struct Retrials Retrials;
typedef struct Screening Screening;

void variations_free(Variations *variations);
void retrials_free(Retrials *retrials);
void screening_free(Screening *screening);

TaskFunction task_vary, task_retry, task_screen_options;

/* Adds a side campaign for the targets that are open. False if there is one with these options already. */
bool variations_add_options(Campaign *campaign, char *const *options);

/* At the end: takes over the verdicts that the side campaigns were still improving. */
bool variations_adopt_all(Campaign *campaign, GError **error);

/* After campaign_explain(): takes over their explanations, for the targets that it has none for. */
void variations_explain(Campaign *campaign);

/* The flags of a variant for this target that is still being built, or NULL. */
const char *variations_pending(const Campaign *campaign, const Target *target);

/* Whether the target has been fuzzed on each variant that it asked for, and on one at least. */
bool variations_have_run(const Campaign *campaign, const Target *target);
