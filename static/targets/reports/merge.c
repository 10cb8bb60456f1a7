#include "merge.h"

#include "static/targets/symbols/ownership.h"

/* How many earlier reports each is compared with, which keeps a log of thousands from taking quadratic time. */
#define MERGE_WINDOW 256

static bool same_frame(const Frame *a, const Frame *b)
{
	if (a->line && b->line)
		return a->line == b->line && g_strcmp0(path_base(a->file), path_base(b->file)) == 0;
	if (a->function || b->function)
		return a->function == b->function;
	return a->module == b->module && a->offset == b->offset;
}

/* Whether the shorter stack is the innermost part of the other. */
static bool stacks_agree(const GArray *a, const GArray *b)
{
	for (unsigned i = 0; i < MIN(a->len, b->len); i++)
		if (!same_frame(&g_array_index(a, Frame, i), &g_array_index(b, Frame, i)))
			return false;
	return true;
}

/* How much a kind says. Any fault can end in a signal, and a debugger may show no more than that. */
static int precision(FaultKind kind)
{
	return kind == FAULT_UNKNOWN ? 0 : kind == FAULT_SEGV || kind == FAULT_ABORT ? 1 : 2;
}

static bool kinds_agree(const Report *a, const Report *b)
{
	if (a->kind == b->kind || a->kind == FAULT_UNKNOWN || b->kind == FAULT_UNKNOWN)
		return true;
	/* A sanitizer reports each fault once, and valgrind goes on from an invalid access to its signal. */
	return precision(a->kind) != precision(b->kind) &&
	       (!g_str_equal(a->format, b->format) || g_str_equal(a->format, "valgrind"));
}

static bool same_crash(const Report *a, const Report *b)
{
	if (!kinds_agree(a, b))
		return false;
	for (unsigned i = 1; i <= MIN(a->stacks->len, b->stacks->len); i++) {
		const Stack *x = &g_array_index(a->stacks, Stack, a->stacks->len - i);
		const Stack *y = &g_array_index(b->stacks, Stack, b->stacks->len - i);

		if (x->role != y->role || !stacks_agree(x->frames, y->frames))
			return false;
	}
	return true;
}

static unsigned detail(const Report *report)
{
	unsigned count = 0;

	for (unsigned i = 0; i < report->stacks->len; i++) {
		const GArray *frames = g_array_index(report->stacks, Stack, i).frames;

		for (unsigned j = 0; j < frames->len; j++)
			count += 1 + (g_array_index(frames, Frame, j).line > 0);
	}
	return count;
}

/* Returns the fuller report, with the more precise kind, and frees the other. */
static Report *merge(Report *first, Report *second)
{
	Report *kept = detail(second) > detail(first) ? second : first;
	g_autoptr(Report) other = kept == first ? second : first;

	if (precision(other->kind) > precision(kept->kind)) {
		kept->kind = other->kind;
		g_free(kept->headline);
		kept->headline = g_steal_pointer(&other->headline);
	}
	return kept;
}

void reports_merge(GPtrArray *reports)
{
	size_t count;
	g_autofree Report **all = (Report **)g_ptr_array_steal(reports, &count);

	for (size_t i = 0; i < count; i++) {
		unsigned twin = reports->len > MERGE_WINDOW ? reports->len - MERGE_WINDOW : 0;

		while (twin < reports->len && !same_crash(reports->pdata[twin], all[i]))
			twin++;
		if (twin < reports->len)
			reports->pdata[twin] = merge(reports->pdata[twin], all[i]);
		else
			g_ptr_array_add(reports, all[i]);
	}
}

/* All that tells a report from others, its headline aside. Names are interned, so their addresses stand for them. */
static GBytes *identity(const Report *report)
{
	GString *bytes = g_string_new(report->format);

	g_string_append_c(bytes, (char)report->kind);
	for (unsigned i = 0; i < report->stacks->len; i++) {
		const Stack *stack = &g_array_index(report->stacks, Stack, i);

		g_string_append_printf(bytes, "%d %u:", stack->role, stack->frames->len);
		g_string_append_len(bytes, stack->frames->data, (gssize)(stack->frames->len * sizeof(Frame)));
	}
	return g_string_free_to_bytes(bytes);
}

void reports_drop_repeats(GPtrArray *reports)
{
	g_autoptr(GHashTable) seen =
		g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
	size_t count;
	g_autofree Report **all = (Report **)g_ptr_array_steal(reports, &count);

	for (size_t i = 0; i < count; i++) {
		if (g_hash_table_add(seen, identity(all[i])))
			g_ptr_array_add(reports, all[i]);
		else
			report_free(all[i]);
	}
}
