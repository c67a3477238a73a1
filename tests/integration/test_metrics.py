"""--metrics says what the window that was just written holds."""
import os
import re
import shutil
from datetime import datetime

import pytest

from harness import (RATE, aggprof, dump, missed_time, profile, release, run, summaries, totals,
                     workload)

HOSTILE = b'a"b\\c\n\x1b\xff'


@pytest.fixture
def metrics(pin, store, held, tmp_path):
    """After a window in which twelve programs ran, the first of them longest."""
    names = [os.fsdecode(HOSTILE), *(f"worker{i}" for i in range(11))]
    workers = [held(shutil.copy(workload("split"), tmp_path / name), 0.03 if i else 0.3)
               for i, name in enumerate(names)]
    aggprof("start", "--pin", pin, "-F", RATE, "-p", ",".join(str(each.pid) for each in workers))
    for worker in workers:
        release(worker)
    aggprof("stop", "--pin", pin, "--dir", store, "--metrics", tmp_path / "aggprof.prom")
    return tmp_path / "aggprof.prom"


def test_metrics_agree_with_dump_and_name_a_bounded_number_of_processes(metrics, store):
    values = {name: float(value) for name, value in
              re.findall(r"(?m)^aggprof_(.*) (\S+)$", metrics.read_text())}
    cpu = profile(store)
    end = datetime.fromisoformat(dump(store)["end"].replace("Z", "+00:00")).timestamp()
    assert values["last_window_end_timestamp_seconds"] == pytest.approx(end, abs=0.002)
    assert values['last_window_events{profile="cpu"}'] == cpu["count"]
    assert values["store_bytes"] == summaries(store)[0].stat().st_size
    for cause, count in cpu["lost"].items():
        assert values[f'last_window_lost_events{{profile="cpu",cause="{cause}"}}'] == count
    busy = [value for name, value in values.items() if name.startswith("process_cpus_busy")]
    assert len(busy) == 11 and sum(busy) == pytest.approx(cpu["total"] / cpu["covered"])
    assert busy[0] == pytest.approx(max(totals(store, "process").values()) / cpu["covered"])
    assert values['last_window_own_cpu_seconds{part="loop"}'] > 0


def test_promtool_finds_no_fault_whatever_a_process_is_called(metrics):
    with metrics.open() as text:
        assert run("promtool", "check", "metrics", stdin=text).stderr == ""
    assert "\x1b" not in metrics.read_text()


@pytest.mark.slow
def test_a_window_that_is_written_in_parts_is_whole_in_the_store_and_the_metrics(pin, store, held,
                                                                                 tmp_path):
    process = held(workload("distinct"), 1.5)
    aggprof("start", "--pin", pin, "-e", "cpu", "-F", 5000, "--max-memory", "256M", "-p",
            process.pid)
    measured = release(process)
    aggprof("stop", "--pin", pin, "--dir", store, "--metrics", tmp_path / "metrics")
    assert summaries(store)[0].read_bytes().count(b"AGGPROF\0") > 1
    cpu = profile(store, "--by", "process")
    assert dump(store, "--by", "process")["windows"] == 1
    assert 0.8 * measured["cpu"] < (cpu["total"] + missed_time(cpu)) / 1e9 < 1.2 * measured["cpu"]
    assert f'last_window_events{{profile="cpu"}} {cpu["count"]}\n' in (
        tmp_path / "metrics").read_text()
