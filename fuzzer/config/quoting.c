#include "quoting.h"

#include <string.h>

/* The mate of the quote at `open`, or NULL. */
static const char *closing_quote(const char *open, bool is_command)
{
	for (const char *at = open + 1; *at; at++) {
		if (*at == *open)
			return at;
		if (is_command && *open == '"' && at[0] == '\\' && at[1])
			at++;
	}
	return NULL;
}

const char *value_find_unquoted(const char *value, bool is_command, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
	const char *end = value + strlen(value);
	bool starts_word = true;

	for (const char *at = value; *at; at++) {
		if (starts_word && g_regex_match_full(regex, at, end - at, 0, 0, NULL, NULL))
			return at;

		/* Elsewhere a quote inside a word is an apostrophe. */
		bool opens = strchr("'\"", *at) && (is_command || starts_word || at[-1] == '=');
		const char *close = opens ? closing_quote(at, is_command) : NULL;
		starts_word = g_ascii_isspace(*at);
		if (close)
			at = close;
		else if (is_command && at[0] == '\\' && at[1])
			at++;
	}
	return NULL;
}

void value_cut_comment(char *value, bool is_command)
{
	const char *comment = value_find_unquoted(value, is_command, "[;#]");

	if (comment)
		value[comment - value] = '\0';
	g_strchomp(value);
}

void value_unquote(char *value)
{
	size_t length = strlen(value);

	if (length >= 2 && strchr("'\"", *value) && closing_quote(value, false) == value + length - 1) {
		memmove(value, value + 1, length - 2);
		value[length - 2] = '\0';
	}
}

void value_append_line(GString *text, const char *key, const char *value)
{
	const char *quote = !strpbrk(value, " \t;#") ? "" : strchr(value, '"') ? "'" : "\"";

	g_string_append_printf(text, "%s = %s%s%s\n", key, quote, value, quote);
}
