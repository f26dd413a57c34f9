# A thin front for CMake. The first build, and the tests, install what they lack, unless SETUP=no.
BUILD ?= build
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
TESTS ?= .

comma = ,
setup = $(if $(filter no,$(SETUP)),:,scripts/setup)
build = scripts/with-huge-pages cmake --build $(BUILD) -j $(JOBS)

.PHONY: all setup demo test-programs test sanitize bench install uninstall package wheel clean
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

test-programs: setup $(BUILD)/build.ninja
	@$(build) --target all tests

# One more at a time than there are cores, since some tests mostly wait.
test: test-programs
	ctest --test-dir $(BUILD) -j $$(($(JOBS) + 1)) --output-on-failure -R '$(TESTS)'

# The tests again, in a build of its own that borrows from this one. tests/CMakeLists.txt says which
# tests each sanitizer runs. -Og builds much faster than -O1, and runs as fast.
# UBSan only traps, and AddressSanitizer names the line: its messages' tables take a third of the time
# to build, and most of the time to start. SANITIZE_FLAGS=-Og, in a new build, brings them back.
SANITIZE ?= address,undefined
SANITIZE_FLAGS ?= -Og -fsanitize-undefined-trap-on-error
SANITIZE_GOAL ?= test
sanitize: setup all
	@$(MAKE) --no-print-directory $(SANITIZE_GOAL) SETUP=no BUILD=$(BUILD)-$(firstword $(subst $(comma), ,$(SANITIZE))) \
	    CMAKE_FLAGS="-DWARPSIGHT_SANITIZE=$(SANITIZE) -DCMAKE_C_FLAGS='$(SANITIZE_FLAGS)' -DCMAKE_BUILD_TYPE=Sanitized \
	                 -DWARPSIGHT_CUDA_OBJECTS_FROM='$(abspath $(BUILD))' \
	                 -DWARPSIGHT_LAUNCHER_FROM='$(abspath $(BUILD))' $(CMAKE_FLAGS)"

bench: all
	@WARPSIGHT_BUILD="$(abspath $(BUILD))" python3 bench/run.py $(ONLY)

# NVPROF=yes or no decides about bin/nvprof; by default it is made only if there is no other.
install: all
	cmake --install $(BUILD) --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

uninstall:
	xargs -d '\n' -I {} rm -f -- "$(DESTDIR){}" < $(BUILD)/install_manifest.txt

package: setup all
	cpack --config $(BUILD)/CPackConfig.cmake

# From this build. `pip install .` makes one of its own.
wheel: all
	WARPSIGHT_WHEEL_FROM="$(abspath $(BUILD))" python3 -m pip wheel --no-deps --wheel-dir $(BUILD)/packages .

clean:
	rm -rf $(BUILD)
