#include "source_text.h"

#include "arrays.h"
#include "findings/formats.h"

/* Lines that are looked back over, for the start of a macro or a function. */
#define MAX_LINES_BACK 1000

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

static bool is_continued(const char *text)
{
	return text && g_str_has_suffix(text, "\\");
}

const char *macro_defined_at(Listing *listing, const char *file, unsigned line)
{
	static GRegex *definition;
	unsigned first = line;

	while (line - first < MAX_LINES_BACK && is_continued(listing_line(listing, file, first - 1)))
		first--;

	g_auto(GStrv) groups = regex_groups(regex_cached(&definition, "^\\s*+#\\s*+define\\s++(\\w++)"),
					    listing_line(listing, file, first) ?: "");
	return groups ? g_intern_string(groups[1]) : NULL;
}

void find_uses(Listing *listing, const char *file, GHashTable *names, NameUse *found, void *context)
{
	g_autoptr(GString) word = g_string_new(NULL);
	bool is_directive = false;
	const char *text;

	for (unsigned line = 1; (text = listing_line(listing, file, line)); line++) {
		is_directive |= text[strspn(text, " \t")] == '#';
		for (const char *at = text; !is_directive && *(at += strcspn(at, WORD_CHARACTERS)); at += word->len) {
			g_string_append_len(g_string_truncate(word, 0), at, (gssize)strspn(at, WORD_CHARACTERS));
			if (g_hash_table_contains(names, word->str))
				found(g_hash_table_lookup(names, word->str), line, context);
		}
		is_directive &= is_continued(text);
	}
}

static bool any_matches(Listing *listing, const char *file, unsigned first, unsigned last, const GRegex *regex)
{
	for (unsigned line = first; line <= last; line++)
		if (g_regex_match(regex, listing_line(listing, file, line) ?: "", 0, NULL))
			return true;
	return false;
}

bool line_is_apart(Listing *listing, const char *file, unsigned previous, unsigned line, unsigned next)
{
	static GRegex *foreign, *leaving, *joining, *bare_head;
	unsigned last = next ? next - 1 : line;

	regex_cached(&foreign, "^\\}|^\\s*+#\\s*+(if|el)");
	regex_cached(&leaving, "^\\s*+\\}|^[^/\"*]*\\b(return|break|continue|goto)\\b");
	regex_cached(&joining, "^\\s*+(else|case|default)\\b");
	regex_cached(&bare_head, "^[\\s}]*+((else\\s++)?(if|for|while)\\b.*\\)|else)\\s*+$");
	if (any_matches(listing, file, previous, line - 1, foreign))
		return false;
	return any_matches(listing, file, line, last, leaving) || any_matches(listing, file, line + 1, last, joining) ||
	       any_matches(listing, file, line - 1, line - 1, bare_head);
}

GArray *leak_origins(Listing *listing, const char *file, const Finding *finding)
{
	static GRegex *naming;
	g_auto(GStrv) groups =
		regex_groups(regex_cached(&naming, "(?:leak: |'|‘|\"|`)(?:\\w++(?:\\.|->))*+(\\w++)(?:'|’|\"|`|$)"),
			     finding->message ?: "");
	if (!groups)
		return NULL;

	g_autofree char *pattern = g_strdup_printf("\\b%s\\b\\s*+=(?!=)", groups[1]);
	g_autoptr(GRegex) assignment = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GArray) lines = numbers_new();
	for (unsigned line = finding->place.line; line > 0 && finding->place.line - line < MAX_LINES_BACK; line--) {
		const char *text = listing_line(listing, file, line) ?: "";

		if (*text == '}' && line < finding->place.line)
			break;
		/* The call may stand on the line after the sign. */
		if (g_regex_match(assignment, text, 0, NULL))
			g_array_append_vals(lines, (unsigned[]){ line, line + 1 }, strchr(text, ';') ? 1 : 2);
	}
	return lines->len ? g_steal_pointer(&lines) : NULL;
}
