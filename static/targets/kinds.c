#include "kinds.h"

#include "nodes.h"
#include "targets.h"

#define KIND(name) (1u << FAULT_##name)
#define OVERFLOWS (KIND(HEAP_OVERFLOW) | KIND(STACK_BUFFER_OVERFLOW) | KIND(GLOBAL_OVERFLOW) | KIND(BAD_SIZE))
#define BAD_FREES (KIND(DOUBLE_FREE) | KIND(BAD_FREE))
#define STALE_USES (KIND(USE_AFTER_FREE) | KIND(USE_AFTER_SCOPE))
/* An access that goes far enough leaves the red zone, and ASan has no name for one that straddles its edge. */
#define WILD (KIND(SEGV) | KIND(UNKNOWN))

/* Bytes that gcc leaves after a global variable, at least. clang leaves more after a large one. */
#define NARROWEST_RED_ZONE 32

static const struct {
	uint32_t always;     /* other kinds of crash that match a report of this kind */
	uint32_t unassisted; /* more, if the report was made without ASan, which would have told them apart */
	uint32_t shown_by;   /* GraphFlags, of which the program needs one; 0 if it needs none */
	const char *option;
} kinds[FAULT_KIND_COUNT] = {
	[FAULT_UNKNOWN] = { ~KIND(LEAK), 0, 0, NULL },
	[FAULT_HEAP_OVERFLOW] = { WILD | KIND(BAD_SIZE), OVERFLOWS, GRAPH_ASAN, "address" },
	[FAULT_STACK_BUFFER_OVERFLOW] = { WILD | KIND(BAD_SIZE), OVERFLOWS, GRAPH_ASAN, "address" },
	[FAULT_GLOBAL_OVERFLOW] = { WILD | KIND(BAD_SIZE), OVERFLOWS, GRAPH_ASAN, "address" },
	[FAULT_BAD_SIZE] = { WILD | OVERFLOWS, 0, GRAPH_ASAN, "address" },
	[FAULT_USE_AFTER_FREE] = { 0, 0, GRAPH_ASAN | GRAPH_TSAN, "address" },
	[FAULT_USE_AFTER_SCOPE] = { 0, 0, GRAPH_ASAN, "address" },
	[FAULT_DOUBLE_FREE] = { 0, BAD_FREES, 0, NULL },
	[FAULT_BAD_FREE] = { 0, BAD_FREES, 0, NULL },
	[FAULT_SEGV] = { OVERFLOWS | KIND(UNDEFINED) | KIND(UNKNOWN), STALE_USES, 0, NULL },
	[FAULT_ABORT] = { 0, OVERFLOWS | BAD_FREES | KIND(OUT_OF_MEMORY), 0, NULL },
	[FAULT_FPE] = { KIND(UNDEFINED), 0, 0, NULL },
	[FAULT_UNDEFINED] = { KIND(FPE), 0, GRAPH_UBSAN, "undefined" },
	[FAULT_UNINITIALIZED] = { 0, 0, GRAPH_MSAN, "memory" },
	[FAULT_LEAK] = { 0, 0, GRAPH_LSAN, "address" },
	[FAULT_DATA_RACE] = { 0, 0, GRAPH_TSAN, "thread" },
};

/* A plain build also aborts for what only ASan can name, but not with this message. */
static bool is_failed_assertion(const Report *report)
{
	return report->kind == FAULT_ABORT && report->headline && strstr(report->headline, "Assertion");
}

static bool is_own_assertion(const Report *report)
{
	return g_strcmp0(report->format, FORMAT_OWN_ASSERTION) == 0;
}

bool kinds_compatible(const Report *report, const Report *crash)
{
	uint32_t compatible = kinds[report->kind].always;

	if (report->access && crash->access && report->access != crash->access)
		return false;
	if (report->check && crash->check && !g_str_equal(report->check, crash->check))
		return false;
	/* The division that UBSan reports goes on to raise the signal. */
	if (crash->kind == FAULT_FPE && report->check && !strstr(report->check, "integer"))
		return false;
	if (report->kind == crash->kind)
		return true;
	/* It may end in a trap, which has no kind. */
	if (is_own_assertion(report))
		return crash->kind == FAULT_UNKNOWN;
	if (g_strcmp0(report->format, "asan") != 0 && !is_failed_assertion(report))
		compatible |= kinds[report->kind].unassisted;
	/* A null pointer is not an overflow that went far. */
	if (report_is_null_access(report))
		compatible &= KIND(UNDEFINED);
	if (report_is_null_access(crash) && report->kind != FAULT_UNKNOWN)
		return false;
	return compatible & 1u << crash->kind;
}

bool target_hits_other_global(const Target *target, const Report *crash)
{
	const Report *report = target->report;

	return report && report->kind == FAULT_GLOBAL_OVERFLOW && crash->kind == FAULT_GLOBAL_OVERFLOW &&
	       report->numbers.region_size && report->numbers.region_size != crash->numbers.region_size;
}

uint64_t target_fault_distance(const Target *target, const Report *crash)
{
	const Report *report = target->report;
	/* Every compiler's ASan has the same heap, but each lays out variables in its own way. */
	uint64_t allowed =
		MAX(report && crash->kind == FAULT_HEAP_OVERFLOW ? report_overshoot(report) : 0, SURE_OVERSHOOT);
	bool names_overflow = report && OVERFLOWS & 1u << report->kind && g_strcmp0(report->format, "valgrind") != 0;

	if (target_hits_other_global(target, crash))
		return UINT64_MAX;
	/* Without a report, a wild access in a build with ASan may still be an overflow that went far. */
	if (names_overflow ? crash->kind != report->kind
			   : !report && crash->kind == FAULT_SEGV && !report_is_null_access(crash) &&
				     g_strcmp0(crash->format, "asan") == 0)
		return UINT64_MAX;
	return report_overshoot(crash) - MIN(report_overshoot(crash), allowed);
}

bool target_leaves_red_zone(const Target *target, const Report *crash)
{
	return target_hits_other_global(target, crash) ||
	       (crash->kind == FAULT_GLOBAL_OVERFLOW && report_overshoot(crash) >= NARROWEST_RED_ZONE);
}

bool check_sanitizer(const Report *report, const Graph *graph, GError **error)
{
	uint32_t shown_by = kinds[report->kind].shown_by;

	if (report->headline && strstr(report->headline, "fuzz target exited"))
		return fail(error, "the report is of an exit, and ebfuzz hunts only faults; to get an input that runs "
				   "the place, name it with [targets] line");
	if (report->numbers.heap_limit && !(graph->flags & (GRAPH_ASAN | GRAPH_MSAN)))
		return fail(error,
			    "the report is of exhausted memory, and %s has no sanitizer to count its allocations; "
			    "rebuild it with -fsanitize=address",
			    graph_string(graph, graph->modules[0].path));
	if (!shown_by || graph->flags & shown_by)
		return true;
	/* Whoever fuzzes machine code may have no way to rebuild it. */
	if (graph->flags & GRAPH_MACHINE_CODE && kinds[report->kind].always & KIND(SEGV)) {
		note("the program has no sanitizer, so the report's %s will show only if it goes far enough to crash",
		     fault_kind_name(report->kind));
		return true;
	}
	fail(error, "the report's fault is %s, which %s has no sanitizer to show; rebuild it with -fsanitize=%s",
	     fault_kind_name(report->kind), graph_string(graph, graph->modules[0].path), kinds[report->kind].option);
	return fail_as(error, ERROR_LACKS_SANITIZER);
}

const char *missing_sanitizer(const Graph *graph, uint32_t fault_kinds)
{
	const char *option = NULL;

	for (FaultKind kind = 0; kind < FAULT_KIND_COUNT; kind++) {
		if (!(fault_kinds & 1u << kind) || !kinds[kind].shown_by)
			continue;
		if (graph->flags & kinds[kind].shown_by)
			return NULL;
		option = option ?: kinds[kind].option;
	}
	return option;
}

bool has_assertions(const Graph *graph)
{
	static const char *const failures[] = { "__assert_fail", NULL };

	for (NodeId node = 0; node < graph->node_count; node++)
		if (node_calls_any(graph, node, failures))
			return true;
	return false;
}

bool check_assertion(const Report *report, const Graph *graph, GError **error)
{
	if (!is_failed_assertion(report) || is_own_assertion(report) || graph->flags & GRAPH_MACHINE_CODE ||
	    has_assertions(graph))
		return true;
	fail(error, "the report is of a failed assertion, and %s has no assertions; rebuild it without -DNDEBUG",
	     graph_string(graph, graph->modules[0].path));
	return fail_as(error, ERROR_LACKS_ASSERTIONS);
}
