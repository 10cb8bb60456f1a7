#include "line_index.h"

#include "source_text.h"
#include "spelling.h"
#include "target.h"

/* How far a line with no code may be from the code that stands for it: past a few declarations or a comment. */
#define MAX_LINES_AWAY 12

typedef struct {
	uint32_t line; /* first, as it is the key */
	uint32_t function_line;
	const SourceFunction *function;
	NodeId node;
} Code;

typedef struct {
	const char *path;
	GArray *code; /* Code, by ascending line */
} BuiltFile;

/* A path in a finding. */
typedef struct {
	GPtrArray *files; /* BuiltFile: those that agree with it best */
	char *prefix;	  /* its folders before the part that agrees, each with a slash */
	const char *path;
	const char *tool; /* the first to give it */
} Mapping;

/* A line that names a macro. */
typedef struct {
	const BuiltFile *file;
	unsigned line;
} MacroUse;

struct LineIndex {
	Listing *listing;
	GHashTable *uses;     /* for the name of each macro that a finding is in, its MacroUses */
	GHashTable *files;    /* StringId to BuiltFile */
	GHashTable *mappings; /* interned path to Mapping */
};

static void built_file_free(void *file)
{
	g_array_unref(((BuiltFile *)file)->code);
	g_free(file);
}

static void mapping_free(void *data)
{
	Mapping *mapping = data;

	g_ptr_array_unref(mapping->files);
	g_free(mapping->prefix);
	g_free(mapping);
}

static int compare_files(const void *a, const void *b)
{
	return strcmp((*(BuiltFile *const *)a)->path, (*(BuiltFile *const *)b)->path);
}

static void add_code(LineIndex *index, const Graph *graph, const SourceFunction *function, const LinePlace *spot)
{
	const Location *at = &graph->locations[spot->location];
	BuiltFile *file = g_hash_table_lookup(index->files, GUINT_TO_POINTER(at->file));
	Code code = { at->line, at->function_line, function, spot->node };

	if (!file) {
		file = g_new(BuiltFile, 1);
		*file = (BuiltFile){ g_intern_string(graph_string(graph, at->file)),
				     g_array_new(false, false, sizeof(Code)) };
		g_hash_table_insert(index->files, GUINT_TO_POINTER(at->file), file);
	}
	if (code.line)
		g_array_append_val(file->code, code);
}

static void add_mapping(LineIndex *index, const GPtrArray *files, const char *path, const char *tool)
{
	if (!path || g_hash_table_contains(index->mappings, path))
		return;

	Mapping *mapping = g_new(Mapping, 1);
	unsigned best = 1;
	*mapping = (Mapping){ .files = g_ptr_array_new(), .path = path, .tool = tool };
	for (unsigned i = 0; i < files->len; i++) {
		unsigned agreement = path_agreement(path, ((BuiltFile *)files->pdata[i])->path);

		if (agreement > best)
			g_ptr_array_set_size(mapping->files, 0);
		if (agreement >= best)
			g_ptr_array_add(mapping->files, files->pdata[i]);
		best = MAX(best, agreement);
	}

	g_auto(GStrv) parts = path_parts(path);
	GString *prefix = g_string_new(NULL);
	for (unsigned i = 0; i + best < g_strv_length(parts); i++)
		g_string_append_printf(prefix, "%s/", parts[i]);
	mapping->prefix = g_string_free(prefix, false);
	g_hash_table_insert(index->mappings, (void *)path, mapping);
}

/* Names the start of a mapping's prefix as a root. Each tool may have its own. */
static char *root_key(const Mapping *mapping, size_t length)
{
	return g_strdup_printf("%s %d %.*s", mapping->tool, g_path_is_absolute(mapping->path), (int)length,
			       mapping->prefix);
}

static bool is_below_a_root(const Mapping *mapping, GHashTable *roots)
{
	for (const char *rest = mapping->prefix; *rest; rest = strchr(rest, '/') + 1) {
		g_autofree char *key = root_key(mapping, rest - mapping->prefix);

		if (g_hash_table_contains(roots, key))
			return true;
	}
	return false;
}

/* If ci/src/io.c is the build's src/io.c, then ci/ is the root, and ci/tests/util.c is not the build's src/util.c. */
static void drop_namesakes(LineIndex *index)
{
	g_autoptr(GList) mappings = g_hash_table_get_values(index->mappings);
	g_autoptr(GHashTable) roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (GList *each = mappings; each; each = each->next) {
		const Mapping *mapping = each->data;

		/* A system header has the same path wherever the root is. */
		if (mapping->files->len && !g_str_has_prefix(mapping->path, "/usr/"))
			g_hash_table_add(roots, root_key(mapping, strlen(mapping->prefix)));
	}
	for (GList *each = mappings; each; each = each->next)
		if (is_below_a_root(each->data, roots))
			g_ptr_array_set_size(((Mapping *)each->data)->files, 0);
}

/* The file that a finding means. One with nothing but macros is not among those that are built. */
static const char *path_of(const LineIndex *index, const Finding *finding)
{
	const Mapping *mapping = g_hash_table_lookup(index->mappings, finding->place.file);

	if (mapping->files->len)
		return ((const BuiltFile *)mapping->files->pdata[0])->path;
	return g_str_has_prefix(strrchr(finding->place.file, '.') ?: "", ".h") ? finding->place.file : NULL;
}

static const char *macro_of(const LineIndex *index, const Finding *finding)
{
	return macro_defined_at(index->listing, path_of(index, finding), finding->place.line);
}

static void add_use(void *uses, unsigned line, void *file)
{
	g_array_append_vals(uses, &(MacroUse){ file, line }, 1);
}

static void find_macro_uses(LineIndex *index, const Findings *findings, const GPtrArray *files)
{
	for (unsigned i = 0; i < findings->items->len; i++) {
		const char *macro = macro_of(index, findings->items->pdata[i]);

		if (macro)
			g_hash_table_insert(index->uses, (void *)macro, g_array_new(false, false, sizeof(MacroUse)));
	}
	for (unsigned i = 0; i < files->len && g_hash_table_size(index->uses); i++)
		find_uses(index->listing, ((BuiltFile *)files->pdata[i])->path, index->uses, add_use, files->pdata[i]);
}

LineIndex *line_index_new(const Source *source, const Findings *findings)
{
	LineIndex *index = g_new(LineIndex, 1);
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	index->listing = listing_new(findings->source);
	index->uses = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
	index->files = g_hash_table_new_full(NULL, NULL, NULL, built_file_free);
	index->mappings = g_hash_table_new_full(NULL, NULL, NULL, mapping_free);
	for (unsigned i = 0; i < source->functions->len; i++) {
		const SourceFunction *function = source->functions->pdata[i];

		ARRAY_FOR_EACH(LinePlace, spot, function->spots)
			add_code(index, source->graph, function, spot);
	}

	g_autoptr(GList) all = g_hash_table_get_values(index->files);
	for (GList *each = all; each; each = each->next) {
		sort_by_key(((BuiltFile *)each->data)->code);
		g_ptr_array_add(files, each->data);
	}
	g_ptr_array_sort(files, compare_files);
	for (unsigned i = 0; i < findings->items->len; i++) {
		const Finding *finding = findings->items->pdata[i];

		add_mapping(index, files, finding->place.file, finding->tool);
		ARRAY_FOR_EACH(Frame, step, finding->flow)
			add_mapping(index, files, step->file, finding->tool);
	}
	drop_namesakes(index);
	find_macro_uses(index, findings, files);
	return index;
}

void line_index_free(LineIndex *index)
{
	listing_free(index->listing);
	g_hash_table_unref(index->uses);
	g_hash_table_unref(index->files);
	g_hash_table_unref(index->mappings);
	g_free(index);
}

/* The first code on the line, or else on the next line that has some, if the line is inside that function. */
static const Code *code_for(const BuiltFile *file, unsigned line)
{
	unsigned at = index_from_key(file->code, line);

	if (at == file->code->len)
		return NULL;

	const Code *code = &g_array_index(file->code, Code, at);
	if (code->line != line && (code->function_line > line || code->line - line > MAX_LINES_AWAY))
		return NULL;
	return code;
}

static unsigned rank_code(const Code *code, const Frame *reported)
{
	if (!code)
		return 0;
	return 1 + (code->line == reported->line) +
	       2 * (reported->function && name_agreement(reported->function, code->function->name) >= NAMES_NEST);
}

static const BuiltFile *choose_file(const Mapping *mapping, TargetFrame *frame)
{
	const BuiltFile *best = NULL, *rival = NULL;
	unsigned best_rank = 0;

	for (unsigned i = 0; i < mapping->files->len; i++) {
		const BuiltFile *file = mapping->files->pdata[i];
		unsigned rank = rank_code(code_for(file, frame->reported.line), &frame->reported);

		if (rank > best_rank) {
			best = file;
			best_rank = rank;
			rival = NULL;
		} else if (best && rank == best_rank) {
			rival = file;
		}
	}
	if (rival)
		target_frame_explain(frame, "ambiguous: took %s, but it may be %s; give more of the path", best->path,
				     rival->path);
	return best;
}

/* Adds the line that starts with this code to the frame, and its nodes to `nodes`. */
static const SourceFunction *add_line(const BuiltFile *file, const Code *first, TargetFrame *frame, GArray *nodes)
{
	const Code *end = &g_array_index(file->code, Code, file->code->len);
	const Code *named = first;

	for (const Code *code = first; code < end && code->line == first->line; code++) {
		numbers_add(nodes, code->node);
		if (rank_code(code, &frame->reported) > rank_code(named, &frame->reported))
			named = code;
	}
	frame->any_function = true;
	frame->function = named->function->name;
	frame->file = file->path;
	numbers_add(frame->lines, first->line);
	frame->resolution = first->line == frame->reported.line ? FRAME_EXACT : FRAME_MOVED;
	return named->function;
}

const SourceFunction *line_index_resolve(const LineIndex *index, TargetFrame *frame, GArray *nodes)
{
	const Mapping *mapping = g_hash_table_lookup(index->mappings, frame->reported.file);

	if (!mapping || !mapping->files->len) {
		target_frame_explain(frame, "no code of this file is in the program");
		return NULL;
	}

	const BuiltFile *file = choose_file(mapping, frame);
	if (!file) {
		target_frame_explain(frame, "no code on or just after this line is in the program");
		return NULL;
	}

	const Code *first = code_for(file, frame->reported.line);
	if (first->line != frame->reported.line)
		target_frame_explain(frame, "the line has no code, and the next that has is %u", first->line);
	return add_line(file, first, frame, nodes);
}

/* A patch to a constant also changes the declarations that use it, which have no code of their own. */
static const Code *code_of_use(const MacroUse *use, const Finding *finding, const char *function)
{
	const Code *code = code_for(use->file, use->line);

	if (!code || (code->line != use->line && finding->source != FINDING_DIFF))
		return NULL;
	return !function || names_same(function, code->function->name) ? code : NULL;
}

/* The uses in this function, or with NULL in any. A site is in one file, so only the first that has some counts. */
static const SourceFunction *place_at_uses(const GArray *uses, const Finding *finding, const char *function,
					   TargetFrame *frame, GArray *nodes)
{
	const SourceFunction *first = NULL;

	ARRAY_FOR_EACH(MacroUse, use, uses) {
		const Code *code = code_of_use(use, finding, function);

		if (code && (!first || frame->file == use->file->path)) {
			const SourceFunction *user = add_line(use->file, code, frame, nodes);

			first = first ?: user;
		}
	}
	if (first) {
		frame->function = first->name;
		frame->resolution = FRAME_MOVED;
		target_frame_explain(frame, "the line is in a macro, which stands for its uses in %s", frame->file);
	}
	return first;
}

static const SourceFunction *place_before(const LineIndex *index, const BuiltFile *file, TargetFrame *frame,
					  GArray *nodes)
{
	unsigned line = frame->reported.line, at = index_from_key(file->code, line);
	unsigned previous = at ? g_array_index(file->code, Code, at - 1).line : 0;
	const Code *next = code_for(file, line);

	if (!previous || (next && next->line == line) || line - previous > MAX_LINES_AWAY ||
	    !line_is_apart(index->listing, file->path, previous, line, next ? next->line : 0))
		return NULL;
	target_frame_explain(frame, "the optimiser has merged the line with others, so only a build at -O0 shows "
				    "whether it runs");
	return add_line(file, code_for(file, previous), frame, nodes);
}

const SourceFunction *line_index_place(const LineIndex *index, Finding *finding, TargetFrame *frame, GArray *nodes,
				       Placement *placement)
{
	const Mapping *mapping = g_hash_table_lookup(index->mappings, finding->place.file);
	const char *macro = macro_of(index, finding);
	const SourceFunction *function = NULL;

	if (finding->kinds & 1U << FAULT_LEAK && !finding->origins)
		finding->origins = leak_origins(index->listing, path_of(index, finding), finding);
	if (macro) {
		const GArray *uses = g_hash_table_lookup(index->uses, macro);

		*placement = PLACED_AT_USES;
		function = place_at_uses(uses, finding, finding->place.function, frame, nodes)
				   ?: place_at_uses(uses, finding, NULL, frame, nodes);
	} else if (finding->source != FINDING_DIFF && mapping->files->len == 1) {
		*placement = PLACED_BEFORE;
		function = place_before(index, mapping->files->pdata[0], frame, nodes);
	}
	if (function)
		return function;
	*placement = PLACED_ON_LINE;
	return line_index_resolve(index, frame, nodes);
}
