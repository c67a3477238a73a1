#!/bin/sh
# guest-root.sh systemd|arm64 DIRECTORY: makes a Debian 12 root for a guest that needs its own.
# The arm64 one is only unpacked, and is also what the program is cross-built against.
set -eu
# shellcheck source=tools/debian.sh
. "$(dirname "$0")/debian.sh"

rm -rf "$2"
mkdir -p "$2"
if [ "$1" = systemd ]; then
    exec debootstrap --variant=minbase --include=systemd-sysv,dbus,cron,adduser,bpftool,busybox-static,\
libbpf1,libdw1,libglib2.0-0,libprotobuf-c1,libjson-c5,libncursesw6,libcurl4 bookworm "$2" "$mirror"
fi
libraries=$("$(dirname "$0")/setup.sh" --libraries)
cd "$2"
own_apt_begin bookworm arm64
# shellcheck disable=SC2086
own_apt apt-get install --download-only --no-install-recommends -y $libraries busybox-static
for package in apt/archives/*.deb; do
    dpkg-deb -x "$package" .
done
rm -r apt
# Links to absolute paths would lead the linker to this machine's own libraries.
find usr/lib -type l -lname '/*' | while read -r link; do
    ln -sfr ".$(readlink "$link")" "$link"
done
for name in sh cat sleep; do
    ln -sf busybox "bin/$name"
done
mkdir -p proc sys dev run tmp
