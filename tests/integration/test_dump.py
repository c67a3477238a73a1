"""Queries and formats, on summaries whose content is known."""
import json
import os
import pty
import shutil
import subprocess
import time

import pytest

import forge
from forge import PERIOD, at, row, window
from harness import AGGPROF, aggprof, dump, one_message, profile, run, totals

START = at("2026-03-01T10:00")


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    store = tmp_path_factory.mktemp("history")
    web = dict(process="nginx", pid=10, cgroup="/system.slice/nginx.service")
    db = dict(process="postgres", pid=20, thread="vacuum", tid=21, cgroup="/db/main")
    forge.write_to_store(store, window(START, row(1, "parse main", **web),
                                       row(2, "tcp_sendmsg! write main", **web)))
    forge.write_to_store(store, window(START + 60, row(4, "sort sort sort main", **db),
                                       row(8, "parse main", **web)))
    forge.write_to_store(store / "other", window(START + 120, row(16, "scan main", **db),
                                                 host="db2"))
    (store / "notes.txt").write_text("not a summary")
    return store


def count(*arguments, **options):
    return sum(each["count"] for each in dump(*arguments, **options)["profiles"])


def test_json_has_the_documented_shape(history):
    result = dump(history, "--until", "2026-03-01 10:01")
    cpu = result.pop("profiles")[0]
    assert result == dict(schema=1, start="2026-03-01T10:00:00.000Z", windows=1, hosts=["db1"],
                          end="2026-03-01T10:01:00.000Z", skipped=[])
    assert cpu.pop("rows")[0] == dict(
        count=2, total=2 * PERIOD, pid=10, tid=None, process="nginx", thread="nginx",
        cgroup="/system.slice/nginx.service", truncated=False, program=None, parent=None,
        namespace=None, pod_name=None, container_name=None, syscall=None,
        stack=[dict(function="tcp_sendmsg", file="[kernel]", context="kernel"),
               dict(function="write", file="/bin/app", context="user"),
               dict(function="main", file="/bin/app", context="user")])
    assert cpu == dict(name="cpu", event="cpu", filter=None, unit="nanoseconds", count=3,
                       covered=60 * 10**9, total=3 * PERIOD, total_all=3 * PERIOD, filtered=0,
                       degraded={}, lost={})


@pytest.mark.parametrize("key, expected", [
    ("process", {"nginx": 11, "postgres": 20}),
    ("pid", {10: 11, 20: 20}),
    ("thread", {"nginx": 11, "vacuum": 20}),
    ("tid", {None: 11, 21: 20}),
    ("cgroup", {"/system.slice/nginx.service": 11, "/db/main": 20}),
    ("host", {"db1": 15, "db2": 16}),
    ("context", {"user": 29, "kernel": 2}),
    ("file", {"/bin/app": 29, "[kernel]": 2}),
    ("function", dict(scan=16, parse=9, sort=4, tcp_sendmsg=2, write=0, main=0)),
    ("time", {f"2026-03-01T10:0{i}:00.000Z": n for i, n in enumerate([3, 12, 16])}),
])
def test_rows_group_by_each_key(history, key, expected):
    assert dict(totals(history, key, field="count")) == expected


def test_a_recursive_function_counts_once_in_inclusive(history):
    rows = profile(history, "--by", "function", "--sort", "inclusive", "--top", 4)["rows"]
    assert [(r["function"], r["inclusive"] // PERIOD) for r in rows] == [
        ("main", 31), ("scan", 16), ("parse", 9), ("sort", 4)]


@pytest.mark.parametrize("options, expected", [
    ("--pid 10", 11), ("--pid 10,20", 31), ("--tid 21", 20), ("--process post*", 20),
    ("--thread vac???", 20), ("--cgroup /db", 20), ("--cgroup /d", 0), ("--cgroup db/main/", 20),
    ("--cgroup /*/nginx.*", 11), ("--cgroup /", 31), ("--context KERNEL", 2), ("--grep ^wr", 2),
    ("--grep sort|scan", 20), ("--process nginx --grep parse", 9),
    ("--process x --process nginx", 11),
])
def test_selection_keeps_matching_rows_and_leaves_total_all(history, options, expected):
    cpu = profile(history, *options.split())
    assert (cpu["count"], cpu["total_all"]) == (expected, 31 * PERIOD)
    assert sum(r["count"] for r in cpu["rows"]) == expected


def test_selecting_a_host_selects_its_windows(history):
    cpu = profile(history, "--host", "DB2")
    assert (cpu["count"], cpu["covered"]) == (16, 60 * 10**9)


@pytest.mark.parametrize("since, until, zone, expected", [
    ("2026-03-01 10:00:30", "2026-03-01 10:01:30", "UTC", 3),
    ("2026-03-01 10:00:31", "2026-03-01 10:02:31", "UTC", 28),
    ("2026-03-01 11:01", "2026-03-02", "Europe/Berlin", 28),
    ("2026-03-01T05:02:00-05:00", f"@{START + 999}", "Asia/Tokyo", 16),
])
def test_a_window_belongs_where_its_midpoint_is(history, since, until, zone, expected):
    assert count(history, "--since", since, "--until", until, env={"TZ": zone}) == expected


def test_a_range_inside_one_window_takes_that_window_with_a_note(history):
    result = aggprof("dump", history, "-f", "json", "--since", "2026-03-01 10:01:05", "--until",
                     "2026-03-01 10:01:10")
    assert json.loads(result.stdout)["profiles"][0]["count"] == 12 and "overlap" in result.stderr


def test_an_empty_range_is_valid_and_says_what_there_is(history):
    result = aggprof("dump", history, "-f", "json", "--since", "2030-01-01")
    assert json.loads(result.stdout)["windows"] == 0
    assert "2026-03-01 10:00:00 to 10:03:00" in result.stderr


def test_with_no_path_it_shows_the_stores_newest_hour(store):
    for minutes, samples in (500, 1), (250, 2), (200, 4):
        forge.write_to_store(store, window(int(time.time()) - 60 * minutes, row(samples)))
    environment = {"AGGPROF_DIR": str(store)}
    assert count(env=environment) == 6
    assert count("--since", "1d", env=environment) == count(store) == 7


def test_a_copied_file_counts_once(history, tmp_path):
    shutil.copytree(history, tmp_path / "copy")
    assert count(history, tmp_path / "copy") == 31


def test_folded_runs_from_the_process_to_the_leaf(history, tmp_path):
    aggprof("dump", history, "-o", tmp_path / "cpu.folded")
    assert (tmp_path / "cpu.folded").read_text().splitlines() == [
        "postgres;main;scan 16", "nginx;main;parse 9", "postgres;main;sort;sort;sort 4",
        "nginx;main;write;tcp_sendmsg_[k] 2"]


def test_text_gives_the_span_the_load_and_the_shares(history):
    lines = [line.split() for line in aggprof("dump", history, "-n", 2).stdout.splitlines()]
    assert " ".join(lines[0]).startswith("cpu on 2 hosts, 2026-03-01 10:00:00 to 10:03:00 UTC")
    assert " ".join(lines[1]) == "0.0017 CPUs busy: 310 ms in 31 samples"
    assert lines[-3:] == [["51.6%", "51.6%", "160", "ms", "postgres", "scan"],
                          ["29.0%", "29.0%", "90.0", "ms", "nginx", "parse"],
                          ["and", "5", "more,", "with", "19.4%"]]


def test_names_stay_text_in_every_format(out):
    name = 'a;b\n"c"\x1b[2J\x9b\u202e'
    forge.write(out, window(START, row(1, [name, "main"], process=name), host=name))
    assert profile(out)["rows"][0]["stack"][0]["function"] == name
    for options in ["-f", "folded"], [], ["--by", "stack,host"]:
        text = aggprof("dump", out, *options).stdout
        assert all(letter.isprintable() or letter == "\n" for letter in text)
    folded = aggprof("dump", out, "-f", "folded").stdout
    assert (folded.count(";"), folded.count("\n")) == (2, 1)


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_appears_only_on_a_terminal_that_wants_it(history, no_color, coloured):
    ours, theirs = pty.openpty()
    subprocess.run([AGGPROF, "dump", history], stdout=theirs, check=True,
                   env={"NO_COLOR": no_color, "TERM": "xterm"})
    assert (b"\x1b[" in os.read(ours, 4096)) == coloured


@pytest.mark.parametrize("damage, reason", [
    (lambda data: data[:len(data) // 2], "cut short"),
    (lambda data: data[:40] + bytes([data[40] ^ 1]) + data[41:], "damaged"),
    (lambda data: data[:8] + b"\x63" + data[9:], "format version 99"),
    (lambda data: b"", "empty"),
    (lambda data: b"PERFILE2" + data, "not an aggprof summary"),
    (lambda data: forge.envelope(b"\xff" * 99), "not a valid summary"),
])
def test_a_damaged_file_is_named_and_skipped_and_the_rest_is_read(store, damage, reason):
    paths = [forge.write_to_store(store, window(START + 60 * i, row(2**i))) for i in range(3)]
    paths[1].write_bytes(damage(paths[1].read_bytes()))
    result = aggprof("dump", store, "-f", "json", status=3)
    printed = json.loads(result.stdout)
    assert (printed["skipped"], printed["profiles"][0]["count"]) == ([str(paths[1])], 5)
    assert str(paths[1]) in result.stderr and reason in result.stderr


def test_a_missing_path_and_a_failed_write_are_failures(history, tmp_path):
    one_message(aggprof("dump", tmp_path / "nowhere", status=1), "No such file")
    one_message(aggprof("dump", status=1), "does not exist", "aggprof daemon")
    one_message(run("sh", "-c", '"$0" dump "$1" >/dev/full', AGGPROF, history, status=1), "space")
