UNIT_TESTS := $(patsubst %.c,$(B)/%,$(wildcard selftests/unit/test_*.c))
E2E_TESTS := $(wildcard selftests/e2e/*.bats)
# `make check ONLY=config` runs the test files whose name contains "config".
CHOSEN_TESTS := $(foreach test,$(UNIT_TESTS) $(E2E_TESTS),$(if $(findstring $(or $(ONLY),.),$(notdir $(test)).),$(test)))

.PHONY: check

$(B)/selftests/unit/test_%: $(B)/selftests/unit/test_%.o $(B)/selftests/unit/main.o $(B)/libebfuzz.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) $(shell pkg-config --libs check) -o $@

check: all $(CHOSEN_TESTS) ## Run the tests; ONLY=WORD picks test files by name
	@EBFUZZ_BIN='$(abspath $(B)/bin)' selftests/run.sh $(CHOSEN_TESTS)
