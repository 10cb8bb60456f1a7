#include "verify.h"

#include "builds.h"
#include "fuzzer/exec/forkserver/watchdog.h"
#include "fuzzer/exec/uprobe/probed_program.h"
#include "soundness.h"

#include <poll.h>
#include <signal.h>

/* Processor seconds, on top of the configured timeout. A replay also starts the program, and has slower options. */
#define REPLAY_TIMEOUT 10.0

/* Processor seconds after which a run is taken to hang. One replay gets the first, or a longer configured timeout. */
#define HANG_TIME 5.0
#define GLIMPSE_TIME 0.2

/* Milliseconds for the runtime to take its samples. */
#define SAMPLING_TIME 200

struct Verifier {
	const Launch *launch;
	const GPtrArray *targets;
	Symbolizer *symbolizer;
	Builds *builds;	      /* NULL for a service that ebfuzz did not start, which keeps its code */
	Soundness *soundness; /* or NULL */
};

Verifier *verifier_new(const Launch *launch, const GPtrArray *targets, GError **error)
{
	g_autoptr(Verifier) verifier = g_new(Verifier, 1);

	*verifier = (Verifier){ launch, targets, symbolizer_new(), NULL, NULL };
	if ((!config_has_service(launch->config) || *launch->config->service.start) &&
	    !(verifier->builds = builds_new(launch->program->modules, error)))
		return NULL;
	for (unsigned i = 0; i < launch->program->modules->len; i++)
		if (!symbolizer_add_file(verifier->symbolizer, launch->program->modules->pdata[i], error))
			return NULL;
	return g_steal_pointer(&verifier);
}

void verifier_free(Verifier *verifier)
{
	symbolizer_free(verifier->symbolizer);
	g_clear_pointer(&verifier->builds, builds_free);
	g_clear_pointer(&verifier->soundness, soundness_free);
	g_free(verifier);
}

void verifier_use_tracer(Verifier *verifier, const Graph *graph, Tracer *tracer)
{
	if (!verifier->launch->config->program.uses_probes)
		verifier->soundness = soundness_new(verifier->launch, graph, tracer);
}

void verification_free(Verification *verification)
{
	g_free(verification->matches);
	g_clear_pointer(&verification->reports, g_ptr_array_unref);
	if (verification->output)
		g_string_free(verification->output, TRUE);
	g_free(verification);
}

/* In processor seconds. `is_brief` matters only where a hang is hunted. */
static double replay_timeout(const Launch *launch, bool is_brief)
{
	const Config *config = launch->config;

	if (launch_hunts(launch, FAULT_HANG))
		return is_brief ? GLIMPSE_TIME : MAX(config->program.timeout + config->program.longest_run, HANG_TIME);
	return config->program.timeout + config->program.longest_run + REPLAY_TIMEOUT;
}

static GString *replay_command(const Launch *launch, Input input, bool is_brief, GError **error)
{
	g_autoptr(Sandbox) sandbox = sandbox_new(launch, error);
	double timeout = replay_timeout(launch, is_brief);
	Watchdog watchdog;

	if (!sandbox || !sandbox_write_input(sandbox, input, error) || !sandbox_prepare(sandbox, NULL, error))
		return NULL;
	watchdog_start(&watchdog, sandbox, launch->resident_limit);

	bool started = sandbox_release(sandbox, error);
	struct pollfd end = { sandbox_pidfd(sandbox), POLLIN, 0 };
	while (started && poll(&end, 1, watchdog_interval(timeout)) <= 0 && !watchdog_look(&watchdog, 0, timeout))
		continue;
	watchdog_stop(&watchdog);
	if (started && !end.revents && launch_hunts(launch, FAULT_HANG) &&
	    sandbox_usage(sandbox).resident <= launch->resident_limit) {
		sandbox_signal_all(sandbox, SIGPROF);
		poll(&end, 1, SAMPLING_TIME);
	}
	return started ? sandbox_output(sandbox) : NULL;
}

/* Returns what the program wrote to standard error. */
static GString *replay(const Launch *launch, Input input, bool is_brief, GError **error)
{
	if (launch->probed && !probe_set_arm(launch->probed->probes, ARMED_NONE, error))
		return NULL;
	if (config_has_service(launch->config))
		return service_replay(launch->probed->service, input, error);
	return replay_command(launch, input, is_brief, error);
}

static bool is_same_build(Verifier *verifier, GError **error)
{
	return !verifier->builds || builds_check(verifier->builds, error);
}

/* Another build's crash, or its lack, says nothing about this one. That also explains a replay that cannot start. */
static GString *replay_this_build(Verifier *verifier, Input input, bool is_brief, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(GString) output = replay(verifier->launch, input, is_brief, &failure);

	if (!is_same_build(verifier, error))
		return NULL;
	if (!output)
		g_propagate_error(error, g_steal_pointer(&failure));
	return g_steal_pointer(&output);
}

GPtrArray *verifier_read(Verifier *verifier, const GString *output)
{
	GPtrArray *reports = reports_from_output(output->str, output->len);

	/* The symboliser maps the files, and one that was written over may be shorter now. */
	if (!is_same_build(verifier, NULL))
		return reports;
	for (unsigned i = 0; i < reports->len; i++)
		report_symbolize(reports->pdata[i], verifier->symbolizer);
	return reports;
}

char *verifier_symbolize(Verifier *verifier, const GString *output)
{
	return output_symbolize(output->str, output->len, verifier->symbolizer);
}

static Match best_match(const Target *target, const GPtrArray *reports)
{
	Match best = MATCH_NONE;

	for (unsigned i = 0; i < reports->len && target->standing != TARGET_NOT_BUILT; i++) {
		Match match = target_match(target, reports->pdata[i]);

		best = MAX(best, match);
	}
	return best;
}

bool verifier_suspects(const Verifier *verifier, const GPtrArray *reports, const bool *wanted)
{
	for (unsigned i = 0; i < verifier->targets->len; i++)
		if (wanted[i] && best_match(verifier->targets->pdata[i], reports) != MATCH_NONE)
			return true;
	return false;
}

/* Takes `output`. Returns whether it matches a wanted target. */
static bool add_replay(Verification *verification, Verifier *verifier, Input input, GString *output, const bool *wanted)
{
	g_autoptr(GString) owned = output;
	g_autoptr(GPtrArray) reports = verifier_read(verifier, output);
	bool matched = false, is_wanted = false;

	for (unsigned i = 0; i < verifier->targets->len; i++) {
		const Target *target = verifier->targets->pdata[i];
		Match match = best_match(target, reports);

		if (match == MATCH_FULL && verifier->soundness &&
		    !match_is_sound(verifier->soundness, input, target, target_first_match(target, reports)))
			continue;
		verification->matches[i] += match == MATCH_FULL;
		matched |= match == MATCH_FULL;
		is_wanted |= match == MATCH_FULL && wanted[i];
		if (match == MATCH_NEAR && !verification->near)
			verification->near = verifier->targets->pdata[i];
	}
	if (!verification->reports || (matched && !verification->matched)) {
		g_autoptr(GString) replaced_output = verification->output;
		g_autoptr(GPtrArray) replaced_reports = verification->reports;

		verification->output = g_steal_pointer(&owned);
		verification->reports = g_steal_pointer(&reports);
	}
	verification->matched |= matched;
	return is_wanted;
}

static bool is_hang(const GPtrArray *reports)
{
	return reports->len && ((const Report *)reports->pdata[reports->len - 1])->kind == FAULT_HANG;
}

Verification *verify(Verifier *verifier, Input input, const bool *wanted, bool insist, GError **error)
{
	g_autoptr(Verification) verification = g_new0(Verification, 1);

	verification->matches = g_new0(unsigned, verifier->targets->len);
	for (unsigned i = 0; i < REPLAYS && (i == 0 || insist); i++) {
		/* That a run goes on for long need be seen only once. */
		bool has_hung = verification->matched && is_hang(verification->reports);
		GString *output = replay_this_build(verifier, input, has_hung, error);

		if (!output)
			return NULL;
		insist |= add_replay(verification, verifier, input, output, wanted);
	}
	return g_steal_pointer(&verification);
}

Verification *verify_as_seen(Verifier *verifier, const GString *output, const bool *wanted)
{
	Verification *verification = g_new0(Verification, 1);

	verification->matches = g_new0(unsigned, verifier->targets->len);
	verification->is_unverified = true;
	add_replay(verification, verifier, (Input){ 0 }, g_string_new(output->str), wanted);
	return verification;
}

Verification *verify_briefly(Verifier *verifier, Input input, const bool *wanted)
{
	GString *output = replay_this_build(verifier, input, true, NULL);
	Verification *verification = g_new0(Verification, 1);

	verification->matches = g_new0(unsigned, verifier->targets->len);
	verification->is_wanted = add_replay(verification, verifier, input, output ?: g_string_new(NULL), wanted);
	return verification;
}

GPtrArray *verifier_replay(Verifier *verifier, Input input, bool has_other_layout, GError **error)
{
	Launch launch = *verifier->launch;

	launch.has_other_layout = has_other_layout;

	g_autoptr(GString) output = replay(&launch, input, false, error);
	return output ? verifier_read(verifier, output) : NULL;
}

bool verifier_holds_elsewhere(Verifier *verifier, Input input, const Target *target)
{
	if (config_has_service(verifier->launch->config))
		return true;

	g_autoptr(GPtrArray) reports = verifier_replay(verifier, input, true, NULL);
	return reports && best_match(target, reports) != MATCH_NONE;
}
