/* The right to make the sandbox's namespaces. Call these while the process has only one thread. */
#pragma once

#include <sched.h>
#include <stdbool.h>

#define NEW_NAMESPACES (CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC)

#define NAMESPACES_REMEDY                                                                        \
	"use sudo, start the container with --privileged, or allow user namespaces: the sysctl " \
	"user.max_user_namespaces, "                                                             \
	"or on Ubuntu the AppArmor profile among ebfuzz's examples"

/* Whether the process has that right now. */
bool namespaces_are_allowed(void);

/* 0 if it has the right or could get it in a user namespace, else an errno. Changes nothing. */
int namespaces_try(void);

/* Gets the right, in a user namespace if there is no other way. Returns 0 or an errno. */
int namespaces_obtain(void);
