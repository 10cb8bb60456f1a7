/* From a config to a program and its resolved targets: the first half of run, plan, replay and scan. */
#pragma once

#include "fuzzer/config/campaign_plan.h"
#include "variant.h"

/* The two checks that are left out report much, and nothing that an analyser does. */
#define UBSAN_FLAGS "-fsanitize=address,undefined -fno-sanitize=function,vptr"
#define ASSERTING_FLAGS "-O1 -fsanitize=address -UNDEBUG"

/*
 * Takes `config`. Runs the analysers that it asks for, and builds the variant that a report needs. There are no targets
 * if there was nothing to find.
 */
Plan *plan_new(Config *config, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* Takes `config`. It has no program yet. */
Plan *plan_new_empty(Config *config);

/* Drops the targets, and loads the program of a variant that is built, or with NULL that of the config. */
bool plan_load_variant(Plan *plan, const Variant *variant, GError **error);

/* limits.c */

/* Raises the default limits on memory and time if a report needs that, and says so. */
void plan_fit_limits(Plan *plan);

/* base.c */

/* Finds [program] base, if there is one, and checks that its crashes can be compared with the program's. */
bool plan_find_base(Plan *plan, GError **error);

/* With a base and no target that can be reached, aims at the program's entry, so that all of it is fuzzed. */
bool plan_aim_gate(Plan *plan, GError **error);

/* varied_plan.c */

/* A plan for some `targets` of another, on a variant or with more options. Either may be NULL. It borrows findings. */
Plan *plan_vary(const Plan *plan, const GPtrArray *targets, const Variant *variant, char *const *options,
		GError **error);

/* The command with the options put in. */
char **command_with_options(char *const *command, char *const *options);
