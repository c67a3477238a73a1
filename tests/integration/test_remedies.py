"""Each piece of advice that dump gives does what it says."""
import re
import shutil

from harness import (RATE, ROOT, aggprof, compile_c, hottest, profile, record, summaries,
                     whole_share, workload)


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
