#include "rename.h"

#include "lexer.h"

/* Bytes of the longest name, and the most places that are changed. */
#define LONGEST_NAME 64
#define MOST_USES 64

unsigned draft_rename(Draft *draft, Extent word, Input name)
{
	uint8_t old[LONGEST_NAME];
	unsigned count = 0;

	if (!word.length || word.length > sizeof(old))
		return 0;
	memcpy(old, draft->bytes + word.start, word.length);
	for (const uint8_t *found, *from = draft->bytes;
	     count < MOST_USES && (found = memmem(from, draft->bytes + draft->length - from, old, word.length));) {
		Extent token = lexer_token(draft_input(draft), found - draft->bytes);

		if (token.length == word.length && draft_replace(draft, token, name)) {
			token.length = name.length;
			count++;
		}
		from = draft->bytes + token.start + token.length;
	}
	return count;
}
