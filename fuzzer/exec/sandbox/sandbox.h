/*
 * One start of the program, in namespaces of its own: no network, no other processes, no lasting writes, never root.
 * All of it lives in a tmpfs that is mounted nowhere else, so nothing is left behind however ebfuzz ends. light.h has
 * what takes their place where no namespace can be made.
 */
#pragma once

#include "changes.h"
#include "fuzzer/exec/input.h"
#include "fuzzer/exec/launch.h"

#include <dirent.h>

typedef struct Sandbox Sandbox;

Sandbox *sandbox_new(const Launch *launch, GError **error);
/* Ends every process in it. */
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

/* Where patched copies of the modules go, before the sandbox is made ready. */
const char *sandbox_copies_folder(const Sandbox *sandbox);

bool sandbox_write_input(Sandbox *sandbox, Input input, GError **error);

/* A non-blocking inotify descriptor that tells when the input is opened or read, or -1. */
int sandbox_watch_input(const Sandbox *sandbox);

/* What the runtime needs to serve ebfuzz. */
typedef struct {
	int channel, control;
	int execution; /* or -1 */
} RuntimeDescriptors;

/* Starts the sandbox's init, which waits. With `runtime` the patched copies will run; with NULL, the originals. */
bool sandbox_prepare(Sandbox *sandbox, const RuntimeDescriptors *runtime, GError **error);
pid_t sandbox_pid(const Sandbox *sandbox);
/* Readable once the program has ended. */
int sandbox_pidfd(const Sandbox *sandbox);

/* Lets the program start. */
bool sandbox_release(Sandbox *sandbox, GError **error);

/* "exit status 1" or "signal SIGSEGV", once the program has ended. */
char *sandbox_describe_end(Sandbox *sandbox);

/* The end of what the program has written to standard error, then any reports in files; with NUL blanked. */
GString *sandbox_output(const Sandbox *sandbox);

/* Each FileChange since the sandbox was made, up to MAX_LISTED_CHANGES. */
GArray *sandbox_changes(const Sandbox *sandbox);
/* False if only a new sandbox can. */
bool sandbox_undo(const Sandbox *sandbox, const FileChange *change);
bool sandbox_is_half_full(const Sandbox *sandbox);

/* Its /proc, or NULL if the program has not started or is gone. */
DIR *sandbox_processes(const Sandbox *sandbox);

/* Whether that /proc is the machine's, which has other processes too. */
bool sandbox_is_light(const Sandbox *sandbox);

typedef struct {
	uint64_t resident; /* bytes, of the largest process */
	bool runnable;	   /* some process is running or waiting for a processor */
} Usage;

Usage sandbox_usage(const Sandbox *sandbox);

/* Ends one process, given its pid inside the sandbox. */
void sandbox_kill(const Sandbox *sandbox, pid_t pid);

/* Sends a signal to each of the program's processes. */
void sandbox_signal_all(const Sandbox *sandbox, int signal);
