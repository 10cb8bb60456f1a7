/* Function types, as interned strings with a letter for the result and one for each parameter. */
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>

/* v: void, p: pointer, l: 64-bit integer, i: narrower integer, f: anything else. A final ! marks a strict type. */
const char *signature_of_function(LLVMValueRef function);
const char *signature_of_call(LLVMValueRef call);

/*
 * Whether a call through a pointer may enter the function. C code casts function pointers freely, so a function may
 * ignore the last arguments and a call may ignore the result. A C++ function is strict, and must get what it declares.
 */
bool signature_accepts(const char *function, const char *call);

/* Whether it would at least find its arguments, as integers and pointers share their registers. Never a strict one. */
bool signature_survives_cast(const char *function, const char *call);
