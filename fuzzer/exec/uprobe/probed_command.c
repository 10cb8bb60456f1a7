/*
 * The executor for a command that was not rebuilt. It has its own copy of the program with its own probes, so the
 * tracing executor keeps all of them while the fast one retires most. The fork server runs that copy.
 */
#include "fuzzer/exec/clock.h"
#include "patch.h"
#include "probed_program.h"
#include "probed_runs.h"

/* A run that was killed while the probes took this share of its time is tried again, with a multiple of that on top. */
#define MOST_PROBE_SHARE 0.25
#define PROBE_TIME_FACTOR 8
#define LONGEST_PROBE_TIME 0.25

typedef struct {
	ProbedRuns runs;
	Executor *server;
	ForeignTracker tracker;
	Arming arming;
} ProbedCommand;

static ProbedCommand *command_of(const Executor *executor)
{
	return (ProbedCommand *)executor->runs;
}

static bool attach_to_copies(void *context, const char *folder, GError **error)
{
	ProbedCommand *command = context;
	ProbeSet *probes = command->runs.probes;
	Patch *copies = patch_new(probes->graph, folder, error);

	if (!copies)
		return false;
	patch_free(copies);
	*family_run(probes->family) = (struct family_run){ 0 };
	probe_set_move(probes, folder);
	return probe_set_arm(probes, command->arming, error);
}

static bool run_once(ProbedCommand *command, Input input, const RunOptions *options, RunResult *result, GError **error)
{
	ProbeSet *probes = command->runs.probes;

	probes->has_snapshot = true;
	if (!probe_set_arm(probes, command->arming, error))
		return false;
	family_begin_run(probes->family, false);

	bool ran = executor_run_one(command->server, input, options, result, error);
	family_end_run(probes->family);
	return ran;
}

static bool run_input(Executor *executor, Input input, const RunOptions *options, RunResult *result, GError **error)
{
	ProbedCommand *command = command_of(executor);
	ProbeSet *probes = command->runs.probes;
	RunOptions plain = { .mode = options->mode,
			     .timeout = options->timeout,
			     .ends_lost_runs = options->ends_lost_runs };
	bool is_tracing = executor->instrumentation.is_tracing;
	double started = clock_now();

	if (!run_once(command, input, &plain, result, error))
		return false;

	/* The runtime has then run it twice, and the probes have counted both. */
	bool was_unrewindable = result->unrewindable_runs;
	double cost = result->outcome == RUN_KILLED ? probe_set_last_cost(probes) : 0;
	bool was_slowed = cost > MOST_PROBE_SHARE * plain.timeout;
	if (was_slowed && !is_tracing) {
		probe_set_ban_hot(probes);
		probed_runs_charge(&command->runs, clock_now() - started, true);
	}
	plain.mode = was_unrewindable ? MODE_FORK : plain.mode;
	plain.timeout += was_slowed ? MIN(PROBE_TIME_FACTOR * cost, LONGEST_PROBE_TIME) : 0;
	if ((was_unrewindable || was_slowed) && !run_once(command, input, &plain, result, error))
		return false;
	result->unrewindable_runs = was_unrewindable;
	executor->channel->mode = options->mode;
	/* The loop of a hang may hold comparisons that other inputs need. */
	if (!is_tracing || result->outcome != RUN_KILLED)
		probe_set_ban_hot(probes);
	if (!is_tracing)
		probed_runs_charge(&command->runs, clock_now() - started, false);
	return true;
}

static bool open_command(Executor *executor, GError **error)
{
	const Launch *launch = executor->launch;
	ProbeSet *probes = probe_set_new(launch->graph, launch->targets, false, error);

	if (!probes)
		return false;

	ProbedCommand *command = g_new0(ProbedCommand, 1);
	probed_runs_init(executor, &command->runs, probes, run_input);
	/* The fork server may have to be started anew at any time. */
	family_shared(probes->family)->is_command = family_shared(probes->family)->adopts = true;
	command->tracker = (ForeignTracker){ attach_to_copies, command, &family_run(probes->family)->execution,
					     family_run_fd(probes->family) };
	command->server = executor_new_with(&fork_server_ops, launch, error);
	return command->server;
}

static void close_command(Executor *executor)
{
	ProbedCommand *command = command_of(executor);

	if (!command)
		return;
	g_clear_pointer(&command->server, executor_free);
	probe_set_free(command->runs.probes);
	probed_runs_clear(executor);
}

/* A uretprobe hides a frame from a crash report, and only the fast runs' reports are read. */
static bool start(Executor *executor, GError **error)
{
	const Instrumentation *instrumentation = &executor->instrumentation;
	ProbedCommand *command = command_of(executor);
	ProbeSet *probes = command->runs.probes;
	bool is_tracing = instrumentation->is_tracing;
	Instrumentation copy = { .foreign = &command->tracker,
				 .is_tracing = is_tracing,
				 .warms_allocator = instrumentation->warms_allocator };

	probed_runs_start(executor);
	probe_set_track(probes, instrumentation->tracking,
			is_tracing && executor->launch->config->program.uretprobes != URETPROBES_OFF);
	if (is_tracing)
		probe_set_count_all(probes);
	else
		probe_set_count(probes, instrumentation);
	command->arming = is_tracing ? ARMED_STEPS : ARMED_FAST;
	family_begin_run(probes->family, false);

	bool started = executor_start(command->server, &copy, error);
	family_end_run(probes->family);
	probed_runs_read(executor, false);
	executor->channel->snapshot_point = executor_channel(command->server)->snapshot_point;
	return started;
}

static bool check_input_is_read(Executor *executor, Input input, const RunOptions *options, GError **error)
{
	return executor_check_input_is_read(command_of(executor)->server, input, options, error);
}

static GString *output_of(const Executor *executor)
{
	return executor_output(command_of(executor)->server);
}

static double time_of(const Executor *executor)
{
	return executor_time(command_of(executor)->server);
}

static double work_of(const Executor *executor)
{
	return executor_work(command_of(executor)->server);
}

const ExecutorOps probed_command_ops = {
	.open = open_command,
	.close = close_command,
	.start = start,
	.run = probed_runs_batch,
	.check_input_is_read = check_input_is_read,
	.execution = probed_runs_execution,
	.tables = probed_runs_tables,
	.output = output_of,
	.time = time_of,
	.work = work_of,
	.probes = probed_runs_probes,
};
