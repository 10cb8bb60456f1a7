/* The lines that a unified diff changes, numbered as they are once it is applied. */
#include "formats.h"
#include "text.h"

/* Bytes. A larger patch changes too much to aim at. */
#define MAX_DIFF_FILE (64u << 20)

/* Changes to documents and build files can never be reached. */
#define SOURCE_PATTERN "(?i)\\.(c|cc|cp|cpp|cxx|c\\+\\+|h|hh|hpp|hxx|h\\+\\+|inc|inl|ipp|tcc|def|y|yy|l|ll|re|rl)$"

typedef struct {
	Findings *findings;
	const char *file;	     /* NULL while the hunks are not of a source file */
	unsigned line;		     /* in the new file, of the next line */
	unsigned old_left, new_left; /* lines that the hunk has yet to show */
	bool removed;		     /* lines were taken out here, and nothing has been put in their place */
	unsigned hunks;
} Diff;

/* From a file header: a name, which git may quote and put under a/ or b/, and perhaps a tab and a date. */
static const char *source_file(const char *text)
{
	static GRegex *source;
	g_autofree char *written = g_strchomp(g_strndup(text, strcspn(text, "\t")));
	size_t length = strlen(written);
	bool quoted = length > 1 && written[0] == '"' && written[length - 1] == '"';

	if (quoted)
		written[length - 1] = '\0';

	/* GLib warns of a backslash with nothing after it. */
	quoted &= !g_str_has_suffix(written, "\\");

	g_autofree char *name = quoted ? g_strcompress(written + 1) : g_strdup(written);
	if (!g_regex_match(regex_cached(&source, SOURCE_PATTERN), name, 0, NULL))
		return NULL;

	bool prefixed = g_str_has_prefix(name, "a/") || g_str_has_prefix(name, "b/");
	return place_new(prefixed ? name + strlen("a/") : name, 0, 0).file;
}

static void add_change(Diff *diff, unsigned line, const char *message)
{
	diff->removed = false;
	if (!diff->file)
		return;

	Finding *finding = finding_new("diff", NULL, message, (Frame){ .file = diff->file, .line = MAX(line, 1) });
	finding->source = FINDING_DIFF;
	g_ptr_array_add(diff->findings->items, finding);
}

static bool start_hunk(Diff *diff, const char *line)
{
	static GRegex *regex;
	g_auto(GStrv) groups =
		regex_groups(regex_cached(&regex, "^@@ -\\d+(?:,(\\d+))? \\+(\\d+)(?:,(\\d+))? @@"), line);

	if (!groups)
		return false;
	diff->old_left = *groups[1] ? number_from_text(groups[1]) : 1;
	diff->new_left = *groups[3] ? number_from_text(groups[3]) : 1;
	/* An empty range is named by the line before it. */
	diff->line = number_from_text(groups[2]) + (diff->new_left == 0);
	diff->hunks++;
	return true;
}

static bool read_hunk_line(Diff *diff, const char *line)
{
	/* Mail programs and editors strip the space from an empty line of context. */
	char mark = *line ?: ' ';
	bool in_old = mark == ' ' || mark == '-', in_new = mark == ' ' || mark == '+';

	if (!in_old && !in_new)
		return mark == '\\';
	if ((in_old && !diff->old_left) || (in_new && !diff->new_left))
		return false;
	diff->old_left -= in_old;
	diff->new_left -= in_new;
	diff->removed |= mark == '-';
	if (mark == '+' && line[1 + strspn(line + 1, " \t")])
		add_change(diff, diff->line, "changed by the patch");
	else if (diff->removed && (mark == ' ' || diff->old_left + diff->new_left == 0))
		add_change(diff, diff->line, "follows lines that the patch removes");
	diff->line += in_new;
	return true;
}

static bool read_line(Diff *diff, const char *line)
{
	if (diff->old_left || diff->new_left)
		return read_hunk_line(diff, line);
	if (g_str_has_prefix(line, "--- "))
		diff->file = source_file(line + strlen("--- "));
	else if (g_str_has_prefix(line, "+++ /dev/null"))
		diff->file = NULL;
	/* The old name serves when the new one is a copy's, such as parser.c.new. */
	else if (g_str_has_prefix(line, "+++ "))
		diff->file = source_file(line + strlen("+++ ")) ?: diff->file;
	return !g_str_has_prefix(line, "@@ -") || start_hunk(diff, line);
}

bool findings_read_diff(Findings *findings, const char *path, GError **error)
{
	g_autofree char *text = text_read(path, MAX_DIFF_FILE, error);
	Diff diff = { .findings = findings };
	unsigned before = findings->items->len, number = 0;

	if (!text)
		return false;
	for (char *rest = text; rest && *rest;) {
		number++;
		if (!read_line(&diff, strsep(&rest, "\n")))
			return fail(error,
				    "%s:%u: the line does not fit its hunk's header; make the patch again with git "
				    "diff or diff -u",
				    path, number);
		if (!findings_check_count(findings, path, error))
			return false;
	}
	if (diff.old_left || diff.new_left)
		return fail(error, "%s:%u: the patch is cut short inside a hunk; save all of it", path, number);
	if (findings->may_miss_program && (diff.hunks || !*text || strstr(text, "diff --git ")))
		return true;
	if (!diff.hunks)
		return fail(error, "%s is not a unified diff; make one with git diff or diff -u", path);
	if (findings->items->len == before)
		return fail(error, "%s changes no line of a C or C++ file, so there is nothing to aim at", path);
	return true;
}
