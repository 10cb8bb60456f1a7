/* A debugger shows stripped code as "0x55d0c81a2f4b in ?? ()", and does not say where the module was loaded. */
#pragma once

#include "machine.h"
#include "report.h"

/* Gives such frames their module and offset, wherever just one load address fits them all. */
void report_find_offsets(Report *report, const Graph *graph);
