#!/bin/sh
# deb.sh VERSION DIRECTORY: builds the Debian package there, from a copy of the sources.
# DEBFULLNAME and DEBEMAIL name its maintainer.
set -eu
maintainer="${DEBFULLNAME:-The aggprof project} <${DEBEMAIL:-aggprof@example.org}>"
source=$2/aggprof-$1

rm -rf "$2"
mkdir -p "$source"
cp -r Makefile README.md bpf_skel docs include tools userspace tools/packaging/debian "$source"
cd "$source"
sed -i "s|@MAINTAINER@|$maintainer|" debian/control
printf 'aggprof (%s) unstable; urgency=medium\n\n  * Version %s.\n\n -- %s  %s\n' \
    "$1" "$1" "$maintainer" "$(date -R)" >debian/changelog
MAKEFLAGS='' dpkg-buildpackage --build=binary --no-sign
