"""Long stretches of history: compaction, steps of time, and where processes live."""
import os
import pty
import re
import shutil
import signal
import subprocess

import pytest

import forge
from forge import PERIOD, at, row, window
from harness import (AGGPROF, BUILD, aggprof, dump, finish, one_message, profile, run, summaries,
                     totals, wait_for)

START = at("2026-03-01T10:00")
KEEP = ["--max-age", "36500d"]
CONTAINER = "0123456789abcdef" * 4
POD = "7c1f0e52-9d3a-4b68-a0f4-2e5b8c6d1a97"


def answers(store):
    return [aggprof("dump", store, *query.split()).stdout for query in (
        "-f json", "--by unit,time -f csv", "--step 5m", "--since 2026-03-01T02:58 -f folded",
        "-e lock --sort max")]


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """Two hours' windows, around the start of the backup."""
    store = tmp_path_factory.mktemp("night")
    run(BUILD / "history", store, "2026-03-01 03:06", "12m", "1m")
    return store, answers(store)


def test_compaction_leaves_a_smaller_file_per_hour_and_the_same_answers(night, store):
    shutil.copytree(night[0], store)
    size = sum(path.stat().st_size for path in summaries(store))
    assert not aggprof("compact", "--dir", store, *KEEP).stderr
    assert len(summaries(store)) == 2 and answers(store) == night[1]
    assert sum(path.stat().st_size for path in summaries(store)) < 0.7 * size


@pytest.mark.parametrize("call, count", [("write", 1), ("fsync", 1), ("renameat", 1), ("fsync", 2),
                                         ("unlinkat", 2), ("unlinkat", 5), ("renameat", 2)])
def test_compaction_can_be_killed_at_any_step(night, store, call, count):
    shutil.copytree(night[0], store)
    run("strace", "-o", "/dev/null", "-e", f"inject={call}:signal=KILL:when={count}", AGGPROF,
        "compact", "--dir", store, *KEEP, status=-signal.SIGKILL)
    assert answers(store) == night[1]
    aggprof("compact", "--dir", store, *KEEP)
    assert len(set(os.listdir(store)) - {".limits"}) == 2 and answers(store) == night[1]


def test_compaction_leaves_a_damaged_file_and_says_so(night, store):
    shutil.copytree(night[0], store)
    damaged = summaries(store)[1]
    damaged.write_bytes(damaged.read_bytes()[:-9])
    one_message(aggprof("compact", "--dir", store, *KEEP, status=3), damaged.name, "cut short")
    assert damaged.exists() and dump(store, status=3)["windows"] == 11


def test_a_daemon_compacts_past_hours_by_itself_and_keeps_the_lock(night, store, capturing, spawn):
    shutil.copytree(night[0], store)
    daemon = capturing("daemon", "-p", spawn("cat").pid, "--dir", store, "--window", "100ms", *KEEP)
    wait_for(lambda: len(list(store.glob("20260301*"))) == 2, "compaction")
    one_message(aggprof("compact", "--dir", store, status=1), "another aggprof is writing")
    finish(daemon, signal.SIGTERM)
    assert profile(store, "--until", "2026-03-02") == profile(night[0])
    assert len(summaries(store)) > 2
    aggprof("compact", "--dir", store, "--all", "--max-age", "30d")
    assert len(summaries(store)) <= 2 and not list(store.glob("20260301*"))


def test_the_timeline_has_bars_the_top_process_quiet_steps_and_gaps(tmp_path):
    path = forge.write(tmp_path / "a.aggprof",
                       window(START, row(3000, process="db"), row(1000, process="web")),
                       window(START + 60), window(START + 120, row(2000, process="web")),
                       window(START + 780, row(1000)))
    lines = aggprof("dump", path, "--by", "time").stdout.splitlines()[-5:]
    assert re.fullmatch(r" +2026-03-01 10:00:00 +40\.0 s +0\.67  █{30}  db \(75%\)", lines[0])
    assert re.fullmatch(r" +2026-03-01 10:01:00 +- +0\.00", lines[1])
    assert re.fullmatch(r" +2026-03-01 10:02:00 +20\.0 s +0\.33  █{15} +web \(100%\)", lines[2])
    assert "nothing was captured for 10.0 min" in lines[3]
    assert totals(path, "time", "--step", "10m", field="count") == {
        "2026-03-01T10:00:00.000Z": 6000, "2026-03-01T10:10:00.000Z": 1000}


def test_a_day_runs_from_local_midnight_also_when_the_clocks_change(tmp_path):
    hours = range(at("2026-03-27T23:00"), at("2026-03-30T22:00"), 3600)
    path = forge.write(tmp_path / "a.aggprof", *(window(hour, row(1)) for hour in hours))
    rows = dump(path, "--step", "1d", env={"TZ": "Europe/Berlin"})["profiles"][0]["rows"]
    assert [(each["time"][5:13], each["count"]) for each in rows] == [
        ("03-27T23", 24), ("03-28T23", 23), ("03-29T22", 24)]


@pytest.mark.parametrize("cgroup, unit, pod, container", [
    ("/", None, None, None),
    ("/system.slice/postgresql@15-main.service/workers", "postgresql@15-main.service", None, None),
    ("/user.slice/user-1.slice/user@1.service/app.slice/a.service", "a.service", None, None),
    (f"/docker/{CONTAINER}/init", None, None, CONTAINER),
    (f"/system.slice/docker-{CONTAINER}.scope", f"docker-{CONTAINER}.scope", None, CONTAINER),
    (f"/kubepods/burstable/pod{POD}/{CONTAINER}", None, POD, CONTAINER),
    (f"/kubepods.slice/kubepods-pod{POD.replace('-', '_')}.slice/crio-conmon-{CONTAINER}.scope",
     f"crio-conmon-{CONTAINER}.scope", POD, None),
    ("/lxc.payload.web/init.scope", "init.scope", None, "web"),
    ("/system.slice/podman.service", "podman.service", None, None),
])
def test_units_pods_and_containers_come_from_the_cgroup(tmp_path, cgroup, unit, pod, container):
    path = forge.write(tmp_path / "a.aggprof", window(START, row(2, cgroup=cgroup),
                                                      row(1, cgroup="/other.scope")))
    assert profile(path, "--by", "unit,pod,container")["rows"][0] == dict(
        count=2, total=2 * PERIOD, unit=unit, pod=pod, container=container)
    for option, name in ("--unit", unit and unit.removesuffix(".service")), (
            "--pod", pod and pod[:8]), ("--container", container and container[:12]):
        assert profile(path, option, name or "none")["count"] == (2 if name else 0)


def test_links_that_lead_in_a_circle_are_followed_once(night, tmp_path):
    (tmp_path / "host").symlink_to(night[0])
    (tmp_path / "again").symlink_to(tmp_path)
    assert dump(tmp_path)["windows"] == 12


def test_a_long_query_shows_progress_on_a_terminal(night, tmp_path):
    """The first file is a pipe, which takes as long as the test likes."""
    os.mkfifo(tmp_path / "slow")
    ours, theirs = pty.openpty()
    process = subprocess.Popen([AGGPROF, "dump", tmp_path / "slow", night[0]], stderr=theirs,
                               stdout=subprocess.DEVNULL)
    with open(tmp_path / "slow", "wb") as pipe:
        run("sleep", 0.6)
        pipe.write(summaries(night[0])[0].read_bytes())
    assert process.wait() == 0
    shown = os.read(ours, 4096)
    assert b"reading file 2 of 13" in shown and shown.endswith(b"\r\x1b[K")


def test_a_file_that_would_expand_past_the_limits_is_refused_in_little_memory(tmp_path):
    (tmp_path / "bytes.aggprof").write_bytes(forge.envelope(bytes(129 << 20)))
    names = 8_000_001
    (tmp_path / "items.aggprof").write_bytes(forge.envelope(b"\n\x81\xa4\xe8\x03" + bytes(names)))
    result = run("prlimit", f"--data={64 << 20}", AGGPROF, "dump", tmp_path, status=3)
    assert result.stderr.count("would expand past the limit") == 2
