/* The text that SVF's saber prints. A finding's place is the allocation; its path comes after that, so is no flow. */
#include "formats.h"

static const GRegex *bug_pattern(void)
{
	static GRegex *regex;

	return regex_cached(&regex, "(NeverFree|PartialLeak|Double Free|FileNeverClose|PartialFileClose) ?:"
				    " *((?:memory allocation|file open location) at) ?:(.*)");
}

/* SVF 3 writes { "ln": 5, "cl": 9, "fl": "a.c" }; SVF 2 leaves out the quotes and commas. */
static Frame read_place(const char *text)
{
	static GRegex *regex;
	/* No place is longer, and the pattern would try each "ln" of a longer line against all the rest. */
	g_autofree char *start = g_strndup(text, strnlen(text, PATH_MAX));
	g_auto(GStrv) groups = regex_groups(
		regex_cached(&regex,
			     "ln\"?: *(\\d+),? *(?:\"?cl\"?: *(\\d+),? *)?\"?(?:fl|file)\"?: *+\"?([^\"]+?)\"? *+[})]"),
		start);

	return groups ? place_new(groups[3], number_from_text(groups[1]), number_from_text(groups[2])) : (Frame){ 0 };
}

static bool claims(const char *text)
{
	return g_regex_match(bug_pattern(), text, 0, NULL);
}

static bool read_bugs(Reader *reader, const char *text, GError **error)
{
	g_autofree char *lines = g_strdup(text);
	char *rest = lines;

	for (unsigned number = 1; rest && !findings_are_too_many(reader->findings); number++) {
		g_auto(GStrv) bug = regex_groups(bug_pattern(), strsep(&rest, "\n"));

		if (!bug)
			continue;
		if (!strchr(bug[3], ')'))
			return fail(error, "%s:%u: the line is cut short; have saber write the file again",
				    reader->path, number);

		g_autofree char *message = g_strdup_printf("%s: %s this line", bug[1], bug[2]);
		reader_add(reader, finding_new("svf", bug[1], message, read_place(bug[3])), NULL);
	}
	return true;
}

const TextFormat format_svf = { claims, read_bugs };
