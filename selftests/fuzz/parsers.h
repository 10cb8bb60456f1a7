/* Each reader of files that come from outside, behind one interface for libFuzzer, ebfuzz and the property tests. */
#pragma once

#include "errors.h"
#include "rng.h"

typedef struct {
	const char *name;
	/* Adds GBytes: inputs that it accepts. Paths are relative to the top of the source tree. */
	void (*add_samples)(GPtrArray *samples);
	/* Returns whether the input was accepted, and aborts if the outcome breaks the reader's contract. */
	bool (*parse)(const uint8_t *data, size_t size);
} Parser;

extern const Parser parser_report, parser_findings, parser_diff, parser_config, parser_dictionary, parser_sites,
	parser_state, parser_capture;

/* Ends in NULL. */
extern const Parser *const parsers[];

/* Call it first. Makes GLib's warnings fatal, and keeps the readers away from the user's cache. */
void parsers_prepare(void);

/* Adds the content of each file that matches a pattern, of which there must be one. */
void add_files(GPtrArray *samples, const char *pattern);

/* The path of a file in memory that holds the input, until the next call. */
const char *input_file(const void *data, size_t size);

/* Returns `accepted`, having checked that a refusal, and nothing else, comes with a message. */
bool check_outcome(bool accepted, const GError *error);

/* The JSON with one value replaced, removed or copied, which byte mutations rarely manage. NULL if it is not JSON. */
char *mutate_json(Rng *rng, const void *data, size_t size);
