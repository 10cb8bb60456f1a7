#include "messages.h"

#include <stdlib.h>

#define LONGEST_VARINT 5

static bool holds(Input input, const char *text)
{
	return input_find(input, input_of_text(text));
}

bool messages_are_marked(Input input)
{
	return holds(input, NEXT_MESSAGE);
}

/* Returns the field's width, or 0 if it is cut off. */
static unsigned read_length(const LengthField *field, Input message, uint64_t *value)
{
	bool is_varint = field->kind == LENGTH_VARINT;

	*value = 0;
	for (unsigned i = 0; field->offset + i < message.length && (!is_varint || i < LONGEST_VARINT); i++) {
		uint64_t byte = message.bytes[field->offset + i];

		if (field->kind == LENGTH_BIG_ENDIAN)
			*value = *value << 8 | byte;
		else
			*value |= is_varint ? (byte & 0x7f) << 7 * i : byte << 8 * i;
		if (is_varint ? byte < 0x80 : i + 1 == field->width)
			return i + 1;
	}
	return 0;
}

size_t message_stated_size(const LengthField *field, Input bytes)
{
	uint64_t value;
	unsigned width = read_length(field, bytes, &value);

	return width && value < G_MAXINT32 && (int64_t)value + field->extra >= 0
		       ? field->offset + width + (size_t)((int64_t)value + field->extra)
		       : 0;
}

void message_mend(const LengthField *field, GByteArray *message, int64_t growth)
{
	uint8_t bytes[2 * sizeof(uint64_t)];
	uint64_t value;
	unsigned old_width =
		field->kind > LENGTH_AUTO ? read_length(field, (Input){ message->data, message->len }, &value) : 0;
	unsigned width = 0;

	if (!old_width)
		return;
	value += growth;
	for (; field->kind != LENGTH_VARINT && width < old_width; width++)
		bytes[width] = value >> 8 * (field->kind == LENGTH_BIG_ENDIAN ? old_width - 1 - width : width);
	for (; field->kind == LENGTH_VARINT && (value || !width); value >>= 7)
		bytes[width++] = (value & 0x7f) | (value > 0x7f) << 7;
	g_byte_array_remove_range(message, field->offset, old_width);
	g_array_insert_vals((GArray *)message, field->offset, bytes, width);
}

/* With the separator or the length field, and without a mark. */
static size_t first_size(const Framing *framing, Input rest, bool is_marked)
{
	Input end = is_marked ? input_of_text(NEXT_MESSAGE) : (Input){ framing->split.bytes, framing->split.length };
	const uint8_t *found = end.length ? input_find(rest, end) : NULL;

	if (found)
		return found - rest.bytes + (is_marked ? 0 : end.length);

	size_t stated =
		!is_marked && framing->length.kind > LENGTH_AUTO ? message_stated_size(&framing->length, rest) : 0;
	return stated ? MIN(stated, rest.length) : rest.length;
}

GArray *messages_cut(const Framing *framing, Input input)
{
	GArray *messages = g_array_new(FALSE, FALSE, sizeof(Input));
	bool is_marked = messages_are_marked(input);

	do {
		Input message = { input.bytes, first_size(framing, input, is_marked) };
		size_t taken = MIN(message.length + (is_marked ? strlen(NEXT_MESSAGE) : 0), input.length);

		g_array_append_val(messages, message);
		input = (Input){ input.bytes + taken, input.length - taken };
	} while (input.length);
	return messages;
}

bool message_quotes_answers(Input message)
{
	return holds(message, QUOTE_START);
}

static Input word_after(Input answers, const char *text)
{
	size_t length = strlen(text), end = answers.length;

	while (end >= length && memcmp(answers.bytes + end - length, text, length) != 0)
		end--;

	Input word = { answers.bytes + end, 0 };
	while (end >= length && end + word.length < answers.length && is_word_byte(word.bytes[word.length]))
		word.length++;
	return word;
}

static void append_quoted(const GMatchInfo *match, GString *message, const Input *answers)
{
	g_autofree char *offset = g_match_info_fetch(match, 1), *length = g_match_info_fetch(match, 2);
	g_autofree char *text = g_match_info_fetch(match, 3);
	size_t start = MIN(strtoul(offset, NULL, 10), answers->length);
	Input quoted = text && *text ? word_after(*answers, text)
				     : (Input){ answers->bytes + start,
						MIN(strtoul(length, NULL, 10), answers->length - start) };

	g_string_append_len(message, (const char *)quoted.bytes, (gssize)quoted.length);
}

GBytes *message_fill_in(Input message, Input answers)
{
	static GRegex *quote;
	g_autoptr(GMatchInfo) match = NULL;
	GString *filled = g_string_new(NULL);
	const char *text = (const char *)message.bytes;
	int done = 0, start, end;

	if (g_once_init_enter(&quote))
		g_once_init_leave(&quote, g_regex_new(QUOTE_PATTERN, G_REGEX_RAW, 0, NULL));
	for (g_regex_match_full(quote, text, (gssize)message.length, 0, 0, &match, NULL);
	     g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &start, &end);
	     g_match_info_next(match, NULL)) {
		append_quoted(match, g_string_append_len(filled, text + done, start - done), &answers);
		done = end;
	}
	return g_string_free_to_bytes(g_string_append_len(filled, text + done, (gssize)message.length - done));
}
