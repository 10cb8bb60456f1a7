/* What a call does to pointers: in the program's own functions, in the runtime's, and in unknown code. */
#include "constraints.h"

#include "static/graph/runtime.h"
#include "static/graph/symbols.h"

/* Wrappers around wrappers of an allocator. The limit only ends a cycle of them. */
#define WRAPPER_DEPTH_MAX 8

typedef void Model(PointsTo *analysis, const CallSite *call);

static Variable argument(const PointsTo *analysis, const Ports *ports, uint32_t index)
{
	if (index >= ports->arguments.count)
		return ports->rest;
	return g_array_index(analysis->arguments, Variable, ports->arguments.first + index);
}

static void copy_arguments(PointsTo *analysis, const CallSite *call, Variable to, Offset offset)
{
	for (uint32_t i = 0; i <= call->ports.arguments.count; i++)
		constrain(analysis, CONSTRAINT_COPY, to, argument(analysis, &call->ports, i), offset);
}

static void escapes(PointsTo *analysis, const CallSite *call)
{
	copy_arguments(analysis, call, analysis->escaped, 0);
	constrain(analysis, CONSTRAINT_COPY, call->ports.result, analysis->escaped, 0);
}

/* As strchr and getenv do. Most of the runtime keeps no pointer, and stores none that could lead to a function. */
static void returns_argument(PointsTo *analysis, const CallSite *call)
{
	copy_arguments(analysis, call, call->ports.result, OFFSET_ANY);
	constrain(analysis, CONSTRAINT_COPY, call->ports.result, analysis->runtime_memory, 0);
}

static void allocates(PointsTo *analysis, const CallSite *call)
{
	constrain(analysis, CONSTRAINT_COPY, call->ports.result, variable_new_object(analysis), 0);
}

static void reallocates(PointsTo *analysis, const CallSite *call)
{
	allocates(analysis, call);
	constrain(analysis, CONSTRAINT_COPY, call->ports.result, argument(analysis, &call->ports, 0), 0);
}

static void allocates_into(PointsTo *analysis, const CallSite *call)
{
	constrain(analysis, CONSTRAINT_STORE, argument(analysis, &call->ports, 0), variable_new_object(analysis), 0);
}

static void move_between(PointsTo *analysis, const CallSite *call, uint32_t to, uint32_t from)
{
	constrain_move(analysis, argument(analysis, &call->ports, to), OFFSET_ANY,
		       argument(analysis, &call->ports, from), OFFSET_ANY);
	constrain(analysis, CONSTRAINT_COPY, call->ports.result, argument(analysis, &call->ports, to), OFFSET_ANY);
}

static void copies(PointsTo *analysis, const CallSite *call)
{
	move_between(analysis, call, 0, 1);
}

static void copies_forward(PointsTo *analysis, const CallSite *call)
{
	move_between(analysis, call, 1, 0);
}

static void sorts(PointsTo *analysis, const CallSite *call)
{
	move_between(analysis, call, 0, 0);
}

static void link_nodes(PointsTo *analysis, const CallSite *call, Offset words)
{
	Variable nodes = variable_new(analysis);

	copy_arguments(analysis, call, nodes, 0);
	for (Offset offset = 0; offset < words * WORD_SIZE; offset += WORD_SIZE) {
		constrain(analysis, CONSTRAINT_LOAD, nodes, nodes, offset);
		constrain(analysis, CONSTRAINT_STORE, nodes, nodes, offset);
	}
	constrain(analysis, CONSTRAINT_COPY, call->ports.result, nodes, 0);
}

/* A list's node has two links, and its value follows them. */
static void links_list_nodes(PointsTo *analysis, const CallSite *call)
{
	link_nodes(analysis, call, 2);
}

/* A tree's node has a colour and three links. */
static void links_tree_nodes(PointsTo *analysis, const CallSite *call)
{
	link_nodes(analysis, call, 4);
}

/* The first row that matches wins. Those that escape keep a pointer, and hand it back in some later call. */
static const struct {
	Model *model;
	const char *pattern;
} models[] = {
	{ allocates, "^(malloc|calloc|valloc|memalign|aligned_alloc|mmap|mmap64|sbrk|shmat|_Zn[wa]m.*)$" },
	{ reallocates, "^(realloc|reallocarray|mremap)$" },
	{ allocates_into, "^posix_memalign$" },
	{ copies, "^(__)?(memcpy|memmove|mempcpy)(_chk)?$" },
	{ copies_forward, "^(bcopy|lsearch)$" },
	{ sorts, "^qsort" },
	{ links_list_nodes, "_List_node_base|^(ins|rem)que$" },
	{ links_tree_nodes, "_Rb_tree_" },
	{ escapes,
	  "^(t(search|find|walk|delete|destroy)|hsearch|tss_|thrd_(join|exit)|epoll_|dl[a-z]*sym|timer_create|"
	  "pthread_([gs]etspecific|key_create|join|exit)|makecontext|fopencookie|argp_|_obstack|aio_|mq_notify|"
	  "__cxa_(allocate_exception|throw|begin_catch|get_exception_ptr)|__atomic_|__kmpc_)|"
	  "signal$|^sigaction$|exception_ptr|_handler|set_terminate" },
};

static Model *find_model(const Symbol *symbol)
{
	static GRegex *patterns[G_N_ELEMENTS(models)];

	if (symbol->home != HOME_RUNTIME && symbol->home != HOME_LOADER)
		return escapes;
	for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
		if (!patterns[i])
			patterns[i] = g_regex_new(models[i].pattern, G_REGEX_RAW, 0, NULL);
		if (g_regex_match(patterns[i], symbol->name, 0, NULL))
			return models[i].model;
	}
	return returns_argument;
}

/* Returns the variable that holds the functions to be called back. */
static Variable bind_callback(PointsTo *analysis, const CallSite *call, const Callback *callback)
{
	Variable functions = variable_new(analysis), passed = variable_new(analysis);

	if (callback->in_structure) {
		copy_arguments(analysis, call, functions, 0);
		constrain(analysis, CONSTRAINT_LOAD, functions, functions, OFFSET_ANY);
	} else {
		constrain(analysis, CONSTRAINT_COPY, functions, argument(analysis, &call->ports, callback->argument),
			  0);
	}
	for (uint32_t i = 0; i < call->ports.arguments.count; i++)
		if (i != callback->argument)
			constrain(analysis, CONSTRAINT_COPY, passed, argument(analysis, &call->ports, i), OFFSET_ANY);
	add_outside_call(analysis, functions, callback->signature, passed);
	return functions;
}

/* Whether a function is a wrapper such as xmalloc. Each call to one gets an object of its own. */
static bool wraps_allocator(const PointsTo *analysis, const Ports *body)
{
	for (unsigned depth = 0; body->wrapped && depth < WRAPPER_DEPTH_MAX; depth++) {
		if (body->wrapped->bodies->len != 1)
			return find_model(body->wrapped) == allocates;
		body = &g_array_index(analysis->bodies, Ports, symbol_body(body->wrapped, 0));
	}
	return false;
}

static void bind_body(PointsTo *analysis, const CallSite *call, const Ports *body)
{
	uint32_t count = MAX(body->arguments.count, call->ports.arguments.count);

	for (uint32_t i = 0; i <= count; i++)
		constrain(analysis, CONSTRAINT_COPY, argument(analysis, body, i), argument(analysis, &call->ports, i),
			  0);
	if (wraps_allocator(analysis, body))
		allocates(analysis, call);
	else
		constrain(analysis, CONSTRAINT_COPY, call->ports.result, body->result, 0);
}

static void bind_symbol(PointsTo *analysis, uint32_t index, const Symbol *symbol)
{
	/* A copy, because a callback adds to the array. */
	CallSite call = g_array_index(analysis->calls, CallSite, index);

	for (unsigned i = 0; i < symbol->bodies->len; i++)
		bind_body(analysis, &call, &g_array_index(analysis->bodies, Ports, symbol_body(symbol, i)));
	if (symbol->home == HOME_GRAPH)
		return;

	find_model(symbol)(analysis, &call);
	const Callback *callback = runtime_callback(symbol->name);
	if (!callback || call.ports.rest != NO_VARIABLE)
		return;

	Variable functions = bind_callback(analysis, &call, callback);
	if (call.target == symbol->variable)
		g_array_index(analysis->calls, CallSite, index).callback = functions;
}

bool bind_call(PointsTo *analysis, const Builder *builder, uint32_t index)
{
	CallSite *site = &g_array_index(analysis->calls, CallSite, index), call = *site;
	Set targets = *variable_value(analysis, call.target);
	Pointer pointer;

	if (targets == call.bound)
		return false;
	site->bound = targets;
	for (SetCursor cursor = set_cursor(analysis->sets, targets); set_next(&cursor, &pointer);) {
		const Symbol *symbol = memory_function_at(analysis->memory, pointer);
		bool callable = symbol ? symbol_accepts(builder, symbol, call.signature) : pointer == POINTER_UNKNOWN;
		if (!callable || set_contains(analysis->sets, call.bound, pointer))
			continue;
		if (symbol)
			bind_symbol(analysis, index, symbol);
		else
			escapes(analysis, &call);
	}
	return true;
}
