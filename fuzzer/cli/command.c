#include "command.h"

#include <stdio.h>

void print_json(json_t *value)
{
	json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
	putchar('\n');
	json_decref(value);
}

Aim *aim_to_run(const Arguments *arguments, GError **error)
{
	Config *config = config_load(arguments->operands[0], arguments->settings, error);
	g_autoptr(Aim) aim = config ? aim_new(config, error) : NULL;

	if (aim && !aim->targets->len) {
		fail(error,
		     "there is nothing to aim at, as the analysers found nothing; add a report or a line to [targets]");
		return NULL;
	}
	return g_steal_pointer(&aim);
}
