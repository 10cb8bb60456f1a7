# What `make setup` installs on each distribution.

AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
DISTRIBUTION := $(shell . /etc/os-release 2>/dev/null && echo "$$ID-$${VERSION_ID:-unstable}")
SETUP_LLVM ?= $(if $(filter debian-unstable,$(DISTRIBUTION)),23,19)

# Debian's and Ubuntu's. Ubuntu's bpftool is one of the tools of a kernel, and any kernel's will do.
BUILD_PACKAGES := build-essential pkg-config clang-$(SETUP_LLVM) llvm-$(SETUP_LLVM) llvm-$(SETUP_LLVM)-dev \
	libclang-rt-$(SETUP_LLVM)-dev $(if $(filter ubuntu-%,$(DISTRIBUTION)),linux-tools-generic,bpftool) libbpf-dev \
	libelf-dev libdw-dev libglib2.0-dev libicu-dev libinih-dev libjansson-dev libexpat1-dev libxxhash-dev libzip-dev \
	libarchive-dev libpcap-dev zlib1g-dev libzydis-dev
TEST_PACKAGES := check bats iproute2 python3 python3-jsonschema jq autoconf automake libtool cmake meson ninja-build \
	ccache gdb elfutils dwz cppcheck flawfinder tmux git tcpdump clang-format-$(SETUP_LLVM) clang-tidy-$(SETUP_LLVM) shellcheck \
	flake8 mypy

# Only for the build. The tests and linters are set up for Debian.
FEDORA_PACKAGES := gcc gcc-c++ make pkgconf-pkg-config clang llvm llvm-devel compiler-rt bpftool libbpf-devel \
	elfutils-libelf-devel elfutils-devel glib2-devel libicu-devel inih-devel jansson-devel expat-devel xxhash-devel \
	libzip-devel libarchive-devel libpcap-devel zlib-devel zydis-devel

# Installs those of the packages $(1) that are missing.
define apt_install
@missing=$$(for package in $(1); do \
	dpkg-query -W -f '$${db:Status-Status}' $$package 2>/dev/null | grep -qx installed || printf '%s ' $$package; done); \
[ -z "$$missing" ] || { \
	command -v apt-get >/dev/null || { echo "No apt-get here; install the equivalents of: $$missing" >&2; exit 1; }; \
	echo "Installing $$missing"; $(AS_ROOT) apt-get update -q; \
	$(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $$missing; }
endef

# The libraries by their names for pkg-config, each with the oldest version that will do where that matters.
LIBRARIES := glib-2.0:2.74 gio-2.0 icu-uc libbpf:1.1 libelf libdw inih jansson:2.14 expat libxxhash:0.8 libzip \
	libarchive libpcap zlib
OLDEST_GLIBC := 2.36

# Prints the first library that is missing or too old.
define library_problem
for library in $(LIBRARIES); do \
	name=$${library%:*}; oldest=$${library##$$name}; \
	found=$$(pkg-config --modversion $$name 2>/dev/null) || { echo "The library $$name is missing; run 'make setup'"; exit; }; \
	[ -z "$$oldest" ] || pkg-config --atleast-version=$${oldest#:} $$name || \
		{ echo "$$name is $$found, and ebfuzz needs $${oldest#:}; use the Containerfile, or a newer system"; exit; }; \
done; \
found=$$(getconf GNU_LIBC_VERSION | cut -d' ' -f2); \
printf '%s\n' $(OLDEST_GLIBC) "$$found" | sort -CV || \
	echo "glibc is $$found, and ebfuzz needs $(OLDEST_GLIBC); use the Containerfile, or a newer system"
endef
