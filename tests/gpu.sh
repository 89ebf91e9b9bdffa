#!/bin/sh
# Checks each kernel against the float64 reference, then again under compute-sanitizer.
# Fails where there is no GPU. Usage: tests/gpu.sh BUILD
set -eu
build=$1
export DOAD_BACKEND=cuda

for test in stages search options band engine; do
    "$build/test_$test"
done

# The sanitizers look at our kernels only; the libraries' would take hours.
for tool in memcheck racecheck synccheck; do
    for test in stages options band; do
        echo "compute-sanitizer --tool $tool: test_$test"
        compute-sanitizer --tool "$tool" --error-exitcode 1 --kernel-name kns=device_batch "$build/test_$test" >"$build/sanitizer.log" 2>&1 ||
            { head -n 60 "$build/sanitizer.log"; exit 1; }
        tail -n 1 "$build/sanitizer.log"
    done
done
