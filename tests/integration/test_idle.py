"""Waits say whether the thread had nothing to do, and every row its system call; and --exclude."""
import csv
import fnmatch
import re
import signal
from pathlib import Path

import pytest

from harness import (ROOT, aggprof, dump, finish, one_message, profile, record, step, totals,
                     wait_for, workload)

WAYS = re.findall(r'"((?:idle|held)-\w+)":', (ROOT / "tests/scripts/waits.py").read_text())


def await_rest(process):
    """Until no thread has run for a tenth of a second."""
    def look():
        seen.append([(task / "schedstat").read_text()
                     for task in Path(f"/proc/{process.pid}/task").iterdir()])
        return len(seen[-1]) > len(WAYS) and seen[-5:] == [seen[-1]] * 5
    seen = []
    wait_for(look, "its threads to wait")


@pytest.mark.parametrize("when", ["before", "after"])
def test_each_way_of_waiting_is_idle_or_held_up(when, held, capturing, out):
    process = held("/usr/bin/python3", ROOT / "tests/scripts/waits.py", when)
    if when == "before":
        await_rest(process)
    recorder = capturing("record", "-qo", out, "-e", "offcpu", "-p", process.pid)
    step(process)
    await_rest(process)
    finish(recorder, signal.SIGINT)
    rows = [row for row in profile(out, "--by", "thread,idle,syscall", name="offcpu")["rows"]
            if row["open"] and row["thread"] in WAYS]
    assert {row["thread"]: row["idle"] for row in rows} == {
        name: name.startswith("idle") for name in WAYS}
    calls = {row["thread"]: row["syscall"] for row in rows}
    assert [calls[name] for name in ("idle-connection", "held-mutex", "held-timeout")] == [
        "accept4", "futex", "poll"]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    out = tmp_path_factory.mktemp("idle") / "out.aggprof"
    (out.parent / "job.py").write_text("""
import threading, time
def work():
    while time.process_time() < 0.2: pass
def blocked(): lock.acquire(timeout=0.2)
def nap(): time.sleep(0.3)
lock = threading.Lock()
lock.acquire(), work(), blocked(), nap()""")
    record(out, "-e", "cpu,offcpu", "--", "sh", "-c",
           f"/usr/bin/python3 {out.parent}/job.py; {workload('split')} 0.1")
    return out


def test_only_plain_text_sums_idle_time_up_in_one_line(mixed):
    text = aggprof("dump", mixed, "-e", "offcpu").stdout
    assert re.search(r"\n  idle: .* with nothing to do", text)
    assert re.search(r"sleep +blocked", text) and not re.search(r"sleep +nap", text)
    for options in ["--by", "caller"], ["--process", "*"], ["-f", "folded"], ["--idle", "YES"]:
        assert "nap" in aggprof("dump", mixed, "-e", "offcpu", *options).stdout
    assert "nap" not in totals(mixed, "caller", "--idle", "no", "--state", "sleep", name="offcpu")


def test_a_sample_in_user_code_has_no_system_call(mixed):
    assert list(totals(mixed, "syscall", "--context", "user")) == [None]
    assert set(totals(mixed, "caller", "--syscall", "*nanosleep", name="offcpu")) == {"nap"}


@pytest.mark.parametrize("name, key, glob", [
    ("cpu", "function", "work"), ("cpu", "process", "pyth*"), ("cpu", "program", "*.py"),
    ("cpu", "language", "python"), ("cpu", "context", "user"), ("cpu", "file", "*/split"),
    ("cpu", "truncated", "false"), ("cpu", "pid", "*"), ("cpu", "host", "*"), ("cpu", "time", "2*"),
    ("offcpu", "idle", "true"), ("offcpu", "syscall", "futex"), ("offcpu", "caller", "n?p"),
    ("offcpu", "state", "sleep"), ("offcpu", "parent", "sh")])
def test_exclude_drops_just_the_rows_that_match(mixed, name, key, glob):
    def nonzero(*options):
        return {row[key]: row["total"] for each in dump(mixed, "-e", name, "--by", key, *options)[
            "profiles"] for row in each["rows"] if row["total"]}

    everything = nonzero()
    expected = {value: total for value, total in everything.items() if value is None or
                not fnmatch.fnmatchcase(str(value).lower() if isinstance(value, bool) else
                                        str(value), glob)}
    assert nonzero("--exclude", f"{key}={glob}") == expected != everything


def test_exclusions_add_up_and_take_whole_stacks(mixed):
    left = profile(mixed, "--exclude", "stack=*;main;*", "--exclude", " Program = job.py")
    assert 0 < left["total_all"] - left["total"] and not any(
        row["program"] == "job.py" or "sixty" in str(row["stack"]) for row in left["rows"])


@pytest.mark.parametrize("text, phrase", [
    ("kworker", "KEY=GLOB"), ("proces=x", "did you mean process?"), ("idle=maybe", "maybe")])
def test_a_wrong_exclusion_is_refused(text, phrase):
    one_message(aggprof("dump", "--exclude", text, status=2), phrase)


def test_new_csv_columns_follow_the_released_ones(mixed):
    [titles, *_] = csv.reader(aggprof("dump", mixed, "-f", "csv").stdout.splitlines())
    assert titles[-8:] == ["program", "parent", "namespace", "pod_name", "container_name",
                           "syscall", "idle", "estimated"]
