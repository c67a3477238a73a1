"""Native stacks of real programs, against libdw and against Go's own profiler."""
import random
import re
import signal
import time
from collections import Counter
from pathlib import Path

import pytest

from harness import (BUILD, ROOT, compile_c, finish, let_run, profile, record, run,
                     totals, wait_for, whole_share)
from stacks import GO_JOBS, LIBRARY, assert_stacks, stacks

STOPS = 40
STOP = "signal:signal_deliver"
SOURCES = ROOT / "tests/sources"
COMPILER = run("g++", "-print-prog-name=cc1plus").stdout.strip()
QUERY = ("with recursive n(i) as (select 1 union all select i + 1 from n) "
         "select max(hex(randomblob(9)) || upper(i)) from n")
PROGRAMS = {
    **{f"openssl {name}": f"openssl speed -seconds 900 -bytes 8192 -evp {name}"
       for name in ("sha512", "aes-256-gcm", "chacha20")},
    "openssl rsa": "openssl speed -seconds 900 rsa2048",
    "gpg": "gpg --print-md sha512 /dev/urandom",
    "xz": "xz -c -T1 </dev/urandom",
    "zstd": "zstd -c -9 --single-thread --no-asyncio </dev/urandom",
    "sqlite3": f'sqlite3 :memory: "{QUERY}"',
    "perl": "perl -e 'while (1) { my %h = map { $_ => lc } sort 1..999; join(q(,), %h) =~ /9,x/ }'",
    "python3": "/usr/bin/python3 -c 'import json, re\nwhile 1: re.sub(\"1\", \"\", json.dumps("
               "sorted(range(999), key=str)))'",
    "ruby": "ruby -e 'loop { (1..999).map(&:to_s).sort_by(&:reverse).join.gsub(/1/, \"\") }'",
    "php": "php -n -r 'while (1) md5(serialize(array_map(\"strval\", range(1, 999))));'",
    "cc1plus": f"{COMPILER} -quiet -O2 -o /dev/null $TMPDIR/long.ii",
    "bash": "bash -c 'while :; do printf -v x %s {1..99}; [[ ${x//1/2} =~ 3$ ]]; done'",
}


def libdw_stack(pid):
    """Each frame's file, and the last three digits of its address, which no load changes."""
    listing = run("eu-stack", "-1", "-q", "-m", "-a", "-n", 0, "-p", pid, status=None).stdout
    return tuple((Path(file).name if file.startswith("/") else "[vdso]",
                  (int(address, 16) - bool(caller)) % 4096) for address, caller, file in
                 re.findall(r"^#\d+ +0x(\w+)( - 1)? +- (\S+)", listing, re.MULTILINE))


def our_stacks(out, kind):
    """The same, of those that are "whole" or "truncated"."""
    rows = [line.split() for line in run(BUILD / "probes/addresses", out).stdout.splitlines()]
    return {tuple((Path(file).name, int(address) % 4096) for file, _, address in
                  (frame.rpartition(":") for frame in row[1:])) for row in rows if row[0] == kind}


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def assert_stops_agree(process, out, capturing):
    let_run(process, 0.3)
    recorder = capturing("record", "-q", "-o", out, "-e", STOP, "-p", process.pid)
    expected, pauses = [], random.Random(1)
    for _ in range(STOPS):
        process.send_signal(signal.SIGSTOP)
        wait_for(lambda: state(process.pid) == "T", "it to stop")
        expected.append(libdw_stack(process.pid))
        process.send_signal(signal.SIGCONT)
        time.sleep(pauses.uniform(0.005, 0.02))
    finish(recorder, signal.SIGINT)
    whole, truncated = our_stacks(out, "whole"), our_stacks(out, "truncated")
    print(f"{sum(stack in whole for stack in expected)} of {STOPS} equal, "
          f"{len(set(expected))} distinct, {len(truncated)} truncated")
    if differing := whole - set(expected):
        pytest.fail(f"{min(differing)} is not among {set(expected) - whole}")
    assert sum(stack in whole for stack in expected) >= 0.97 * STOPS


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_stopped_program_has_the_frames_that_libdw_finds(name, spawn, out, tmp_path, capturing):
    if name == "cc1plus":
        source = "#include <regex>\n" + "".join(
            f"struct T{i} {{ int x; bool operator<(T{i} o) const {{ return x < o.x; }} }};\n"
            f"void f(std::map<T{i}, std::string> &m) {{ m[T{i}()] += 'x'; }}\n" for i in range(200))
        run("g++", "-E", "-xc++", "-", "-o", tmp_path / "long.ii", input=source)
    assert_stops_agree(spawn("sh", "-c", f"exec {PROGRAMS[name]} >/dev/null 2>&1",
                             env={"TMPDIR": str(tmp_path), "GNUPGHOME": str(tmp_path)}),
                       out, capturing)


def test_so_has_redis(redis, out, capturing):
    assert_stops_agree(redis, out, capturing)


def test_a_codecs_assembly_which_libdw_cannot_unwind_has_whole_stacks(out):
    record(out, "-e", "cpu", "--", "x264", "--quiet", "--threads", 1, "--frames", 30, "--input-res",
           "640x480", "--demuxer", "raw", "-o", "/dev/null", "/dev/urandom")
    print(whole_share(out))
    assert_stacks(stacks(out), r"x264_\d+_\S+", r".*x264_encoder_\w+( \S+){1,3} \S+ "
                  r"__libc_start_main \S+")
    assert whole_share(out) >= 0.97


def test_a_fiber_of_boosts_ends_where_it_began(out, tmp_path):
    (tmp_path / "fiber.cpp").write_text("""#include <boost/context/fiber.hpp>
        #include "work.h"
        extern "C" NOINLINE void spin() { burn(0.5); }
        int main() {
            using boost::context::fiber;
            fiber{[](fiber &&back) { spin(); return std::move(back); }}.resume();
        }""")
    record(out, "-e", "cpu", "--", compile_c(
        tmp_path / "fiber", "-I", ROOT / "tests/workloads", tmp_path / "fiber.cpp",
        "-lboost_context", compiler="g++"))
    assert_stacks(stacks(out), "spin", r"spin .*fiber_entry.* \S*(make_fcontext|libboost)\S*")


def test_gos_own_profiler_gives_the_same_shares(out, tmp_path):
    run("go", "build", "-buildvcs=false", "-o", tmp_path / "stacks", cwd=SOURCES / "stacks",
        env={"GOCACHE": str(BUILD / "go")})
    record(out, "-e", "cpu", "--", "env", f"PROFILE={tmp_path / 'go.pb.gz'}", tmp_path / "stacks",
           2, *GO_JOBS)
    theirs = {name: float(share) / 100 for share, name in re.findall(r"([\d.]+)% +(\S+)$", run(
        "go", "tool", "pprof", "-top", "-noinlines", tmp_path / "go.pb.gz").stdout, re.MULTILINE)}
    ours = Counter()
    for name, total in totals(out, "function", field="inclusive").items():
        ours[name.removesuffix(".abi0")] += total / profile(out)["total"]
    print(whole_share(out))
    for name in ("main.leafCaller main.allocate runtime.mallocgc runtime.copystack main.descend "
                 "main.clock main.callC main.calledBack runtime.gcBgMarkWorker").split():
        print(name, round(ours[name], 3), theirs.get(name, 0))
        assert ours[name] == pytest.approx(theirs.get(name, 0), abs=0.04)


@pytest.mark.parametrize("opened_first, least", [(True, 0.97), (False, 0.9)])
def test_two_thousand_libraries_have_their_tables_from_a_warm_cache(out, tmp_path, opened_first,
                                                                    least):
    """One that is called as soon as it is opened is sampled while its table is on the way."""
    (tmp_path / "many.c").write_text("""#include "work.h"
        #include <dlfcn.h>
        static NOINLINE void play(void (*work)(long)) {
            const double end = seconds_on(CLOCK_MONOTONIC) + 0.002;
            while (seconds_on(CLOCK_MONOTONIC) < end)
                work(100000);
        }
        int main(int argc, char **argv) {
            for (int i = 1; OPENED_FIRST && i < argc; i++)
                dlopen(argv[i], RTLD_NOW);
            for (int round = 0; round < 4; round++)
                for (int i = 1; i < argc; i++)
                    play(dlsym(dlopen(argv[i], RTLD_NOW), "library_outer"));
        }""")
    program = compile_c(tmp_path / "many", "-I", ROOT / "tests/workloads", tmp_path / "many.c",
                        f"-DOPENED_FIRST={int(opened_first)}")
    code = compile_c(tmp_path / "first.so", "-shared", "-fPIC", SOURCES / "library.c").read_bytes()
    copies = [tmp_path / f"copy{i}.so" for i in range(2000)]
    for copy in copies:
        copy.write_bytes(code)
    for cache in "cold", "warm":
        record(out, "-e", "cpu", "-F", 499, "--", program, *copies)
        print(cache, whole_share(out))
    assert_stacks(stacks(out), "library_inner", LIBRARY, least)
    assert whole_share(out) >= least
