/* Finds a value in an input, in any of its usual encodings, and submits the input with another value in its place. */
#pragma once

#include "engine.h"

typedef struct {
	Engine *engine;
	bool has_checksums;
	Input searched, changed; /* of one length; the value is found in the first and replaced in the second */
	GHashTable *tried;	 /* hashes of the edits made so far */
} Substitution;

/* `width` is the operands', in bytes. Tries each of `wanted`. */
void substitute_integer(const Substitution *substitution, uint64_t seen, unsigned width, const uint64_t *wanted,
			size_t count);

void substitute_bytes(const Substitution *substitution, Input seen, Input wanted);
