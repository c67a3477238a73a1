#!/bin/sh
# guest-kernel.sh 6.1|6.12 DIRECTORY
# Unpacks Debian's current kernel of that series, and makes the initramfs that boots a test guest.
# It keeps package lists of its own, so it installs nothing and works on any Debian or Ubuntu.
set -eu
PATH=$PATH:/usr/sbin:/sbin

case $1 in
6.1) suite=bookworm ;;
6.12) suite=trixie ;;
*) echo "$0: there is no guest for Linux $1; use 6.1 or 6.12" >&2 && exit 2 ;;
esac
mirror=${DEBIAN_MIRROR:-$(sed -n 's/^DEF_MIRROR="\(.*\)"/\1/p' "$(command -v debootstrap)")}
script=$(realpath "$0")
init=$(dirname "$script")/guest-init.sh
mkdir -p "$2"
cd "$2"

own_apt() {
    program=$1
    shift
    "$program" -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::State::Status=$PWD/apt/status" \
        -o "Dir::Cache=$PWD/apt" -o Acquire::Languages=none -o Acquire::Retries=3 \
        -o APT::Sandbox::User=root "$@"
}

if [ ! -e vmlinuz ] || [ -n "$(find "$script" -newer vmlinuz)" ]; then
    rm -rf apt root
    mkdir -p apt/lists/partial
    : >apt/status
    echo "deb [arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >apt/sources.list
    own_apt apt-get update
    package=$(own_apt apt-cache show linux-image-amd64 | sed -n 's/^Depends: \(linux-image-[^ ,]*\).*/\1/p')
    own_apt apt-get download "$package"
    dpkg-deb --fsys-tarfile ./linux-image-*.deb | tar -x --one-top-level=root --wildcards \
        '*/vmlinuz-*' '*/modules.*' '*/kernel/fs/*' '*/kernel/net/9p/*' '*/kernel/drivers/virtio/*' \
        '*/kernel/arch/*' '*/kernel/virt/*' '*/kernel/crypto/*' '*/kernel/lib/*' \
        '*/kernel/drivers/crypto/*' '*/kernel/drivers/char/*'
    [ -e root/lib ] || ln -s usr/lib root/lib
    depmod -b root "$(ls root/lib/modules)" 2>/dev/null
    rm -r apt ./linux-image-*.deb
    cp root/boot/vmlinuz-* vmlinuz
fi

rm -rf initramfs
mkdir -p initramfs/bin initramfs/modules
cp "$(command -v busybox)" initramfs/bin/
cp "$init" initramfs/init
modprobe -d root -S "$(ls root/lib/modules)" --show-depends -a virtio_pci 9pnet_virtio 9p |
    awk '$1 == "insmod" && !seen[$2]++ { print ++n + 10, $2 }' |
    while read -r order module; do
        xz -dcf "$module" >"initramfs/modules/$order.ko"
    done
(cd initramfs && find . | cpio --quiet -o -H newc) >initramfs.cpio
rm -r initramfs
