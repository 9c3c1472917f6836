# Shortcuts over CMake. BUILD is the build folder, OPTIONS are more flags for CMake, DATA is a folder with
# Fashion-MNIST for the demo, and SHARED is one with StableHLO's test files and the scripts that compare with JAX.
# PREFIX is where to install, by default CMake's /usr/local.
BUILD ?= build
SHARED ?= ../shared
VENV ?= build/venv
FUZZ_SECONDS ?= 900
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

TOOLCHAIN = gcc libc6-dev binutils cmake libjansson-dev libzip-dev
EXAMPLE_LIBRARIES = zlib1g-dev libpcre2-dev
MPI = libopenmpi-dev openmpi-bin
DISASSEMBLERS = binutils-aarch64-linux-gnu binutils-x86-64-linux-gnu
PACKAGING = dpkg-dev file
DATASET = dataset-fashion-mnist

configure = cmake -S . -B $(BUILD) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF $(OPTIONS) $(1) >/dev/null
compile = cmake --build $(BUILD) --parallel $(JOBS) $(addprefix --target ,$(1))

.PHONY: all install package demo gpt2 test test-package test-threads test-openblas test-upstream test-cross test-jax test-random fuzz plugin mpi test-devices check-gpu bench bench-gpt2 lint clean

all:
	@tools/install-packages $(TOOLCHAIN)
	@$(call configure)
	@$(call compile,tenzr tenzr_shared tenzr_static)

install:
	@tools/install-packages $(TOOLCHAIN)
	@$(call configure)
	@$(call compile,tenzr_installable)
	@cmake --install $(BUILD) $(if $(PREFIX),--prefix "$(PREFIX)")

package:
	@tools/install-packages $(TOOLCHAIN) $(PACKAGING)
	@$(call configure)
	@$(call compile,tenzr_installable)
	@rm -rf $(BUILD)/packages
	@cpack --config $(BUILD)/CPackConfig.cmake

demo:
	@tools/install-packages $(TOOLCHAIN) $(EXAMPLE_LIBRARIES) $(if $(DATA),,$(DATASET))
	@$(call configure,-DTENZR_EXAMPLES=ON)
	@$(call compile,train_fashion)
	@$(BUILD)/train_fashion $(if $(DATA),"$(DATA)")

gpt2:
	@tools/install-packages $(TOOLCHAIN) $(EXAMPLE_LIBRARIES)
	@$(call configure,-DTENZR_EXAMPLES=ON)
	@$(call compile,gpt2)

test:
	@tools/install-packages $(TOOLCHAIN) $(EXAMPLE_LIBRARIES) $(DISASSEMBLERS) g++ libcmocka-dev liblapack3 locales $(DATASET)
	@$(call configure,-DTENZR_EXAMPLES=ON -DTENZR_TESTS=ON)
	@$(call compile,all)
	@ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure -E '^(pjrt|mpi)/'

test-package: package
	@tools/install-packages g++ git pkgconf python3
	@JOBS=$(JOBS) tests/package/routes.sh $(BUILD)

# It is not optimised, because building is most of its time. ThreadSanitizer lets no forked child start threads.
THREAD_TESTS = api/cache_test api/threads_test api/workers_test api/host_test compiler/runtime_test

test-threads: override BUILD := $(BUILD)/threads
test-threads:
	@tools/install-packages $(TOOLCHAIN) libcmocka-dev liblapack3
	@$(call configure,-DTENZR_TESTS=ON -DCMAKE_BUILD_TYPE=Debug -DTENZR_SANITIZE=thread)
	@$(call compile,$(subst /,_,$(THREAD_TESTS)))
	@ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure -R '$(subst $() ,|,$(THREAD_TESTS))'

test-openblas:
	@tools/install-packages $(TOOLCHAIN) libcmocka-dev libgfortran5 libgomp1
	@$(call configure,-DTENZR_TESTS=ON)
	@$(call compile,api_lapack_threads_test)
	@tests/openblas.sh $(BUILD)/tests/api_lapack_threads_test $(BUILD)/openblas

test-upstream: all
	@tools/install-packages xz-utils liblapack3
	@tests/upstream.sh $(BUILD)/tenzr $(SHARED)/stablehlo-tests.tar.xz
	@tests/toy/shared.sh $(BUILD)/tenzr $(SHARED)/toy

# The other CPU family, under QEMU.
CROSS_TESTS = $(patsubst tests/%.c,%,$(wildcard $(foreach folder,kir cpu routines,tests/$(folder)/*_test.c)))
CROSS_OPTIONS = -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=$(shell tools/other-cpu family) \
    -DCMAKE_C_COMPILER=$(shell tools/other-cpu compiler) '-DCMAKE_CROSSCOMPILING_EMULATOR=$(CURDIR)/tools/other-cpu;run'

test-cross: NATIVE_BUILD := $(BUILD)
test-cross: override BUILD := $(BUILD)/cross
test-cross:
	@$(MAKE) BUILD=$(NATIVE_BUILD)
	@tools/install-packages $(TOOLCHAIN) xz-utils
	@tools/other-cpu install
	@$(call configure,-DTENZR_TESTS=ON -DCMAKE_BUILD_TYPE=Emulated $(CROSS_OPTIONS))
	@$(call compile,tenzr $(subst /,_,$(CROSS_TESTS)))
	@ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure -R '^($(subst $() ,|,$(CROSS_TESTS)))$$'
	@tests/cli/pair_test.sh $(NATIVE_BUILD)/tenzr $$(tools/other-cpu compiler) $$(tools/other-cpu isa) $(CURDIR)/tools/other-cpu run
	@if [ -f $(SHARED)/stablehlo-tests.tar.xz ]; then \
	    tests/upstream.sh $(BUILD)/tenzr $(SHARED)/stablehlo-tests.tar.xz $(CURDIR)/tools/other-cpu run; \
	else echo "Skipping StableHLO's test files, which $(SHARED) lacks"; fi

test-random:
	@tools/install-packages $(TOOLCHAIN) libcmocka-dev
	@$(call configure,-DTENZR_TESTS=ON)
	@$(call compile,cpu_random_graph_test)
	@$(BUILD)/tests/cpu_random_graph_test 1 100000

fuzz:
	@BUILD=$(BUILD)/fuzz JOBS=$(JOBS) tests/fuzz/run.sh $(FUZZ_SECONDS)

$(VENV)/installed: tests/requirements.txt
	@tools/install-packages python3-venv
	@python3 -m venv $(VENV)
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

RUN_PYTHON = TENZR=$(abspath $(BUILD))/tenzr PYTHONPATH=$(abspath $(SHARED))/jax $(VENV)/bin/python -B

test-jax: all $(VENV)/installed
	@tools/install-packages liblapack3
	@$(RUN_PYTHON) $(SHARED)/jax/parity.py arrays random control convolution linear_algebra symbolic
	@for page in jax shapes; do PATH=$(abspath $(VENV))/bin:$$PATH tests/manual.sh $(BUILD) docs/$$page.md || exit; done
	@printf '%s\n' tests/jax/*_test.py | xargs -t -P $(JOBS) -n 1 env $(RUN_PYTHON)

PLUGIN = $(abspath build/plugin/xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so)

plugin: $(PLUGIN)
	@echo $(PLUGIN)

$(PLUGIN):
	@tools/install-packages python3-pip
	@python3 -m pip install --quiet --disable-pip-version-check --root-user-action=ignore --no-deps --target build/plugin xla-cpu-pjrt==0.0.1

mpi:
	@tools/install-packages $(TOOLCHAIN) $(EXAMPLE_LIBRARIES) $(MPI)
	@$(call configure,-DTENZR_EXAMPLES=ON -DTENZR_MPI=ON)
	@$(call compile,tenzr_mpi train_fashion)

DEVICE_TESTS = $(subst /,_,$(patsubst tests/%.c,%,$(wildcard tests/pjrt/*.c tests/mpi/*.c)))

test-devices: $(PLUGIN) $(VENV)/installed
	@tools/install-packages $(TOOLCHAIN) $(EXAMPLE_LIBRARIES) g++ libcmocka-dev liblapack3 $(MPI) $(DATASET)
	@$(call configure,-DTENZR_EXAMPLES=ON -DTENZR_TESTS=ON -DTENZR_MPI=ON -DTENZR_PLUGIN=$(PLUGIN))
	@$(call compile,tenzr tenzr_shared train_fashion split_layer $(DEVICE_TESTS))
	@ctest --test-dir $(BUILD) --output-on-failure -R '^(pjrt|mpi)/'
	@$(RUN_PYTHON) tests/mpi/shard_map.py $(abspath $(BUILD))/tests/mpi_replica
	@if [ -f $(SHARED)/jax/parity.py ]; then \
	    $(RUN_PYTHON) tests/pjrt/portable.py $(PLUGIN); \
	else echo "Skipping the comparison with JAX, which $(SHARED) lacks"; fi

check-gpu:
	@tools/install-packages $(TOOLCHAIN) $(EXAMPLE_LIBRARIES) $(if $(DATA),,$(DATASET))
	@$(call configure,-DTENZR_EXAMPLES=ON -DTENZR_BENCHMARKS=ON)
	@$(call compile,tenzr train_fashion bench_plugin_call)
	@DATA="$(DATA)" tools/check-gpu $(BUILD)

bench: $(VENV)/installed $(PLUGIN)
	@tools/install-packages $(TOOLCHAIN) $(EXAMPLE_LIBRARIES) $(DATASET)
	@$(call configure,-DTENZR_EXAMPLES=ON -DTENZR_BENCHMARKS=ON)
	@$(call compile,all)
	@$(BUILD)/bench/bench_matmul
	@$(BUILD)/bench/bench_threads
	@$(BUILD)/bench/bench_call
	@$(BUILD)/bench/bench_plugin_call $(PLUGIN)
	@$(BUILD)/bench/bench_load
	@$(BUILD)/train_fashion
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check -r bench/requirements.txt
	@TENZR=$(BUILD)/tenzr $(VENV)/bin/python -B bench/speed.py --chart $(BUILD)/speed.svg
	@TENZR=$(BUILD)/tenzr $(VENV)/bin/python -B bench/speed.py --kernels
	@TENZR=$(BUILD)/tenzr $(VENV)/bin/python -B bench/gradients.py
	@TENZR=$(BUILD)/tenzr $(VENV)/bin/python -B bench/shapes.py
	@TENZR=$(BUILD)/tenzr $(VENV)/bin/python -B bench/ahead.py
	@TENZR=$(BUILD)/tenzr $(VENV)/bin/python -B bench/toy.py
	@$(MAKE) bench-gpt2

bench-gpt2: gpt2 $(VENV)/installed
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check -r bench/requirements.txt
	@GPT2=$(BUILD)/gpt2 $(VENV)/bin/python -B bench/gpt2.py

C_FILES = $(shell find include src mpi cli tests examples bench -name '*.[ch]')
CXX_FILES = $(shell find examples tests -name '*.cpp')

# Tests are not held to mypy.
TYPED_FILES = $(shell find bench cli examples tools -name '*.py')

lint: $(VENV)/installed $(PLUGIN)
	@tools/install-packages $(TOOLCHAIN) clang-format clang-tidy shellcheck $(EXAMPLE_LIBRARIES) libcmocka-dev g++ libomp-dev $(MPI)
	@clang-format --dry-run --Werror $(C_FILES) $(CXX_FILES)
	@shellcheck --external-sources .ci/run tools/* tests/*.sh tests/*/*.sh
	@tools/check-layers
	@tools/check-links
	@$(VENV)/bin/ruff check --quiet
	@$(if $(TYPED_FILES),$(VENV)/bin/mypy --strict --cache-dir $(BUILD)/mypy $(TYPED_FILES))
	@clang-tidy --quiet $(CXX_FILES) -- -std=c++17 -fopenmp -Iinclude -fno-caret-diagnostics
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(JOBS) -I FILE \
	    clang-tidy --quiet FILE -- -std=c11 -D_GNU_SOURCE -Iinclude -Isrc -Itests -Itests/api -Iexamples -isystem $(dir $(PLUGIN))include \
	    $$(mpicc --showme:compile | sed 's/-I/-isystem /g') -DTENZR_HAS_MPI \
	    -DTEST_PLUGIN=\"\" -DTEST_LIBRARY=\"\" -DTEST_FOLDER=\"\" -DTEST_COMPILER=\"\" -fno-caret-diagnostics

clean:
	rm -rf $(BUILD)
