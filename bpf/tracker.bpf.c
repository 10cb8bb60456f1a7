/* Runs the tracker's state machine at uprobes, for enrolled tasks only. */
#include "tracker.h"

#include <asm/ptrace.h>
#include <asm/signal.h>
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct task_struct {
	int pid, tgid;
} __attribute__((preserve_access_index));

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct tracker_task);
} tasks SEC(".maps");

/* A map of its own, since the program under test maps it too. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct tracker_execution);
} executions SEC(".maps");

struct tracker_tables tables;

/* The stacks at the snapshot, which each run starts from. */
struct tracker_stack origins[TRACKER_STATES];

struct hit {
	struct tracker_task *task;
	struct tracker_execution *execution;
	struct tracker_frame frame;
	__u32 first_event;
};

static struct tracker_execution *current_execution(void)
{
	__u32 key = 0;

	return bpf_map_lookup_elem(&executions, &key);
}

static long apply_event(__u32 index, struct hit *hit)
{
	__u32 number = (hit->first_event + index) % TRACKER_EVENTS;
	struct tracker_event event = tables.events[number];
	__u32 state = event.state % TRACKER_STATES;
	struct tracker_stack *stack = tracker_stack_for_run(&hit->task->stacks[state], &origins[state],
							    hit->execution->run, hit->task->is_thread);

	if (tracker_apply(&tables.plan, hit->execution, stack, event, hit->frame) && !hit->execution->ended_by)
		hit->execution->ended_by = number + 1;
	return 0;
}

/* The cookie holds the probe's first event, and above that their number. */
SEC("uprobe")
int on_probe(struct pt_regs *registers)
{
	__u64 cookie = bpf_get_attach_cookie(registers);
	struct hit hit = {
		.task = bpf_task_storage_get(&tasks, bpf_get_current_task_btf(), 0, 0),
		.execution = current_execution(),
		.first_event = cookie % TRACKER_EVENTS,
	};

	/* A probe fires in every process that maps the file; only ours may be counted or signalled. */
	if (!hit.task || !hit.execution)
		return 0;

	bool was_hopeless = hit.execution->ended_by;
	__u64 saved_pointer;
	bpf_probe_read_user(&saved_pointer, sizeof(saved_pointer), (const void *)registers->rbp);
	hit.frame = tracker_frame_at(registers->rbp, saved_pointer);
	bpf_loop(cookie >> 32, apply_event, &hit, 0);

	__u32 signal = hit.execution->signal;
	if (!hit.execution->ended_by && hit.execution->run)
		tables.hits[cookie % TRACKER_EVENTS]++;
	if (!was_hopeless && hit.execution->ended_by && signal)
		bpf_send_signal(signal == SIGSYS ? SIGSYS : SIGKILL);
	return 0;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	struct tracker_task *source = bpf_task_storage_get(&tasks, parent, 0, 0);
	struct tracker_execution *execution = current_execution();

	if (!source || !execution)
		return 0;
	if (source->generation >= TRACKER_WORKER_GENERATION)
		execution->spawned = 1;

	/* A child has its parent's stack; a thread starts an empty one. */
	bool is_thread = child->pid != child->tgid;
	struct tracker_task *task =
		is_thread ? bpf_task_storage_get(&tasks, child, 0, BPF_LOCAL_STORAGE_GET_F_CREATE)
			  : bpf_task_storage_get(&tasks, child, source, BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (!task) {
		tables.dropped++;
		return 0;
	}
	task->generation = source->generation + 1;
	task->is_thread |= is_thread;
	return 0;
}
