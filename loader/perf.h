/* perf events. Each function that opens one returns its descriptor, or -1 with errno set. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Nanoseconds that a process and its descendants spend on a processor. */
int perf_open_task_clock(pid_t pid);

/* Their instructions in user mode. Most virtual machines have no such counter. */
int perf_open_instructions(pid_t pid);

/* A sample with the address of each page fault of one thread, those in system calls included. */
int perf_open_page_faults(pid_t pid);

bool perf_has_page_faults(void);

int perf_open_uprobe(const char *path, uint64_t offset, bool at_return);

/* A counter's value, or 0 if it is not open. */
uint64_t perf_read(int counter);
