/* Tells new kinds of crash from known ones, and has each new one replayed and recorded. */
#include "fuzzer/exec/uprobe/probed_program.h"
#include "minimise.h"
#include "parts.h"

/* Seconds for finding the earlier requests that a crash of a service needs. */
#define SIFTING_TIME 20.0

/* Crashes that a signature cannot settle are replayed again and again, in at most this share of the time. */
#define RETRYING_SHARE 0.1

typedef struct {
	OtherCrash *group;  /* or NULL */
	bool is_settled;    /* no other crash with this signature will match a target that is still wanted */
	uint64_t overshoot; /* the least that has been examined for its own sake */
} Known;

Triage *triage_new(const Launch *launch, const Plan *plan, Fuzzer *fuzzer, Result *result, Folder *folder,
		   double started, GError **error)
{
	g_autoptr(Verifier) verifier = verifier_new(launch, plan->targets, error);
	Gate *gate = verifier && plan->base ? gate_new(launch, plan, verifier, error) : NULL;

	if (!verifier || (plan->base && !gate))
		return NULL;
	verifier_use_tracer(verifier, plan->graph, fuzzer->tracer);

	Triage *triage = g_new(Triage, 1);
	*triage = (Triage){ .launch = launch,
			    .verifier = g_steal_pointer(&verifier),
			    .fuzzer = fuzzer,
			    .result = result,
			    .folder = folder,
			    .wanted = g_new(bool, plan->targets->len),
			    .known = g_hash_table_new_full(NULL, NULL, NULL, g_free),
			    .started = started,
			    .gate = gate };
	return triage;
}

void triage_free(Triage *triage)
{
	g_clear_pointer(&triage->gate, gate_free);
	verifier_free(triage->verifier);
	g_hash_table_unref(triage->known);
	g_free(triage->wanted);
	g_free(triage);
}

Verifier *triage_verifier(const Triage *triage)
{
	return triage->verifier;
}

const char *triage_shelve(Triage *triage, Input input, FaultKind kind, GError **error)
{
	g_autofree char *details =
		g_strdup_printf("sig:%s,time:%.0f", fault_kind_name(kind), triage_time(triage) * 1000);

	return folder_shelve(triage->folder, SHELF_CRASHES, input, details, error);
}

static bool record_other(Goal goal, Known *known, Input input, const GPtrArray *reports, const Target *near,
			 GError **error)
{
	Triage *triage = goal.triage;

	known->group = result_note_other_crash(triage->result, reports, near);
	if (known->group->input)
		return true;

	/* Each try could end a service again. */
	bool is_cut = near && !config_has_service(triage->launch->config);
	g_autoptr(GBytes) shorter = is_cut ? refine_crash(input, goal) : NULL;
	known->group->input =
		g_strdup(triage_shelve(triage, shorter ? input_of(shorter) : input, known->group->kind, error));
	return known->group->input;
}

static bool record_refined(Triage *triage, Input input, Goal goal, GError **error)
{
	g_autoptr(GBytes) refined = refine_reproducer(input, goal);

	if (input_equal(input_of(refined), input))
		return true;

	g_autoptr(Verification) verification = verify(triage->verifier, input_of(refined), goal.open, true, error);
	return verification && reproducers_record(triage, input_of(refined), verification, goal.open, error);
}

/* A second bug in a block that has its reproducer. */
static bool record_further(Triage *triage, Input input, size_t index, GError **error)
{
	TargetResult *result = &triage->result->targets[index];
	g_autoptr(Verification) verification = verify(triage->verifier, input, triage->wanted, true, error);

	if (!verification || verification->matches[index] < REPLAYS)
		return verification;

	OtherCrash *group = result_note_other_crash(triage->result, verification->reports, result->target);
	const char *name = triage_shelve(triage, input, group->kind, error);
	if (name)
		result_note_further(triage->result, result, group, name,
				    result_further_keys(triage->result, result, verification->reports),
				    triage->launch->needs);
	return name;
}

static bool confirms_more(const Triage *triage, const Verification *verification, size_t index)
{
	g_autoptr(json_t) keys =
		verification->matches[index]
			? result_further_keys(triage->result, &triage->result->targets[index], verification->reports)
			: NULL;

	return json_array_size(keys);
}

static bool record_triggered(Goal goal, Input input, const Verification *verification, GError **error)
{
	Triage *triage = goal.triage;
	g_autofree bool *open = g_new(bool, triage->result->target_count);
	bool improves = reproducers_find_open(triage, input, verification, open);

	for (size_t i = 0; i < triage->result->target_count; i++) {
		if (!confirms_more(triage, verification, i))
			continue;
		open[i] = false;
		if (!record_further(triage, input, i, error))
			return false;
	}
	if (!improves)
		return true;
	goal.open = open;
	if (!triage_shelve(triage, input, goal.signature.kind, error) ||
	    !reproducers_record(triage, input, verification, open, error))
		return false;
	return verification->is_unverified || record_refined(triage, input, goal, error);
}

static bool crashes_alike(Input input, void *context)
{
	const Goal *goal = context;
	g_autoptr(Verification) verification = verify(goal->triage->verifier, input, goal->open, false, NULL);

	return verification && signature_of(verification->output).hash == goal->signature.hash;
}

/* What brings the crash about in a fresh process: the input alone, or with the earlier requests that matter. */
static GBytes *find_cause(Triage *triage, const Find *crash, Signature signature)
{
	g_autofree bool *none = g_new0(bool, triage->result->target_count);
	Goal goal = { triage, signature, NULL, none };

	if (!crash->transcript || crashes_alike(input_of(crash->input), &goal))
		return g_bytes_ref(crash->input);
	/* With no service left to tell which of them mattered, all are kept beside the input. */
	if (probed_service_is_gone(triage->launch->probed))
		triage_shelve(triage, input_of(crash->transcript), signature.kind, NULL);
	if (!crashes_alike(input_of(crash->transcript), &goal))
		return g_bytes_ref(crash->input);
	return minimise_connections(input_of(crash->transcript), crashes_alike, &goal, clock_now() + SIFTING_TIME);
}

void triage_update_wanted(Triage *triage)
{
	double now = triage_time(triage);

	for (size_t i = 0; i < triage->result->target_count; i++) {
		const TargetResult *result = &triage->result->targets[i];

		triage->wanted[i] = result->verdict != VERDICT_REPRODUCED || !result_is_settled(result, now);
	}
}

/* A new crash gets a group and an input of its own, whether or not it matches a target. */
static bool ask_gate(Goal goal, Known *known, Input input, const Verification *verification, GError **error)
{
	Triage *triage = goal.triage;
	g_autoptr(GError) failure = NULL;

	if (known->group && known->group->is_new)
		return true;
	if (!verification->reports->len || !gate_is_new(triage->gate, input, &failure)) {
		/* The base may stand up to another input that crashes in the same place. */
		known->is_settled = false;
		return !failure || fail(error, "%s", failure->message);
	}

	g_autoptr(GBytes) shorter = refine_crash(input, goal);
	known->group = known->group ?: result_note_other_crash(triage->result, verification->reports, NULL);

	const char *name =
		triage_shelve(triage, gate_is_new(triage->gate, input_of(shorter), NULL) ? input_of(shorter) : input,
			      known->group->kind, error);
	if (!name)
		return false;
	known->group->is_new = true;
	g_free(known->group->input);
	known->group->input = g_strdup(name);
	return folder_write_result(triage->folder, triage->result, false, error);
}

static bool examine(Goal goal, Known *known, const Find *crash, GError **error)
{
	Triage *triage = goal.triage;
	Signature signature = goal.signature;
	g_autoptr(GBytes) cause = find_cause(triage, crash, signature);
	Input input = input_of(cause);
	g_autoptr(GPtrArray) as_fuzzed = verifier_read(triage->verifier, crash->output);
	bool is_suspect = verifier_suspects(triage->verifier, as_fuzzed, triage->wanted);
	g_autoptr(Verification) verification = verify(triage->verifier, input, triage->wanted, false, error);

	/* A fault that comes and goes deserves all its chances. */
	if (verification && is_suspect && !verification->reports->len) {
		verification_free(verification);
		verification = verify(triage->verifier, input, triage->wanted, true, error);
	}
	if (!verification) {
		triage_shelve(triage, input, signature.kind, NULL);
		return false;
	}
	if (probed_service_is_gone(triage->launch->probed) && !verification->matched) {
		verification_free(verification);
		verification = verify_as_seen(triage->verifier, crash->output, triage->wanted);
	}

	const GPtrArray *reports = verification->reports->len ? verification->reports : as_fuzzed;
	bool recorded = verification->matched ? record_triggered(goal, input, verification, error)
					      : record_other(goal, known, input, reports, verification->near, error);
	triage_update_wanted(triage);
	/* With no report to go by, one signature stands for every crash. */
	known->is_settled = as_fuzzed->len && !verifier_suspects(triage->verifier, as_fuzzed, triage->wanted);
	return recorded && (!triage->gate || ask_gate(goal, known, input, verification, error));
}

/* Whether the overflow is at most half as far from its object as any with its signature before. */
static bool comes_nearer(Known *known, const Find *crash)
{
	g_autoptr(Report) report = report_from_output(crash->output->str, crash->output->len);
	uint64_t overshoot = report ? report_overshoot(report) : 0;

	if (known->overshoot <= SURE_OVERSHOOT || overshoot > MAX(known->overshoot / 2, SURE_OVERSHOOT))
		return false;
	known->overshoot = overshoot;
	return true;
}

bool triage_crash(Triage *triage, const Find *crash, const Testcase *parent, GError **error)
{
	Signature signature = signature_of(crash->output);
	Goal goal = { triage, signature, parent, NULL };
	Known *known = g_hash_table_lookup(triage->known, GSIZE_TO_POINTER(signature.hash));
	double start = clock_now();

	triage_update_wanted(triage);
	if (!known) {
		known = g_new0(Known, 1);
		known->overshoot = UINT64_MAX;
		g_hash_table_insert(triage->known, GSIZE_TO_POINTER(signature.hash), known);
		return examine(goal, known, crash, error);
	}
	if (known->is_settled ||
	    (!comes_nearer(known, crash) && triage->retrying_time > RETRYING_SHARE * triage_time(triage))) {
		if (known->group)
			known->group->count++;
		return true;
	}

	bool examined = examine(goal, known, crash, error);
	triage->retrying_time += clock_now() - start;
	return examined;
}

bool triage_retrial(Triage *triage, const Launch *launch, Verifier *verifier, Input input, size_t target,
		    GError **error)
{
	g_autofree bool *open = g_new0(bool, triage->result->target_count);
	Triage other = *triage;

	other.launch = launch;
	other.verifier = verifier;
	open[target] = true;

	g_autoptr(Verification) glimpse = verify_briefly(verifier, input, open);
	if (verdict_is_triggered(triage->result->targets[target].verdict))
		return !confirms_more(triage, glimpse, target) || record_further(&other, input, target, error);
	if (!glimpse->is_wanted)
		return true;

	g_autoptr(GBytes) shorter = refine_by_replays(input, (Goal){ .triage = &other, .open = open });
	g_autoptr(Verification) verification = verify(verifier, input_of(shorter), open, true, error);
	return verification && reproducers_record(&other, input_of(shorter), verification, open, error);
}
