"""Frames get the right name, or none."""
import json
import os
import re
import shutil
from collections import Counter

import pytest

import forge
from harness import (BUILD, NOBODY, ROOT, aggprof, compile_c, functions, process_status, profile,
                     record, run, tool, totals, workload)

SPLIT = ROOT / "tests/workloads/split.c"


@pytest.mark.slow
def test_hundreds_of_short_lived_pie_processes_are_named(out, tmp_path):
    program = compile_c(tmp_path / "brief", "-fPIE", "-pie", SPLIT)
    script = """seq 200 | xargs -P 2 -I{} sh -c 'echo $$; exec "$0" 0.05 >/dev/null' "$0" >"$1\""""
    record(out, "--cache", tmp_path / "cold", "--", "sh", "-c", script, program, tmp_path / "pids")
    pids = [int(pid) for pid in (tmp_path / "pids").read_text().split()]  # one may come twice
    assert len(pids) == 200 and set(pids) <= set(totals(out, "pid", "--process", "brief"))
    own = Counter()
    for row in profile(out, "--by", "file,function")["rows"]:
        own[row["function"]] += row["total"] * (row["file"] == str(program))
    assert own["sixty"] + own["thirty"] + own["ten"] > 0.99 * sum(own.values()) > 8e9


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["-fPIE -pie", "-no-pie", "-static", "-static-pie",
                                   "-fuse-ld=lld -fPIE -pie", "-fuse-ld=lld -no-pie",
                                   "-shared -fPIC", "-shared -fPIC -fuse-ld=lld"])
def test_every_way_of_linking_gives_the_same_names(out, tmp_path, flags):
    program = code = compile_c(tmp_path / "code", *flags.split(), SPLIT)
    if "-shared" in flags:
        program = compile_c(tmp_path / "program", code)
    record(out, "--", program, 0.5)
    rows = profile(out, "--by", "stack")["rows"][:3]
    assert [functions(row)[:2] for row in rows] == [[name, "main"]
                                                    for name in ("sixty", "thirty", "ten")]
    assert {row["stack"][0]["file"] for row in rows} == {str(code)}


def test_a_stripped_static_function_gets_its_address_and_not_its_neighbours_name(out, tmp_path):
    library = compile_c(tmp_path / "libhot.so", "-shared", "-fPIC", "-fno-toplevel-reorder",
                        "-fuse-ld=lld", ROOT / "tests/sources/neighbours.c")
    symbols = [line.split() for line in run("nm", "-n", "--defined-only", library).stdout
               .splitlines()]
    place = [name for _, _, name in symbols].index("hidden_hot")
    assert symbols[place - 1][2] == "exported_neighbour"
    run("strip", library)

    record(out, "--", compile_c(tmp_path / "program", library))
    named = totals(out, "function")
    assert named[f"libhot.so+{int(symbols[place][0], 16):#x}"] > 0.9 * sum(named.values())
    assert "exported_neighbour" not in named


@pytest.mark.kernels(only="system")
def test_a_file_rewritten_in_place_with_the_same_size_and_time_gets_new_names(out, tmp_path):
    program = tmp_path / "program"
    shutil.copy(workload("split"), program)
    before = program.stat()
    record(out, "-e", "cpu", "--", program, 0.2)
    assert "sixty" in totals(out, "function")

    program.write_bytes(program.read_bytes().replace(b"sixty\0", b"SIXTY\0"))
    os.utime(program, ns=(before.st_atime_ns, before.st_mtime_ns))
    record(out, "-e", "cpu", "--", program, 0.2)
    assert {"sixty", "SIXTY"} & set(totals(out, "function")) == {"SIXTY"}


def test_a_summary_opens_without_privileges_after_the_binary_is_gone(public):
    program, out = shutil.copy(workload("split"), public), public / "out.aggprof"
    record(out, "--cache", public / "cache", "--", program, 0.3)
    os.unlink(program)
    shutil.rmtree(public / "cache")
    result = run(*NOBODY, public / "aggprof", "dump", out, "--by", "function", "-f", "json")
    assert json.loads(result.stdout)["profiles"][0]["rows"][0]["function"] == "sixty"


@pytest.mark.kernels(only="system")
def test_kernel_frames_sit_on_top_of_the_user_frames_that_led_there(out):
    record(out, "-e", "cpu", "--", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=40",
           "status=none")
    stack = profile(out, "--grep", "urandom_read", "--grep", "get_random_bytes_user")["rows"][0]
    contexts = "".join(frame["context"][0] for frame in stack["stack"])
    assert re.fullmatch("k+u+", contexts) and "vfs_read" in functions(stack)
    first_user = stack["stack"][contexts.index("u")]
    assert first_user["file"].endswith("/libc.so.6") and stack["stack"][0]["file"] == "[kernel]"
    assert not re.search("ffff[0-9a-f]{12}", aggprof("dump", out, "-f", "json").stdout)


@pytest.mark.slow
def test_the_hot_functions_of_redis_agree_with_perf(out, redis, tmp_path):
    data = tmp_path / "perf.data"
    record(out, "-F", 1999, "-p", redis.pid, "--", tool("perf"), "record", "-q", "-N", "-o", data,
           "-e", "cpu-clock", "-F", 1901, "-p", redis.pid, "--", "sleep", 5)
    lines = run(tool("perf"), "script", "-i", data, "-F", "ip,sym,dso").stdout.splitlines()
    # perf restarts its timer at each switch, and on a busy machine often samples right there.
    lines = [line for line in lines if "finish_task_switch" not in line]
    # Libraries are left out, as perf may choose another of a function's aliases.
    theirs = Counter(line.split()[1] for line in lines if re.search("redis|kernel", line)
                     and not re.search(r"\[unknown\]|@plt", line))
    ours = totals(out, "function", field="count")
    ours = Counter({name: ours[name] for name in ours if "finish_task_switch" not in name})
    for name, count in theirs.most_common(10):
        assert abs(ours[name] / sum(ours.values()) - count / len(lines)) < 0.025, (name, ours)

    for context in "user", "kernel":
        hottest = totals(out, "function", "--context", context).most_common(10)
        assert sum(name in theirs for name, _ in hottest) >= 3, hottest


def test_a_damaged_cache_entry_is_replaced(out, tmp_path):
    cache = tmp_path / "cache"
    record(out, "--cache", cache, "--", workload("split"), 0.1)
    assert cache.stat().st_mode & 0o777 == 0o700 and len(list(cache.iterdir())) >= 2
    for entry in cache.iterdir():
        os.truncate(entry, entry.stat().st_size // 2)
    record(out, "--cache", cache, "--", workload("split"), 0.1)
    assert totals(out, "function").most_common(1)[0][0] == "sixty"


@pytest.mark.slow
def test_a_cache_entry_that_another_user_could_have_written_is_not_believed(out, tmp_path):
    cache = tmp_path / "cache"
    record(out, "--cache", cache, "--", workload("split"), 0.1)
    forge.rename_in_cache(cache, "sixty", "fraud")
    record(out, "--cache", cache, "--", workload("split"), 0.1)
    assert "fraud" in totals(out, "function")  # which shows that the cache is used

    for entry in cache.iterdir():
        os.chown(entry, 65534, 65534)
    record(out, "--cache", cache, "--", workload("split"), 0.1)
    assert {"sixty", "fraud"} & set(totals(out, "function")) == {"sixty"}


def test_the_indexing_childs_sandbox_leaves_it_no_privilege():
    attempts = ["open", "socket", "kill", "allocate"]
    free = process_status(run(BUILD / "probes/sandboxed", "unconfined").stdout)
    confined = process_status(run(BUILD / "probes/sandboxed").stdout)
    assert [free[name] for name in attempts[:3]] == ["1"] * 3
    assert [confined[name] for name in attempts] == ["0"] * 4
    assert int(confined["CapPrm"], 16) == 0 and confined["NoNewPrivs"] == "1"
