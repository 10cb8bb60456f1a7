/* ebfuzz harness: for targets that the program's entry does not lead to, other ways in. */
#include "activity.h"
#include "command.h"
#include "fuzzer/config/quoting.h"
#include "fuzzer/drafting/draft.h"
#include "fuzzer/output/files.h"
#include "fuzzer/output/json_text.h"
#include "listing.h"
#include "shell.h"
#include "static/targets/nodes.h"

#include <stdio.h>

#define HARNESSES "harnesses"

/* Public functions that are listed for a target, and harnesses that are built in all. */
#define MAX_LISTED 8
#define MAX_DRAFTS 32

typedef struct {
	const Plan *plan;
	GHashTable *prototypes;
	Variant *variant;
	char *folder;
	json_t *drafts; /* by function: the path of its config, or null if it has no draft */
	unsigned built;
} Workshop;

/* The Prototypes of the public functions from which calls lead to the target, the nearest first. */
static GPtrArray *ways_in(const Workshop *workshop, const Target *target)
{
	const Graph *graph = workshop->plan->graph;
	g_autoptr(GArray) functions = numbers_new();
	GPtrArray *ways = g_ptr_array_new();

	ARRAY_FOR_EACH(NodeId, site, target_sites(target))
		numbers_add(functions, graph->nodes[*site].function);
	for (unsigned next = 0; next < functions->len && ways->len < MAX_LISTED; next++) {
		const Function *function = &graph->functions[g_array_index(functions, FunctionId, next)];
		Prototype *prototype = g_hash_table_lookup(workshop->prototypes, graph_string(graph, function->name));

		if (prototype && !g_ptr_array_find(ways, prototype, NULL))
			g_ptr_array_add(ways, prototype);
		SPAN_FOR_EACH(i, function->callers)
			numbers_add(functions, graph->nodes[graph->links[i]].function);
	}
	return ways;
}

static char *config_for(const Config *config, const char *name)
{
	const struct {
		const char *key;
		char **values;
	} targets[] = {
		{ "findings", config->targets.findings },
		{ "line", config->targets.lines },
		{ "diff", config->targets.diffs },
		{ "scan", config->targets.scan },
		{ "semgrep_rules", config->targets.semgrep_rules },
	};
	GString *text = g_string_new(NULL);

	g_string_printf(text, "[program]\ncommand = ./%s\n", name);
	value_append_line(text, "source", config->program.source);
	g_string_append(text, "\n[targets]\n");
	for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
		for (char **value = targets[i].values; *value; value++)
			value_append_line(text, targets[i].key, *value);
	g_string_append_printf(text, "\n[campaign]\noutput = %s-out\ntime = %gs\n", name, config->campaign.time);
	return g_string_free(text, FALSE);
}

/* A file that is there may have been edited, and stays. */
static bool write_new(const char *path, const char *text, GError **error)
{
	return g_file_test(path, G_FILE_TEST_EXISTS) || g_file_set_contents(path, text, -1, error);
}

static bool build(const Workshop *workshop, const char *source, const char *program, GError **error)
{
	G_GNUC_UNUSED g_autoptr(Activity) activity = activity_new("building a harness");

	return variant_build_with(workshop->variant, source, program, error);
}

/* Gives the function its entry in `drafts`. */
static bool draft(Workshop *workshop, const Prototype *function, GError **error)
{
	g_autofree char *text = workshop->built < MAX_DRAFTS ? draft_harness(function, workshop->prototypes) : NULL;
	g_autofree char *program = g_build_filename(workshop->folder, function->symbol, NULL);
	g_autofree char *source = g_strconcat(program, ".c", NULL), *path = g_strconcat(program, ".ini", NULL);
	g_autofree char *config = config_for(workshop->plan->config, function->symbol);

	json_object_set_new(workshop->drafts, function->name, json_text(text ? path : NULL));
	workshop->built += text != NULL;
	return !text || (file_make_folder(workshop->folder, ".", error) && write_new(source, text, error) &&
			 write_new(path, config, error) && build(workshop, source, program, error));
}

static json_t *serve_target(Workshop *workshop, const Target *target, GError **error)
{
	g_autoptr(GPtrArray) ways = ways_in(workshop, target);
	g_autoptr(json_t) names = json_array();
	const char *config = NULL;

	for (unsigned i = 0; i < ways->len; i++) {
		const Prototype *function = ways->pdata[i];

		json_array_append_new(names, json_text(function->name));
		if (!config && !json_object_get(workshop->drafts, function->name) && !draft(workshop, function, error))
			return NULL;
		config = config ?: member_text(workshop->drafts, function->name);
	}
	return json_pack("{so so so si sO so}", "id", json_text(target->id), "function", json_text(target->function),
			 "file", json_text(target->file), "line", target->line, "functions", names, "config",
			 json_text(config));
}

static json_t *serve_all(const Plan *plan, GError **error)
{
	g_autoptr(GHashTable) prototypes = prototypes_read(plan->program, error);
	g_autoptr(Variant) variant =
		prototypes ? variant_new(plan->program, plan->config->program.source, DRAFT_FLAGS, error) : NULL;
	g_autofree char *folder = g_build_filename(plan->config->campaign.output, HARNESSES, NULL);
	g_autoptr(json_t) drafts = json_object(), served = json_array();
	Workshop workshop = { plan, prototypes, variant, folder, drafts, 0 };

	for (unsigned i = 0; i < plan->targets->len && !*error; i++)
		if (((const Target *)plan->targets->pdata[i])->standing == TARGET_NO_STATIC_PATH)
			json_array_append_new(served, serve_target(&workshop, plan->targets->pdata[i], error));
	if (workshop.built == MAX_DRAFTS)
		note("no more than %d harnesses are drafted; name fewer targets to get the others", MAX_DRAFTS);
	return *error ? NULL : g_steal_pointer(&served);
}

static void print_target(const json_t *target, const char *source)
{
	const json_t *functions = json_object_get(target, "functions");
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%s:%.0f, in %s\n  %s", path_shorten(member_text(target, "file"), source),
			member_number(target, "line"), member_text(target, "function"),
			json_array_size(functions) ? "public functions that lead there:"
						   : "no public function leads there");
	for (size_t i = 0; i < json_array_size(functions); i++)
		g_string_append_printf(text, "%s %s", i ? "," : "", json_string_value(json_array_get(functions, i)));
	if (member_text(target, "config"))
		shell_append(g_string_append(text, "\n  drafted: ebfuzz run"),
			     path_shorten(member_text(target, "config"), NULL));
	else if (json_array_size(functions))
		g_string_append(text, "\n  none takes a buffer, a string or a file in a way that ebfuzz can draft");

	g_autofree char *safe = printable(text->str);
	puts(safe);
}

static int run(const Arguments *arguments, GError **error)
{
	Config *config = config_load(arguments->operands[0], arguments->settings, error);
	g_autoptr(Plan) plan = config ? plan_to_show(config, error) : NULL;

	if (plan && config->program.uses_probes)
		fail(error, "harness needs a program built with ebfuzz-cc, whose sources it builds again");

	g_autoptr(json_t) served = *error ? NULL : serve_all(plan, error);
	if (!served)
		return STATUS_ERROR;
	if (!json_array_size(served))
		note("the program's entry leads to every target that is built, so none needs a harness");
	if (arguments->json)
		print_json(json_pack("{sO}", "targets", served));
	for (size_t i = 0; !arguments->json && i < json_array_size(served); i++)
		print_target(json_array_get(served, i), plan->config->program.source);
	return STATUS_OK;
}

const Command command_harness = {
	.name = "harness",
	.operands = "CONFIG",
	.summary = "List the public functions that lead to targets with no path, and draft harnesses",
	.example = "ebfuzz harness config.ini",
	.min_operands = 1,
	.max_operands = 1,
	.options = OPTION_JSON | OPTION_SET,
	.run = run,
};
