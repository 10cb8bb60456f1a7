/* The tracker's kernel side: loads the BPF programs, attaches probes and enrols tasks. */
#pragma once

#include "errors.h"
#include "tracker.h"

#include <stdint.h>

typedef struct Loader Loader;

#define BTF_FILE "/sys/kernel/btf/vmlinux"
#define UPROBE_FOLDER "/sys/bus/event_source/devices/uprobe"
#define LOADER_NOT_ALLOWED "BPF is not allowed"

/* Why this process cannot load the tracker, as a clause; NULL if nothing is known to stand in the way. */
const char *loader_obstacle(void);

Loader *loader_new(GError **error);
void loader_free(Loader *loader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loader, loader_free)

/* Both are the kernel's own memory: no system call is needed to read or change them. */
struct tracker_tables *loader_tables(const Loader *loader);
struct tracker_execution *loader_execution(const Loader *loader);

/* For mapping the execution into another process. */
int loader_execution_fd(const Loader *loader);

typedef struct {
	uint64_t offset; /* in the file */
	uint32_t first_event, event_count;
} TrackerProbe;

/* Adds uprobes to a file. They fire in processes that already map it, too. */
bool loader_attach(Loader *loader, const char *path, const TrackerProbe *probes, size_t count, GError **error);

/* Removes all probes and forgets the last program's stacks. That program must have ended. */
void loader_reset(Loader *loader);

/* Makes the probes act on this process and on all that descend from it. */
bool loader_enrol(Loader *loader, int pidfd, GError **error);

/* libbpf then prints only with EBFUZZ_DEBUG set. */
void loader_quieten_libbpf(void);

/* Explains errno after a BPF object did not load. Returns false. */
bool loader_fail_to_load(GError **error);
