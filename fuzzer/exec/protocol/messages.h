/* The messages of one connection, and what stands in them for values from the service's answers. */
#pragma once

#include "fuzzer/config/framing.h"
#include "fuzzer/exec/input.h"

/* An input that holds this is cut there and nowhere else. It is not sent. */
#define NEXT_MESSAGE "\n--- ebfuzz: next message ---\n"

/* Input, each a part of `input`. There is at least one, and only the last can be unfinished. */
GArray *messages_cut(const Framing *framing, Input input);

bool messages_are_marked(Input input);

/* The size that the first message in `bytes` gives itself, or 0 if its length is cut off or impossible. */
size_t message_stated_size(const LengthField *field, Input bytes);

/* Changes the length that a message states by `growth`, as far as the field allows. */
void message_mend(const LengthField *field, GByteArray *message, int64_t growth);

/*
 * `{{answer at OFFSET LENGTH}}` stands for those bytes of all that the service has sent, and `{{answer after TEXT}}`
 * for the word after the last TEXT in it. The patterns are for GLib and for Python.
 */
#define QUOTE_START "{{answer "
#define QUOTE_PATTERN "\\{\\{answer (?:at (\\d{1,6}) (\\d{1,4})|after ([ -|~]{1,64}))\\}\\}"
#define WORD_PUNCTUATION "_+/.-"

static inline bool is_word_byte(uint8_t byte)
{
	return g_ascii_isalnum(byte) || (byte && strchr(WORD_PUNCTUATION, byte));
}

bool message_quotes_answers(Input message);

/* The message as it is sent. What the answers lack is left out. */
GBytes *message_fill_in(Input message, Input answers);
