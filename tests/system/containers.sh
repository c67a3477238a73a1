#!/bin/sh
# containers.sh AGGPROF: in a guest, runs a brief container under Podman and one under containerd,
# and prints the usage of a daemon's window that ends after both are gone.
set -eu
modules=$AGGPROF_TEST_GUEST/root
mount -t tmpfs lib /var/lib
mount -t tmpfs tmp /var/tmp
mkdir -p /dev/shm /run/tmp/root/bin
mount -t tmpfs shm /dev/shm
modprobe -d "$modules" overlay
cp /bin/busybox /run/tmp/root/bin/busybox

containerd --config /dev/null >/run/tmp/containerd.log 2>&1 &
containerd=$!
"$1" daemon -e usage --window 1d --dir /run/tmp/store --cache /run/tmp/cache &
daemon=$!
until [ -S /run/containerd/containerd.sock ] && [ "$(cut -d' ' -f1 /proc/$daemon/syscall)" = 271 ]; do
    sleep 1
done

podman --cgroup-manager cgroupfs --events-backend none run --rm --name shop-db --network none \
    --rootfs /run/tmp/root /bin/busybox sleep 3 >&2
ctr run --rm --rootfs /run/tmp/root shop-cache /bin/busybox sleep 3 >&2

kill $daemon $containerd
wait $daemon
"$1" usage /run/tmp/store -f json --program busybox --by container_name,container
