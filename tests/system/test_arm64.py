"""The cross-built programs in an arm64 guest. What they record is read by this machine's build."""
import json
import shutil
import subprocess
import sys

import pytest

from harness import (BUILD, ROOT, assert_matches_clock, functions, profile, run, totals,
                     whole_share)

SCRIPT = """
    export AGGPROF_CACHE=/run/cache
    aggprof check
    aggprof record -q -o /split.aggprof -F 199 -- split 4 >/split.json
    aggprof record -q -o /fight.aggprof -e lock,futex,offcpu,faults -- fight all 3
    aggprof record -q -o /cycles.aggprof -e cycles -- split 2
    aggprof record -q -o /crowded.aggprof -e $(printf 'cycles/name=c%d/,' 1 2 3 4 5 6 7 8 9)cpu \\
        -F 20 -- split 3
    deadlock & sleep 2
    aggprof record -q -o /stuck.aggprof -e offcpu -p $! -d 2s
    kill $!
    busybox mount -t bpf bpf /sys/fs/bpf
    aggprof collect --start --dir /store; split 1; aggprof stop --dir /store"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("arm64") / "root"
    run("cp", "-a", BUILD / "roots/arm64", root)
    for program in BUILD / "arm64/aggprof", *(BUILD / "arm64/workloads").iterdir():
        shutil.copy(program, root / "usr/bin")
    subprocess.run([sys.executable, ROOT / "tools/guest.py", "--root", root, BUILD / "guest/arm64",
                    "sh", "-ec", SCRIPT], check=True)
    return root


def test_shares_total_and_stacks_are_right(root):
    path, measured = root / "split.aggprof", json.loads((root / "split.json").read_text())
    inclusive = totals(path, "function", field="inclusive")
    assert_matches_clock(profile(path), measured["cpu"])
    for name in "sixty", "thirty", "ten":
        assert abs(inclusive[name] / 1e9 - measured[name]) <= 0.03 * measured["cpu"]
    assert functions(profile(path)["rows"][0])[:2] == ["sixty", "main"]
    assert whole_share(path) > 0.9


def test_locks_and_futexes_have_their_names_and_callers(root):
    path = root / "fight.aggprof"
    assert "vm_mmap_pgoff" in totals(path, "caller", "--lock", "mmap_lock", name="lock")
    assert profile(path, "--grep", "^everything$", name="futex")["count"]


def test_threads_that_were_stuck_earlier_have_their_stacks(root):
    rows = profile(root / "stuck.aggprof", name="offcpu")["rows"]
    assert len(rows) >= 2 and all("futex_wait" in functions(row) for row in rows)
    assert any("main" in functions(row) for row in rows)


def test_a_pinned_capture_is_collected(root):
    assert "sixty" in totals(root / "store", "function")


def test_an_emulated_pmus_cycles_are_sampled_and_its_multiplexing_is_counted(root):
    cycles = totals(root / "cycles.aggprof", "function", name="cycles", field="inclusive")
    assert abs(cycles["sixty"] / cycles["main"] - 0.6) < 0.1
    assert not profile(root / "cycles.aggprof", name="cycles")["lost"]["multiplexed"]
    assert profile(root / "crowded.aggprof", name="c1")["lost"]["multiplexed"]
