"""It needs only the listed capabilities, and trusts nothing that another user could plant."""
import os

import pytest

import forge
from harness import (NOBODY, RATE, aggprof, hottest, one_message, release, run, summaries, sysctl,
                     totals, workload)

LISTED = "+bpf,+perfmon,+syslog,+sys_ptrace,+dac_read_search,+checkpoint_restore"


def test_an_ordinary_user_with_the_listed_capabilities_can_do_it_all(public, pin, held):
    listed = LISTED + (",+sys_admin" if int(sysctl("perf_event_paranoid").read_text()) > 2 else "")
    user = [*NOBODY, f"--inh-caps={listed}", f"--ambient-caps={listed}", public / "aggprof"]
    places = ["--pin", pin, "--dir", public / "store", "--cache", public / "cache"]
    split = held(workload("split"), 0.3)
    assert run(*user, "collect", "--start", *places, "-F", RATE, "-p", split.pid).stderr == ""
    release(split)
    assert run(*user, "collect", *places).stderr == run(*user, "stop", *places).stderr == ""
    assert hottest(public / "store") == "sixty" and not pin.exists()
    assert "[unknown]" not in totals(public / "store", "function", "--context", "kernel")
    assert {path.stat().st_uid for path in summaries(public / "store")} == {65534}


@pytest.mark.parametrize("option, below", [("--dir", ""), ("--dir", "below"), ("--cache", ""),
                                           ("--metrics", "aggprof.prom"), ("--pin", "")])
def test_another_users_link_is_not_followed(public, pin, store, tmp_path, option, below):
    (tmp_path / "target").mkdir()
    link = (pin.parent if option == "--pin" else public) / "planted"
    run(*NOBODY, "ln", "-s", pin if option == "--pin" else tmp_path / "target", link)
    result = aggprof("collect", "--start", "-p", os.getpid(), "--dir", store, "--pin", pin,
                     option, link / below, status=1)
    one_message(result, "another user's link")
    assert not os.listdir(tmp_path / "target")


def test_a_link_planted_as_the_metrics_file_is_replaced_and_not_written_through(public, pin, store):
    victim = public / "victim"
    victim.write_text("precious")
    run(*NOBODY, "ln", "-s", victim, public / "aggprof.prom")
    for _ in range(2):
        aggprof("collect", "--start", "-p", os.getpid(), "--dir", store, "--pin", pin,
                "--metrics", public / "aggprof.prom")
    assert victim.read_text() == "precious" and "# HELP" in (public / "aggprof.prom").read_text()


def test_another_users_pin_is_refused(pin):
    run(*NOBODY, "mkdir", pin)
    one_message(aggprof("start", "-p", os.getpid(), "--pin", pin, status=1), "user 65534")


@pytest.mark.slow
def test_another_users_index_is_not_believed(public, out):
    line = ["record", "-o", out, "-F", RATE, "--cache", public, workload("split"), 0.3]
    aggprof(*line)
    forge.rename_in_cache(public, "sixty", "false")
    aggprof(*line)
    assert hottest(out) == "false"
    run("chown", "65534", *public.glob("*.index"))
    aggprof(*line)
    assert hottest(out) == "sixty"
