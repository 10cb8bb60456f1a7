/* Who belongs to the family, and which of its threads are at work for ebfuzz. */
#pragma once

struct thread {
	__u32 serving;	   /* the run whose request it last took up */
	__u32 busy;	   /* the run in whose count of busy threads it stands, or 0 */
	bool is_handed;	   /* another thread woke it for the request, and it has not read the connection itself */
	bool has_accepted; /* it has taken the connection, and read nothing from it yet */
	bool is_worker;	   /* a process that was forked for the connection, and has served no other */
	__u32 epoch;	   /* that its steps are of: a service's, or the number of a command's run */
	struct family_steps steps;
};

/* Kept with each process's first thread, which is all that a pidfd can name. */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, __u32);
} roles SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads SEC(".maps");

/* Has an entry for each process that is a worker, for ebfuzz to look up. */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, __u32);
} workers SEC(".maps");

/* Carries no data: it wakes ebfuzz to look at `shared`. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 16);
} bell SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct family_run);
} runs SEC(".maps");

struct family_shared shared;

static struct family_run *current_run(void)
{
	__u32 key = 0;

	return bpf_map_lookup_elem(&runs, &key);
}

/* The bell costs the service an interrupt, so it is spared while ebfuzz is looking anyway. */
static void announce(bool always_rings)
{
	__u32 nothing = 0;

	__sync_fetch_and_add(&shared.changes, 1);
	if (always_rings || *(volatile __u32 *)&shared.is_asleep)
		bpf_ringbuf_output(&bell, &nothing, sizeof(nothing), 0);
}

static __u32 role_of(struct task_struct *task)
{
	__u32 *role = bpf_task_storage_get(&roles, task->group_leader, 0, 0);

	return role ? *role : 0;
}

/* For the scheduler's tracepoints, where nothing may be allocated. */
static struct thread *known_thread(struct task_struct *task)
{
	return bpf_task_storage_get(&threads, task, 0, 0);
}

/* NULL outside the family. */
static struct thread *current_thread(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = known_thread(task);

	if (thread || role_of(task) != FAMILY_MEMBER)
		return thread;
	thread = bpf_task_storage_get(&threads, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
	shared.tracker.dropped += !thread;
	return thread;
}

static bool is_serving(const struct thread *thread)
{
	return shared.run && (shared.serves_all || thread->serving == shared.run);
}

static void set_idle(struct thread *thread)
{
	__u32 run = __sync_lock_test_and_set(&thread->busy, 0);

	if (run && run == shared.run && __sync_fetch_and_add(&shared.busy[run % FAMILY_RECENT_RUNS], -1) == 1)
		announce(false);
}

static void set_busy(struct thread *thread)
{
	__u32 run = shared.run;

	if (run && thread->serving == run && __sync_lock_test_and_set(&thread->busy, run) != run)
		__sync_fetch_and_add(&shared.busy[run % FAMILY_RECENT_RUNS], 1);
}

static void start_serving(struct thread *thread)
{
	thread->serving = shared.run;
	set_busy(thread);
}

/* For the current thread. */
static void stop_serving(struct thread *thread)
{
	if (thread->is_worker)
		bpf_task_storage_delete(&workers, bpf_get_current_task_btf()->group_leader);
	thread->serving = 0;
	thread->has_accepted = thread->is_worker = false;
	set_idle(thread);
}

static void inherit(struct thread *child, struct thread *parent, bool is_process)
{
	child->busy = 0;
	child->is_worker = parent->is_worker || (is_process && parent->has_accepted && is_serving(parent));
	if (!is_serving(parent))
		return;
	shared.request.forked |= child->is_worker;
	start_serving(child);
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	bool is_process = child->pid == child->tgid;
	__u32 role = role_of(parent), member = FAMILY_MEMBER;

	if (role != FAMILY_MEMBER && !(role == FAMILY_CLIENT && shared.adopts && is_process))
		return 0;
	if (is_process && !bpf_task_storage_get(&roles, child, &member, BPF_LOCAL_STORAGE_GET_F_CREATE))
		shared.tracker.dropped++;

	/* A command's fork server gives its workers no exit signal. Anything else may get where its parent cannot. */
	struct thread *source = known_thread(parent);
	struct family_run *run = current_run();
	if (run && run->execution.run &&
	    (shared.is_command ? child->exit_signal : source && source->is_worker && is_serving(source)))
		run->execution.spawned = 1;
	if (!source)
		return 0;

	/* A child has its parent's stack; a thread starts an empty one. */
	struct thread *thread = is_process
					? bpf_task_storage_get(&threads, child, source, BPF_LOCAL_STORAGE_GET_F_CREATE)
					: bpf_task_storage_get(&threads, child, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (thread)
		inherit(thread, source, is_process);
	else
		shared.tracker.dropped++;
	if (thread && thread->is_worker && is_process)
		bpf_task_storage_get(&workers, child, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
	return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *previous, struct task_struct *next)
{
	if (!shared.run)
		return 0;

	struct thread *thread = known_thread(next);
	if (thread)
		set_busy(thread);
	thread = known_thread(previous);
	if (thread && !preempted && previous->__state & TASK_INTERRUPTIBLE)
		set_idle(thread);
	return 0;
}

/* A thread pool gets its work through a futex, a pipe or an eventfd. */
SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	struct thread *woken = shared.run ? known_thread(task) : 0;

	if (!woken)
		return 0;

	struct task_struct *current = bpf_get_current_task_btf();
	struct thread *waker = known_thread(current);
	long call = ((struct pt_regs *)bpf_task_pt_regs(current))->orig_rax;
	if (waker && (call == __NR_futex || call == __NR_write)) {
		if (is_serving(waker) && !woken->is_worker && !is_serving(woken)) {
			woken->serving = shared.run;
			woken->is_handed = true;
		} else if (!is_serving(waker) && woken->is_handed) {
			woken->serving = 0;
		}
	}
	set_busy(woken);
	return 0;
}
