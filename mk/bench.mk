# The measurements behind the figures in docs/.

BENCH_BACKEND ?= auto

.PHONY: accuracy bench bench-load bench-page

accuracy:
	@tools/install-packages build test
	@$(MAKE) $(IN_PARALLEL) all
	$(PYTHON) bench/accuracy/report.py docs/images

bench:
	@tools/install-packages build test
	@$(MAKE) $(IN_PARALLEL) all $(BUILD)/doad-load
	$(PYTHON) bench/engine.py workloads odd front_ends sweep --backend $(BENCH_BACKEND) \
		$(if $(BENCH_THREADS),--threads $(BENCH_THREADS))
	$(BUILD)/doad-load --backend $(BENCH_BACKEND) $(if $(BENCH_THREADS),--threads $(BENCH_THREADS))

bench-load: all $(BUILD)/doad-load
	$(BUILD)/doad-load $(LOAD_OPTIONS)

bench-page:
	@tools/install-packages build test
	@$(MAKE) $(IN_PARALLEL) all
	$(PYTHON) bench/viewer_cost.py

$(BUILD)/doad-load: $(call objects,bench/load/*.c) $(BUILD)/libdoad.a
	$(LINK) -o $@ $(inputs) $(LDLIBS)
