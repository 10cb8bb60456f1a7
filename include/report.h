/* Crash reports, as their text shows them. Nothing here knows the program's graph. */
#pragma once

#include "errors.h"

#include <stdint.h>

typedef enum {
	FAULT_UNKNOWN,
	FAULT_HEAP_OVERFLOW,
	FAULT_STACK_BUFFER_OVERFLOW,
	FAULT_GLOBAL_OVERFLOW,
	FAULT_USE_AFTER_FREE,
	FAULT_USE_AFTER_SCOPE,
	FAULT_DOUBLE_FREE,
	FAULT_BAD_FREE,
	FAULT_BAD_SIZE, /* a negative or overlapping length given to memcpy and its like */
	FAULT_OUT_OF_MEMORY,
	FAULT_SEGV,
	FAULT_ABORT,
	FAULT_STACK_EXHAUSTION,
	FAULT_UNDEFINED,
	FAULT_UNINITIALIZED,
	FAULT_LEAK,
	FAULT_FPE,
	FAULT_DATA_RACE,
	FAULT_HANG,
	FAULT_KIND_COUNT,
} FaultKind;

/* "heap-buffer-overflow", "segv" and so on. */
const char *fault_kind_name(FaultKind kind);

typedef enum {
	ROLE_ALLOC,
	ROLE_FREE,
	ROLE_STEP, /* a place on an analyser's path to its finding */
	ROLE_FAULT,
} StateRole;

const char *state_role_name(StateRole role);

/* What the text does not show is NULL or 0. Strings are interned (g_intern_string), so frames copy freely. */
typedef struct {
	const char *function; /* in the form of function_name_normalise() */
	const char *file;
	unsigned line, column;
	const char *module;
	const char *build_id; /* in hex */
	uint64_t offset;      /* of the instruction, as an ELF virtual address in `module` */
	uint64_t pc; /* a debugger's address in the running process: for an outer frame, where its call returns */
} Frame;

typedef struct {
	StateRole role;
	/* Frame, innermost first. The program's own only: no sanitizer, libc, C++ library or fuzzer driver. */
	GArray *frames;
} Stack;

/* What a report says of the access that failed. Each is 0 if it does not. They guide the search, and no match needs
 * them. */
typedef struct {
	uint64_t region_size; /* of the object, or of the allocation that was refused */
	int64_t offset;	      /* of the access from the object's start */
	uint64_t access_size;
	uint64_t heap_limit; /* bytes that all allocations together went past */
} FaultNumbers;

typedef enum {
	ACCESS_UNKNOWN,
	ACCESS_READ,
	ACCESS_WRITE,
} Access;

/* Two of the formats. No one tool writes these. */
#define FORMAT_FRAME_LIST "frame-list"
#define FORMAT_OWN_ASSERTION "own-assert"

typedef struct {
	FaultKind kind;
	Access access; /* only from ASan and OSS-Fuzz, whose words for it mean the same */
	FaultNumbers numbers;
	const char *check;	 /* which of UBSan's failed, as -fsanitize names it; or NULL */
	bool may_hang;		 /* it is of a hang, or a debugger's stack with no word of a signal */
	unsigned missing_frames; /* that its numbering skips, or that could not be read */
	const char *format;	 /* the tool that wrote it: "asan", "gdb", "valgrind" and so on */
	char *headline;		 /* the line that names the fault, or NULL */
	GArray *stacks;		 /* Stack, in reaching order: allocation, free, fault */
} Report;

Report *report_copy(const Report *report);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/* An access this many bytes from its object, or fewer, is in that object's own red zone with any compiler. */
#define SURE_OVERSHOOT 12

/* The bytes between the object and an access outside it. 0 if the report does not say. */
uint64_t report_overshoot(const Report *report);

/* Whether the headline gives the address that could not be accessed. */
bool report_names_address(const Report *report);

bool report_is_null_access(const Report *report);

/* The last stack with this role, or NULL. */
const Stack *report_stack(const Report *report, StateRole role);

/*
 * Every report in a file ("-" is standard input), however it was pasted. `program` may be NULL; with it, frames that
 * are only addresses are symbolised, and `path` may be a core file. A file with no report is an error.
 */
GPtrArray *reports_read(const char *path, const char *program, GError **error);

/* The same in two steps, for a graph that is built in between. With machine code, mere addresses are of use too. */
struct Graph;
GPtrArray *reports_parse(const char *path, const char *program, GError **error);
bool reports_fit_graph(GPtrArray *reports, const char *path, const struct Graph *graph, GError **error);

/*
 * The first sanitizer report in a program's own output, or NULL. Fast enough for every crash: nothing is unwrapped or
 * symbolised, and frames with only a module and an offset are all kept.
 */
Report *report_from_output(const char *text, size_t length);

/* The same, but every Report, if there is any. Each leak is one, and so is each error that UBSan survives. */
GPtrArray *reports_from_output(const char *text, size_t length);

/* Turns addresses into functions and lines from DWARF or symbols, and keeps each module open for the next use. */
typedef struct Symbolizer Symbolizer;

Symbolizer *symbolizer_new(void);
void symbolizer_free(Symbolizer *symbolizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbolizer, symbolizer_free)

/* Names a binary, for frames that give its build id, or only its base name as TSan's do. */
bool symbolizer_add_file(Symbolizer *symbolizer, const char *path, GError **error);

/*
 * Expands each address into its frames, inlined ones included, then drops those that are not the program's own.
 * With a NULL `symbolizer` it only drops.
 */
void report_symbolize(Report *report, Symbolizer *symbolizer);

/* A sanitizer's output, with the frames that are only addresses rewritten as the sanitizer's symboliser would. */
char *output_symbolize(const char *text, size_t length, Symbolizer *symbolizer);

/*
 * One spelling for a function, whichever tool named it: demangled, without return type, parameters, template
 * arguments, ABI tags and gcc's clone suffixes, lambdas as {lambda}. Interned.
 */
const char *function_name_normalise(const char *name);

/* Whether a frame is the program's own, and not a sanitizer's, libc's, the C++ library's or a fuzzer driver's. */
bool frame_is_program(const Frame *frame);
