# The short way in. CMake does the building; CONTRIBUTING.md lists these targets.
BUILD ?= build
JOBS ?= $(shell nproc)
CTEST_FLAGS ?= -LE 'slow|matrix'
ARCH = $(shell uname -m)
# Warnings are errors from `make test-all` or `make lint` on, and otherwise not.
WERROR ?= $(if $(wildcard $(BUILD)/CMakeCache.txt),,OFF)
export DWELL_BUILD = $(abspath $(BUILD))
MAKEFLAGS += --no-print-directory

.PHONY: all demo test test-all test-matrix test-matrix-quick test-arm bench fuzz lint package portable install clean

all:
	@cmake -S . -B $(BUILD) --log-level=NOTICE $(WERROR:%=-DDWELL_WERROR=%) $(CMAKE_FLAGS)
	@cmake --build $(BUILD) --parallel $(JOBS)

demo:
	@scripts/install-packages build
	@$(MAKE) all
	$(CC) -O2 -g -o $(BUILD)/merge_records examples/merge_records.c
	$(BUILD)/dwell -- $(BUILD)/merge_records

test-all lint: export WERROR = ON
test-all: CTEST_FLAGS = -LE matrix
test test-all:
	@scripts/install-packages build test
	@scripts/install-node-modules
	@$(MAKE) all CMAKE_FLAGS='-DDWELL_TESTS=ON $(CMAKE_FLAGS)'
	@scripts/test $(BUILD) $(CTEST_FLAGS)

test-matrix: GROUP = matrix
test-matrix: LABELS = matrix|elsewhere
test-matrix-quick: GROUP = ci
test-matrix-quick: LABELS = matrix-quick
test-matrix test-matrix-quick:
	@scripts/install-packages build test $(GROUP)
	@$(MAKE) portable CMAKE_FLAGS='-DDWELL_TESTS=ON $(CMAKE_FLAGS)'
	@scripts/test $(BUILD) -L '$(LABELS)' $(if $(ONLY),-R '$(ONLY)')

test-arm:
	scripts/test-arm

bench:
	@scripts/install-packages build test bench
	@$(MAKE) all
	@scripts/bench $(ONLY)

fuzz:
	@scripts/install-packages build test fuzz
	@$(MAKE) all
	@scripts/fuzz $(ONLY)

lint:
	@scripts/install-packages build test lint
	@cmake -S . -B $(BUILD) --log-level=WARNING -DDWELL_TESTS=ON
	@$(MAKE) all
	scripts/lint

package:
	@scripts/install-packages build package
	@$(MAKE) all
	cd $(BUILD) && cpack

portable:
ifeq ($(ARCH),$(shell uname -m))
	@scripts/install-packages build
	@$(MAKE) all
	@cmake --build $(BUILD) --target portable
else ifeq ($(ARCH),aarch64)
	@scripts/arm/build dwell engine
	@cmake --build build-arm/build --target portable
	@mkdir -p $(BUILD) && mv build-arm/build/dwell-*-linux-aarch64.tar.gz $(BUILD)
else
	$(error ARCH must be $(shell uname -m) or aarch64)
endif

install: all
	cmake --install $(BUILD) $(if $(PREFIX),--prefix $(PREFIX))

clean:
	rm -rf $(BUILD)
