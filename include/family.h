/*
 * What ebfuzz shares with the kernel programs that watch an unmodified process and all that descend from it: its
 * family. docs/services.md explains the rules.
 */
#pragma once

#include "tracker.h"

/* Powers of two, so that a mask proves each index to the verifier. */
#define FAMILY_TOUCHED 65536
#define FAMILY_COMPARES 16384
#define FAMILY_OUTPUT_BYTES 65536
#define FAMILY_STACK_PAGES 64
#define FAMILY_RECENT_RUNS 16

#define FAMILY_PAGE 4096
#define FAMILY_WRITE_BYTES 16384 /* of one write to standard error */
#define FAMILY_OPERAND_BYTES 64
#define FAMILY_REGISTERS 17 /* numbered as in machine.h */
#define FAMILY_NO_CONDITION 16

/* In place of a probe's index: the first instruction of a function that has a uretprobe, or its return. */
#define FAMILY_FRAME_EDGE 0xffffffffU

enum family_role {
	FAMILY_MEMBER = 1,
	FAMILY_CLIENT, /* ebfuzz itself */
};

enum family_compare_kind {
	FAMILY_COMPARES_NOTHING,
	FAMILY_COMPARES_INTEGERS,
	FAMILY_COMPARES_BYTES,
};

/* An immediate is `value` with no register, and a register is `base` with a value of 0. */
struct family_operand {
	__s64 value;
	__u8 base, index, scale;
	__u8 in_memory; /* the sum is the operand's address */
	__u32 unused;
};

struct family_probe {
	/* Set by ebfuzz. */
	__u32 link; /* only a hit through this link counts: one that is being replaced fires for a while yet */
	__u32 first_event, event_count;
	__u32 hook;
	__s32 frame_offset;
	__u8 frame_register, is_tail_call, condition, compare_kind, width;
	struct family_operand operands[3];

	/* Set by the kernel. */
	__u32 hits;		   /* since ebfuzz last cleared them, whoever's request it was */
	__u32 run;		   /* that the rest is about */
	__u32 ways[2];		   /* not taken, taken */
	__u32 logged, last_logged; /* how many of its comparisons are in the log, and where the latest is */
};

/* The same layout as the channel's Compare. */
struct family_compare {
	__u32 hook;
	__u8 lengths[2];
	__u8 operands[2][FAMILY_OPERAND_BYTES];
	__u16 occurrence;
	__u32 order;
};

enum family_fault_stage {
	FAMILY_NO_FAULT,
	FAMILY_FAULT_CLAIMED, /* being written */
	FAMILY_FAULT_CAUGHT,  /* its handler is running, and may yet recover */
	FAMILY_FAULT_FATAL,
};

struct family_fault {
	__u32 stage, signal;
	__u32 thread; /* in the first pid namespace */
	__u32 run;    /* that the thread was serving, or 0 */
	__u32 in_worker;
	__u64 address;
	__u64 registers[FAMILY_REGISTERS];
	__u8 stack[FAMILY_STACK_PAGES][FAMILY_PAGE]; /* from the page of the stack pointer up */
};

/* One of ebfuzz's connections. */
struct family_request {
	__u64 socket;	/* the kernel's address of ebfuzz's end, only ever read through a helper */
	__u64 consumed; /* bytes that the service has read, or for UDP datagrams */
	__u32 saw_end;	/* it has read the end of the stream */
	__u32 ended;	/* a process ended while it served the request */
	__u32 forked;	/* a worker was forked for it */
	__u32 output_length;
};

/* How much of each state is on one thread's stack. */
struct family_steps {
	__u32 fired[TRACKER_STATES]; /* a bit for each step whose probe it has hit */
	struct tracker_stack stacks[TRACKER_STATES];
};

/* A map of its own, since a command's runtime maps it too, and resets the execution for each run. */
struct family_run {
	struct tracker_execution execution;
	struct family_steps origin; /* of a command at its snapshot, which each run starts from */
};

struct family_shared {
	/* Set by ebfuzz. */
	__u32 run;	  /* counts from 1; 0 between runs */
	__u32 serves_all; /* there is no client: all that the family does counts */
	__u32 adopts;	  /* what ebfuzz forks now joins the family */
	__u32 is_command; /* a fork server runs it, and any of its runs may be ended at a dead end */
	__u32 epoch;	  /* changes with a service's probed steps, and makes each thread forget its stack */
	__u32 has_uretprobes;
	__u32 first_logged_hook, logged_hook_count, first_logged_occurrence;
	__u32 is_asleep; /* ebfuzz waits for the bell, and does not look at `changes` */
	struct tracker_tables tracker;
	/* For each step, a bit for the low 12 bits of each address that its callee may return to. */
	__u64 returns[TRACKER_STATES][TRACKER_STEPS][FAMILY_PAGE / 64];
	__u32 gaps[TRACKER_STATES]; /* a bit for each step whose callee need not be the next step's function */

	/* Set by the kernel. */
	struct family_request request;
	__u32 changes;			/* counts the moments when a request may be done, and the faults */
	__s32 busy[FAMILY_RECENT_RUNS]; /* threads that serve a run and are not asleep */
	__u64 entered[TRACKER_STATES][TRACKER_STEPS];
	__u32 missed_faults; /* that came while `fault` was taken */
	__u32 touched_count, compare_count, compares_seen;
	__u32 touched[FAMILY_TOUCHED]; /* the probes that this run has hit */
	struct family_compare compares[FAMILY_COMPARES];
	char output[FAMILY_OUTPUT_BYTES + FAMILY_WRITE_BYTES];
	struct family_fault fault;
};
