#include "fuzzer.h"

#include "coverage.h"
#include "fuzzer/exec/clock.h"
#include "fuzzer/mutator/mutate.h"

/* The tracing binary is this much slower than the fuzzing binary, at most. */
#define TRACING_SLOWDOWN 5

/* NULL if the technique is switched off. */
static const TechniqueOps *common_of(const Fuzzer *fuzzer, TechniqueId id)
{
	const TechniqueTable *table = &fuzzer->table;

	/* Each kind starts with its common part. */
	if (id < STAGE_COUNT)
		return (const TechniqueOps *)table->stages[id];
	if (id < FIRST_SCHEDULER)
		return (const TechniqueOps *)table->feedbacks[id - FIRST_FEEDBACK];
	return (const TechniqueOps *)table->schedulers[id - FIRST_SCHEDULER];
}

/* Returns whether it is a new hang. One that was killed sooner may only be slow, and is offered to the stages. */
static bool judge_timeout(Fuzzer *fuzzer, const Execution *execution)
{
	if (!coverage_merge(fuzzer->seen_when_killed, execution->maps, fuzzer->runner->counter_count))
		return false;
	if (fuzzer->runner->options.timeout >= fuzzer->long_timeout)
		return true;
	for (unsigned i = 0; i < STAGE_COUNT; i++)
		if (fuzzer->table.stages[i] && fuzzer->table.stages[i]->on_timeout)
			fuzzer->table.stages[i]->on_timeout(fuzzer->selves[i], fuzzer, execution);
	return false;
}

static bool judge(void *context, Execution *execution)
{
	Fuzzer *fuzzer = context;
	bool is_wanted = false;

	if (execution->outcome == RUN_CRASHED)
		return coverage_merge(fuzzer->seen_when_crashed, execution->maps, fuzzer->runner->counter_count);
	if (execution->outcome == RUN_KILLED)
		return judge_timeout(fuzzer, execution);
	for (unsigned i = 0; i < FEEDBACK_COUNT; i++) {
		const FeedbackOps *feedback = fuzzer->table.feedbacks[i];
		TechniqueCounts *counts = &fuzzer->counts[FIRST_FEEDBACK + i];
		double start = clock_now();

		if (!feedback)
			continue;

		bool is_interesting = feedback->is_interesting(fuzzer->selves[FIRST_FEEDBACK + i], fuzzer, execution);
		counts->executions++;
		counts->finds += is_interesting;
		counts->seconds += clock_now() - start;
		is_wanted |= is_interesting;
	}
	return is_wanted;
}

static void start_techniques(Fuzzer *fuzzer)
{
	for (TechniqueId id = 0; id < TECHNIQUE_COUNT; id++) {
		const TechniqueOps *common = common_of(fuzzer, id);

		fuzzer->selves[id] = common ? g_malloc0(common->size) : NULL;
		if (common && common->init)
			common->init(fuzzer->selves[id], fuzzer);
	}
	for (unsigned i = 0; i < FEEDBACK_COUNT; i++)
		if (fuzzer->table.feedbacks[i] && fuzzer->table.feedbacks[i]->instrument)
			fuzzer->table.feedbacks[i]->instrument(fuzzer->selves[FIRST_FEEDBACK + i], fuzzer,
							       &fuzzer->instrumentation);
}

Fuzzer *fuzzer_new(const Plan *plan, const TechniqueTable *table, Executor *executor, Tracer *tracer)
{
	Fuzzer *fuzzer = g_new0(Fuzzer, 1);
	Direction *direction = &fuzzer->direction;

	fuzzer->config = plan->config;
	fuzzer->graph = plan->graph;
	fuzzer->table = *table;
	fuzzer->tracer = tracer;
	fuzzer->started = clock_now();
	fuzzer->max_length = MIN(plan->config->campaign.max_length, CHANNEL_INPUT_BYTES);
	direction_init(direction, plan->graph, plan->targets);
	fuzzer->runner = runner_new(executor, direction->layout->counted->len, judge, fuzzer);
	fuzzer->runner->goal_count = direction->layout->goal_count;
	fuzzer->corpus = corpus_new(plan->graph);
	fuzzer->maxima = maxima_new(executor_channel(executor));
	/* Only the pages that are used become real. */
	fuzzer->seen_when_killed = g_malloc0(sizeof(FeedbackMaps));
	fuzzer->seen_when_crashed = g_malloc0(sizeof(FeedbackMaps));
	fuzzer->tokens = tokens_new();
	tokens_set_from_code(fuzzer->tokens, TOKENS_REQUIRED, plan->graph, direction->required);
	tokens_add_from_harness(fuzzer->tokens, plan->graph);
	tokens_learn_siblings(fuzzer->tokens, plan->graph, direction->required);
	fuzzer->instrumentation.hooks = g_array_new(FALSE, FALSE, sizeof(LiveHook));
	/* The sites are always counted, and are no news unless a feedback says so. */
	for (unsigned tier = 0; tier < TIER_COUNT; tier++)
		memset(executor_channel(executor)->seen[tier].counters, UINT8_MAX,
		       MIN(direction->layout->site_count, CHANNEL_MAX_COUNTERS));
	attempts_init(fuzzer);
	schedule_init(fuzzer);
	start_techniques(fuzzer);
	return fuzzer;
}

void fuzzer_free(Fuzzer *fuzzer)
{
	for (unsigned i = 0; i < corpus_size(fuzzer->corpus); i++)
		fuzzer_drop_attempts(fuzzer, corpus_get(fuzzer->corpus, i));
	for (TechniqueId id = 0; id < TECHNIQUE_COUNT; id++) {
		const TechniqueOps *common = common_of(fuzzer, id);

		if (common && common->clear)
			common->clear(fuzzer->selves[id]);
		g_free(fuzzer->selves[id]);
	}
	runner_free(fuzzer->runner);
	tracer_free(fuzzer->tracer);
	corpus_free(fuzzer->corpus);
	maxima_free(fuzzer->maxima);
	tokens_free(fuzzer->tokens);
	direction_clear(&fuzzer->direction);
	g_array_unref(fuzzer->instrumentation.hooks);
	g_free(fuzzer->seen_when_killed);
	g_free(fuzzer->seen_when_crashed);
	g_free(fuzzer);
}

void fuzzer_refresh(Fuzzer *fuzzer)
{
	maxima_publish(fuzzer->maxima);
	for (TechniqueId id = 0; id < TECHNIQUE_COUNT; id++) {
		const TechniqueOps *common = common_of(fuzzer, id);

		if (common && common->refresh)
			common->refresh(fuzzer->selves[id], fuzzer);
	}
}

static void follow_near_code(Fuzzer *fuzzer)
{
	const Direction *direction = &fuzzer->direction;

	corpus_set_near(fuzzer->corpus, direction->near);
	tokens_set_from_code(fuzzer->tokens, TOKENS_NEAR, fuzzer->graph, direction->near);
	for (unsigned i = 0; i < direction->tracking->target_count; i++)
		tokens_add_names(fuzzer->tokens, fuzzer->graph, direction->tracking->targets[i].target);
	fuzzer->direction.near_number++;
	fuzzer_refresh(fuzzer);
}

void fuzzer_set_direction(Fuzzer *fuzzer, const bool *is_active, const Tracking *tracking)
{
	Direction *direction = &fuzzer->direction;

	direction_set_active(direction, is_active);
	if (tracking) {
		direction->tracking = tracking;
		direction->tracking_number++;
		maxima_retrack(fuzzer->maxima);
		corpus_estimate_reach(fuzzer->corpus, tracking);
	}
	follow_near_code(fuzzer);
}

void fuzzer_set_frontier(Fuzzer *fuzzer, const bool *functions)
{
	if (direction_set_frontier(&fuzzer->direction, functions))
		follow_near_code(fuzzer);
}

void fuzzer_set_timeout(Fuzzer *fuzzer, double timeout)
{
	fuzzer->runner->options.timeout = timeout;
	tracer_configure(fuzzer->tracer, fuzzer->runner->options.mode, timeout * TRACING_SLOWDOWN);
}

void fuzzer_forget_timeouts(Fuzzer *fuzzer)
{
	memset(fuzzer->seen_when_killed, 0, offsetof(FeedbackMaps, counters) + fuzzer->direction.layout->counted->len);
}

static void take_trace(Fuzzer *fuzzer, Testcase *testcase, const Trace *trace)
{
	testcase->cost = trace->cost;
	testcase->tracing_time = trace->seconds;
	testcase->is_estimate = false;
	/* An input that crashes only the tracing binary cannot be solved from, so it must not lead. */
	corpus_set_reach(
		fuzzer->corpus, testcase, trace->progress,
		trace->outcome == RUN_CRASHED && !testcase->crashes ? 0 : fuzzer->direction.tracking->target_count);
}

static void announce_newcomer(Fuzzer *fuzzer, const Newcomer *newcomer)
{
	for (TechniqueId id = 0; id < TECHNIQUE_COUNT; id++) {
		const TechniqueOps *common = common_of(fuzzer, id);

		if (common && common->on_add)
			common->on_add(fuzzer->selves[id], fuzzer, newcomer);
	}
}

static void announce_measure(Fuzzer *fuzzer, Testcase *testcase, Path path)
{
	for (TechniqueId id = 0; id < TECHNIQUE_COUNT; id++) {
		const TechniqueOps *common = common_of(fuzzer, id);

		if (common && common->on_measure)
			common->on_measure(fuzzer->selves[id], fuzzer, testcase, path);
	}
}

bool fuzzer_admit(Fuzzer *fuzzer, const Find *find, const Trace *trace, unsigned id, Descent descent)
{
	const Testcase *parent = descent.parent;
	Testcase *testcase = g_new(Testcase, 1);

	*testcase = (Testcase){
		.id = id,
		.last_round = fuzzer->schedule.rounds,
		.input = g_bytes_ref(find->input),
		.tier = find->tier,
		.is_text = input_is_text(input_of(find->input)),
		.parent = parent,
		.is_seed = descent.is_seed,
		.crashes = find->outcome == RUN_CRASHED,
		.reaches_goal = find->reaches_goal,
		.distance = DISTANCE_NONE,
	};
	take_trace(fuzzer, testcase, trace);

	g_autoptr(GArray) new_nodes = corpus_new_nodes(fuzzer->corpus, trace->path);
	const Input origin = parent && parent->input ? input_of(parent->input) : input_of_text("");
	bool is_news = corpus_add(fuzzer->corpus, testcase, trace->path);
	maxima_assign(fuzzer->maxima, testcase, find->raised);
	announce_newcomer(fuzzer, &(Newcomer){ testcase, trace->path, new_nodes, origin });
	announce_measure(fuzzer, testcase, trace->path);
	return is_news;
}

bool fuzzer_is_ahead(const Fuzzer *fuzzer, const Trace *trace)
{
	const Corpus *corpus = fuzzer->corpus;

	for (unsigned i = 0; i < fuzzer->direction.tracking->target_count; i++)
		if ((float)trace->progress[i].closeness > corpus->best_closeness[i])
			return true;
	for (size_t i = 0; i < trace->path.count; i++)
		if (!corpus_covers(corpus, trace->path.nodes[i]) &&
		    direction_is_near(&fuzzer->direction, trace->path.nodes[i]))
			return true;
	return false;
}

void fuzzer_measure(Fuzzer *fuzzer, Testcase *testcase)
{
	const Trace *trace = tracer_run(fuzzer->tracer, input_of(testcase->input), TRACE_PATH, &fuzzer->runner->error);

	if (!trace)
		return;
	take_trace(fuzzer, testcase, trace);
	announce_measure(fuzzer, testcase, trace->path);
}
