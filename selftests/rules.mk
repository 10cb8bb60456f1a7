UNIT_TESTS := $(patsubst %.c,$(B)/%,$(wildcard selftests/unit/test_*.c))
E2E_TESTS := $(wildcard selftests/e2e/*.bats)
# `make check ONLY=config` runs the test files whose name contains "config". ONLY may hold several words.
CHOSEN_TESTS := $(foreach test,$(UNIT_TESTS) $(E2E_TESTS),\
	$(if $(strip $(foreach word,$(or $(ONLY),.),$(findstring $(word),$(notdir $(test)).))),$(test)))

.PHONY: check check-llvm check-kernel check-slurm bench-jobs bench-picking bench-probes check-install check-html check-services demo bench lint

$(B)/selftests/unit/test_%: $(B)/selftests/unit/test_%.o $(B)/selftests/unit/main.o $(B)/libebfuzz.a
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) $(LIBS) $(shell pkg-config --libs check) -o $@

check: all $(CHOSEN_TESTS) ## Run the tests; ONLY=WORD picks test files by name
	@EBFUZZ_BIN='$(abspath $(B)/bin)' selftests/run.sh $(CHOSEN_TESTS)

OTHER_LLVM ?= 16
# The tests of what LLVM compiles, and of what is read back from that.
LLVM_TESTS := test_ compiler plan.bats run.bats harness control_flow

check-llvm: ## Build with Debian's LLVM 16, or OTHER_LLVM such as 22, and run the tests that depend on LLVM
	$(call apt_install,llvm-$(OTHER_LLVM)-dev clang-$(OTHER_LLVM) libclang-rt-$(OTHER_LLVM)-dev)
	$(MAKE) --no-print-directory check B='$(B)/llvm-$(OTHER_LLVM)' LLVM_CONFIG=llvm-config-$(OTHER_LLVM) ONLY='$(LLVM_TESTS)'

KERNEL ?= linux-image-amd64
KERNEL_TESTS = $(if $(ONLY),$(CHOSEN_TESTS),$(B)/selftests/unit/test_tracking)

check-kernel: all $(KERNEL_TESTS) ## Run test_tracking, or ONLY, on Debian's kernel in an emulator
	$(call apt_install,qemu-system-x86 busybox-static cpio kmod xz-utils)
	@EBFUZZ_BIN='$(abspath $(B)/bin)' selftests/slow/kernel.sh '$(B)/kernels' '$(KERNEL)' selftests/run.sh $(KERNEL_TESTS)

check-install: ## Install from the Debian package and from a clone, and run the example; builds everything twice
	@selftests/run.sh selftests/slow/install.bats

check-html: all ## Test report.html in Chromium
	$(call apt_install,chromium)
	@EBFUZZ_BIN='$(abspath $(B)/bin)' selftests/run.sh selftests/slow/html.bats

check-slurm: all ## Run the job-array script on a private one-node Slurm, with a task killed and requeued
	@EBFUZZ_BIN='$(abspath $(B)/bin)' selftests/run.sh selftests/slow/slurm.bats

bench-jobs: all ## Measure the runs of two jobs against one; takes a minute and two idle cores
	@BENCH_DIR='$(BENCH_DIR)' EBFUZZ_BIN='$(B)/bin' python3 -B -m selftests.bench build --cases giflib --kinds ebfuzz
	@$(AS_ROOT) env EBFUZZ_BIN='$(abspath $(B)/bin)' selftests/scaling.sh '$(BENCH_DIR)/cases/giflib-gcb/config.ini'

$(B)/selftests/bench/picking: $(B)/selftests/bench/picking.o $(B)/selftests/unit/main.o $(B)/libebfuzz.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) $(shell pkg-config --libs check) -o $@

bench-picking: all $(B)/selftests/bench/picking ## Measure what a pick costs with 1,000 test cases and with 100,000
	@EBFUZZ_BIN='$(abspath $(B)/bin)' CK_VERBOSITY=silent CK_FORK=no $(B)/selftests/bench/picking

$(B)/selftests/bench/probe_costs $(B)/selftests/bench/corpus_rate: %: %.o $(B)/libebfuzz.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

bench-probes: $(B)/selftests/bench/probe_costs ## Measure what a tracked call costs with a uretprobe and without
	@$(AS_ROOT) $<

check-services: all ## Attach to Debian's daemons, and measure what that costs them; needs root
	@EBFUZZ_BIN='$(abspath $(B)/bin)' bats --print-output-on-failure selftests/slow/services.bats

DEMO := docs/examples/demo

demo: all ## Reproduce a crash in a small parser from its report alone
	$(RM) -r $(B)/demo
	cp -r $(DEMO) $(B)/demo
	$(B)/bin/ebfuzz-cc -O1 -fsanitize=address $(B)/demo/sprite.c -o $(B)/demo/sprite
	$(AS_ROOT) $(B)/bin/ebfuzz run $(B)/demo/config.ini

BENCH_DIR ?= $(B)/bench
BENCH_PACKAGES := mmdebstrap debian-archive-keyring clang-14 llvm-14 libclang-rt-14-dev libpng-dev libbz2-dev xz-utils bison flex \
	autoconf automake libtool cmake cppcheck flawfinder

bench: all $(B)/selftests/bench/corpus_rate ## Compare with AFL++ and libFuzzer; ARGS=quick is the short form, and ARGS=--help lists the steps
	$(call apt_install,$(BENCH_PACKAGES))
	@BENCH_DIR='$(BENCH_DIR)' EBFUZZ_BIN='$(B)/bin' python3 -B -m selftests.bench $(ARGS)

FORMATTED = $(shell find $(wildcard include static bpf loader fuzzer selftests/fuzz) selftests/unit selftests/programs $(addprefix selftests/bench/,picking.c probe_costs.c corpus_rate.c corpus_loop.c) $(DEMO) \
	-name '*.[ch]' -o -name '*.cpp')
# BPF programs need other flags; the compiler and the kernel's verifier check those. The test programs' bugs are their point.
TIDIED = $(filter-out bpf/% selftests/programs/% $(DEMO)/%,$(filter %.c,$(FORMATTED)))
SCRIPTS = .ci/run $(wildcard selftests/*.sh selftests/*/*.sh selftests/e2e/*.bash selftests/slow/*.bats docs/completion/* docs/examples/*.sbatch docs/examples/*.sh) $(E2E_TESTS)

TIDY_EACH = xargs -P "$$(nproc)" -I {} \
	clang-tidy-$(SETUP_LLVM) --quiet {} -- $(ALL_CFLAGS) -DEBFUZZ_CLANG='"$(CLANG)"' -fno-caret-diagnostics

lint: all ## Run clang-format, clang-tidy, shellcheck, flake8 and mypy
	@clang-format-$(SETUP_LLVM) --dry-run --Werror $(FORMATTED)
	shellcheck --severity=warning $(SCRIPTS)
	flake8 selftests
	mypy --strict --cache-dir $(B)/mypy -p selftests.bench -p selftests.property
	@echo clang-tidy
	@printf '%s\n' $(filter-out $(HOOK_SOURCES),$(TIDIED)) | $(TIDY_EACH)
	@printf '%s\n' $(HOOK_SOURCES) | $(TIDY_EACH) -mgeneral-regs-only
