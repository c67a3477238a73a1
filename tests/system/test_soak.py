"""A daemon through 10,000 windows, beside 50,000 short processes from 5,000 distinct binaries."""
import os
import signal
from pathlib import Path

from harness import (ROOT, compile_c, finish, held_objects, hottest, process_status, summaries,
                     wait_for)

STAGES, BINARIES, RUNS, WINDOWS = 10, 5000, 10, 10000
# For each line: that many new copies of a static program, each run and then removed.
CHURN = f"""while read -r count seconds; do
    for i in $(seq $count); do
        n=$((n + 1)); cp static copy$n
        for run in $(seq {RUNS}); do ./copy$n $seconds >/dev/null; done
        rm copy$n
    done; echo; done"""


def usage(pid, cache):
    files = [process_status(path.read_text()) for path in Path(f"/proc/{pid}/fdinfo").iterdir()]
    return dict(
        resident=int(process_status(Path(f"/proc/{pid}/status").read_text())["RssAnon"].split()[0]),
        maps=sum(int(each["memlock"]) for each in files if "map_id" in each) >> 10,
        other_descriptors=len(files) - len(held_objects(pid)),
        cache=sum(path.stat().st_size for path in cache.iterdir()) >> 10)


def test_memory_descriptors_and_cache_level_off_and_later_files_get_names(spawn, capturing, store,
                                                                          tmp_path):
    def churn(count, seconds):
        shell.stdin.write(f"{count} {seconds}\n")
        shell.stdin.flush()
        shell.stdout.readline()

    def quiet_usage():
        try:
            return usage(daemon.pid, tmp_path / "cache")
        except FileNotFoundError:  # in the middle of a cut
            return None

    def windows():
        """A file's name ends in its window's number."""
        return int(summaries(store)[-1].stem.rpartition("_")[2][-8:], 16)

    compile_c(tmp_path / "static", "-static", ROOT / "tests/workloads/split.c")
    shell = spawn("sh", "-c", CHURN, cwd=tmp_path)
    daemon = capturing("daemon", "-p", shell.pid, "-F", 999, "--window", "20ms", "--dir", store,
                       "--max-size", "1M", "--cache", tmp_path / "cache")
    readings = []
    for stage in range(1, STAGES + 1):
        churn(BINARIES // STAGES, 0.002)
        wait_for(lambda: windows() >= stage * WINDOWS // STAGES, "more windows")
        readings.append(wait_for(quiet_usage, "a pause"))
        print(windows(), "windows, in KiB:", readings[-1], flush=True)
    churn(1, 0.1)
    finish(daemon, signal.SIGTERM)

    middle, last = readings[STAGES // 3:-3], readings[-3:]
    assert min(each["resident"] for each in last) <= 1.1 * max(each["resident"] for each in middle)
    assert max(each["other_descriptors"] for each in readings) < 30
    assert max(each["cache"] for each in readings) <= 256 << 10
    assert max(each["maps"] for each in readings) <= (64 + 2 * os.cpu_count()) << 10
    assert hottest(store, "--process", f"copy{BINARIES + 1}") == "sixty"
