"""Code that is generated while a program runs."""
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from harness import (NOBODY, ROOT, aggprof, cut, finish, functions, hottest, in_private_mounts,
                     let_run, profile, record, run, whole_share, workload)

SOURCES = ROOT / "tests/sources"

pytestmark = pytest.mark.slow


@pytest.fixture
def scratch(tmp_path):
    """Maps have to be in /tmp. This gives the test's own processes another directory there."""
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp").chmod(0o1777)
    return tmp_path / "tmp"


def contained(scratch, program, *arguments):
    """A command with its own PIDs and /tmp. The program is opened first, as it may be in /tmp."""
    return in_private_mounts(f"exec 3<{program}; mount --bind {scratch} /tmp", "unshare", "--pid",
                             "--fork", "/proc/self/fd/3", *arguments)


def test_a_contained_node_that_ends_before_the_cut_shows_its_hot_function(out, scratch):
    script = """function settle(sum) {
                  for (let i = 0; i < 1e5; i++) sum = sum * 31 ^ i;
                  return sum;
                }
                let sum = 1;
                for (const end = Date.now() + 2500; Date.now() < end;) sum = settle(sum);"""
    record(out, "-e", "cpu", "--", "node", "-e", "0")  # indexes it, however long that takes
    record(out, "-e", "cpu", "--", "env", "-C", scratch,
           *contained(scratch, shutil.which("node"), "--perf-basic-prof", "--no-turbo-inlining",
                      "-e", script))
    assert hottest(out) == "settle" and whole_share(out, "--grep", "settle") > 0


def test_a_jvm_that_writes_a_map_has_each_method_once(out, tmp_path):
    run("javac", "-d", tmp_path, SOURCES / "Hot.java")
    # The first run ends only once the JVM has been indexed, however long that takes.
    record(out, "-e", "cpu", "--", "java", "-XX:-UsePerfData", "-cp", tmp_path, "Hot", 0)
    record(out, "-e", "cpu", "--", "java", "-XX:+UnlockDiagnosticVMOptions", "-XX:-Inline",
           "-XX:+DumpPerfMapAtExit", "-XX:+PreserveFramePointer", "-XX:-UsePerfData", "-cp",
           tmp_path, "Hot")
    row = profile(out)["rows"][0]
    os.unlink(f"/tmp/perf-{row['pid']}.map")
    assert [name for name in functions(row) if "Hot" in name] == ["Hot.settle", "Hot.main"]
    assert "JavaMain" in functions(row) and not row["truncated"]


@pytest.fixture
def recent_python():
    found = [*Path("/usr/bin").glob("python3.1[2-9]"),
             *Path.home().glob(".pyenv/versions/3.1[2-9].*/bin/python3")]
    return min(found) if found else pytest.skip("there is no Python 3.12 or later")


def test_a_python_that_writes_a_map_has_each_function_once(out, recent_python):
    script = ("import time\n"
              "def settle(): return sum(range(10000))\n"
              "def audit():\n"
              "    while time.process_time() < 2: settle()\n"
              "audit()")
    record(out, "-e", "cpu", "--", recent_python, "-X", "perf", "-c", script)
    row = profile(out, "--grep", "settle")["rows"][0]
    os.unlink(f"/tmp/perf-{row['pid']}.map")
    assert [name for name in functions(row) if name.startswith("py::") or name in (
        "settle", "audit", "<module>")] == ["settle", "audit", "<module>"]
    assert not row["truncated"]


@pytest.mark.kernels(only="system")
def test_generated_frames_are_named_and_walked_with_or_without_a_frame_pointer(out, scratch):
    record(out, "-e", "cpu", "--", "env", "MAP=1", *contained(scratch, workload("jit"), 1.5))
    rows = profile(out, "--grep", "generated loop")["rows"]
    assert hottest(out, "--context", "user") == "generated loop"  # not the mounting before it
    assert ["generated loop", "trampoline", "interpret", "main"] in [
        functions(row)[:4] for row in rows if not row["truncated"]]


@pytest.fixture
def runtime(public, spawn, capturing, store):
    """Gives a function that has a held process run, after `prepare(map, address)`."""
    process = spawn(*NOBODY, shutil.copy(workload("jit"), public), 0.3, env={"WAIT": "1"})
    assert process.stdout.readline() == "ready\n"
    path = Path(f"/tmp/perf-{process.pid}.map")
    address = int(re.search(r"^(\w+)-\w+ rwxp", Path(f"/proc/{process.pid}/maps").read_text(),
                            re.MULTILINE)[1], 16)
    daemon = capturing("daemon", "-e", "cpu", "-F", 499, "-p", process.pid, "--dir", store,
                       "--window", "1d")

    def run_with(prepare):
        prepare(path, address)
        process.stdin.write("\n")
        finish(process)
        finish(daemon, signal.SIGTERM)
        return hottest(store)
    yield run_with
    path.unlink(missing_ok=True)


def test_the_latest_whole_entry_counts_however_the_map_is_written(runtime):
    assert runtime(lambda path, at: path.write_bytes(
        b"%x 20 replaced\nnot an entry\n\0\xff\n0x%X  0x10  new \xff name \r\n%x 10 unfinish"
        % (at - 4, at, at))) == "new \ufffd name"


@pytest.mark.parametrize("fault", ["another user's", "a link", "older than the process", "a pipe"])
def test_a_map_that_is_not_the_processs_own_gives_no_names(runtime, public, store, fault):
    def plant(path, address):
        if fault == "a pipe":
            return os.mkfifo(path)
        real = public / "real" if fault == "a link" else path
        real.write_text(f"{address:x} 10 planted\n")
        if fault == "a link":
            path.symlink_to(real)
        elif fault == "another user's":
            os.chown(path, 1234, 1234)
        else:
            os.utime(path, (1e9, 1e9))
    assert runtime(plant) == "[unknown]"
    assert "have the JIT write a perf map" in aggprof("dump", store).stdout


def test_a_map_that_appears_later_is_used_from_the_next_window_on(spawn, capturing, store):
    process = spawn(workload("jit"), 1000)
    daemon = capturing("daemon", "-e", "cpu", "-F", 499, "-p", process.pid, "--dir", store,
                       "--window", "1d")
    path = Path(f"/tmp/perf-{process.pid}.map")

    def window():
        let_run(process, 0.2)
        return cut(daemon, store)
    assert hottest(window()) == "[unknown]"
    try:
        path.write_text("".join(f"{start} 10 late\n" for start in re.findall(
            r"^(\w+)-\w+ rwxp", Path(f"/proc/{process.pid}/maps").read_text(), re.MULTILINE)))
        window()  # addresses are kept only once the map has been seen
        assert hottest(window()) == "late"
    finally:
        path.unlink()
