#!/bin/sh
# runtimes.sh DIRECTORY: installs other versions of each runtime there, and py-spy, from
# conda-forge. They are stripped where a distribution's are. It needs micromamba.
set -eu
if ! command -v micromamba >/dev/null; then
    echo "micromamba is not installed, so only Debian's runtimes are tested" >&2
    mkdir -p "$1"
    exit
fi
for package in python=3.9 python=3.10 python=3.12 python=3.13 python=3.14 python=3.15 \
    'python=3.13.*=*cp313t' 'python=3.14.*=*cp314t' php=7.4 php=8.0 php=8.1 php=8.5 \
    ruby=3.2 ruby=3.3 ruby=3.4 ruby=4.0 openjdk=11 openjdk=21 openjdk=25 \
    nodejs=18 nodejs=22 nodejs=24 nodejs=25 nodejs=26 go-nocgo=1.17 go-nocgo=1.22 go-nocgo=1.26 \
    py-spy; do
    place=$1/$(echo "$package" | sed 's/\.\*=\*cp...//; s/=/-/')
    [ ! -e "$place" ] || continue
    micromamba create -q -y --always-copy -p "$place" --override-channels -c conda-forge "$package"
    for file in "$place"/bin/python3 "$place"/bin/php "$place"/lib/libruby.so \
        "$place"/lib/libnode.so.*; do
        [ ! -e "$file" ] || strip "$(realpath "$file")"
    done
done
