#include "unwrap.h"

#include "layers.h"

#include <string.h>

/* Layers taken off at most. Each word of a prefix is one, and a line of a cluster's log can have a dozen. */
#define LAYER_LIMIT 40

const GRegex *pattern_regex(Pattern *pattern)
{
	if (g_once_init_enter(&pattern->regex))
		g_once_init_leave(&pattern->regex,
				  g_regex_new(pattern->source, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL));
	return pattern->regex;
}

int pattern_find(Pattern *pattern, const char *text)
{
	g_autoptr(GMatchInfo) match = NULL;
	int start = -1;

	if (g_regex_match(pattern_regex(pattern), text, 0, &match))
		g_match_info_fetch_pos(match, 0, &start, NULL);
	return start;
}

/* Cuts `text` into Lines, in place. */
static GArray *split_lines(char *text)
{
	static Pattern landmark = { .source = LANDMARK };
	/* A failed assertion, or UBSan's message with no stack, has no more than its place. */
	static Pattern place = { .source = "(?<!\\S)\\S+\\.\\w+:\\d+:|Assertion\\s|runtime\\s+error:" };
	Pattern *pattern = pattern_find(&landmark, text) >= 0 ? &landmark : &place;
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(Line));

	while (text) {
		Line line = { .text = strsep(&text, "\n") };

		line.landmark = pattern_find(pattern, line.text);
		g_array_append_val(lines, line);
	}
	g_array_set_size(lines, lines->len - (g_array_index(lines, Line, lines->len - 1).text[0] == '\0'));
	return lines;
}

/* Breaks go before the prefix, since those that were added after it are told by the whole line's length. */
static bool remove_line_layer(GString *text, bool *joined)
{
	g_autofree char *copy = g_strdup(text->str);
	g_autoptr(GArray) lines = split_lines(copy);
	g_autoptr(Prefix) prefix = prefix_learn(lines);
	g_autoptr(GString) out = g_string_sized_new(text->len);

	if (!double_spacing_remove(lines, out) && !indent_remove(lines, out)) {
		if (breaks_remove(lines, prefix, *joined, out))
			*joined = true;
		else if (!prefix_remove(lines, prefix, out) && !joined_prefixes_remove(lines, out))
			return false;
	}
	g_string_assign(text, out->str);
	return true;
}

void unwrap(GString *text)
{
	bool joined = false;

	for (unsigned layer = 0; layer < LAYER_LIMIT; layer++)
		if (!transfer_encoding_decode(text) && !remove_line_layer(text, &joined) && !escapes_decode(text))
			return;
}
