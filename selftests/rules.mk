UNIT_TESTS := $(patsubst %.c,$(B)/%,$(wildcard selftests/unit/test_*.c))

$(B)/selftests/unit/test_%: $(B)/selftests/unit/test_%.o $(B)/selftests/unit/main.o $(B)/libebfuzz.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) $(shell pkg-config --libs check) -o $@
