/*
 * Which lines of its function a frame stands on. A calling frame is pinned by the call to the next frame; where it
 * makes several, the frames vote on how far lines have shifted. The rest follow the pinned frames of their file.
 */
#include "choices.h"
#include "static/targets/target.h"

/* Compilers disagree by up to this many lines on where a statement that spans several stands. */
#define STATEMENT_LINES 3
/* Lines that a reason lists. */
#define MAX_NAMED 6

/* What speaks for a line. One frame in the same file outweighs the rest, and no shift beats a lone better call. */
enum {
	VOTE_SAME_FILE = 8,
	VOTE_COLUMN = 6,
	VOTE_NO_SHIFT = 3,
	VOTE_OTHER_FILE = 2,
	VOTE_STRONG = 2,
};

typedef struct {
	TargetFrame *frame;
	GArray *choices;
	const char *callee; /* NULL for the innermost frame */
	bool pinned;
	int shift; /* when pinned */
} Entry;

static void entry_clear(void *entry)
{
	g_array_unref(((Entry *)entry)->choices);
}

static int reported_line(const Entry *entry)
{
	return entry->frame->reported.line;
}

static const Choice *choice_at(const Entry *entry, int line)
{
	ARRAY_FOR_EACH(Choice, choice, entry->choices)
		if ((int)choice->line == line)
			return choice;
	return NULL;
}

static bool same_place(const Entry *a, const Entry *b)
{
	return a->frame->function == b->frame->function && a->frame->file == b->frame->file &&
	       reported_line(a) == reported_line(b);
}

/* Stacks share their outer frames, and each place has one say. */
static bool is_repeat(const GArray *entries, const Entry *entry)
{
	for (const Entry *earlier = (const Entry *)entries->data; earlier < entry; earlier++)
		if (earlier->callee && same_place(earlier, entry))
			return true;
	return false;
}

static unsigned votes_for(const GArray *entries, const Entry *entry, const Choice *choice)
{
	int shift = (int)choice->line - reported_line(entry);
	unsigned votes = VOTE_STRONG * choice->strong + VOTE_COLUMN * choice->column + VOTE_NO_SHIFT * !shift;
	bool elsewhere = false;

	ARRAY_FOR_EACH(Entry, other, entries) {
		if (!other->callee || !reported_line(other) || same_place(other, entry))
			continue;

		const Choice *theirs = choice_at(other, reported_line(other) + shift);
		if (!theirs || !theirs->strong || is_repeat(entries, other))
			continue;
		if (other->frame->file == entry->frame->file)
			votes += VOTE_SAME_FILE;
		else
			elsewhere = true;
	}
	return votes + VOTE_OTHER_FILE * elsewhere;
}

static void pin(const GArray *entries, Entry *entry)
{
	const Choice *best = NULL;
	unsigned best_votes = 0, ties = 0;

	ARRAY_FOR_EACH(Choice, choice, entry->choices) {
		unsigned votes = choice->line ? votes_for(entries, entry, choice) : 0;

		/* The very line and column, with the right call on it: two frames in step elsewhere are chance. */
		if (choice->column && choice->strong && (int)choice->line == reported_line(entry))
			votes += VOTE_SAME_FILE;
		ties = votes > best_votes ? 0 : ties + (votes == best_votes);
		if (votes > best_votes) {
			best = choice;
			best_votes = votes;
		}
	}
	if (!best || ties || (!best->strong && best_votes <= VOTE_OTHER_FILE))
		return;
	entry->pinned = true;
	entry->shift = (int)best->line - reported_line(entry);
	numbers_add(entry->frame->lines, best->line);
}

/* The shifts that a frame may have, from `low` to `high`. */
typedef struct {
	int low, high;
	bool trusted; /* enough to rule out other lines */
	bool known;   /* from frames in the same file */
} Shifts;

static Shifts shifts_between(int a, int b, bool trusted)
{
	return (Shifts){ MIN(a, b), MAX(a, b), trusted, true };
}

static Shifts shifts_in_file(const GArray *entries, const Entry *entry)
{
	const Entry *above = NULL, *below = NULL;
	int low = INT_MAX, high = INT_MIN;
	unsigned pins = 0;

	ARRAY_FOR_EACH(Entry, other, entries) {
		if (!other->pinned || other->frame->file != entry->frame->file || is_repeat(entries, other))
			continue;
		pins++;
		low = MIN(low, other->shift);
		high = MAX(high, other->shift);
		if (reported_line(other) <= reported_line(entry) &&
		    (!above || reported_line(other) > reported_line(above)))
			above = other;
		if (reported_line(other) > reported_line(entry) &&
		    (!below || reported_line(other) < reported_line(below)))
			below = other;
	}
	if (!pins)
		return (Shifts){ 0 };
	if (pins == 1 && ABS(low) <= STATEMENT_LINES)
		return shifts_between(0, low, true);
	if (above && below)
		return shifts_between(above->shift, below->shift, true);
	if (high - low <= STATEMENT_LINES)
		return shifts_between(low, high, true);

	const Entry *nearest = above ? above : below;
	return shifts_between(nearest->shift, nearest->shift, nearest->frame->function == entry->frame->function);
}

typedef enum {
	NEED_STRONG = 1 << 0,
	NEED_COLUMN = 1 << 1,
} Needs;

/* Adds the lines that have a shift from `low` to `high`. Returns whether the frame now has any. */
static bool take(const Entry *entry, int low, int high, Needs needs)
{
	ARRAY_FOR_EACH(Choice, choice, entry->choices) {
		int shift = (int)choice->line - reported_line(entry);

		if (low <= shift && shift <= high && (choice->strong || !(needs & NEED_STRONG)) &&
		    (choice->column || !(needs & NEED_COLUMN)))
			numbers_add(entry->frame->lines, choice->line);
	}
	return entry->frame->lines->len;
}

/* With no pin in its own file, a frame has stayed where it was or moved as one in another file has. */
static bool follow_other_files(const GArray *entries, const Entry *entry, Needs needs)
{
	take(entry, 0, 0, needs);
	ARRAY_FOR_EACH(Entry, other, entries)
		if (other->pinned && ABS(other->shift) > STATEMENT_LINES)
			take(entry, other->shift, other->shift, needs);
	return entry->frame->lines->len;
}

/* Whether every pinned frame has moved, so that a line which happens to fit proves nothing. */
static bool all_moved(const GArray *entries)
{
	bool any = false;

	ARRAY_FOR_EACH(Entry, entry, entries) {
		if (entry->pinned && !entry->shift)
			return false;
		any |= entry->pinned;
	}
	return any;
}

/* The shift that all pinned frames share, if they do, or else 0. */
static int common_shift(const GArray *entries)
{
	const Entry *first = NULL;

	ARRAY_FOR_EACH(Entry, entry, entries) {
		if (entry->pinned && first && entry->shift != first->shift)
			return 0;
		if (entry->pinned)
			first = entry;
	}
	return first ? first->shift : 0;
}

static bool follow_pins(const GArray *entries, const Entry *entry)
{
	Shifts shifts = shifts_in_file(entries, entry);
	int common = common_shift(entries);

	if (!shifts.known) {
		if (take(entry, common, common, NEED_COLUMN) || follow_other_files(entries, entry, NEED_COLUMN))
			return true;
		if (common)
			return take(entry, common, common, 0) && take(entry, 0, 0, NEED_STRONG);
		shifts.trusted = !all_moved(entries);
	}
	if (take(entry, shifts.low, shifts.high, NEED_COLUMN))
		return true;
	if (!shifts.trusted)
		return false;
	if (take(entry, shifts.low, shifts.high, 0))
		return true;
	/* The optimiser may have merged the line's code with another's, which leaves it with no line. */
	if (!shifts.known || !take(entry, shifts.low - STATEMENT_LINES, shifts.high + STATEMENT_LINES, NEED_STRONG))
		return false;
	if (choice_at(entry, 0))
		numbers_add(entry->frame->lines, 0);
	return true;
}

static void choose_lines(const GArray *entries, const Entry *entry)
{
	if (!reported_line(entry)) {
		if (entry->callee)
			take(entry, INT_MIN, INT_MAX, 0);
		return;
	}
	if (!entry->pinned && !follow_pins(entries, entry) &&
	    !take(entry, INT_MIN, INT_MAX, NEED_STRONG | NEED_COLUMN) && !take(entry, INT_MIN, INT_MAX, NEED_STRONG))
		take(entry, INT_MIN, INT_MAX, 0);

	const Choice *lost = choice_at(entry, 0);
	if (entry->callee && lost && lost->strong)
		numbers_add(entry->frame->lines, 0);
}

static void explain(const Entry *entry)
{
	TargetFrame *frame = entry->frame;
	g_autoptr(GString) list = g_string_new(NULL);
	unsigned count = 0, last = 0;

	if (!frame->reported.line) {
		target_frame_explain(frame, "the report gives no line, so any will do");
		return;
	}
	ARRAY_FOR_EACH(unsigned, line, frame->lines) {
		if (*line && count++ < MAX_NAMED)
			g_string_append_printf(list, "%s%u", count > 1 ? ", " : "", *line);
		last = *line ? *line : last;
	}
	if (count == 1 && last == frame->reported.line)
		return;

	int shift = (int)last - reported_line(entry);
	frame->resolution = FRAME_MOVED;
	if (count == 0)
		target_frame_explain(frame, "no line of the function fits in this build, so the line is not compared");
	else if (count > 1)
		target_frame_explain(frame, "ambiguous: any of %u lines will do (%s%s)", count, list->str,
				     count > MAX_NAMED ? ", ..." : "");
	else if (entry->callee)
		target_frame_explain(frame, "the call that leads to %s is on line %u (%+d)", entry->callee, last,
				     shift);
	else
		target_frame_explain(frame, "line %u (%+d) fits the fault and the other frames best", last, shift);
}

void resolve_lines(const Draft *draft)
{
	g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));

	g_array_set_clear_func(entries, entry_clear);
	ARRAY_FOR_EACH(DraftStack, stack, draft->stacks) {
		for (unsigned i = 0; i < stack->frames->len; i++) {
			if (!draft_frame(stack, i)->function)
				continue;

			Entry entry = { &draft_frame(stack, i)->frame, frame_choices(draft, stack, i), NULL, false, 0 };
			if (i > 0)
				entry.callee = draft_frame(stack, i - 1)->frame.reported.function ?: "the next frame";
			g_array_append_val(entries, entry);
		}
	}
	ARRAY_FOR_EACH(Entry, entry, entries)
		if (entry->callee && reported_line(entry))
			pin(entries, entry);
	ARRAY_FOR_EACH(Entry, entry, entries) {
		choose_lines(entries, entry);
		explain(entry);
	}
}
