# The demo, and the example clients, which the tests run.

EXAMPLES := $(patsubst examples/%.c,$(BUILD)/example-%,$(wildcard examples/*.c))

.PHONY: demo examples
demo:
	@tools/install-packages build
	@$(MAKE) $(IN_PARALLEL) all
	@examples/demo/run $(BUILD)

examples: $(EXAMPLES)

# They use the header and the library as they would installed ones.
$(BUILD)/obj/examples/%: private override CPPFLAGS += -Iinclude
$(BUILD)/example-%: $(BUILD)/obj/examples/%.c.o $(SHARED_LIBRARY)
	$(LINK) -o $@ $(inputs) $(SHARED_LIBRARY) -lcjson -lm -Wl,-rpath,'$$ORIGIN'
