#include "soundness.h"

#include "static/graph/binary.h"
#include "static/targets/symbols/ownership.h"

struct Soundness {
	const Graph *graph;
	Tracer *tracer;
	GHashTable *unseen; /* the interned names of the functions whose writes MSan misses */
};

static void add_exports(GHashTable *names, const char *path)
{
	g_autoptr(Binary) binary = binary_open(path, NULL);

	if (binary)
		binary_dynamic_symbols(binary, NULL, names);
}

/* MSan's runtime stands in for the C library, and has functions of its own for some of the others'. */
static void find_unseen(GHashTable *unseen, const Program *program)
{
	g_autoptr(GHashTable) intercepted = g_hash_table_new(NULL, NULL);
	GHashTableIter each;
	gpointer name;

	for (unsigned i = 0; i < program->other_libraries->len; i++) {
		const char *library = program->other_libraries->pdata[i];

		if (!module_is_system(library) || strstr(path_base(library), "c++"))
			add_exports(unseen, library);
	}
	add_exports(intercepted, program->executable);
	for (g_hash_table_iter_init(&each, unseen); g_hash_table_iter_next(&each, &name, NULL);)
		if (g_hash_table_contains(intercepted, name) || g_str_has_prefix(name, "__cxa_"))
			g_hash_table_iter_remove(&each);
}

Soundness *soundness_new(const Launch *launch, const Graph *graph, Tracer *tracer)
{
	Soundness *soundness = g_new(Soundness, 1);

	*soundness = (Soundness){ graph, tracer, g_hash_table_new(NULL, NULL) };
	/* Whoever makes an MSan build of their own knows which libraries it can bear. */
	if (graph->flags & GRAPH_MSAN && json_object_get(launch->needs, "build"))
		find_unseen(soundness->unseen, launch->program);
	return soundness;
}

void soundness_free(Soundness *soundness)
{
	g_hash_table_unref(soundness->unseen);
	g_free(soundness);
}

static bool calls_unseen(const Soundness *soundness, Path path)
{
	const Graph *graph = soundness->graph;

	for (NodeId node = 0; node < graph->node_count; node++) {
		StringId callee = graph->nodes[node].library_callee;

		if (callee != GRAPH_NONE && path_holds(graph, path, node) &&
		    g_hash_table_contains(soundness->unseen, g_intern_string(graph_string(graph, callee))))
			return true;
	}
	return false;
}

bool match_is_sound(const Soundness *soundness, Input input, const Target *target, const Report *crash)
{
	bool needs_line = crash->kind == FAULT_LEAK && !target->report;
	g_autoptr(GError) failure = NULL;

	if (!needs_line && !(crash->kind == FAULT_UNINITIALIZED && g_hash_table_size(soundness->unseen)))
		return true;

	const Trace *trace = tracer_run(soundness->tracer, input, TRACE_PATH, &failure);
	if (!trace)
		return false;
	return needs_line ? path_holds_any(trace->path, target_arrivals(target))
			  : !calls_unseen(soundness, trace->path);
}
