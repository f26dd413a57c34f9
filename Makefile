# A thin front for CMake. The first build, and the tests, install what they lack, unless SETUP=no.
BUILD ?= build
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
TESTS ?= .

comma = ,
setup = $(if $(filter no,$(SETUP)),:,scripts/setup)
build = cmake --build $(BUILD) -j $(JOBS)

.PHONY: all setup demo test sanitize bench install uninstall package clean
.NOTPARALLEL:

all: $(BUILD)/build.ninja
	@$(build)

setup:
	@$(setup) test

$(BUILD)/build.ninja:
	@$(setup)
	cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS)

demo: $(BUILD)/build.ninja
	@$(build) --target profiler
	@scripts/demo $(BUILD)/bin/warpsight

test: setup all
	@$(build) --target tests
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure -R '$(TESTS)'

# The tests again, in a build of its own. ThreadSanitizer runs those of the threaded parts.
SANITIZE ?= address,undefined
THREADED = ^(profile.spool|collector.collector|hardware.tracing|cuda|soft.(checker|counting|features|scheduling))
sanitize: | setup
	@$(MAKE) --no-print-directory test SETUP=no BUILD=$(BUILD)-$(firstword $(subst $(comma), ,$(SANITIZE))) \
	    CMAKE_FLAGS="-DWARPSIGHT_SANITIZE=$(SANITIZE) -DCMAKE_C_FLAGS=-O1 -DCMAKE_BUILD_TYPE=Sanitized $(CMAKE_FLAGS)" \
	    $(if $(filter thread,$(SANITIZE)),TESTS='$(THREADED)')

bench: all
	@WARPSIGHT_BUILD="$(abspath $(BUILD))" python3 bench/run.py $(ONLY)

# NVPROF=yes or no decides about bin/nvprof; by default it is made only if there is no other.
install: all
	cmake --install $(BUILD) --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

uninstall:
	xargs -d '\n' -I {} rm -f -- "$(DESTDIR){}" < $(BUILD)/install_manifest.txt

package: setup all
	cpack --config $(BUILD)/CPackConfig.cmake

clean:
	rm -rf $(BUILD)
