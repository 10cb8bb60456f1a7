#include "doctor.h"

#include "analysers.h"
#include "command.h"
#include "fuzzer/output/json_text.h"

#include <stdio.h>

static json_t *outcome_new(const char *name, bool passed, bool is_essential, const char *detail, const char *remedy)
{
	return json_pack("{ss sb sb so ss?}", "name", name, "ok", passed, "essential", is_essential, "detail",
			 json_text(detail), "remedy", passed ? NULL : remedy);
}

/* Sets `lack` to the first essential check that fails. */
static json_t *check_machine(const Check **lack)
{
	json_t *outcomes = json_array();

	for (const Check *check = doctor_checks; check < doctor_checks + doctor_check_count; check++) {
		g_autoptr(GString) detail = g_string_new(NULL);
		bool passed = check->passes(detail);

		json_array_append_new(
			outcomes, outcome_new(check->name, passed, check->is_essential, detail->str, check->remedy));
		if (!passed && check->is_essential && !*lack)
			*lack = check;
	}
	return outcomes;
}

static json_t *check_analysers(void)
{
	json_t *outcomes = json_array();
	const char *name, *remedy;

	for (size_t i = 0; (name = analyser_name(i, &remedy)); i++) {
		g_autofree char *program = analyser_find(i);

		json_array_append_new(outcomes, outcome_new(name, program, false, program ?: "not installed", remedy));
	}
	return outcomes;
}

static void print_outcomes(const char *heading, const json_t *outcomes)
{
	json_t *outcome;
	size_t i;

	puts(heading);
	json_array_foreach(outcomes, i, outcome) {
		const char *remedy = json_string_value(json_object_get(outcome, "remedy"));
		g_autofree char *detail = printable(json_string_value(json_object_get(outcome, "detail")));

		printf("  %-8s%-12s%s\n", remedy ? "lacks" : "ok", json_string_value(json_object_get(outcome, "name")),
		       detail);
		if (remedy)
			printf("  %20sremedy: %s\n", "", remedy);
	}
}

static int doctor(const Arguments *arguments, GError **error)
{
	const Check *lack = NULL;
	json_t *machine = check_machine(&lack), *analysers = check_analysers();
	json_t *all = json_pack("{sb so so}", "ok", !lack, "checks", machine, "analysers", analysers);

	if (arguments->json) {
		print_json(all);
	} else {
		print_outcomes("This machine:", machine);
		print_outcomes("\nAnalysers, of which [targets] scan needs one:", analysers);
		json_decref(all);
	}
	if (!lack)
		return STATUS_OK;
	fail(error, "ebfuzz cannot work without the %s; %s", lack->name, lack->remedy);
	return STATUS_ERROR;
}

const Command command_doctor = {
	.name = "doctor",
	.operands = "",
	.summary = "Check the kernel, privileges, compiler and analysers",
	.example = "sudo ebfuzz doctor",
	.options = OPTION_JSON,
	.run = doctor,
};
