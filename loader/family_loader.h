/* Loads the kernel programs that watch unmodified processes, and says who belongs to the watched family. */
#pragma once

#include "uprobes.h"

#include "family.h"
#include <poll.h>
#include <sys/types.h>

typedef struct Family Family;

/* Without `follows_requests` no system call or context switch is traced, and all that the family does counts. */
Family *family_new(uint32_t probe_capacity, bool follows_requests, GError **error);
/* Returns once every probe is gone. */
void family_free(Family *family);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Family, family_free)

/* These are the kernel's own memory. */
struct family_shared *family_shared(const Family *family);
struct family_probe *family_probes(const Family *family);
struct family_run *family_run(const Family *family);

/* For a command's runtime to map family_run(). */
int family_run_fd(const Family *family);

Uprobes *family_uprobes(const Family *family);

/* Adds a process and those that descend from it, now or later. */
bool family_enrol(Family *family, pid_t pid, GError **error);

/* The pid_t of each member, parents before their children. */
GArray *family_members(const Family *family);

/* Kills each process that was forked for one of ebfuzz's connections, and has served no other. */
void family_end_workers(const Family *family);

/* Readable when a fault has come, until it is silenced. */
int family_bell(const Family *family);
void family_silence(Family *family);

/*
 * Waits up to `seconds` until a request may be done, a fault comes, or one of `sources` is ready, and returns whether
 * any of that happened. The bell must be among them. It spins briefly before it sleeps, as long as that pays.
 */
bool family_await(Family *family, struct pollfd *sources, size_t count, double seconds);

/* Clears what the last run left, and counts from now. A command's runtime decides by itself what is ended. */
void family_begin_run(Family *family, bool ends_lost_workers);
void family_end_run(Family *family);
