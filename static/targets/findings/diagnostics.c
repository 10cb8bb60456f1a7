/* Warnings as compilers print them, "a.c:12:5: warning: text [rule]", alone or among the lines of a build log. */
#include "formats.h"

#define PLACE "^[ \\t]*+((?:[A-Za-z]:)?[^:\\n]+):(\\d+):(?:(\\d+):)? *+"

enum {
	GROUP_FILE = 1,
	GROUP_LINE,
	GROUP_COLUMN,
	GROUP_SEVERITY,
	GROUP_MESSAGE,
	GROUP_RULE
};

/* The ways to write a diagnostic, with the groups above. */
static const struct {
	const char *tool; /* NULL if the rule tells */
	const char *pattern;
} shapes[] = {
	{ NULL, PLACE "(warning|error|note|style|performance|portability): *+(.*?)(?: \\[([-\\w.,=+]++)\\])?(?<![ "
		      "\\t](?=[ \\t]))[ \\t]*+$" },
	{ "flawfinder", PLACE "\\[([0-5])\\] (\\(\\w+\\) (\\w+):.*)" },
	{ "cppcheck", "\\[([^:\\[\\]\\n]+):(\\d+)()\\]: \\((\\w++)[^)\\n]{0,40}+\\) (.*)()" },
};

/* How each tool spells its rules, and whether the notes after such a warning are a path. The first match counts. */
static const struct {
	const char *pattern, *tool;
	bool notes_are_path;
} spellings[] = {
	{ "^-W(error=)?analyzer-", "gcc", true },
	{ "^-W", NULL, false },
	{ "^(clang-analyzer-|[a-z]+\\.)", "clang", true },
	{ "^[a-z]+-", "clang", false },
	{ "^[a-z]\\w+$", "cppcheck", true },
};

typedef struct {
	Reader *reader;
	const char *usual_tool; /* for a warning whose rule does not name one */
	Finding *finding;	/* the last one, which notes and events may still follow */
	bool notes_are_path;
	Frame event; /* where gcc's drawing of a path has got to */
} Log;

static char **match_diagnostic(const char *text, const char **tool)
{
	static GRegex *patterns[G_N_ELEMENTS(shapes)];

	for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
		char **groups = regex_groups(regex_cached(&patterns[i], shapes[i].pattern), text);

		if (groups) {
			*tool = shapes[i].tool;
			return groups;
		}
	}
	return NULL;
}

static const char *tool_of_rule(const char *rule, bool *notes_are_path)
{
	static GRegex *patterns[G_N_ELEMENTS(spellings)];

	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
		if (g_regex_match(regex_cached(&patterns[i], spellings[i].pattern), rule, 0, NULL)) {
			*notes_are_path = spellings[i].notes_are_path;
			return spellings[i].tool;
		}
	}
	return NULL;
}

static bool is_cppcheck(const char *text)
{
	return g_regex_match_simple("\\AChecking \\S.* \\.\\.\\.$", text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

/* Both compilers write [-Wname], so the rest of the log must tell them apart. */
static const char *usual_tool(const char *text)
{
	if (strstr(text, ": In function ") || strstr(text, "[-Wanalyzer-"))
		return "gcc";
	if (is_cppcheck(text))
		return "cppcheck";
	return strstr(text, " generated.\n") ? "clang" : "unknown";
}

static void end_finding(Log *log)
{
	if (log->finding)
		reader_add(log->reader, g_steal_pointer(&log->finding), NULL);
}

static void read_diagnostic(Log *log, char **groups, const char *tool)
{
	Frame place = place_new(groups[GROUP_FILE], number_from_text(groups[GROUP_LINE]),
				number_from_text(groups[GROUP_COLUMN]));

	if (g_str_equal(groups[GROUP_SEVERITY], "note")) {
		if (log->finding && log->notes_are_path && !g_str_has_prefix(groups[GROUP_MESSAGE], "expanded from") &&
		    !g_str_has_prefix(groups[GROUP_MESSAGE], "in expansion of"))
			finding_add_step(log->finding, place);
		return;
	}
	end_finding(log);
	log->notes_are_path = false;
	tool = tool ?: tool_of_rule(groups[GROUP_RULE], &log->notes_are_path) ?: log->usual_tool;
	log->finding = finding_new(tool, groups[GROUP_RULE], groups[GROUP_MESSAGE], place);
	log->event = place;
}

/* gcc draws a path as numbered events under lines of source, and names the file and function when they change. */
static void read_drawing(Log *log, const char *line)
{
	enum {
		FUNCTION = 1,
		FILE_NAME,
		FILE_LINE,
		SOURCE_LINE
	};
	static GRegex *regex;
	g_auto(GStrv) groups =
		regex_groups(regex_cached(&regex, "^[ |+>-]*+(?:(?:‘|')(.+)(?:‘|’|'): events? \\d|"
						  "([^ :|][^:|]*):(\\d+):\\d+:$|(\\d+) \\||\\(\\d+\\) )"),
			     line);

	if (!groups)
		return;
	if (*groups[FUNCTION])
		place_set_function(&log->event, groups[FUNCTION]);
	else if (*groups[FILE_NAME])
		log->event.file = place_new(groups[FILE_NAME], 0, 0).file;
	else if (*groups[SOURCE_LINE])
		log->event.line = number_from_text(groups[SOURCE_LINE]);
	else
		finding_add_step(
			log->finding,
			(Frame){ .function = log->event.function, .file = log->event.file, .line = log->event.line });
}

static bool claims(const char *text)
{
	const char *tool;
	g_auto(GStrv) groups = match_diagnostic(text, &tool);

	/* With no warnings, cppcheck prints only its progress. Its XML may follow that. */
	return groups || (is_cppcheck(text) && !strstr(text, "<results"));
}

static bool read_log(Reader *reader, const char *text, G_GNUC_UNUSED GError **error)
{
	g_autofree char *lines = g_strdup(text);
	Log log = { .reader = reader, .usual_tool = usual_tool(text) };

	if (is_cppcheck(text))
		findings_add_tool(reader->findings, "cppcheck");
	for (char *rest = lines, *line; !findings_are_too_many(reader->findings) && (line = strsep(&rest, "\n"));) {
		const char *tool;
		g_auto(GStrv) groups = match_diagnostic(line, &tool);

		if (groups)
			read_diagnostic(&log, groups, tool);
		else if (log.finding && log.notes_are_path && g_str_equal(log.finding->tool, "gcc"))
			read_drawing(&log, line);
	}
	end_finding(&log);
	return true;
}

const TextFormat format_diagnostics = { claims, read_log };
