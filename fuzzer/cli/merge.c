/* ebfuzz merge: one result from the output folders of several campaigns or shards. */
#include "fuzzer/output/merge.h"

#include "command.h"

#include <stdio.h>

static void print_verdicts(const json_t *result, const char *folder)
{
	const json_t *targets = json_object_get(result, "targets");
	g_autoptr(GString) text = g_string_new(NULL);
	size_t counts[VERDICT_COUNT] = { 0 }, i;
	json_t *target;

	json_array_foreach(targets, i, target) {
		counts[verdict_of_json(target)]++;
		if (member_text(target, "input"))
			g_string_append_printf(text, "%s: %s\n  input: %s/%s\n", member_text(target, "verdict"),
					       member_text(target, "id"), folder, member_text(target, "input"));
	}
	verdicts_append_counts(text, counts);

	g_autofree char *safe = printable(text->str);
	fputs(safe, stdout);
}

static int merge(const Arguments *arguments, GError **error)
{
	if (!arguments->output) {
		fail(error, "say where the merged result goes, with --output DIR");
		return STATUS_ERROR;
	}

	g_autoptr(json_t) result = outputs_merge(arguments->operands, arguments->output, error);
	if (!result)
		return STATUS_ERROR;
	if (arguments->json)
		print_json(g_steal_pointer(&result));
	else
		print_verdicts(result, arguments->output);
	return STATUS_OK;
}

const Command command_merge = {
	.name = "merge",
	.operands = "OUTPUT...",
	.summary = "Join the results of campaigns or shards",
	.example = "ebfuzz merge out --output merged",
	.min_operands = 1,
	.max_operands = G_MAXUINT,
	.options = OPTION_JSON | OPTION_OUTPUT,
	.run = merge,
};
