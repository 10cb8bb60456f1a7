/* Building one finding. */
#include "formats.h"

unsigned number_from_text(const char *text)
{
	gint64 number = text ? g_ascii_strtoll(text, NULL, 10) : 0;

	return number > 0 && number <= G_MAXINT ? number : 0;
}

const GRegex *regex_cached(GRegex **cache, const char *pattern)
{
	if (!*cache)
		*cache = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
	return *cache;
}

char **regex_groups(const GRegex *regex, const char *text)
{
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(regex, text, 0, &match))
		return NULL;

	int count = g_regex_get_capture_count(regex) + 1;
	char **groups = g_new0(char *, count + 1);
	for (int i = 0; i < count; i++)
		groups[i] = i < g_match_info_get_match_count(match) ? g_match_info_fetch(match, i) : g_strdup("");
	return groups;
}

Frame place_new(const char *file, unsigned line, unsigned column)
{
	g_autofree char *copy = g_utf8_make_valid(file && strnlen(file, PATH_MAX) < PATH_MAX ? file : "", -1);
	const char *tidy = g_strdelimit(copy, "\\", '/');

	while (g_str_has_prefix(tidy, "./"))
		tidy += 1 + strspn(tidy + 1, "/");
	return (Frame){ .file = *tidy ? g_intern_string(tidy) : NULL, .line = line, .column = column };
}

void place_set_function(Frame *place, const char *function)
{
	place->function = function && *function ? function_name_normalise(function) : NULL;
}

Finding *finding_new(const char *tool, const char *rule, const char *message, Frame place)
{
	Finding *finding = g_new0(Finding, 1);

	finding->tool = g_intern_string(tool);
	finding->rule = rule && *rule ? g_intern_string(rule) : NULL;
	finding->message = message && *message ? g_utf8_make_valid(message, -1) : NULL;
	finding->place = place;
	finding->flow = g_array_new(FALSE, FALSE, sizeof(Frame));
	return finding;
}

void finding_free(Finding *finding)
{
	if (!finding)
		return;
	g_free(finding->message);
	g_array_unref(finding->flow);
	json_decref(finding->sarif);
	json_decref(finding->sarif_rule);
	json_decref(finding->sarif_run);
	g_clear_pointer(&finding->origins, g_array_unref);
	g_free(finding);
}

static bool same_line(const Frame *a, const Frame *b)
{
	return a->file == b->file && a->line == b->line;
}

void finding_add_step(Finding *finding, Frame step)
{
	GArray *flow = finding->flow;

	if (step.file && step.line && !(flow->len && same_line(&g_array_index(flow, Frame, flow->len - 1), &step)))
		g_array_append_val(flow, step);
}

void finding_set_fingerprint(Finding *finding, const char *name, const char *value)
{
	if (value && *value)
		finding->sarif = json_pack("{s{ss}}", "fingerprints", name, value);
}

/* A tool's path ends at the finding's place, or goes on from there into a callee. */
static void end_flow_before_place(Finding *finding)
{
	for (unsigned i = finding->flow->len; i-- > 0;) {
		const Frame *step = &g_array_index(finding->flow, Frame, i);

		if (same_line(step, &finding->place)) {
			finding->place.function = finding->place.function ?: step->function;
			g_array_set_size(finding->flow, i);
			return;
		}
	}
}

void reader_add(Reader *reader, Finding *finding, const char *weaknesses)
{
	findings_add_tool(reader->findings, finding->tool);
	if (!finding->place.file || !finding->place.line || findings_are_too_many(reader->findings)) {
		reader->unplaced++;
		finding_free(finding);
		return;
	}
	end_flow_before_place(finding);
	finding_classify(finding, weaknesses);
	g_ptr_array_add(reader->findings->items, finding);
}
