"""Whatever befalls the cache of indexes, names are right, or missing with a warning."""
import json
import math
import os
import re
import shutil
from collections import Counter

import pytest

from harness import (AGGPROF, RATE, aggprof, cut, finish, hottest, in_private_mounts, record, run,
                     totals, workload)


def test_an_entry_with_a_flipped_bit_is_made_again(out, tmp_path):
    line = ["-e", "cpu", "--cache", tmp_path / "cache", workload("split"), 0.3]
    record(out, *line)
    entry, = (path for path in (tmp_path / "cache").iterdir() if b"sixty\0" in path.read_bytes())
    entry.write_bytes(entry.read_bytes().replace(b"sixty\0", b"sixtx\0"))
    record(out, *line)
    assert hottest(out) == "sixty" and b"sixty\0" in entry.read_bytes()


@pytest.fixture
def daemon(spawn, capturing, store, tmp_path):
    """With a function that has a program of that name run under it, and deletes that."""
    shell = spawn("sh")

    def run_once(name):
        program = shutil.copy(workload("split"), tmp_path / name)
        shell.stdin.write(f"{program} 0.4; rm {program}; echo gone\n")
        shell.stdin.flush()
        while shell.stdout.readline() != "gone\n":
            assert shell.poll() is None
    return lambda *options, **how: (capturing(
        "daemon", "-e", "cpu", "-F", RATE, "-p", shell.pid, "--dir", store, "--window", "1d",
        *options, **how), run_once)


def test_a_cache_that_is_removed_is_made_again_with_a_warning(daemon, store, tmp_path):
    process, run_once = daemon("--cache", tmp_path / "cache")
    run_once("before")
    shutil.rmtree(tmp_path / "cache")
    run_once("after")
    cut(process, store)
    process.terminate()
    assert "cache" in process.communicate()[1] and list((tmp_path / "cache").glob("*.index"))
    assert hottest(store, "--process", "after") == "sixty"
    assert hottest(store, "--process", "before").startswith("before+0x")


def test_with_a_full_cache_names_are_right_and_status_tells(daemon, store, tmp_path):
    cache = tmp_path / "cache"
    cache.mkdir()
    process, run_once = daemon("--cache", cache, prefix=in_private_mounts(
        f"mount -t tmpfs -o size=4K full {cache}; head -c 4K /dev/zero >{cache}/filler"))
    run_once("gone")
    process.terminate()
    assert process.communicate()[1].count("cannot write to the cache") == 1
    assert hottest(store, "--process", "gone") == "sixty"
    assert "the cache could not take" in aggprof("status", "--dir", store).stdout


def test_the_cache_stays_within_cache_size(out, tmp_path):
    result = aggprof("record", "-q", "-o", out, "-F", RATE, "--cache", tmp_path / "cache",
                     "--cache-size", "64K", workload("split"), 0.3)
    assert 0 < sum(path.stat().st_size for path in (tmp_path / "cache").iterdir()) <= 64 << 10
    assert hottest(out) == "sixty" and "--cache-size" in result.stderr


def test_indexers_that_fail_show_in_status(pin, store, tmp_path, spawn):
    line = ["--pin", pin, "--dir", store, "--cache", tmp_path / "cache"]
    shell = spawn("sh")
    aggprof("collect", "--start", *line, "-e", "cpu", "-F", RATE, "-p", shell.pid)
    shell.stdin.write(f"{workload('split')} 0.3\n")
    finish(shell)
    # Only an indexing child makes this call.
    run("strace", "-f", "-o", "/dev/null", "-e", "inject=openat2:signal=KILL", AGGPROF, "stop",
        *line)
    found = json.loads(aggprof("status", "-f", "json", "--dir", store).stdout)
    assert found["recent"]["index_failures"] and "sixty" not in totals(store, "function")
    assert "indexers failed" in aggprof("status", "--dir", store).stdout


def test_all_indexers_share_one_gibibyte_and_a_large_file_still_gets_names(out, tmp_path):
    """strace holds each child at its end, so that as many as may be are there at once."""
    programs = [shutil.copy(workload("split"), tmp_path / f"app{i}") for i in range(8)]
    for program in programs[:3]:
        os.truncate(program, 200 << 20)
    run("strace", "-f", "-o", tmp_path / "calls", "-e", "trace=prlimit64,exit_group", "-e",
        "inject=exit_group:delay_enter=100ms", AGGPROF, "record", "-o", out, "-e", "cpu", "-F",
        RATE, "--cache", tmp_path / "cache", "sh", "-c", " & ".join(
            f"{program} 0.1" for program in programs) + "; wait")
    allowed, peak = Counter(), 0
    for line in (tmp_path / "calls").read_text().splitlines():
        if limit := re.search(r"RLIMIT_(?:DATA|FSIZE), {rlim_cur=([\d*]+)", line):
            allowed[line.split()[0]] += math.prod(map(int, limit[1].split("*")))
        elif "+++" in line:
            del allowed[line.split()[0]]
        peak = max(peak, sum(allowed.values()))
    # A child's limit also has the few megabytes that it shares with its parent.
    assert 1 << 29 < peak < (1 << 30) + (64 << 20)
    # Stopped at each reading of its clock, a program has too few samples of its own for shares.
    assert all("sixty" in totals(out, "function", "--process", each.name) for each in programs)
