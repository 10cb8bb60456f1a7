/* Locations from DWARF. Each function paints its instructions, and then each call inlined into it paints over them. */
#include "code.h"
#include "static/targets/symbols/scopes.h"

#include <dwarf.h>

typedef struct {
	Builder *builder;
	const Code *code;
	Dwarf_Addr bias;
	Dwarf_Die unit;
	GHashTable *files; /* interned path -> StringId */
} Painter;

/* Distributions make the folder relative so that builds repeat, and then the path stays relative. */
static StringId file_of(Painter *painter, const char *name)
{
	void *known;

	if (!name)
		return 0;
	if (g_hash_table_lookup_extended(painter->files, name, NULL, &known))
		return GPOINTER_TO_UINT(known);

	g_autofree char *plain = g_canonicalize_filename(name, "/");
	StringId id = builder_string(painter->builder, plain + !g_path_is_absolute(name));
	g_hash_table_insert(painter->files, (void *)name, GUINT_TO_POINTER(id));
	return id;
}

static LocationId locate(Painter *painter, Location scope, const Frame *place)
{
	scope.file = file_of(painter, place->file);
	scope.line = place->line;
	scope.column = place->column;
	return builder_location(painter->builder, &scope);
}

static void paint_range(Painter *painter, const Location *scope, Dwarf_Addr low, Dwarf_Addr high)
{
	const Code *code = painter->code;
	unsigned end = index_from_key(code->instructions, high + painter->bias);

	for (unsigned i = index_from_key(code->instructions, low + painter->bias); i < end; i++) {
		Instruction *instruction = code_instruction(code, i);
		Frame place = { 0 };

		locate_instruction(&place, &painter->unit, instruction->address - painter->bias);
		instruction->location = locate(painter, *scope, &place);
	}
}

/* Fills in `scope` for a function, or for a call inlined into `outer`. false if it has no code. */
static bool paint_scope(Painter *painter, Dwarf_Die *die, const Location *outer, Location *scope)
{
	Dwarf_Addr base, low, high;
	ptrdiff_t next = dwarf_ranges(die, 0, &base, &low, &high);
	/* The linker leaves the code that it dropped at address 0 or 1. */
	const Part *part = next > 0 && low > 1 ? code_part_at(painter->code, low + painter->bias) : NULL;
	if (!part)
		return false;

	const char *name = scope_name(die, outer ? NULL : part->head->symbol);
	int line = 0;
	dwarf_decl_line(die, &line);
	*scope = (Location){ .function = builder_string(painter->builder, function_name_normalise(name ?: "") ?: ""),
			     .function_line = line,
			     .inlined_at = GRAPH_NONE };
	if (outer) {
		Frame call = { 0 };

		locate_call(&call, &painter->unit, die);
		scope->inlined_at = locate(painter, *outer, &call);
	}
	do
		paint_range(painter, scope, low, high);
	while ((next = dwarf_ranges(die, next, &base, &low, &high)) > 0);
	return true;
}

static void paint_children(Painter *painter, Dwarf_Die *parent, const Location *outer, unsigned depth)
{
	Dwarf_Die die;

	if (depth == NESTING_LIMIT || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		Location scope;

		if (tag == DW_TAG_subprogram)
			paint_children(painter, &die, paint_scope(painter, &die, NULL, &scope) ? &scope : NULL,
				       depth + 1);
		else if (tag != DW_TAG_inlined_subroutine)
			paint_children(painter, &die, outer, depth + 1);
		else if (outer)
			paint_children(painter, &die, paint_scope(painter, &die, outer, &scope) ? &scope : NULL,
				       depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

void read_lines(Builder *builder, Code *code)
{
	g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
	Painter painter = { .builder = builder, .code = code, .files = files };
	Dwarf *dwarf = dwfl_module_getdwarf(debug_file_module(code->image->debug), &painter.bias);
	Dwarf_CU *unit = NULL;
	Dwarf_Die split;
	uint8_t type;

	while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &type, &painter.unit, &split) == 0)
		paint_children(&painter, type == DW_UT_skeleton && split.addr ? &split : &painter.unit, NULL, 0);
}
