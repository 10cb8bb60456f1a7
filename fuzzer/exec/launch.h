/* How the program is started: its arguments, its user and its sanitizers' options. */
#pragma once

#include "channel.h"
#include "fuzzer/config/campaign_plan.h"
#include "user.h"

#define RUNTIME_NAME "ebfuzz-runtime.so"

typedef struct ExecutorOps ExecutorOps;
typedef struct ProbedService ProbedService;

/* A copy of a module in which one call to an allocator is written over, so that it gives NULL. */
typedef struct {
	const char *module; /* the original's path, or NULL if nothing fails */
	uint32_t offset;
	bool is_library;
} FailedCall;

/* What the call becomes, as printf(1) takes it too: xor %eax, %eax and a NOP. */
#define FAILING_CODE "\061\300\017\037\000"

typedef struct {
	const Config *config;
	const Program *program;
	const Graph *graph;
	const GPtrArray *targets;
	User user;
	char **argv;		   /* with the input's path for @@ */
	char *suffix, *input_name; /* of the input file; the suffix may be empty */
	bool reads_stdin, is_harness;
	uint32_t sanitizers; /* GraphFlags */
	bool has_shadow;     /* its sanitizer reserves terabytes, so no rlimit can bound its memory */
	uint32_t hunted;     /* 1 << FaultKind for each kind that a target names */
	bool stops_at_ubsan; /* where no runtime can watch for its reports */
	bool watches_ubsan;
	uint64_t heap_limit;	 /* bytes that a run may hold before that counts as a crash; or 0 */
	uint64_t resident_limit; /* bytes at which it is killed */
	bool has_other_layout;	 /* of memory, to see whether a crash depends on that */
	json_t *needs;		 /* borrowed: see Plan */
	FailedCall failed_call;
	int64_t asan_calls[ASAN_CALL_COUNT]; /* as in the Channel */

	const ExecutorOps *ops; /* for an unmodified program, or else NULL */
	ProbedService *probed;	/* what a service's executors share, or NULL */
	void (*free_probed)(ProbedService *probed);
} Launch;

Launch *launch_new(const Plan *plan, GError **error);
void launch_free(Launch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launch, launch_free)

static inline bool launch_hunts(const Launch *launch, FaultKind kind)
{
	return launch->hunted & 1U << kind;
}

typedef enum {
	PURPOSE_FUZZ,	/* with cheap reports */
	PURPOSE_REPLAY, /* with full reports. The runtime only prints those that no sanitizer would */
} Purpose;

char **launch_environment(const Launch *launch, Purpose purpose);

/* ebfuzz's own with the config's settings, and nothing added. */
char **launch_user_environment(const Launch *launch);

/* A shell command that runs `words` on a file as a replay does, without ebfuzz. `reports` are a replay's, or NULL. */
char *launch_shell_command(const Launch *launch, char *const *words, const char *input_path, const GPtrArray *reports);
