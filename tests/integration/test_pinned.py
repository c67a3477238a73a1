"""A capture that lives in the kernel: whatever befalls its collectors, every event counts once."""
import fcntl
import json
import os
import random
import re
import shutil
import signal
import threading
import time
from collections import Counter

import pytest

import forge
from harness import (AGGPROF, RATE, aggprof, assert_matches_clock, assert_part_matches_clock, dump,
                     finish, held_objects, kernel_objects, one_message, profile, release, run,
                     summaries, totals, wait_for, workload)

CALL = "syscalls:sys_enter_getppid"
BATCH = 500


class Counted:
    """A process that makes a known number of calls, and the commands that collect them."""

    def __init__(self, spawn, pin, store):
        self.worker = spawn(workload("counted"), BATCH)
        self.store, self.batches = store, 0
        self.capture = ["-e", CALL, "-p", self.worker.pid]
        self.places = ["--pin", pin, "--dir", store]
        self.collect = [AGGPROF, "collect", *self.places]
        aggprof("start", "--pin", pin, *self.capture)

    def work(self):
        self.worker.stdin.write("\n")
        self.worker.stdin.flush()
        self.batches += 1

    def __enter__(self):
        """Works without pause, so that events fall in the middle of cuts."""
        def flow():
            while not self.enough.wait(0.002):
                self.work()
        self.enough = threading.Event()
        self.thread = threading.Thread(target=flow)
        self.thread.start()

    def __exit__(self, *_):
        self.enough.set()
        self.thread.join()

    def assert_exact(self):
        finish(self.worker)
        aggprof("stop", *self.places)
        found = profile(self.store, "--grep", "^call$", name=CALL)
        assert found["count"] == found["total_all"] == self.batches * BATCH > 0
        assert {path.suffix or path.name for path in self.store.iterdir()} == {
            ".aggprof", ".limits"}


@pytest.fixture
def counted(spawn, pin, store):
    return Counted(spawn, pin, store)


def steps_of(command, tmp_path):
    """Each call that changes something or lies between two such, as (name, its nth use)."""
    names = "bpf,flock,write,fsync,renameat,unlinkat,munmap,fchmod"
    run("strace", "-o", tmp_path / "calls", "-e", f"trace={names}", "-e", "signal=none", *command)
    seen, steps = Counter(), []
    for line in (tmp_path / "calls").read_text().splitlines()[:-1]:
        name = line.partition("(")[0]
        seen[name] += 1
        if not re.match(r"bpf\(BPF_(OBJ_GET|\w+_GET_)", line):
            steps.append((name, seen[name]))
    return steps


def killed_at(step, command):
    name, nth = step
    return run("strace", "-o", "/dev/null", "-e", f"trace={name}", "-e",
               f"inject={name}:signal=KILL:when={nth}", *command, status=None).returncode == -9


@pytest.mark.alone
@pytest.mark.kernels(only="6.12")
def test_every_kind_of_profile_counts_on_with_no_process_resident(pin, store, held):
    split, fight = held(workload("split"), 1), held(workload("fight"), "all", 0.5, 3)
    places = ["--pin", pin, "--dir", store]
    names = ["cpu", "lock", "offcpu", "futex", "faults"]
    aggprof("start", "--pin", pin, "-p", f"{split.pid},{fight.pid}", "-F", RATE, "-e",
            ",".join(names) + "/period=1/")
    measured = release(split)
    assert aggprof("collect", *places).stderr == ""
    release(fight)
    aggprof("stop", *places)
    assert dump(store)["windows"] == 2 and not pin.exists()
    assert [each["name"] for each in dump(store)["profiles"] if each["count"]] == names
    first = summaries(store)[0]  # in which the fight has not begun
    assert_matches_clock(profile(first), measured["cpu"])
    assert_part_matches_clock(profile(first), totals(first, "function", field="inclusive")["sixty"],
                              measured["sixty"], 0.2)


@pytest.mark.slow
def test_collectors_killed_at_every_step_of_a_cut_and_a_write(counted, tmp_path):
    with counted:
        run(*counted.collect)
        steps = steps_of(counted.collect, tmp_path)
        killed = []
        for step in steps:
            killed.append(killed_at(step, counted.collect))
            if len(killed) % 2:  # so that the next has to clear up, or else does not
                run(*counted.collect)
    assert sum(killed) >= 0.8 * len(steps) >= 10
    counted.assert_exact()


@pytest.mark.slow
def test_collectors_killed_at_random_moments(counted, spawn):
    chance = random.Random(1)
    with counted:
        began = time.monotonic()
        run(*counted.collect)
        length = time.monotonic() - began
        for _ in range(60):
            collector = spawn(*counted.collect)
            time.sleep(chance.uniform(0, 1.2 * length))
            collector.kill()
            collector.wait()
    counted.assert_exact()


@pytest.mark.slow
def test_a_pinned_daemon_killed_and_restarted(counted, spawn):
    chance = random.Random(2)
    with counted:
        for last in [signal.SIGKILL] * 10 + [signal.SIGTERM]:
            before = len(summaries(counted.store))
            daemon = spawn(AGGPROF, "daemon", *counted.places, "--window", "20ms")
            wait_for(lambda: len(summaries(counted.store)) > before + 1, "two windows")
            time.sleep(chance.uniform(0, 0.03))
            finish(daemon, last, -9 if last == signal.SIGKILL else 0)
    counted.assert_exact()


def test_a_compaction_killed_at_every_step(store, tmp_path):
    start = int(time.time()) // 3600 * 3600 - 7200
    for i in range(6):
        forge.write_to_store(tmp_path / "whole", forge.window(start + 1200 * i, forge.row(i + 1)))
    expected, command = dump(tmp_path / "whole"), [AGGPROF, "compact", "--dir", store]
    shutil.copytree(tmp_path / "whole", store)
    for step in steps_of(command, tmp_path):
        shutil.rmtree(store)
        shutil.copytree(tmp_path / "whole", store)
        assert killed_at(step, command) and dump(store) == expected
        run(*command)
        assert dump(store) == expected and len(os.listdir(store)) == 2


def test_a_disk_that_fills_for_a_while(counted, store):
    store.mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=1M", "small", store)
    try:
        with counted:
            run(*counted.collect)
            old = {path: path.read_bytes() for path in summaries(store)}
            run("cp", "/dev/zero", store / "filler", status=1)
            for command in "collect", "collect", "stop":
                one_message(aggprof(command, *counted.places, status=1), "No space left")
            assert {path: path.read_bytes() for path in summaries(store)} == old
            (store / "filler").unlink()
            run(*counted.collect)
        counted.assert_exact()
    finally:
        run("umount", store)


def test_of_collectors_that_overlap_the_later_backs_off(counted, spawn, pin):
    with counted:
        lock = os.open(pin, os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_EX)
        one_message(run(*counted.collect, status=1), "another aggprof", "nothing is lost")
        os.close(lock)
        for _ in range(5):
            rivals = [spawn(*counted.collect) for _ in range(3)]
            assert 0 in [rival.wait() for rival in rivals]
    counted.assert_exact()


@pytest.mark.slow
def test_one_crontab_line_starts_collects_and_replaces_another_versions_capture(pin, store, spawn):
    places = ["--pin", pin, "--dir", store]
    line = ["collect", "--start", *places, "-p", spawn("sleep", 600).pid]
    one_message(aggprof("collect", *places, status=1), "no capture", "--start")
    assert aggprof(*line).stderr == aggprof(*line).stderr == "" and len(summaries(store)) == 1
    assert "other options" in aggprof(*line, "-F", 7).stderr and len(summaries(store)) == 2

    def age():
        (pin / "aggprof_layout").unlink()
        (pin / "aggprof_layout").symlink_to("0-old")
    age()
    one_message(aggprof("collect", *places, status=1), "another version")
    assert "another version" in aggprof(*line).stderr
    aggprof("collect", *places)
    age()
    aggprof("stop", *places)
    assert len(summaries(store)) == 3 and not pin.exists()


def test_start_can_be_repeated_but_not_changed(counted, pin):
    before = {path: path.lstat().st_ino for path in pin.iterdir()}
    assert aggprof("start", "--pin", pin, *counted.capture).stderr == ""
    one_message(aggprof("start", "--pin", pin, *counted.capture, "--per-thread", status=1),
                "other options", "aggprof stop")
    assert {path: path.lstat().st_ino for path in pin.iterdir()} == before


def test_a_pinned_daemons_capture_stays_until_stop_and_status_tells(pin, store, capturing):
    def status():
        return json.loads(aggprof("status", "-f", "json", *places).stdout)

    places = ["--pin", pin, "--dir", store]
    daemon = capturing("daemon", *places, "-p", os.getpid(), "-e", "cpu", "--filter", "cpu < 999")
    objects = held_objects(daemon.pid)
    assert status()["store"]["writer"] == daemon.pid
    finish(daemon, signal.SIGTERM)
    found, stored = status(), dump(store)
    assert (found["capture"]["state"], found["capture"]["events"]) == (
        "running", ["cpu where cpu < 999"])
    assert found["store"]["bytes"] == sum(path.stat().st_size for path in summaries(store))
    assert found["recent"]["end"] == stored["end"] and found["cost"]["memory"] > 1 << 20
    assert f"pinned in {pin}" in aggprof("status", *places).stdout and objects <= kernel_objects()
    aggprof("stop", *places)
    assert status()["capture"]["state"] == "none"
    wait_for(lambda: not objects & kernel_objects(), "the kernel to free everything")


def test_a_pin_must_be_in_bpffs(tmp_path):
    one_message(aggprof("start", "--pin", tmp_path / "pin", "-p", os.getpid(), status=1),
                "mount -t bpf")
