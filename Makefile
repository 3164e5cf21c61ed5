# Debian's own build runs Ansible and the tests a fifth faster than pyenv's, which may come first on the PATH.
PYTHON ?= /usr/bin/python3
BIN := $(CURDIR)/.venv/bin
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
RUN_REQUIREMENTS := requirements.txt lab/requirements.txt runtime/shim/requirements.txt
TEST_REQUIREMENTS := runtime/requirements.txt $(wildcard tests/requirements.txt tests/*/requirements.txt)
PIP_INSTALL = $(BIN)/pip install --quiet --disable-pip-version-check $(addprefix -r ,$(1))
ROOT_PYTEST := $(AS_ROOT) env HAMI_CORPUS="$(HAMI_CORPUS)" $(BIN)/pytest -p no:cacheprovider
TWO_AT_A_TIME := --numprocesses=2 --dist=worksteal
LAB_SELECTION := not extended
CPPCHECK := cppcheck --quiet --error-exitcode=1 --std=c11 --enable=warning,performance,portability
# cppcheck cannot parse the simulator's lists without their macros.
QUEUE_HEADER := .venv/lib/*/site-packages/ziglang/lib/libc/include/generic-glibc/sys/queue.h

export PATH := $(BIN):$(PATH)

ifndef SIDE_BY_SIDE
.NOTPARALLEL:
endif
.PHONY: help demo test test-all beside-the-lab fresh-lab check lint unit test-shim test-lab test-chart test-gpu soak bench docs shim simulator lab-up lab-down test-tools lab-tools

help:
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile | expand -t 18

demo: lab-up  ## Start the lab and install GPU sharing on it
	@echo "==> ansible-playbook hami.gpu.site"
	@lab/run ansible-playbook hami.gpu.site
	@cat scripts/next-steps.txt

# The lab's tests leave a core idle for most of their time, so the rest runs beside them, one process at a time.
test: lab-tools  ## The checks that CI runs; needs no GPU
	trap lab/down EXIT && $(MAKE) --no-print-directory --jobs=2 SIDE_BY_SIDE=1 test-lab beside-the-lab

test-all:  ## The same, with the lab's extended cases
	$(MAKE) --no-print-directory LAB_SELECTION= test

# Those that never wait for a clock give way to the lab.
beside-the-lab: test-tools
	nice -n 19 $(MAKE) --no-print-directory SIDE_BY_SIDE= TWO_AT_A_TIME= lint test-chart
	$(MAKE) --no-print-directory SIDE_BY_SIDE= TWO_AT_A_TIME= unit test-shim

check: lint unit  ## Linters, type checker and unit tests

lint: test-tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy -p hami -p simulator -p lab -p benchmarks -m shim.build
	$(BIN)/mypy --cache-dir .mypy_cache/collection -p ansible_collections.hami.gpu.plugins
	$(BIN)/mypy scripts/reference.py
	PYTHONPATH=runtime $(BIN)/lint-imports --no-logo
	$(BIN)/ansible-lint -q
	$(CPPCHECK) --enable=style runtime/shim tests/shim/programs benchmarks
	$(CPPCHECK) --include=$$(echo $(QUEUE_HEADER)) runtime/simulator

unit: test-tools
	$(BIN)/pytest -q $(TWO_AT_A_TIME) tests/sanity tests/browser tests/unit

test-shim: test-tools shim simulator  ## The shim, the simulator and the smoke program
	$(BIN)/pytest -q $(TWO_AT_A_TIME) tests/shim tests/simulator tests/smoke

test-lab: test-tools fresh-lab  ## Molecule and the cluster tests; ends with the lab down
	trap lab/down EXIT && lab/run env MOLECULE_GLOB='molecule/*/molecule.yml' molecule test \
	&& $(ROOT_PYTEST) --durations=5 -m "$(LAB_SELECTION)" tests/cluster tests/lab

fresh-lab: lab-tools
	lab/up --fresh || { lab/down; false; }

test-chart: test-tools lab-tools  ## The chart and the manual's examples
	$(ROOT_PYTEST) -q $(TWO_AT_A_TIME) tests/chart tests/examples

test-gpu:  ## On a machine with a GPU, after `make shim`
	python3 -m pytest tests/driver
	python3 -m pytest tests/gpu

soak: test-tools lab-up  ## 2,000 GPU pods on the lab while its parts are killed; SOAK="--pods 200 --seed 2"
	lab/run ansible-playbook hami.gpu.site
	lab/run python -m tests.soak $(SOAK)

bench: test-tools shim lab-tools  ## Benchmarks; peers are the paths HAMI_CORE, HAMI_SCHEDULER and KUBESPRAY
	$(AS_ROOT) env HAMI_CORPUS="$$HAMI_CORPUS" $(BIN)/python -m benchmarks \
		$(if $(HAMI_CORE),--hami-core $(HAMI_CORE)) $(if $(HAMI_SCHEDULER),--hami-scheduler $(HAMI_SCHEDULER)) \
		$(if $(KUBESPRAY),--kubespray $(KUBESPRAY))

docs: test-tools  ## Write the generated pages
	$(BIN)/python scripts/reference.py > docs/reference.md
	PYTHONPATH=collections $(BIN)/python -m ansible_collections.hami.gpu.plugins.plugin_utils.doctor.page > docs/troubleshooting.md

shim: .venv/run-tools  ## Build build/libvgpu.so
	$(BIN)/python runtime/shim/build.py --output build/libvgpu.so

simulator: .venv/run-tools
	@echo "==> Building the simulated driver"
	@$(BIN)/python runtime/simulator/build.py --output build/simulator

lab-up: lab-tools  ## Start the lab
	@lab/up

lab-tools: simulator
	@scripts/install-packages lab/packages.txt

lab-down:  ## Remove the lab
	@lab/down

test-tools: .venv/test-tools
	@scripts/install-packages $(wildcard tests/packages.txt tests/*/packages.txt)

.venv/run-tools: $(RUN_REQUIREMENTS)
	@scripts/install-packages scripts/packages.txt
	@echo "==> Installing Ansible and the build tools into .venv"
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(call PIP_INSTALL,$^)
	@touch $@

.venv/test-tools: .venv/run-tools $(TEST_REQUIREMENTS)
	@echo "==> Installing the test tools into .venv"
	@$(call PIP_INSTALL,$(RUN_REQUIREMENTS) $(TEST_REQUIREMENTS))
	@touch $@
