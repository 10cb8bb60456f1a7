# Fuzzing of ebfuzz's own parsers, and the unit tests under sanitizers. Each kind of build has a folder of its own.

PARSERS := report findings diff config dictionary sites state capture
FUZZ_SECONDS := 300
FUZZER := libfuzzer
FUZZ_DIR := $(B)/fuzz

SANITIZED := -gline-tables-only -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
PARSER_OBJECTS := $(patsubst %.c,$(B)/%.o,$(filter-out %/harness.c %/interning.c,$(wildcard selftests/fuzz/*.c)))
libfuzzer_BUILD = CC='$(CLANG)' CFLAGS='-O1 $(SANITIZED) -fsanitize=fuzzer-no-link'
ebfuzz_BUILD = CC='$(abspath $(B)/bin/ebfuzz-cc)' CFLAGS='-O1 $(SANITIZED)'

.PHONY: fuzz check-sanitized

$(B)/sites-sample: selftests/programs/gate.c $(B)/bin/ebfuzz-cc
	$(B)/bin/ebfuzz-cc -O1 $< -o $@

$(B)/selftests/unit/test_parsers: $(PARSER_OBJECTS)
check: $(B)/sites-sample

ifneq ($(findstring -fsanitize=address,$(CFLAGS)),)
$(UNIT_TESTS) $(B)/harness: $(B)/selftests/fuzz/interning.o
endif

$(B)/harness: $(B)/selftests/fuzz/harness.o $(PARSER_OBJECTS) $(B)/libebfuzz.a
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer $(filter %.o,$^) $(filter %.a,$^) $(LIBS) -o $@

fuzz: all $(B)/sites-sample ## Fuzz each of PARSERS for FUZZ_SECONDS (300), with FUZZER=libfuzzer or ebfuzz
	$(if $($(FUZZER)_BUILD),,$(error FUZZER is libfuzzer or ebfuzz))
	$(MAKE) --no-print-directory B=$(B)/$(FUZZER) $($(FUZZER)_BUILD) $(B)/$(FUZZER)/harness
	$(if $(filter ebfuzz,$(FUZZER)),$(AS_ROOT)) env EBFUZZ_BIN='$(abspath $(B)/bin)' \
		selftests/fuzz/run.sh $(FUZZER) $(B)/$(FUZZER)/harness '$(FUZZ_DIR)' $(FUZZ_SECONDS) $(PARSERS)

# Without optimisation, which builds sooner. The programs under test come from the plain ebfuzz-cc.
SANITIZED_TESTS = $(patsubst $(B)/%,$(B)/sanitized/%,$(filter $(UNIT_TESTS),$(CHOSEN_TESTS)))

check-sanitized: all $(B)/sites-sample ## Run the unit tests under ASan and UBSan; ONLY=WORD picks files by name
	$(MAKE) --no-print-directory B=$(B)/sanitized CC='$(CLANG)' CFLAGS='-O0 $(SANITIZED)' $(SANITIZED_TESTS)
	@G_SLICE=always-malloc UBSAN_OPTIONS=print_stacktrace=1 EBFUZZ_BIN='$(abspath $(B)/bin)' \
		selftests/run.sh $(SANITIZED_TESTS)
