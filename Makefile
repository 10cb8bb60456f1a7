# `make help` lists the targets. Everything is built into build/.

VERSION := 0.1.0
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
B ?= build
# `make WERROR=` is for a compiler that warns of more than Debian 12's does.
WERROR ?= -Werror

include packages.mk

ifneq ($(filter setup,$(MAKECMDGOALS)),)
# The rules below look for tools while they are read, so the other goals go to a make that starts after setup.
LATER_GOALS := $(filter-out setup,$(MAKECMDGOALS))
.PHONY: $(MAKECMDGOALS)

ONLY_BUILDS := $(if $(filter-out all demo install deb,$(or $(LATER_GOALS),everything)),,yes)

setup: ## Install the packages that are missing; before all, demo, install or deb, only those for the build
ifneq ($(filter fedora-%,$(DISTRIBUTION)),)
	$(AS_ROOT) dnf install -y $(FEDORA_PACKAGES)
else
	$(call apt_install,$(BUILD_PACKAGES) $(if $(ONLY_BUILDS),,$(TEST_PACKAGES)))
endif
	$(if $(LATER_GOALS),@$(MAKE) --no-print-directory $(LATER_GOALS))

$(LATER_GOALS): setup
	@:
else

# Those that ebfuzz has been built and tested with. `make TRY_LLVM=1` takes any other.
LLVM_VERSIONS := 19 22 23 16
LLVM_CONFIG ?= $(firstword $(foreach v,$(SETUP_LLVM) $(LLVM_VERSIONS),$(shell command -v llvm-config-$(v))) \
	$(shell command -v llvm-config))
BPFTOOL ?= $(firstword $(wildcard /usr/lib/linux-tools/*/bpftool) $(shell command -v bpftool) /usr/sbin/bpftool)
PACKAGES := $(foreach library,$(LIBRARIES),$(firstword $(subst :, ,$(library))))

ifneq ($(filter-out help clean uninstall,$(or $(MAKECMDGOALS),all)),)
ifeq ($(LLVM_CONFIG),)
$(error No LLVM was found; run 'make setup', or set LLVM_CONFIG)
endif
LLVM_VERSION := $(firstword $(subst ., ,$(shell $(LLVM_CONFIG) --version)))
ifeq ($(filter $(LLVM_VERSION),$(LLVM_VERSIONS))$(TRY_LLVM),)
$(error $(LLVM_CONFIG) is of LLVM $(LLVM_VERSION), and ebfuzz is tested with $(sort $(LLVM_VERSIONS)); set LLVM_CONFIG to one of those, or TRY_LLVM=1)
endif
LIBRARY_PROBLEM := $(shell $(library_problem))
ifneq ($(LIBRARY_PROBLEM),)
$(error $(LIBRARY_PROBLEM))
endif
LLVM_BIN := $(shell $(LLVM_CONFIG) --bindir)
LLVM_CFLAGS := -isystem $(shell $(LLVM_CONFIG) --includedir)
LLVM_LIBS := $(shell $(LLVM_CONFIG) --ldflags --libs)
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBS := $(shell pkg-config --libs $(PACKAGES)) $(LLVM_LIBS) -lZydis -lstdc++ -lm
endif

CLANG = $(LLVM_BIN)/clang
# A newer library may deprecate a function before Debian 12's has its replacement.
WARNINGS := -Wall -Wextra $(WERROR) -Wno-error=deprecated-declarations -Wshadow -Wstrict-prototypes -Wmissing-prototypes
BASE_CFLAGS = -std=gnu11 -D_GNU_SOURCE -DEBFUZZ_VERSION='"$(VERSION)"' -Iinclude -I. -I$(B) $(WARNINGS) \
	-ffile-prefix-map='$(CURDIR)'=.
ALL_CFLAGS = $(BASE_CFLAGS) $(PACKAGE_CFLAGS) $(LLVM_CFLAGS) $(CPPFLAGS) $(CFLAGS)

SOURCE_FOLDERS := $(wildcard static/common static/targets static/graph static/machine static/plan static/variant loader fuzzer)
SOURCES := $(sort $(filter-out fuzzer/cli/main.c,$(wildcard static/instrument/patch.c) \
	$(shell find $(SOURCE_FOLDERS) -path fuzzer/runtime -prune -o -name '*.c' -print)))
OBJECTS := $(SOURCES:%.c=$(B)/%.o)

# V=1 shows each command.
ifndef V
.SILENT:
endif
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all install uninstall deb clean help

all: $(B)/bin/ebfuzz ## Build ebfuzz, ebfuzz-cc and ebfuzz-c++ into build/bin

$(B)/%.o: %.c
	$(if $(V),,echo "  CC $<")
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

# The compiler does not list what the assembler includes.
$(B)/fuzzer/output/html.o: $(wildcard fuzzer/output/page/*)

$(B)/libebfuzz.a: $(OBJECTS)
	$(RM) $@
	$(AR) qcs $@ $^

# A sandbox's init drops its heap, where lazy binding may have to look.
$(B)/bin/ebfuzz: $(B)/fuzzer/cli/main.o $(B)/libebfuzz.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,-z,now $< -Wl,--whole-archive $(B)/libebfuzz.a -Wl,--no-whole-archive \
		$(LIBS) -o $@

ROOT = $(DESTDIR)$(PREFIX)
MAN_PAGES := $(notdir $(wildcard docs/man/*))
man_path = share/man/man$(subst .,,$(suffix $(1)))/$(1)
COMPLETION := share/bash-completion/completions/ebfuzz

install: all ## Copy the tools and the manual to PREFIX (default /usr/local), under DESTDIR
	install -D -t '$(ROOT)/bin' $(B)/bin/ebfuzz $(B)/bin/ebfuzz-cc
	ln -sf ebfuzz-cc '$(ROOT)/bin/ebfuzz-c++'
	install -D -m 644 -t '$(ROOT)/lib/ebfuzz' $(B)/lib/ebfuzz/*
	$(foreach page,$(MAN_PAGES),install -D -m 644 docs/man/$(page) '$(ROOT)/$(call man_path,$(page))' &&) \
		ln -sf ebfuzz-cc.1 '$(ROOT)/$(call man_path,ebfuzz-c++.1)'
	install -D -m 644 docs/completion/ebfuzz.bash '$(ROOT)/$(COMPLETION)'
	install -D -m 644 -t '$(ROOT)/share/doc/ebfuzz' docs/*.md
	cp -r docs/examples '$(ROOT)/share/doc/ebfuzz'
	chmod -R u=rwX,go=rX '$(ROOT)/share/doc/ebfuzz'

uninstall: ## Remove what install copied
	$(RM) $(foreach tool,ebfuzz ebfuzz-cc ebfuzz-c++,'$(ROOT)/bin/$(tool)') '$(ROOT)/$(COMPLETION)'
	$(RM) $(foreach page,$(MAN_PAGES) ebfuzz-c++.1,'$(ROOT)/$(call man_path,$(page))')
	$(RM) -r '$(ROOT)/lib/ebfuzz' '$(ROOT)/share/doc/ebfuzz'

# dpkg-buildpackage cleans the tree that it builds and writes beside it, so it gets a copy.
deb: ## Build a Debian package into build/deb
	$(call apt_install,debhelper)
	$(RM) -r $(B)/deb
	mkdir -p $(B)/deb/source
	cp -r $(filter-out build $(B),$(wildcard *)) $(B)/deb/source
	cd $(B)/deb/source && env -u MAKEFLAGS -u MAKELEVEL -u B dpkg-buildpackage --build=binary --no-sign
	$(RM) -r $(B)/deb/source

clean: ## Remove build/
	$(RM) -r $(B)

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | sort | expand -t 17

include $(wildcard static/instrument/rules.mk fuzzer/runtime/rules.mk bpf/rules.mk selftests/rules.mk selftests/*/rules.mk)
-include $(shell find $(B) \( -path $(B)/bench -o -path $(B)/deb -o -path $(B)/kernels \) -prune -o -name '*.d' -print 2>/dev/null)
endif
