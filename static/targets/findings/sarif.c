/* SARIF 2.1.0, from any tool. */
#include "formats.h"

/* A base id may refer to another. More links than this are a cycle. */
#define MAX_BASE_DEPTH 16
/*
 * Any number of results may refer to one rule or artifact, so each reads only so much of it: bytes of a name, a URI or
 * a stored message, and elements of a list.
 */
#define MAX_SHARED_TEXT 4096
#define MAX_SHARED_ITEMS 64
/* Bytes after which a message gets no more, since it may repeat a long argument. */
#define MAX_FILLED_MESSAGE 16384

/* The first word of a driver's name, where that is not what ebfuzz calls the tool. */
static const struct {
	const char *word, *tool;
} aliases[] = {
	{ "gnu", "gcc" },
	{ "clang-tidy", "clang" },
	{ "clang-analyzer", "clang" },
};

/* Tools whose driver's name goes on with an edition or a language, as "Semgrep OSS" does. */
static const char *const first_words[] = { "clang", "codeql", "cppcheck", "infer", "semgrep", NULL };

/* As tree_string(), but NULL if it is too long. */
static const char *shared_string(json_t *value, const char *keys)
{
	return json_string_length(tree_get(value, keys)) <= MAX_SHARED_TEXT ? tree_string(value, keys) : NULL;
}

static const char *tool_name(json_t *run)
{
	g_autofree char *name = g_utf8_strdown(shared_string(run, "tool.driver.name") ?: "unknown", -1);
	g_autofree char *word = g_strndup(name, strcspn(name, " "));

	for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
		if (g_str_equal(word, aliases[i].word))
			return aliases[i].tool;
	return g_intern_string(g_strv_contains(first_words, word) ? word : g_strdelimit(name, " \t\n", '-'));
}

/* The element that an "index" property names. The property's default, -1, names none. */
static json_t *element_at(json_t *array, json_t *index)
{
	return json_is_integer(index) ? json_array_get(array, json_integer_value(index)) : NULL;
}

static char *path_from_uri(const char *uri)
{
	if (g_ascii_strncasecmp(uri, "file://", strlen("file://")) == 0)
		uri = strchrnul(uri + strlen("file://"), '/');
	else if (g_ascii_strncasecmp(uri, "file:", strlen("file:")) == 0)
		uri += strlen("file:");
	/* Some tools write a path as it is, percent signs and all. */
	return g_uri_unescape_string(uri, NULL) ?: g_strdup(uri);
}

/* A path stays relative if the run does not say what its base id stands for. */
static char *artifact_path(json_t *run, json_t *artifact, unsigned depth)
{
	if (!tree_string(artifact, "uri"))
		artifact = tree_get(element_at(tree_get(run, "artifacts"), tree_get(artifact, "index")), "location");

	const char *uri = shared_string(artifact, "uri"), *base_id = shared_string(artifact, "uriBaseId");
	if (!uri)
		return NULL;

	g_autofree char *path = path_from_uri(uri);
	if (!base_id || g_path_is_absolute(path) || depth == MAX_BASE_DEPTH)
		return g_steal_pointer(&path);

	g_autofree char *base =
		artifact_path(run, json_object_get(tree_get(run, "originalUriBaseIds"), base_id), depth + 1);
	return g_build_filename(base ?: "", path, NULL);
}

static Frame read_location(json_t *run, json_t *location)
{
	json_t *physical = tree_get(location, "physicalLocation"), *logical = tree_get(location, "logicalLocations.0");
	g_autofree char *path = artifact_path(run, tree_get(physical, "artifactLocation"), 0);
	Frame place =
		place_new(path, tree_number(physical, "region.startLine"), tree_number(physical, "region.startColumn"));

	if (g_strcmp0(tree_string(logical, "kind"), "function") == 0)
		place_set_function(&place,
				   shared_string(logical, "fullyQualifiedName") ?: shared_string(logical, "name"));
	return place;
}

static void read_flow(Finding *finding, json_t *run, json_t *result)
{
	json_t *step;
	size_t i;

	json_array_foreach(tree_get(result, "codeFlows.0.threadFlows.0.locations"), i, step) {
		json_t *shared = element_at(tree_get(run, "threadFlowLocations"), tree_get(step, "index"));

		if (g_strcmp0(tree_string(step, "importance"), "unimportant") != 0)
			finding_add_step(finding, read_location(run, tree_get(step, "location")
									     ?: tree_get(shared, "location")));
	}
}

/* `indexes` keeps, for each list of rules, an object with its rules under their ids. */
static json_t *rule_with_id(GHashTable *indexes, json_t *rules, const char *id)
{
	json_t *index = g_hash_table_lookup(indexes, rules);

	if (!index) {
		index = json_object();
		g_hash_table_insert(indexes, rules, index);
		for (size_t i = json_array_size(rules); i-- > 0;)
			json_object_set(index, tree_string(json_array_get(rules, i), "id"), json_array_get(rules, i));
	}
	return json_object_get(index, id);
}

static json_t *find_rule(GHashTable *indexes, json_t *run, json_t *result, const char *id)
{
	json_t *extension = element_at(tree_get(run, "tool.extensions"), tree_get(result, "rule.toolComponent.index"));
	json_t *rules = tree_get(extension ?: tree_get(run, "tool.driver"), "rules");
	json_t *rule = element_at(rules, tree_get(result, "ruleIndex") ?: tree_get(result, "rule.index"));

	return rule || !id ? rule : rule_with_id(indexes, rules, id);
}

/* Fills in each {0} and its like. Doubled braces stand for one. */
static char *fill_message(const char *at, json_t *arguments)
{
	GString *message = g_string_new(NULL);

	while (*at && message->len < MAX_FILLED_MESSAGE) {
		size_t digits = *at == '{' ? strspn(at + 1, G_CSET_DIGITS) : 0;
		json_t *argument =
			digits && at[digits + 1] == '}' ? json_array_get(arguments, number_from_text(at + 1)) : NULL;

		if (json_is_string(argument)) {
			g_string_append(message, json_string_value(argument));
			at += digits + 2;
		} else {
			g_string_append_c(message, *at);
			at += 1 + (strchr("{}", *at) && at[1] == *at);
		}
	}
	return g_string_free(message, FALSE);
}

static char *read_message(json_t *run, json_t *result, json_t *rule)
{
	const char *text = tree_string(result, "message.text"), *id = tree_string(result, "message.id") ?: "";
	json_t *arguments = tree_get(result, "message.arguments");
	json_t *stored = json_object_get(tree_get(rule, "messageStrings"), id)
				 ?: json_object_get(tree_get(run, "tool.driver.globalMessageStrings"), id);

	/* Tools that use no placeholders quote code without doubling its braces. */
	if (text && !json_array_size(arguments))
		return g_strdup(text);
	return fill_message(text ?: shared_string(stored, "text") ?: "", arguments);
}

/* Tools name CWEs in tags, in relationships or in taxa, where the id may be a bare number. */
static char *read_weaknesses(json_t *result, json_t *rule)
{
	GString *text = g_string_new(NULL);
	json_t *tags = tree_get(rule, "properties.tags"), *relationships = tree_get(rule, "relationships"), *item;
	size_t i;

	for (i = 0; i < MAX_SHARED_ITEMS && (item = json_array_get(tags, i)); i++)
		g_string_append_printf(text, "%.80s ", json_string_value(item) ?: "");
	for (i = 0; i < MAX_SHARED_ITEMS && (item = json_array_get(relationships, i)); i++)
		g_string_append_printf(text, "%.40s-%.40s ", tree_string(item, "target.toolComponent.name") ?: "",
				       tree_string(item, "target.id") ?: "");
	json_array_foreach(tree_get(result, "taxa"), i, item)
		g_string_append_printf(text, "%s-%s ", tree_string(item, "toolComponent.name") ?: "",
				       tree_string(item, "id") ?: "");
	return g_string_free(text, FALSE);
}

static bool is_dismissed(json_t *result)
{
	json_t *suppressions = tree_get(result, "suppressions"), *suppression;
	const char *kind = tree_string(result, "kind") ?: "fail";
	size_t i;

	if (g_str_equal(kind, "pass") || g_str_equal(kind, "notApplicable") ||
	    g_strcmp0(tree_string(result, "baselineState"), "absent") == 0)
		return true;
	json_array_foreach(suppressions, i, suppression)
		if (!g_str_equal(tree_string(suppression, "status") ?: "accepted", "accepted"))
			return false;
	return json_array_size(suppressions) > 0;
}

static void read_result(Reader *reader, GHashTable *indexes, json_t *run, const char *tool, json_t *result)
{
	const char *id = tree_string(result, "ruleId") ?: tree_string(result, "rule.id");
	json_t *rule = find_rule(indexes, run, result, id);
	g_autofree char *message = read_message(run, result, rule);
	g_autofree char *weaknesses = read_weaknesses(result, rule);
	Finding *finding = finding_new(tool, id ?: shared_string(rule, "id"), message,
				       read_location(run, tree_get(result, "locations.0")));

	finding->sarif = json_incref(result);
	finding->sarif_rule = json_incref(rule);
	finding->sarif_run = json_incref(run);
	read_flow(finding, run, result);
	reader_add(reader, finding, weaknesses);
}

static void read_run(Reader *reader, json_t *run)
{
	json_t *results = tree_get(run, "results"), *result;
	const char *tool = tool_name(run);
	g_autoptr(GHashTable) indexes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)json_decref);
	size_t i;

	if (!json_is_array(results) ||
	    (json_array_size(results) == 0 && json_is_false(tree_get(run, "invocations.0.executionSuccessful")))) {
		reader->failed_runs++;
		return;
	}
	findings_add_tool(reader->findings, tool);
	json_array_foreach(results, i, result) {
		if (is_dismissed(result))
			reader->suppressed++;
		else if (!findings_are_too_many(reader->findings))
			read_result(reader, indexes, run, tool, result);
	}
}

static bool claims(json_t *document)
{
	return tree_get(document, "runs");
}

static bool read_log(Reader *reader, json_t *log, GError **error)
{
	const char *version = tree_string(log, "version") ?: "2.1.0";
	json_t *runs = tree_get(log, "runs"), *run;
	size_t i;

	if (!g_str_has_prefix(version, "2.1"))
		return fail(error, "%s is SARIF %s; have the analyser write version 2.1.0", reader->path, version);
	if (!json_is_array(runs))
		return fail(error, "%s: \"runs\" is not a list, so the analyser failed; run it again", reader->path);
	json_array_foreach(runs, i, run) {
		if (!tree_get(run, "tool"))
			return fail(error, "%s: runs[%zu] has no \"tool\"; have the analyser write the file again",
				    reader->path, i);
		read_run(reader, run);
	}
	return true;
}

const TreeFormat format_sarif = { claims, read_log };
