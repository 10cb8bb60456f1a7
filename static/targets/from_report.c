/* A crash report becomes a target. */
#include "kinds.h"
#include "recursion.h"
#include "resolve/draft.h"
#include "spelling.h"
#include "symbols/ownership.h"
#include "target.h"

/* The innermost frames of a stack that are resolved: enough to fill a state's steps where much is inlined. */
#define MAX_FRAMES (4 * STATE_MAX_STEPS)

static bool same_place(const Frame *a, const Frame *b)
{
	return a->function == b->function && a->file == b->file && a->line == b->line &&
	       (a->function || a->offset == b->offset);
}

static void stack_clear(void *stack)
{
	g_array_unref(((DraftStack *)stack)->frames);
}

static GArray *draft_frames_new(void)
{
	GArray *frames = g_array_new(false, false, sizeof(DraftFrame));

	/* A DraftFrame starts with its TargetFrame. */
	g_array_set_clear_func(frames, target_frame_clear);
	return frames;
}

/* Appends an outer frame. If it stood at index `keep` or beyond already, drops the cycle that led back to it. */
static void append_collapsing(GArray *frames, DraftFrame frame, unsigned keep)
{
	for (unsigned i = keep; i < frames->len && frame.frame.resolution != FRAME_HIDDEN; i++) {
		DraftFrame *earlier = &g_array_index(frames, DraftFrame, i);

		if (earlier->frame.resolution != FRAME_HIDDEN &&
		    same_place(&earlier->frame.reported, &frame.frame.reported)) {
			earlier->recursion = true;
			g_array_set_size(frames, i + 1);
			target_frame_clear(&frame);
			return;
		}
	}
	g_array_append_val(frames, frame);
}

/* Where the stack ran out is chance. The frame inside the recursion is kept only to show what the next one calls. */
static unsigned first_stable_frame(const GArray *frames, const GPtrArray *recursing)
{
	for (unsigned i = 1; recursing->len && i < frames->len; i++) {
		const Frame *frame = &g_array_index(frames, Frame, i);

		if (g_ptr_array_find((GPtrArray *)recursing, frame->function, NULL))
			return i - 1;
	}
	return 0;
}

static void add_stack(TargetDraft *draft, const Stack *stack, const GPtrArray *recursing)
{
	DraftStack added = { stack->role, draft_frames_new() };

	for (unsigned i = first_stable_frame(stack->frames, recursing);
	     i < stack->frames->len && added.frames->len < MAX_FRAMES; i++)
		append_collapsing(added.frames,
				  (DraftFrame){ .frame = target_frame_new(g_array_index(stack->frames, Frame, i)) },
				  COMPARED_FRAMES - 1);
	resolve_addresses(draft->source, &added);
	resolve_functions(draft->source, &added);
	g_array_append_val(draft->stacks, added);
}

static bool is_library_call(const TargetDraft *draft, const DraftFrame *caller, const char *name)
{
	ARRAY_FOR_EACH(LinePlace, spot, caller->function->spots) {
		StringId callee = draft->graph->nodes[spot->node].library_callee;

		if (callee != GRAPH_NONE && function_name_normalise(graph_string(draft->graph, callee)) == name)
			return true;
	}
	return false;
}

/* Every program has a main, and many share a name or two. One frame must be more than that, unless all resolve. */
static bool is_this_program(const TargetDraft *draft, const DraftStack *stack)
{
	bool all = stack->frames->len > 0, named = false;

	for (unsigned i = 0; i < stack->frames->len; i++) {
		const DraftFrame *frame = draft_frame(stack, i), *inner = i ? frame - 1 : NULL;
		const Frame *reported = &frame->frame.reported;

		all &= frame->function != NULL;
		if (!frame->function)
			continue;

		bool same_file =
			!reported->file || !*frame->frame.file || path_agreement(reported->file, frame->frame.file);
		bool renamed = !frame->extent && reported->function &&
			       !name_agreement(reported->function, frame->frame.function);
		if (same_file && !renamed && (!frame->function->entry || !inner))
			return true;
		if (inner && !inner->function && is_library_call(draft, frame, inner->frame.reported.function))
			return true;
		named |= !frame->function->entry && !renamed;
	}
	return all && named;
}

static bool check_program(const TargetDraft *draft, const DraftStack *stack, GError **error)
{
	const char *program = graph_string(draft->graph, draft->graph->modules[0].path);

	if (is_this_program(draft, stack))
		return true;

	const Frame *site = stack->frames->len ? &draft_frame(stack, 0)->frame.reported : NULL;
	if (site && !site->function && !site->file && draft->graph->flags & GRAPH_MACHINE_CODE)
		return fail(error,
			    "the report's addresses, from %s+0x%" G_GINT64_MODIFIER
			    "x outwards, are not in this build of %s; use the binary that crashed",
			    site->module, site->offset, program);
	if (!site || (!site->function && !site->file))
		return fail(error,
			    "no frame of the report's %s stack names a function or line of the program; "
			    "paste the whole report, symbolised with the binary that crashed",
			    state_role_name(stack->role));
	return fail(error,
		    "the report seems to be from another program: its frames, from %s%s%s outwards, do not resolve in "
		    "%s; check the command, and that this code %s",
		    site->function ?: "", site->function && site->file ? " in " : "", site->file ?: "", program,
		    draft->graph->flags & GRAPH_MACHINE_CODE ? "has symbols" : "was built with ebfuzz-cc");
}

static void add_state(Target *target, const TargetDraft *draft, const DraftStack *stack, unsigned first)
{
	DraftStack collapsed = { stack->role, draft_frames_new() };
	TargetState *state = target_add_state(target, stack->role);

	for (unsigned i = first; i < stack->frames->len; i++) {
		DraftFrame frame = *draft_frame(stack, i);

		frame.frame = target_frame_copy(&frame.frame);
		append_collapsing(collapsed.frames, frame, 0);
	}
	for (unsigned i = collapsed.frames->len; i-- > 0;) {
		TargetFrame frame = target_frame_copy(&draft_frame(&collapsed, i)->frame);

		g_array_append_val(state->frames, frame);
	}
	g_array_unref(state->steps);
	state->steps = resolve_steps(draft, &collapsed);
	stack_clear(&collapsed);
}

static void set_rule(Target *target, const DraftStack *stack, const GPtrArray *recursing)
{
	ARRAY_FOR_EACH(DraftFrame, draft, stack->frames) {
		const TargetFrame *frame = &draft->frame;

		if (frame->resolution == FRAME_HIDDEN)
			continue;
		if (target->compared->len < COMPARED_FRAMES) {
			TargetFrame copy = target_frame_copy(frame);

			g_array_append_val(target->compared, copy);
		}

		void *name = (void *)(frame->function ?: frame->reported.function);
		if (g_ptr_array_find((GPtrArray *)recursing, frame->reported.function, NULL) &&
		    !g_ptr_array_find(target->recursing, name, NULL))
			g_ptr_array_add(target->recursing, name);
	}
}

static void set_site(Target *target)
{
	const TargetFrame *site = target_site_frame(target);

	target->function = site->function;
	target->file = site->file;
	target->line = site->reported.line;
	if (site->lines->len && !numbers_contain(site->lines, target->line))
		target->line = g_array_index(site->lines, unsigned, 0);
}

/* From the report alone, so that it outlasts a rebuild, and without folders, so that it outlasts a move. */
static char *digest_of(const TargetDraft *draft)
{
	g_autoptr(GString) text = g_string_new(fault_kind_name(draft->report->kind));

	ARRAY_FOR_EACH(DraftStack, stack, draft->stacks) {
		g_string_append_printf(text, "\n%s", state_role_name(stack->role));
		ARRAY_FOR_EACH(DraftFrame, each, stack->frames) {
			const Frame *frame = &each->frame.reported;

			g_string_append_printf(text, " %s@%s:%u", frame->function ?: "", path_base(frame->file) ?: "",
					       frame->line);
			if (each->extent)
				g_string_append_printf(text, "+%x", each->extent->address);
		}
	}
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, text->len);
}

static bool resolve(Target *target, TargetDraft *draft, GError **error)
{
	const GArray *stacks = draft->report->stacks;

	if (!stacks->len)
		return fail(error, "the report has no stack; paste the whole of it");

	const Stack *last = &g_array_index(stacks, Stack, stacks->len - 1);
	g_autoptr(GPtrArray) recursing =
		draft->report->kind == FAULT_STACK_EXHAUSTION ? recursing_functions(last->frames) : g_ptr_array_new();
	for (unsigned i = stacks->len - MIN(stacks->len, TARGET_MAX_STATES); i < stacks->len; i++)
		add_stack(draft, &g_array_index(stacks, Stack, i), recursing);

	DraftStack *fault = &g_array_index(draft->stacks, DraftStack, draft->stacks->len - 1);
	if (!check_program(draft, fault, error) || !check_sanitizer(draft->report, draft->graph, error))
		return false;
	target->digest = digest_of(draft);
	resolve_lines(draft);
	if (g_array_index(fault->frames, DraftFrame, 0).frame.resolution == FRAME_MOVED &&
	    !check_assertion(draft->report, draft->graph, error))
		return false;
	ARRAY_FOR_EACH(DraftStack, stack, draft->stacks) {
		resolve_links(draft, stack);
		add_state(target, draft, stack, recursing->len && stack->frames->len > 1);
	}
	if (!target_sites(target)) {
		fail(error, "the report's frames have no code in this build; rebuild with less optimisation");
		return fail_as(error, ERROR_LACKS_CODE);
	}
	set_rule(target, fault, recursing);
	/* A program's own assertion may abort in a function that it calls. */
	g_array_index(target->compared, TargetFrame, 0).gap |=
		g_strcmp0(draft->report->format, FORMAT_OWN_ASSERTION) == 0;
	set_site(target);
	target_find_arrivals(target, draft->graph);
	return true;
}

bool targets_add_report(GPtrArray *targets, Graph *graph, Report *report, GError **error)
{
	g_autoptr(Source) source = source_new(graph);
	g_autoptr(GArray) stacks = g_array_new(false, false, sizeof(DraftStack));
	g_autoptr(Target) target = target_new();

	g_array_set_clear_func(stacks, stack_clear);
	target->report = report;
	target->score = 1;
	if (!resolve(target, &(TargetDraft){ graph, source, report, stacks }, error))
		return false;

	/* An id ends in the start of a digest, so few of a long log's targets can have the one that this will get. */
	g_autoptr(GPtrArray) rivals = g_ptr_array_new();
	for (unsigned i = 0; i < targets->len; i++) {
		Target *other = targets->pdata[i];

		if (memcmp(other->digest, target->digest, 2) != 0)
			continue;
		g_ptr_array_add(rivals, other);
		if (other->file == target->file && g_str_equal(other->digest, target->digest))
			return true;
	}

	g_autoptr(GHashTable) ids = target_ids(rivals);
	target_set_id(target, ids);
	/* The report is proof of a path, whatever the graph shows. */
	target->standing = TARGET_REACHABLE;
	g_ptr_array_add(targets, g_steal_pointer(&target));
	return true;
}
