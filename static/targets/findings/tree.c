/* JSON and XML, both as Jansson values. */
#include "formats.h"

#include <expat.h>

/* Real output nests about ten deep, and freeing a tree takes a stack frame for each level. */
#define MAX_DEPTH 256
/* In one document. A value takes up to 200 bytes of memory however short its text, and an element 800. */
#define MAX_JSON_VALUES 20000000
#define MAX_XML_ELEMENTS 3000000
/* Bytes first given to Expat. It copies them, and the text may go on with many more documents. */
#define FIRST_XML_CHUNK 1024

#define TOO_DEEP                                                \
	"is nested too deeply, past the limit of " G_STRINGIFY( \
		MAX_DEPTH) " levels; check that it is an analyser's output"
#define TOO_MANY(limit, what) "has more than the limit of " G_STRINGIFY(limit) " " what "; analyse the program in parts"

static void *fail_at(const char *path, const char *text, const char *at, const char *syntax, const char *cause,
		     GError **error)
{
	const char *line_start = text;
	unsigned line = 1;

	for (const char *c = text; c < at; c++) {
		if (*c == '\n') {
			line++;
			line_start = c + 1;
		}
	}
	fail(error, "%s:%u:%td: the %s is %s (%s); have the analyser write the file again", path, line,
	     at - line_start + 1, syntax, at[strspn(at, " \t\n")] ? "broken" : "cut short", cause);
	return NULL;
}

static const char *end_of_string(const char *quote)
{
	const char *at = quote + 1;

	while (*(at += strcspn(at, "\"\\")) == '\\' && at[1])
		at += 2;
	return *at ? at : at - 1;
}

/* What is wrong with the size of the document at `at`, or NULL. Jansson would find out only by building it. */
static const char *json_excess(const char *at)
{
	unsigned depth = 0, values = 0;

	for (; *at; at++) {
		if (*at == '"')
			at = end_of_string(at);
		else if ((*at == '}' || *at == ']') && --depth == 0)
			break;
		else if ((*at == '{' || *at == '[') && ++depth > MAX_DEPTH)
			return TOO_DEEP;
		else if ((*at == '{' || *at == '[' || *at == ',') && ++values > MAX_JSON_VALUES)
			return TOO_MANY(MAX_JSON_VALUES, "values");
	}
	return NULL;
}

json_t *tree_from_json(const char *path, const char *text, const char **at, GError **error)
{
	const char *excess = json_excess(*at);
	if (excess) {
		fail(error, "%s %s", path, excess);
		return NULL;
	}

	json_error_t problem;
	json_t *document = json_loads(*at, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &problem);

	*at += problem.position;
	/* Jansson stops after the character that it cannot take. */
	return document ?: fail_at(path, text, *at - (**at && problem.position), "JSON", problem.text, error);
}

typedef struct {
	XML_Parser parser;
	unsigned depth, elements;
	const char *refusal; /* why parsing was stopped, or NULL */
	size_t end;	     /* the offset after the root element; 0 until it is closed */

	/* Since the last tag. NULL while the document is only measured, and no tree is built. */
	GString *text;
	json_t *open[MAX_DEPTH];
} XmlBuilder;

static void refuse(XmlBuilder *builder, const char *why)
{
	builder->refusal = why;
	XML_StopParser(builder->parser, XML_FALSE);
}

/* Entities and default attributes let a small file stand for a huge one. */
static void open_doctype(void *data, G_GNUC_UNUSED const char *name, G_GNUC_UNUSED const char *system_id,
			 G_GNUC_UNUSED const char *public_id, int has_declarations)
{
	if (has_declarations)
		refuse(data, "declares XML entities or attributes, which no analyser does; remove its DOCTYPE");
}

static void add_element(XmlBuilder *builder, const char *name, const char **attributes)
{
	json_t *element = json_pack("{ss s{} s[]}", "name", name, "attributes", "children");

	for (; *attributes; attributes += 2)
		json_object_set_new(json_object_get(element, "attributes"), attributes[0], json_string(attributes[1]));
	if (builder->depth)
		json_array_append_new(json_object_get(builder->open[builder->depth - 1], "children"), element);
	builder->open[builder->depth] = element;
	g_string_truncate(builder->text, 0);
}

static void open_element(void *data, const char *name, const char **attributes)
{
	XmlBuilder *builder = data;

	if (builder->depth == MAX_DEPTH)
		refuse(builder, TOO_DEEP);
	else if (++builder->elements > MAX_XML_ELEMENTS)
		refuse(builder, TOO_MANY(MAX_XML_ELEMENTS, "elements"));
	else if (builder->text)
		add_element(builder, name, attributes);
	builder->depth++;
}

static void close_element(void *data, G_GNUC_UNUSED const char *name)
{
	XmlBuilder *builder = data;

	builder->depth--;
	if (builder->text) {
		json_object_set_new(builder->open[builder->depth], "text", json_string(g_strstrip(builder->text->str)));
		g_string_truncate(builder->text, 0);
	}
	if (builder->depth == 0) {
		builder->end = XML_GetCurrentByteIndex(builder->parser) + XML_GetCurrentByteCount(builder->parser);
		XML_StopParser(builder->parser, XML_FALSE);
	}
}

static void add_text(void *data, const char *text, int length)
{
	XmlBuilder *builder = data;

	if (builder->text)
		g_string_append_len(builder->text, text, length);
}

static bool parse_xml(XmlBuilder *builder, const char *path, const char *text, const char *start, GError **error)
{
	/* The text is UTF-8 by now, whatever its declaration says. */
	XML_Parser parser = builder->parser = XML_ParserCreate("UTF-8");
	const char *next = start;
	size_t length;

	XML_SetUserData(parser, builder);
	XML_SetStartDoctypeDeclHandler(parser, open_doctype);
	XML_SetElementHandler(parser, open_element, close_element);
	XML_SetCharacterDataHandler(parser, add_text);
	/* Chunks grow, since Expat reads a token that one of them cuts from its start again. */
	do {
		length = strnlen(next, FIRST_XML_CHUNK + (next - start));
		next += length;
	} while (XML_Parse(parser, next - length, length, !*next) == XML_STATUS_OK && *next);

	enum XML_Error code = XML_GetErrorCode(parser);
	bool cut = code == XML_ERROR_UNCLOSED_TOKEN || code == XML_ERROR_NO_ELEMENTS;
	if (builder->refusal)
		fail(error, "%s %s", path, builder->refusal);
	else if (!builder->end)
		fail_at(path, text, cut ? next : start + MAX(XML_GetCurrentByteIndex(parser), 0), "XML",
			XML_ErrorString(code), error);
	XML_ParserFree(parser);
	return builder->end;
}

json_t *tree_from_xml(const char *path, const char *text, const char **at, GError **error)
{
	g_autoptr(GString) pending = g_string_new(NULL);
	XmlBuilder measure = { 0 }, builder = { .text = pending };

	if (!parse_xml(&measure, path, text, *at, error) || !parse_xml(&builder, path, text, *at, error))
		g_clear_pointer(&builder.open[0], json_decref);
	*at += builder.end;
	return builder.open[0];
}

json_t *tree_get(json_t *value, const char *keys)
{
	while (value && *keys) {
		size_t length = strcspn(keys, ".");

		value = g_ascii_isdigit(*keys) ? json_array_get(value, number_from_text(keys))
					       : json_object_getn(value, keys, length);
		keys += length + (keys[length] == '.');
	}
	return value;
}

const char *tree_string(json_t *value, const char *keys)
{
	return json_string_value(tree_get(value, keys));
}

unsigned tree_number(json_t *value, const char *keys)
{
	json_t *found = tree_get(value, keys);
	double number = json_number_value(found);

	if (json_is_string(found))
		return number_from_text(json_string_value(found));
	return number > 0 && number <= G_MAXINT ? number : 0;
}
