"""-e usage and aggprof usage, against the kernel's accounts as other tools read them."""
import csv
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

import forge
from harness import (IN_GUEST, MIB, aggprof, assert_close, await_sleep, cut, dump, finish,
                     one_message, record, release, run, step, usage, workload)

# Each CPU holds back up to 32 pages of each of a process's three counts of them.
SLACK = 3 * 32 * 4096 * os.cpu_count()


def only_row(*arguments):
    [row] = usage(*arguments)["rows"]
    return row


def pidstat(pid):
    """Its totals since it started."""
    lines = run("pidstat", "-T", "CHILD", "-u", "-p", pid, env={"LC_ALL": "C"}).stdout.splitlines()
    times = dict(zip(lines[2].split(), lines[3].split()))
    lines = run("pidstat", "-r", "-p", pid, env={"LC_ALL": "C"}).stdout.splitlines()
    return dict(cpu=(int(times["usr-ms"]) + int(times["system-ms"])) * 1e6,
                rss=int(dict(zip(lines[2].split(), lines[3].split()))["RSS"]) * 1024,
                write_bytes=int(re.search(r"(?m)^write_bytes: (\d+)",
                                          Path(f"/proc/{pid}/io").read_text())[1]))


@pytest.mark.kernels(only="system")
def test_a_long_lived_process_agrees_with_pidstat_under_cron(held, pin, store, on_disk):
    process = held(workload("spend"), on_disk, 64, 0.5, 4)
    before = pidstat(process.pid)
    aggprof("start", "--pin", pin, "-e", "usage", "-p", process.pid)
    process.stdin.write("\n")
    process.stdin.flush()
    aggprof("collect", "--pin", pin, "--dir", store)
    assert process.stdout.readline() == "ready\n"
    await_sleep(process)
    aggprof("stop", "--pin", pin, "--dir", store)
    after, row = pidstat(process.pid), only_row(store)
    assert (row["process"], row["pid"], row["threads"]) == ("spend", process.pid, 4)
    assert_close(row["cpu"], after["cpu"] - before["cpu"], 0.02)
    assert_close(row["rss"], after["rss"], 0.02)
    assert_close(row["rss_growth"], after["rss"] - before["rss"], 0.02)
    assert row["write_bytes"] == after["write_bytes"] - before["write_bytes"]
    assert IN_GUEST or row["write_bytes"] >= 64 * MIB
    assert (row["swap"], row["oom_kills"], row["throttled"]) == (0, 0, 0)


@pytest.mark.kernels(only="system")
def test_a_thousand_brief_processes_agree_with_getrusage(out, on_disk):
    count = 40 if IN_GUEST else 1000
    used = record(out, "-e", "usage", "--", workload("spend"), on_disk, -count)
    row = only_row(out, "--process", "brief", "--by", "process")
    rows, pids = usage(out, "--process", "brief")["rows"], set(used["pids"])
    assert len(used["pids"]) == count and sorted(each["pid"] for each in rows) == sorted(pids)
    # Where others fork too, a PID can come round again. It seems to live in between.
    at_once = 1 + count - len(pids)
    # getrusage misses what a child runs after it has woken its parent.
    assert 0.999 * used["cpu"] <= row["cpu"] <= (1.1 if IN_GUEST else 1.02) * used["cpu"]
    assert row["write_bytes"] == used["write_bytes"]
    assert_close(max(each["rss"] for each in rows), used["rss"], 0.02)
    assert 0.98 * used["rss"] <= row["rss"] <= 1.02 * used["rss"] * at_once
    assert 1 <= row["threads"] <= at_once and row["rss_growth"] <= row["rss"]
    assert not any(usage(out)["lost"].values())


def test_reads_and_major_faults_are_those_of_proc(held, capturing, out, on_disk):
    def accounts():
        return (int(re.search(r"\nread_bytes: (\d+)", (proc / "io").read_text())[1]),
                int((proc / "stat").read_text().rpartition(")")[2].split()[9]))

    on_disk.write_bytes(os.urandom(4 * MIB))
    process = held("/usr/bin/python3", "-c", """if 1:
        import mmap, os, sys
        file = os.open(sys.argv[1], os.O_RDONLY)
        os.fsync(file), os.posix_fadvise(file, 0, 0, os.POSIX_FADV_DONTNEED)
        print("ready", flush=True), input()
        mmap.mmap(file, 0, prot=mmap.PROT_READ)[::4096]
        print("ready", flush=True), input()""", on_disk)
    proc = Path(f"/proc/{process.pid}")
    recorder = capturing("record", "-qo", out, "-e", "usage", "-p", process.pid)
    before = accounts()
    step(process)
    finish(recorder, signal.SIGINT)
    row = only_row(out)
    assert [row["read_bytes"], row["major_faults"]] == [b - a for a, b in zip(before, accounts())]
    assert row["read_bytes"] >= 4 * MIB and row["major_faults"]


def test_time_in_the_run_queue_is_the_schedulers_own(held, capturing, out, tmp_path):
    def waited():
        return [int(Path(f"/proc/{each.pid}/schedstat").read_text().split()[1]) for each in rivals]

    cpu = min(os.sched_getaffinity(0))
    rivals = [held("taskset", "-c", cpu, workload("spend"), tmp_path / "x", 0, 0.2) for _ in "ab"]
    recorder = capturing("record", "-qo", out, "-e", "usage", "-p",
                         ",".join(str(each.pid) for each in rivals))
    before = waited()
    for each in rivals:
        print(file=each.stdin, flush=True)
    assert [each.stdout.readline() for each in rivals] == ["ready\n"] * 2
    await_sleep(*rivals)
    finish(recorder, signal.SIGINT)
    rows = {row["pid"]: row["runqueue"] for row in usage(out)["rows"]}
    assert [rows[each.pid] for each in rivals] == [b - a for a, b in zip(before, waited())]
    assert sum(rows.values()) > 0.1e9


def test_processes_that_live_together_add_up_and_an_idle_one_is_still_shown(
        held, capturing, store, tmp_path):
    pool = [held(workload("spend"), tmp_path / "x", 20) for _ in range(3)]
    daemon = capturing("daemon", "--dir", store, "-e", "usage", "--window", "1d", "-p",
                       ",".join(str(each.pid) for each in pool))
    for each in pool:
        step(each)
    await_sleep(*pool)
    cut(daemon, store)
    quiet = cut(daemon, store)
    sizes = [pidstat(each.pid)["rss"] for each in pool]
    row = only_row(quiet, "--by", "program")
    assert row["rss"] == pytest.approx(sum(sizes), abs=3 * SLACK)
    assert (row["cpu"], row["rss_growth"], row["threads"]) == (0, 0, 3)
    for each in pool:
        release(each)
    assert only_row(cut(daemon, store), "--by", "program")["rss"] >= row["rss"]

    questions = [[], ["--by", "program"], ["--step", "1d"], ["--sort", "rss", "--top", 1]]
    finish(daemon, signal.SIGTERM)
    answers = [usage(store, *each)["rows"] for each in questions]
    aggprof("compact", "--all", "--dir", store)
    assert [usage(store, *each)["rows"] for each in questions] == answers


def test_a_program_that_is_left_by_exec_keeps_what_it_used(out, tmp_path):
    (tmp_path / "first.py").write_text(
        "import os, sys, time\nbig = b'x' * (100 << 20)\n"
        "while time.process_time() < 0.3: pass\nos.execv(sys.argv[1], sys.argv[1:])")
    record(out, "-e", "usage", "--", "/usr/bin/python3", tmp_path / "first.py", workload("spend"),
           tmp_path / "x", 10, 0.1)
    rows = {row["program"]: row for row in usage(out, "--by", "program")["rows"]}
    assert set(rows) == {"first.py", "spend"}
    assert rows["first.py"]["cpu"] > 0.28e9 and rows["first.py"]["rss"] > 100 * MIB
    assert 0.1e9 < rows["spend"]["cpu"] and rows["spend"]["rss"] < 20 * MIB
    assert rows["spend"]["rss_growth"] == pytest.approx(rows["spend"]["rss"], abs=SLACK)


def test_memory_that_is_given_back_is_a_negative_growth(held, capturing, out):
    process = held("/usr/bin/python3", "-c", "big = b'x' * (50 << 20); print('ready', flush=True);"
                   "input(); del big; print('ready', flush=True); input()")
    recorder = capturing("record", "-qo", out, "-e", "usage", "-p", process.pid)
    step(process)
    finish(recorder, signal.SIGINT)
    assert only_row(out)["rss_growth"] == pytest.approx(-50 * MIB, abs=2 * SLACK)
    assert re.search(r" -(49|50)\.\d MiB ", aggprof("usage", out).stdout)


def test_what_a_full_table_cannot_take_is_counted_as_lost(out, tmp_path):
    record(out, "-e", "usage", "--max-memory", "4M", "--", "sh", "-c",
           "for i in $(seq 2500); do (:); done")
    found = usage(out)
    assert found["lost"]["no_room"] >= 2500 - len(found["rows"]) > 0
    assert "raise --max-memory" in aggprof("usage", out).stdout


@pytest.fixture(scope="module")
def two_programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("usage")
    for name in "=large", "busy":
        shutil.copy(workload("spend"), folder / name)
    record(folder / "out.aggprof", "-e", "cpu,usage", "--", "sh", "-c",
           f"cd {folder}; ./=large /dev/null 30 0.01; ./busy /dev/null 1 0.3")
    return folder / "out.aggprof"


def test_every_format_has_the_same_rows_in_the_order_that_is_asked_for(two_programs):
    assert [usage(two_programs, *order, "--top", 1)["rows"][0]["process"]
            for order in ([], ["--sort", "RSS"])] == ["busy", "=large"]
    rows = usage(two_programs)["rows"]
    lines = aggprof("usage", two_programs, "-f", "csv").stdout.splitlines()
    assert list(csv.DictReader(lines)) == [
        {key: "" if value is None else str(value).replace("=", "'=") for key, value in row.items()}
        for row in rows]
    table = aggprof("usage", two_programs).stdout.split("\n\n")[1].splitlines()[1:]
    assert [line.split()[-2:] for line in table] == [[row["process"], str(row["pid"])]
                                                     for row in rows]
    assert only_row(two_programs, "--exclude", "program=[bs]*")["process"] == "=large"
    assert "machine" not in usage(two_programs)


def test_it_is_no_profile_of_dump_but_ends_its_timeline(two_programs):
    assert [each["name"] for each in dump(two_programs)["profiles"]] == ["cpu"]
    one_message(aggprof("dump", two_programs, "-e", "usage"), "aggprof usage")
    assert "usage on" not in aggprof("dump", two_programs).stdout
    assert re.search(r"(?s)\Acpu on.*\nusage on.*largest.* 3\d\.\d MiB .* =large",
                     aggprof("dump", two_programs, "--by", "time").stdout)


def test_history_without_it_is_not_shown_as_zero(two_programs, out):
    forge.write(out, forge.window(forge.at("2026-03-01 09:00"), forge.row(5)))
    one_message(aggprof("usage", out), "no window here has usage", "-e usage")
    mixed = aggprof("usage", out, two_programs)
    assert "60.0 s of these windows were captured without -e usage" in mixed.stderr
    assert usage(out, two_programs)["covered"] == usage(two_programs)["covered"]


@pytest.mark.parametrize("arguments, phrase", [
    (["usage", "--by", "function"], "whole processes"),
    (["usage", "--exclude", "state=disk"], "whole processes"),
    (["usage", "--sort", "rs"], "did you mean rss?"),
    (["usage", "-f", "folded"], "text, json or csv"),
    (["usage", "--grep", "x"], "no option --grep"),
    (["record", "-e", "usage/period=5/"], "takes no rate"),
    (["record", "-e", "memory/freq=5/"], "by the byte"),
    (["record", "-e", "memory:u"], "no modifier"),
])
def test_what_makes_no_sense_is_refused(arguments, phrase):
    one_message(aggprof(*arguments, status=2), phrase)


def test_a_config_file_can_serve_both_dump_and_usage(two_programs, tmp_path):
    for lines in "sort = max\nby = function\nformat = folded", "sort = rss":
        (tmp_path / "conf").write_text(lines)
        assert "=large" in aggprof("usage", two_programs, "--config", tmp_path / "conf").stdout
    assert "busy" in aggprof("dump", two_programs, "--config", tmp_path / "conf").stdout


def test_a_filter_keeps_only_its_processes(out, tmp_path):
    record(out, "-e", "usage", "--filter", "comm == spend", "--", "sh", "-c",
           f"{workload('spend')} /dev/null 1; /bin/true")
    assert only_row(out)["process"] == "spend"
    assert "has no ip" in aggprof("record", "-e", "usage", "--filter", "ip > 5", status=2).stderr


def test_the_metrics_file_has_the_main_figures(held, pin, store, on_disk, tmp_path):
    process = held(workload("spend"), on_disk, 8)
    aggprof("start", "--pin", pin, "-e", "usage", "-p", process.pid)
    step(process)
    aggprof("stop", "--pin", pin, "--dir", store, "--metrics", tmp_path / "prom")
    values = dict(re.findall(r"(?m)^aggprof_(.*) (\S+)$", (tmp_path / "prom").read_text()))
    row, labels = only_row(store), '{process="spend",program="spend"}'
    assert int(values["process_resident_bytes" + labels]) == row["rss"]
    assert int(values["process_written_bytes" + labels]) == row["write_bytes"] > 0
    assert values["last_window_oom_kills"] == "0"
    assert run("promtool", "check", "metrics", input=(tmp_path / "prom").read_text()).stderr == ""
