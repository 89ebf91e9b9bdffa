# Each tests/fuzz/NAME.c is a libFuzzer target. Its corpus and its findings stay in build/fuzz/.

FUZZ_OPTIONS ?= -max_total_time=60
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz_%,$(wildcard tests/fuzz/*.c))

.PHONY: fuzz run-fuzzers
fuzz:
	@tools/install-packages build test fuzz
	@$(MAKE) $(IN_PARALLEL) run-fuzzers BUILD=$(BUILD)/fuzz CC=clang CUDA=0 \
		CFLAGS="-O1 -g -Wno-pass-failed" SANITIZE=fuzzer-no-link,address,undefined

run-fuzzers: $(FUZZERS:=.run)

$(BUILD)/fuzz_%.run: $(BUILD)/fuzz_% $(BUILD)/seeds FORCE
	@mkdir -p $(BUILD)/corpus/$*
	@$< $(FUZZ_OPTIONS) -timeout=20 -artifact_prefix=$(BUILD)/$*- \
		$(addprefix -dict=,$(wildcard $(BUILD)/seeds/$*.dict)) \
		$(BUILD)/corpus/$* $(BUILD)/seeds/$* 2>$<.log || { grep -v '^#' $<.log; exit 1; }
	@echo "$*: $$(grep DONE $<.log)"

$(BUILD)/seeds: tests/fuzz/seeds.py config/keys.c
	$(PYTHON) $< $@
	@touch $@

# The config's fuzzer opens no file that its input names.
$(BUILD)/fuzz_config: private FUZZER_LDFLAGS := -Wl,--wrap=fopen
$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/%.c.o $(BUILD)/libdoad.a
	$(LINK) -fsanitize=fuzzer $(FUZZER_LDFLAGS) -o $@ $(inputs) $(READER_LDLIBS) $(LDLIBS)
