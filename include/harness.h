/* libFuzzer's interface, as the driver hands it to the runtime. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int TestOneInput(const uint8_t *data, size_t size);
typedef size_t PlainMutator(uint8_t *data, size_t size, size_t capacity);
typedef size_t CustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
typedef size_t CustomCrossOver(const uint8_t *one, size_t one_size, const uint8_t *other, size_t other_size,
			       uint8_t *out, size_t capacity, unsigned seed);

/* What a harness returns for an input that must stay out of the corpus. */
#define HARNESS_REJECTS (-1)
