/*
 * Feeds the tracker's state machine from probes on call instructions, with no frame pointer and no probe on a return.
 *
 * A step is known by its return slot: the word where its call leaves the return address. It has been left once that
 * word holds something else, or a probe fires above it.
 */
#pragma once

/* A frame's number is its slot's address in words, with the step below that: a tail call shares its caller's slot. */
#define FRAME_SCALE (TRACKER_STEPS / sizeof(__u64))

struct hit {
	struct thread *thread;
	const struct family_probe *probe;
	__u64 slot;	   /* where a call made here would return through */
	__u64 caller_slot; /* where this function will, or 0 if that is not known */
};

/* Takes what other clients' requests reach. Never read. */
struct tracker_execution discarded;

static bool returns_to(__u64 slot, __u32 state, __u32 step)
{
	__u64 address = 0;

	bpf_probe_read_user(&address, sizeof(address), (const void *)slot);
	return shared.returns[state % TRACKER_STATES][step % TRACKER_STEPS][address % FAMILY_PAGE / 64] >>
		       address % 64 &
	       1;
}

static __u64 slot_of(__u32 frame, const struct hit *hit)
{
	__u32 above = frame - (__u32)(hit->slot * FRAME_SCALE);

	return hit->slot + above / TRACKER_STEPS * sizeof(__u64);
}

/*
 * Whether the step before this one is on the stack. If this thread has never hit its probe, and yet this function
 * returns to it, it was entered before the probe was there, as an event loop is. The steps outside it are then assumed.
 */
static bool has_caller(const struct hit *hit, struct tracker_stack *stack, struct tracker_event event, __u32 frame)
{
	__u32 before = (event.step - 1U) % TRACKER_STEPS;

	if (stack->depth == event.step && returns_to(slot_of(stack->frames[before], hit), event.state, before))
		return true;
	if (hit->thread->fired[event.state % TRACKER_STATES] >> before & 1)
		return false;
	if (!(shared.gaps[event.state % TRACKER_STATES] >> before & 1) && hit->caller_slot &&
	    !returns_to(hit->caller_slot, event.state, before))
		return false;

	__u32 outer = (hit->caller_slot ?: hit->slot) * FRAME_SCALE + TRACKER_STEPS - 1 - before;
	for (__u32 i = 0; i < TRACKER_STEPS; i++)
		stack->frames[i] = outer > frame ? outer : frame + 1;
	stack->depth = event.step;
	return true;
}

static void enter(const struct hit *hit, struct tracker_event event)
{
	__u32 state = event.state % TRACKER_STATES, step = event.step % TRACKER_STEPS;
	struct tracker_stack *stack = &hit->thread->stacks[state];
	struct tracker_frame frame = { hit->slot * FRAME_SCALE + TRACKER_STEPS - 1 - step, 0 };
	bool counts = is_serving(hit->thread);

	hit->thread->fired[state] |= 1U << step;
	tracker_leave(stack, frame.self);
	if (step ? !has_caller(hit, stack, event, frame.self) : stack->depth)
		return;
	tracker_enter(counts ? &shared.execution : &discarded, stack, shared.tracker.plan.states[state], event, frame);
	if (counts)
		__sync_fetch_and_add(&shared.entered[state][step], 1);
}

static long apply_event(__u32 index, struct hit *hit)
{
	struct tracker_event event = shared.tracker.events[(hit->probe->first_event + index) % TRACKER_EVENTS];

	if (event.kind == TRACKER_ENTER)
		enter(hit, event);
	return 0;
}

static long forget_state(__u32 state, struct hit *hit)
{
	hit->thread->fired[state % TRACKER_STATES] = 0;
	hit->thread->stacks[state % TRACKER_STATES].depth = 0;
	return 0;
}

static void follow_steps(struct thread *thread, const struct family_probe *probe, const struct pt_regs *registers)
{
	__u64 base = register_value(registers, probe->frame_register);
	struct hit hit = {
		.thread = thread,
		.probe = probe,
		.slot = registers->rsp - (probe->is_tail_call ? 0 : sizeof(__u64)),
		.caller_slot = base ? base + probe->frame_offset - sizeof(__u64) : 0,
	};

	if (thread->epoch != shared.epoch)
		bpf_loop(TRACKER_STATES, forget_state, &hit, 0);
	thread->epoch = shared.epoch;
	bpf_loop(probe->event_count, apply_event, &hit, 0);
}
