"""Every profile in guests with many CPUs."""
import json
import subprocess

import pytest

from harness import AGGPROF, BUILD, ROOT, workload

# On each CPU: a few faults and samples, and sleeps. Then a fight over a lock, and a futex.
WORK = f"""for cpu in $(seq 0 $(($(nproc) - 1))); do
    taskset -c $cpu sh -c '{workload("split")} 0.1; sleep 0.05; dd if=/dev/zero bs=2M count=1'
done >/dev/null 2>&1; {workload("fight")} mmap 1; {workload("crowd")} 40"""


def in_guest(script, *options):
    result = subprocess.run(
        [ROOT / "tools/guest.py", *map(str, options), BUILD / "guest/6.12", "sh", "-ec",
         f"cd /run/tmp; mount -t bpf bpf /sys/fs/bpf; export AGGPROF_CACHE=$PWD/cache\n{script}"],
        capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return [json.loads(line[5:]) for line in result.stdout.splitlines() if line.startswith("JSON ")]


def as_json(command):
    return f"""echo JSON "$({AGGPROF} {command} -f json --dir store | tr -d '\\n')"\n"""


@pytest.mark.parametrize("cpus", [16, 64])
@pytest.mark.parametrize("options", ["", "-e cpu,lock,offcpu,futex,memory,usage"])
def test_every_profile_counts_on_every_cpu(cpus, options):
    found, used = in_guest(
        f"{AGGPROF} start {options}\n{WORK}\n{AGGPROF} stop --dir store\n"
        + as_json("dump --by program,thread") + as_json("usage --by program"), "--cpus", cpus,
        "--seconds", 600)
    profiles = {each["name"]: {(row["program"], row["thread"]): row for row in each["rows"]}
                for each in found["profiles"]}
    assert profiles["cpu"]["split", "split"]["total"] > 0.05e9 * cpus
    assert profiles["offcpu"]["sleep", "sleep"]["total"] > 0.045e9 * cpus
    assert profiles["memory"]["dd", "dd"]["total"] > cpus << 20
    assert any(program == "fight" for program, _ in profiles["lock"])
    assert not options or profiles["futex"]["crowd", "sleeper"]["count"] == 40
    assert {row["program"]: row["cpu"] for row in used["rows"]}["split"] > 0.09e9 * cpus
    assert not any(each["lost"]["no_room"] for each in found["profiles"])
