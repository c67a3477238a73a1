"""Each piece of advice that dump gives does what it says."""
import os
import re
import shutil
import signal

import pytest

from harness import (RATE, ROOT, aggprof, compile_c, finish, hottest, profile, record, run,
                     summaries, totals, wait_for, whole_share, workload)


def test_a_table_that_is_late_under_cron_is_there_after_the_next_collect(pin, store, spawn,
                                                                         tmp_path):
    shell = spawn("sh")
    aggprof("start", "--pin", pin, "-e", "cpu", "-F", RATE, "-p", shell.pid)
    program = shutil.copy(workload("split"), tmp_path / "new")
    for _ in range(2):
        shell.stdin.write(f"{program} 0.3\n")
        shell.stdin.flush()
        shell.stdout.readline()
        aggprof("collect", "--pin", pin, "--dir", store)
    first, second = summaries(store)
    advice = aggprof("dump", first).stdout
    assert "with the next collect" in advice and "build with unwind tables" not in advice
    assert whole_share(first, "--process", "new") < 0.1 < 0.9 < whole_share(second)


def test_stacks_past_the_frame_limit_blame_no_file_and_keep_their_self_time(out, tmp_path):
    (tmp_path / "deeper.c").write_text("""#include "work.h"
        NOINLINE double leaf(void) { return burn(0.3); }
        NOINLINE double down(int left) { return left ? down(left - 1) + 1 : leaf(); }
        int main(void) { return !down(5000); }""")
    program = compile_c(tmp_path / "deeper", "-I", ROOT / "tests/workloads", tmp_path / "deeper.c")
    record(out, "-e", "cpu", program)
    advice = aggprof("dump", out).stdout
    limit = int(re.search(r"deeper than the limit of (\d+) frames", advice)[1])
    assert len(profile(out)["rows"][0]["stack"]) == limit and hottest(out) == "leaf"
    assert "stacks stop in" not in advice


@pytest.mark.slow
def test_a_running_jvm_gets_names_from_the_command_that_is_advised(out, spawn, tmp_path):
    def recorded():
        record(out, "-e", "cpu", "-p", java.pid, "-d", "500ms")
        return aggprof("dump", out).stdout
    run("javac", "-d", tmp_path, ROOT / "tests/sources/Hot.java")
    java = spawn("java", "-XX:-Inline", "-cp", tmp_path, "Hot", 3600)
    advised = wait_for(lambda: re.search(r"run (jcmd PID [\w.]+)", recorded()), "the advice")[1]

    def is_named():
        run(*advised.replace("PID", str(java.pid)).split())
        recorded()
        os.unlink(f"/tmp/perf-{java.pid}.map")
        return "long Hot.settle(long)" in totals(out, "function")
    wait_for(is_named, "the JVM to be warm")
    finish(java, signal.SIGTERM, 128 + signal.SIGTERM)
