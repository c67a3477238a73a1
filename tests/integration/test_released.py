"""Scripts and stores of every release keep working. Each release has a folder in tests/data."""
import gzip
import json
import shutil

import pytest

import promises
from harness import ROOT, aggprof, dump, summaries

VALUES = dict(FILE="/dev/null", DIR="/tmp", PATH="/", DURATION="90s", SIZE="100M", TIME="2h",
              HZ="99", N="100", LIST="1", GLOB="a*", REGEX="^a", KEYS="pid", ORDER="max",
              FIELD="rss", HOW="share", PERCENT="5%", EXPR="cpu == 0", URL="http://localhost",
              NAME="a", SHARE="0.1%")
# Where the name of the value does not say enough.
VALUES_OF = {"-e": "cpu", "--event": "cpu", "-f": "json", "--format": "json", "--state": "disk",
             "--context": "user", "--exclude": "pid=1", "--idle": "true", "--retention": "7d"}


@pytest.fixture(params=sorted((ROOT / "tests/data").glob("release-*")), ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def interface(release):
    return json.loads((release / "interface.json").read_text())


def within(printed, expected):
    """What is printed, without the fields that were added since."""
    if isinstance(expected, dict) and isinstance(printed, dict):
        return {name: within(printed[name], expected[name]) for name in expected if name in printed}
    if isinstance(expected, list) and isinstance(printed, list):
        return [*map(within, printed, expected), *printed[len(expected):]]
    return printed


def use_of(option, value):
    return [option, VALUES_OF.get(option) or VALUES[value]] if value else [option]


def assert_accepted(command, options):
    """Help is printed only after the rest has been parsed."""
    for option, value in options.items():
        aggprof(command, *use_of(option, value), "--help")


def test_every_released_option_is_accepted(interface):
    for command, options in interface["options"].items():
        assert_accepted(command, options)
    aggprof("dump", "--no-such-option", "--help", status=2)


def test_every_option_in_todays_help_is_accepted():
    for command in promises.commands():
        assert_accepted(command, promises.options(command))


def test_every_released_config_key_is_accepted(interface, release, tmp_path):
    uses = {" = ".join(use_of(option, value))[2:] for options in interface["options"].values()
            for option, value in options.items()
            if option[1] == "-" and option not in ("--config", "--help")}
    for line in *uses, "no-such-key":
        (tmp_path / "conf").write_text(line)
        aggprof("status", "--config", tmp_path / "conf", "--dir", release / "store", "--pin",
                tmp_path / "none", status=0 if line in uses else 2)


def test_a_released_store_gives_the_same_answers_also_after_compaction(release, store):
    expected = json.loads(gzip.decompress((release / "answers.json.gz").read_bytes()))
    shutil.copytree(release / "store", store)
    for files in 3, 1:
        assert len(summaries(store)) == files
        for query, answer in promises.answers(release, store, expected).items():
            assert within(answer, expected[query]) == expected[query], query
            if query.endswith("csv"):
                assert list(answer[0])[:len(expected[query][0])] == list(expected[query][0])
        aggprof("compact", "--all", "--dir", store)


@pytest.mark.parametrize("path", sorted((ROOT / "tests/data").glob("format-*.aggprof")),
                         ids=lambda path: path.stem)
def test_a_file_of_each_format_version_opens_whole(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    assert within(dump(path), expected) == expected


@pytest.mark.slow
def test_released_fields_of_status_and_check_and_released_metrics_are_there(interface, store, pin):
    found = promises.live_interface(store, pin, 1)
    for command in "status", "check":
        assert set(interface[command]) <= set(found[command])
    for name, labels in interface["metrics"].items():
        # A loss that did not happen has no series, and so no labels.
        assert found["metrics"][name] == labels or None in (found["metrics"][name], labels)


def test_released_fields_of_a_finding_are_there(interface, store):
    if "explain" not in interface:
        pytest.skip("that release had no explain")
    assert set(interface["explain"]) <= set(promises.finding_fields(store))


def test_released_exit_statuses_hold(release, tmp_path, out):
    hour, first, _ = summaries(release / "store")
    (tmp_path / "damaged.aggprof").write_bytes(first.read_bytes()[:-9])
    (tmp_path / "plain").touch()
    record = ["record", "-e", "cpu", "-o", out, "--"]
    for status, *command in [
            (0, "dump", first, "--since", "2001-01-01", "--until", "2001-01-02"),
            (1, "dump", tmp_path / "missing"), (2, "dump", "--by", "colour"), (2, "profile"),
            (3, "dump", first, tmp_path / "damaged.aggprof"),
            (4, "diff", first, hour, "--normalize", "none", "--fail-above", "5%"),
            (7, *record, "sh", "-c", "exit 7"), (128 + 15, *record, "sh", "-c", "kill $$"),
            (125, "record", "-o", tmp_path / "missing/out", "true"),
            (126, *record, tmp_path / "plain"), (127, *record, tmp_path / "missing")]:
        aggprof(*command, status=status)
