/* semgrep --json. */
#include "formats.h"

static void read_result(Reader *reader, json_t *result)
{
	Frame place = place_new(tree_string(result, "path"), tree_number(result, "start.line"),
				tree_number(result, "start.col"));
	Finding *finding =
		finding_new("semgrep", tree_string(result, "check_id"), tree_string(result, "extra.message"), place);
	const char *fingerprint = tree_string(result, "extra.fingerprint");
	/* One string or a list of them. */
	char *weaknesses = json_dumps(tree_get(result, "extra.metadata.cwe"), JSON_ENCODE_ANY);

	if (g_strcmp0(fingerprint, "requires login") != 0)
		finding_set_fingerprint(finding, "matchBasedId/v1", fingerprint);
	reader_add(reader, finding, weaknesses);
	free(weaknesses);
}

static bool claims(json_t *document)
{
	return tree_get(document, "results.0.check_id") ||
	       (json_is_array(tree_get(document, "results")) && tree_get(document, "paths"));
}

static bool read_output(Reader *reader, json_t *output, G_GNUC_UNUSED GError **error)
{
	json_t *results = tree_get(output, "results"), *result;
	size_t i;

	if (json_array_size(results) == 0 && !tree_get(output, "paths.scanned.0")) {
		reader->failed_runs++;
		return true;
	}
	findings_add_tool(reader->findings, "semgrep");
	json_array_foreach(results, i, result) {
		if (json_is_true(tree_get(result, "extra.is_ignored")))
			reader->suppressed++;
		else
			read_result(reader, result);
	}
	return true;
}

const TreeFormat format_semgrep = { claims, read_output };
