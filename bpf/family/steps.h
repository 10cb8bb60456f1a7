/*
 * Feeds the tracker's state machine from probes on call instructions, with no frame pointer.
 *
 * A step is known by its return slot: the word where its call leaves the return address. It has been left once that
 * word holds something else, or a probe fires above it. A slot that nothing overwrites can outlast its frame, and a
 * uretprobe on the step's function closes that gap.
 */
#pragma once

/* A frame's number is its slot's address in words, with the step below that: a tail call shares its caller's slot. */
#define FRAME_SCALE (TRACKER_STEPS / sizeof(__u64))

struct hit {
	struct thread *thread;
	struct family_run *run;
	struct family_steps *steps;
	__u32 first_event;
	__u64 slot;	   /* where a call made here would return through */
	__u64 caller_slot; /* where this function will, or 0 if that is not known */
};

/* Takes what other clients' requests reach. Never read. */
struct tracker_execution discarded;

static __u64 word_at(__u64 slot)
{
	__u64 word = 0;

	bpf_probe_read_user(&word, sizeof(word), (const void *)slot);
	return word;
}

static bool is_return_of(__u64 address, __u32 state, __u32 step)
{
	__u64 bits = shared.returns[state % TRACKER_STATES][step % TRACKER_STEPS][address % FAMILY_PAGE / 64];

	return bits >> address % 64 & 1;
}

static __u64 slot_of(__u32 frame, const struct hit *hit)
{
	__u32 above = frame - (__u32)(hit->slot * FRAME_SCALE);

	return hit->slot + above / TRACKER_STEPS * sizeof(__u64);
}

static __u32 frame_at(__u64 slot, __u32 step)
{
	return slot * FRAME_SCALE + TRACKER_STEPS - 1 - step;
}

/* For a step that was seen to be entered. A uretprobe puts the start of the kernel's own page into the slot. */
static bool is_still_open(const struct hit *hit, __u32 state, __u32 step)
{
	__u64 address = word_at(slot_of(hit->steps->stacks[state % TRACKER_STATES].frames[step % TRACKER_STEPS], hit));

	return is_return_of(address, state, step) || (shared.has_uretprobes && address && address % FAMILY_PAGE == 0);
}

/*
 * Whether the step before this one is on the stack. If this thread has never hit its probe, and yet this function
 * returns to it, it was entered before the probe was there, as an event loop is. The steps outside it are then assumed.
 */
static bool has_caller(const struct hit *hit, struct tracker_stack *stack, struct tracker_event event, __u32 frame)
{
	__u32 before = (event.step - 1U) % TRACKER_STEPS;

	if (stack->depth == event.step && is_still_open(hit, event.state, before))
		return true;
	if (hit->steps->fired[event.state % TRACKER_STATES] >> before & 1)
		return false;
	if (!(shared.gaps[event.state % TRACKER_STATES] >> before & 1) && hit->caller_slot &&
	    !is_return_of(word_at(hit->caller_slot), event.state, before))
		return false;

	__u32 outer = frame_at(hit->caller_slot ?: hit->slot, before);
	for (__u32 i = 0; i < TRACKER_STEPS; i++)
		stack->frames[i] = outer > frame ? outer : frame + 1;
	stack->depth = event.step;
	stack->unbroken = 0;
	return true;
}

static void enter(const struct hit *hit, struct tracker_event event)
{
	__u32 state = event.state % TRACKER_STATES, step = event.step % TRACKER_STEPS;
	struct tracker_stack *stack = &hit->steps->stacks[state];
	struct tracker_frame frame = { frame_at(hit->slot, step), frame_at(hit->caller_slot, step - 1) };
	bool counts = is_serving(hit->thread);

	hit->steps->fired[state] |= 1U << step;
	tracker_leave(stack, frame.self);
	if (step ? !has_caller(hit, stack, event, frame.self) : stack->depth)
		return;
	tracker_enter(counts ? &hit->run->execution : &discarded, stack, shared.tracker.plan.states[state], event,
		      frame);
	if (counts)
		__sync_fetch_and_add(&shared.entered[state][step], 1);
}

struct audit {
	const struct hit *hit;
	__u32 state;
	bool has_failed;
};

static long audit_step(__u32 step, struct audit *audit)
{
	audit->has_failed = !is_still_open(audit->hit, audit->state, step);
	return audit->has_failed;
}

/* Whether the first `depth` steps are all of this function's callers. Each is checked, as probes may be retired. */
static bool is_called_by_steps(const struct hit *hit, __u32 state, __u32 depth)
{
	const struct tracker_stack *stack = &hit->steps->stacks[state % TRACKER_STATES];
	struct audit audit = { hit, state, false };

	if (stack->unbroken < depth ||
	    stack->frames[(depth - 1) % TRACKER_STEPS] != frame_at(hit->caller_slot, depth - 1))
		return false;
	bpf_loop(depth, audit_step, &audit, 0);
	return !audit.has_failed;
}

/* Of a service, only a process that was forked for ebfuzz's connection can ever be lost. */
static bool is_lost(const struct hit *hit, struct tracker_event event)
{
	struct tracker_execution *execution = &hit->run->execution;

	return (shared.is_command || hit->thread->is_worker) && is_serving(hit->thread) &&
	       tracker_may_lose(&shared.tracker.plan, execution, event) &&
	       (!event.step || is_called_by_steps(hit, event.state, event.step)) &&
	       tracker_lose(&shared.tracker.plan, execution, event);
}

static long apply_event(__u32 index, struct hit *hit)
{
	__u32 number = (hit->first_event + index) % TRACKER_EVENTS;
	struct tracker_event event = shared.tracker.events[number];

	if (event.kind == TRACKER_ENTER)
		enter(hit, event);
	else if (!hit->run->execution.ended_by && is_lost(hit, event))
		hit->run->execution.ended_by = number + 1;
	return 0;
}

/* A service's origin is empty. */
static long reset_state(__u32 index, struct hit *hit)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 state = index % TRACKER_STATES;

	hit->thread->steps.fired[state] = hit->run->origin.fired[state];
	hit->thread->steps.stacks[state] = hit->run->origin.stacks[state];
	if (task->pid != task->tgid)
		hit->thread->steps.stacks[state].depth = 0;
	return 0;
}

static void find_steps(struct hit *hit)
{
	__u32 epoch = shared.is_command ? hit->run->execution.run : shared.epoch;

	hit->steps = shared.is_command && !epoch ? &hit->run->origin : &hit->thread->steps;
	if (hit->thread->epoch != epoch)
		bpf_loop(TRACKER_STATES, reset_state, hit, 0);
	hit->thread->epoch = epoch;
}

/* Returns whether that has ended the run. */
static bool follow_steps(struct thread *thread, const struct family_probe *probe, const struct pt_regs *registers)
{
	__u64 base = register_value(registers, probe->frame_register);
	struct family_run *run = current_run();
	struct hit hit = {
		.thread = thread,
		.run = run,
		.first_event = probe->first_event,
		.slot = registers->rsp - (probe->is_tail_call ? 0 : sizeof(__u64)),
		.caller_slot = base ? base + probe->frame_offset - sizeof(__u64) : 0,
	};

	if (!run)
		return false;

	bool was_hopeless = run->execution.ended_by;
	find_steps(&hit);
	bpf_loop(probe->event_count, apply_event, &hit, 0);

	__u32 signal = run->execution.signal;
	if (was_hopeless || !run->execution.ended_by || !signal)
		return false;
	bpf_send_signal(shared.is_command && signal == SIGSYS ? SIGSYS : SIGKILL);
	return true;
}

static long close_state(__u32 index, struct hit *hit)
{
	__u32 state = index % TRACKER_STATES;
	struct tracker_stack *stack = &hit->steps->stacks[state];

	tracker_leave(stack, frame_at(hit->slot - sizeof(__u64), 0));
	/* The kernel is about to replace what this slot holds, and that would pass for any step's. */
	if (stack->depth && slot_of(stack->frames[(stack->depth - 1U) % TRACKER_STEPS], hit) == hit->slot &&
	    !is_still_open(hit, state, stack->depth - 1U))
		tracker_leave(stack, frame_at(hit->slot, 0));
	return 0;
}

/* At a function's first instruction and after its return, every frame below the stack pointer is gone. */
static void close_frames(struct thread *thread, const struct pt_regs *registers)
{
	struct hit hit = { .thread = thread, .run = current_run(), .slot = registers->rsp };

	if (!hit.run)
		return;
	find_steps(&hit);
	bpf_loop(TRACKER_STATES, close_state, &hit, 0);
}
