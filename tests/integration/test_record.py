"""How `record` treats its command and its output file."""
import os
import shlex
import signal
import stat

import pytest

from harness import (AGGPROF, NOBODY, aggprof, dump, finish, one_message, process_status, run,
                     totals, wait_until_capturing, workload)


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 7", 7), ("kill -SEGV $$", 139)])
def test_it_exits_as_its_command_does(out, script, status):
    aggprof("record", "-q", "-o", out, "sh", "-c", script, status=status, cwd=out.parent)
    assert dump(out)["windows"] == 1


def test_a_command_that_cannot_be_run_leaves_an_older_file_alone(out):
    out.write_text("older")
    one_message(aggprof("record", "-o", out, "--", "no-such-program", status=127), "PATH")
    one_message(aggprof("record", "-o", out, "--", out, status=126), "Permission denied")
    assert out.read_text() == "older" and list(out.parent.iterdir()) == [out]


def test_its_own_failure_is_125_and_the_command_never_runs(tmp_path):
    aggprof("record", "-o", "/proc/out", "--", "touch", tmp_path / "ran", status=125)
    assert not (tmp_path / "ran").exists()


def test_the_command_inherits_just_what_it_would_without_aggprof(out):
    script = "cat; echo complaint >&2; ls /proc/$$/fd; ulimit -n; grep -E '^(Sig[BI]|Cap|NoNew)' " \
             "/proc/self/status"
    alone = run("sh", "-c", script, input="typed\n")
    profiled = aggprof("record", "-q", "-o", out, "--", "sh", "-c", script, input="typed\n")
    assert (profiled.stdout, profiled.stderr) == (alone.stdout, alone.stderr)


def test_capabilities_on_the_program_file_do_not_reach_the_command(public):
    run("setcap", "cap_bpf,cap_perfmon,cap_syslog,cap_sys_admin=ep", public / "aggprof")
    if "nosuid" in run("findmnt", "-n", "-o", "OPTIONS", "-T", public).stdout:
        pytest.skip("file capabilities are ignored in the temporary directory")
    result = run(*NOBODY, public / "aggprof", "record", "-q", "-F999", "-o", public / "out",
                 "--cache", public / "cache", "sh", "-c",
                 "cat /proc/self/status; head -c 50M /dev/urandom >/dev/null")
    assert int(process_status(result.stdout)["CapPrm"], 16) == 0
    assert {"read", "vfs_read"} <= set(totals(public / "out", "function"))


def test_it_prints_the_top_rows_and_a_dump_command_that_works(tmp_path):
    result = aggprof("record", "-o", "it's here", workload("split"), 0.3, cwd=tmp_path)
    assert "sixty" in result.stderr and "CPUs busy" in result.stderr
    command = shlex.split(result.stderr.splitlines()[-1].partition(": ")[2])
    assert "sixty" in aggprof(*command[1:], cwd=tmp_path).stdout


def test_the_default_file_obeys_the_umask_and_belongs_to_the_user_who_ran_sudo(tmp_path):
    os.chown(tmp_path, 1234, 1234)
    aggprof("record", "-q", "true", cwd=tmp_path, umask=0o027,
            env={"SUDO_UID": "1234", "SUDO_GID": "4321"})
    status = (tmp_path / "profile.aggprof").stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (1234, 4321, 0o640)


def test_a_device_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    run("sh", "-c", 'cat pipe >copy & "$0" record -q -o pipe true && wait', AGGPROF, cwd=tmp_path)
    assert (tmp_path / "pipe").is_fifo() and dump(tmp_path / "copy")["windows"] == 1


def test_another_users_link_is_not_followed(out, tmp_path):
    (tmp_path / "precious").write_text("kept")
    out.symlink_to("precious")
    os.lchown(out, 1234, 1234)
    one_message(aggprof("record", "-o", out, "true", status=125), "another user's link")
    assert (tmp_path / "precious").read_text() == "kept"


def test_a_duration_ends_the_command_and_keeps_what_was_counted(out):
    aggprof("record", "-q", "-o", out, "-d", "0.5", workload("split"), 600, status=143)
    assert dump(out)["profiles"][0]["covered"] >= 0.5e9 and "sixty" in totals(out, "function")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_recording_and_is_passed_on(out, spawn, sent):
    recorder = spawn("env", "--default-signal", AGGPROF, "record", "-q", "-o", out, "sleep", 600)
    wait_until_capturing(recorder)
    finish(recorder, sent, status=128 + sent)
    assert dump(out)["windows"] == 1
