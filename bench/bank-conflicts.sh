#!/bin/sh
# Fails if the scan kernel has a shared-memory bank conflict at 8, 16, 64 or 256 elements.
# The hardware's conflict counters also count other contention, so this reads the wavefronts that
# the kernel's own instructions take beyond the fewest possible. Needs a GPU and ncu.
set -eu
cd "$(dirname "$0")"
doactl=${DOAD_BUILD:-../build}/doactl
metric=derived__memory_l1_wavefronts_shared_excessive
failed=0

for workload in sector8 ring16 panel64 panel256; do
    report=$(ncu --clock-control none --kernel-name scan_kernel --launch-count 1 --kill yes \
        --section SourceCounters --page raw "$doactl" bench -c "workloads/$workload.json" 2>&1) || :
    excess=$(echo "$report" | awk -v metric=$metric '$1 == metric { print $NF }')
    [ -n "$excess" ] || echo "$report" >&2
    echo "$workload: ${excess:-no reading of} excessive shared wavefronts in scan_kernel"
    [ "$excess" = 0 ] || failed=1
done
exit $failed
