#include "runtime.h"

#include <dlfcn.h>
#include <string.h>

#define NOW(name, argument, signature) { name, argument, signature, false, false }
#define LATER(name, argument, signature) { name, argument, signature, true, false }
#define NOW_FROM_STRUCTURE(name, argument) { name, argument, NULL, false, true }
#define LATER_FROM_STRUCTURE(name, argument, signature) { name, argument, signature, true, true }

/* A function that takes several callbacks has the row of one that takes them in a structure: any may be meant. */
static const Callback callbacks[] = {
	NOW("qsort", 3, "vpp"),
	NOW("qsort_r", 3, "vppp"),
	NOW("bsearch", 4, "vpp"),
	NOW("lfind", 4, "vpp"),
	NOW("lsearch", 4, "vpp"),
	NOW("tsearch", 2, "vpp"),
	NOW("tfind", 2, "vpp"),
	NOW("tdelete", 2, "vpp"),
	NOW("twalk", 1, "vpii"),
	NOW("twalk_r", 1, "vpip"),
	NOW("tdestroy", 1, "vp"),
	NOW("ftw", 1, "vppi"),
	NOW("ftw64", 1, "vppi"),
	NOW("nftw", 1, "vppip"),
	NOW("nftw64", 1, "vppip"),
	NOW("glob", 2, "vpi"),
	NOW("glob64", 2, "vpi"),
	NOW("dl_iterate_phdr", 0, "vplp"),
	NOW("_Unwind_Backtrace", 0, "vpp"),
	NOW("pthread_create", 2, "vp"),
	NOW("thrd_create", 1, "vp"),
	NOW("clone", 0, "vp"),
	NOW("call_once", 1, "v"),
	NOW("pthread_once", 1, "v"),
	NOW_FROM_STRUCTURE("scandir", 2),
	NOW_FROM_STRUCTURE("scandir64", 2),
	NOW_FROM_STRUCTURE("scandirat", 3),
	NOW_FROM_STRUCTURE("argp_parse", 0),
	LATER("atexit", 0, "v"),
	LATER("at_quick_exit", 0, "v"),
	LATER("on_exit", 0, "vip"),
	LATER("__cxa_atexit", 0, "vp"),
	LATER("__cxa_thread_atexit", 0, "vp"),
	LATER("__cxa_throw", 2, "vp"),
	LATER("__cxa_init_primary_exception", 2, "vp"),
	LATER("pthread_key_create", 1, "vp"),
	LATER("tss_create", 1, "vp"),
	LATER("signal", 1, "vi"),
	LATER("bsd_signal", 1, "vi"),
	LATER("sysv_signal", 1, "vi"),
	LATER("__sysv_signal", 1, "vi"),
	LATER("sigset", 1, "vi"),
	LATER("makecontext", 1, NULL),
	LATER("fts_open", 2, "vpp"),
	LATER("fts64_open", 2, "vpp"),
	LATER("_ZSt13set_terminatePFvvE", 0, "v"),
	LATER("_ZSt14set_unexpectedPFvvE", 0, "v"),
	LATER("_ZSt15set_new_handlerPFvvE", 0, "v"),
	LATER("__sanitizer_set_death_callback", 0, "v"),
	LATER_FROM_STRUCTURE("sigaction", 1, "vipp"),
	LATER_FROM_STRUCTURE("pthread_atfork", 0, "v"),
	LATER_FROM_STRUCTURE("timer_create", 1, "vp"),
	LATER_FROM_STRUCTURE("mq_notify", 1, "vp"),
	LATER_FROM_STRUCTURE("fopencookie", 2, NULL),
	LATER_FROM_STRUCTURE("_obstack_begin", 3, NULL),
	LATER_FROM_STRUCTURE("register_printf_specifier", 1, NULL),
};

static const char *const libraries[] = { "libc.so.6", "libm.so.6", "libstdc++.so.6" };

/* The compiler's own symbols, and those of libc++, which need not be installed here. */
static const char *const runtime_prefixes[] = {
	"llvm.",       "__",	      "_Unwind_",	  "_ITM_", "_ZNSt3__1", "_ZNKSt3__1",
	"_ZTVNSt3__1", "_ZTINSt3__1", "LLVMFuzzerMutate", NULL,
};

/* Symbols that the linker makes. */
static const char *const linker_symbols[] = { "_end", "end", "_etext", "etext", "_edata", "edata", "_DYNAMIC", NULL };

static const char *const replaceable[] = {
	"malloc", "calloc", "realloc", "free", "memalign", "posix_memalign", "aligned_alloc", "__stack_chk_fail", NULL,
};
static const char *const replaceable_prefixes[] = { "_Znw", "_Zna", "_Zdl", "_Zda", "__wrap_", NULL };

/* Parts of the mangled names of the classes that call virtual functions. So, Si and Sd stand for the streams. */
static const char *const dispatching[] = {
	"stream", "filebuf", "_ZNSo",  "_ZNSi",	 "_ZNSd", "RSo",     "RSi",
	"ios",	  "locale",  "thread", "future", "pmr",	  "error_c", NULL,
};

static const char *const overrides[] = {
	"underflow", "uflow",	  "overflow",  "xsgetn", "xsputn", "sync",    "seekoff", "seekpos",
	"setbuf",    "showmanyc", "pbackfail", "imbue",	 "name",   "message", "_M_run",	 NULL,
};

static const char *const context_switches[] = { "swapcontext", "setcontext", "jump_fcontext", NULL };

static bool has_prefix_in(const char *name, const char *const *prefixes)
{
	while (*prefixes && !g_str_has_prefix(name, *prefixes))
		prefixes++;
	return *prefixes != NULL;
}

const Callback *runtime_callback(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(callbacks); i++)
		if (name[0] == callbacks[i].name[0] && strcmp(name, callbacks[i].name) == 0)
			return &callbacks[i];
	return NULL;
}

/* ebfuzz itself is linked with the same libraries, so it can ask them. */
static bool library_defines(const char *library, const char *name)
{
	void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
	bool defines = handle && dlsym(handle, name);

	if (handle)
		dlclose(handle);
	return defines;
}

bool runtime_defines(const char *name)
{
	if (has_prefix_in(name, runtime_prefixes) || g_strv_contains(linker_symbols, name) || runtime_callback(name))
		return true;
	for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
		if (library_defines(libraries[i], name))
			return true;
	return false;
}

bool runtime_is_replaceable(const char *name)
{
	return g_strv_contains(replaceable, name) || has_prefix_in(name, replaceable_prefixes);
}

bool runtime_calls_overrides(const char *name)
{
	if (!g_str_has_prefix(name, "_Z"))
		return false;
	for (const char *const *part = dispatching; *part; part++)
		if (strstr(name, *part))
			return true;
	return false;
}

bool runtime_is_override(const char *function)
{
	const char *scope_end = g_strrstr(function, "::");
	if (!scope_end)
		return false;

	const char *member = scope_end + strlen("::");
	return g_strv_contains(overrides, member) || g_str_has_prefix(member, "do_") ||
	       (member[0] == '~' && g_str_has_prefix(function, "std::thread::"));
}

bool runtime_switches_contexts(const char *name)
{
	return g_strv_contains(context_switches, name);
}
