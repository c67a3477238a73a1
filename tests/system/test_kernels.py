"""Kernels, and ways to boot them, that CI's two guests lack."""
import json
import re
import subprocess
import sys

import pytest

from harness import AGGPROF, BUILD, ROOT, workload


def in_guest(kernel, script, *options):
    output = subprocess.run([sys.executable, ROOT / "tools/guest.py", *options,
                             BUILD / "guest" / kernel, "sh", "-ec", script], text=True,
                            stdout=subprocess.PIPE)
    print(output.stdout[-3000:])
    assert not output.returncode
    return output.stdout


def documents(output):
    return [json.JSONDecoder().raw_decode(output, found.start())[0]
            for found in re.finditer(r'\{\s*"schema"', output)]


@pytest.mark.parametrize("kernel", ["rt", "newest"])
def test_every_profile_finds_its_code(kernel):
    checked, waits, static, sampled, stuck = documents(in_guest(kernel, f"""
        cd /run/tmp; export AGGPROF_CACHE=cache; uname -a; {AGGPROF} check -f json
        {AGGPROF} record -q -e cpu,lock,offcpu,futex,memory,usage {workload("fight")} all 3
        {AGGPROF} dump -f json --grep '^everything$' --by lock,caller profile.aggprof
        {AGGPROF} record -q -e lock {workload("fight")} proc 2
        {AGGPROF} dump -f json --by lock profile.aggprof
        {AGGPROF} record -q -e offcpu --budget 0.05% {workload("together")} 50
        {AGGPROF} dump -f json --grep '^wait_long$' --state sleep profile.aggprof
        {workload("deadlock")} & sleep 2
        {AGGPROF} record -q -e offcpu -p $! -d 2s; kill $!
        {AGGPROF} dump -f json --grep '^main$' profile.aggprof"""))
    assert {each["status"] for each in checked["checks"] if each["name"] in (
        "kernel", "user_frames", "defaults", "waits", "static_locks")} == {"ok"}
    profiles = {each["name"]: each for each in waits["profiles"]}
    assert all(profiles[name]["count"] for name in ("cpu", "lock", "offcpu", "futex"))
    assert ("mmap_lock", "vm_mmap_pgoff") in {
        (row["lock"], row["caller"]) for row in profiles["lock"]["rows"]}
    assert kernel == "rt" or "tasklist_lock" in {
        row["lock"] for row in static["profiles"][0]["rows"]}
    assert 90 <= sampled["profiles"][0]["count"] <= 110
    assert stuck["profiles"][0]["total"] > 1e9


@pytest.mark.parametrize("options, status", [([], "ok"), (["--hypervisor"], "warning")])
def test_check_knows_whether_spinlocks_are_reported(options, status):
    checked, waits = documents(in_guest("6.1", f"""
        cd /run/tmp; export AGGPROF_CACHE=cache; {AGGPROF} check -f json
        {AGGPROF} record -q -e lock {workload("fight")} dentry 3
        {AGGPROF} dump -f json --by lock_type profile.aggprof""", *options))
    assert {each["name"]: each["status"] for each in checked["checks"]}["spinlocks"] == status
    types = {row["lock_type"] for row in waits["profiles"][0]["rows"]}
    assert ("spinlock" in types) == (status == "ok")


def test_a_cpu_under_nohz_full_gets_no_timer_interrupts_from_a_capture():
    script = f"""
        cd /run/tmp; export AGGPROF_CACHE=cache
        for option in -g --all-cpus; do
            taskset -c 0 {AGGPROF} record -q -a -F 199 $option sh -c '
                grep LOC /proc/interrupts; taskset -c 1 {workload("split")} 5
                grep LOC /proc/interrupts'
        done"""
    counts = [int(each) for each in re.findall(
        r"LOC: +\d+ +(\d+)", in_guest("6.12", script, "--append", "nohz_full=1"))]
    assert counts[1] - counts[0] < 500 < 900 < counts[3] - counts[2]
