"""A process is called by its script, and no other argument is ever stored."""
import getopt
import random
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import (aggprof, cut, finish, profile, record, step, totals, usage, wait_for,
                     workload)

SECRET = "hunter2"
LONG = "/".join([SECRET] * 3000)

# By each interpreter's manual. The program is what stands before the colon.
COMMANDS = f"""
checkout.py: python3 /srv/shop/checkout.py --password {SECRET}
checkout.py: python3.13t -uB -W {SECRET} -X{SECRET} --check-hash-based-pycs {SECRET} checkout.py
billing: python3 -um billing {SECRET}
billing.jobs: python3 -mbilling.jobs {SECRET}
-odd.py: python3 -- ./-odd.py {SECRET}
python3: python3 -c {SECRET} {SECRET}
python3: python3 -uc{SECRET} {SECRET}
python3: python3 - {SECRET}
python3: python3 -Z {SECRET} {SECRET}
python3: python3 --from-the-future {SECRET} {SECRET}
python3: python3 /dev/fd/63 {SECRET}
python3: python3 /srv/{SECRET}/ {SECRET}
shop.Main: java -Dpassword={SECRET} -Xmx1g -cp {LONG} shop.Main {SECRET}
shop.Main: java --add-opens {SECRET} --module-path={SECRET} --module=shop/shop.Main {SECRET}
billing.jar: java -javaagent:{SECRET}.jar @{SECRET} -jar /opt/billing.jar {SECRET}
java: java @options -ea {SECRET}
server.js: node -r {SECRET}.js --title {SECRET} --max-old-space-size=99 /app/server.js {SECRET}
server.js: node --a-flag-from-the-future server.js {SECRET}
npm: node --no-warnings /usr/bin/npm {SECRET}
node: node --from-the-future {SECRET} server.js
node: node -pe {SECRET} {SECRET}
node: node --eval={SECRET} {SECRET}
cron.php: php8.2 -d {SECRET}=1 -f /var/www/cron.php -- {SECRET}
php8.2: php8.2 -r {SECRET} {SECRET}
php8.2: php8.2 -- {SECRET}
job.rb: ruby3.1 -W:no-deprecated -I {SECRET} -r{SECRET} job.rb {SECRET}
ruby3.1: ruby3.1 -We {SECRET} {SECRET}
report.pl: perl -wM{SECRET} -i.{SECRET} report.pl {SECRET}
perl: perl -0777ne {SECRET} {SECRET}
perl: perl -de {SECRET} {SECRET}
backup.sh: bash -euo {SECRET} +x --rcfile {SECRET} /etc/cron.daily/backup.sh {SECRET}
sh: sh -ec {SECRET} {SECRET}
sh: sh -s {SECRET}
mysql: mysql {SECRET}
node_exporter: node_exporter {SECRET}
a-program-with-a-long-name: a-program-with-a-long-name {SECRET}
{"x" * 76}.py: python3 {"x" * 100}.py
"""
CASES = [(name, shlex.split(words)) for name, words in
         (line.split(": ", 1) for line in COMMANDS.strip().splitlines())]


def stored_text(path):
    """All of a file's sections, decompressed."""
    data = Path(path).read_bytes()
    return b"".join(subprocess.run(["zstd", "-dc"], input=data[found.start():],
                                   capture_output=True).stdout
                    for found in re.finditer(rb"\x28\xb5\x2f\xfd", data))


@pytest.fixture
def stand_in(tmp_path):
    """A program of any name, which takes any arguments and waits for a line."""
    def of(name):
        path = tmp_path / name
        return path if path.exists() else shutil.copy(workload("titled"), path)
    return of


@pytest.mark.kernels(only="system")
@pytest.mark.parametrize("when", ["exec", "running"])
def test_the_program_is_the_script_and_no_secret_is_stored(when, stand_in, spawn, capturing, cgroup,
                                                           out):
    def start_all():
        started = [spawn(*cgroup.inside("", stand_in(words[0]), *words[1:])) for _, words in CASES]
        assert all(each.stdout.readline() == "ready\n" for each in started)
        return started

    processes = when == "running" and start_all()
    recorder = capturing("record", "-qo", out, "-e", "usage", "--cgroup", cgroup.path)
    processes = processes or start_all()
    finish(recorder, signal.SIGINT)
    found = {row["pid"]: row["program"] for row in usage(out, "--by", "pid,program")["rows"]}
    assert [found[each.pid] for each in processes] == [name for name, _ in CASES]
    assert b"checkout.py" in stored_text(out) and SECRET.encode() not in stored_text(out)


def test_random_options_name_what_pythons_own_getopt_would(stand_in, out, tmp_path):
    chance = random.Random(1)
    pieces = ["-u", "-B", "-uB", "-W", "-Wa", "-X", "-uX", "-c", "-m", "-mb", "-Bm", "c", "d/e"]
    commands = [chance.choices(pieces, k=chance.randint(1, 6)) + ["g"] for _ in range(300)]

    def expected(words):
        for end in range(1, len(words) + 1):
            try:
                options, rest = getopt.getopt(words[:end], "uBW:X:c:m:")
            except getopt.GetoptError:
                continue
            if options and options[-1][0] == "-c":
                break
            if rest or options[-1][0] == "-m":
                name = rest[0] if rest else options[-1][1]
                return "python3" if name.startswith("-") else name.split("/")[-1]
        return "python3"

    (tmp_path / "all").write_text("".join(
        f"{stand_in('python3')} {' '.join(words)} </dev/null >/dev/null & echo $!; wait\n"
        for words in commands))
    pids = aggprof("record", "-qo", out, "-e", "usage", "--", "sh", tmp_path / "all").stdout.split()
    found = {(str(row["pid"]), row["program"]) for row in usage(out, "--by", "pid,program")["rows"]}
    assert {each for each in found if each[0] in pids} == set(  # a PID may come twice
        zip(pids, map(expected, commands), strict=True))


@pytest.mark.parametrize("title", [f"worker {SECRET}", f"python3 {SECRET}.py", "w", "x" * 200],
                         ids=["words", "a command", "short", "long"])
def test_a_title_over_the_arguments_is_not_stored(title, stand_in, spawn, capturing, out):
    stand_in("python3")
    process = spawn("./python3", "-W", SECRET * 5, "app.py", SECRET, env={"TITLE": title},
                    cwd=out.parent)
    assert process.stdout.readline() == "ready\n"
    finish(capturing("record", "-qo", out, "-e", "usage", "-p", process.pid), signal.SIGINT)
    assert [row["program"] for row in usage(out, "--by", "program")["rows"]] == ["python3"]
    assert SECRET.encode() not in stored_text(out)


def test_a_cron_job_has_its_script_and_its_parent_in_every_profile(out, tmp_path):
    (tmp_path / "report.py").write_text(
        "import time\nwhile time.process_time() < 0.2: pass\ntime.sleep(0.1)")
    (tmp_path / "nightly").write_text(f"#!/bin/sh\n/usr/bin/python3 {tmp_path}/report.py\nexit")
    (tmp_path / "nightly").chmod(0o755)
    record(out, "-e", "cpu,offcpu", "--", tmp_path / "nightly")
    for name in "cpu", "offcpu":
        rows = profile(out, "--by", "process,program", "--parent", "night*", name=name)["rows"]
        assert (rows[0]["process"], rows[0]["program"]) == ("python3", "report.py")
    assert totals(out, "parent", "--program", "nightly", name="offcpu")["aggprof"] > 0.3e9
    for options in [], ["--by", "process"], ["--by", "time"]:
        assert "python3 (report.py)" in aggprof("dump", out, *options).stdout
    assert "(" not in aggprof("dump", out, "--by", "process,program").stdout.splitlines()[-1]


def test_a_running_process_has_its_parent_even_if_that_is_out_of_scope(spawn, capturing, out,
                                                                       tmp_path):
    (tmp_path / "start.sh").write_text("sleep 1000 & echo $!; read line; kill $!")
    shell = spawn("sh", tmp_path / "start.sh")
    pid = int(shell.stdout.readline())
    wait_for(lambda: Path(f"/proc/{pid}/comm").read_text() == "sleep\n", "its exec")
    finish(capturing("record", "-qo", out, "-e", "offcpu", "-p", pid), signal.SIGINT)
    finish(shell)
    [row] = profile(out, "--by", "program,parent", name="offcpu")["rows"]
    assert (row["program"], row["parent"]) == ("sleep", "start.sh")


def test_a_process_that_is_moved_into_scope_is_named_from_the_next_window(held, capturing, cgroup,
                                                                          store):
    process = held(workload("spend"), "/dev/null", 1, 0.05)
    daemon = capturing("daemon", "--dir", store, "-e", "usage", "--window", "1d",
                       "--cgroup", cgroup.path)
    (cgroup.directory / "cgroup.procs").write_text(str(process.pid))
    cut(daemon, store)
    step(process)
    [row] = usage(cut(daemon, store), "--by", "program")["rows"]
    assert row["program"] == "spend" and row["cpu"] > 0.05e9


def test_a_program_is_called_as_it_was_run_and_not_by_its_links_target(out, tmp_path):
    (tmp_path / "redis-server").symlink_to(shutil.which("true"))
    record(out, "-e", "usage", "--", tmp_path / "redis-server")
    assert [row["program"] for row in usage(out, "--by", "program")["rows"]] == ["redis-server"]
