#include "lexer.h"

/* Bytes that a search looks at, so that a mutation of a long input stays cheap. */
#define REACH 512

static bool is_word(uint8_t c)
{
	return g_ascii_isalnum(c) || c == '_';
}

static bool is_letter(uint8_t c)
{
	return g_ascii_isalpha(c);
}

static bool is_digit(uint8_t c)
{
	return g_ascii_isdigit(c);
}

static bool is_numeric(uint8_t c)
{
	return is_digit(c) || c == '.' || c == '-';
}

static bool is_blank(uint8_t c)
{
	return c == ' ' || c == '\t';
}

static bool is_in_line(uint8_t c)
{
	return c != '\n';
}

static uint8_t closer_of(uint8_t c)
{
	switch (c) {
	case '(':
		return ')';
	case '[':
	case '{':
	case '<':
		return c + 2;
	case '"':
	case '\'':
		return c;
	default:
		return 0;
	}
}

static bool is_opener(uint8_t c)
{
	return closer_of(c);
}

static Extent widen(Input text, size_t position, bool (*belongs)(uint8_t))
{
	size_t start = position, end = position;

	while (start > 0 && position - start < REACH && belongs(text.bytes[start - 1]))
		start--;
	while (end < text.length && end - position < REACH && belongs(text.bytes[end]))
		end++;
	return (Extent){ start, end - start };
}

static bool find(Input text, size_t *position, bool (*is_wanted)(uint8_t))
{
	for (size_t left = MIN(text.length, REACH); left > 0; left--) {
		if (is_wanted(text.bytes[*position]))
			return true;
		*position = *position + 1 < text.length ? *position + 1 : 0;
	}
	return false;
}

Extent lexer_token(Input text, size_t position)
{
	if (is_word(text.bytes[position]))
		return widen(text, position, is_word);
	return is_blank(text.bytes[position]) ? widen(text, position, is_blank) : (Extent){ position, 1 };
}

Extent lexer_tokens(Input text, size_t position, size_t count)
{
	size_t start = lexer_token(text, position).start, end = position;

	for (; count > 0 && end < text.length; count--) {
		Extent next = lexer_token(text, end);

		end = next.start + next.length;
	}
	return (Extent){ start, end - start };
}

Extent lexer_line(Input text, size_t position)
{
	Extent line = widen(text, position, is_in_line);

	line.length += line.start + line.length < text.length;
	return line;
}

Extent lexer_next_word(Input text, size_t position)
{
	return find(text, &position, is_letter) ? widen(text, position, is_word) : (Extent){ position, 0 };
}

Extent lexer_next_number(Input text, size_t position)
{
	return find(text, &position, is_digit) ? widen(text, position, is_numeric) : (Extent){ position, 0 };
}

Extent lexer_next_group(Input text, size_t position)
{
	if (!find(text, &position, is_opener))
		return (Extent){ position, 0 };

	uint8_t opener = text.bytes[position], closer = closer_of(opener);
	size_t depth = 1;
	for (size_t at = position + 1; at < text.length && at - position < REACH; at++) {
		if (text.bytes[at] == closer && --depth == 0)
			return (Extent){ position, at + 1 - position };
		depth += text.bytes[at] == opener && opener != closer;
	}
	return (Extent){ position, 0 };
}

Extent lexer_group_inside(Input text, size_t position)
{
	Extent group = is_opener(text.bytes[position]) ? lexer_next_group(text, position) : (Extent){ 0 };

	return (Extent){ position + 1, group.length ? group.length - 2 : 0 };
}
