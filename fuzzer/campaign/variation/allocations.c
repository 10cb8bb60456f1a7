#include "allocations.h"

#include "static/graph/binary.h"
#include "static/graph/program.h"
#include "static/targets/nodes.h"
#include "static/targets/spelling.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define KIND(name) (1U << FAULT_##name)

/* Lines before a finding in which an allocation counts as its own. */
#define MAX_LINES_BEFORE 8
#define MAX_CANDIDATES 6

/* Bytes from a call to the slot of the next node, which lies after the moves of its result. */
#define LONGEST_CALL_TAIL 48
#define CALL_OPCODE 0xe8
#define CALL_SIZE (sizeof(FAILING_CODE) - 1)

GArray *allocation_calls(const Graph *graph)
{
	static const char *const allocators[] = { "malloc",	   "calloc",   "realloc",
						  "reallocarray",  "strdup",   "strndup",
						  "aligned_alloc", "memalign", NULL };
	GArray *calls = numbers_new();

	for (NodeId node = 0; node < graph->node_count; node++)
		if (node_calls_any(graph, node, allocators) && node_call_location(graph, node) != GRAPH_NONE)
			g_array_append_val(calls, node);
	return calls;
}

static void add_calls_on(GArray *found, const Graph *graph, const GArray *calls, Frame place)
{
	ARRAY_FOR_EACH(NodeId, call, calls) {
		Frame own = location_frame(graph, node_call_location(graph, *call));

		if (own.line == place.line && found->len < MAX_CANDIDATES && path_same(own.file, place.file) &&
		    (!place.function || names_same(own.function, place.function)))
			numbers_add(found, *call);
	}
}

/* A null pointer, or what the code that handles the failure gets wrong. */
static bool may_explain(const Finding *finding)
{
	return finding->source == FINDING_ANALYSER && !(finding->kinds & (KIND(HEAP_OVERFLOW) | KIND(UNINITIALIZED))) &&
	       finding->kinds & (KIND(SEGV) | KIND(LEAK) | KIND(DOUBLE_FREE));
}

GArray *allocations_behind(const Graph *graph, const GArray *calls, const Target *target)
{
	GArray *found = numbers_new();

	for (unsigned i = 0; i < target->findings->len; i++) {
		const Finding *finding = target->findings->pdata[i];
		Frame place = { .function = target->function, .file = target->file, .line = finding->place.line };

		if (!may_explain(finding))
			continue;
		for (; place.line && finding->place.line - place.line <= MAX_LINES_BEFORE; place.line--)
			add_calls_on(found, graph, calls, place);
		for (unsigned step = finding->flow->len; step-- > 0;)
			add_calls_on(found, graph, calls, g_array_index(finding->flow, Frame, step));
	}
	return found;
}

FailedCall allocation_find_call(const Graph *graph, NodeId call)
{
	Span slots = call + 1 < graph->node_count ? graph->nodes[call + 1].slots : (Span){ 0 };
	const Slot *slot = slots.count == 1 ? &graph->slots[slots.first] : NULL;
	const char *path = slot ? graph_string(graph, graph->modules[slot->module].path) : NULL;
	g_autoptr(Binary) binary = path && slot->offset > LONGEST_CALL_TAIL ? binary_open(path, NULL) : NULL;

	for (uint32_t back = CALL_SIZE; binary && slot->offset < binary->file.size && back < LONGEST_CALL_TAIL;
	     back++) {
		const uint8_t *code = binary->file.data + slot->offset - back;
		int32_t distance;

		/* The opcode's byte may be a part of another instruction, but then no distance within the file follows.
		 */
		memcpy(&distance, code + 1, sizeof(distance));
		if (*code == CALL_OPCODE && (size_t)(slot->offset + (int64_t)distance) < binary->file.size)
			return (FailedCall){ path, slot->offset - back, slot->module > 0 };
	}
	return (FailedCall){ 0 };
}

/* The copy cannot find its libraries by its own place. */
static char *library_path_of(const Program *program)
{
	g_autoptr(GString) setting = g_string_new(NULL);

	for (unsigned i = 1; i < program->modules->len; i++) {
		g_autofree char *folder = g_path_get_dirname(program->modules->pdata[i]);

		g_string_append_printf(setting, "%s%s", setting->len ? ":" : "LD_LIBRARY_PATH=", folder);
	}
	return setting->len ? g_strdup(setting->str) : NULL;
}

Program *program_with_copy(const Program *program, uint32_t module, const char *folder, GError **error)
{
	g_autoptr(Binary) binary = binary_open(program->modules->pdata[module], error);
	g_autofree char *name = g_path_get_basename(program->modules->pdata[module]);
	g_autofree char *path = g_build_filename(folder, name, NULL);

	if (!binary || !g_file_set_contents_full(path, (const char *)binary->file.data, (gssize)binary->file.size,
						 G_FILE_SET_CONTENTS_NONE, 0755, error))
		return NULL;
	chmod(path, 0755);

	Program *copy = program_new();
	copy->executable = g_strdup(module ? program->executable : path);
	for (unsigned i = 0; i < program->modules->len; i++)
		g_ptr_array_add(copy->modules, g_strdup(i == module ? path : program->modules->pdata[i]));
	for (unsigned i = 0; i < program->environment->len; i++)
		g_ptr_array_add(copy->environment, g_strdup(program->environment->pdata[i]));
	if (module)
		g_ptr_array_add(copy->environment, g_strconcat("LD_PRELOAD=", path, NULL));
	else if (program->modules->len > 1 && !program->environment->len)
		g_ptr_array_add(copy->environment, library_path_of(program));
	return copy;
}

bool copy_set_call(const char *copy, FailedCall call, bool fails, GError **error)
{
	g_autoptr(Binary) original = binary_open(call.module, error);

	if (!original)
		return false;

	const void *code = fails ? (const void *)FAILING_CODE : original->file.data + call.offset;
	int file = open(copy, O_WRONLY | O_CLOEXEC);
	bool is_written = (file >= 0 && pwrite(file, code, CALL_SIZE, call.offset) == CALL_SIZE) ||
			  fail_errno(error, "cannot write to %s", copy);
	if (file >= 0)
		close(file);
	return is_written;
}
