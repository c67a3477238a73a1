"""Rolling windows, and the store that they go to."""
import signal
import stat
import time
from datetime import datetime

import pytest

import forge
from harness import (RATE, aggprof, assert_matches_clock, cut, dump, finish, in_private_mounts,
                     one_message, profile, release, summaries, wait_for, workload)


@pytest.fixture
def daemon(spawn, capturing, store):
    """Starts a daemon that profiles a process which does nothing."""
    idle = spawn("sleep", 600)
    return lambda *options: capturing("daemon", "-p", idle.pid, "--dir", store, *options)


def test_windows_adjoin_on_the_clocks_multiples_even_when_empty(daemon, store):
    process = daemon("--window", "500ms")
    wait_for(lambda: len(summaries(store)) >= 6, "six windows")
    finish(process, signal.SIGTERM)
    windows = [dump(path) for path in summaries(store)]
    assert [w["end"] for w in windows[:-1]] == [w["start"] for w in windows[1:]]
    ends = [datetime.fromisoformat(w["end"][:-1]).microsecond % 500_000 for w in windows[:-1]]
    assert min(ends) < 50_000
    assert {w["profiles"][0]["count"] for w in windows[1:]} == {0}


@pytest.mark.parametrize("last", [signal.SIGINT, signal.SIGTERM])
def test_sigusr1_cuts_now_and_ending_writes_the_last_window(daemon, store, last):
    process = daemon("--window", "1d")
    cut(process, store)
    finish(process, last)
    assert dump(store)["windows"] == 2
    assert stat.S_IMODE(store.stat().st_mode) == 0o750
    assert {stat.S_IMODE(path.stat().st_mode) for path in store.iterdir()} == {0o640}


def test_a_second_writer_is_turned_away(daemon, store):
    first = daemon()
    one_message(aggprof("daemon", "-p", first.pid, "--dir", store, status=1), "another aggprof")


def test_old_summaries_expire_and_nothing_else_does(daemon, store):
    now = int(time.time())
    old, recent = (forge.write_to_store(store, forge.window(now - age)) for age in (7300, 3000))
    kept = forge.write(store / "keep.aggprof", forge.window(now - 10**6))
    lookalike = store / "20200101T000000Z_20200101T000100Z_0000000000000000.aggprof"
    lookalike.write_text("someone else's")
    finish(daemon("--max-age", "2h"), signal.SIGTERM)
    assert not old.exists() and recent.exists() and kept.exists() and lookalike.exists()


def test_the_store_stays_within_its_size_by_dropping_the_oldest(daemon, store):
    process = daemon("--window", "1d", "--max-size", "4k")
    written = set()
    for _ in range(12):
        cut(process, store)
        written |= set(summaries(store))
        sizes = [path.stat().st_size for path in summaries(store)]
        assert sum(sizes) <= 4096
    assert sum(sizes) > 4096 - 2 * max(sizes)
    assert summaries(store) == sorted(written)[-len(sizes):]


def test_while_the_disk_is_full_the_window_grows_and_nothing_is_lost(held, capturing, store):
    split = held(workload("split"), 1)
    store.mkdir()
    prefix = in_private_mounts(f"mount -t tmpfs -o size=1M small {store}; "
                               f"head -c 1M /dev/zero >{store}/filler")
    process = capturing("daemon", "-p", split.pid, "-F", RATE, "--window", "100ms", "--dir", store,
                        prefix=prefix)
    seen = store.joinpath(f"/proc/{process.pid}/root{store}")
    assert "No space left" in process.stderr.readline()
    measured = release(split)
    (seen / "filler").unlink()
    assert "works again" in process.stderr.readline()
    assert_matches_clock(profile(seen), measured["cpu"])
