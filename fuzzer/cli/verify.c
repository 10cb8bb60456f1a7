/* ebfuzz verify: is the bug fixed? Replays the inputs that showed it, and then searches around the fix. */
#include "fuzzer/triage/verify.h"
#include "arrays.h"
#include "command.h"
#include "fuzzer/config/value.h"
#include "fuzzer/exec/clock.h"
#include "fuzzer/exec/input_files.h"
#include "fuzzer/exec/uprobe/probed_program.h"
#include "fuzzer/output/json_text.h"
#include "fuzzer/output/outcome.h"
#include "listing.h"
#include "witnesses.h"

#include <stdio.h>

/* In the output folder. The campaign's own verdicts are of the build before the fix, and stay. */
#define SEARCH_FOLDER "verify"

/* What git bisect takes for "cannot tell". */
#define STATUS_SKIP 125

static void add_crash(json_t *crashes, const char *how, const char *path, FaultKind kind, const GArray *frames)
{
	Frame place = frames && frames->len ? g_array_index(frames, Frame, 0) : (Frame){ 0 };

	json_array_append_new(crashes, json_pack("{ss so ss so}", "found_by", how, "input", json_text(path), "kind",
						 fault_kind_name(kind), "frame", frame_to_json(place)));
}

/* Undefined behaviour and leaks that the program lives with are not what is asked about. */
static const Report *first_crash(const GPtrArray *reports, const GPtrArray *targets)
{
	for (unsigned i = 0; i < reports->len; i++) {
		const Report *report = reports->pdata[i];
		bool counts = report->kind != FAULT_UNDEFINED && report->kind != FAULT_LEAK;

		for (unsigned j = 0; j < targets->len && !counts; j++)
			counts = target_match(targets->pdata[j], report) != MATCH_NONE;
		if (counts)
			return report;
	}
	return NULL;
}

static bool replay(const Plan *plan, const char *path, json_t *crashes, GError **error)
{
	g_autoptr(GBytes) input = seed_read(path, error);
	g_autoptr(Launch) launch = input ? launch_new(plan, error) : NULL;
	g_autoptr(Verifier) verifier =
		launch && probed_program_attach(launch, error) ? verifier_new(launch, plan->targets, error) : NULL;

	/* A fix may only have moved the access past the red zone, so one replay has another layout. */
	for (unsigned i = 0; verifier && i < REPLAYS; i++) {
		g_autoptr(GPtrArray) reports = verifier_replay(verifier, input_of(input), i == 1, error);
		const Report *crash = reports ? first_crash(reports, plan->targets) : NULL;
		const Stack *stack = crash ? report_stack(crash, ROLE_FAULT) ?: report_stack(crash, ROLE_ALLOC) : NULL;

		if (crash)
			add_crash(crashes, "replay", path, crash->kind, stack ? stack->frames : NULL);
		if (crash || !reports)
			return reports;
	}
	return verifier;
}

/* On the variant and with the options that it took. A failed allocation is left to the search, which tries it again. */
static bool replay_as_needed(const Plan *plan, const Witness *witness, json_t *crashes, GError **error)
{
	const json_t *words = json_object_get(witness->needs, "options");
	const char *flags = member_text(witness->needs, "build");
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autoptr(Variant) variant = NULL;

	if (json_object_get(plan->needs, "build"))
		flags = NULL;
	if (!words && !flags)
		return replay(plan, witness->path, crashes, error);
	/* They go into a script, and the folder may have come from elsewhere. */
	if (flags && flags[strspn(flags, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-=, ")])
		return fail(error, "%s needs a build that ebfuzz does not make, '%s'; name other inputs", witness->path,
			    flags);
	if (flags && !((variant = variant_new(plan->program, plan->config->program.source, flags, error)) &&
		       variant_build(variant, error)))
		return false;
	for (size_t i = 0; i < json_array_size(words); i++)
		g_strv_builder_add(builder, json_string_value(json_array_get(words, i)) ?: "");

	g_auto(GStrv) options = g_strv_builder_end(builder);
	g_autoptr(Plan) varied = plan_vary(plan, plan->targets, variant, options, error);
	return varied && replay(varied, witness->path, crashes, error);
}

/* It starts from the witnesses, which now stop at the fix, and from all that the campaign had learnt. */
static void aim_search(Config *config, const GArray *witnesses)
{
	g_autoptr(GPtrArray) jobs = outcome_jobs(config->campaign.output);
	g_auto(GStrv) own = g_strdupv(config->campaign.seeds);

	value_set_list(&config->campaign.seeds, NULL);
	ARRAY_FOR_EACH(Witness, witness, witnesses)
		value_append(&config->campaign.seeds, g_strdup(witness->path));
	for (unsigned i = 0; i < jobs->len; i++)
		value_append(&config->campaign.seeds,
			     g_build_filename(config->campaign.output, jobs->pdata[i], "queue", NULL));
	for (char **seed = own; *seed; seed++)
		value_append(&config->campaign.seeds, g_strdup(*seed));
	value_store(&config->campaign.output, g_build_filename(config->campaign.output, SEARCH_FOLDER, NULL));
}

/* A fix moves lines, so the same fault in the same function counts too. */
static bool is_way_around(const OtherCrash *crash, const Result *result)
{
	const char *function = crash->frames->len ? g_array_index(crash->frames, Frame, 0).function : NULL;

	for (size_t i = 0; i < result->target_count; i++) {
		const Target *target = result->targets[i].target;

		if (target->report && target->report->kind == crash->kind && g_strcmp0(target->function, function) == 0)
			return true;
	}
	return crash->is_new || (crash->near && crash->near->report);
}

static void add_finds(json_t *crashes, const Result *result, const char *folder)
{
	unsigned others = 0;

	for (const TargetResult *each = result->targets; each < result->targets + result->target_count; each++) {
		g_autofree char *path = g_build_filename(folder, each->input, NULL);
		Frame site = { .function = each->target->function,
			       .file = each->target->file,
			       .line = each->target->line };
		g_autoptr(GArray) frames = g_array_append_val(g_array_new(FALSE, FALSE, sizeof(Frame)), site);

		if (each->input)
			add_crash(crashes, "search", path, each->kind, frames);
	}
	for (unsigned i = 0; i < result->other_crashes->len; i++) {
		const OtherCrash *crash = result->other_crashes->pdata[i];
		g_autofree char *path = g_build_filename(folder, crash->input, NULL);

		if (is_way_around(crash, result))
			add_crash(crashes, "search", path, crash->kind, crash->frames);
		else
			others++;
	}
	if (others)
		note("the search also met %u kinds of crash elsewhere; see %s/" REPORT_FILE, others, folder);
}

/* Having got nowhere near the fix, the search says nothing of it. */
static void note_reach(const Result *result)
{
	for (size_t i = 0; i < result->target_count; i++)
		if (result->targets[i].target->report && result->targets[i].verdict == VERDICT_NOT_REACHED)
			note("no run of the search got to the line of %s; the fix may have closed the way to it",
			     result->targets[i].target->id);
}

static json_t *find_crashes(const Arguments *arguments, GError **error)
{
	double started = clock_now();
	g_autoptr(Plan) plan = plan_to_run(arguments, error);
	g_autoptr(GArray) witnesses = plan ? witnesses_find(plan, arguments->operands + 1, error) : NULL;
	g_autoptr(json_t) crashes = json_array();

	if (!witnesses)
		return NULL;
	ARRAY_FOR_EACH(Witness, witness, witnesses)
		if (!replay_as_needed(plan, witness, crashes, error))
			return NULL;
	if (json_array_size(crashes))
		return g_steal_pointer(&crashes);
	note("%u input%s no longer crash%s; searching around the fix for %g s", witnesses->len,
	     witnesses->len == 1 ? "" : "s", witnesses->len == 1 ? "es" : "", plan->config->campaign.time);
	aim_search(plan->config, witnesses);

	g_autoptr(Result) result = run_campaign(plan, started, error);
	if (!result)
		return NULL;
	add_finds(crashes, result, plan->config->campaign.output);
	note_reach(result);
	return g_steal_pointer(&crashes);
}

static void print_crash(const json_t *crash)
{
	Frame place = frame_from_json(json_object_get(crash, "frame"));
	g_autofree char *text = g_strdup_printf(
		"not fixed: %s %s, with %s in %s at %s:%u", path_shorten(member_text(crash, "input"), NULL),
		g_str_equal(member_text(crash, "found_by"), "replay") ? "still crashes" : "gets around the fix",
		member_text(crash, "kind"), place.function ?: "?", path_shorten(place.file ?: "?", NULL), place.line);
	g_autofree char *safe = printable(text);

	puts(safe);
}

static int run(const Arguments *arguments, GError **error)
{
	g_autoptr(json_t) crashes = find_crashes(arguments, error);
	bool is_fixed = !json_array_size(crashes);

	if (!crashes)
		return arguments->bisect ? STATUS_SKIP : STATUS_ERROR;
	if (arguments->json)
		print_json(json_pack("{sb sO}", "fixed", is_fixed, "crashes", crashes));
	else if (is_fixed)
		puts("fixed: no input crashes, and the search found no way around the fix");
	for (size_t i = 0; !arguments->json && i < json_array_size(crashes); i++)
		print_crash(json_array_get(crashes, i));
	return is_fixed ? STATUS_OK : STATUS_NOT_FIXED;
}

const Command command_verify = {
	.name = "verify",
	.operands = "CONFIG [INPUT]",
	.summary = "Replay the inputs that crashed, and search for a way around the fix",
	.example = "sudo ebfuzz verify config.ini --set campaign.time=1m",
	.min_operands = 1,
	.max_operands = G_MAXUINT,
	.options = OPTION_JSON | OPTION_SET | OPTION_BISECT,
	.run = run,
};
