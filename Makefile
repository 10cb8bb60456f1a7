# `make help` lists the targets. Everything is built into build/.

VERSION := 0.1.0
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
B ?= build

LLVM_VERSIONS := 19 18 17 16
LLVM_CONFIG ?= $(firstword $(foreach v,$(LLVM_VERSIONS),$(shell command -v llvm-config-$(v))))
LLVM_BIN = $(shell $(LLVM_CONFIG) --bindir)
CLANG = $(LLVM_BIN)/clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
PACKAGES := glib-2.0 gio-2.0 libbpf libelf libdw inih jansson expat libxxhash

# Expanded on first use, so that `make setup` works before the libraries are there.
once = $(eval $(1) := $$(shell $(2)))$($(1))
PACKAGE_CFLAGS = $(call once,PACKAGE_CFLAGS,pkg-config --cflags $(PACKAGES) | sed 's/-I/-isystem /g')
LLVM_CFLAGS = $(call once,LLVM_CFLAGS,echo -isystem `$(LLVM_CONFIG) --includedir`)
LLVM_LIBS = $(call once,LLVM_LIBS,$(LLVM_CONFIG) --ldflags --libs)
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes
BASE_CFLAGS = -std=gnu11 -D_GNU_SOURCE -DEBFUZZ_VERSION='"$(VERSION)"' -Iinclude -I. -I$(B) $(WARNINGS)
ALL_CFLAGS = $(BASE_CFLAGS) $(PACKAGE_CFLAGS) $(LLVM_CFLAGS) $(CPPFLAGS) $(CFLAGS)
LIBS = $(shell pkg-config --libs $(PACKAGES)) $(LLVM_LIBS) -lstdc++ -lm

SOURCES := $(filter-out fuzzer/cli/main.c,$(wildcard static/instrument/patch.c) \
	$(shell find static/common static/targets static/graph static/plan loader fuzzer -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(B)/%.o)

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all help clean

all: $(B)/bin/ebfuzz ## Build ebfuzz, ebfuzz-cc and ebfuzz-c++ into build/bin

$(B)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(B)/libebfuzz.a: $(OBJECTS)
	$(RM) $@
	$(AR) qcs $@ $^

$(B)/bin/ebfuzz: $(B)/fuzzer/cli/main.o $(B)/libebfuzz.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $< -Wl,--whole-archive $(B)/libebfuzz.a -Wl,--no-whole-archive $(LIBS) -o $@

clean: ## Remove build/
	$(RM) -r $(B)

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | sort | expand -t 14

include $(wildcard static/instrument/rules.mk static/instrument/runtime/rules.mk bpf/rules.mk selftests/rules.mk)
-include $(shell find $(B) -name '*.d' -not -path '$(B)/bench/*' 2>/dev/null)
