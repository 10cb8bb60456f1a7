/* Recognises an analyser's output and hands it to its reader. */
#include "formats.h"
#include "text.h"

/* Bytes. A parsed document takes about ten times the memory of its text. */
#define MAX_FINDINGS_FILE (512u << 20)

#define KNOWN_FORMATS                                                                                    \
	"ebfuzz reads SARIF 2.1.0, compiler-style warnings, and the own formats of Clang, CodeChecker, " \
	"CodeQL, Coverity, cppcheck, Flawfinder, gcc, Infer, MSVC, PVS-Studio, Semgrep, SonarQube and SVF"

static const TreeFormat *const tree_formats[] = {
	&format_sarif,	     &format_semgrep,	   &format_infer,	&format_gcc_json,
	&format_clang_plist, &format_cppcheck_xml, &format_issue_lists,
};

static const TextFormat *const text_formats[] = {
	&format_flawfinder_csv, &format_codeql_csv,  &format_svf,
	&format_paragraphs,	&format_diagnostics, &format_places,
};

Findings *findings_new(void)
{
	Findings *findings = g_new0(Findings, 1);

	findings->items = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
	findings->tools = g_ptr_array_new();
	findings->gaps = g_ptr_array_new();
	return findings;
}

void findings_free(Findings *findings)
{
	if (!findings)
		return;
	g_ptr_array_unref(findings->items);
	g_ptr_array_unref(findings->tools);
	g_ptr_array_unref(findings->gaps);
	g_free(findings);
}

bool findings_are_too_many(const Findings *findings)
{
	return findings->items->len > FINDINGS_MAX || findings->tools->len > TOOLS_MAX;
}

bool findings_check_count(const Findings *findings, const char *path, GError **error)
{
	bool of_tools = findings->tools->len > TOOLS_MAX;

	return !findings_are_too_many(findings) ||
	       fail(error, "with %s there are more than the limit of %d %s; keep those that matter", path,
		    of_tools ? TOOLS_MAX : FINDINGS_MAX, of_tools ? "tools" : "findings");
}

void findings_add_tool(Findings *findings, const char *tool)
{
	tool = g_intern_string(tool);
	if (!findings_are_too_many(findings) && !g_ptr_array_find(findings->tools, tool, NULL))
		g_ptr_array_add(findings->tools, (char *)tool);
}

unsigned findings_tool_count(const Findings *findings, const Finding *finding)
{
	int count = findings->tools->len;

	for (unsigned i = 0; i < findings->gaps->len; i++)
		count -= findings->gaps->pdata[i] == finding->place.file;
	return MAX(count, 1);
}

static const char *skip_space(const char *text)
{
	return text + strspn(text, " \t\n");
}

/* A bracket alone is not enough: build logs have lines such as "[ 10%] Building". */
static bool starts_document(const char *text)
{
	if (*text == '{' || *text == '[') {
		char next = *skip_space(text + 1);

		return !next || strchr(*text == '{' ? "\"}" : "{]", next);
	}
	return g_str_has_prefix(text, "<?xml") || g_str_has_prefix(text, "<results") ||
	       g_str_has_prefix(text, "<plist");
}

/* The next document that starts a line, or NULL. Tools print progress around theirs. */
static const char *find_document(const char *text)
{
	for (text = skip_space(text); *text; text = skip_space(strchrnul(text, '\n')))
		if (starts_document(text))
			return text;
	return NULL;
}

static bool read_document(Reader *reader, json_t *document, GError **error)
{
	/* What gcc and Infer write when they find nothing. */
	if (json_is_array(document) && json_array_size(document) == 0)
		return true;
	for (size_t i = 0; i < G_N_ELEMENTS(tree_formats); i++)
		if (tree_formats[i]->claims(document))
			return tree_formats[i]->read(reader, document, error);
	return fail(error, "%s is well formed, but is no analyser's output; " KNOWN_FORMATS, reader->path);
}

static bool read_documents(Reader *reader, const char *text, GError **error)
{
	for (const char *at = find_document(text); at && !findings_are_too_many(reader->findings);
	     at = find_document(at)) {
		g_autoptr(json_t) document =
			(*at == '<' ? tree_from_xml : tree_from_json)(reader->path, text, &at, error);

		if (!document || !read_document(reader, document, error))
			return false;
	}
	return true;
}

static bool read_text(Reader *reader, const char *text, GError **error)
{
	const char *start = skip_space(text);

	if (!*start)
		return fail(error, "%s is empty; most analysers write to standard error, so save that too",
			    reader->path);
	if (starts_document(start))
		return read_documents(reader, text, error);
	for (size_t i = 0; i < G_N_ELEMENTS(text_formats); i++)
		if (text_formats[i]->claims(text))
			return text_formats[i]->read(reader, text, error);
	if (find_document(start))
		return read_documents(reader, text, error);
	return fail(error, "%s:1: no findings are recognised in this file; " KNOWN_FORMATS, reader->path);
}

/* Undoes what terminals, CI services and web pages add: colours, times, code fences and no-break spaces. */
static char *read_plain(const char *path, GError **error)
{
	static GRegex *decoration;
	g_autofree char *text = text_read(path, MAX_FINDINGS_FILE, error);

	if (!text)
		return NULL;
	regex_cached(&decoration, "\\e\\[[0-9;]*[mK]|^\\[?\\d{4}-\\d\\d-\\d\\d[T ][0-9:.]+Z?\\]? |^```\\w*$");

	char *bare = g_regex_replace_literal(decoration, text, -1, 0, "", 0, error);
	if (bare)
		text_plain_spaces(bare);
	return bare;
}

bool findings_read(Findings *findings, const char *path, GError **error)
{
	Reader reader = { .findings = findings, .path = g_str_equal(path, "-") ? "standard input" : path };
	g_autofree char *text = read_plain(path, error);

	if (!text || !read_text(&reader, text, error) || !findings_check_count(findings, reader.path, error))
		return false;
	if (reader.failed_runs)
		note("%s: runs that failed or scanned nothing, and so do not count towards the scores: %u", reader.path,
		     reader.failed_runs);
	if (reader.suppressed)
		note("%s: left out as suppressed or resolved: %u", reader.path, reader.suppressed);
	if (reader.unplaced)
		note("%s: left out for lack of a file and line: %u", reader.path, reader.unplaced);
	return true;
}

bool findings_read_output(Findings *findings, const char *path, const TextFormat *format, GError **error)
{
	Reader reader = { .findings = findings, .path = "its output" };
	g_autofree char *text = read_plain(path, error);

	if (!text || !(format ? format->read : read_text)(&reader, text, error) ||
	    !findings_check_count(findings, reader.path, error))
		return false;
	return !reader.failed_runs || fail(error, "its output says that the run failed");
}
