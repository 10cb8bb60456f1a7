/* Reports that match a target by their stacks, and yet prove nothing unless the run's path bears them out. */
#pragma once

#include "fuzzer/exec/tracer.h"

typedef struct Soundness Soundness;

/* Borrows all three. */
Soundness *soundness_new(const Launch *launch, const Graph *graph, Tracer *tracer);
void soundness_free(Soundness *soundness);

/* May run the tracing binary. */
bool match_is_sound(const Soundness *soundness, Input input, const Target *target, const Report *crash);
