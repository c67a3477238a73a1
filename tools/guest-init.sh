#!/bin/busybox sh
# shellcheck shell=sh disable=SC2154
# A test guest's first process. It runs one script and powers off, or hands over to systemd.
# The kernel's command line sets `access` (ro or rw), `output` and `boot`.
/bin/busybox --install -s /bin
for module in /modules/*.ko; do
    insmod "$module"
done

mkdir /host
options=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o "$options,$access,cache=loose" host /host
# Not on /tmp, as the checkout may be there.
mount -t tmpfs run /host/run
mkdir -m 1777 /host/run/tmp /host/run/exchange
mount -t 9p -o "$options" exchange /host/run/exchange
[ "$boot" != systemd ] || exec switch_root /host /sbin/init

mount -t proc proc /host/proc
mount -t sysfs sys /host/sys
mount -t cgroup2 cgroup2 /host/sys/fs/cgroup
mount -t tracefs tracefs /host/sys/kernel/tracing
mount -t securityfs securityfs /host/sys/kernel/security
mount -t devtmpfs dev /host/dev
ln -s /proc/self/fd /host/dev/fd
ip link set lo up
hostname guest
stty -F "/host$output" raw 2>/dev/null

# shellcheck disable=SC2016
exec switch_root /host /bin/sh -c '
    { sh /run/exchange/script </dev/null 2>&1; echo $? >/run/exchange/status; } | cat >"$output"
    busybox poweroff -f'
