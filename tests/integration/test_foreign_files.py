"""Programs that come and go, and files that misbehave."""
import os
import shutil
import signal
import threading

import pytest

from harness import (IN_GUEST, cut, finish, functions, hottest, in_private_mounts, let_run,
                     load_modules, profile, record, release, run, totals, wait_for, whole_share,
                     workload)

SPLIT = {"sixty", "thirty", "ten"}

pytestmark = pytest.mark.slow


def own_names(path, file):
    return {frame["function"] for row in profile(path)["rows"] for frame in row["stack"]
            if frame["file"].endswith(file)}


@pytest.mark.kernels(only="system")
def test_brief_processes_in_their_own_namespaces_are_whole_and_named_from_a_cold_cache(
        out, tmp_path):
    """Only they can see their program. An emulated process needs longer, to get beyond exec."""
    count, seconds = (40, 0.1) if IN_GUEST else (600, 0.005)
    script = f"""mount -t tmpfs none {tmp_path}; cp $0 {tmp_path}/brief
        for i in $(seq {count}); do unshare -mpf {tmp_path}/brief {seconds}; done >/dev/null"""
    record(out, "-e", "cpu", "--cache", tmp_path / "cold", "--", "unshare", "--mount", "sh", "-ec",
           script, workload("split"))
    brief = profile(out, "--process", "brief")
    good = sum(row["count"] for row in brief["rows"]
               if not row["truncated"] and not any("brief+0x" in name for name in functions(row)))
    assert brief["total"] > 0.8 * count * seconds * 1e9
    assert good >= (0.5 if IN_GUEST else 0.95) * brief["count"]


@pytest.mark.kernels(only="system")
def test_two_overlays_with_equal_inode_numbers_keep_their_own_names(out, tmp_path):
    load_modules("overlay")
    size = max(workload(name).stat().st_size for name in ("split", "handler"))
    script = "".join(f"""cd {tmp_path}; mkdir {name}; mount -t tmpfs none {name}; cd {name}
        mkdir lower upper work merged; cp {workload(name)} lower/app
        truncate -s {size} lower/app; touch -d @1000000000 lower/app
        mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none merged
        """ for name in ("split", "handler"))
    record(out, "-e", "cpu", "--", *in_private_mounts(script, "sh", "-ec", """cd ..
        [ $(stat -c %i split/merged/app) = $(stat -c %i handler/merged/app) ]
        split/merged/app 0.8 >/dev/null; handler/merged/app 0.8"""))
    first, second = (own_names(out, f"/{name}/merged/app") for name in ("split", "handler"))
    assert "sixty" in first and "in_handler" not in first
    assert "in_handler" in second and not SPLIT & second


@pytest.mark.kernels(only="system")
def test_a_hung_file_system_costs_only_its_own_files_names(tmp_path, store, spawn, held, capturing):
    load_modules("fuse")
    real, mounted = tmp_path / "real", tmp_path / "mounted"
    real.mkdir()
    mounted.mkdir()
    shutil.copy(workload("split"), real / "remote")
    server = spawn("bindfs", "-f", real, mounted)
    wait_for((mounted / "remote").exists, "the mount")
    try:
        remote, local = held(mounted / "remote", 1000), held(workload("split"), 1000)
        server.send_signal(signal.SIGSTOP)
        daemon = capturing("daemon", "-e", "cpu", "-F", 199, "-p", f"{remote.pid},{local.pid}",
                           "--dir", store, "--window", "1d")
        for process in remote, local:
            process.stdin.write("\n")
            process.stdin.flush()
        for _ in range(3):
            let_run(remote, 0.1)
            let_run(local, 0.1)
            cut(daemon, store)
        finish(daemon, signal.SIGTERM)
    finally:
        server.kill()
        run("umount", "--lazy", mounted)
    assert all(name.startswith("remote+0x") for name in own_names(store, "/remote"))
    assert own_names(store, "/remote") and "sixty" in own_names(store, "/split")
    assert hottest(store, "--process", "split") in SPLIT
    assert whole_share(store, "--process", "split")


@pytest.mark.kernels(only="system")
def test_damaged_and_changing_files_get_their_own_names_or_none(out, tmp_path, held, capturing):
    """The changing one is run through the dynamic linker, so that it can be written to."""
    content = workload("split").read_bytes()
    damaged, changing = tmp_path / "damaged", tmp_path / "changing"
    sections = int.from_bytes(content[0x28:0x30], "little")
    damaged.write_bytes(content[:sections] + b"\xfe" * (len(content) - sections))
    damaged.chmod(0o755)
    changing.write_bytes(content)
    processes = [held(damaged, 0.3), held("/lib64/ld-linux-x86-64.so.2", changing, 1),
                 held(workload("split"), 0.3)]
    done = threading.Event()

    def rewrite(loaded=0x4000):
        with open(changing, "r+b", buffering=0) as file:
            while not done.wait(0.3 if IN_GUEST else 0.002):
                file.truncate(loaded)
                os.pwrite(file.fileno(), content[loaded:], loaded)
    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        recorder = capturing("record", "-q", "-o", out, "-e", "cpu", "-p",
                             ",".join(str(process.pid) for process in processes))
        for process in processes:
            release(process)
        finish(recorder)
    finally:
        done.set()
        writer.join()
    assert all(name.startswith("damaged+0x") for name in own_names(out, "/damaged"))
    assert all(name in SPLIT | {"main", "_start"} or "@plt" in name
               or name.startswith("changing+0x") for name in own_names(out, "/changing"))
    assert own_names(out, "/damaged") and own_names(out, "/changing")
    assert hottest(out, "--process", "split") in SPLIT
    assert set(totals(out, "pid")) == {process.pid for process in processes}
