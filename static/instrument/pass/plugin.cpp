/* Registers the steps of pass.h with clang, which LLVM's C API cannot do. */
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#if __has_include(<llvm/Plugins/PassPlugin.h>)
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

extern "C" {
#include "pass.h"
}

using namespace llvm;

namespace
{
struct Step : PassInfoMixin<Step> {
	void (*step)(LLVMModuleRef);

	PreservedAnalyses run(Module &module, ModuleAnalysisManager &)
	{
		step(wrap(&module));
		return PreservedAnalyses::none();
	}

	static bool isRequired()
	{
		return true;
	}
};

auto adding(void (*step)(LLVMModuleRef))
{
	return [step](ModulePassManager &passes, auto...) { passes.addPass(Step{ {}, step }); };
}

void split_and_mark(LLVMModuleRef module)
{
	if (!pass_applies(module))
		return;
	for (Function &function : *unwrap(module))
		SplitAllCriticalEdges(function, CriticalEdgeSplittingOptions().setMergeIdenticalEdges());
	pass_mark(module);
}

void register_steps(PassBuilder &builder)
{
	builder.registerPipelineStartEPCallback(adding(pass_keep_calls_apart));
	builder.registerPipelineStartEPCallback(adding(pass_list_tests));
	builder.registerOptimizerLastEPCallback(adding(split_and_mark));
	/* clang registers the sanitizers after its plug-ins, so a step that follows them must be registered late. */
	builder.registerPipelineStartEPCallback(
		[&builder](auto &&...) { builder.registerOptimizerLastEPCallback(adding(pass_lower)); });
}
} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo()
{
	return { LLVM_PLUGIN_API_VERSION, "ebfuzz", "1", register_steps };
}
