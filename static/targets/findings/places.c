/* Places written as file:line: one from the config, or a list such as grep -n prints. */
#include "formats.h"

/* The line has no place unless `place->line` is set. Returns what follows it. */
static char *read_place(const char *text, Frame *place)
{
	static GRegex *regex;
	g_auto(GStrv) groups = regex_groups(
		regex_cached(&regex, "\\A\\s*+((?:[A-Za-z]:)?[^:\\n]+):(\\d+)(?::(\\d+))?(?:[:\\s]++(.*))?$"), text);

	*place = groups ? place_new(groups[1], number_from_text(groups[2]), number_from_text(groups[3])) : (Frame){ 0 };
	return groups ? g_strdup(groups[4]) : NULL;
}

static void add_place(Findings *findings, Frame place, const char *message)
{
	Finding *finding = finding_new("line", NULL, message, place);

	finding->source = FINDING_LINE;
	g_ptr_array_add(findings->items, finding);
}

bool findings_add_line(Findings *findings, const char *file_and_line, GError **error)
{
	Frame place;
	g_autofree char *rest = read_place(file_and_line, &place);

	if (!place.file || !place.line || *rest)
		return fail(error, "'%s' is not a place; write a file and a line from 1 up, as in parser.c:120",
			    file_and_line);
	add_place(findings, place, NULL);
	return true;
}

static bool claims(const char *text)
{
	Frame place;
	g_autofree char *rest = read_place(text, &place);

	/* Without an extension it is more likely a time of day. */
	return place.file && place.line && strchr(place.file, '.');
}

static bool read_list(Reader *reader, const char *text, GError **error)
{
	g_autofree char *lines = g_strdup(text);
	char *rest = lines;

	for (unsigned number = 1; rest && !findings_are_too_many(reader->findings); number++) {
		char *line = strsep(&rest, "\n");
		Frame place;
		g_autofree char *message = read_place(g_strstrip(line), &place);

		if (place.file && place.line)
			add_place(reader->findings, place, message);
		else if (*line)
			return fail(error,
				    "%s:%u: the line does not start with file:line as those before it do; correct or "
				    "remove it",
				    reader->path, number);
	}
	return true;
}

const TextFormat format_places = { claims, read_list };
