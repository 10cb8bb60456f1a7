/* The parts of the sanitizers' format that other readers use. */
#pragma once

#include "report.h"

/* The kind of fault that the text starts by naming, as in "heap-use-after-free on address". */
FaultKind sanitizer_fault_kind(const char *description);

/* Reads what follows a frame's number. Returns false if it is no sanitizer's frame. */
bool sanitizer_read_frame(Frame *frame, const char *at);
