#!/bin/busybox sh
# shellcheck shell=sh
# A test guest's first process. It runs one script on the host's read-only root, and powers off.
/bin/busybox --install -s /bin
for module in /modules/*.ko; do
    insmod "$module"
done

mkdir /host
options=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o "$options,ro,cache=loose" host /host
mount -t proc proc /host/proc
mount -t sysfs sys /host/sys
mount -t cgroup2 cgroup2 /host/sys/fs/cgroup
mount -t tracefs tracefs /host/sys/kernel/tracing
mount -t devtmpfs dev /host/dev
ln -s /proc/self/fd /host/dev/fd
# Not on /tmp, as the checkout may be there.
mount -t tmpfs run /host/run
mkdir -m 1777 /host/run/tmp /host/run/exchange
mount -t 9p -o "$options" exchange /host/run/exchange
ip link set lo up
hostname guest

# The output goes to the second serial port, apart from the kernel's log on the first.
exec switch_root /host /bin/sh -c '
    stty -F /dev/ttyS1 raw
    { sh /run/exchange/script </dev/null 2>&1; echo $? >/run/exchange/status; } | cat >/dev/ttyS1
    busybox poweroff -f'
