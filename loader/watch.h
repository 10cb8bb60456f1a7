/* Loads the kernel programs that watch unmodified processes, and says who belongs to the watched family. */
#pragma once

#include "uprobes.h"

#include "family.h"
#include <sys/types.h>

typedef struct Family Family;

/* Without `follows_requests` no system call or context switch is traced, and all that the family does counts. */
Family *family_new(uint32_t probe_capacity, bool follows_requests, GError **error);
/* Returns once every probe is gone. */
void family_free(Family *family);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Family, family_free)

/* Both are the kernel's own memory. */
struct family_shared *family_shared(const Family *family);
struct family_probe *family_probes(const Family *family);

Uprobes *family_uprobes(const Family *family);

/* Adds a process and those that descend from it, now or later. */
bool family_enrol(Family *family, pid_t pid, GError **error);

/* The pid_t of each member, parents before their children. */
GArray *family_members(const Family *family);

/* Kills each process that was forked for one of ebfuzz's connections, and has served no other. */
void family_end_workers(const Family *family);

/* Readable when a fault has come, or after family_spin() has failed a request may be done; until it is silenced. */
int family_bell(const Family *family);
/* Spins briefly, as long as that pays. Returns whether either has happened since the bell was last silenced. */
bool family_spin(Family *family);
void family_silence(Family *family);

/* Clears what the last run left, and counts from now. */
void family_begin_run(Family *family);
void family_end_run(Family *family);
