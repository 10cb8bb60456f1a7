/* The tracker inside the program, for where BPF is not allowed. A probe is then a call through the channel. */
#include "hooks.h"

#include <pthread.h>
#include <sys/single_threaded.h>

/* What HOOK_ENTRY_POINT() leaves below a hook's arguments. */
typedef struct {
	const uint64_t *frame_pointer;
	const uint8_t *return_address;
} ProbeCall;

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

static struct tracker_stack origins[TRACKER_STATES];
static THREAD_LOCAL struct tracker_stack stacks[TRACKER_STATES];
static THREAD_LOCAL bool is_first_thread;

static void on_fork(void)
{
	channel->execution.spawned = true;
}

void probes_watch_forks(void)
{
	pthread_atfork(on_fork, NULL, NULL);
}

static void end_lost_run(void)
{
	if (channel->execution.signal == SIGSYS)
		rewind_end_run(RUN_LOST);
	SYS(kill, SYS(getpid, 0), SIGKILL);
}

static void on_probe(const ProbeCall *above)
{
	const ProbeCall *call = above - 1;
	struct tracker_execution *execution = &channel->execution;
	struct tracker_tables *tables = &channel->tables;
	struct tracker_frame frame = tracker_frame_at((uintptr_t)call->frame_pointer, *call->frame_pointer);
	bool was_hopeless = execution->ended_by;
	uint32_t entry;

	/* The call's operand says which entry it came through. */
	__builtin_memcpy(&entry, call->return_address - sizeof(entry), sizeof(entry));
	HostedProbe probe = channel->probes[(entry - (uintptr_t)channel->probe_entries) / sizeof(uint64_t)];
	if (probe.counter && channel->run.counters[probe.counter - 1] < UINT8_MAX)
		channel->run.counters[probe.counter - 1]++;
	execution->spawned |= !__libc_single_threaded;
	for (uint32_t number = probe.first_event; number < probe.first_event + probe.event_count; number++) {
		struct tracker_event event = tables->events[number];
		struct tracker_stack *stack = tracker_stack_for_run(&stacks[event.state], &origins[event.state],
								    execution->run, !is_first_thread);

		if (tracker_apply(&tables->plan, execution, stack, event, frame) && !execution->ended_by)
			execution->ended_by = number + 1;
	}
	if (!execution->ended_by && execution->run)
		tables->hits[probe.first_event]++;
	if (!was_hopeless && execution->ended_by && execution->signal)
		end_lost_run();
}

HOOK_ENTRY_POINT(on_probe)

void probes_install(void)
{
	is_first_thread = true;
	for (size_t i = 0; i < COUNT_OF(channel->probe_entries); i++)
		channel->probe_entries[i] = (uintptr_t)on_probe_entry;
}
