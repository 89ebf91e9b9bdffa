# The measurements behind docs/accuracy.md and docs/performance.md.

BENCH_BACKEND ?= auto

.PHONY: accuracy bench

accuracy:
	@tools/install-packages build test accuracy
	@$(MAKE) $(IN_PARALLEL) all
	$(PYTHON) bench/accuracy/report.py docs/images

bench:
	@$(MAKE) $(IN_PARALLEL) all $(BUILD)/doad-load
	$(PYTHON) bench/engine.py workloads odd front_ends sweep --backend $(BENCH_BACKEND) \
		$(if $(BENCH_THREADS),--threads $(BENCH_THREADS))
	$(BUILD)/doad-load --backend $(BENCH_BACKEND) $(if $(BENCH_THREADS),--threads $(BENCH_THREADS))
