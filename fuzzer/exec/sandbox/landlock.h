/* A read-only mount does not keep a program from writing to a FIFO or a Unix socket on it. Landlock does. */
#pragma once

#include "mounts.h"

/* Restricts this process, as far as the kernel can. Async-signal-safe. Returns false with errno set. */
bool landlock_confine(const Mounts *mounts);

/* What this kernel cannot keep a program from writing to, or NULL. */
const char *landlock_gap(void);

/* The first version would also forbid moving a file from one folder to another. */
#define LANDLOCK_FOR_FILES 2
#define LANDLOCK_FOR_SIGNALS 6

/* Negative if there is none. */
long landlock_version(void);

/* For a light sandbox: allows writes only in `folder`, and signals only to the caller's descendants. As above. */
bool landlock_confine_to(const char *folder);
