/* ebfuzz states: what ebfuzz makes of a crash report. */
#include "command.h"
#include "report.h"

#include <stdio.h>
#include <string.h>

/* Frames printed of an exhausted stack, where the rest repeat them. */
#define EXHAUSTION_FRAMES 4

static void append_frame(GString *text, const Frame *frame)
{
	g_string_append(text, frame->function ? frame->function : "?");
	if (frame->file && frame->line) {
		const char *slash = strrchr(frame->file, '/');

		g_string_append_printf(text, "@%s:%u", slash ? slash + 1 : frame->file, frame->line);
	}
}

static void print_report(const Report *report)
{
	g_autoptr(GString) text = g_string_new(NULL);
	unsigned limit = report->kind == FAULT_STACK_EXHAUSTION ? EXHAUSTION_FRAMES : G_MAXUINT;

	g_string_append_printf(text, "kind: %s\n", fault_kind_name(report->kind));
	for (unsigned i = 0; i < report->stacks->len; i++) {
		const Stack *stack = &g_array_index(report->stacks, Stack, i);

		g_string_append_printf(text, "%s:", state_role_name(stack->role));
		for (unsigned j = 0, shown = 0; j < stack->frames->len && shown < limit; j++) {
			const Frame *frame = &g_array_index(stack->frames, Frame, j);

			if (!frame->function && !frame->line)
				continue;
			g_string_append(text, shown++ ? " < " : " ");
			append_frame(text, frame);
		}
		g_string_append_c(text, '\n');
	}

	g_autofree char *safe = printable(text->str);
	fputs(safe, stdout);
}

static json_t *frame_json(const Frame *frame)
{
	json_t *object = json_pack("{s:s*, s:s*, s:s*, s:s*}", "function", frame->function, "file", frame->file,
				   "module", frame->module, "build_id", frame->build_id);

	if (frame->line)
		json_object_set_new(object, "line", json_integer(frame->line));
	if (frame->column)
		json_object_set_new(object, "column", json_integer(frame->column));
	if (frame->offset)
		json_object_set_new(object, "offset", json_sprintf("0x%" G_GINT64_MODIFIER "x", frame->offset));
	return object;
}

static json_t *report_json(const Report *report)
{
	json_t *states = json_array();

	for (unsigned i = 0; i < report->stacks->len; i++) {
		const Stack *stack = &g_array_index(report->stacks, Stack, i);
		json_t *frames = json_array();

		for (unsigned j = 0; j < stack->frames->len; j++)
			json_array_append_new(frames, frame_json(&g_array_index(stack->frames, Frame, j)));
		json_array_append_new(states,
				      json_pack("{s:s, s:o}", "role", state_role_name(stack->role), "frames", frames));
	}
	return json_pack("{s:s, s:s, s:s*, s:o}", "kind", fault_kind_name(report->kind), "tool", report->format,
			 "headline", report->headline, "states", states);
}

static int run_states(const Arguments *arguments, GError **error)
{
	g_autoptr(GPtrArray) reports = reports_read(arguments->operands[0], arguments->program, error);
	if (!reports)
		return STATUS_ERROR;

	if (arguments->json) {
		json_t *list = json_array();

		for (unsigned i = 0; i < reports->len; i++)
			json_array_append_new(list, report_json(reports->pdata[i]));
		print_json(json_pack("{s:i, s:o}", "format", 1, "reports", list));
		return STATUS_OK;
	}
	for (unsigned i = 0; i < reports->len; i++) {
		if (i > 0)
			putchar('\n');
		print_report(reports->pdata[i]);
	}
	return STATUS_OK;
}

const Command command_states = {
	.name = "states",
	.operands = "REPORT",
	.summary = "Print the target states in a crash report or core file",
	.example = "ebfuzz states crash.txt --program ./parser",
	.min_operands = 1,
	.max_operands = 1,
	.options = OPTION_JSON | OPTION_PROGRAM,
	.run = run_states,
};
