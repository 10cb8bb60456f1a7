#include "prototypes.h"

#include "static/targets/symbols/debug_file.h"
#include "static/targets/symbols/scopes.h"

#include <dwarf.h>

static void prototype_free(void *prototype)
{
	g_array_unref(((Prototype *)prototype)->parameters);
	g_free(prototype);
}

/* False for void. */
static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static Parameter read_pointee(Dwarf_Die *pointer)
{
	Dwarf_Die written, type;

	if (!type_of(pointer, &written) || dwarf_peel_type(&written, &type) != 0)
		return (Parameter){ .class = TYPE_BYTES };
	switch (dwarf_tag(&type)) {
	case DW_TAG_base_type:
		return (Parameter){ .class = dwarf_bytesize(&type) == 1 ? TYPE_CHARACTERS : TYPE_RESULT };
	case DW_TAG_pointer_type:
	case DW_TAG_enumeration_type:
		return (Parameter){ .class = TYPE_RESULT };
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		/* A structure with no name of its own is known by its typedef. */
		while (!dwarf_diename(&written) && type_of(&written, &written))
			continue;
		return (Parameter){ .class = g_strcmp0(dwarf_diename(&type), "_IO_FILE") == 0 ? TYPE_STREAM
											      : TYPE_OBJECT,
				    .structure = g_intern_string(dwarf_diename(&type) ?: dwarf_diename(&written)) };
	default:
		return (Parameter){ .class = TYPE_OTHER };
	}
}

static Parameter read_type(Dwarf_Die *owner)
{
	Dwarf_Attribute attribute;
	Dwarf_Word encoding = 0;
	Dwarf_Die type;

	if (!type_of(owner, &type) || dwarf_peel_type(&type, &type) != 0)
		return (Parameter){ .class = TYPE_VOID };
	if (dwarf_tag(&type) == DW_TAG_pointer_type)
		return read_pointee(&type);
	dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attribute), &encoding);
	if ((dwarf_tag(&type) != DW_TAG_base_type && dwarf_tag(&type) != DW_TAG_enumeration_type) ||
	    encoding == DW_ATE_float || dwarf_bytesize(&type) > (int)sizeof(long))
		return (Parameter){ .class = TYPE_OTHER };
	return (Parameter){ .class = encoding == DW_ATE_boolean ? TYPE_BOOL : TYPE_INTEGER,
			    .size = dwarf_bytesize(&type) };
}

static int add_function(Dwarf_Die *function, void *prototypes)
{
	const char *symbol = scope_string(function, DW_AT_linkage_name) ?: dwarf_diename(function);
	Dwarf_Die child;

	if (!symbol || !dwarf_hasattr_integrate(function, DW_AT_external) || !dwarf_hasattr(function, DW_AT_low_pc))
		return DWARF_CB_OK;

	Prototype *prototype = g_new(Prototype, 1);
	*prototype = (Prototype){ function_name_normalise(symbol), g_intern_string(symbol), read_type(function),
				  g_array_new(FALSE, FALSE, sizeof(Parameter)) };
	for (int end = dwarf_child(function, &child); !end; end = dwarf_siblingof(&child, &child)) {
		bool is_variadic = dwarf_tag(&child) == DW_TAG_unspecified_parameters;

		if (dwarf_tag(&child) != DW_TAG_formal_parameter && !is_variadic)
			continue;

		Parameter parameter = is_variadic ? (Parameter){ .class = TYPE_OTHER } : read_type(&child);
		parameter.name = g_intern_string(dwarf_diename(&child));
		g_array_append_val(prototype->parameters, parameter);
	}
	g_hash_table_insert(prototypes, (char *)prototype->name, prototype);
	return DWARF_CB_OK;
}

GHashTable *prototypes_read(const Program *program, GError **error)
{
	g_autoptr(GHashTable) prototypes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, prototype_free);

	for (unsigned i = 0; i < program->modules->len; i++) {
		DebugFile *file = debug_file_open(program->modules->pdata[i], error);
		Dwarf_Addr bias;

		if (!file)
			return NULL;
		for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(debug_file_module(file), unit, &bias));)
			dwarf_getfuncs(unit, add_function, prototypes, 0);
		debug_file_free(file);
	}
	if (!g_hash_table_size(prototypes)) {
		fail(error, "%s has no debug information; do not strip it", program->executable);
		return NULL;
	}
	return g_steal_pointer(&prototypes);
}
