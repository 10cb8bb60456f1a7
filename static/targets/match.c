/* Whether a crash is the target's. static/plan/prospects.c follows the same rule, to know what can still match. */
#include "kinds.h"
#include "nodes.h"
#include "recursion.h"
#include "spelling.h"
#include "target.h"

/* Bytes from an access at which the block that ASan names may only be the nearest one. */
#define CHANCE_OVERSHOOT 32

static bool is_in_function(const TargetFrame *frame, const Frame *actual)
{
	if (frame->code.count && actual->offset)
		return actual->offset - frame->code.first < frame->code.count && module_same(&frame->reported, actual);
	if (frame->any_function)
		return actual->file && path_same(frame->file, actual->file);
	if (frame->resolution == FRAME_UNRESOLVED)
		return !frame->reported.function || names_same(frame->reported.function, actual->function);
	return names_same(frame->function, actual->function) &&
	       (!actual->file || !frame->lines->len || path_same(frame->file, actual->file));
}

bool target_frame_accepts(const TargetFrame *frame, const Frame *actual)
{
	return (!frame->lines->len || numbers_contain(frame->lines, actual->line)) && is_in_function(frame, actual);
}

bool target_frame_hides(const TargetFrame *frame, const Frame *actual)
{
	ARRAY_FOR_EACH(Frame, hideable, frame->hideable)
		if ((!hideable->line || hideable->line == actual->line) &&
		    names_same(hideable->function, actual->function))
			return true;
	return frame->gap;
}

/* Whether `count` expected frames are the innermost of the `depth` actual ones. Both run from the inside out. */
static bool frames_match(const TargetFrame *expected, unsigned count, const Frame *actual, unsigned depth)
{
	if (!count)
		return true;
	for (unsigned i = 0; i < depth; i++) {
		if (target_frame_accepts(expected, &actual[i]) &&
		    frames_match(expected + 1, count - 1, actual + i + 1, depth - i - 1))
			return true;
		if (!target_frame_hides(expected, &actual[i]))
			break;
	}
	return false;
}

/* Code that ebfuzz-cc did not build may lose frames to tail calls, so any of its frames but the site may be gone. */
static bool stack_matches(const TargetFrame *expected, unsigned count, const Stack *stack)
{
	TargetFrame needed[COMPARED_FRAMES];
	unsigned kept = 0;

	for (unsigned i = 0; i < count; i++)
		if (i == 0 || expected[i].resolution != FRAME_UNRESOLVED)
			needed[kept++] = expected[i];
	return frames_match(needed, kept, (const Frame *)stack->frames->data, stack->frames->len);
}

/* The report's innermost frame with this role, if the crash has another function there. Else NULL. */
static const TargetFrame *differing_frame(const Target *target, const Report *crash, StateRole role)
{
	const Stack *stack = report_stack(crash, role);

	ARRAY_FOR_EACH(TargetState, state, target->states) {
		if (state->role != role || !state->frames->len || !stack || !stack->frames->len)
			continue;

		const TargetFrame *reported = &g_array_index(state->frames, TargetFrame, state->frames->len - 1);
		ARRAY_FOR_EACH(Frame, frame, stack->frames) {
			if (is_in_function(reported, frame))
				return NULL;
			if (!target_frame_hides(reported, frame))
				break;
		}
		return reported;
	}
	return NULL;
}

/* A library that ebfuzz-cc did not build may show other frames of its allocator here than in the report. */
static bool is_same_object(const Target *target, const Report *crash)
{
	/* Ranges that overlap lie in two objects. */
	bool names_object = report_overshoot(target->report) < CHANCE_OVERSHOOT && crash->kind != FAULT_BAD_SIZE;
	const TargetFrame *allocating = names_object ? differing_frame(target, crash, ROLE_ALLOC) : NULL;

	return !differing_frame(target, crash, ROLE_FREE) &&
	       (!allocating || allocating->resolution == FRAME_UNRESOLVED);
}

static Match stack_match(const Target *target, const Stack *stack)
{
	const TargetFrame *compared = (const TargetFrame *)target->compared->data;

	if (target->recursing->len)
		return recursion_match(target, stack);
	if (stack_matches(compared, target->compared->len, stack) ||
	    (target->report->kind == FAULT_STACK_EXHAUSTION && recurses_in_compared(target, stack)))
		return MATCH_FULL;
	return stack_matches(compared, 1, stack) ? MATCH_NEAR : MATCH_NONE;
}

static bool is_stack_smashing(const Report *report)
{
	return report->headline && strstr(report->headline, "stack smashing detected");
}

/* What the innermost frame alone says about a crash whose stack does not match. */
static Match site_match(const Target *target, const Report *crash)
{
	const Stack *stack = report_stack(crash, ROLE_FAULT);
	const TargetFrame *site = (const TargetFrame *)target->compared->data;
	const Frame *top = stack && stack->frames->len ? (const Frame *)stack->frames->data : NULL;

	if (!top || !target->compared->len || !is_in_function(site, top) || !kinds_compatible(target->report, crash))
		return MATCH_NONE;
	/* The stack protector's check has no line of its own, and the callers' frames have been written over. */
	if (is_stack_smashing(target->report) && is_stack_smashing(crash))
		return MATCH_FULL;
	/* Another compiler may move the first use of a bad pointer to the next line or the one before. */
	return numbers_contain(site->lines, top->line - 1) || numbers_contain(site->lines, top->line + 1) ? MATCH_NEAR
													  : MATCH_NONE;
}

/* Where in its loop a hang is stopped is chance, so the site stands for all of its function and what that calls. */
static Match hang_match(const Target *target, const Report *sample)
{
	static GArray no_lines;
	const Stack *stack = report_stack(sample, ROLE_FAULT);
	TargetFrame frames[COMPARED_FRAMES];

	if (sample->kind != FAULT_HANG || !target->report->may_hang || !stack)
		return MATCH_NONE;
	memcpy(frames, target->compared->data, target->compared->len * sizeof(TargetFrame));
	/* A library that ebfuzz-cc did not build is among what it calls. */
	unsigned first = 0;
	while (first + 1 < target->compared->len && frames[first].resolution == FRAME_UNRESOLVED)
		first++;
	frames[first].lines = &no_lines;
	frames[first].gap = true;
	if (stack_matches(frames + first, target->compared->len - first, stack))
		return MATCH_FULL;
	return stack_matches(frames + first, 1, stack) ? MATCH_NEAR : MATCH_NONE;
}

static Match report_match(const Target *target, const Report *crash)
{
	StateRole role = target_last_state(target)->role;
	Match best = MATCH_NONE;

	if (crash->kind == FAULT_HANG || target->report->kind == FAULT_HANG)
		return hang_match(target, crash);
	/* A race has two fault stacks, and either access may come second. */
	ARRAY_FOR_EACH(Stack, stack, crash->stacks) {
		Match match = stack->role == role ? stack_match(target, stack) : MATCH_NONE;

		best = MAX(best, match);
	}
	if (best == MATCH_FULL && !(kinds_compatible(target->report, crash) && is_same_object(target, crash)))
		return MATCH_NEAR;

	Match at_site = site_match(target, crash);
	return MAX(best, at_site);
}

/* A line with no code stands for the next that has some, but proves no analyser right. */
static unsigned confirming_line(const TargetFrame *site, const Finding *finding)
{
	unsigned next = UINT_MAX;

	if (finding->source == FINDING_ANALYSER)
		return finding->place.line;
	ARRAY_FOR_EACH(unsigned, line, site->lines)
		if (*line >= finding->place.line)
			next = MIN(next, *line);
	return next;
}

/* A flow leads through the allocation, so a line that it passes over allocates some other block. */
static bool may_be_on_flow(const Finding *finding, const Frame *frame)
{
	ARRAY_FOR_EACH(Frame, step, finding->flow)
		if (step->line == frame->line)
			return true;
	return finding->flow->len <= 1 && frame->line <= finding->place.line;
}

/* Analysers put a leak where the last pointer is lost, and a report has only the allocation. */
static bool allocates_leaked_block(const TargetFrame *site, const Finding *finding, const Frame *frame)
{
	return finding->kinds & 1U << FAULT_LEAK && is_in_function(site, frame) &&
	       names_same(site->function, frame->function) &&
	       (finding->origins ? numbers_contain(finding->origins, frame->line) : may_be_on_flow(finding, frame));
}

Match finding_match(const Target *target, const Finding *finding, const Report *crash)
{
	const TargetFrame *site = &g_array_index(target_last_state(target)->frames, TargetFrame, 0);
	Match best = MATCH_NONE;

	if (target->standing == TARGET_NOT_BUILT || crash->kind == FAULT_HANG)
		return MATCH_NONE;
	ARRAY_FOR_EACH(Stack, stack, crash->stacks) {
		ARRAY_FOR_EACH(Frame, frame, stack->frames) {
			bool is_innermost = frame == (Frame *)stack->frames->data;
			/* Undefined behaviour in a callee is that callee's. */
			bool may_confirm = is_innermost || crash->kind != FAULT_UNDEFINED || !finding->kinds;

			if (crash->kind == FAULT_LEAK && allocates_leaked_block(site, finding, frame))
				return MATCH_FULL;
			if (target->placement == PLACED_BEFORE || !target_frame_accepts(site, frame))
				continue;
			if (may_confirm && finding_fits(finding, crash, stack->role) &&
			    (target->placement == PLACED_AT_USES || frame->line == confirming_line(site, finding)))
				return MATCH_FULL;
			if (stack->role == ROLE_FAULT && is_innermost)
				best = MATCH_NEAR;
		}
	}
	return best;
}

Match target_match(const Target *target, const Report *crash)
{
	Match best = target->report ? report_match(target, crash) : MATCH_NONE;

	for (unsigned i = 0; i < target->findings->len; i++) {
		Match match = finding_match(target, target->findings->pdata[i], crash);

		best = MAX(best, match);
	}
	return best;
}

const Report *target_first_match(const Target *target, const GPtrArray *reports)
{
	for (unsigned i = 0; i < reports->len; i++)
		if (target_match(target, reports->pdata[i]) == MATCH_FULL)
			return reports->pdata[i];
	return NULL;
}

static const char *top_function(const Report *crash, StateRole role)
{
	const Stack *stack = report_stack(crash, role);

	return (stack && stack->frames->len ? g_array_index(stack->frames, Frame, 0).function : NULL) ?: "?";
}

static char *fault_difference(const Report *report, const Report *crash)
{
	if (report->access && crash->access && report->access != crash->access)
		return g_strdup(crash->access == ACCESS_READ ? "it reads where the report writes"
							     : "it writes where the report reads");
	if (report->kind != crash->kind)
		return g_strdup_printf("its fault is %s, and the report's is %s", fault_kind_name(crash->kind),
				       fault_kind_name(report->kind));
	return g_strdup_printf("it fails the check for %s, and the report that for %s", crash->check, report->check);
}

char *target_difference(const Target *target, const Report *crash)
{
	const Stack *stack = report_stack(crash, target_last_state(target)->role);

	if (!target->report)
		return g_strdup_printf("its fault is %s, which is not the finding's kind or not on its line",
				       fault_kind_name(crash->kind));
	if (crash->kind == FAULT_HANG)
		return g_strdup("it hangs there through other calls");
	if (!kinds_compatible(target->report, crash))
		return fault_difference(target->report, crash);

	Match match = stack ? stack_match(target, stack) : MATCH_NONE;
	if (match == MATCH_NONE && stack && stack->frames->len)
		return g_strdup_printf("it fails on line %u, and the report on line %u",
				       g_array_index(stack->frames, Frame, 0).line, target->line);
	if (match != MATCH_FULL)
		return g_strdup("it gets there through other calls");

	StateRole role = differing_frame(target, crash, ROLE_FREE) ? ROLE_FREE : ROLE_ALLOC;
	return g_strdup_printf("its object was %s in %s, and the report's in %s",
			       role == ROLE_FREE ? "freed" : "allocated", top_function(crash, role),
			       top_function(target->report, role));
}
