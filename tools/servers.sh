#!/bin/sh
# servers.sh DIRECTORY: installs there what `make system` checks push and the DaemonSet against.
# It needs npm, and micromamba for conda-forge.
set -eu
mkdir -p "$1"
[ -e "$1/node_modules/chdb" ] || npm install --silent --ignore-scripts --prefix "$1" chdb
if ! command -v micromamba >/dev/null; then
    echo "micromamba is not installed, so OTLP and the DaemonSet are not checked" >&2
    exit
fi
[ -e "$1/conda" ] || micromamba create -q -y -p "$1/conda" --override-channels -c conda-forge \
    opentelemetry-proto kubernetes-server kubernetes-client kubernetes-node etcd
