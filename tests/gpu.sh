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
sanitize() {
    log=$build/sanitizer-$1-$2.log
    compute-sanitizer --tool "$1" --error-exitcode 1 --kernel-name kns=device_batch \
        "$build/test_$2" ${3:+"$3"} >"$log" 2>&1 || { head -n 60 "$log"; exit 1; }
    echo "$1, test_$2: $(tail -n 1 "$log")"
}

for test in stages options band; do
    sanitize memcheck $test
done
sanitize racecheck stages 'planes*' # the largest arrays take minutes under this tool
sanitize racecheck search 'three*'
sanitize racecheck options
sanitize racecheck band

DOAD_BUILD=$(realpath "$build") "$(dirname "$0")/../bench/bank-conflicts.sh"
