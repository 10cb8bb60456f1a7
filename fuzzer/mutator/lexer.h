/* The rough structure of any text, found by looking around one position. An extent of length 0 means there is none. */
#pragma once

#include "draft.h"

/* The word, number, run of spaces or single mark that holds `position`. */
Extent lexer_token(Input text, size_t position);

/* That token and those after it, `count` in all. */
Extent lexer_tokens(Input text, size_t position, size_t count);

Extent lexer_line(Input text, size_t position);

/* What lies between the bracket or quote at `position` and its partner. */
Extent lexer_group_inside(Input text, size_t position);

/* Each finds the first at or after `position`, going round at the end. */
Extent lexer_next_word(Input text, size_t position);
Extent lexer_next_number(Input text, size_t position);
/* A pair of brackets or quotes, with all between them. */
Extent lexer_next_group(Input text, size_t position);
