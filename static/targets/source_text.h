/* What the text of a source file says about a line that has no code. It is read by patterns, and not parsed. */
#pragma once

#include "findings.h"
#include "listing.h"

/* The interned name of the macro in whose definition the line is, or NULL. */
const char *macro_defined_at(Listing *listing, const char *file, unsigned line);

/* Calls `found` for each word outside the preprocessor's lines that is a key of `names`, with that key's value. */
typedef void NameUse(void *value, unsigned line, void *context);
void find_uses(Listing *listing, const char *file, GHashTable *names, NameUse *found, void *context);

/*
 * Whether the code on line `next` may run though `line` does not, and `line` is in the function that has code on
 * `previous`. `next` is 0 if that function has no more.
 */
bool line_is_apart(Listing *listing, const char *file, unsigned previous, unsigned line, unsigned next);

/* For a finding about a leak, the lines before it that give its variable a value. NULL if none is known. */
GArray *leak_origins(Listing *listing, const char *file, const Finding *finding);
