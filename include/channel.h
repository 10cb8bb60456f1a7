/*
 * The memory that ebfuzz shares with its runtime inside the program.
 *
 * ebfuzz lays out a batch of inputs and raises `requested`. The runtime runs them in turn, and stops early at a run
 * that crashed or showed something new, whose feedback is then still in place. It answers by raising `answered`.
 * Bytes on the control socket only wake the other side. The program can overwrite any of this, so ebfuzz checks
 * what it reads.
 */
#pragma once

#include "sites.h"
#include "tracker.h"

#include <stddef.h>
#include <stdint.h>

/* Below 2 GiB, so that a counter is one instruction, and in a range that every sanitizer leaves to the program. */
#define CHANNEL_ADDRESS 0x70000000UL

#define CHANNEL_MAX_COUNTERS (1U << 23)
#define CHANNEL_MAX_SITES (1U << 18)
#define CHANNEL_MAXIMA 2048U
#define CHANNEL_MAX_PROBES TRACKER_EVENTS
#define CHANNEL_MAX_LEFTOVERS 8U
#define CHANNEL_MAX_INPUTS 256U
#define CHANNEL_INPUT_BYTES (1U << 26)
#define CHANNEL_MAX_COMPARES 32768U
#define CHANNEL_OPERAND_BYTES 64U
#define CHANNEL_MARGINS 64U
#define CHANNEL_FREED 8U

/* Counters are scanned this many at a time. */
#define CHANNEL_VECTOR 32U

/* The sandbox's own folder, and the current input in it. */
#define CHANNEL_FOLDER "/run"
#define CHANNEL_REPORT_NAME "report" /* a sanitizer adds its pid */

/* What a sanitizer is told to exit with while ebfuzz fuzzes. Programs seldom use it themselves. */
#define CHANNEL_SANITIZER_STATUS 86
#define CHANNEL_INPUT_PATH CHANNEL_FOLDER "/input"

/* In the environment, since a replay has no channel: the bytes that the heap may hold, and that SIGPROF asks for
 * stacks. */
#define HEAP_LIMIT_VARIABLE "EBFUZZ_HEAP_LIMIT"
#define SAMPLING_VARIABLE "EBFUZZ_SAMPLES_STACKS"

/* A light sandbox cannot be mounted at CHANNEL_FOLDER, so this says where it is. */
#define FOLDER_VARIABLE "EBFUZZ_FOLDER"

/* High, where the program's own do not reach. The runtime closes the first two once it has mapped them. */
enum {
	FD_CHANNEL = 900,
	FD_EXECUTION,
	FD_CONTROL,
	FD_INPUT,
	FD_RUNTIME, /* the first of the runtime's own */
	FD_LIMIT = 1024,
};

enum {
	MESSAGE_WAKE = 'w',
	MESSAGE_PAGE_FAULTS = 'p', /* asks for a page-fault event; the answer carries it, if there is one */
};

typedef enum {
	MODE_FORK,   /* a process for each run */
	MODE_LOOP,   /* a harness is called again and again */
	MODE_REWIND, /* one process, whose memory is put back after each run */
} RunMode;

/* A fork has only one thread, so a program that starts others is frozen before it does. */
typedef enum {
	SNAPSHOT_LATE, /* as it turns to the input */
	SNAPSHOT_BEFORE_CONSTRUCTORS,
	SNAPSHOT_BEFORE_LIBRARIES,
} SnapshotPoint;

typedef enum {
	RUN_FINISHED,
	RUN_LOST, /* ended at a dead end */
	RUN_CRASHED,
	RUN_KILLED, /* out of time or memory */
} RunOutcome;

/* What a live hook does with its operands. The runtime has a handler for each use that a kind of hook has. */
typedef enum {
	USE_LOG,      /* adds them to the log of comparisons; its tag is the hook's id */
	USE_MAXIMISE, /* raises some of the maxima; its tag is a MAXIMUM_TAG() */
	USE_HEADROOM, /* these two fill in a Margin and raise its maxima; their tag is a MARGIN_TAG() */
	USE_DANGLING,
	USE_FREED, /* notes a block for USE_DANGLING */
	USE_COUNT,
} HookUse;

/* The first of the maxima that a hook raises, and the width of its operands in bytes. */
#define MAXIMUM_TAG(slot, width) ((slot) * 16 + (width))

#define MARGIN_TAG(margin, slot) ((margin) * MAXIMUM_TAG(CHANNEL_MAXIMA, 0) + MAXIMUM_TAG(slot, 0))

/* The first maxima come from the tracker, one of each kind for each target. Feedbacks reserve the rest. */
enum {
	SLOTS_PROGRESS = 0,		/* the states reached times TRACKER_STEPS, plus the steps of the next */
	SLOTS_STATES = TRACKER_TARGETS, /* the states reached */
	SLOTS_OF_TRACKER = 2 * TRACKER_TARGETS,
};

/* What a run has cost, as maxima from `cost_slot` on. */
enum {
	COST_REPETITIONS, /* of the most frequent of the targets' steps */
	COST_HEAP,
	COST_SLOTS,
};

typedef struct {
	uint8_t maxima[CHANNEL_MAXIMA];
	uint8_t counters[CHANNEL_MAX_COUNTERS + 64]; /* scans may run a little past the last */
} FeedbackMaps;

/* Runs that get to a goal compete only with each other, so that many ways of getting there are kept. */
enum {
	TIER_ALL,
	TIER_GOAL,
	TIER_COUNT,
};

/* Operands of one comparison. Integers are little-endian. */
typedef struct {
	uint32_t hook;
	uint8_t lengths[2];
	uint8_t operands[2][CHANNEL_OPERAND_BYTES];
	uint16_t occurrence; /* how often the hook had run before, up to the most that this holds */
	uint32_t order;	     /* grows through the run; the log itself is out of order where a loop has overwritten it */
} Compare;

enum {
	MARGIN_END,   /* where an access ended, and its object's size; or its object, and a freed block */
	MARGIN_START, /* where an access began, and 0 */
	MARGIN_SIDES,
};

/* The nearest that one hook's accesses have come to failing in a run. */
typedef struct {
	bool has_side[MARGIN_SIDES];
	uint64_t operands[MARGIN_SIDES][2], gaps[MARGIN_SIDES];
	uint64_t start, end, measured_at, work, safe_from, safe_to; /* the runtime's own */
} Margin;

typedef struct {
	uint32_t offset, length;
} InputSlice;

#define ORDER_BYTES (1U << 22)
#define ORDER_TOKENS 64U

typedef struct {
	uint8_t length, bytes[CHANNEL_OPERAND_BYTES];
} OrderToken;

/* While any mutants are `wanted`, a run gives its input to the harness's own mutator and not to the harness. */
typedef struct {
	uint32_t wanted, made;
	uint64_t seed;
	uint32_t capacity;     /* of each mutant */
	uint32_t other_length; /* of the input to cross over with, which `bytes` starts with */
	OrderToken tokens[ORDER_TOKENS];
	InputSlice mutants[CHANNEL_MAX_INPUTS];
	uint8_t bytes[ORDER_BYTES];
} MutantOrder;

typedef struct {
	uint32_t first_event, event_count;
	uint32_t counter; /* 1 + the node's, whose place the probe's call has taken; or 0 */
} HostedProbe;

/* The functions through which ASan makes these system calls. The runtime writes a jump over the start of each. */
typedef enum {
	ASAN_MMAP,
	ASAN_MUNMAP,
	ASAN_MADVISE,
	ASAN_CALL_COUNT,
} AsanCall;

#define JUMP_LENGTH 7

/* Hooks whose ids are equal modulo this share their part of the log of comparisons. */
#define COMPARE_LOG_HOOKS (1U << 16)

typedef struct {
	uint64_t entries[USE_COUNT][HOOK_KIND_COUNT];
	uint64_t asan_replacements[ASAN_CALL_COUNT];

	/* Set by ebfuzz before the program starts. */
	uint32_t counter_count; /* a multiple of CHANNEL_VECTOR */
	uint32_t site_count;	/* the first counters are the targets' sites, */
	uint32_t goal_count;	/* and the first of those are goals */
	uint32_t wide_count;	/* the first counters count in `wide_counters`, since a byte reads 0 after 256 hits */
	uint32_t margin_count;
	uint32_t cost_slot; /* or 0 */
	uint32_t snapshot_point;
	int64_t asan_calls[ASAN_CALL_COUNT]; /* each one's distance from __asan_init, or all 0 */
	bool warms_allocator, hosts_tracker, is_harness, reads_stdin, reads_ahead, checks_leaks, watches_ubsan,
		has_avx2;

	/* Set by ebfuzz for a batch. */
	bool ends_lost_runs, logs_compares;
	uint32_t first_logged_hook, last_logged_hook, first_logged_occurrence;
	uint32_t mode;
	volatile bool wants_new_worker; /* cleared by the server as it forks one */
	volatile uint32_t input_count;	/* cleared to end the batch after the current run */
	InputSlice inputs[CHANNEL_MAX_INPUTS];
	uint32_t leftover_count;
	char leftovers[CHANNEL_MAX_LEFTOVERS][512]; /* paths to remove before each run; a folder before its files */
	volatile uint32_t requested;

	/* Set by the runtime. */
	volatile uint32_t answered;
	volatile uint32_t next_input;
	volatile uint32_t running;
	volatile uint32_t worker_runs; /* that the current worker has finished */
	volatile int32_t worker;       /* its pid in the sandbox */
	volatile uint32_t reported;    /* a sanitizer or the runtime has printed a crash report */
	uint32_t outcome, has_news;    /* of the last run */
	uint32_t has_new_ubsan_report; /* the last run went on after it */
	uint32_t had_threads;	       /* at the snapshot */
	uint32_t snapshot_at_input;    /* the snapshot was taken as the program touched the input, and not earlier */
	uint32_t lost_runs;	       /* in this batch */
	uint32_t unrewindable_runs;    /* in this batch: run again in a fork of their own */
	uint32_t unrewindable_call;    /* the system call that last caused that */
	uint32_t rejected;	       /* the harness wants this run's input kept out of the corpus */
	uint32_t has_mutator;	       /* the harness has one of its own */
	uint32_t compare_count, compares_seen;
	uint32_t freed_count;
	uint64_t freed[CHANNEL_FREED];
	Margin margins[CHANNEL_MARGINS];
	uint8_t compares_of_hook[COMPARE_LOG_HOOKS];
	uint16_t ring_of_hook[COMPARE_LOG_HOOKS]; /* where in `compares` its latest ones are */
	uint16_t occurrences_of_hook[COMPARE_LOG_HOOKS];
	uint8_t compare_filter[1 << 16];
	uint8_t ubsan_reports[1 << 20]; /* whether one with this hash has been seen */
	Compare compares[CHANNEL_MAX_COMPARES];
	uint32_t site_hits[CHANNEL_MAX_SITES]; /* runs since ebfuzz last cleared them */

	/* With `hosts_tracker`, what is otherwise in BPF maps. Probe i calls entry i. */
	struct tracker_execution execution;
	struct tracker_tables tables;
	HostedProbe probes[CHANNEL_MAX_PROBES];
	uint64_t probe_entries[CHANNEL_MAX_PROBES];

	_Alignas(4096) FeedbackMaps run;
	/* The highest maxima, and for each counter a bit for each bucket that it has been in. Kept by ebfuzz. */
	FeedbackMaps seen[TIER_COUNT];
	uint32_t wide_counters[CHANNEL_MAX_COUNTERS];
	uint8_t input_bytes[CHANNEL_INPUT_BYTES];
	MutantOrder order;
} Channel;

/* AFL's buckets: 1, 2, 3, 4-7, 8-15, 16-31, 32-127 and 128 or more hits. */
static inline uint8_t counter_bucket(uint8_t hits)
{
	if (hits < 4)
		return hits == 3 ? 4 : hits;
	if (hits < 32)
		return 2U << (31 - __builtin_clz(hits));
	return hits < 128 ? 64 : 128;
}

static inline void feedback_set_progress(FeedbackMaps *feedback, const struct tracker_execution *execution)
{
	for (unsigned i = 0; i < TRACKER_TARGETS; i++) {
		feedback->maxima[SLOTS_PROGRESS + i] = execution->reached[i] * TRACKER_STEPS + execution->toward[i];
		feedback->maxima[SLOTS_STATES + i] = execution->reached[i];
	}
}

static inline unsigned feedback_tier(const FeedbackMaps *feedback, uint32_t goal_count)
{
	for (uint32_t i = 0; i < goal_count; i++)
		if (feedback->counters[i])
			return TIER_GOAL;
	return TIER_ALL;
}

/* The first counter from `from` on that is not 0, or else at least `count`. */
static inline uint32_t feedback_next_hit(const FeedbackMaps *feedback, uint32_t from, uint32_t count)
{
	for (uint64_t eight; from < count; from += sizeof(eight)) {
		__builtin_memcpy(&eight, feedback->counters + from, sizeof(eight));
		if (eight)
			return from + __builtin_ctzll(eight) / 8;
	}
	return from;
}

#define FOR_EACH_HIT(i, feedback, count)                                      \
	for (uint32_t i = feedback_next_hit(feedback, 0, count); i < (count); \
	     i = feedback_next_hit(feedback, i + 1, count))
