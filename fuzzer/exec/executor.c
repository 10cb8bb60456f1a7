#include "executor_ops.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* A batch takes no more inputs once it has this many bytes. What it has touched of the channel stays in memory. */
#define BATCH_BYTES (1U << 20)

static const char *run_mode_name(RunMode mode)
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

Executor *executor_new_with(const ExecutorOps *ops, const Launch *launch, GError **error)
{
	g_autoptr(Executor) executor = g_new0(Executor, 1);

	executor->ops = ops;
	executor->launch = launch;
	executor->channel_fd = -1;
	return ops->open(executor, error) && map_channel(executor, error) ? g_steal_pointer(&executor) : NULL;
}

Executor *executor_new(const Launch *launch, GError **error)
{
	return executor_new_with(launch->ops ?: &fork_server_ops, launch, error);
}

void executor_free(Executor *executor)
{
	executor->ops->close(executor);
	if (executor->channel)
		munmap(executor->channel, sizeof(Channel));
	if (executor->channel_fd >= 0)
		close(executor->channel_fd);
	g_free(executor);
}

void executor_reset_channel(Executor *executor)
{
	const Instrumentation *instrumentation = &executor->instrumentation;
	Channel *channel = executor->channel;

	memset(channel, 0, offsetof(Channel, compares_of_hook));
	channel->counter_count = (instrumentation->counter_count + CHANNEL_VECTOR - 1) & -CHANNEL_VECTOR;
	channel->site_count = instrumentation->site_count;
	channel->goal_count = instrumentation->goal_count;
	channel->wide_count = MIN(instrumentation_wide_count(instrumentation), CHANNEL_MAX_COUNTERS);
	channel->margin_count = instrumentation_margin_count(instrumentation);
	channel->warms_allocator = instrumentation->warms_allocator;
	channel->execution = (struct tracker_execution){ 0 };
	channel->is_harness = executor->launch->is_harness;
	channel->reads_stdin = executor->launch->reads_stdin;
	memcpy(channel->asan_calls, executor->launch->asan_calls, sizeof(channel->asan_calls));
	channel->reads_ahead = executor->launch->config->techniques.read_ahead;
	channel->checks_leaks = launch_hunts(executor->launch, FAULT_LEAK);
	channel->cost_slot = instrumentation->cost_slot;
	channel->watches_ubsan = executor->launch->watches_ubsan && !instrumentation->is_tracing;
	channel->has_avx2 = __builtin_cpu_supports("avx2");
	memset(&channel->run, 0, offsetof(FeedbackMaps, counters) + channel->counter_count);
	memset(channel->wide_counters, 0, channel->wide_count * sizeof(*channel->wide_counters));
}

bool executor_start(Executor *executor, const Instrumentation *instrumentation, GError **error)
{
	executor->instrumentation = *instrumentation;
	return executor->ops->start(executor, error);
}

Channel *executor_channel(const Executor *executor)
{
	return executor->channel;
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
	if (executor->input_count == CHANNEL_MAX_INPUTS || executor->bytes_used >= BATCH_BYTES ||
	    capacity > CHANNEL_INPUT_BYTES - executor->bytes_used)
		return NULL;
	return executor->channel->input_bytes + executor->bytes_used;
}

void executor_commit(Executor *executor, size_t length)
{
	executor->inputs[executor->input_count++] = (InputSlice){ executor->bytes_used, length };
	executor->bytes_used += length;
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

bool executor_run(Executor *executor, const RunOptions *options, RunResult *result, GError **error)
{
	return executor->ops->run(executor, options, result, error);
}

bool executor_check_input_is_read(Executor *executor, Input input, const RunOptions *options, GError **error)
{
	return executor->ops->check_input_is_read(executor, input, options, error);
}

const struct tracker_execution *executor_execution(const Executor *executor)
{
	return executor->ops->execution(executor);
}

struct tracker_tables *executor_tables(const Executor *executor)
{
	return executor->ops->tables(executor);
}

GString *executor_output(const Executor *executor)
{
	return executor->ops->output(executor);
}

double executor_time(const Executor *executor)
{
	return executor->ops->time(executor);
}

double executor_work(const Executor *executor)
{
	return executor->ops->work(executor);
}

ProbeCounts executor_probes(const Executor *executor)
{
	return executor->ops->probes ? executor->ops->probes(executor) : (ProbeCounts){ 0 };
}

const char *executor_name(const Executor *executor, RunMode mode)
{
	return executor->ops->name ? executor->ops->name(executor) : run_mode_name(mode);
}

bool executor_is_gone(const Executor *executor)
{
	return executor->ops->is_gone && executor->ops->is_gone(executor);
}

bool executor_has_modes(const Executor *executor)
{
	return !executor->ops->name;
}

double executor_tracing_cost(const Executor *executor)
{
	return MAX(executor->ops->tracing_cost, 1);
}

GBytes *executor_transcript(const Executor *executor)
{
	return executor->ops->transcript ? executor->ops->transcript(executor) : NULL;
}
