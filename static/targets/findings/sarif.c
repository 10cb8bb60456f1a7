/* SARIF 2.1.0, from any tool. */
#include "formats.h"

/* A base id may refer to another. More links than this are a cycle. */
#define MAX_BASE_DEPTH 16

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

static const char *tool_name(json_t *run)
{
	g_autofree char *name = g_utf8_strdown(tree_string(run, "tool.driver.name") ?: "unknown", -1);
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

	const char *uri = tree_string(artifact, "uri"), *base_id = tree_string(artifact, "uriBaseId");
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
		place_set_function(&place, tree_string(logical, "fullyQualifiedName") ?: tree_string(logical, "name"));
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

static json_t *find_rule(json_t *run, json_t *result, const char *id)
{
	json_t *extension = element_at(tree_get(run, "tool.extensions"), tree_get(result, "rule.toolComponent.index"));
	json_t *rules = tree_get(extension ?: tree_get(run, "tool.driver"), "rules");
	json_t *rule = element_at(rules, tree_get(result, "ruleIndex") ?: tree_get(result, "rule.index"));
	size_t i;

	if (rule || !id)
		return rule;
	json_array_foreach(rules, i, rule)
		if (g_strcmp0(tree_string(rule, "id"), id) == 0)
			return rule;
	return NULL;
}

static char *read_message(json_t *result, json_t *rule)
{
	json_t *stored = json_object_get(tree_get(rule, "messageStrings"), tree_string(result, "message.id") ?: "");
	GString *message = g_string_new(tree_string(result, "message.text") ?: tree_string(stored, "text"));
	json_t *argument;
	size_t i;

	json_array_foreach(tree_get(result, "message.arguments"), i, argument) {
		g_autofree char *placeholder = g_strdup_printf("{%zu}", i);

		g_string_replace(message, placeholder, json_string_value(argument) ?: "", 1);
	}
	return g_string_free(message, FALSE);
}

/* Tools name CWEs in tags, in relationships or in taxa, where the id may be a bare number. */
static char *read_weaknesses(json_t *result, json_t *rule)
{
	GString *text = g_string_new(NULL);
	json_t *item;
	size_t i;

	json_array_foreach(tree_get(rule, "properties.tags"), i, item)
		g_string_append_printf(text, "%s ", json_string_value(item) ?: "");
	json_array_foreach(tree_get(rule, "relationships"), i, item)
		g_string_append_printf(text, "%s-%s ", tree_string(item, "target.toolComponent.name") ?: "",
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

static void read_result(Reader *reader, json_t *run, const char *tool, json_t *result)
{
	const char *id = tree_string(result, "ruleId") ?: tree_string(result, "rule.id");
	json_t *rule = find_rule(run, result, id);
	g_autofree char *message = read_message(result, rule);
	g_autofree char *weaknesses = read_weaknesses(result, rule);
	Finding *finding = finding_new(tool, id ?: tree_string(rule, "id"), message,
				       read_location(run, tree_get(result, "locations.0")));

	finding->sarif = json_incref(result);
	finding->sarif_rule = json_incref(rule);
	read_flow(finding, run, result);
	reader_add(reader, finding, weaknesses);
}

static void read_run(Reader *reader, json_t *run)
{
	json_t *results = tree_get(run, "results"), *result;
	const char *tool = tool_name(run);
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
		else
			read_result(reader, run, tool, result);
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
