/* From resolved targets to a running program and a first corpus. */
#include "activity.h"
#include "fuzzer/campaign/variation/variation.h"
#include "fuzzer/exec/input_files.h"
#include "fuzzer/exec/uprobe/probed_program.h"
#include "fuzzer/mutator/dictionary.h"
#include "oss_fuzz_files.h"
#include "parts.h"
#include "techniques.h"

/* Seconds, for timeout = auto. After the seeds, a run gets at least the first and usually at most the second. */
#define SHORTEST_TIMEOUT 0.003
#define LONG_TIMEOUT 1.0

/* Bytes that any input may grow to at first: a multiple of the longest seed, within these limits. */
#define SHORTEST_USUAL_LENGTH 512
#define LONGEST_USUAL_LENGTH 8192
#define SEED_GROWTH 2

/* The share of the budget that is left for fuzzing, however long the analysers, the graph and the start took. */
#define LEAST_FUZZING_SHARE 0.5

/* Seconds for which a side campaign tries its parent's test cases before its first round. */
#define INHERITING_TIME 0.2

/* For a campaign with no seed that runs. */
static const Input fallback_seeds[] = {
	{ (const uint8_t *)"abcd 1234 efgh 5678\nijkl,90;mnop=(qrst)\n", 40 },
	{ (const uint8_t[256]){ 0 }, 256 },
	{ (const uint8_t *)"\n", 1 },
};

static bool read_dictionaries(Campaign *campaign, GError **error)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	g_autofree char *companion =
		companion_find(campaign->config, DICTIONARY_SUFFIX, campaign->config->campaign.dictionaries);

	if (companion && !dictionary_read(words, companion, error))
		return false;
	for (char **path = campaign->config->campaign.dictionaries; *path; path++)
		if (!dictionary_read(words, *path, error))
			return false;
	for (unsigned i = 0; i < words->len; i++)
		tokens_add(campaign->fuzzer->tokens, TOKENS_DICTIONARY, input_of(words->pdata[i]));
	return true;
}

static TargetSchedule *schedule_targets(const Campaign *campaign)
{
	const GPtrArray *targets = campaign->plan->targets;
	g_autofree ScheduledTarget *scheduled = g_new(ScheduledTarget, targets->len);

	/* To the schedule, a report is a target that it may not pause. */
	for (unsigned i = 0; i < targets->len; i++) {
		const Target *target = targets->pdata[i];

		scheduled[i] = (ScheduledTarget){ target->score,
						  target->report || !campaign->config->techniques.target_scheduling };
	}

	TargetSchedule *schedule = target_schedule_new(scheduled, targets->len, campaign->config->campaign.time,
						       campaign->config->campaign.interval);
	for (unsigned i = 0; i < targets->len; i++)
		if (!target_takes_work(targets->pdata[i]))
			target_schedule_retire(schedule, i);
	target_schedule_update(schedule, 0, 0, campaign->target_hits);
	return schedule;
}

static bool make_fuzzer(Campaign *campaign, GError **error)
{
	const Plan *plan = campaign->plan;
	TechniqueTable table;

	if (!techniques_choose(&table, plan->config, error) || !(campaign->launch = launch_new(plan, error)) ||
	    !probed_program_attach(campaign->launch, error))
		return false;

	g_autoptr(Executor) executor = executor_new(campaign->launch, error);
	Tracer *tracer = executor ? tracer_new(campaign->launch, plan->graph, plan->targets, error) : NULL;
	if (!tracer)
		return false;
	campaign->fuzzer = fuzzer_new(plan, &table, g_steal_pointer(&executor), tracer);
	campaign->fuzzer->rng.state =
		plan->config->campaign.random_seed * 0xd1342543de82ef95 + job_rank(campaign->job) * 0xaf251af3b0f025b5;
	campaign->executors = executors_new(plan, campaign->launch, campaign->fuzzer);
	return true;
}

static bool make_parts(Campaign *campaign, GError **error)
{
	const Plan *plan = campaign->plan;

	campaign->result = result_new(plan);
	campaign->result->base = plan->base ? plan->base->executable : NULL;
	campaign->display.history = history_new(plan->targets->len);
	campaign->display.listing = listing_new(plan->config->program.source);
	campaign->target_hits = g_new0(uint64_t, plan->targets->len);
	campaign->earlier_hits = g_new0(uint64_t, plan->targets->len);
	campaign->tried_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	campaign->schedule = schedule_targets(campaign);
	return make_fuzzer(campaign, error) && read_dictionaries(campaign, error);
}

static bool open_output(Campaign *campaign, GError **error)
{
	const Job *job = campaign->job;
	Result *result = campaign->result;
	double setup_seconds = campaign_time(campaign);

	campaign->folder = folder_open(
		(FolderOwner){ job->config, job->name, job->build_id, job->plan_id, job_leads(job) }, error);
	if (!campaign->folder || !campaign_resume(campaign, error))
		return false;
	result->seconds = campaign_time(campaign);
	result->setup_seconds += setup_seconds;
	if (folder_write_result(campaign->folder, result, false, error))
		campaign->triage = triage_new(campaign->launch, campaign->plan, campaign->fuzzer, result,
					      campaign->folder, campaign->started, error);
	return campaign->triage;
}

/* Targets that had no run must not pass for targets that could not be reached. */
static void leave_time_for_fuzzing(Campaign *campaign)
{
	double budget = campaign->config->campaign.time, now = campaign_time(campaign);
	double delay = now + LEAST_FUZZING_SHARE * budget - campaign->deadline;

	if (delay >= 1 && job_leads(campaign->job))
		note("setting up took %.0f s, so the campaign will end after %.0f s and not %.0f s",
		     now - (campaign->deadline - budget), budget + delay, budget);
	campaign->deadline += MAX(delay, 0);
}

/* That is an error, unless the seeds have given a verdict. */
static bool end_without_corpus(Campaign *campaign, GError **error)
{
	const char *program = campaign->launch->argv[0];

	if (result_status(campaign->result, true)) {
		note("%s crashes on every seed, so the campaign ends here; fix that crash, or add a valid input to "
		     "[campaign] seeds",
		     program);
		campaign->deadline = 0;
		return true;
	}
	if (!campaign->fuzzer->runner->counts.crashes)
		return fail(error, "%s runs out of time or memory on every seed; raise [program] timeout or memory",
			    program);

	g_autoptr(GString) output = executor_output(campaign->fuzzer->runner->executor);
	g_autoptr(Report) report = report_from_output(output->str, output->len);
	return fail(error,
		    "%s crashes on every seed, and not as a target says (%s); add a valid input to [campaign] seeds",
		    program, report && report->headline ? report->headline : "it printed no report");
}

static Input fallback_seed(const Campaign *campaign, size_t index)
{
	return (Input){ fallback_seeds[index].bytes, MIN(fallback_seeds[index].length, campaign->fuzzer->max_length) };
}

/* A service is sent no file that the user did not ask for. The other jobs get the seeds from the leader. */
static bool wants_samples(const Campaign *campaign, const GPtrArray *paths)
{
	const Config *config = campaign->config;
	bool is_default = !*config->campaign.seeds && !paths->len && !config_has_service(config);

	return (is_default || g_strv_contains((const char *const *)config->campaign.seeds, SEEDS_AUTO)) &&
	       job_leads(campaign->job) && !folder_earlier_inputs(campaign->folder)->len && !campaign_is_over(campaign);
}

static bool run_seeds(Campaign *campaign, const GPtrArray *paths, GError **error)
{
	const Corpus *corpus = campaign->fuzzer->corpus;

	if (!campaign_take_in(campaign, paths, error) ||
	    !campaign_inherit(campaign, clock_now() + INHERITING_TIME, error))
		return false;
	if (wants_samples(campaign, paths) && !campaign_find_seeds(campaign, error))
		return false;
	if (!corpus->sound_count && paths->len && !campaign_is_over(campaign))
		note("every seed crashes or hangs, so ebfuzz starts from inputs of its own");
	for (size_t i = corpus->sound_count ? G_N_ELEMENTS(fallback_seeds) : 0; i < G_N_ELEMENTS(fallback_seeds); i++)
		if (!campaign_is_over(campaign) &&
		    !campaign_run_seed(campaign, fallback_seed(campaign, i), NULL, error))
			return false;
	if (campaign_is_over(campaign))
		return true;
	if (!corpus->sound_count)
		return end_without_corpus(campaign, error);
	if (campaign->fuzzer->instrumentation.counts_edges && !campaign->fuzzer->edge_count)
		note("no seed runs any code on the way to the targets; check [program] command");
	return true;
}

bool campaign_set_up(Campaign *campaign, GError **error)
{
	const Config *config = campaign->config;
	g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func(g_free);

	const char *first_path = NULL;
	for (char **path = config->campaign.seeds; *path; path++) {
		if (!g_path_is_absolute(*path))
			continue;
		first_path = first_path ?: *path;
		if (!seeds_list(seeds, *path, error))
			return false;
	}

	char *archive = companion_find(config, SEED_ARCHIVE_SUFFIX, config->campaign.seeds);
	if (archive)
		g_ptr_array_add(seeds, archive);
	if (first_path && !seeds->len)
		note("there is no file in %s, so ebfuzz starts from inputs of its own", first_path);
	activity_show("planning, and starting the program");
	if (!make_parts(campaign, error) || !campaign_follow_targets(campaign, error))
		return false;

	Runner *runner = campaign->fuzzer->runner;
	campaign->fuzzer->usual_timeout = campaign->fuzzer->long_timeout = config->program.timeout ?: SEED_TIMEOUT;
	fuzzer_set_timeout(campaign->fuzzer, config->program.timeout ?: LONG_TIMEOUT);
	if (!executor_check_input_is_read(runner->executor, fallback_seeds[0], &runner->options, error) ||
	    !open_output(campaign, error))
		return false;
	leave_time_for_fuzzing(campaign);
	/* A few seeds are run before the first calibration, and many after it. */
	campaign->throttles[TASK_CALIBRATE].due = clock_now() + 0.1;
	if (!run_seeds(campaign, seeds, error))
		return false;

	if (!config->program.timeout) {
		double longest = MAX(2 * campaign->fuzzer->corpus->highest_cost, config->program.longest_run);

		campaign->fuzzer->usual_timeout = SHORTEST_TIMEOUT;
		campaign->fuzzer->long_timeout = MAX(LONG_TIMEOUT, longest);
	}
	campaign->fuzzer->usual_length =
		CLAMP(SEED_GROWTH * campaign->fuzzer->corpus->longest, SHORTEST_USUAL_LENGTH, LONGEST_USUAL_LENGTH);
	campaign_resume_corpus(campaign);
	campaign_hasten(campaign, TASK_CALIBRATE);
	return true;
}

void campaign_clear(Campaign *campaign)
{
	g_clear_pointer(&campaign->variations, variations_free);
	g_clear_pointer(&campaign->retrials, retrials_free);
	g_clear_pointer(&campaign->screening, screening_free);
	g_clear_pointer(&campaign->triage, triage_free);
	g_clear_pointer(&campaign->fuzzer, fuzzer_free);
	g_clear_pointer(&campaign->executors, executors_free);
	g_clear_pointer(&campaign->folder, folder_free);
	g_clear_pointer(&campaign->launch, launch_free);
	g_clear_pointer(&campaign->result, result_free);
	g_clear_pointer(&campaign->display.history, history_free);
	g_clear_pointer(&campaign->display.listing, listing_free);
	g_clear_pointer(&campaign->schedule, target_schedule_free);
	g_clear_pointer(&campaign->tried_files, g_hash_table_unref);
	g_free(campaign->target_hits);
	g_free(campaign->earlier_hits);
	json_decref(campaign->state);
}
