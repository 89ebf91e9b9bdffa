# clang-tidy looks at a file again only when its object was rebuilt.

sources = $(filter-out build/% $(BUILD)/%,$(wildcard $(foreach kind,$(1),*/*.$(kind) */*/*.$(kind))))
FORMATTED := $(call sources,c h cu cuh)
TIDIED := $(filter-out $(if $(filter 0,$(CUDA)),cuda/%),$(call sources,c))
TYPED := $(filter-out tests/%,$(call sources,py))
VENV := $(BUILD)/venv

.PHONY: lint lint-format lint-tidy lint-python format
lint:
	@tools/install-packages build test lint
	@$(MAKE) $(IN_PARALLEL) lint-format lint-tidy lint-python

lint-format:
	@clang-format --dry-run --Werror $(FORMATTED)

lint-tidy: $(TIDIED:%=$(BUILD)/obj/%.tidy)

$(BUILD)/obj/%.tidy: % $(BUILD)/obj/%.o $(wildcard .clang-tidy */.clang-tidy)
	@echo clang-tidy $<
	@clang-tidy --quiet $< -- $(CPPFLAGS) $(CUDA_CPPFLAGS) $(PYTHON_CPPFLAGS) -std=gnu11 -fopenmp-simd \
		-fno-caret-diagnostics
	@touch $@

lint-python: $(VENV)/installed
	$(VENV)/bin/ruff format --check --quiet .
	$(VENV)/bin/ruff check --quiet .
	$(if $(TYPED),$(VENV)/bin/mypy $(TYPED))

format: $(VENV)/installed
	@clang-format -i $(FORMATTED)
	$(VENV)/bin/ruff format --quiet .

$(VENV)/installed: tools/lint-requirements.txt
	@tools/install-packages lint
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@
