/* The options that a program seems to have, from the strings and letters in the code that reads its arguments. */
#pragma once

#include "flows.h"

typedef struct {
	const Graph *graph;
	bool *parses;	    /* for each function, whether it reads options */
	GPtrArray *options; /* such as -v and --wide. Many will be none, which only a run can tell */
} OptionWords;

OptionWords *option_words_new(const Graph *graph);
void option_words_free(OptionWords *words);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OptionWords, option_words_free)

/* Adds the plain words among a function's strings to `values`, each once. */
void option_values_add(GPtrArray *values, const Graph *graph, FunctionId function);

/* Whether an option may make a branch go this way. `ignores_input` says that no byte of the input was seen to.
 * Sets `letter` to that of the option, if the code shows it. */
bool option_may_open(const OptionWords *words, NodeId way, bool ignores_input, NodeTest *has_run, const void *context,
		     char *letter);
