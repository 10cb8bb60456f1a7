/* Runs inputs through the runtime's server inside the program, which forks, loops or rewinds. */
#include "arrays.h"
#include "control.h"
#include "fuzzer/exec/clock.h"
#include "fuzzer/exec/executor_ops.h"
#include "leftovers.h"
#include "watchdog.h"

#include <sys/inotify.h>
#include <unistd.h>

/* Processor seconds for the program to get to its first look at the input. */
#define START_TIMEOUT 10.0

/* Processor seconds for a worker's fork and its page faults. */
#define WORKER_START_TIME 0.01

/* A worker that repeats the start-up gets this many times as long as that once took. */
#define START_MARGIN 4

/* Seconds after which a worker is replaced. Until then it keeps what it leaks, and the memory of its largest run. */
#define WORKER_LIFETIME 4.0

/* Seconds for the server to notice that its worker was killed. */
#define KILL_TIMEOUT 3.0

/* A program that takes its server down this often in a row, with no good run between, cannot be fuzzed. */
#define MAX_RESTARTS 20

/* Tries to start a program that has started before. Something outside, such as the OOM killer, may end one of them. */
#define START_TRIES 3

/* Lines of the program's output to quote when it fails at start. */
#define QUOTED_LINES 12

#define CHECK_COMMAND "check [program] command, cwd and env by running it by hand"

struct ForkServer {
	Loader *loaded; /* NULL if BPF is not used at all */
	Loader *loader; /* the same, but NULL while the runtime hosts the tracker */
	int control;
	Sandbox *sandbox;
	Watchdog watchdog;
	Leftovers leftovers;
	SnapshotPoint snapshot_point;
	double worker_start_time; /* processor seconds that a worker's first run gets on top */
	double worker_due;	  /* when the worker is next replaced, by clock_now() */
	bool has_started;
	unsigned restarts;
	uint32_t requests;
};

static bool open_server(Executor *executor, GError **error)
{
	executor->server = g_new0(struct ForkServer, 1);
	executor->server->control = -1;
	executor->server->worker_start_time = WORKER_START_TIME;
	if (executor->launch->config->campaign.tracker == TRACKER_PROCESS ||
	    executor->launch->config->program.uses_probes)
		return true;
	executor->server->loader = executor->server->loaded = loader_new(error);
	return executor->server->loaded;
}

static void stop(Executor *executor)
{
	watchdog_stop(&executor->server->watchdog);
	leftovers_stop(&executor->server->leftovers);
	g_clear_pointer(&executor->server->sandbox, sandbox_free);
	if (executor->server->control >= 0)
		close(executor->server->control);
	executor->server->control = -1;
}

static void close_server(Executor *executor)
{
	stop(executor);
	g_clear_pointer(&executor->server->loaded, loader_free);
	g_free(executor->server);
}

static bool fail_at_start(const Executor *executor, const char *what, const char *remedy, GError **error)
{
	g_autoptr(GString) output = sandbox_output(executor->server->sandbox);
	g_auto(GStrv) lines = g_strsplit(g_strstrip(output->str), "\n", QUOTED_LINES + 1);

	if (g_strv_length(lines) > QUOTED_LINES)
		g_clear_pointer(&lines[QUOTED_LINES], g_free);

	g_autofree char *quoted = g_strjoinv("\n  ", lines);
	return fail(error, "%s %s; %s%s%s", executor->launch->argv[0], what, remedy, *quoted ? ". It printed:\n  " : "",
		    quoted);
}

static bool wait_for_snapshot(Executor *executor, GError **error)
{
	ControlEvent event;

	while ((event = control_wait(executor->server->control, sandbox_pidfd(executor->server->sandbox),
				     watchdog_interval(START_TIMEOUT))) == CONTROL_QUIET)
		if (watchdog_look(&executor->server->watchdog, 0, START_TIMEOUT))
			return fail_at_start(executor, "ran out of time or memory before it read its input",
					     "check [program] command and memory", error);
	if (event == CONTROL_ENDED) {
		g_autofree char *end = sandbox_describe_end(executor->server->sandbox);
		g_autofree char *what = g_strdup_printf("failed at start, with %s", end);

		return fail_at_start(executor, what, CHECK_COMMAND, error);
	}
	if (executor->channel->reported)
		return fail_at_start(executor, "crashes before it reads its input", CHECK_COMMAND, error);
	return true;
}

/* -1 if the runtime hosts the tracker. */
static int execution_fd(const Executor *executor)
{
	if (executor->instrumentation.foreign)
		return executor->instrumentation.foreign->execution_fd;
	return executor->server->loader ? loader_execution_fd(executor->server->loader) : -1;
}

static bool start_once(Executor *executor, GError **error)
{
	const Tracking *tracking = executor->instrumentation.tracking;

	executor->server->loader = tracking && tracking->is_hosted ? NULL : executor->server->loaded;

	RuntimeDescriptors runtime = { executor->channel_fd, -1, execution_fd(executor) };

	stop(executor);
	executor_reset_channel(executor);
	executor->channel->hosts_tracker = execution_fd(executor) < 0;
	executor->channel->snapshot_point = executor->server->snapshot_point;
	executor->server->requests = 0;
	executor->server->sandbox = sandbox_new(executor->launch, error);
	if (!executor->server->sandbox ||
	    !instrumentation_apply(&executor->instrumentation, sandbox_copies_folder(executor->server->sandbox),
				   executor->server->loader, executor->channel, error) ||
	    !control_open(&executor->server->control, &runtime.control, error))
		return false;

	bool prepared = sandbox_prepare(executor->server->sandbox, &runtime, error);
	close(runtime.control);
	if (!prepared || (executor->server->loader &&
			  !loader_enrol(executor->server->loader, sandbox_pidfd(executor->server->sandbox), error)))
		return false;
	watchdog_start(&executor->server->watchdog, executor->server->sandbox, executor->launch->resident_limit);
	if (!sandbox_release(executor->server->sandbox, error) || !wait_for_snapshot(executor, error))
		return false;
	leftovers_start(&executor->server->leftovers, executor->server->sandbox);
	return true;
}

/* Each worker then goes through the rest of the program's start-up, and so has the threads that it makes. */
static bool start_before_threads(Executor *executor, GError **error)
{
	struct ForkServer *server = executor->server;

	if (!executor->channel->had_threads)
		return true;
	if (!executor->instrumentation.is_tracing)
		note("%s starts threads before it reads its input, so each new process repeats its start-up",
		     executor->launch->argv[0]);
	server->worker_start_time += START_MARGIN * watchdog_time_used(&server->watchdog);
	while (executor->channel->had_threads && server->snapshot_point < SNAPSHOT_BEFORE_LIBRARIES) {
		server->snapshot_point++;
		if (!start_once(executor, error))
			return false;
	}
	return true;
}

static bool start(Executor *executor, GError **error)
{
	for (unsigned tries = 1; executor->server->has_started && tries < START_TRIES; tries++)
		if (start_once(executor, NULL))
			return true;
	executor->server->has_started = start_once(executor, error) && start_before_threads(executor, error);
	return executor->server->has_started;
}

static const struct tracker_execution *execution_of(const Executor *executor)
{
	if (executor->instrumentation.foreign)
		return executor->instrumentation.foreign->execution;
	return executor->server->loader ? loader_execution(executor->server->loader) : &executor->channel->execution;
}

static struct tracker_tables *tables_of(const Executor *executor)
{
	return executor->server->loader ? loader_tables(executor->server->loader) : &executor->channel->tables;
}

static void request(Executor *executor, const RunOptions *options)
{
	Channel *channel = executor->channel;
	unsigned count = leftovers_follow_each_run(&executor->server->leftovers) ? 1 : executor_pending(executor);

	if (clock_now() >= executor->server->worker_due) {
		channel->wants_new_worker = true;
		executor->server->worker_due = clock_now() + WORKER_LIFETIME;
	}
	channel->mode = options->mode;
	channel->ends_lost_runs = options->ends_lost_runs;
	channel->logs_compares = options->logged_hooks.count;
	channel->first_logged_hook = options->logged_hooks.first;
	channel->last_logged_hook = options->logged_hooks.first + options->logged_hooks.count - 1;
	channel->first_logged_occurrence = options->first_logged_occurrence;
	memcpy(channel->inputs + executor->next_input, executor->inputs + executor->next_input,
	       count * sizeof(InputSlice));
	channel->input_count = executor->next_input + count;
	channel->next_input = executor->next_input;
	channel->lost_runs = channel->unrewindable_runs = 0;
	__atomic_store_n(&channel->requested, ++executor->server->requests, __ATOMIC_RELEASE);
	control_wake(executor->server->control);
}

/* False if the server is gone or stuck. */
static bool wait_for_answer(Executor *executor, const RunOptions *options)
{
	Channel *channel = executor->channel;
	int interval = watchdog_interval(options->timeout);
	uint32_t killed_run = 0;
	double killed_at = 0, looked_at = clock_now();

	for (;;) {
		ControlEvent event =
			control_wait(executor->server->control, sandbox_pidfd(executor->server->sandbox), interval);
		uint32_t run = executor_execution(executor)->run;
		double now = clock_now(),
		       timeout = options->timeout + (channel->worker_runs ? 0 : executor->server->worker_start_time);

		if (__atomic_load_n(&channel->answered, __ATOMIC_ACQUIRE) == executor->server->requests)
			return true;
		if (event == CONTROL_ENDED || (killed_at && run == killed_run && now - killed_at > KILL_TIMEOUT))
			return false;
		if (options->deadline && now > options->deadline)
			channel->input_count = 0;
		/* A program that keeps writing to the control socket is never quiet. */
		if (event != CONTROL_QUIET && now - looked_at < interval / 1000.0)
			continue;
		looked_at = now;
		if (watchdog_look(&executor->server->watchdog, run, timeout)) {
			sandbox_kill(executor->server->sandbox, channel->worker);
			if (!killed_at || run != killed_run)
				killed_at = now;
			killed_run = run;
		}
	}
}

static bool restart(Executor *executor, GError **error)
{
	if (++executor->server->restarts > MAX_RESTARTS)
		return fail(
			error,
			"%s keeps ending or stopping ebfuzz's fork server; it may signal its parent, close descriptors "
			"that are not its own, or need more than [program] memory",
			executor->launch->argv[0]);
	return start(executor, error);
}

static bool run_request(Executor *executor, const RunOptions *options, RunResult *result, GError **error)
{
	const Channel *channel = executor->channel;

	if (!leftovers_look(&executor->server->leftovers, executor->server->sandbox, executor->channel,
			    options->mode) &&
	    !start(executor, error))
		return false;
	request(executor, options);

	bool answered = wait_for_answer(executor, options);
	uint32_t next = channel->next_input + !answered;
	next = CLAMP(next, executor->next_input + 1, executor->input_count);
	InputSlice last = executor->inputs[next - 1];
	*result = (RunResult){
		.runs = next - executor->next_input,
		.lost_runs = MIN(channel->lost_runs, next - executor->next_input),
		.unrewindable_runs = MIN(channel->unrewindable_runs, next - executor->next_input),
		.outcome = answered ? MIN(channel->outcome, RUN_KILLED) : RUN_KILLED,
		.has_news = answered && channel->has_news,
		.has_new_ubsan_report = answered && channel->has_new_ubsan_report,
		.input = { channel->input_bytes + last.offset, last.length },
	};
	executor->next_input = next;
	if (answered || result->runs > 1)
		executor->server->restarts = 0;
	return answered || restart(executor, error);
}

/* A batch takes several requests if ebfuzz has to tidy up between its runs. */
static bool run_batch(Executor *executor, const RunOptions *options, RunResult *result, GError **error)
{
	*result = (RunResult){ 0 };
	do {
		RunResult earlier = *result;

		if (!run_request(executor, options, result, error))
			return false;
		result->runs += earlier.runs;
		result->lost_runs += earlier.lost_runs;
		result->unrewindable_runs += earlier.unrewindable_runs;
	} while (executor_pending(executor) && result->outcome <= RUN_LOST && !result->has_news &&
		 !result->has_new_ubsan_report && (!options->deadline || clock_now() < options->deadline));
	return true;
}

static bool check_input_is_read(Executor *executor, Input input, const RunOptions *options, GError **error)
{
	RunResult result;
	char events[sizeof(struct inotify_event)];

	if (executor->launch->is_harness || executor->channel->snapshot_at_input)
		return true;

	int watch = sandbox_watch_input(executor->server->sandbox);
	bool ran = executor_run_one(executor, input, options, &result, error);
	bool was_read = watch < 0 || read(watch, events, sizeof(events)) > 0;
	if (watch >= 0)
		close(watch);
	/* A run that was cut short may have been about to. */
	if (!ran || was_read || result.outcome == RUN_KILLED)
		return ran;
	if (result.outcome == RUN_CRASHED)
		return fail_at_start(executor, "crashes before it reads its input", CHECK_COMMAND, error);
	if (executor->launch->reads_stdin)
		return fail_at_start(executor, "ends without reading standard input",
				     "if it takes a file, put @@ for the file's name in [program] command", error);
	return fail_at_start(executor, "ends without opening its input file", CHECK_COMMAND, error);
}

static GString *output_of(const Executor *executor)
{
	return sandbox_output(executor->server->sandbox);
}

static double time_of(const Executor *executor)
{
	return watchdog_time(&executor->server->watchdog);
}

static double work_of(const Executor *executor)
{
	return watchdog_work(&executor->server->watchdog);
}

static ProbeCounts probes_of(const Executor *executor)
{
	const Instrumentation *instrumentation = &executor->instrumentation;
	ProbeCounts counts = { 0 };

	if (executor->server->loader)
		ARRAY_FOR_EACH(NodeProbe, probe, instrumentation->tracking->probes)
			counts.uprobes += instrumentation->graph->nodes[probe->node].slots.count;
	return counts;
}

const ExecutorOps fork_server_ops = {
	.open = open_server,
	.close = close_server,
	.start = start,
	.run = run_batch,
	.check_input_is_read = check_input_is_read,
	.execution = execution_of,
	.tables = tables_of,
	.output = output_of,
	.time = time_of,
	.work = work_of,
	.probes = probes_of,
};
