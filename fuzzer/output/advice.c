#include "advice.h"

#include "json_text.h"
#include "listing.h"
#include "shell.h"
#include "static/targets/symbols/ownership.h"

#include <inttypes.h>
#include <math.h>

const char *group_name(Verdict verdict)
{
	static const char *const names[VERDICT_COUNT] = {
		[VERDICT_REACHED] = "ran",
		[VERDICT_NOT_REACHED] = "blocked",
		[VERDICT_NO_STATIC_PATH] = "needs-harness",
		[VERDICT_NOT_BUILT] = "not-built",
	};

	return names[verdict] ?: "confirmed";
}

static GString *next_need(GString *text)
{
	return g_string_append(text, text->len ? " and " : "");
}

char *needs_to_text(const json_t *needs)
{
	const json_t *options = json_object_get(needs, "options");
	Frame allocation = frame_from_json(json_object_get(needs, "failed_allocation"));
	GString *text = g_string_new(NULL);

	if (json_array_size(options))
		g_string_append(text, "the options");
	for (size_t i = 0; i < json_array_size(options); i++)
		shell_append(text, json_string_value(json_array_get(options, i)) ?: "");
	if (member_text(needs, "build"))
		g_string_append_printf(next_need(text), "a build with %s", member_text(needs, "build"));
	if (allocation.file)
		g_string_append_printf(next_need(text), "a failed allocation at %s:%u", path_base(allocation.file),
				       allocation.line);
	if (member_text(needs, "harness"))
		g_string_append(next_need(text),
				"a drafted harness, which may call the function as no real caller does");
	return g_string_free(text, !text->len);
}

static char *what_was_seen(const TargetResult *result)
{
	const char *explanation = member_text(result->explanation, "text");
	Frame branch = result->blocking_branch;

	if (verdict_is_triggered(result->verdict))
		return g_strdup_printf("fix it: an input shows %s", fault_kind_name(result->kind));
	if (result->verdict == VERDICT_NO_STATIC_PATH)
		return g_strdup("no call leads here from the entry; 'ebfuzz harness' drafts one that does");
	if (result->verdict == VERDICT_NOT_BUILT)
		return g_strdup("this code is not in the program; fuzz a build that has it");
	if (explanation)
		return g_strdup(explanation);
	if (result->verdict == VERDICT_REACHED)
		return g_strdup("it runs without this fault, which does not show that it is safe");
	if (branch.file)
		return g_strdup_printf("stopped by the branch in %s at %s:%u", branch.function ?: "?",
				       path_base(branch.file), branch.line);
	return g_strdup(member_text(json_array_get(result->reasons, 0), "text") ?: "no run got there");
}

char *advice_for(const TargetResult *result)
{
	g_autofree char *seen = what_was_seen(result), *needs = needs_to_text(result->needs);

	return g_strjoin("; it needs ", seen, needs, NULL);
}

static double gap_of(const TargetResult *result)
{
	return json_object_get(result->explanation, "gap") ? member_number(result->explanation, "gap") : INFINITY;
}

/* Of those that ran, the nearest to its bound comes first. The rest stay in the order of their scores. */
static int compare_urgency(const void *a, const void *b)
{
	const TargetResult *left = *(TargetResult *const *)a, *right = *(TargetResult *const *)b;

	if (left->verdict != right->verdict)
		return (int)left->verdict - (int)right->verdict;
	return (gap_of(left) > gap_of(right)) - (gap_of(left) < gap_of(right));
}

static void append_row(GString *text, const TargetResult *result, const char *source)
{
	const Target *target = result->target;
	g_autofree char *advice = advice_for(result);

	g_string_append_printf(text, "  %s:%u", path_shorten(target->file ?: "?", source), target->line);
	if (result->verdict == VERDICT_REACHED)
		g_string_append_printf(text, ", in %" PRIu64 " run%s", result->hits, result->hits == 1 ? "" : "s");
	g_string_append_printf(text, ": %s\n", advice);
}

void advice_append_table(GString *text, const Result *result, const char *source, unsigned most)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();

	for (size_t i = 0; i < result->target_count; i++)
		g_ptr_array_add(sorted, &result->targets[i]);
	g_ptr_array_sort(sorted, compare_urgency);

	TargetResult **rows = (TargetResult **)sorted->pdata;
	for (unsigned first = 0, end = 0; first < sorted->len; first = end) {
		const char *group = group_name(rows[first]->verdict);

		while (end < sorted->len && g_str_equal(group_name(rows[end]->verdict), group))
			end++;
		g_string_append_printf(text, "%s (%u)\n", group, end - first);
		for (unsigned i = first; i < MIN(end, first + most); i++)
			append_row(text, rows[i], source);
		if (end - first > most)
			g_string_append_printf(text, "  and %u more\n", end - first - most);
	}
}
