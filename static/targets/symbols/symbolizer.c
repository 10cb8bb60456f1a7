/* Finds the file that each frame's module is, and replaces addresses by what that file knows of them. */
#include "symbolizer.h"

#include "ownership.h"

struct Symbolizer {
	GHashTable *files; /* interned path -> DebugFile, or NULL if it cannot be opened */
	GPtrArray *added;  /* those of `files` that symbolizer_add_file() named */
	const char *unverified;
};

Symbolizer *symbolizer_new(void)
{
	Symbolizer *symbolizer = g_new0(Symbolizer, 1);

	symbolizer->files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)debug_file_free);
	symbolizer->added = g_ptr_array_new();
	return symbolizer;
}

void symbolizer_free(Symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	g_hash_table_unref(symbolizer->files);
	g_ptr_array_unref(symbolizer->added);
	g_free(symbolizer);
}

static DebugFile *open_file(Symbolizer *symbolizer, const char *path, GError **error)
{
	void *key = (void *)g_intern_string(path), *file = NULL;

	if (!g_hash_table_lookup_extended(symbolizer->files, key, NULL, &file) || (!file && error)) {
		file = debug_file_open(path, error);
		g_hash_table_insert(symbolizer->files, key, file);
	}
	return file;
}

bool symbolizer_add_file(Symbolizer *symbolizer, const char *path, GError **error)
{
	DebugFile *file = open_file(symbolizer, path, error);

	if (file)
		g_ptr_array_add(symbolizer->added, file);
	return file;
}

static bool is_module_of(const DebugFile *file, const Frame *frame)
{
	if (!file)
		return false;
	if (frame->build_id)
		return frame->build_id == debug_file_build_id(file);
	return g_str_equal(path_base(frame->module), path_base(debug_file_path(file)));
}

DebugFile *symbolizer_find_file(Symbolizer *symbolizer, const Frame *frame)
{
	if (!frame->module)
		return NULL;
	for (unsigned i = 0; i < symbolizer->added->len; i++)
		if (is_module_of(symbolizer->added->pdata[i], frame))
			return symbolizer->added->pdata[i];

	DebugFile *file = path_base(frame->module) != frame->module ? open_file(symbolizer, frame->module, NULL) : NULL;
	/* A library from another machine may lie beside the program here. */
	for (unsigned i = 0; i < symbolizer->added->len && !is_module_of(file, frame); i++) {
		g_autofree char *folder = g_path_get_dirname(debug_file_path(symbolizer->added->pdata[i]));
		g_autofree char *path = g_build_filename(folder, path_base(frame->module), NULL);

		file = open_file(symbolizer, path, NULL);
	}
	return is_module_of(file, frame) ? file : NULL;
}

const GArray *symbolizer_lookup(Symbolizer *symbolizer, const Frame *frame)
{
	DebugFile *file = frame->offset ? symbolizer_find_file(symbolizer, frame) : NULL;

	return file ? debug_file_lookup(file, frame->offset) : NULL;
}

const char *symbolizer_unverified(const Symbolizer *symbolizer)
{
	return symbolizer->unverified;
}

/* Appends what the frame's address stands for, or else the frame. */
static void append_expanded(GArray *frames, const Frame *frame, Symbolizer *symbolizer)
{
	/* The C library's frames are dropped anyway, and its debug file is slow to load. */
	bool wanted = !frame->line && !module_is_system(frame->module);
	const GArray *found = wanted ? symbolizer_lookup(symbolizer, frame) : NULL;

	/* With no build id to go by, another name at this address shows another build. */
	if (found && frame->function && !frame->build_id &&
	    frame->function != function_name_normalise(g_array_index(found, Frame, found->len - 1).function))
		found = NULL;
	if (found && !frame->function && !frame->build_id)
		symbolizer->unverified = g_array_index(found, Frame, 0).module;
	if (!found)
		g_array_append_vals(frames, frame, 1);
	for (unsigned i = 0; found && i < found->len; i++) {
		Frame named = g_array_index(found, Frame, i);

		named.function = function_name_normalise(named.function);
		g_array_append_val(frames, named);
	}
}

void report_symbolize(Report *report, Symbolizer *symbolizer)
{
	for (unsigned i = 0; i < report->stacks->len; i++) {
		Stack *stack = &g_array_index(report->stacks, Stack, i);

		if (symbolizer) {
			g_autoptr(GArray) addresses = stack->frames;

			stack->frames = g_array_sized_new(FALSE, FALSE, sizeof(Frame), addresses->len);
			for (unsigned j = 0; j < addresses->len; j++)
				append_expanded(stack->frames, &g_array_index(addresses, Frame, j), symbolizer);
		}
		frames_keep_program(stack->frames);
	}
}
