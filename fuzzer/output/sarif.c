/* findings.sarif: a run for each tool, so that code-scanning services match the results to the alerts they hold. */
#include "sarif.h"
#include "join.h"
#include "static/targets/findings/formats.h"

/* What a result or rule keeps from the SARIF it was read from. The rest holds indices into its old file. */
static const char *const kept_of_result[] = { "fingerprints", "partialFingerprints", "correlationGuid", "level", NULL };
static const char *const kept_of_rule[] = { "name",    "shortDescription",     "fullDescription", "help",
					    "helpUri", "defaultConfiguration", "properties",	  NULL };
static const char *const kept_of_driver[] = { "name",	 "fullName",	    "organization",
					      "version", "semanticVersion", "informationUri",
					      NULL };
static const char *const kept_of_run[] = { "automationDetails", "originalUriBaseIds", "columnKind", NULL };
static const char *const kept_of_location[] = { "id", "message", NULL };

static void copy_members(json_t *to, json_t *from, const char *const *keys)
{
	for (; *keys; keys++)
		if (json_object_get(from, *keys))
			json_object_set_new(to, *keys, json_deep_copy(json_object_get(from, *keys)));
}

static json_t *location(const Frame *place)
{
	json_t *object = json_object();

	if (place->file) {
		g_autofree char *escaped = g_uri_escape_string(place->file, "/", FALSE);
		g_autofree char *uri = g_strconcat(g_path_is_absolute(place->file) ? "file://" : "", escaped, NULL);
		json_t *region = place->line ? json_pack("{si so*}", "startLine", place->line, "startColumn",
							 place->column ? json_integer(place->column) : NULL)
					     : NULL;

		json_object_set_new(object, "physicalLocation",
				    json_pack("{s{ss} so*}", "artifactLocation", "uri", uri, "region", region));
	}
	if (place->function)
		json_object_set_new(
			object, "logicalLocations",
			json_pack("[{so ss}]", "fullyQualifiedName", json_text(place->function), "kind", "function"));
	return object;
}

/* A location of a result that was read, with no index into its old file. */
static json_t *kept_location(json_t *original, json_t *run)
{
	json_t *physical = json_deep_copy(tree_get(original, "physicalLocation")), *kept = json_object();
	json_t *artifact = tree_get(physical, "artifactLocation"), *index = tree_get(artifact, "index");

	if (!tree_string(artifact, "uri") && json_is_integer(index))
		json_object_update(
			artifact,
			tree_get(json_array_get(tree_get(run, "artifacts"), json_integer_value(index)), "location"));
	json_object_del(artifact, "index");
	json_object_set_new(kept, "physicalLocation", physical);
	copy_members(kept, original, kept_of_location);
	return kept;
}

/* They have the regions by which a service knows the alert, and the places that its message links to. */
static void keep_locations(json_t *result, const Finding *finding)
{
	json_t *original;
	size_t i;

	if (!finding->sarif_run)
		return;
	json_object_update_new(tree_get(result, "locations.0"),
			       kept_location(tree_get(finding->sarif, "locations.0"), finding->sarif_run));
	json_array_foreach(tree_get(finding->sarif, "relatedLocations"), i, original)
		json_array_append_new(member_list(result, "relatedLocations"),
				      kept_location(original, finding->sarif_run));
}

static json_t *code_flows(const Finding *finding)
{
	json_t *steps = json_array();

	for (unsigned i = 0; i <= finding->flow->len; i++) {
		const Frame *step = i < finding->flow->len ? &g_array_index(finding->flow, Frame, i) : &finding->place;

		json_array_append_new(steps, json_pack("{so}", "location", location(step)));
	}
	return json_pack("[{s[{so}]}]", "threadFlows", "locations", steps);
}

static json_t *stacks(const Report *report)
{
	json_t *list = json_array();

	for (unsigned i = 0; i < report->stacks->len; i++) {
		const Stack *stack = &g_array_index(report->stacks, Stack, i);
		json_t *frames = json_array();

		for (unsigned j = 0; j < stack->frames->len; j++)
			json_array_append_new(frames, json_pack("{so}", "location",
								location(&g_array_index(stack->frames, Frame, j))));
		json_array_append_new(list, json_pack("{s{ss} so}", "message", "text", state_role_name(stack->role),
						      "frames", frames));
	}
	return list;
}

/* Whether it is SARIF's text as it stands, in which a single brace starts a placeholder. */
static bool is_escaped(const char *message)
{
	return g_regex_match_simple("\\A([^{}]++|\\{\\{|\\}\\})*+\\z", message, G_REGEX_RAW, 0);
}

/* With no verdict yet. */
static json_t *sarif_result(const Target *target, const char *rule, const char *message, bool is_from_sarif,
			    const Frame *place)
{
	g_autoptr(GString) text = g_string_new(message);

	if (!is_from_sarif || !is_escaped(message)) {
		g_string_replace(text, "{", "{{", 0);
		g_string_replace(text, "}", "}}", 0);
	}
	return json_pack("{so s{so} s[o] s{so sf}}", "ruleId", json_text(rule), "message", "text", json_text(text->str),
			 "locations", location(place), "properties", "target", json_text(target->id), "score",
			 target->score);
}

static json_t *run_new(const char *tool, json_t *original)
{
	json_t *run = json_pack("{s{s{ss s[]}} s{s{s{ss ss}}} ss s[]}", "tool", "driver", "name", tool, "rules",
				"conversion", "tool", "driver", "name", "ebfuzz", "version", EBFUZZ_VERSION,
				"columnKind", "unicodeCodePoints", "results");

	copy_members(run, original, kept_of_run);
	copy_members(sarif_driver(run), tree_get(original, "tool.driver"), kept_of_driver);
	return run;
}

/* `runs` has each run under its tool and category, with an object of its rules by id. `finding` may be NULL. */
static void add_result(json_t *runs, const char *tool, json_t *result, const Finding *finding)
{
	json_t *original = finding ? finding->sarif_run : NULL;
	g_autofree char *key = g_strjoin(" ", tool, tree_string(original, "automationDetails.id"), NULL);

	if (!json_object_get(runs, key))
		json_object_set_new(runs, key, json_pack("{so s{}}", "run", run_new(tool, original), "rules"));

	json_t *run = tree_get(json_object_get(runs, key), "run"),
	       *rules = tree_get(json_object_get(runs, key), "rules");
	const char *id = tree_string(result, "ruleId");
	if (!json_object_get(rules, id)) {
		json_object_set_new(rules, id, json_pack("{ss}", "id", id));
		json_array_append(member_list(sarif_driver(run), "rules"), json_object_get(rules, id));
	}
	copy_members(json_object_get(rules, id), finding ? finding->sarif_rule : NULL, kept_of_rule);
	json_array_append_new(member_list(run, "results"), result);
}

static void add_finding(json_t *runs, const Target *target, const Finding *finding)
{
	const char *rule = finding->rule ?: finding->tool;
	json_t *result = sarif_result(target, rule, finding->message ?: rule,
				      g_strcmp0(finding->message, tree_string(finding->sarif, "message.text")) == 0,
				      &finding->place);

	keep_locations(result, finding);
	copy_members(result, finding->sarif, kept_of_result);
	json_object_set_new(json_object_get(result, "properties"), "finding", finding_key(finding));
	if (finding->flow->len)
		json_object_set_new(result, "codeFlows", code_flows(finding));
	add_result(runs, finding->source == FINDING_ANALYSER ? finding->tool : "ebfuzz", result, finding);
}

static void add_report(json_t *runs, const Target *target)
{
	const char *kind = fault_kind_name(target->report->kind);
	Frame site = { .function = target->function, .file = target->file, .line = target->line };
	json_t *result = sarif_result(target, kind, target->report->headline ?: kind, false, &site);

	json_object_update_new(result,
			       json_pack("{ss s{so} so}", "level", "warning", "partialFingerprints", "ebfuzzTarget/v1",
					 json_text(target->id), "stacks", stacks(target->report)));
	add_result(runs, "ebfuzz", result, NULL);
}

void sarif_add_new_crash(json_t *sarif, const json_t *group)
{
	Frame place = frame_from_json(json_array_get(json_object_get(group, "frames"), 0));
	json_t *runs = member_list(sarif, "runs");
	g_autoptr(json_t) fresh = run_new("ebfuzz", NULL);
	g_autofree char *message = g_strdup_printf("A crash that the base does not have: %s, input %s",
						   member_text(group, "kind"), member_text(group, "input") ?: "lost");

	if (!sarif_find_run(runs, fresh))
		json_array_append(runs, fresh);
	json_array_append_new(member_list(sarif_find_run(runs, fresh), "results"),
			      json_pack("{ss ss s{so} s[o] s{sb}}", "ruleId", member_text(group, "kind"), "level",
					"error", "message", "text", json_text(message), "locations", location(&place),
					"properties", NEW_CRASH_MARK, true));
}

json_t *sarif_from_results(const TargetResult *results, size_t count)
{
	json_t *by_tool = json_object(), *runs = json_array(), *collected;
	const char *tool;

	for (const TargetResult *outcome = results; outcome < results + count; outcome++) {
		const Target *target = outcome->target;

		if (target->report)
			add_report(by_tool, target);
		else
			for (unsigned i = 0; i < target->findings->len; i++)
				add_finding(by_tool, target, target->findings->pdata[i]);
	}
	json_object_foreach(by_tool, tool, collected)
		json_array_append(runs, json_object_get(collected, "run"));
	json_decref(by_tool);

	json_t *sarif =
		json_pack("{ss ss so}", "$schema",
			  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
			  "version", "2.1.0", "runs", runs);
	g_autoptr(json_t) verdicts = json_pack("{so}", "targets", target_results_to_json(results, count));
	sarif_set_verdicts(sarif, verdicts);
	return sarif;
}
