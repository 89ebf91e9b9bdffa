# The demo, and the example clients, which the tests run.

EXAMPLES := $(patsubst examples/%.c,$(BUILD)/example-%,$(wildcard examples/*.c))

.PHONY: demo examples test-gnuradio
demo:
	@tools/install-packages build
	@$(MAKE) $(IN_PARALLEL) all
	@examples/demo/run $(BUILD)

examples: $(EXAMPLES)
test-programs test-blackbox: $(EXAMPLES)

# GNU Radio is a large install, so `make test` leaves it out.
test-gnuradio:
	@tools/install-packages build test gnuradio
	@$(MAKE) $(IN_PARALLEL) all
	$(PYTHON) -m pytest -q -p no:cacheprovider tests/blackbox/gnuradio_flowgraph.py

# They include the wire header as they would an installed one.
$(BUILD)/obj/examples/%: private override CPPFLAGS += -Iproto
$(BUILD)/example-%: $(BUILD)/obj/examples/%.c.o
	$(LINK) -o $@ $(inputs) -lzmq -lcjson -lm
