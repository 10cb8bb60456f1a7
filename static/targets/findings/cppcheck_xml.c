/* cppcheck --xml, versions 1 and 2. */
#include "formats.h"

static bool is_named(json_t *element, const char *name)
{
	return g_strcmp0(tree_string(element, "name"), name) == 0;
}

static Frame read_place(json_t *element)
{
	return place_new(tree_string(element, "attributes.file"), tree_number(element, "attributes.line"),
			 tree_number(element, "attributes.column"));
}

static void read_error(Reader *reader, json_t *element)
{
	json_t *children = tree_get(element, "children");
	Finding *finding = finding_new("cppcheck", tree_string(element, "attributes.id"),
				       tree_string(element, "attributes.msg"), read_place(element));
	g_autofree char *weakness = g_strdup_printf("CWE-%u", tree_number(element, "attributes.cwe"));

	/* The finding's own place comes first, and the start of its path last. */
	for (size_t i = json_array_size(children); i-- > 0;) {
		if (is_named(json_array_get(children, i), "location")) {
			finding->place = read_place(json_array_get(children, i));
			finding_add_step(finding, finding->place);
		}
	}
	reader_add(reader, finding, weakness);
}

static bool claims(json_t *document)
{
	return is_named(document, "results");
}

static bool read_errors(Reader *reader, json_t *parent, GError **error)
{
	json_t *child;
	size_t i;

	findings_add_tool(reader->findings, "cppcheck");
	json_array_foreach(tree_get(parent, "children"), i, child) {
		if (is_named(child, "errors"))
			read_errors(reader, child, error);
		/* Information is about cppcheck's own run, such as a header that it did not find. */
		else if (is_named(child, "error") &&
			 g_strcmp0(tree_string(child, "attributes.severity"), "information") != 0)
			read_error(reader, child);
	}
	return true;
}

const TreeFormat format_cppcheck_xml = { claims, read_errors };
