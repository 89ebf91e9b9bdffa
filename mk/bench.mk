# The measurements behind the figures in docs/.

BENCH_BACKEND ?= auto

.PHONY: accuracy accuracy-tracking bench bench-load bench-page bench-peers bench-tracking

accuracy:
	@tools/install-packages build test
	@$(MAKE) $(IN_PARALLEL) all
	$(PYTHON) bench/accuracy/report.py docs/images
	@$(MAKE) --no-print-directory accuracy-tracking

# Stone Soup is not in Debian, so it gets an environment of its own.
PEERS := $(BUILD)/peers
$(PEERS)/installed: bench/accuracy/requirements.txt
	@tools/install-packages accuracy
	python3 -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

accuracy-tracking: all $(PEERS)/installed
	PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$(BUILD)/python $(PEERS)/bin/python bench/accuracy/tracking.py

bench:
	@tools/install-packages build test
	@$(MAKE) $(IN_PARALLEL) all $(BUILD)/doad-load
	$(PYTHON) bench/engine.py workloads odd front_ends sweep --backend $(BENCH_BACKEND) \
		$(if $(BENCH_THREADS),--threads $(BENCH_THREADS))
	$(BUILD)/doad-load --backend $(BENCH_BACKEND) $(if $(BENCH_THREADS),--threads $(BENCH_THREADS))

bench-load: all $(BUILD)/doad-load
	$(BUILD)/doad-load $(LOAD_OPTIONS)

# On the GPU it needs PyTorch and JAX in the Python that `python3` names.
bench-peers: python
	PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1 PYTHONPATH=$(BUILD)/python \
		$(if $(filter cuda,$(BENCH_BACKEND)),python3 bench/peers/compare.py cuda,tools/python bench/peers/compare.py cpu)

bench-page:
	@tools/install-packages build test
	@$(MAKE) $(IN_PARALLEL) all
	$(PYTHON) bench/viewer_cost.py

$(BUILD)/doad-load: $(call objects,bench/load/*.c) $(BUILD)/libdoad.a
	$(LINK) -o $@ $(inputs) $(LDLIBS)

bench-tracking: $(BUILD)/doad-tracker
	$<

$(BUILD)/doad-tracker: $(call objects,bench/tracker.c) $(BUILD)/libdoad.a
	$(LINK) -o $@ $(inputs) $(LDLIBS)
