#include "command.h"

#include "fuzzer/config/oss_fuzz_options.h"
#include "fuzzer/exec/sandbox/privileges.h"

#include <stdio.h>

void print_json(json_t *value)
{
	json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
	putchar('\n');
	json_decref(value);
}

Plan *plan_to_run(const Arguments *arguments, GError **error)
{
	Config *config = config_load(arguments->operands[0], arguments->settings, error);

	if (!config || !privileges_settle(config, error) || !config_add_oss_fuzz_options(config, error)) {
		g_clear_pointer(&config, config_free);
		return NULL;
	}

	g_autoptr(Plan) plan = plan_new(config, error);

	if (plan && !plan->targets->len) {
		fail(error,
		     "there is nothing to aim at, as the analysers found nothing; add a report or a line to [targets]");
		return NULL;
	}
	if (plan)
		plan_fit_limits(plan);
	return g_steal_pointer(&plan);
}

Plan *plan_to_show(Config *config, GError **error)
{
	config->program.builds_variants = false;
	return plan_new(config, error);
}
