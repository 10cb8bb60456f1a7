/* gdb: bt, bt full and thread apply all bt, of a live process or a core file. */
#include "format.h"
#include "static/targets/symbols/names.h"
#include "syntax.h"

#include <string.h>

/* "(name=value, ...)", "()" or "(...)", as against the parameter types in a C++ name. */
static bool starts_arguments(const char *at)
{
	if (!skip(&at, "("))
		return false;
	skip(&at, " ");

	const char *name = at;
	while (g_ascii_isalnum(*at) || (*at && strchr("_@#$.", *at)))
		at++;
	return *at == '=' || (*at == ')' && (at == name || *name == '.'));
}

/* Values can hold brackets and quotes that do not pair up. Then the place is the last thing that looks like one. */
static const char *skip_arguments(const char *at)
{
	const char *end = name_skip_group(at);

	if (g_str_has_prefix(end, " at ") || g_str_has_prefix(end, " from ") || g_str_has_prefix(at, "()"))
		return end;

	const char *place = g_strrstr(at, ") at ");
	return place ? place + 1 : end;
}

/* With no debug information, gdb takes a symbol such as packet__read for Ada's, and shows it as packet.read. */
static const char *undo_ada_decoding(const char *function)
{
	if (!strchr(function, '.') || function[strspn(function, G_CSET_a_2_z G_CSET_DIGITS "_.")])
		return function;

	g_autoptr(GString) symbol = g_string_new(function);
	g_string_replace(symbol, ".", "__", 0);
	return g_intern_string(symbol->str);
}

/* Reads "0x55d0 in function (arguments) at file:line", where the address and the place may be missing. */
static bool read_call(Frame *frame, const char *name)
{
	if (skip_address(&name, &frame->pc) && !skip(&name, "in "))
		return false;

	const char *at = next_space(name);
	for (; *at && !starts_arguments(at + 1); at = next_space(at + 1)) {
		Frame other = { 0 };

		/* A sanitizer's frame has its place here. */
		if (frame_read_source(&other, at + 1))
			return false;
	}
	if (!*at || !is_function_name(name, at))
		return false;
	frame_set_function(frame, name, at);
	at = skip_arguments(at + 1);
	if (skip(&at, " at "))
		frame_read_place(frame, at);
	else if (skip(&at, " from "))
		frame->module = intern_range(at, strchrnul(at, ' '));
	if (frame->function && !frame->file)
		frame->function = undo_ada_decoding(frame->function);
	return true;
}

static bool read_frame(Builder *builder, const CueMatch *match)
{
	Frame frame = { 0 };

	if (g_str_has_prefix(match->tail, "<signal handler called>"))
		frame.function = g_intern_static_string(SIGNAL_RETURN);
	else if (!read_call(&frame, match->tail))
		return false;
	builder_frame(builder, "gdb", (int)match_number(match, 1), &frame);
	return true;
}

/* The frame that gdb shows when it stops follows the signal's description, or the note of a change of thread. */
static void read_stop(PendingReport *draft, const char *tail, const char *before)
{
	const char *end = strstr(tail, before);
	Frame frame = { 0 };

	if (end && read_call(&frame, end + strlen(before)))
		draft->place = frame;
}

static bool read_signal(Builder *builder, const CueMatch *match)
{
	g_autofree char *signal = match_text(match, 2);
	FaultKind kind = signal_fault_kind(signal);
	const char *switched = strstr(match->tail, ". [Switching to ");
	PendingReport *draft = builder_begin(builder, "gdb", kind, match->start);

	draft->crashed_thread = match_number(match, 1);
	read_stop(draft, switched ? switched : match->tail, switched ? "] " : ". ");
	return true;
}

static bool read_current_thread(Builder *builder, const CueMatch *match)
{
	builder_draft(builder)->crashed_thread = match_number(match, 1);
	return true;
}

static bool read_thread(Builder *builder, const CueMatch *match)
{
	unsigned thread = match_number(match, 1);

	/* In a core file, the thread that crashed is the first. */
	if (thread == builder_draft(builder)->crashed_thread)
		builder_thread(builder, THREAD_CRASHED);
	else
		builder_thread(builder, thread == 1 ? THREAD_LIKELY : THREAD_OTHER);
	return true;
}

/* With several processes, a thread's number is "process.thread". */
#define THREAD_NUMBER "(?:\\d+\\.)?(\\d+)"

static const Cue cues[] = {
	{ "(?:Program|Thread " THREAD_NUMBER "(?: \"[^\"]{0,40}\")?) (?:received|terminated with) signal (SIG\\w+),",
	  read_signal, 0 },
	{ "\\[Current thread is " THREAD_NUMBER, read_current_thread, 0 },
	{ "Thread " THREAD_NUMBER " \\((?:Thread|LWP|process) ", read_thread, 0 },
	{ FRAME_NUMBER, read_frame, 0 },
	{ 0 },
};

const Format format_gdb = { "gdb", cues };
