/* The plan of a campaign that judges a change against the program before it. */
#include "load_plan.h"
#include "static/graph/binary.h"

/* A function of each sanitizer's runtime. */
static const char *const sanitizers[][2] = {
	{ "__asan_init", "address" },
	{ "__msan_init", "memory" },
	{ "__tsan_init", "thread" },
};

static bool has_symbol(const Program *program, const char *name)
{
	g_autoptr(Binary) binary = binary_open(program->executable, NULL);
	g_autoptr(GHashTable) symbols = g_hash_table_new(NULL, NULL);

	if (binary)
		binary_dynamic_symbols(binary, symbols, symbols);
	return g_hash_table_contains(symbols, g_intern_string(name));
}

bool plan_find_base(Plan *plan, GError **error)
{
	const Config *config = plan->config;

	if (!*config->program.base)
		return true;
	if (!(plan->base = program_find(config->program.base, config->program.cwd, config->program.env, NULL, error)))
		return false;
	if (g_str_equal(plan->base->executable, plan->program->executable))
		return fail(error, "[program] base is the program itself, %s; build the base in another folder",
			    plan->base->executable);
	for (size_t i = 0; i < G_N_ELEMENTS(sanitizers); i++)
		if (has_symbol(plan->program, sanitizers[i][0]) && !has_symbol(plan->base, sanitizers[i][0]))
			return fail(error,
				    "%s lacks a sanitizer that the program has, so every old fault would seem new; "
				    "rebuild it "
				    "with -fsanitize=%s",
				    plan->base->executable, sanitizers[i][1]);
	for (unsigned i = 1; i < plan->base->modules->len; i++)
		if (g_ptr_array_find_with_equal_func(plan->program->modules, plan->base->modules->pdata[i], g_str_equal,
						     NULL))
			note("the base also loads %s, so a change to that library cannot fail the gate",
			     (const char *)plan->base->modules->pdata[i]);
	return true;
}

static const Function *entry_of(const Graph *graph)
{
	for (FunctionId id = 0; id < graph->function_count; id++)
		if (graph->functions[id].flags & FUNCTION_ENTRY && graph->functions[id].line)
			return &graph->functions[id];
	return NULL;
}

bool plan_aim_gate(Plan *plan, GError **error)
{
	const Function *entry = entry_of(plan->graph);

	for (unsigned i = 0; i < plan->targets->len; i++)
		if (target_takes_work(plan->targets->pdata[i]))
			return true;
	if (!plan->base || !entry)
		return true;
	note("the change has no line that the program can run, so all of the program is fuzzed against the base");

	/* A report would have taken work, so all of these come from the findings. */
	g_autofree char *place = g_strdup_printf("%s:%u", graph_string(plan->graph, entry->file), entry->line);
	g_ptr_array_set_size(plan->targets, 0);
	return findings_add_line(plan->findings, place, error) &&
	       targets_add_findings(plan->targets, plan->graph, plan->findings, error);
}
