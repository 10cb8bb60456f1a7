/* Words and magic numbers for the mutators: from dictionaries, from the program's code, and from its comparisons. */
#pragma once

#include "fuzzer/exec/input.h"
#include "rng.h"
#include "targets.h"

typedef enum {
	TOKENS_DICTIONARY,
	TOKENS_HINTED,	 /* the registered names of the targets' functions, and a harness's own words */
	TOKENS_NEAR,	 /* from the functions of the target states */
	TOKENS_REQUIRED, /* from all required code */
	TOKENS_COMPARED, /* seen at run time */
	TOKENS_SOURCE_COUNT,
} TokenSource;

typedef struct Tokens Tokens;

Tokens *tokens_new(void);
void tokens_free(Tokens *tokens);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tokens, tokens_free)

void tokens_add(Tokens *tokens, TokenSource source, Input token);

/* Replaces a source's tokens with the constants of the functions marked in `functions`. */
void tokens_set_from_code(Tokens *tokens, TokenSource source, const Graph *graph, const bool *functions);

/*
 * Adds the words in the names of a target's functions, since do_rotate is often reached by the keyword "rotate", and
 * the names under which the program registers those functions.
 */
void tokens_add_names(Tokens *tokens, const Graph *graph, const Target *target);

void tokens_add_from_harness(Tokens *tokens, const Graph *graph);

/* Learns which strings the marked functions use together. One function's strings are often alternatives. */
void tokens_learn_siblings(Tokens *tokens, const Graph *graph, const bool *functions);

#define TOKENS_MAX_SIBLINGS 128

/* GBytes: the strings that are used together with `word`, those of the smallest families first. Or NULL. */
const GPtrArray *tokens_siblings(const Tokens *tokens, Input word);

/* From a source drawn first, so that a few near tokens count as much as thousands of others. Never empty. */
Input tokens_pick(const Tokens *tokens, Rng *rng, bool text_only);

/* GBytes: the texts of TOKENS_HINTED. More may be appended later. */
const GPtrArray *tokens_hinted(const Tokens *tokens);
