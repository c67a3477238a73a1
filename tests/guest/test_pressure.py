"""A machine or a cgroup that runs short of memory or of CPU time."""
import re
import signal
from pathlib import Path

import pytest

from harness import (MIB, aggprof, assert_close, await_sleep, cut, finish, step, totals, usage,
                     workload)


@pytest.fixture
def limited(cgroup):
    (cgroup.directory.parent / "cgroup.subtree_control").write_text("+memory +cpu")
    yield cgroup
    (cgroup.directory.parent / "cgroup.subtree_control").write_text("-memory -cpu")


def figure(path, name):
    return int(re.search(rf"(?m)^{name}:? +(\d+)", Path(path).read_text())[1])


def available():
    """Freed pages stay on their CPU's own list for seconds, and are not counted there."""
    return figure("/proc/meminfo", "MemAvailable") * 1024


def busy_time():
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) * 10**7


def test_a_process_that_is_killed_for_memory_keeps_its_profile(limited, capturing, spawn, store):
    (limited.directory / "memory.max").write_text(str(64 * MIB))
    daemon = capturing("daemon", "--dir", store, "-e", "memory/period=65536/,usage",
                       "--window", "1d")
    at_start = available()
    busy = -busy_time()
    larger_parent = b"x" * (256 * MIB)  # also sets the two readings apart
    victim = spawn(*limited.inside("", workload("grow"), "endless", 20, 1))
    finish(victim, status=-signal.SIGKILL)
    finish(spawn("sleep", 1000), signal.SIGKILL, status=-signal.SIGKILL)
    busy += busy_time()
    before_cut, window, after_cut = available(), cut(daemon, store), available()
    del larger_parent

    found = usage(window, "--by", "program", "--sort", "oom_kills")
    assert [row["oom_kills"] for row in found["rows"][:2]] == [1, 0]
    assert found["rows"][0]["program"] == "grow"
    assert_close(found["rows"][0]["rss"], 64 * MIB, 0.05)
    assert "killed for lack of memory: process grow" in aggprof("usage", window, "--top", 1).stdout
    assert_close(totals(window, "function", "--process", "grow", name="memory")["keep"], 62 * MIB,
                 0.15)

    machine = found["machine"]
    assert machine["memory"] == figure("/proc/meminfo", "MemTotal") * 1024
    least, most = sorted(min(at_start, at_end) for at_end in (before_cut, after_cut))
    assert 0.97 * least <= machine["available"] <= 1.03 * most
    # It is counted in ticks, of which a starved guest loses many.
    assert 0.9 * busy <= machine["busy"] <= 1.3 * sum(row["cpu"] for row in found["rows"])
    assert 0 < machine["memory_pressure"] < machine["covered"]
    assert {row["threads"] for row in usage(window, "--process", "rcu_*")["rows"]} == {None}


@pytest.mark.kernels(only="6.1")
def test_throttled_time_is_the_cgroups_own(limited, held, capturing, out):
    process = held(*limited.inside("", workload("spend"), "/dev/null", 0, 0.3))
    recorder = capturing("record", "-qo", out, "-e", "usage", "-p", process.pid)
    (limited.directory / "cpu.max").write_text("20000 100000")
    step(process)
    await_sleep(process)
    finish(recorder, signal.SIGINT)
    [row] = usage(out)["rows"]
    assert_close(row["throttled"], figure(limited.directory / "cpu.stat", "throttled_usec") * 1000,
                 0.15)
    assert 0.5e9 < row["throttled"] <= row["runqueue"]
