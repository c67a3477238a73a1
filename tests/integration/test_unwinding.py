"""Stacks are whole, and right, in code without frame pointers."""
import bisect
import json
import re
import shutil
import signal
from collections import Counter

import pytest

from harness import (BUILD, RATE, ROOT, compile_c, cut, dump, finish, functions, held_objects,
                     let_run, profile, record, release, run, tool, totals, wait_for, whole_share,
                     workload)
from stacks import RULE_OFFSET

CALL = "syscalls:sys_enter_getppid"
BUILDS = ["gcc -O0", "gcc -O2", "gcc -Os", "gcc -O3 -fno-plt", "clang -O1", "clang -O2"]

pytestmark = pytest.mark.slow


def build_shapes(directory, how):
    compiler, *flags = how.split()
    return compile_c(directory / "shapes", *flags, "-fomit-frame-pointer", "-rdynamic", "-pthread",
                     "-foptimize-sibling-calls", ROOT / "tests/sources/shapes.c", compiler=compiler)


@pytest.fixture
def shapes():
    return BUILD / "workloads/shapes"


def user_frames(row):
    return [frame for frame in row["stack"] if frame["context"] == "user"]


def assert_walks_match_backtrace(out, program, count):
    printed = run(BUILD / "aggprof", "record", "-q", "-o", out, "-e", CALL, program, "trace", count)
    walked = Counter()
    for row in dump(out)["profiles"][0]["rows"]:
        assert not row["truncated"], functions(row)
        walked[" ".join("libc" if "libc.so" in frame["file"] else frame["function"]
                        for frame in user_frames(row)[1:])] += row["count"]
    assert walked == Counter(line.strip() for line in printed.stdout.splitlines())
    assert sum(walked.values()) == count and len(walked) > count / 3


@pytest.mark.parametrize("how", BUILDS)
def test_the_walk_agrees_with_backtrace_frame_by_frame(out, tmp_path, how):
    assert_walks_match_backtrace(out, build_shapes(tmp_path, how), 1000)


@pytest.mark.kernels
def test_the_walk_agrees_with_backtrace_on_each_kernel(out, shapes):
    assert_walks_match_backtrace(out, shapes, 200)


@pytest.mark.parametrize("how", ["gcc -O2", "clang -O2"])
def test_prologues_epilogues_stubs_and_the_vdso_are_walked_through(out, tmp_path, how):
    record(out, "-e", "cpu/freq=4999/", "--", build_shapes(tmp_path, how), "spin", 1)
    rows = profile(out)["rows"]
    assert whole_share(out) > 0.99
    assert "[vdso]" in totals(out, "file")
    for row in rows:
        names = [frame["function"] for frame in user_frames(row)]
        if not row["truncated"] and any(name.startswith("shape_") for name in names):
            assert [name for name in names if name.startswith("shape_")][-1] == "shape_work"


@pytest.mark.kernels(only="system")
@pytest.mark.parametrize("depth, whole", [(100, True), (1000, True), (2000, False)])
def test_deep_recursion_is_whole_or_keeps_its_leaf_end(out, shapes, depth, whole):
    record(out, "-e", "cpu", "--", shapes, "deep", depth)
    row = profile(out)["rows"][0]
    assert functions(row)[0] == "shape_deep" and row["truncated"] != whole
    if whole:
        assert functions(row).count("shape_deep") == depth
    else:
        assert functions(row) == ["shape_deep"] * 1024


@pytest.mark.kernels(only="system")
def test_stubs_the_vdso_handlers_and_musl_are_walked_without_inventing_callers(out):
    names = "stubs", "handler", "handler-musl", "go-stripped"
    record(out, "-e", "cpu", "--", "sh", "-c", "for each; do $each 1; done", "sh",
           *map(workload, names))
    whole = {name: [functions(row) for row in profile(out, "--process", name)["rows"]
                    if not row["truncated"]] for name in names}
    assert ["__errno_location@plt", "main"] in [stack[:2] for stack in whole["stubs"]]
    assert any("clock_gettime" in row["stack"][1]["function"] and not row["truncated"]
               for row in profile(out, "--process", "stubs")["rows"]
               if row["stack"][1:] and row["stack"][0]["file"] == "[vdso]")
    assert "main.(*Ledger).Settle" in totals(out, "function")
    chain = ["in_handler", "signal_self", "main"]
    assert chain in [[name for name in stack if name in chain] for stack in whole["handler"]]
    rows = profile(out, "--process", "handler-musl", "--grep", "in_handler")["rows"]
    assert rows
    for row in rows:
        ours = [name for name in functions(row) if name in chain]
        assert ours == chain or (row["truncated"] and ours in (chain[:1], chain[::2], chain[:2]))


def test_the_unwind_rows_of_libc_agree_with_readelf():
    libc = re.search(r"=> (\S*libc\.so\S*)", run("ldd", "/bin/sh").stdout)[1]
    rows = [tuple(map(int, line.split())) for line in
            run(BUILD / "probes/rules", libc).stdout.splitlines()]
    addresses, bases = [row[0] for row in rows], {"rsp": 0, "rbp": 1}
    compared = 0
    for block in run("readelf", "--debug-dump=frames-interp,no-follow-links", libc).stdout.split(
            "\n\n"):
        head, *lines = re.sub(r" \(\w+\)", "", block).strip().splitlines() or [""]
        end = re.search(r"FDE .*\.\.(\w+)", head)
        states = [dict(zip(lines[0].split(), line.split())) for line in lines[1:]] if end else []
        for address, state in {int(state["LOC"], 16): state for state in states}.items():
            register, _, offset = state["CFA"].partition("+")
            saved = [state.get(name, "u") for name in ("rbp", "rbx")]
            if (register in bases and state["ra"] == "c-8" and address < int(end[1], 16)
                    and all(re.fullmatch(r"u|c-\d+", each) for each in saved)):
                fp, bx = (0 if each == "u" else int(each[1:]) // 8 for each in saved)
                *rule, followed = rows[bisect.bisect(addresses, address) - 1][1:]
                assert rule == [RULE_OFFSET, bases[register], int(offset), -1, fp], state
                assert followed % 64 == ((bx + 1) % 64 if bx else 0), state
                compared += 1
    assert compared > 10_000


def test_the_stacks_of_debians_redis_reach_main(out, redis):
    record(out, "-e", "cpu", "-p", redis.pid, "-d", 3)
    assert whole_share(out) >= 0.99
    assert totals(out, "function", field="inclusive")["main"] >= 0.98 * profile(out)["total"]


def test_a_file_that_is_first_seen_during_the_capture_gets_its_table_before_any_cut(
        store, shapes, tmp_path, spawn, capturing):
    cache, shell = tmp_path / "cold", spawn("sh")
    daemon = capturing("daemon", "-e", "cpu", "-F", RATE, "-p", shell.pid, "--window", "1d",
                       "--dir", store, "--cache", cache)
    shell.stdin.write(f"exec {shapes} spin 1000\n")
    shell.stdin.flush()
    wait_for(lambda: any(b"shape_work" in path.read_bytes() for path in cache.glob("[!.]*")),
             "its index")
    let_run(shell, 1)
    window = cut(daemon, store)
    cpu, counts = profile(window), totals(window, "truncated", field="count")
    assert dump(store)["windows"] == 1
    assert 0 < cpu["degraded"]["no_unwind"] <= counts[True] and counts[False] > 0.7 * RATE


def test_tables_stay_within_max_memory_and_unused_ones_make_room(store, spawn, capturing):
    """Each copy of the compiler is a new file, whose table takes several megabytes."""
    compiler = run("gcc", "-print-prog-name=cc1").stdout.strip()
    shell = spawn("sh")
    daemon = capturing("daemon", "-e", "cpu", "-F", 499, "-p", shell.pid, "--window", "200ms",
                       "--dir", store, "--max-rows", 1024, "--max-memory", "16M")
    source = store.parent / "source.c"
    source.write_text("".join(f"int f{i}(int x, int s) {{ while (x--) s += x ^ {i}; return s; }}\n"
                              for i in range(1500)))
    for i in range(4):
        copy = shutil.copy(compiler, store.parent / f"copy{i}")
        shell.stdin.write(f"{copy} -quiet -O2 {source} -o /dev/null; sleep 0.5; echo\n")
        shell.stdin.flush()
        shell.stdout.readline()
        held = held_objects(daemon.pid)
        assert 16 << 20 >= sum(item["bytes_memlock"] for item in
                               json.loads(run(tool("bpftool"), "-j", "map").stdout)
                               if ("map", str(item["id"])) in held)
    finish(daemon, signal.SIGTERM)
    assert whole_share(store, "--process", "copy3") > 0


@pytest.mark.kernels(only="system")
def test_a_running_binary_that_was_replaced_is_named_from_the_file_that_is_mapped(
        out, tmp_path, held, capturing, shapes):
    program = shutil.copy(workload("split"), tmp_path / "program")
    process = held(program, 0.3)
    shutil.move(shutil.copy(shapes, tmp_path / "newer"), program)
    recorder = capturing("record", "-q", "-o", out, "-e", "cpu", "-p", process.pid)
    release(process)
    finish(recorder)
    row = profile(out)["rows"][0]
    assert {"sixty", "thirty", "ten"} & set(functions(row)) and not row["truncated"]
