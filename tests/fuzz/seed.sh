#!/bin/sh
# seed.sh FUZZER DIRECTORY: gives a fuzzer some valid inputs to start from.
set -eu

lines_to_files() {
    number=0
    while read -r line; do
        number=$((number + 1))
        printf %s "$line" >"$1/seed-$number"
    done
}

case $1 in
binary)
    cp /bin/true "$2/seed-elf"
    objcopy -O binary -j .eh_frame /bin/true "$2/seed-frames"
    # The smallest of programs with a table like Go's, as a real one is too large to mutate well.
    printf '\360\377\377\377\0\0\1\10\1\0\0\0\0\0\0\0%080d' 0 | tr 0 '\0' >"$2/table"
    objcopy --add-section ".gopclntab=$2/table" /bin/true "$2/seed-go"
    for runtime in PYTHON=11 PHP=2 RUBY=1; do
        cc -D_GNU_SOURCE -O1 -s -rdynamic "-D$runtime" -o "$2/seed-$runtime" tests/sources/forged.c
    done
    ;;
lines) cc -g -O2 -Wl,--build-id=none -o "$2/seed" tests/sources/inlined.c ;;
summary)
    cp tests/data/format-*.aggprof "$2"
    tail -c +17 tests/data/format-1.aggprof | zstd -d >"$2/seed-content"
    ;;
jit) printf '7f00 20 first\n0x7f10 0x8 JS:*second a.js:1\r\n7f30 4 _ZN1a1bEv\n7f40 1 cut' >"$2/seed" ;;
event) lines_to_files "$2" <<'END' ;;
cpu,page-faults/period=100/u,cs:k
cycles/freq=199,name='hot'/ppp,L1-dcache-load-misses:GH,r01c2
msr/event=0x1,config1=2/,msr/tsc/,cpu/mem-loads/
mem:0x1000/8:w/period=2/,mem:4096:x,sched:sched_wakeup
END
filter) lines_to_files "$2" <<'END' ;;
period > 1000, cpu == 1, ip < 0xffffffff00000000
mem_op == load || mem_op == store, mem_lvl > l1, txn & retry
uid == root, code_pgsz >= 2M, weight <= 10 us, weight2 != 7
comm == "a b" || context != guest || cgroup == /
END
esac
