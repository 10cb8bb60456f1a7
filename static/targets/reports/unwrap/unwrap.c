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

/*
 * Takes off the outermost layer. Breaks go before prefixes and escapes, since those that were added later are told
 * by the length of whole lines. `broken` is set once that evidence has been used or spoilt.
 */
static bool remove_layer(GString *text, bool *broken)
{
	g_autofree char *copy = g_strdup(text->str);
	g_autoptr(GArray) lines = split_lines(copy);
	g_autoptr(Prefix) prefix = prefix_learn(lines);
	g_autoptr(GString) out = g_string_sized_new(text->len);

	if (double_spacing_remove(lines, out) || padding_remove(lines, out) || indent_remove(lines, out))
		return g_string_assign(text, out->str);
	if (breaks_remove(lines, prefix, *broken, out)) {
		*broken = true;
		return g_string_assign(text, out->str);
	}
	if (prefix_remove(lines, prefix, out))
		return g_string_assign(text, out->str);
	if (line_breaks_decode(text))
		return true;
	*broken = true;
	return characters_decode(text) || (joined_prefixes_remove(lines, out) && g_string_assign(text, out->str));
}

void unwrap(GString *text)
{
	bool broken = false;

	for (unsigned layer = 0; layer < LAYER_LIMIT; layer++)
		if (!transfer_encoding_decode(text) && !remove_layer(text, &broken))
			return;
}
