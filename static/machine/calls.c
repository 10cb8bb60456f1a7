/*
 * Who calls whom, across modules. Machine code has no types, so a pointer may hold any function whose address is
 * taken. One outside function calls them all, which spares an edge from each indirect call to each of them.
 */
#include "blocks.h"
#include "static/graph/runtime.h"
#include "values.h"

typedef struct {
	Builder *builder;
	GHashTable *exports; /* interned name -> the Part that the loader would choose */
	FunctionId pointers;
} Linker;

static void flag(const Linker *linker, const Part *part, FunctionFlags flags)
{
	if (part)
		builder_function(linker->builder, part->head->function)->flags |= flags;
}

static void add_exports(const Linker *linker, const Code *code)
{
	const Builder *builder = linker->builder;
	bool looked_up = code->module > 0 && g_hash_table_contains(builder->imports, g_intern_string("dlsym"));

	ARRAY_FOR_EACH(FunctionSymbol, symbol, code->image->symbols) {
		Part *part = symbol->exported ? code_part_at(code, symbol->address) : NULL;

		if (!part || g_hash_table_contains(linker->exports, symbol->name))
			continue;
		g_hash_table_insert(linker->exports, (void *)symbol->name, part);
		if (looked_up || g_hash_table_contains(builder->wanted_by_libraries, symbol->name))
			flag(linker, part, FUNCTION_ADDRESS_TAKEN);
	}
}

static void flag_pointed_to(const Linker *linker, const Code *code)
{
	ARRAY_FOR_EACH(Part, part, code->parts)
		if (part->address_taken && part->head == part)
			flag(linker, part, FUNCTION_ADDRESS_TAKEN);
	ARRAY_FOR_EACH(Pointer, pointer, code->image->pointers) {
		const Section *section = image_section_at(code->image, pointer->address);

		if (pointer->symbol && !pointer->only_called)
			flag(linker, g_hash_table_lookup(linker->exports, pointer->symbol), FUNCTION_ADDRESS_TAKEN);
		else if (section && g_str_has_suffix(section->name, "init_array"))
			flag(linker, code_part_at(code, pointer->target), FUNCTION_CONSTRUCTOR);
		else if (section && g_str_equal(section->name, ".fini_array"))
			flag(linker, code_part_at(code, pointer->target), FUNCTION_ANY_TIME);
	}
	/* A program that is not a PIE takes the address of a library's function as that of its PLT stub. */
	ARRAY_FOR_EACH(uint32_t, address, code->named)
		if (is_plt(image_section_at(code->image, *address)))
			flag(linker, g_hash_table_lookup(linker->exports, import_of_stub(code->image, *address)),
			     FUNCTION_ADDRESS_TAKEN);
}

/* With no symbol, main is the last function that the start-up code names before it calls the C library. */
static const Part *find_main(const Code *code)
{
	const Part *start = code_part_at(code, code->image->entry), *found = start;

	ARRAY_FOR_EACH(Part, part, code->parts)
		if (g_strcmp0(part->symbol, "main") == 0)
			return part;
	if (!start)
		return NULL;
	PART_FOR_EACH(instruction, code, start)
	{
		const Pointer *slot = image_pointer_at(code->image, instruction->reference);

		if (instruction->flow == FLOW_CALL)
			break;
		found = code_part_at(code, slot ? slot->target : instruction->reference) ?: found;
	}
	return found;
}

static void add_pointers(Linker *linker)
{
	Builder *builder = linker->builder;

	linker->pointers = builder_add_function(builder, builder_string(builder, MACHINE_POINTERS), 0, 0);
	builder_function(builder, linker->pointers)->flags = FUNCTION_OUTSIDE;

	NodeId node = builder_add_node(builder, NODE_STARTS_BLOCK | NODE_CALLS | NODE_CALLS_INDIRECTLY);
	g_array_set_size(builder->tables[TABLE_PROBES], (node + 1) * PROBES_PER_NODE);
	add_edge(builder->flow_edges, node, node);
	for (FunctionId id = 0; id < linker->pointers; id++) {
		uint32_t flags = builder_function(builder, id)->flags;

		if (flags & FUNCTION_ADDRESS_TAKEN && !(flags & FUNCTION_ENTRY))
			add_edge(builder->call_edges, node, id);
	}
}

static void add_callback(const Linker *linker, const CallSite *call, const Callback *callback, const Part *function)
{
	if (callback->any_time)
		flag(linker, function, FUNCTION_ANY_TIME);
	else if (function)
		add_edge(linker->builder->call_edges, call->node, function->head->function);
}

/* A structure of callbacks, as for sigaction, is filled in by the function that passes it, if that names any. */
static bool add_named_callbacks(const Linker *linker, const CallSite *call, const Callback *callback)
{
	const Code *code = call->code;
	bool names_any = false;

	for (const Part *part = code_part_at(code, call->instruction->address)->head; part; part = part->next) {
		PART_FOR_EACH(instruction, code, part)
		{
			const Part *named = code_part_at(code, instruction->reference);

			if (named)
				add_callback(linker, call, callback, named);
			names_any |= named != NULL;
		}
	}
	return names_any;
}

/* Returns whether the code shows which functions are passed. */
static bool add_passed_callbacks(const Linker *linker, const CallSite *call, const Callback *callback)
{
	static const Register arguments[] = { REGISTER_RDI, REGISTER_RSI, REGISTER_RDX, REGISTER_RCX, REGISTER_R8 };

	if (callback->in_structure)
		return add_named_callbacks(linker, call, callback);

	Value passed = value_before(call->code, call->instruction, arguments[callback->argument]);
	if (passed.kind == VALUE_ADDRESS)
		add_callback(linker, call, callback, code_part_at(call->code, passed.number));
	if (passed.kind == VALUE_IMPORT)
		add_callback(linker, call, callback, g_hash_table_lookup(linker->exports, passed.import));
	return passed.kind == VALUE_CONSTANT || passed.kind == VALUE_ADDRESS || passed.kind == VALUE_IMPORT;
}

static void call_library(const Linker *linker, const CallSite *call)
{
	Builder *builder = linker->builder;
	const Callback *callback = runtime_callback(call->import);

	builder_node(builder, call->node)->library_callee = builder_string(builder, call->import);
	if (callback && add_passed_callbacks(linker, call, callback))
		return;
	if (callback && callback->any_time)
		builder_function(builder, linker->pointers)->flags |= FUNCTION_ANY_TIME;
	else if (callback || !runtime_defines(call->import) || runtime_calls_overrides(call->import))
		add_edge(builder->call_edges, call->node, linker->pointers);
	if (runtime_switches_contexts(call->import))
		builder->flags |= GRAPH_SWITCHES_CONTEXTS;
}

static void link_call(const Linker *linker, const CallSite *call)
{
	const Part *callee = call->import ? g_hash_table_lookup(linker->exports, call->import)
					  : code_part_at(call->code, call->target);

	if (callee) {
		add_edge(linker->builder->call_edges, call->node, callee->head->function);
	} else if (call->import) {
		call_library(linker, call);
	} else {
		builder_node(linker->builder, call->node)->flags |= NODE_CALLS_INDIRECTLY;
		add_edge(linker->builder->call_edges, call->node, linker->pointers);
	}
}

void link_calls(Builder *builder, const GPtrArray *modules, const GArray *calls)
{
	g_autoptr(GHashTable) exports = g_hash_table_new(NULL, NULL);
	Linker linker = { .builder = builder, .exports = exports };

	for (unsigned i = 0; i < modules->len; i++)
		add_exports(&linker, modules->pdata[i]);
	for (unsigned i = 0; i < modules->len; i++)
		flag_pointed_to(&linker, modules->pdata[i]);
	flag(&linker, find_main(modules->pdata[0]), FUNCTION_ENTRY);
	add_pointers(&linker);
	ARRAY_FOR_EACH(CallSite, call, calls)
		link_call(&linker, call);
}
