#include "scopes.h"

#include "names.h"

#include <dwarf.h>

const char *scope_string(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static unsigned number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
	return (unsigned)value;
}

static const char *demangled(const char *name)
{
	g_autofree char *text = name ? name_demangle(name) : NULL;

	return g_intern_string(text);
}

const char *scope_name(Dwarf_Die *scope, const char *symbol)
{
	if (!scope)
		return demangled(symbol);

	const char *name = scope_string(scope, DW_AT_linkage_name);
	if (!name && !(symbol && g_str_has_prefix(symbol, "_Z")))
		name = scope_string(scope, DW_AT_name);
	return demangled(name ? name : symbol);
}

static const char *source_path(Dwarf_Die *unit, const char *name)
{
	const char *folder = scope_string(unit, DW_AT_comp_dir);

	if (!name || name[0] == '/' || !folder || folder[0] != '/')
		return g_intern_string(name);

	g_autofree char *path = g_build_filename(folder, name, NULL);
	return g_intern_string(path);
}

void locate_instruction(Frame *frame, Dwarf_Die *unit, Dwarf_Addr address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line = 0, column = 0;

	if (!row)
		return;
	dwarf_lineno(row, &line);
	dwarf_linecol(row, &column);
	frame->file = source_path(unit, dwarf_linesrc(row, NULL, NULL));
	frame->line = (unsigned)line;
	frame->column = (unsigned)column;
}

void locate_call(Frame *frame, Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Files *files = NULL;

	dwarf_getsrcfiles(unit, &files, NULL);
	frame->file = source_path(unit, dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL));
	frame->line = number_of(call, DW_AT_call_line);
	frame->column = number_of(call, DW_AT_call_column);
}
