"""Containers' names, from files laid out as kubelet, containerd, Docker and Podman leave them."""
import json
import os
import shutil
import signal

import pytest

from harness import aggprof, cut, finish, in_private_mounts, run, totals, usage, wait_for, workload

ID = "3f" * 32
UID = "0c6e1a52-7b1d-4a3c-9d5e-8f2a4b6c8d0e"
POD = f"kubepods.slice/kubepods-besteffort-pod{UID.replace('-', '_')}.slice"
KEYS = "namespace", "pod_name", "container_name"
PODMAN = "lib/containers/storage/overlay-containers"

LAYOUTS = {
    "kubelet": (f"{POD}/cri-containerd-{ID}.scope", ("shop", "cart-7d9", "side-car"),
                {f"log/containers/cart-7d9_shop_side-car-{ID}.log": ""}),
    "a pod's sandbox": (f"kubepods/pod{UID}/{ID}", ("shop", "cart-7d9", None),
                        {f"log/pods/shop_cart-7d9_{UID}/app/0.log": ""}),
    "containerd": (f"{POD}/cri-containerd-{ID}.scope", ("shop", "cart-7d9", "app"), {
        f"run/k3s/containerd/io.containerd.runtime.v2.task/k8s.io/{ID}/config.json": {
            "process": {"env": ["PASSWORD=x"]}, "annotations": {
                "io.kubernetes.cri.container-name": "app", "io.kubernetes.cri.sandbox-name":
                "cart-7d9", "io.kubernetes.cri.sandbox-namespace": "shop"}}}),
    "Docker": (f"system.slice/docker-{ID}.scope", (None, None, "web_1"), {
        f"lib/docker/containers/{ID}/config.v2.json": {"Config": {"Name": 1}, "Name": "/web_1"}}),
    "CRI-O": (f"{POD}/crio-{ID}.scope", ("shop", "cart-7d9", "app"), {
        f"{PODMAN}/containers.json": [{"id": ID, "names": [f"k8s_app_cart-7d9_shop_{UID}_0"]}]}),
    "Podman": (f"machine.slice/libpod-{ID}.scope/container", (None, None, "db\x1b"), {
        f"{PODMAN}/containers.json": [{"id": "aa" * 32, "names": ["other"]}],
        f"{PODMAN}/volatile-containers.json": [{"id": ID, "names": ["db\x1b"]}]}),
    "rootless Podman": (f"user-4321.slice/libpod-{ID}.scope", (None, None, "mine"), {
        "lib/ann/.local/share/containers/storage/vfs-containers/containers.json": [
            {"id": ID, "names": ["mine"]}]}),
    "damaged files": (f"docker-{ID}.scope", (None, None, None), {
        f"lib/docker/containers/{ID}/config.v2.json": '{"Name": "/we',
        f"{PODMAN}/containers.json": "[" * 100_000,
        f"{PODMAN}/volatile-containers.json": [7, {"id": ID, "names": 5}, {"id": []}]}),
}


def host_with(folder, files):
    """A prefix for a command that sees the files under /var and /run."""
    for name in "log", "lib", "run":
        (folder / name).mkdir(parents=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    (folder / "passwd").write_text("root:x:0:0::/root:\nann:x:4321:1::/var/lib/ann:\n")
    return in_private_mounts(f"""cd {folder}; mount --bind log /var/log; mount --bind lib /var/lib
        mount --bind run /run; mount --bind passwd /etc/passwd""")


def names_in(path):
    return {tuple(row[key] for key in KEYS) for row in
            usage(path, "--by", ",".join(KEYS), "--process", "split")["rows"]}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_names_are_read_from_the_hosts_files_and_stored(layout, cgroup, out, tmp_path):
    path, names, files = LAYOUTS[layout]
    aggprof("record", "-qo", out, "-e", "cpu,usage", "--",
            *cgroup.inside(path, workload("split"), 0.05),
            prefix=host_with(tmp_path / "host", files))
    assert names_in(out) == {names}
    for key, name in zip(KEYS, names):
        if name:
            assert "split" in totals(out, "process", "--" + key.replace("_", "-"), name[:2] + "*")
    assert "\x1b" not in aggprof("dump", out, "--by", "container_name").stdout


def test_a_container_that_is_removed_before_the_cut_keeps_its_name(cgroup, capturing, spawn, store,
                                                                   tmp_path):
    path, names, files = LAYOUTS["Docker"]
    daemon = capturing("daemon", "--dir", store, "-e", "usage", "--window", "1d", "--cgroup",
                       cgroup.path, prefix=host_with(tmp_path / "host", files))
    job = "sh", "-c", f"(:); exec {workload('split')} 0.01"
    run(*cgroup.inside("", *job))  # so that no new file wakes it later
    cut(daemon, store)
    config = tmp_path / "host" / next(iter(files))
    watch = spawn("/usr/bin/python3", "-c", """if 1:
        import ctypes, os, sys
        libc = ctypes.CDLL(None)
        events = libc.inotify_init()
        libc.inotify_add_watch(events, sys.argv[1].encode(), 0x10)  # IN_CLOSE_NOWRITE
        print(flush=True), os.read(events, 99)""", config)
    watch.stdout.readline()
    run(*cgroup.inside(path, *job))
    finish(watch)
    shutil.rmtree(config.parent)
    cgroup.remove(path)
    assert names_in(cut(daemon, store)) == {names}


@pytest.mark.slow
def test_a_file_system_that_does_not_answer_holds_no_window_up(cgroup, spawn, out, tmp_path):
    path, _, files = LAYOUTS["Docker"]
    prefix = host_with(tmp_path / "host", files)
    lib = tmp_path / "host/lib"
    lib.rename(tmp_path / "real"), lib.mkdir()
    server = spawn("bindfs", "-f", "-o", "entry_timeout=0", tmp_path / "real", lib)
    wait_for(lambda: any(lib.iterdir()), "the mount")
    try:
        aggprof("record", "-qo", out, "-e", "usage", "--", "sh", "-c",
                f'kill -STOP {server.pid}; exec "$@"', "sh",
                *cgroup.inside(path, workload("split"), 0.01), prefix=prefix)
    finally:
        server.send_signal(signal.SIGCONT)
        run("umount", "--lazy", lib)
    assert names_in(out) == {(None, None, None)}


def test_a_pipe_in_a_files_place_holds_nothing_up(cgroup, out, tmp_path):
    path, _, files = LAYOUTS["Docker"]
    prefix = host_with(tmp_path / "host", files)
    config = tmp_path / "host" / next(iter(files))
    config.unlink()
    os.mkfifo(config)
    aggprof("record", "-qo", out, "-e", "usage", "--",
            *cgroup.inside(path, workload("split"), 0.01), prefix=prefix)
    assert names_in(out) == {(None, None, None)}
