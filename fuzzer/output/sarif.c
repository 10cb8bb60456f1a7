/* findings.sarif: a run for each tool, so that code-scanning services match the results to the alerts they hold. */
#include "join.h"

/* What a result or rule keeps from the SARIF it was read from. The rest holds indices into its old file. */
static const char *const kept_of_result[] = { "fingerprints", "partialFingerprints", "correlationGuid", "level", NULL };
static const char *const kept_of_rule[] = { "name",    "shortDescription",     "fullDescription", "help",
					    "helpUri", "defaultConfiguration", "properties",	  NULL };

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

/* With no verdict yet. */
static json_t *sarif_result(const Target *target, const char *rule, const char *message, const Frame *place)
{
	g_autoptr(GString) text = g_string_new(message);

	/* In SARIF a single brace starts a placeholder. */
	g_string_replace(text, "{", "{{", 0);
	g_string_replace(text, "}", "}}", 0);
	return json_pack("{so s{so} s[o] s{so sf}}", "ruleId", json_text(rule), "message", "text", json_text(text->str),
			 "locations", location(place), "properties", "target", json_text(target->id), "score",
			 target->score);
}

/* `runs` maps a tool's name to its rules, by id, and its results. */
static void add_result(json_t *runs, const char *tool, json_t *result, json_t *original_rule)
{
	if (!json_object_get(runs, tool))
		json_object_set_new(runs, tool, json_pack("{s{} s[]}", "rules", "results"));

	json_t *run = json_object_get(runs, tool), *rules = json_object_get(run, "rules");
	const char *id = json_string_value(json_object_get(result, "ruleId"));
	if (!json_object_get(rules, id))
		json_object_set_new(rules, id, json_pack("{ss}", "id", id));
	copy_members(json_object_get(rules, id), original_rule, kept_of_rule);
	json_array_append_new(json_object_get(run, "results"), result);
}

static void add_finding(json_t *runs, const Target *target, const Finding *finding)
{
	const char *rule = finding->rule ?: finding->tool;
	json_t *result = sarif_result(target, rule, finding->message ?: rule, &finding->place);

	copy_members(result, finding->sarif, kept_of_result);
	json_object_set_new(json_object_get(result, "properties"), "finding", finding_key(finding));
	if (finding->flow->len)
		json_object_set_new(result, "codeFlows", code_flows(finding));
	add_result(runs, finding->source == FINDING_ANALYSER ? finding->tool : "ebfuzz", result, finding->sarif_rule);
}

static void add_report(json_t *runs, const Target *target)
{
	const char *kind = fault_kind_name(target->report->kind);
	Frame site = { .function = target->function, .file = target->file, .line = target->line };
	json_t *result = sarif_result(target, kind, target->report->headline ?: kind, &site);

	json_object_update_new(result,
			       json_pack("{ss s{so} so}", "level", "warning", "partialFingerprints", "ebfuzzTarget/v1",
					 json_text(target->id), "stacks", stacks(target->report)));
	add_result(runs, "ebfuzz", result, NULL);
}

static json_t *run_new(const char *tool, json_t *collected)
{
	json_t *rules = json_array(), *rule;
	const char *id;

	json_object_foreach(json_object_get(collected, "rules"), id, rule)
		json_array_append(rules, rule);
	return json_pack("{s{s{ss so}} s{s{s{ss ss}}} ss sO*}", "tool", "driver", "name", tool, "rules", rules,
			 "conversion", "tool", "driver", "name", "ebfuzz", "version", EBFUZZ_VERSION, "columnKind",
			 "unicodeCodePoints", "results", json_object_get(collected, "results"));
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
		json_array_append_new(runs, run_new(tool, collected));
	json_decref(by_tool);

	json_t *sarif =
		json_pack("{ss ss so}", "$schema",
			  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
			  "version", "2.1.0", "runs", runs);
	g_autoptr(json_t) verdicts = json_pack("{so}", "targets", target_results_to_json(results, count));
	sarif_set_verdicts(sarif, verdicts);
	return sarif;
}
