#!/bin/sh
# Usage: boot.sh CGROUP TREE
# Boots a systemd of its own as PID 1, in the empty cgroup CGROUP and in fresh namespaces. It sees
# the machine's files read-only, TREE at /run/tree, and no units but those in TREE.
set -eu

if [ $$ != 1 ]; then
    echo $$ >"$1/cgroup.procs"
    exec unshare --pid --fork --kill-child --mount --mount-proc --net --ipc --uts --cgroup "$0" "$@"
fi

mount -t tmpfs -o mode=755 none /run
mkdir /run/tree
mount --bind "$2" /run/tree
for scratch in /tmp /var/tmp /var/log /dev/shm; do
    mount -t tmpfs none "$scratch"
done
mount -t sysfs -o ro none /sys 2>/dev/null || mount -o remount,bind,ro /sys
mount -t cgroup2 none /sys/fs/cgroup
mount --bind -o ro /proc/sys /proc/sys
mount -o remount,bind,ro /
# Credentials travel by mount propagation. unshare has cut it off from the machine already.
mount --make-rshared /

exec env -i container=doad-test SYSTEMD_GENERATOR_PATH=/run/none \
    SYSTEMD_UNIT_PATH=/run/tree/lib/systemd/system \
    /lib/systemd/systemd --unit=basic.target --log-target=journal --show-status=no
