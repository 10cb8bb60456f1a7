/*
 * The library that ebfuzz preloads into the program. Sanitizers intercept libc, and the program may be anywhere inside
 * it when the runtime takes over, so the runtime makes its own system calls. They return -errno.
 */
#pragma once

#include "channel.h"
#include "harness.h"

#include <signal.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define EXPORTED __attribute__((visibility("default")))
#define NORETURN __attribute__((noreturn))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PAGE 4096UL

/* Bytes. Sanitizers and glibc serve larger blocks straight from mmap. */
#define LARGEST_SIZE_CLASS (128UL << 10)

#define channel ((Channel *)CHANNEL_ADDRESS)

#pragma GCC visibility push(hidden)

/* arch/x86_64/machine.S */

long system_call(long number, long a, long b, long c, long d, long e, long f);
extern const char system_gate[], system_call_return[], system_gate_end[];
void signal_return(void);
void *memcpy(void *to, const void *from, size_t length);
void *memset(void *to, int byte, size_t length);

/* Marks the snapshot point and runs `function` on the runtime's stack. Returns when that does, and at each resume. */
void context_save(void (*function)(void));
/* Leaves the current stack for the runtime's, runs `function`, and resumes at the snapshot point. */
NORETURN void context_switch(void (*function)(void));

#define SYS_PADDED(name, a, b, c, d, e, f, ...) \
	system_call(name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define SYS(name, ...) SYS_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* system.c */

typedef struct {
	void *handler;
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
} SignalAction;

/* A system call of the program's, caught before it was made. */
typedef struct {
	long number;
	long arguments[6];
} Call;

void signal_handle(int signal, void (*handler)(int, siginfo_t *, void *), unsigned long flags);
long call_make(const Call *call);
NORETURN void process_exit(int status);
bool starts_with(const char *text, const char *prefix);

/* arch/x86_64/registers.c */

Call call_caught(const siginfo_t *info, const ucontext_t *context);
/* What the program gets from the caught call once the handler has returned. */
void call_set_result(ucontext_t *context, long result);
/* Has the program make the caught call again once the handler has returned. */
void call_repeat(ucontext_t *context, const Call *call);
uintptr_t context_program_counter(const ucontext_t *context);
uintptr_t context_stack_pointer(const ucontext_t *context);

/* arch/x86_64/scan.c */

/* Whether a run has a higher maximum or a new bucket. The processor must have AVX2. */
bool news_by_vector(const FeedbackMaps *run, const FeedbackMaps *seen, uint32_t count);

/* arch/x86_64/jump.c */

/* Writes JUMP_LENGTH bytes that jump to the address in `slot`, which must be in the channel. */
void jump_write(uint8_t *code, const uint64_t *slot);

/* start.c */

/* Where the input is. It is known before main() starts. */
extern const char *sandbox_folder;

/* Tells MemorySanitizer, which sees none of the runtime's writes. */
void mark_initialised(const void *memory, size_t size);

/* wrapped.c */

typedef enum {
	WRAPPED_READ,
	WRAPPED_LSEEK,
	WRAPPED_SIGACTION,
	WRAPPED_SIGNAL,
	WRAPPED_SYSV_SIGNAL,
	WRAPPED_LONGJMP,
	WRAPPED_BSD_LONGJMP,
	WRAPPED_SIGLONGJMP,
	WRAPPED_CHECKED_LONGJMP,
	WRAPPED_COUNT,
} Wrapped;

/* The function that the program would call without the runtime. */
void *wrapped_original(Wrapped function);
/* A lookup in a worker's first run would leave other bytes on the stack than its later runs find there. */
void wrapped_find_all(void);

/* mutator.c */

/* Makes the mutants of this input that the channel's order asks for. */
void order_fill(const uint8_t *input, size_t length);

/* server.c */

/* Freezes the program here as a fork server. Returns in a worker, at the start of each run. */
void snapshot_take(void);
/* How this worker runs. */
RunMode worker_mode(void);
/* Waits for the next input. Ends this worker if that is to run in another mode, or in a new worker. */
void worker_begin_next_run(void);
/* Ends this worker, and has the current input run again in a plain fork. */
NORETURN void worker_give_up(long system_call);

/* arena.c */

/* In a looping worker: from now on, ASan's large blocks reuse the pages of those that were freed. */
void arena_install(void);

/* late.c */

/* Lets the program run on, and takes the snapshot just before it first touches the input. */
void snapshot_take_late(void);

/* batch.c */

void batch_attach(struct tracker_execution *mapped);
/* Notes the state that each run starts from. */
void batch_open(void);
/* Returns when there is an input to run. */
void batch_wait(void);
void batch_wake_ebfuzz(void);
void run_begin(RunMode mode);
void run_end(RunOutcome outcome);
bool run_was_lost(void);
InputSlice run_input(void);

/* news.c */

/* Counts the run's sites, and says whether it showed anything that has not been seen. */
bool feedback_judge(void);

/* descriptors.c */

void descriptors_survey(void);
int descriptors_highest(void);
/* Reads the end of what this run has written to standard error. Returns the length. */
size_t descriptors_read_errors(char *buffer, size_t capacity);
void descriptors_seek_back(void);
/* Closes what a run opened. If it `disturbed` any that were open at the snapshot, brings those back. */
void descriptors_restore(bool disturbed);
/* Moves a descriptor among the runtime's own. */
int descriptor_hide(long descriptor);

/* hooks.c */

void hooks_install(void);

/* compare_log.c */

void compare_log_clear(void);

/* probes.c */

void probes_install(void);
void probes_watch_forks(void);

/* handlers.c */

/* For a new run. Rewinding leaves the runtime's own memory as it is. */
void handlers_forget_faults(void);

/* crash.c */

/* Arranges that a crash prints a report, and sets `reported` if this process is `served`. */
void crashes_catch(bool served);
/* Whether a signal is fatal. Before crashes_catch() none is, so that a sanitizer's own handlers are left alone. */
bool crashes_are_caught(int signal);
/* Prints a report and marks the run as crashed. Returns what crash_take_back() needs to undo both. */
long crash_report(int signal, const siginfo_t *info, const ucontext_t *context);
void crash_take_back(long start);
/* Prints a report of the current stack, and ends the process. */
NORETURN void crash_here(const char *headline);

/* A sanitizer that faults while it reports, as on a smashed stack, calls no callback and only exits. */
void crashes_note_exit(int status);

/* stack.c */

void stack_load_unwinder(void);
/* Prints a report in a sanitizer's form: of the stack that a signal interrupted, or with no `context` of this one. */
void stack_report(int file, const char *headline, const ucontext_t *context);

/* sampling.c */

/* If the environment asks for it, has SIGPROF print some samples of the stack. */
void sampling_install(void);

/* cost.c */

/* If the environment limits the heap, counts what it holds and makes going past the limit a crash. */
void cost_watch_heap(void);
void cost_forget(void);
/* Puts what the run has cost among its maxima. */
void cost_record(void);

/* ubsan.c */

/* Whether UBSan has reported a stack in this run that it has in no earlier one. */
bool ubsan_has_new_report(void);

/* rewind.c */

/* Makes a new worker rewindable. */
bool rewind_start(void);
NORETURN void rewind_end_run(RunOutcome outcome);

/* read_ahead.c */

/* In a rewinding worker, before each run. */
void read_ahead_reset(void);
/* Gives the kernel the offset that the program has read up to, and lets system calls pass again. */
void read_ahead_stop(void);

/* filter.c */

/* From now on, a system call whose effect might outlive a run raises SIGSYS. */
bool filter_install(void);

/* mappings.c */

typedef struct {
	uintptr_t start, end;
} Range;

/* Notes the address space at the snapshot. */
void mappings_survey(void);
/* Whether a page outlives a run, so that it must be put back. */
bool mappings_keep(uintptr_t page);
/* Carries out mmap, brk and their like in a way that can be undone, or returns false. */
bool mappings_emulate(const Call *call, long *result);
void mappings_restore(void);

/* pages.c */

/* In the server: opens its memory, where workers find the originals. */
void pages_survey(void);
/* `page_faults` is a perf event, or -1 if there is none. */
bool pages_watch(int page_faults);
/* False if no more can be kept. */
bool pages_note_touch(uintptr_t address);
/* Puts back each page that has been touched. False if that is impossible, or slower than a new worker. */
bool pages_restore(void);

/* page_events.c and page_scan.c. To read is to note each page that has been touched since the last time. */

bool page_events_open(int event);
bool page_events_read(void);
bool page_scan_open(void);
bool page_scan_read(void);

#pragma GCC visibility pop
