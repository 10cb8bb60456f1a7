#include "executor.h"

#include "clock.h"
#include "control.h"
#include "leftovers.h"
#include "watchdog.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <unistd.h>

/* Processor seconds for the program to get to its first look at the input. */
#define START_TIMEOUT 10.0

/* Processor seconds that a worker's first run gets on top, for the fork and the page faults. */
#define WORKER_START_TIME 0.01

/* Seconds for the server to notice that its worker was killed. */
#define KILL_TIMEOUT 3.0

/* A program that takes its server down this often in a row, with no good run between, cannot be fuzzed. */
#define MAX_RESTARTS 20

/* Lines of the program's output to quote when it fails at start. */
#define QUOTED_LINES 12

#define CHECK_COMMAND "check [program] command, cwd and env by running it by hand"

struct Executor {
	const Launch *launch;
	Instrumentation instrumentation;
	Loader *loader; /* NULL if the runtime hosts the tracker */
	Channel *channel;
	int channel_fd, control;
	Sandbox *sandbox;
	Watchdog watchdog;
	Leftovers leftovers;
	unsigned restarts;
	/* The batch. The program could overwrite the channel's copy. */
	InputSlice inputs[CHANNEL_MAX_INPUTS];
	unsigned input_count, next_input;
	size_t bytes_used;
	uint32_t requests;
};

const char *run_mode_name(RunMode mode)
{
	static const char *const names[] = {
		[MODE_FORK] = "fork", [MODE_LOOP] = "persistent", [MODE_REWIND] = "rewind"
	};

	return names[mode];
}

static bool map_channel(Executor *executor, GError **error)
{
	void *memory = MAP_FAILED;

	executor->channel_fd = memfd_create("ebfuzz", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (ftruncate(executor->channel_fd, sizeof(Channel)) == 0 &&
	    fcntl(executor->channel_fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0)
		memory = mmap(NULL, sizeof(Channel), PROT_READ | PROT_WRITE, MAP_SHARED, executor->channel_fd, 0);
	if (memory == MAP_FAILED)
		return fail_errno(error, "cannot make memory to share with the program");
	executor->channel = memory;
	return true;
}

Executor *executor_new(const Launch *launch, GError **error)
{
	g_autoptr(Executor) executor = g_new0(Executor, 1);

	executor->launch = launch;
	executor->control = executor->channel_fd = -1;
	if (launch->config->campaign.tracker != TRACKER_PROCESS && !(executor->loader = loader_new(error)))
		return NULL;
	return map_channel(executor, error) ? g_steal_pointer(&executor) : NULL;
}

static void stop(Executor *executor)
{
	watchdog_stop(&executor->watchdog);
	leftovers_stop(&executor->leftovers);
	g_clear_pointer(&executor->sandbox, sandbox_free);
	if (executor->control >= 0)
		close(executor->control);
	executor->control = -1;
}

void executor_free(Executor *executor)
{
	stop(executor);
	g_clear_pointer(&executor->loader, loader_free);
	if (executor->channel)
		munmap(executor->channel, sizeof(Channel));
	if (executor->channel_fd >= 0)
		close(executor->channel_fd);
	g_free(executor);
}

static void reset_channel(Executor *executor)
{
	const Instrumentation *instrumentation = &executor->instrumentation;
	Channel *channel = executor->channel;

	memset(channel, 0, offsetof(Channel, compares_of_hook));
	channel->counter_count = (instrumentation->counter_count + CHANNEL_VECTOR - 1) & -CHANNEL_VECTOR;
	channel->site_count = instrumentation->site_count;
	channel->goal_count = instrumentation->goal_count;
	channel->warms_allocator = instrumentation->warms_allocator;
	channel->hosts_tracker = !executor->loader;
	channel->execution = (struct tracker_execution){ 0 };
	channel->is_harness = executor->launch->is_harness;
	channel->reads_stdin = executor->launch->reads_stdin;
	channel->checks_leaks = launch_hunts(executor->launch, FAULT_LEAK);
	channel->has_avx2 = __builtin_cpu_supports("avx2");
	memset(&channel->run, 0, offsetof(Feedback, counters) + channel->counter_count);
	executor->requests = 0;
}

static bool fail_at_start(const Executor *executor, const char *what, const char *remedy, GError **error)
{
	g_autoptr(GString) output = sandbox_output(executor->sandbox);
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

	while ((event = control_wait(executor->control, sandbox_pidfd(executor->sandbox),
				     watchdog_interval(START_TIMEOUT))) == CONTROL_QUIET)
		if (watchdog_look(&executor->watchdog, 0, START_TIMEOUT))
			return fail_at_start(executor, "ran out of time or memory before it read its input",
					     "check [program] command and memory", error);
	if (event == CONTROL_ENDED) {
		g_autofree char *end = sandbox_describe_end(executor->sandbox);
		g_autofree char *what = g_strdup_printf("failed at start, with %s", end);

		return fail_at_start(executor, what, CHECK_COMMAND, error);
	}
	if (executor->channel->reported)
		return fail_at_start(executor, "crashes before it reads its input", CHECK_COMMAND, error);
	return true;
}

static bool start(Executor *executor, GError **error)
{
	RuntimeDescriptors runtime = { executor->channel_fd, -1,
				       executor->loader ? loader_execution_fd(executor->loader) : -1 };

	stop(executor);
	reset_channel(executor);
	executor->sandbox = sandbox_new(executor->launch, error);
	if (!executor->sandbox ||
	    !instrumentation_apply(&executor->instrumentation, sandbox_copies_folder(executor->sandbox),
				   executor->loader, executor->channel, error) ||
	    !control_open(&executor->control, &runtime.control, error))
		return false;

	bool prepared = sandbox_prepare(executor->sandbox, &runtime, error);
	close(runtime.control);
	if (!prepared || (executor->loader && !loader_enrol(executor->loader, sandbox_pidfd(executor->sandbox), error)))
		return false;
	watchdog_start(&executor->watchdog, executor->sandbox, executor->launch->config->program.memory);
	if (!sandbox_release(executor->sandbox, error) || !wait_for_snapshot(executor, error))
		return false;
	leftovers_start(&executor->leftovers, executor->sandbox);
	return true;
}

bool executor_start(Executor *executor, const Instrumentation *instrumentation, GError **error)
{
	executor->instrumentation = *instrumentation;
	return start(executor, error);
}

Channel *executor_channel(const Executor *executor)
{
	return executor->channel;
}

const struct tracker_execution *executor_execution(const Executor *executor)
{
	return executor->loader ? loader_execution(executor->loader) : &executor->channel->execution;
}

struct tracker_tables *executor_tables(const Executor *executor)
{
	return executor->loader ? loader_tables(executor->loader) : &executor->channel->tables;
}

unsigned executor_pending(const Executor *executor)
{
	return executor->input_count - executor->next_input;
}

void executor_discard(Executor *executor)
{
	executor->input_count = executor->next_input = 0;
	executor->bytes_used = 0;
}

uint8_t *executor_reserve(Executor *executor, size_t capacity)
{
	if (!executor_pending(executor))
		executor_discard(executor);
	if (executor->input_count == CHANNEL_MAX_INPUTS || capacity > CHANNEL_INPUT_BYTES - executor->bytes_used)
		return NULL;
	return executor->channel->input_bytes + executor->bytes_used;
}

void executor_commit(Executor *executor, size_t length)
{
	executor->inputs[executor->input_count++] = (InputSlice){ executor->bytes_used, length };
	executor->bytes_used += length;
}

static void request(Executor *executor, const RunOptions *options)
{
	Channel *channel = executor->channel;

	channel->mode = options->mode;
	channel->ends_lost_runs = options->ends_lost_runs;
	channel->logs_compares = options->logs_compares;
	memcpy(channel->inputs + executor->next_input, executor->inputs + executor->next_input,
	       executor_pending(executor) * sizeof(InputSlice));
	channel->input_count = executor->input_count;
	channel->next_input = executor->next_input;
	channel->lost_runs = channel->unrewindable_runs = 0;
	__atomic_store_n(&channel->requested, ++executor->requests, __ATOMIC_RELEASE);
	control_wake(executor->control);
}

/* False if the server is gone or stuck. */
static bool wait_for_answer(Executor *executor, const RunOptions *options)
{
	Channel *channel = executor->channel;
	int interval = watchdog_interval(options->timeout);
	uint32_t killed_run = 0;
	double killed_at = 0;

	for (;;) {
		ControlEvent event = control_wait(executor->control, sandbox_pidfd(executor->sandbox), interval);
		uint32_t run = executor_execution(executor)->run;
		double now = clock_now(), timeout = options->timeout + (channel->worker_runs ? 0 : WORKER_START_TIME);

		if (__atomic_load_n(&channel->answered, __ATOMIC_ACQUIRE) == executor->requests)
			return true;
		if (event == CONTROL_ENDED || (killed_at && run == killed_run && now - killed_at > KILL_TIMEOUT))
			return false;
		if (options->deadline && now > options->deadline)
			channel->input_count = 0;
		if (event == CONTROL_QUIET && watchdog_look(&executor->watchdog, run, timeout)) {
			sandbox_kill(executor->sandbox, channel->worker);
			if (!killed_at || run != killed_run)
				killed_at = now;
			killed_run = run;
		}
	}
}

static bool restart(Executor *executor, GError **error)
{
	if (++executor->restarts > MAX_RESTARTS)
		return fail(
			error,
			"%s keeps ending or stopping ebfuzz's fork server; it may signal its parent, close descriptors "
			"that are not its own, or need more than [program] memory",
			executor->launch->argv[0]);
	return start(executor, error);
}

bool executor_run(Executor *executor, const RunOptions *options, RunResult *result, GError **error)
{
	const Channel *channel = executor->channel;

	if (!leftovers_look(&executor->leftovers, executor->sandbox, executor->channel) && !start(executor, error))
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
		.input = { channel->input_bytes + last.offset, last.length },
	};
	executor->next_input = next;
	if (answered || result->runs > 1)
		executor->restarts = 0;
	return answered || restart(executor, error);
}

bool executor_run_one(Executor *executor, Input input, const RunOptions *options, RunResult *result, GError **error)
{
	uint8_t *room = executor_reserve(executor, input.length);

	if (!room)
		return fail(error, "an input of %zu bytes is over the limit of %u", input.length, CHANNEL_INPUT_BYTES);
	memmove(room, input.bytes, input.length);
	executor_commit(executor, input.length);
	return executor_run(executor, options, result, error);
}

bool executor_check_input_is_read(Executor *executor, Input input, const RunOptions *options, GError **error)
{
	RunResult result;
	char events[sizeof(struct inotify_event)];

	if (executor->launch->is_harness || executor->channel->snapshot_at_input)
		return true;

	int watch = sandbox_watch_input(executor->sandbox);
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

GString *executor_output(const Executor *executor)
{
	return sandbox_output(executor->sandbox);
}

double executor_time(const Executor *executor)
{
	return watchdog_time(&executor->watchdog);
}

double executor_work(const Executor *executor)
{
	return watchdog_work(&executor->watchdog);
}
