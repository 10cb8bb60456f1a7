# The compiler: the wrapper around clang, the pass that it loads, and the driver for libFuzzer harnesses.

COMPILER_LIB := $(B)/lib/ebfuzz
CC_OBJECTS := $(patsubst %.c,$(B)/%.o,$(wildcard static/instrument/cc/*.c))
PASS_OBJECTS := $(patsubst %.c,$(B)/%.o,$(wildcard static/instrument/pass/*.c)) $(B)/static/instrument/pass/plugin.o
GLIB_LIBS = $(shell pkg-config --libs glib-2.0)

# These run inside clang and inside users' programs, where a sanitizer that is meant for ebfuzz has no runtime.
unsanitized = $(filter-out -fsanitize% -fno-sanitize% --coverage,$(1))

all: $(B)/bin/ebfuzz-cc $(B)/bin/ebfuzz-c++

$(CC_OBJECTS): ALL_CFLAGS += -DEBFUZZ_CLANG='"$(CLANG)"'

# Relinked when the pass changes, because ccache knows a compiler by the time of this file alone.
$(B)/bin/ebfuzz-cc: $(CC_OBJECTS) $(COMPILER_LIB)/pass.so $(COMPILER_LIB)/driver.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(CC_OBJECTS) $(GLIB_LIBS) -o $@

$(B)/bin/ebfuzz-c++: | $(B)/bin/ebfuzz-cc
	ln -sf ebfuzz-cc $@

$(B)/static/instrument/pass/%.o: static/instrument/pass/%.c
	@mkdir -p $(@D)
	$(CC) $(call unsanitized,$(ALL_CFLAGS)) -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

$(B)/static/instrument/pass/plugin.o: static/instrument/pass/plugin.cpp static/instrument/pass/pass.h
	@mkdir -p $(@D)
	$(CLANG) $(LLVM_CFLAGS) $(shell $(LLVM_CONFIG) --cxxflags) -Wall -Werror -fPIC -c $< -o $@

$(COMPILER_LIB)/pass.so: $(PASS_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(call unsanitized,$(CFLAGS) $(LDFLAGS)) -shared $^ $(GLIB_LIBS) $(LLVM_LIBS) -lstdc++ -o $@

$(B)/static/instrument/driver/%.o: static/instrument/driver/%.c static/instrument/driver/driver.h include/harness.h include/sites.h
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -O1 -g -fPIC -fno-omit-frame-pointer -c $< -o $@

$(COMPILER_LIB)/driver.a: $(B)/static/instrument/driver/main.o $(B)/static/instrument/driver/files.o
	@mkdir -p $(@D)
	$(RM) $@
	$(AR) rcs $@ $^
