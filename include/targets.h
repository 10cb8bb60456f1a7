/* Targets: reports and findings, resolved against the graph. Nothing after this knows their format. */
#pragma once

#include "findings.h"
#include "graph.h"

typedef enum {
	FRAME_EXACT,
	FRAME_MOVED,	  /* found by function and by who calls whom, as its line disagrees */
	FRAME_HIDDEN,	  /* in this build's stack, and hidden from the report by a tail call */
	FRAME_UNRESOLVED, /* not in the graph */
} Resolution;

typedef struct {
	Frame reported; /* empty when hidden */
	Resolution resolution;
	char *reason;		     /* for the user, unless it is exact and unambiguous; else NULL */
	const char *function, *file; /* in this build; interned, and NULL when unresolved */
	GArray *lines; /* unsigned: where in this build it may stand. Empty means anywhere in `function` */
	/* Frame: what this build may have just inside it though the report does not show it. Line 0 is any line. */
	GArray *hideable;
	Span code; /* where it has no line: the addresses, in the reported module, of the node that it stands in */
	bool gap;  /* anything may stand between it and the next frame inwards */
	bool any_function; /* its file and line are all that count, as a lambda or a macro puts several on one */
} TargetFrame;

/* Where it stands in this build, on the first of its lines; or as reported, if it is unresolved. */
Frame target_frame_place(const TargetFrame *frame);

/* Whether a frame of this build is the target's. One that is unresolved is known only by its name. */
bool target_frame_accepts(const TargetFrame *frame, const Frame *actual);

/* Whether a frame of this build is skipped when it stands just inside the target's. */
bool target_frame_hides(const TargetFrame *frame, const Frame *actual);

/* One real stack frame: a run of frames that were inlined into each other. */
typedef struct Step {
	GArray *nodes;	/* NodeId: where the next step is called, or for the last step the site. Never empty */
	unsigned frame; /* index of its innermost frame in the state */
	bool direct;	/* the step before it calls it with nothing unknown between */
} Step;

static inline FunctionId step_function(const Graph *graph, const Step *step)
{
	return graph->nodes[g_array_index(step->nodes, NodeId, 0)].function;
}

#define STATE_MAX_STEPS 32  /* the innermost are kept; few stacks are deeper once recursion is collapsed */
#define TARGET_MAX_STATES 4 /* the last are kept: a race's three, or a finding and the end of its flow */
#define COMPARED_FRAMES 3   /* how many of a report's innermost frames a crash must share */

/* A call stack to reach. Recursion is collapsed. */
typedef struct {
	StateRole role;
	GArray *frames; /* TargetFrame, outermost first */
	GArray *steps;	/* Step, outermost first; empty if no frame resolved */
} TargetState;

typedef enum {
	TARGET_REACHABLE,
	TARGET_NO_STATIC_PATH,
	TARGET_NOT_BUILT,
} Standing;

/* How the line of a finding became code. */
typedef enum {
	PLACED_ON_LINE, /* or on the next that has code, which runs whenever it does */
	PLACED_AT_USES, /* it is in a macro, and the site is where that is used */
	PLACED_BEFORE,	/* the optimiser left it no code. The site is the line before, which shows nothing of it */
} Placement;

typedef struct {
	char *id;		     /* stable and unique, and fit to be a file name: parse_row-5f1c */
	const char *function, *file; /* of the site; interned */
	unsigned line;
	double score; /* 1 for a report; for findings, the share of the tools that flag the function */
	Standing standing;
	Placement placement;
	Report *report;	      /* owned; NULL for findings */
	GPtrArray *findings;  /* Finding, borrowed: those in one basic block. Empty for a report */
	GPtrArray *tools;     /* interned names of the analysers behind `findings` */
	GArray *states;	      /* TargetState, in reaching order. The last has steps, unless it is not built */
	GArray *arrivals;     /* see target_arrivals() */
	GArray *compared;     /* TargetFrame, innermost first: a report's frames that a crash must share */
	GPtrArray *recursing; /* for stack exhaustion, the interned names of the functions that recurse */
	char *digest;	      /* of all that tells it from other targets */
} Target;

/* Whether fuzzing can settle it. A report proves that there is a path, whatever the graph says. */
static inline bool target_takes_work(const Target *target)
{
	return target->standing == TARGET_REACHABLE || (target->report && target->standing != TARGET_NOT_BUILT);
}

/* Whether a target gets the techniques that only a few can have. Among many findings, only the reports do. */
bool target_is_foremost(const GPtrArray *targets, unsigned index);

/* A GPtrArray of Target that owns them. */
GPtrArray *targets_new(void);

/*
 * Adds a report's target, unless an equal one is there, and takes the report. A report whose last state has no frame
 * that resolves is an error, and so is one that needs a sanitizer that the program lacks.
 */
bool targets_add_report(GPtrArray *targets, Graph *graph, Report *report, GError **error);

/* Adds a target for each basic block with findings, best score first. It is an error if none is in the program. */
bool targets_add_findings(GPtrArray *targets, const Graph *graph, const Findings *findings, GError **error);

/* The state of the fault, or for a leak of the allocation. */
static inline const TargetState *target_last_state(const Target *target)
{
	return &g_array_index(target->states, TargetState, target->states->len - 1);
}

/* The frame of that state's innermost step. The target must be built. */
const TargetFrame *target_site_frame(const Target *target);

/* The nodes where the target's fault happens. NULL if it is not built. */
const GArray *target_sites(const Target *target);

/* The nodes whose running makes the target reached: its sites, and for an assertion the blocks that test it. */
static inline const GArray *target_arrivals(const Target *target)
{
	return target->arrivals;
}

typedef enum {
	MATCH_NONE,
	MATCH_NEAR, /* the site agrees, but not the kind or the callers */
	MATCH_FULL,
} Match;

/* Compares a symbolised crash of this build with the target. docs/reports.md gives the rule. */
Match target_match(const Target *target, const Report *crash);

/* The option of -fsanitize that the program lacks if it can show none of these kinds, a bit for each. Else NULL. */
const char *missing_sanitizer(const Graph *graph, uint32_t fault_kinds);

bool has_assertions(const Graph *graph);

/* The first of the Reports that matches in full, or NULL. */
const Report *target_first_match(const Target *target, const GPtrArray *reports);

/* For a crash that matches: 0 if it is the target's own fault, and more the further it has gone from its object. */
uint64_t target_fault_distance(const Target *target, const Report *crash);

/* Whether it lies beside another global variable than the report's. */
bool target_hits_other_global(const Target *target, const Report *crash);

/* Whether it has gone so far from a global variable that another build may have a second one there. */
bool target_leaves_red_zone(const Target *target, const Report *crash);

/* For a crash that is only near: how it differs, as a clause. */
char *target_difference(const Target *target, const Report *crash);

/* Compares a crash with one of the target's findings. For a leak, the caller must also see that the line ran. */
Match finding_match(const Target *target, const Finding *finding, const Report *crash);
