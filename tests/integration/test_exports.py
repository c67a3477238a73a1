"""What other programs make of aggprof's output."""
import csv
import io
import re
from collections import Counter

import pytest

import forge
from forge import PERIOD, at, row, window
from harness import BUILD, aggprof, dump, functions, profile, record, run, totals, workload

START = at("2026-03-01T10:00")
HOSTILE = ['=cmd|"/c calc"!A1', "a;b", "two\nlines", '"quoted", and', "\x1b[31mred", " +1", "@x",
           "</script><img src=x onerror=alert(1)>", "-2+3", "\tTAB"]


def pprof(*arguments):
    return run("go", "tool", "pprof", *arguments, env={"GOCACHE": str(BUILD / "go")}).stdout


def pprof_functions(path, index):
    table = pprof("-top", "-nodefraction=0", "-unit=ns", f"-sample_index={index}", path)
    return {name: int(flat) for flat, name in
            re.findall(r"^ *([1-9]\d*)(?:ns)? +\S+% +\S+% +\S+ +\S+% +(.*)$", table, re.MULTILINE)}


def test_pprof_reads_a_real_recording_with_the_same_totals_and_labels(out, tmp_path):
    record(out, "-e", "cpu,offcpu", "--", "sh", "-c", '"$0" 0.3; sleep 0.1', workload("split"))
    exported = tmp_path / "cpu.pb.gz"
    aggprof("dump", out, "-o", exported)
    assert pprof_functions(exported, "cpu") == +totals(out, "function")
    assert pprof_functions(exported, "samples") == +totals(out, "function", field="count")
    raw = pprof("-raw", exported)
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", workload("split")).stdout)[1]
    assert f"{workload('split')} {build_id} [FN]" in raw and "PeriodType: cpu nanoseconds" in raw
    labelled = Counter()
    for count, process in re.findall(r"^ +(\d+) +\d+: .*\n.*process:\[(\S*)\]", raw, re.MULTILINE):
        labelled[process] += int(count)
    assert labelled == totals(out, "process", field="count")
    assert "thread:[split]" in raw and "cgroup:[/" in raw
    aggprof("dump", out, "-e", "offcpu", "-o", exported)
    assert sum(pprof_functions(exported, "offcpu").values()) == profile(out, name="offcpu")["total"]


def test_an_empty_result_is_valid_in_every_format(tmp_path):
    path = forge.write(tmp_path / "a.aggprof", window(START, row(1)))
    for ending in "pprof", "csv", "html", "folded", "json":
        aggprof("dump", path, "--until", "2020-01-01", "-o", tmp_path / f"empty.{ending}")
    assert "Samples:" in pprof("-raw", tmp_path / "empty.pprof")
    assert (tmp_path / "empty.csv").read_bytes().count(b"\r\n") == 1


def test_csv_has_the_rows_of_json(tmp_path):
    run(BUILD / "history", tmp_path, "2026-03-01 10:00", "2m")
    table = csv.DictReader(io.StringIO(aggprof("dump", tmp_path, "-f", "csv").stdout))
    expected = [(each["name"], str(one["total"]), str(one.get("max", "")), one.get("lock", ""),
                 ";".join(reversed(functions(one))))
                for each in dump(tmp_path)["profiles"] for one in each["rows"]]
    assert sorted((one["profile"], one["total"], one["max"], one["lock"],
                   one["stack"].replace("_[k]", "")) for one in table) == sorted(expected)


@pytest.fixture
def hostile(tmp_path):
    return forge.write(tmp_path / "a.aggprof", window(START, *(
        row(1 + i, [name, "main"], process=name, cgroup=name) for i, name in enumerate(HOSTILE))))


def test_hostile_names_stay_text_in_csv(hostile):
    text = aggprof("dump", hostile, "-f", "csv", "--by", "function,process,stack").stdout
    table = list(csv.reader(io.StringIO(text), strict=True))
    assert len({len(line) for line in table}) == 1 and "\x1b" not in text
    assert not [cell for line in table for cell in line if re.match(r"\s*[-=+@]|\t", cell)]
    assert sorted(int(line[2]) for line in table[1:] if line[2] != "0") == [*range(1, 11)]
    assert '"quoted", and' in {line[-3] for line in table}


def test_hostile_names_keep_their_weights_in_pprof(hostile, tmp_path):
    aggprof("dump", hostile, "-o", tmp_path / "a.pprof")
    samples = re.findall(r"^ +(\d+) +(\d+): (\d+ \d+) $", pprof("-raw", tmp_path / "a.pprof"),
                         re.MULTILINE)
    assert sorted((int(count), int(total)) for count, total, _ in samples) == [
        (i, i * PERIOD) for i in range(1, 11)]
