/* Infer's report.json. */
#include "formats.h"

static void read_trace(Finding *finding, json_t *trace)
{
	json_t *step;
	size_t i;

	json_array_foreach(trace, i, step) {
		const char *description = tree_string(step, "description") ?: "";

		/* InferBO explains an offset, a length and more, each by a trace of its own. No run takes them in turn.
		 */
		if (i > 0 && *description == '<' && g_str_has_suffix(description, " trace>"))
			return;
		/* A trace in two parts goes back to its start for the second, which no run does. */
		if (i > 0 && g_str_has_suffix(description, "trace starts here"))
			continue;
		finding_add_step(finding, place_new(tree_string(step, "filename"), tree_number(step, "line_number"),
						    tree_number(step, "column_number")));
	}
}

static bool claims(json_t *document)
{
	return tree_get(document, "0.bug_type");
}

static bool read_report(Reader *reader, json_t *report, G_GNUC_UNUSED GError **error)
{
	json_t *issue;
	size_t i;

	findings_add_tool(reader->findings, "infer");
	json_array_foreach(report, i, issue) {
		if (json_is_true(tree_get(issue, "suppressed"))) {
			reader->suppressed++;
			continue;
		}

		Frame place =
			place_new(tree_string(issue, "file"), tree_number(issue, "line"), tree_number(issue, "column"));
		place_set_function(&place, tree_string(issue, "procedure"));

		Finding *finding =
			finding_new("infer", tree_string(issue, "bug_type"), tree_string(issue, "qualifier"), place);
		finding_set_fingerprint(finding, "hash/v1", tree_string(issue, "hash"));
		read_trace(finding, tree_get(issue, "bug_trace"));
		reader_add(reader, finding, NULL);
	}
	return true;
}

const TreeFormat format_infer = { claims, read_report };
