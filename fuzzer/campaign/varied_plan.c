#include "fuzzer/config/value.h"
#include "fuzzer/output/json_text.h"
#include "load_plan.h"

/* A word of letters and dashes before any option names a subcommand, and that has the options. */
static bool is_subcommand(const char *word)
{
	return g_ascii_isalpha(*word) && !word[strspn(word, G_CSET_a_2_z "-")];
}

char **command_with_options(char *const *command, char *const *options)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	do
		g_strv_builder_add(words, *command++);
	while (*command && is_subcommand(*command));
	g_strv_builder_addv(words, (const char **)options);
	g_strv_builder_addv(words, (const char **)command);
	return g_strv_builder_end(words);
}

static void add_options(Plan *plan, char *const *options)
{
	g_auto(GStrv) command = command_with_options(plan->config->program.command, options);

	value_set_list(&plan->config->program.command, (const char *const *)command);
	for (; *options; options++)
		json_array_append_new(member_list(plan->needs, "options"), json_text(*options));
}

Plan *plan_vary(const Plan *plan, const GPtrArray *targets, const Variant *variant, char *const *options,
		GError **error)
{
	g_autoptr(Plan) varied = plan_new_empty(config_copy(plan->config));

	json_object_update_new(varied->needs, json_deep_copy(plan->needs));
	value_set_list(&varied->config->program.base, NULL);
	varied->config->program.varies_options = false;
	if (options)
		add_options(varied, options);
	if (!plan_load_variant(varied, variant, error))
		return NULL;
	g_ptr_array_set_free_func(varied->findings->items, NULL);
	g_ptr_array_extend(varied->findings->tools, plan->findings->tools, NULL, NULL);
	for (unsigned i = 0; i < targets->len; i++) {
		const Target *target = targets->pdata[i];

		g_ptr_array_extend(varied->findings->items, target->findings, NULL, NULL);
		if (target->report &&
		    !targets_add_report(varied->targets, varied->graph, report_copy(target->report), error))
			return NULL;
	}
	return targets_add_findings(varied->targets, varied->graph, varied->findings, error) ? g_steal_pointer(&varied)
											     : NULL;
}
