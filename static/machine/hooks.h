/* The operands that decide a node's branch, or that its call compares. */
#pragma once

#include "code.h"

/* Gives the newest node, which runs from `first` to `last`, a hook if they can be read at `last`. */
void add_hook(Builder *builder, const Code *code, const Instruction *first, const Instruction *last);
