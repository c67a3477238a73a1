"""Only a limit that the user set, or a full disk, removes any history."""
import json
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

import forge
from forge import row, window
from harness import AGGPROF, aggprof, cut, dump, finish, one_message, run, summaries, wait_for

HOUR, DAY = 3600, 86400


def fill(store, *ages, rows=1):
    """Windows that ended that many seconds ago."""
    return [forge.write_to_store(store, window(
        int(time.time()) - age - 60, *(row(1, os.urandom(20).hex()) for _ in range(rows))))
        for age in ages]


def limits(store):
    found = json.loads(aggprof("status", "-f", "json", "--dir", store).stdout)["store"]
    return found["max_size"], found["max_age"] and found["max_age"] // 10**9 // DAY


@pytest.fixture
def places(pin, store, spawn):
    aggprof("start", "--pin", pin, "-e", "cpu", "-p", spawn("sleep", "1d").pid)
    return ["--pin", pin, "--dir", store]


def test_limits_stay_with_the_store_and_each_changes_only_when_it_is_given(store, places):
    old, middle, _ = fill(store, 100 * DAY, 50 * DAY, HOUR)
    aggprof("collect", *places, "--max-age", "365d", "--max-size", "10G")
    aggprof("compact", "--all", "--dir", store)
    aggprof("collect", *places)
    aggprof("stop", *places)
    assert old.exists() and limits(store) == (10 << 30, 365)
    assert "10.0 GiB (--max-size) and 365" in aggprof("status", *places).stdout
    aggprof("compact", "--dir", store, "--max-size", "2G")
    assert old.exists() and limits(store) == (2 << 30, 365)
    aggprof("compact", "--dir", store, "--max-age", "60d")
    assert not old.exists() and middle.exists() and limits(store) == (2 << 30, 60)


def test_a_store_without_limits_expires_nothing_until_a_collector_records_its_own(store, places):
    old, *_ = fill(store, 100 * DAY, HOUR)
    aggprof("compact", "--all", "--dir", store)
    aggprof("stop", *places)
    assert old.exists() and limits(store) == (None, None)
    for _ in range(2):
        aggprof("collect", "--start", *places, "-p", os.getpid())
    assert not old.exists() and limits(store) == (1 << 30, 30)


def test_limits_that_cannot_be_read_expire_nothing(store, places):
    old, _ = fill(store, 100 * DAY, HOUR)
    aggprof("collect", *places, "--max-age", "365d")
    (store / ".limits").write_text("\0\0\0")
    one_message(aggprof("collect", *places), ".limits", "given again")
    assert old.exists()


def test_a_clock_that_is_years_ahead_at_boot_does_not_empty_the_store(store, places):
    """To the store, that is the same as all of its files being years old."""
    aggprof("compact", "--dir", fill(store, 0)[0].parent, "--max-age", "30d")
    summaries(store)[0].unlink()
    history = fill(store, *(3 * 365 * DAY + age for age in (40 * DAY, 20 * DAY, DAY, 0)))
    for _ in range(2):
        aggprof("collect", *places)
    aggprof("compact", "--dir", store)
    assert [path.exists() for path in history] == [False, True, True, True]


@pytest.fixture
def small_disk(store):
    """Gives a function that fills it, as a runaway log would."""
    store.mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=1M", "small", store)
    yield lambda: run("sh", "-c", 'cat /dev/zero >>"$0"', store / "log", status=1)
    run("umount", store)


def test_on_a_full_disk_the_oldest_files_give_way_but_never_more_than_half(store, small_disk,
                                                                           places):
    history = fill(store, *(days * DAY for days in range(13, 1, -1)), rows=100)
    aggprof("collect", *places)
    held = sum(path.stat().st_size for path in summaries(store))
    small_disk()
    one_message(aggprof("collect", *places), "is full", "give way")
    assert [path.exists() for path in history] == [False] + 11 * [True]
    assert "its disk was full" in aggprof("status", *places).stdout
    for _ in history:
        small_disk()
        result = aggprof("collect", *places, status=None)
    one_message(result, "No space left")
    left = sum(path.stat().st_size for path in summaries(store))
    assert held / 2 <= left < held / 2 + history[-1].stat().st_size


def test_on_a_full_disk_the_last_24_hours_stay(store, small_disk, places):
    old, *recent = fill(store, *(hours * HOUR for hours in (26, 23, 20, 10, 5, 3)), rows=100)
    aggprof("collect", *places)
    for status in 0, 1:
        small_disk()
        aggprof("collect", *places, status=status)
    assert not old.exists() and all(path.exists() for path in recent)


@pytest.mark.parametrize("mishap", ["moved", "removed", "replaced"])
def test_windows_go_to_the_path_that_was_given(store, tmp_path, capturing, spawn, mishap):
    daemon = capturing("daemon", "-e", "cpu", "-p", spawn("sleep", "1d").pid, "--dir", store,
                       "--window", "1d", "--max-age", "99d")
    cut(daemon, store)
    shutil.rmtree(store) if mishap == "removed" else store.rename(tmp_path / "moved")
    if mishap == "replaced":
        store.mkdir()
    finish(daemon, signal.SIGTERM)
    assert dump(store)["windows"] == 1 and limits(store)[1] == 99
    assert mishap == "removed" or dump(tmp_path / "moved")["windows"] == 1


def past_hour(store, **options):
    start = int(time.time()) // HOUR * HOUR - 2 * HOUR
    return [forge.write_to_store(store, window(start + 60 * i, row(1)), **(options if i else {}))
            for i in range(2)] + [forge.write_to_store(store, window(start + 600, row(1)))]


def test_compaction_leaves_alone_what_it_does_not_fully_understand(store, places):
    first, later, last = past_hour(store, more=b"\xf8\x06\x01")
    content = later.read_bytes()
    one_message(aggprof("collect", *places), "leaves alone", later.name, "upgrade")
    assert later.read_bytes() == content and not first.exists() and not last.exists()
    assert dump(store)["windows"] == 4


def test_summaries_are_merged_without_any_capability_and_a_failure_is_reported(store, tmp_path):
    files = past_hour(store)
    trace = ["strace", "-f", "-o", tmp_path / "calls"]
    result = run(*trace, "-e", "inject=capset:signal=KILL", AGGPROF, "compact", "--dir", store,
                 status=1)
    one_message(result, "cannot merge", "stay as they are")
    assert summaries(store) == files
    run(*trace, "-e", "trace=capset,prctl,seccomp", AGGPROF, "compact", "--dir", store)
    calls = (tmp_path / "calls").read_text()
    assert "effective=0, permitted=0" in calls and "SECCOMP" in calls
    assert len(summaries(store)) == 1


def test_a_daemon_says_when_its_compactor_fails(store, capturing, spawn):
    files = past_hour(store)
    daemon = capturing("daemon", "-e", "cpu", "-p", spawn("sleep", "1d").pid, "--dir", store,
                       "--window", "1d")
    tracer = spawn("strace", "-f", "-o", "/dev/null", "-e", "inject=capset:signal=KILL", "-p",
                   daemon.pid)
    wait_for(lambda: f"TracerPid:\t{tracer.pid}" in Path(f"/proc/{daemon.pid}/status").read_text(),
             "strace")
    daemon.send_signal(signal.SIGUSR1)
    children = Path(f"/proc/{daemon.pid}/task/{daemon.pid}/children")
    wait_for(lambda: len(summaries(store)) > len(files) and any(
        " Z " in Path(f"/proc/{child}/stat").read_text()
        for child in children.read_text().split()), "the compactor to die")
    daemon.terminate()
    assert "cannot compact the store" in daemon.communicate()[1]
    assert all(path.exists() for path in files)
