/*
 * SDFuzz's Algorithm 2: follows a run's call stack through the target states. Compiles as BPF and as ordinary C.
 *
 * A probe stands for a list of events. A step is entered at the probe before its call, and is known by its function's
 * frame pointer. It has been left once any probe fires in that frame or above it, which holds for a return, an
 * exception and longjmp alike; a probe after each call makes sure that one does.
 */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

/* Powers of two, so that a mask proves each index to the verifier. */
#define TRACKER_TARGETS 8
#define TRACKER_STATES 16 /* of all targets together; the kernel keeps at most 4 KB for a task */
#define TRACKER_STEPS 32
#define TRACKER_EVENTS 65536

enum tracker_event_kind {
	TRACKER_ENTER,
	TRACKER_LEAVE,
	TRACKER_DEAD_END,
};

struct tracker_event {
	__u8 kind;
	__u8 state; /* for a dead end, its target's last */
	__u8 step;  /* for a dead end, the steps that must be its callers; 0 for any */
	__u8 unused;
};

struct tracker_state {
	__u8 target;
	__u8 order; /* among its target's states */
	__u8 steps;
	__u8 unused;
};

struct tracker_plan {
	struct tracker_state states[TRACKER_STATES];
	__u32 must_lose; /* a bit for each target that a run must have lost to be ended; 0 ends none */
};

/* How much of one state is on one thread's stack. */
struct tracker_stack {
	__u32 run;
	__u16 depth;
	__u16 unbroken; /* leading steps with no other frame between them */
	__u32 frames[TRACKER_STEPS];
};

/* One run. The runtime resets it to what it was at the snapshot. */
struct tracker_execution {
	__u32 run;		       /* counts from 1; 0 before the snapshot */
	__u32 signal;		       /* that ends a lost run, or 0 to let it go on */
	__u32 lost;		       /* a bit for each target */
	__u32 ended_by;		       /* 1 + the event that made the run hopeless, or 0 */
	__u32 spawned;		       /* a thread or a child may get where this one cannot */
	__u8 reached[TRACKER_TARGETS]; /* states, in order */
	__u8 toward[TRACKER_TARGETS];  /* the most steps of the next state since then */
	__u8 deepest[TRACKER_STATES];  /* the most steps of each state, in any order */
};

/* Where a probe fired. */
struct tracker_frame {
	__u32 self, caller;
};

/* Frame pointers in words: 32 bits of that order the frames of any one stack. */
static inline struct tracker_frame tracker_frame_at(__u64 pointer, __u64 saved_pointer)
{
	return (struct tracker_frame){ pointer / 8, saved_pointer / 8 };
}

/* Before the snapshot, events build the `origin`. The first thread's stack starts from that in each run. */
static inline struct tracker_stack *tracker_stack_for_run(struct tracker_stack *own, struct tracker_stack *origin,
							  __u32 run, bool is_thread)
{
	if (run == 0)
		return origin;
	if (own->run != run && !is_thread) {
		*own = *origin;
		own->run = run;
	}
	return own;
}

static inline void tracker_leave(struct tracker_stack *stack, __u32 frame)
{
	__u32 depth = stack->depth;

	for (int i = 0; i < TRACKER_STEPS && depth > 0 && stack->frames[(depth - 1) % TRACKER_STEPS] <= frame; i++)
		depth--;
	stack->depth = depth;
	if (stack->unbroken > depth)
		stack->unbroken = depth;
}

/* Whether the stack's steps are all of the frame's callers. */
static inline bool tracker_follows(const struct tracker_stack *stack, struct tracker_frame frame)
{
	return stack->unbroken == stack->depth &&
	       (stack->depth == 0 || stack->frames[(stack->depth - 1U) % TRACKER_STEPS] == frame.caller);
}

static inline void tracker_enter(struct tracker_execution *execution, struct tracker_stack *stack,
				 struct tracker_state state, struct tracker_event event, struct tracker_frame frame)
{
	__u32 target = state.target % TRACKER_TARGETS;
	__u8 depth = event.step + 1;

	if (stack->depth != event.step)
		return;
	if (tracker_follows(stack, frame))
		stack->unbroken = depth;
	stack->frames[event.step % TRACKER_STEPS] = frame.self;
	stack->depth = depth;

	if (execution->deepest[event.state % TRACKER_STATES] < depth)
		execution->deepest[event.state % TRACKER_STATES] = depth;
	if (execution->reached[target] != state.order)
		return;
	if (depth == state.steps) {
		execution->reached[target]++;
		execution->toward[target] = 0;
	} else if (execution->toward[target] < depth) {
		execution->toward[target] = depth;
	}
}

static inline bool tracker_may_lose(const struct tracker_plan *plan, const struct tracker_execution *execution,
				    struct tracker_event event)
{
	__u32 state = event.state % TRACKER_STATES;

	return event.kind == TRACKER_DEAD_END && execution->run && !execution->spawned &&
	       execution->deepest[state] != plan->states[state].steps;
}

/* Returns whether the run has now lost every target. */
static inline bool tracker_lose(const struct tracker_plan *plan, struct tracker_execution *execution,
				struct tracker_event event)
{
	execution->lost |= 1U << (plan->states[event.state % TRACKER_STATES].target % TRACKER_TARGETS);
	return plan->must_lose && (execution->lost & plan->must_lose) == plan->must_lose;
}

/*
 * Applies one event to its state's stack. Returns whether the run has now lost every target.
 * A probe lists later states first, so that it advances a target by one state at most.
 */
static inline bool tracker_apply(const struct tracker_plan *plan, struct tracker_execution *execution,
				 struct tracker_stack *stack, struct tracker_event event, struct tracker_frame frame)
{
	struct tracker_state state = plan->states[event.state % TRACKER_STATES];

	tracker_leave(stack, frame.self);
	if (event.kind == TRACKER_ENTER)
		tracker_enter(execution, stack, state, event, frame);
	if (!tracker_may_lose(plan, execution, event))
		return false;
	return (!event.step || (stack->depth == event.step && tracker_follows(stack, frame))) &&
	       tracker_lose(plan, execution, event);
}

/* What ebfuzz shares with the code that runs the state machine. */
struct tracker_tables {
	struct tracker_plan plan;
	struct tracker_event events[TRACKER_EVENTS];
	__u32 hits[TRACKER_EVENTS]; /* of each probe, at its first event, that left their run some hope */
	__u32 dropped;		    /* tasks that could not be followed, for lack of memory */
};

/* Kept for each enrolled task. */
struct tracker_task {
	__u32 generation; /* 0 for the sandbox's init, 1 for the fork server, 2 for a worker */
	__u32 is_thread;
	struct tracker_stack stacks[TRACKER_STATES];
};

#define TRACKER_WORKER_GENERATION 2
