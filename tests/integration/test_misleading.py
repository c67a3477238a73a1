"""Figures that could lead to the wrong conclusion at 3 a.m."""
import json
import re
import signal

import pytest

import forge
from forge import at, row, sleeps, window
from harness import (AGGPROF, BUILD, aggprof, cut, dump, finish, in_private_mounts,
                     one_message, profile, record, run, totals, workload)

START = at("2026-03-01T10:00")
SECOND = 10**9


@pytest.mark.slow
def test_a_job_that_runs_on_the_clock_is_sampled_in_all_of_its_parts(out):
    """In step with it, a timer would see only the same one in each of 2,000 rounds."""
    measured = record(out, "-e", "cpu", "-F", 250, workload("periodic"), 0.004, 2000, 0.0003)
    found = totals(out, "function")
    for name, seconds in measured.items():
        assert found[name] / SECOND == pytest.approx(seconds, rel=0.4), found


@pytest.fixture
def stuck(out):
    """Three threads that wait all through five windows, after some short naps."""
    return forge.write(out, *(window(
        START + 60 * i, sleeps(0 if i else 10, 180 * SECOND, 0 if i else 10**6, stuck=3),
        name="offcpu") for i in range(5)))


@pytest.mark.parametrize("options", ["", "--step 1m", "--step 2m", "--by time,state"])
def test_three_stuck_threads_are_three_however_time_is_divided(stuck, options):
    found = profile(stuck, *options.split(), name="offcpu")
    assert found["open"] == 3 and {each["open"] for each in found["rows"]} == {3}
    assert "and 3 still open" in aggprof("dump", stuck, *options.split()).stdout


def test_text_shows_no_average_above_the_maximum_and_json_keeps_its_meaning(stuck):
    line = aggprof("dump", stuck).stdout.splitlines()[-1]
    _, longest, average = re.findall(r"(>?) ?([\d.]+) (min|s)\b", line)
    assert (average, longest) == (("", "69.2", "s"), (">", "5.00", "min")), line
    assert profile(stuck, name="offcpu")["rows"][0]["max"] == 10**6


def test_whole_is_a_share_of_all_samples(out):
    record(out, "-e", "cpu", "--max-rows", 64, workload("stacks"), 2000, 0.0005)
    rows = profile(out)["rows"]
    whole = sum(each["count"] for each in rows if each["stack"] and not each["truncated"])
    said = float(re.search(r"([\d.]+)% of stacks are whole", aggprof("dump", out).stdout)[1])
    assert said == pytest.approx(100 * whole / sum(each["count"] for each in rows), abs=0.5)
    assert said < 50


def test_a_borrowed_stack_is_not_counted_as_sure(out):
    forge.write(out, window(START, sleeps(100, SECOND, 10**7), name="offcpu",
                            degraded=dict(no_walk=60)))
    text = aggprof("dump", out).stdout
    assert "40% of stacks are whole" in text and "60% of all waits reuse a stack" in text


@pytest.mark.parametrize("options, phrases", [
    ("--state sleep", ["state", "-e offcpu"]), ("--lock mmap_lock", ["lock", "-e lock"]),
    ("--by owner", ["-e lock"]), ("--tid 7", ["--per-thread"]),
    ("--process postgress", ["'postgress'", "did you mean postgres?"]),
    ("--unit nginx", ["'nginx'"]), ("--grep nothing", ["no function matches"]),
    ("--host db2", ["'db2'", "db1"]), ("-e offcpu", ["'offcpu'", "cpu"]),
    ("--process postgres --grep other", ["passes all"]),
    ("--step 10s", ["--step is shorter", "60"])])
def test_an_answer_that_is_empty_or_coarse_for_a_reason_says_so(out, options, phrases):
    forge.write(out, window(START, row(5, process="postgres"), row(1, "other")))
    result = aggprof("dump", out, "-f", "json", *options.split())
    assert json.loads(result.stdout) and all(phrase in result.stderr for phrase in phrases)
    assert len(result.stderr.splitlines()) == 1
    assert aggprof("dump", out, "--process", "postgres", "--step", "1m").stderr == ""


def test_two_captures_of_one_process_at_one_time_are_warned_of(tmp_path):
    def said(start, **about):
        forge.write(tmp_path / "b.aggprof", window(start, row(5, **about), capture=2))
        return aggprof("dump", tmp_path).stderr
    forge.write(tmp_path / "a.aggprof", window(START, row(5)))
    assert "overlap" in said(START + 30)
    assert said(START + 60) == said(START + 30, pid=2, process="other") == ""


def test_a_capture_of_some_processes_does_not_look_like_an_idle_host(store, spawn, capturing):
    process = spawn("sleep", "1d")
    daemon = capturing("daemon", "-p", process.pid, "--dir", store, "--window", "1d")
    finish(process, signal.SIGKILL, -9)
    cut(daemon, store)
    path = cut(daemon, store)
    assert re.search(f"scope: only .*{process.pid}", aggprof("dump", path).stdout)
    assert str(process.pid) in dump(path)["scopes"][0]
    status = aggprof("status", "--dir", store, "--pin", "/nonexistent").stdout
    assert f"running in the daemon, process {daemon.pid}" in status


@pytest.mark.slow
def test_short_of_memory_the_output_is_whole_or_the_old_file_stays(tmp_path):
    run(BUILD / "history", tmp_path / "store", "2026-03-01 10:00", "40m")
    line = [AGGPROF, "dump", tmp_path / "store", "-f", "json", "--by", "time,stack", "-o"]
    run(*line, tmp_path / "whole")
    statuses = set()
    for megabytes in 22, 25, 28, 31, 36, 44, 60, 200:
        (tmp_path / "out").write_text("old")
        result = run("prlimit", f"--as={megabytes << 20}", *line, tmp_path / "out", status=None)
        statuses.add(result.returncode)
        if result.returncode == 1:
            one_message(result, "memory")
        assert (tmp_path / "out").read_text() == (
            "old" if result.returncode else (tmp_path / "whole").read_text())
    assert statuses - {127} == {0, 1}  # with the least, the dynamic linker may give up


@pytest.mark.parametrize("line", ["status", "status -f json", "check", "--help", "--version"])
def test_output_that_cannot_be_written_is_a_failure(line):
    one_message(run("sh", "-c", f'"$0" {line} >/dev/full', AGGPROF, status=1), "No space left")


def test_a_program_at_the_root_is_named(out, tmp_path):
    root = tmp_path / "root"
    root.mkdir()
    script = f"""mount -t tmpfs none {root}; cd {root}; cp {workload("split")} app; mkdir usr old
        mount --bind /usr usr; ln -s usr/lib usr/lib64 .; pivot_root . old"""
    record(out, "-e", "cpu", "--cache", tmp_path / "cold", "--",
           *in_private_mounts(script, "/app", 0.4))
    top = profile(out, "--by", "function,file", "--process", "app")["rows"][0]
    assert (top["function"], top["file"]) == ("sixty", "/app")


@pytest.mark.parametrize("day, first, hours, heading", [
    ("2026-03-08", "2026-03-08T05", 23, "2026-03-08 01:00:00 to 2026-03-09 00:00:00 CDT"),
    ("2026-11-01", "2026-11-01T04", 25, "2026-11-01 00:00:00 CDT to 2026-11-02 00:00:00 CST")])
def test_a_day_with_no_midnight_or_two_is_whole(out, day, first, hours, heading):
    """Havana changes its clocks at midnight. By zdump, these days start at those hours of UTC."""
    forge.write(out, *(window(at(first) + 3600 * i, row(1), seconds=3600) for i in range(-9, 40)))
    line = [out, "--since", day, "--until", f"{day[:-2]}{int(day[-2:]) + 1:02}"]
    zone = dict(env={"TZ": "America/Havana"})
    found = dump(*line, "--step", "1d", **zone)
    assert (found["windows"], found["start"][:13]) == (hours, first)
    assert [each["time"][:13] for each in found["profiles"][0]["rows"]] == [first]
    assert heading in aggprof("dump", *line, **zone).stdout


def test_a_regular_expression_that_backtracks_is_refused(out):
    forge.write(out, window(START, *(row(1, f"{'a' * 60}{i}") for i in range(2000))))
    one_message(aggprof("dump", out, "--grep", "^(a|aa)+$", status=2), "--grep")


def test_no_name_is_a_formula_after_a_semicolon_or_raw_control_in_json(out):
    name = "job;=1+1;x\x9b\u202e"
    forge.write(out, window(START, row(1, [name, "@main"], process=name)))
    cells = re.split("[;,\n]", aggprof("dump", out, "-f", "csv").stdout.replace('"', ""))
    assert "'=1+1" in cells and not [cell for cell in cells if re.match("[-=+@]", cell)]
    text = aggprof("dump", out, "-f", "json").stdout
    assert text.isascii() and json.loads(text)["profiles"][0]["rows"][0]["process"] == name
