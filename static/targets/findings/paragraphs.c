/* Text in which one pattern, of a line or a few, is a whole finding. */
#include "formats.h"

#define FILE_NAME "(?<file>(?:[A-Za-z]:)?[^:\\n]++)"
#define PLACE FILE_NAME ":(?<line>\\d++):(?:(?<column>\\d++):)?+"
#define VISUAL_STUDIO_PLACE                                                                                \
	"^[ \\t]*+(?:\\d++>)?+(?<file>\\S.{0,500}?)\\((?<line>\\d++)(?:,(?<column>\\d++))?[,\\d]*+\\) ?: " \
	"(?:warning|error) "
#define PROJECT "(?: \\[[^\\[\\]\\n]*proj\\])?$"

static const struct {
	const char *tool, *pattern;
} shapes[] = {
	{ "codechecker", "^[ \\t]*+\\[(?:CRITICAL|HIGH|MEDIUM|LOW|STYLE|UNSPECIFIED)\\] " PLACE
			 " (?<message>.*) \\[(?<rule>[-\\w.+]++)\\]" },
	{ "msvc", VISUAL_STUDIO_PLACE "(?<rule>C\\d++): (?<message>.*?)" PROJECT },
	{ "pvs-studio", VISUAL_STUDIO_PLACE "(?<rule>V\\d++):? (?<message>.*?)" PROJECT },
	{ "pvs-studio", "^" PLACE " (?:error|warning|note): (?<rule>V\\d{3,4}) (?<message>.*)" },
	{ "pvs-studio", "^(?<file>[^\\t\\n]++)\\t(?<line>\\d++)\\t(?:err|warn|note)\\t(?<rule>V\\d++) (?<message>.*)" },
	{ "pvs-studio", "^Viva64-EM<#~>\\w++<#~>(?<line>\\d++)<#~>(?<file>[^<\\n]++)<#~>\\w++<#~>(?<rule>V\\d++)<#~>"
			"(?<message>.*?)<#~>(?:(?<dismissed>true)|false)<#~>" },
	/* The mails of Coverity Scan, and cov-format-errors --emacs-style. */
	{ "coverity", "^\\*\\*\\* CID \\d++: ++(?<message>[^(\\n]*?) *+\\((?<rule>[A-Z_.]++)\\)\\n" FILE_NAME
		      ": (?<line>\\d++) in " },
	{ "coverity", "^" PLACE "(?:\\n  Type:| CID \\d++[^:\\n]*+:) (?<message>.*) \\((?<rule>[A-Z_.]++)\\)$" },
	/* Its rules start each word with a capital, as no compiler's message does. */
	{ "infer", "^" FILE_NAME ":(?<line>\\d++): (?:error|warning): (?|[A-Z][\\w ]*+\\((?<rule>[A-Z0-9_]++)\\)|"
		   "(?<rule>[A-Z]\\w*+(?: [A-Z]\\w*+)*+))\\n  (?<message>\\S.*)" },
};

static const GRegex *pattern_of(size_t shape)
{
	static GRegex *patterns[G_N_ELEMENTS(shapes)];

	return regex_cached(&patterns[shape], shapes[shape].pattern);
}

static unsigned number_in(const GMatchInfo *match, const char *name)
{
	g_autofree char *text = g_match_info_fetch_named(match, name);

	return number_from_text(text);
}

static void add_match(Reader *reader, const char *tool, const GMatchInfo *match)
{
	g_autofree char *file = g_match_info_fetch_named(match, "file"),
			*rule = g_match_info_fetch_named(match, "rule");
	g_autofree char *message = g_match_info_fetch_named(match, "message");
	g_autofree char *dismissed = g_match_info_fetch_named(match, "dismissed");
	/* Infer's text has "Null Dereference" for the NULL_DEREFERENCE of its JSON. */
	g_autofree char *name = strchr(rule, ' ') ? g_ascii_strup(g_strdelimit(rule, " ", '_'), -1) : NULL;
	Frame place = place_new(file, number_in(match, "line"), number_in(match, "column"));

	if (dismissed && *dismissed)
		reader->suppressed++;
	else
		reader_add(reader, finding_new(tool, name ?: rule, g_strchomp(message), place), NULL);
}

static bool claims(const char *text)
{
	for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
		if (g_regex_match(pattern_of(i), text, 0, NULL))
			return true;
	return false;
}

static bool read_paragraphs(Reader *reader, const char *text, G_GNUC_UNUSED GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
		g_autoptr(GMatchInfo) match = NULL;

		g_regex_match(pattern_of(i), text, 0, &match);
		for (; g_match_info_matches(match) && !findings_are_too_many(reader->findings);
		     g_match_info_next(match, NULL))
			add_match(reader, shapes[i].tool, match);
	}
	return true;
}

const TextFormat format_paragraphs = { claims, read_paragraphs };
