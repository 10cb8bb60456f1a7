/* The property lists of clang --analyze, which cppcheck --plist-output writes too. */
#include "formats.h"

/* The JSON value that a property list's element stands for. Numbers stay text. */
static json_t *plist_value(json_t *element)
{
	json_t *children = tree_get(element, "children"), *child;
	const char *name = tree_string(element, "name") ?: "";
	size_t i;

	if (g_str_equal(name, "array")) {
		json_t *array = json_array();

		json_array_foreach(children, i, child)
			json_array_append_new(array, plist_value(child));
		return array;
	}
	if (g_str_equal(name, "dict")) {
		json_t *object = json_object();

		for (i = 0; i + 1 < json_array_size(children); i += 2)
			json_object_set_new(object, tree_string(json_array_get(children, i), "text"),
					    plist_value(json_array_get(children, i + 1)));
		return object;
	}
	return json_string(tree_string(element, "text") ?: "");
}

static Frame read_place(json_t *plist, json_t *owner)
{
	json_t *file = json_array_get(tree_get(plist, "files"), tree_number(owner, "location.file"));

	return place_new(json_string_value(file), tree_number(owner, "location.line"),
			 tree_number(owner, "location.col"));
}

static bool claims(json_t *document)
{
	return g_strcmp0(tree_string(document, "name"), "plist") == 0;
}

static bool read_plist(Reader *reader, json_t *document, GError **error)
{
	g_autoptr(json_t) plist = plist_value(tree_get(document, "children.0"));
	const char *tool = strstr(tree_string(plist, "clang_version") ?: "", "cppcheck") ? "cppcheck" : "clang";
	json_t *diagnostics = tree_get(plist, "diagnostics"), *diagnostic, *piece;
	size_t i, j;

	if (!json_is_array(diagnostics))
		return fail(error, "%s is a property list without \"diagnostics\"; give one from clang --analyze",
			    reader->path);
	findings_add_tool(reader->findings, tool);
	json_array_foreach(diagnostics, i, diagnostic) {
		Finding *finding = finding_new(tool, tree_string(diagnostic, "check_name"),
					       tree_string(diagnostic, "description"), read_place(plist, diagnostic));

		place_set_function(&finding->place, tree_string(diagnostic, "issue_context"));
		finding_set_fingerprint(finding, "issueHash/v1",
					tree_string(diagnostic, "issue_hash_content_of_line_in_context"));
		json_array_foreach(tree_get(diagnostic, "path"), j, piece)
			if (g_strcmp0(tree_string(piece, "kind"), "event") == 0)
				finding_add_step(finding, read_place(plist, piece));
		reader_add(reader, finding, NULL);
	}
	return true;
}

const TreeFormat format_clang_plist = { claims, read_plist };
