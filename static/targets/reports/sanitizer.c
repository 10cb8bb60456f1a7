/*
 * ASan, LSan, MSan, TSan, UBSan, libFuzzer and ebfuzz's runtime, from clang or gcc. They print the address of a call,
 * not its return address, so offsets are used as they are.
 */
#include "sanitizer.h"

#include "format.h"
#include "syntax.h"

#include <fnmatch.h>
#include <string.h>

#define TOOL "(\\w+Sanitizer|libFuzzer|ebfuzz): "
#define SIDE "(after|before|inside of|to the right of|to the left of)"
#define THREAD "by (?:main )?thread"
#define ACCESS "(?:[Aa]tomic )?(?:[Rr]ead|[Ww]rite) of size \\d+ at \\S+ " THREAD

FaultKind sanitizer_fault_kind(const char *description)
{
	static const struct {
		const char *start;
		FaultKind kind;
	} kinds[] = {
		{ "heap-buffer-overflow", FAULT_HEAP_OVERFLOW },
		{ "container-overflow", FAULT_HEAP_OVERFLOW },
		{ "stack-buffer-", FAULT_STACK_BUFFER_OVERFLOW },
		{ "dynamic-stack-buffer-", FAULT_STACK_BUFFER_OVERFLOW },
		{ "global-buffer-overflow", FAULT_GLOBAL_OVERFLOW },
		{ "heap-use-after-free", FAULT_USE_AFTER_FREE },
		{ "stack-use-after-", FAULT_USE_AFTER_SCOPE },
		{ "double-free", FAULT_DOUBLE_FREE },
		{ "heap-double-free", FAULT_DOUBLE_FREE },
		{ "free on address", FAULT_BAD_FREE },
		{ "bad-free", FAULT_BAD_FREE },
		{ "invalid-free", FAULT_BAD_FREE },
		{ "alloc-dealloc-mismatch", FAULT_BAD_FREE },
		{ "new-delete-type-mismatch", FAULT_BAD_FREE },
		{ "negative-size-param", FAULT_BAD_SIZE },
		{ "requested allocation size", FAULT_OUT_OF_MEMORY },
		{ "allocation-size-too-big", FAULT_OUT_OF_MEMORY },
		{ "allocator is ", FAULT_OUT_OF_MEMORY },
		{ "calloc", FAULT_OUT_OF_MEMORY },
		{ "reallocarray", FAULT_OUT_OF_MEMORY },
		{ "out of memory", FAULT_OUT_OF_MEMORY },
		{ "out-of-memory", FAULT_OUT_OF_MEMORY },
		{ "stack-overflow", FAULT_STACK_EXHAUSTION },
		{ "undefined-behavior", FAULT_UNDEFINED },
		{ "use-of-uninitialized-value", FAULT_UNINITIALIZED },
		{ "detected memory leaks", FAULT_LEAK },
		{ "data race", FAULT_DATA_RACE },
		{ "timeout", FAULT_HANG },
		{ "access-violation", FAULT_SEGV },
	};
	const char *overlap = strstr(description, "-param-overlap");

	skip(&description, "attempting ");
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_ascii_strncasecmp(description, kinds[i].start, strlen(kinds[i].start)) == 0)
			return kinds[i].kind;
	return overlap && overlap < strchrnul(description, ' ') ? FAULT_BAD_SIZE : signal_fault_kind(description);
}

const char *sanitizer_check(const char *description)
{
	/* Each check, how UBSan's message for it starts, and OSS-Fuzz's crash type. */
	static const char *const checks[][3] = {
		{ "signed-integer-overflow", "signed integer overflow*", "Integer-overflow*" },
		{ "signed-integer-overflow", "negation of -*", "" },
		{ "signed-integer-overflow", "division of -*", "" },
		{ "unsigned-integer-overflow", "unsigned integer overflow*", "Unsigned-integer-overflow*" },
		{ "shift", "shift exponent*", "Undefined-shift*" },
		{ "shift", "left shift of*", "" },
		{ "integer-divide-by-zero", "division by zero*", "Divide-by-zero*" },
		{ "bounds", "index * out of bounds*", "Index-out-of-bounds*" },
		{ "alignment", "* misaligned address*", "Misaligned-address*" },
		{ "pointer-overflow", "applying *", "Pointer-overflow*" },
		{ "pointer-overflow", "pointer index expression*", "" },
		{ "pointer-overflow", "* of unsigned offset*", "" },
		{ "null", "* null pointer of type*", "" },
		{ "nonnull-attribute", "null pointer passed as argument*", "" },
		{ "object-size", "* with insufficient space for an object*", "Object-size*" },
		{ "float-cast-overflow", "* is outside the range of representable*", "Float-cast-overflow*" },
		{ "bool-or-enum", "load of value*", "Invalid-*-value*" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(checks) && *description; i++)
		if (fnmatch(checks[i][1], description, 0) == 0 || fnmatch(checks[i][2], description, FNM_CASEFOLD) == 0)
			return checks[i][0];
	return NULL;
}

static const char *format_name(const CueMatch *match)
{
	static const char *const names[][2] = {
		{ "LeakSanitizer", "lsan" },   { "MemorySanitizer", "msan" }, { "UndefinedBehaviorSanitizer", "ubsan" },
		{ "ThreadSanitizer", "tsan" }, { "libFuzzer", "libfuzzer" },  { "ebfuzz", "ebfuzz" },
	};
	g_autofree char *tool = match_text(match, 1);

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (g_str_equal(tool, names[i][0]))
			return names[i][1];
	return "asan";
}

/* Reads "(module+0x1f) (BuildId: 9a)". */
static bool read_module(Frame *frame, const char *at)
{
	if (skip(&at, "(<unknown module>)"))
		return true;

	const char *plus = *at == '(' ? strstr(at, "+0x") : NULL, *end = plus ? plus + 1 : NULL;
	if (!plus || g_strstr_len(at, plus - at, ") ") || g_strstr_len(at, plus - at, ")::") ||
	    !skip_address(&end, &frame->offset))
		return false;
	frame->module = intern_path(at + 1, plus);
	if (skip(&end, ") (BuildId: ") && end[strspn(end, "0123456789abcdef")] == ')')
		frame->build_id = intern_range(end, strchr(end, ')'));
	return true;
}

/* Reads a source place, a module, or TSan's one after the other. */
static bool read_location(Frame *frame, const char *at)
{
	if (read_module(frame, at))
		return true;
	if (!skip(&at, "<null>") && !skip(&at, ":?") && !(at = frame_read_source(frame, at)))
		return false;
	at = strchrnul(at, ' ');
	read_module(frame, at + (*at == ' '));
	return true;
}

/* Reads "function location". Without a location, where the name ends is a guess, and the result is false. */
static bool read_symbol(Frame *frame, const char *name)
{
	for (const char *end = next_space(name); *end; end = next_space(end + 1)) {
		Frame located = { 0 };

		/* Xcode puts a word before the place. */
		if (!read_location(&located, end + (g_str_has_prefix(end, " at ") ? strlen(" at ") : 1)))
			continue;
		if (!is_function_name(name, end))
			break; /* The frame was cut short, and prose follows. */
		*frame = located;
		frame_set_function(frame, name, end);
		return true;
	}
	frame_set_function(frame, name, next_space(name));
	return false;
}

bool sanitizer_read_frame(Frame *frame, const char *at)
{
	if (!skip_address(&at, NULL))
		return read_symbol(frame, at) && frame->module;
	if (!skip(&at, "in "))
		return read_location(frame, at) && (frame->line || !frame->file);
	read_symbol(frame, at);
	return true;
}

static bool read_frame(Builder *builder, const CueMatch *match)
{
	const char *format = builder_draft(builder)->format;
	Frame frame = { 0 };

	/* TSan's frames have no address, so one without its module is told from prose only inside a report. */
	if (!sanitizer_read_frame(&frame, match->tail) && !(frame.line && g_strcmp0(format, "tsan") == 0))
		return false;
	builder_frame(builder, "asan", (int)match_number(match, 1), &frame);
	return true;
}

static bool read_header(Builder *builder, const CueMatch *match)
{
	PendingReport *draft =
		builder_begin(builder, format_name(match), sanitizer_fault_kind(match->tail), match->start);
	const char *size = match->tail;

	draft->headed = true;
	if (skip(&size, "requested allocation size ") || skip(&size, "out-of-memory (malloc("))
		draft->numbers.region_size = g_ascii_strtoull(size, NULL, 0);
	else if (skip(&size, "out-of-memory (used: ") && (size = strstr(size, "limit: ")))
		draft->numbers.heap_limit = g_ascii_strtoull(size + strlen("limit: "), NULL, 10) << 20;
	return true;
}

static bool read_access(Builder *builder, const CueMatch *match)
{
	builder_draft(builder)->access = match->start[0] == 'R' ? ACCESS_READ : ACCESS_WRITE;
	builder_draft(builder)->numbers.access_size = match_size(match, 1);
	return true;
}

static bool read_region(Builder *builder, const CueMatch *match)
{
	match_region(builder, match);
	return true;
}

static bool read_runtime_error(Builder *builder, const CueMatch *match)
{
	g_autofree char *place = match_text(match, 1);
	PendingReport *draft = builder_begin(builder, "ubsan", FAULT_UNDEFINED, match->start);

	draft->headed = true;
	draft->check = sanitizer_check(match->tail);
	frame_read_source(&draft->place, place);
	return true;
}

/* Each direct leak is a report. Indirect ones follow from those, unless they form a cycle and come first. */
static bool read_leak(Builder *builder, const CueMatch *match)
{
	if (match->start[0] == 'I' && builder_has_frames(builder)) {
		builder_heading(builder, SLOT_NONE);
		return true;
	}
	builder_begin(builder, "lsan", FAULT_LEAK, match->start)->headed = true;
	builder_heading(builder, SLOT_ALLOC);
	return true;
}

static bool read_previous_access(Builder *builder, const CueMatch *match G_GNUC_UNUSED)
{
	PendingReport *draft = builder_draft(builder);

	if (draft->kind == FAULT_UNKNOWN)
		draft->kind = FAULT_DATA_RACE;
	builder_heading(builder, draft->kind == FAULT_USE_AFTER_FREE ? SLOT_FREE : SLOT_EARLIER_ACCESS);
	return true;
}

/* The summary repeats the kind and the innermost frame, which is all there is of some reports. */
static bool read_summary(Builder *builder, const CueMatch *match)
{
	FaultKind kind = sanitizer_fault_kind(match->tail);
	PendingReport *draft = builder_draft(builder);
	const char *at = match->tail;
	Frame place = { 0 };

	if (!builder_has_frames(builder) && !draft->headed)
		draft = builder_begin(builder, format_name(match), kind, match->start);
	if (draft->kind == FAULT_UNKNOWN)
		draft->kind = kind;
	if (!skip(&at, "data race"))
		at = strchrnul(at, ' ');
	if (skip(&at, " ") && (at = frame_read_source(&place, at)) && place.line) {
		if (skip(&at, " in ") && at[strcspn(at, " (<")] != ' ')
			frame_set_function(&place, at, next_space(at));
		draft->place = place;
	}
	builder_end(builder);
	return true;
}

static const Cue cues[] = {
	{ "(?:ERROR|WARNING): " TOOL "(?!failed to)", read_header, 0 },
	{ "(?<![^\\s`'\"])([^\\s`'\":]++(?::\\d+){1,2}|<unknown>): runtime error:", read_runtime_error, 0 },
	{ "(?:Direct|Indirect) leak of \\d+ byte", read_leak, 0 },
	{ "(?:READ|WRITE) of size (\\d+) at", read_access, 0 },
	{ "is located (\\d+) bytes " SIDE " (?:global variable .{1,600}? of size (?=\\d))?(\\d+)", read_region, 0 },
	{ "freed by thread", cue_heading, SLOT_FREE },
	{ "allocated " THREAD "|Uninitialized value was created by", cue_heading, SLOT_ALLOC },
	{ "Previous " ACCESS, read_previous_access, 0 },
	{ "Thread T\\d+ (?:.{1,80}? )?created by|is located in stack of|was stored to memory at|"
	  "Mutex M\\d+ (?:\\S+ ){0,2}(?:created|acquired)|As if synchronized via",
	  cue_heading, SLOT_NONE },
	{ FRAME_NUMBER, read_frame, 0 },
	{ "SUMMARY: " TOOL, read_summary, 0 },
	{ "==ABORTING", cue_end, 0 },
	{ 0 },
};

const Format format_sanitizer = { "ASan, LSan, MSan, TSan, UBSan, libFuzzer", cues };
