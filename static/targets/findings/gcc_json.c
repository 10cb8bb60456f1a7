/* gcc -fdiagnostics-format=json. */
#include "formats.h"

static Frame read_place(json_t *location)
{
	return place_new(tree_string(location, "file"), tree_number(location, "line"), tree_number(location, "column"));
}

static void read_diagnostic(Reader *reader, json_t *diagnostic)
{
	Finding *finding = finding_new("gcc", tree_string(diagnostic, "option"), tree_string(diagnostic, "message"),
				       read_place(tree_get(diagnostic, "locations.0.caret")));
	g_autofree char *weakness = g_strdup_printf("CWE-%u", tree_number(diagnostic, "metadata.cwe"));
	json_t *event;
	size_t i;

	json_array_foreach(tree_get(diagnostic, "path"), i, event) {
		Frame step = read_place(tree_get(event, "location"));

		place_set_function(&step, tree_string(event, "function"));
		finding_add_step(finding, step);
	}
	reader_add(reader, finding, weakness);
}

static bool claims(json_t *document)
{
	return tree_get(document, "0.kind") && tree_get(document, "0.locations");
}

static bool read_diagnostics(Reader *reader, json_t *diagnostics, GError **error)
{
	json_t *diagnostic;
	size_t i;

	json_array_foreach(diagnostics, i, diagnostic) {
		if (g_strcmp0(tree_string(diagnostic, "kind"), "note") != 0)
			read_diagnostic(reader, diagnostic);
		/* gcc nests the later warnings of a group under its first. */
		read_diagnostics(reader, tree_get(diagnostic, "children"), error);
	}
	return true;
}

const TreeFormat format_gcc_json = { claims, read_diagnostics };
