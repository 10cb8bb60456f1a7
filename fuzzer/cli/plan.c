/* ebfuzz plan: what ebfuzz made of the targets, before anything runs. */
#include "command.h"
#include "fuzzer/output/json_text.h"
#include "plan_json.h"

#include <stdio.h>

/* Lines of dead ends shown for each target. --json has them all. */
#define MAX_DEAD_ENDS_SHOWN 20

static int number_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static void add_place(GString *text, const char *function, const char *file, int line)
{
	if (function || !file)
		g_string_append(text, function ?: "?");
	if (file)
		g_string_append_printf(text, "%s%s", function ? " " : "", file);
	if (file && line)
		g_string_append_printf(text, ":%d", line);
}

static void add_place_of(GString *text, const json_t *place)
{
	add_place(text, member_text(place, "function"), member_text(place, "file"), number_at(place, "line"));
}

static void add_frame(GString *text, const json_t *frame)
{
	const json_t *lines = json_object_get(frame, "lines"), *reported = json_object_get(frame, "reported");

	g_string_append_printf(text, "    %-11s", member_text(frame, "resolution"));
	if (member_text(frame, "function"))
		add_place(text, member_text(frame, "function"), member_text(frame, "file"),
			  json_array_size(lines) == 1 ? json_integer_value(json_array_get(lines, 0)) : 0);
	else
		add_place_of(text, reported);
	if (g_str_equal(member_text(frame, "resolution"), "moved")) {
		g_string_append(text, ", reported as ");
		add_place_of(text, reported);
	}
	if (member_text(frame, "reason"))
		g_string_append_printf(text, "\n%15s%s", "", member_text(frame, "reason"));
	g_string_append_c(text, '\n');
}

static void add_state(GString *text, const json_t *state, bool tracked)
{
	const json_t *item;
	size_t i;

	g_string_append_printf(text, "  %s\n", member_text(state, "role"));
	json_array_foreach(json_object_get(state, "frames"), i, item)
		add_frame(text, item);
	if (!tracked)
		return;
	json_array_foreach(json_object_get(state, "probes"), i, item) {
		g_string_append_printf(text, "    probe %-5d", number_at(item, "depth"));
		add_place_of(text, item);
		if (number_at(item, "sites") != 1)
			g_string_append_printf(text, " (%d sites)", number_at(item, "sites"));
		if (json_is_true(json_object_get(item, "uretprobe")))
			g_string_append(text, "; with a uretprobe");
		else if (json_object_get(item, "uretprobe"))
			g_string_append_printf(text, "; no uretprobe, as %s",
					       json_string_value(json_object_get(item, "reason")));
		g_string_append_c(text, '\n');
	}
}

static void add_dead_ends(GString *text, const json_t *ends)
{
	size_t count = json_array_size(ends), next = 0;

	g_string_append_printf(text, "  dead ends: %zu\n", count);
	for (unsigned shown = 0; shown < MAX_DEAD_ENDS_SHOWN && next < count; shown++) {
		const json_t *end = json_array_get(ends, next);
		size_t first = next;

		while (json_equal(end, json_array_get(ends, next)))
			next++;
		g_string_append(text, "    ");
		add_place_of(text, end);
		if (next - first > 1)
			g_string_append_printf(text, " (%zu sites)", next - first);
		if (number_at(end, "depth"))
			g_string_append_printf(text, ", when called through probe %d", number_at(end, "depth") - 1);
		g_string_append_c(text, '\n');
	}
	if (next < count)
		g_string_append_printf(text, "    and %zu more, which --json lists\n", count - next);
}

static void add_target(GString *text, const json_t *target)
{
	const json_t *ends = json_object_get(target, "dead_ends"), *states = json_object_get(target, "states"), *item;
	size_t i;

	g_string_append_printf(text, "%s: ", member_text(target, "id"));
	if (member_text(target, "kind"))
		g_string_append(text, member_text(target, "kind"));
	else
		g_string_append_printf(text, "score %.2f", json_number_value(json_object_get(target, "score")));
	json_array_foreach(json_object_get(target, "tools"), i, item)
		g_string_append_printf(text, ", %s", json_string_value(item));
	if (!g_str_equal(member_text(target, "standing"), "reachable"))
		g_string_append_printf(text, " (%s)", member_text(target, "standing"));
	g_string_append_c(text, '\n');
	json_array_foreach(states, i, item)
		add_state(text, item, member_text(target, "kind") || json_array_size(states) > 1);
	if (json_is_array(ends))
		add_dead_ends(text, ends);
	g_string_append_c(text, '\n');
}

static void print_text(const json_t *plan)
{
	const json_t *required = json_object_get(plan, "required"), *calls = json_object_get(plan, "indirect_calls");
	g_autoptr(GString) text = g_string_new(NULL);
	const json_t *target;
	size_t i;

	json_array_foreach(json_object_get(plan, "targets"), i, target)
		add_target(text, target);
	g_string_append_printf(text, "targets: %zu\n", json_array_size(json_object_get(plan, "targets")));
	g_string_append_printf(text, "required code: %d of %d functions (%.0f%%)\n", number_at(required, "count"),
			       number_at(required, "total"),
			       100 * json_number_value(json_object_get(required, "share")));
	g_string_append_printf(text, "indirect calls: %d, with %d edges, by %s\n", number_at(calls, "calls"),
			       number_at(calls, "edges"),
			       json_is_true(json_object_get(calls, "points_to"))      ? "points-to analysis"
			       : json_is_true(json_object_get(calls, "machine_code")) ? "addresses taken"
										      : "type");

	g_autofree char *safe = printable(text->str);
	fputs(safe, stdout);
}

static int run(const Arguments *arguments, GError **error)
{
	Config *config = config_load(arguments->operands[0], arguments->settings, error);
	g_autoptr(Plan) plan = config ? plan_to_show(config, error) : NULL;

	if (!plan)
		return STATUS_ERROR;

	if (!plan->targets->len)
		note("there is nothing to aim at; add a report, findings, a line or a diff to [targets]");

	json_t *json = plan_to_json(plan);
	if (arguments->json) {
		print_json(json);
		return STATUS_OK;
	}
	print_text(json);
	json_decref(json);
	return STATUS_OK;
}

const Command command_plan = {
	.name = "plan",
	.operands = "CONFIG",
	.summary = "Show how each frame resolved, the required code, probes and dead ends",
	.example = "ebfuzz plan config.ini",
	.min_operands = 1,
	.max_operands = 1,
	.options = OPTION_JSON | OPTION_SET,
	.run = run,
};
