/*
 * The graph of a program that was not built with ebfuzz-cc, decoded from its machine code. docs/machine-code.md
 * says how.
 *
 * It differs from a graph of bitcode in three ways. Slots are places for uprobes, and must never be patched. Critical
 * edges are not split: a conditional jump's flags tell which way it goes. Hooks have no stub, since their operands
 * can be read at their node's probe; a node has at most one: HOOK_COMPARE, HOOK_SWITCH or HOOK_BYTES.
 */
#pragma once

#include "graph.h"

#include <sys/types.h>

/* The name of the outside function that stands for whatever a pointer may hold. */
#define MACHINE_POINTERS "<function pointer>"

/*
 * As program_find(), for any x86-64 executable. Its modules are the executable, the libraries that are its own, and
 * those that `libraries` names. A path stands for any library whose file name starts with its own.
 */
Program *program_from_command(char *const *argv, const char *cwd, char *const *environment, char *const *libraries,
			      GError **error);

/*
 * The same for the files that a process really maps. A file that was replaced, or lies in a container, is held open
 * and gets a path in /proc, so each module's path can be opened and probed for as long as the Program lives.
 */
Program *program_from_process(pid_t pid, char *const *libraries, GError **error);

/* Adds to its modules the libraries that the frames of these Reports lie in. */
void program_borrow_libraries(Program *program, const GPtrArray *reports);

/* Reads the graph from the cache, or decodes it. Notes what is lost for want of lines or symbols. */
Graph *graph_from_machine_code(const Program *program, GError **error);

/* In the order of their encoding. */
typedef enum {
	REGISTER_RAX,
	REGISTER_RCX,
	REGISTER_RDX,
	REGISTER_RBX,
	REGISTER_RSP,
	REGISTER_RBP,
	REGISTER_RSI,
	REGISTER_RDI,
	REGISTER_R8,	   /* and so on, to r15 */
	REGISTER_RIP = 16, /* the address of the probed instruction itself, as a uprobe sees it */
	REGISTER_NONE,
} Register;

typedef enum {
	PROBE_BRANCH,	 /* a conditional jump on the flags */
	PROBE_CALL,	 /* the callee's frame will be the stack pointer here */
	PROBE_TAIL_CALL, /* a jump to another function, which takes over this frame */
	PROBE_JUMP,
	PROBE_RETURN,
	PROBE_OTHER,
} ProbeKind;

/* An instruction, as a uprobe finds it: not yet executed. */
typedef struct Probe {
	uint32_t module, offset; /* as in Slot */
	uint32_t address;	 /* in the module's ELF file */
	uint8_t length;		 /* in bytes: a call returns to `address + length` */
	uint8_t kind;
	uint8_t emulated;  /* by the kernel, which is some ten times as fast as stepping over it */
	uint8_t condition; /* of a branch: the low four bits of its opcode, from 0 for jo to 15 for jg */
	/*
	 * The frame's identity is this register plus `frame_offset`: the CFA, just above the return address.
	 * REGISTER_NONE where .eh_frame has no such rule.
	 */
	uint32_t frame_register;
	int32_t frame_offset;
	NodeId taken, not_taken; /* of a branch; GRAPH_NONE for one that leaves the function, and for other kinds */
	NodeId passed;		 /* of a branch that a sanitizer has added: the way when all is well. Else GRAPH_NONE */
} Probe;

/*
 * A node's last instruction, which is also its one slot. NULL if it has none: it is FUNCTION_OUTSIDE, or the kernel
 * cannot probe there.
 */
const Probe *machine_probe(const Graph *graph, NodeId node);

/* Its first instruction, or NULL. For a site, where the fault may come before the last. */
const Probe *machine_first_probe(const Graph *graph, NodeId node);

/* Whether it ends in a branch of the program's own, or is got to with none: a function, or a case of a jump table. */
bool machine_is_worth_probing(const Graph *graph, NodeId node);

/* Why a uretprobe on the step's function would be unsafe or dear, as a clause; or NULL. Takes a pass over the graph. */
struct Step;
const char *step_uretprobe_obstacle(const Graph *graph, const struct Step *step);

typedef enum {
	OPERAND_IMMEDIATE, /* `value` */
	OPERAND_REGISTER,  /* `base` + `value` */
	OPERAND_MEMORY,	   /* what lies at base + index * scale + value; either register may be REGISTER_NONE */
} OperandKind;

typedef struct Operand {
	int64_t value;
	uint8_t kind, base, index, scale;
	uint32_t unused;
} Operand;

#define HOOK_OPERANDS 3

/*
 * Where a hook's operands are at machine_probe() of its node. HOOK_BYTES has two pointers and a length. The others have
 * two of the hook's width and a mask for the first, so `test x, y` is a comparison of x & y with 0. A switch's hook is
 * at the bounds check before its jump.
 */
const Operand *machine_operands(const Graph *graph, HookId hook);

/* The code of one node. */
typedef struct NodeExtent {
	uint32_t address, end, module;
	NodeId node;
} NodeExtent;

/* The one that holds an ELF address of a module, or NULL. For a return address, ask for the byte before it. */
const NodeExtent *machine_extent_at(const Graph *graph, uint32_t module, uint64_t address);
