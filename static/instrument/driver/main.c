/* The main() of a libFuzzer harness. Under ebfuzz it hands over to the runtime; by itself it runs the inputs given. */
#include "driver.h"
#include "sites.h"

#include <dlfcn.h>
#include <stdlib.h>

TestOneInput LLVMFuzzerTestOneInput;
__attribute__((weak)) CustomMutator LLVMFuzzerCustomMutator;
__attribute__((weak)) CustomCrossOver LLVMFuzzerCustomCrossOver;

__asm__(".pushsection " DRIVER_SECTION ",\"\",@progbits\n.byte 1\n.popsection");

int main(int argc, char **argv)
{
	if (LLVMFuzzerInitialize)
		LLVMFuzzerInitialize(&argc, &argv);

	PlainMutator *(*offer)(CustomMutator *, CustomCrossOver *) = dlsym(RTLD_DEFAULT, "ebfuzz_mutators_v1");
	if (offer)
		ebfuzz_driver_mutate = offer(LLVMFuzzerCustomMutator, LLVMFuzzerCustomCrossOver);

	void (*serve)(TestOneInput *) = dlsym(RTLD_DEFAULT, "ebfuzz_harness_v1");
	if (serve)
		serve(LLVMFuzzerTestOneInput);

	ebfuzz_driver_run_all(LLVMFuzzerTestOneInput, argc, argv);
	return EXIT_SUCCESS;
}
