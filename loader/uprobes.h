/* One BPF program's uprobes: a uprobe_multi link for each file, or on kernels before 6.6 a perf event for each. */
#pragma once

#include "errors.h"

#include <bpf/libbpf.h>

typedef struct Uprobes Uprobes;

/* A uprobe program that does nothing, to try the kernel with. Its descriptor, or a negative number. */
int uprobes_load_empty(int attach_type);

/* Call before the program is loaded. */
Uprobes *uprobes_new(struct bpf_program *program);
void uprobes_free(Uprobes *uprobes);

/* Places in one file. */
typedef struct {
	const char *path;
	const uint64_t *offsets, *cookies;
	size_t count;
	bool at_return; /* each is a function's start, and gets a uretprobe */
} UprobeList;

/* `group` is any number, by which these probes can be detached without the others. */
bool uprobes_attach(Uprobes *uprobes, unsigned group, const UprobeList *list, GError **error);

/* Returns at once; the kernel needs a tenth of a second or more for each link. */
void uprobes_detach(Uprobes *uprobes);
void uprobes_detach_group(Uprobes *uprobes, unsigned group);

/* Until all that was detached is gone. */
void uprobes_wait(Uprobes *uprobes);
