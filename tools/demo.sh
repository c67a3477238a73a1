#!/bin/sh
# demo.sh AGGPROF DIRECTORY
# Profiles a Python service and a redis-server of its own, in rolling windows, and prints the result.
set -eu
aggprof=$1
store=$2/store
work=$(mktemp -d)
started=

finish() {
    # shellcheck disable=SC2086
    [ -z "$started" ] || kill $started 2>/dev/null || true
    wait
    rm -rf "$work"
}
trap finish EXIT
trap 'exit 130' INT TERM

rm -rf "$store"
"$aggprof" check --dir "$store" --cache "$2/cache" >"$work/check" || { cat "$work/check" && exit 1; }

redis-server --port 0 --unixsocket "$work/socket" --save '' --dir "$work" >"$work/log" &
server=$!
started=$server
while [ ! -S "$work/socket" ]; do
    kill -0 $server || { cat "$work/log" && exit 1; }
    sleep 0.1
done
redis-benchmark -s "$work/socket" -l -P 8 -r 100000 -t set,get,incr,zadd -q >/dev/null 2>&1 &
started="$! $started"

/usr/bin/python3 "$(dirname "$0")/checkout.py" "$work/socket" &
service=$!
started="$service $started"

echo "Profiling a Python service and redis-server under load for 8 seconds, in 2-second windows..."
timeout --preserve-status 8 "$aggprof" daemon -p $server,$service -F 499 --window 2s --dir "$store" --cache "$2/cache"

for options in "-e cpu" "-e cpu --process python3 --by stack --top 1" "-e lock --top 5" "-e cpu --by time"; do
    printf '\n$ %s dump %s %s\n' "$aggprof" "$store" "$options"
    # shellcheck disable=SC2086
    "$aggprof" dump "$store" $options
done
