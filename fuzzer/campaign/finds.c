/* What becomes of the runs that stood out. */
#include "arrays.h"
#include "parts.h"

/* Hangs that are kept as examples. */
#define MAX_SAVED_HANGS 64

/* Seconds of the fuzzing binary's time for which a confirmed hang is traced, at least. */
#define SHORTEST_HANG_TRACE 0.03

/* Where some finds are from. */
typedef struct {
	Descent descent;
	const char *origin; /* for their names, if they have no parent */
} Source;

static TargetResult *result_of(const Campaign *campaign, const Target *target)
{
	unsigned index = 0;

	g_ptr_array_find(campaign->plan->targets, target, &index);
	return &campaign->result->targets[index];
}

static void note_progress(Campaign *campaign, const Trace *trace)
{
	const Tracking *tracking = campaign->executors->tracking;
	g_autoptr(GArray) path = NULL;

	for (unsigned i = 0; i < tracking->target_count; i++) {
		TargetResult *result = result_of(campaign, tracking->targets[i].target);
		bool is_nearer = trace->progress[i].closeness > result->best.closeness;

		if (is_nearer)
			campaign->last_progress = campaign_time(campaign);
		if (!path && (is_nearer || !result->best_path))
			path = g_array_append_vals(numbers_new(), trace->path.nodes, trace->path.count);
		/* Whoever watches result.json learns at once that a report's stack has been reached. */
		if (result->target->report && trace->progress[i].score == 1 && result->best_state_score < 1)
			campaign_hasten(campaign, TASK_SAVE);
		result_note_progress(result, trace->progress[i], path);
	}
}

static unsigned count_wanted_sites(const Executors *executors, Path path)
{
	unsigned count = 0;

	for (unsigned i = 0; i < executors->wanted->len; i++)
		count += path_holds_any(path, target_sites(executors->wanted->pdata[i]));
	return count;
}

/* Whether a run that was traced to its end got to a target after a dead end. That may take the trace's place. */
static bool passed_dead_end(const Campaign *campaign, const Find *find, const Trace *trace)
{
	const Executors *executors = campaign->executors;

	if (trace->dead_end == GRAPH_NONE)
		return false;
	if (!executors->tracking->shares_dead_ends) {
		bool has_arrived = false;

		for (unsigned i = 0; i < executors->tracking->target_count; i++)
			has_arrived |= trace->progress[i].has_last_state;
		return has_arrived;
	}
	/* Where the sites have no probes, only a second run can tell those before the dead end from those after it. */
	if (find->outcome == RUN_LOST || !executors->fuzzing_tracking->dead_end_count)
		return false;

	unsigned sites = count_wanted_sites(executors, trace->path);
	const Trace *ended = tracer_run(campaign->fuzzer->tracer, input_of(find->input), TRACE_TO_DEAD_END,
					&campaign->fuzzer->runner->error);
	return ended && ended->outcome == RUN_LOST && count_wanted_sites(executors, ended->path) < sites;
}

static bool audit_dead_end(Campaign *campaign, const Find *find, const Trace *trace, GError **error)
{
	NodeId dead_end = trace->dead_end;

	if (!passed_dead_end(campaign, find, trace))
		return true;

	Frame place = node_frame(campaign->plan->graph, dead_end);
	note("a run got to a target after the dead end at %s:%u, which is now switched off", place.file ?: "?",
	     place.line);
	campaign_hasten(campaign, TASK_CALIBRATE);
	if (!executors_disarm(campaign->executors, dead_end, error))
		return false;
	fuzzer_set_direction(campaign->fuzzer, target_schedule_active(campaign->schedule),
			     campaign->executors->tracking);
	return true;
}

static bool shelve(Campaign *campaign, Source source, Shelf shelf, GBytes *input, unsigned *id, GError **error)
{
	const Testcase *parent = source.descent.parent;
	double milliseconds = campaign_time(campaign) * 1000;
	g_autofree char *details = parent ? g_strdup_printf("src:%06u,time:%.0f,execs:%" G_GUINT64_FORMAT, parent->id,
							    milliseconds, campaign->fuzzer->runner->counts.runs)
					  : g_strdup(source.origin);
	const char *name = folder_shelve(campaign->folder, shelf, input_of(input), details, error);

	if (name && id)
		*id = g_ascii_strtoull(strchr(name, ':') + 1, NULL, 10);
	return name;
}

static bool admit(Campaign *campaign, Source source, const Find *find, GError **error)
{
	unsigned id = 0;

	if (!shelve(campaign, source, SHELF_QUEUE, find->input, &id, error))
		return false;

	const Trace *trace = tracer_run(campaign->fuzzer->tracer, input_of(find->input), TRACE_PATH, error);
	if (!trace)
		return false;
	note_progress(campaign, trace);
	campaign->last_find = campaign_time(campaign);
	if (fuzzer_admit(campaign->fuzzer, find, trace, id, source.descent))
		campaign->last_progress = campaign->last_find;
	/* The two binaries lay out their memory differently, and a fault may show in only one. */
	if (trace->outcome == RUN_CRASHED && !campaign->config->program.uses_probes)
		runner_keep_crash(campaign->fuzzer->runner, input_of(find->input),
				  executor_output(tracer_executor(campaign->fuzzer->tracer)));
	return audit_dead_end(campaign, find, trace, error);
}

/* A crash that has come further than any other input is the best start there is. It stays out of the queue folder. */
static bool take_shallow_crash(Campaign *campaign, Source source, const Find *find, GError **error)
{
	const Config *config = campaign->config;
	unsigned id = 0;

	if (!find->is_news || !config->techniques.shallow_crashes || config_has_service(config))
		return true;

	const Trace *trace = tracer_run(campaign->fuzzer->tracer, input_of(find->input), TRACE_PATH, error);
	if (!trace || trace->outcome != RUN_CRASHED || !fuzzer_is_ahead(campaign->fuzzer, trace))
		return trace;
	if (!shelve(campaign, source, SHELF_CRASHES, find->input, &id, error))
		return false;
	note_progress(campaign, trace);
	fuzzer_admit(campaign->fuzzer, find, trace, id, source.descent);
	return true;
}

/* For the score of the run that got there. */
static bool follow_reproducer(Campaign *campaign, const Find *find, GError **error)
{
	const Trace *trace = tracer_run(campaign->fuzzer->tracer, input_of(find->input), TRACE_PATH, error);

	if (!trace)
		return false;
	campaign_hasten(campaign, TASK_SCHEDULE_TARGETS);
	note_progress(campaign, trace);
	return audit_dead_end(campaign, find, trace, error);
}

static bool judge_crash(Campaign *campaign, Source source, const Find *find, GError **error)
{
	size_t triggered = result_count_triggered(campaign->result);

	if (!triage_crash(campaign->triage, find, source.descent.parent, error))
		return false;
	if (result_count_triggered(campaign->result) == triggered)
		return take_shallow_crash(campaign, source, find, error);
	return follow_reproducer(campaign, find, error);
}

/* A crash is run again to be cut and traced. A stage's timeout is so tight that it could end such a run by chance. */
static bool take_crash(Campaign *campaign, Source source, const Find *find, GError **error)
{
	Fuzzer *fuzzer = campaign->fuzzer;
	double timeout = fuzzer->runner->options.timeout;

	fuzzer_set_timeout(fuzzer, MAX(timeout, fuzzer->long_timeout));

	bool judged = judge_crash(campaign, source, find, error);
	fuzzer_set_timeout(fuzzer, timeout);
	return judged;
}

static bool take_hang(Campaign *campaign, Source source, const Find *find, GError **error)
{
	size_t triggered = result_count_triggered(campaign->result);

	if (folder_count(campaign->folder, SHELF_HANGS) < MAX_SAVED_HANGS &&
	    !shelve(campaign, source, SHELF_HANGS, find->input, NULL, error))
		return false;
	if (!triage_hang(campaign->triage, input_of(find->input), error))
		return false;
	if (result_count_triggered(campaign->result) == triggered)
		return true;

	/* The run would never end, and has its score as soon as it is in the loop. */
	Fuzzer *fuzzer = campaign->fuzzer;
	double timeout = fuzzer->runner->options.timeout;
	fuzzer_set_timeout(fuzzer, MIN(timeout, MAX(SHORTEST_HANG_TRACE, fuzzer->corpus->highest_cost)));

	bool followed = follow_reproducer(campaign, find, error);
	fuzzer_set_timeout(fuzzer, timeout);
	return followed;
}

static bool take(Campaign *campaign, Source source, const Find *find, GError **error)
{
	switch (find->outcome) {
	case RUN_CRASHED:
		return take_crash(campaign, source, find, error);
	case RUN_KILLED:
		return take_hang(campaign, source, find, error);
	default:
		return admit(campaign, source, find, error);
	}
}

static bool take_all(Campaign *campaign, Source source, GError **error)
{
	Runner *runner = campaign->fuzzer->runner;

	while (!runner->error && !g_queue_is_empty(&runner->finds)) {
		g_autoptr(Find) find = g_queue_pop_head(&runner->finds);

		if (!take(campaign, source, find, error))
			return false;
	}
	if (!runner->error)
		return true;
	g_propagate_error(error, g_error_copy(runner->error));
	return false;
}

bool campaign_take_finds(Campaign *campaign, const Testcase *parent, GError **error)
{
	return take_all(campaign, (Source){ .descent.parent = parent }, error);
}

bool campaign_take_foreign_finds(Campaign *campaign, const char *origin, bool is_seed, GError **error)
{
	return take_all(campaign, (Source){ .descent.is_seed = is_seed, .origin = origin }, error);
}
