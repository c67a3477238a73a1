"""The config file, as people really save it."""
import json
import os
import re

import pytest

import forge
from harness import ROOT, aggprof, dump, one_message, summaries

CLEAN = """dir = {store}
max-age = 7d
freq = 250
per-thread = yes
[event cpu]
[event offcpu]
filter = weight > 1ms
"""
SPELLINGS = {
    "clean": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom, and no last line break": lambda text: text.rstrip().encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "spacing": lambda text: re.sub(r"(?m)^(\S+) = (.*)", r"\n\t \1\t=\2  ", text)
    .replace("[event ", "[ event  ").encode(),
    "case": lambda text: re.sub(r"(?m)^\[?[a-z-]+|yes$", lambda key: key[0].upper(), text).encode(),
    "comments and quotes": lambda text: re.sub(r"(?m)^(\S+) = (.*)", r'; why\n\1 = "\2" # so',
                                               text).encode(),
}


@pytest.fixture
def config(tmp_path):
    def write(content):
        path = tmp_path / "aggprof.conf"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path
    return write


@pytest.mark.slow
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_means_the_same(config, pin, store, spelling):
    path = config(SPELLINGS[spelling](CLEAN.format(store=store)))
    old = forge.write_to_store(store, forge.window(forge.at("2020-01-01")))
    own = dict(env={"AGGPROF_DIR": ""})
    aggprof("start", "--config", path, "--pin", pin, "-p", os.getpid())
    # The same options by flag, so this does nothing.
    aggprof("start", "--pin", pin, "-p", os.getpid(), "-F", 250, "--per-thread", "-e", "cpu",
            "-e", "offcpu", "--filter", "weight > 1ms")
    aggprof("stop", "--config", path, "--pin", pin, **own)
    assert not old.exists() and len(summaries(store)) == 1
    profiles = dump("--config", path, **own)["profiles"]
    assert [(each["name"], each["filter"]) for each in profiles] == [
        ("cpu", None), ("offcpu", "weight > 1ms")]


@pytest.mark.parametrize("content, phrases", [
    ("\n# a\nmax-sise = 1G\n", ["line 3", "'max-sise'", "did you mean max-size?"]),
    ("max-size = lots", ["line 1", "max-size", "not a size"]),
    ("[events]\n", ["line 1", "[event NAME]"]),
    ("[event cpu]\r\nfreq = 9\r\n", ["line 2", "move freq"]),
    ("[event cpu\n", ["line 1", "]"]),
    ("per-thread = maybe", ["line 1", "yes"]),
    (b"\x7fELF\0\0", ["not text"]),
    ("#" * (2 << 20), ["over 1 MiB"]),
], ids=range(8))
def test_a_mistake_is_named_with_its_line(config, content, phrases):
    path = config(content)
    one_message(aggprof("daemon", "-p", os.getpid(), "--config", path, status=2), str(path),
                *phrases)


def test_a_flag_beats_the_environment_which_beats_the_file(config):
    def store_of(*flags, inherited):
        result = aggprof("status", "-f", "json", "--pin", "/nonexistent", *flags, env={
            "AGGPROF_CONFIG": str(config("dir = /by/file")), "AGGPROF_DIR": inherited})
        return json.loads(result.stdout)["store"]["path"]
    assert store_of(inherited="") == "/by/file"
    assert store_of(inherited="/by/environment") == "/by/environment"
    assert store_of("--dir", "/by/flag", inherited="/by/environment") == "/by/flag"


def test_record_reads_it_only_if_it_is_named(config, out):
    path = config("event = faults")
    aggprof("record", "-o", out, "true", env={"AGGPROF_CONFIG": str(path)})
    assert [each["name"] for each in dump(out)["profiles"]] == ["cpu", "lock"]
    aggprof("record", "-o", out, "--config", path, "true")
    assert [each["name"] for each in dump(out)["profiles"]] == ["faults"]


def test_every_line_of_the_packaged_file_works_once_it_is_uncommented(config):
    text = (ROOT / "tools/packaging/aggprof.conf").read_text()
    path = config(re.sub(r"(?m)^#(?=[a-z\[])", "", text))
    result = aggprof("status", "--config", path, "--pin", "/nonexistent", env={"AGGPROF_DIR": ""})
    assert "/var/lib/aggprof" in result.stdout


@pytest.mark.parametrize("line", [
    "state = /srv/push", "state = sleep", "format = csv", "format = pprof", "step = 5m",
    "by = time", "sort = max", "output = profile.aggprof", "pid = 1", "event = offcpu"])
def test_a_key_applies_only_where_it_means_that(config, store, line):
    forge.write_to_store(store, forge.window(forge.at("2026-03-01"), forge.row(1, pid=2)))
    for command in "dump", "diff", "status":
        result = aggprof(command, "--dir", store, "--config", config(line))
        applies = line == "state = sleep" or "format" in line and command != "status"
        assert applies or "cpu" in result.stdout or "no data" in result.stderr


def test_a_format_in_the_file_is_for_the_commands_that_have_it(config, store):
    forge.write_to_store(store, forge.window(forge.at("2026-03-01"), forge.row(1)))
    places = ["--dir", store, "--config"]
    assert aggprof("dump", *places, config("format = csv")).stdout.startswith("profile,")
    assert aggprof("status", *places, config("format = csv")).stdout.startswith("capture")
    assert aggprof("status", *places, config("format = json")).stdout.startswith("{")
    assert aggprof("dump", *places, config("format = xml"), status=2)
