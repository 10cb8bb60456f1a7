#include "trace_view.h"

#include "terminal.h"

#include <stdio.h>

static const TargetState *state_of(const TrackedTarget *tracked, unsigned order)
{
	return &g_array_index(tracked->target->states, TargetState, tracked->state_indexes[order]);
}

static unsigned depth_of(const ProbeSet *probes, const TrackedTarget *tracked, unsigned order)
{
	return family_run(probes->family)->execution.deepest[tracked->first_state + order];
}

static bool is_retired(ProbeSet *probes, const Step *step)
{
	for (unsigned i = 0; i < step->nodes->len; i++) {
		const ProbePoint *point = probe_set_step(probes, g_array_index(step->nodes, NodeId, i));

		if (point && point->is_retired)
			return true;
	}
	return false;
}

static json_t *step_json(ProbeSet *probes, const TrackedTarget *tracked, unsigned order, unsigned index)
{
	const TargetState *state = state_of(tracked, order);
	const Step *step = &g_array_index(state->steps, Step, index);
	const TargetFrame *frame = &g_array_index(state->frames, TargetFrame, step->frame);
	uint64_t count = family_shared(probes->family)->entered[tracked->first_state + order][index];
	g_autofree char *function = printable(frame->function), *file = printable(frame->file ?: "");

	return json_pack("{ss ss si sI sb sb}", "function", function, "file", file, "line",
			 frame->lines->len ? g_array_index(frame->lines, unsigned, 0) : 0, "count", (json_int_t)count,
			 "retired", is_retired(probes, step), "live_before",
			 !count && index < depth_of(probes, tracked, order));
}

json_t *trace_view_json(ProbeSet *probes, const Tracking *tracking)
{
	json_t *targets = json_array();

	for (unsigned i = 0; i < tracking->target_count; i++) {
		const TrackedTarget *tracked = &tracking->targets[i];
		json_t *states = json_array();

		for (unsigned order = 0; order < tracked->state_count; order++) {
			json_t *steps = json_array();

			for (unsigned step = 0; step < state_of(tracked, order)->steps->len; step++)
				json_array_append_new(steps, step_json(probes, tracked, order, step));
			json_array_append_new(
				states, json_pack("{ss si so}", "role", state_role_name(state_of(tracked, order)->role),
						  "depth", depth_of(probes, tracked, order), "steps", steps));
		}
		json_array_append_new(targets, json_pack("{ss so}", "id", tracked->target->id, "states", states));
	}
	return targets;
}

static void append_step(GString *text, json_t *step)
{
	const char *function, *file;
	int line, retired, live_before;
	json_int_t count;

	json_unpack(step, "{ss ss si sI sb sb}", "function", &function, "file", &file, "line", &line, "count", &count,
		    "retired", &retired, "live_before", &live_before);

	g_autofree char *figure =
		live_before ? g_strdup("live before") : g_strdup_printf("%lld%s", count, retired ? "+" : "");
	g_string_append_printf(text, "  %12s  %s", figure, function);
	if (line)
		g_string_append_printf(text, " %s:%d", strrchr(file, '/') ? strrchr(file, '/') + 1 : file, line);
	g_string_append(text, retired ? "  (too hot to go on counting)\n" : "\n");
}

char *trace_view_text(ProbeSet *probes, const Tracking *tracking)
{
	json_t *targets = trace_view_json(probes, tracking), *target, *state, *step;
	GString *text = g_string_new(NULL);
	size_t i, j, k;

	json_array_foreach(targets, i, target) {
		json_array_foreach(json_object_get(target, "states"), j, state) {
			json_t *steps = json_object_get(state, "steps");

			g_string_append_printf(text, "%s, %s stack: %lld of %zu frames deep\n",
					       json_string_value(json_object_get(target, "id")),
					       json_string_value(json_object_get(state, "role")),
					       json_integer_value(json_object_get(state, "depth")),
					       json_array_size(steps));
			json_array_foreach(steps, k, step)
				append_step(text, step);
		}
	}
	json_decref(targets);
	return g_string_free(text, FALSE);
}

/* Leaves the cursor above what it drew, so that whoever writes next erases it. */
static void draw(const char *table)
{
	g_auto(GStrv) lines = g_strsplit(table, "\n", -1);
	g_autoptr(GString) screen = g_string_new(TERMINAL_ERASE);
	TerminalSize size = terminal_size();
	unsigned rows = 0;

	for (; lines[rows] && *lines[rows] && rows + 1 < size.rows; rows++) {
		g_autofree char *line = terminal_fit(lines[rows], size.columns - 1, NULL);

		g_string_append_printf(screen, "%s\n", line);
	}
	if (rows)
		g_string_append_printf(screen, "\033[%uA", rows);
	fputs(screen->str, stderr);
}

void trace_view_show(ProbeSet *probes, const Tracking *tracking, unsigned depths[TRACKER_STATES])
{
	if (terminal_is_live()) {
		g_autofree char *table = trace_view_text(probes, tracking);

		draw(table);
		return;
	}
	for (unsigned i = 0; i < tracking->target_count; i++) {
		const TrackedTarget *tracked = &tracking->targets[i];

		for (unsigned order = 0; order < tracked->state_count; order++) {
			unsigned *told = &depths[tracked->first_state + order],
				 depth = depth_of(probes, tracked, order);

			if (depth > *told)
				note("%s, %s stack: %u of %u frames deep", tracked->target->id,
				     state_role_name(state_of(tracked, order)->role), depth,
				     state_of(tracked, order)->steps->len);
			*told = depth;
		}
	}
}
