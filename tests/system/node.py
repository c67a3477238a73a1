"""
node.py PROGRAMS POD: in a guest, has a kubelet and containerd run that pod spec beside a busy pod.
Its last line of output is JSON: what the pod logged, pushed and stored.
"""
import hashlib
import json
import subprocess
import sys
import tarfile
from pathlib import Path

import otlp
from harness import BUILD, dump, run, wait_for, workload

WORK = Path("/run/tmp")
SOCKET = "/run/containerd/containerd.sock"
PREPARE = """
    for place in /var/lib /var/log; do mount -t tmpfs none $place; done
    mkdir /dev/shm /run/tmp/pods; mount -t tmpfs shm /dev/shm
    modprobe -d $AGGPROF_TEST_GUEST/root overlay; sysctl -q kernel.perf_event_paranoid=2"""
CONTAINERD = """version = 2
plugins."io.containerd.grpc.v1.cri".sandbox_image = "localhost/pause:1"
"""
KUBELET = dict(
    apiVersion="kubelet.config.k8s.io/v1beta1", kind="KubeletConfiguration", enableServer=False,
    staticPodPath=f"{WORK}/pods", containerRuntimeEndpoint=f"unix://{SOCKET}", resolvConf="",
    volumePluginDir=f"{WORK}/plugins", makeIPTablesUtilChains=False, evictionHard={},
    authentication=dict(webhook=dict(enabled=False)), authorization=dict(mode="AlwaysAllow"))


def pause_image():
    """The image that holds a pod's namespaces, in the format of `docker save`."""
    with tarfile.open(WORK / "layer", "w") as layer:
        layer.add("/bin/busybox", "sleep")
    digest = hashlib.sha256((WORK / "layer").read_bytes()).hexdigest()
    (WORK / "config").write_text(json.dumps(dict(
        architecture="amd64", os="linux", config=dict(Entrypoint=["/sleep", "1d"]),
        rootfs=dict(type="layers", diff_ids=[f"sha256:{digest}"]))))
    (WORK / "manifest.json").write_text(json.dumps(
        [dict(Config="config", RepoTags=["localhost/pause:1"], Layers=["layer"])]))
    run("tar", "-C", WORK, "-cf", WORK / "pause.tar", "layer", "config", "manifest.json")
    return WORK / "pause.tar"


def pod_start(namespace, name, spec):
    """On the host's network, as the guest has no network plug-in."""
    (WORK / f"{name}.json").write_text(json.dumps(dict(
        apiVersion="v1", kind="Pod", metadata=dict(namespace=namespace, name=name),
        spec=spec | dict(hostNetwork=True))))
    (WORK / f"{name}.json").rename(WORK / f"pods/{name}.json")


def logs():
    return {f"{path.parent.name}/{path.name}": path.read_text()
            for path in Path("/var/log/pods").glob("aggprof_*/*/*.log")}


def main(programs, spec):
    run("sh", "-ec", PREPARE)
    (WORK / "containerd.toml").write_text(CONTAINERD)
    (WORK / "kubelet.json").write_text(json.dumps(KUBELET))
    log = dict(stdout=(WORK / "log").open("a"), stderr=subprocess.STDOUT)
    subprocess.Popen(["containerd", "--config", WORK / "containerd.toml"], **log)
    wait_for(Path(SOCKET).exists, "containerd")
    for image in pause_image(), BUILD / "image/aggprof.tar":
        run("ctr", "-n", "k8s.io", "images", "import", image)
    subprocess.Popen([programs / "kubelet", "--config", WORK / "kubelet.json",
                      "--hostname-override", "node-7"], **log)
    with otlp.Server() as server:
        daemon, pusher = spec["containers"]
        daemon["args"] += ["--window", "10s"]
        pusher["args"] += ["--url", server.url, "--every", "10s"]
        pod_start("aggprof", "aggprof", spec)
        wait_for(lambda: server.accepted, "a push")
        pod_start("shop", "web", dict(
            securityContext=dict(runAsUser=1000),
            volumes=[dict(name="split", hostPath=dict(path=str(workload("split"))))],
            containers=[dict(name="app", image=daemon["image"], command=["/split", "1000"],
                             volumeMounts=[dict(name="split", mountPath="/split")])]))

        def pushed():
            return [each.resource for each in server.accepted if ("sixty", "native") in each.stack]
        resources = wait_for(pushed, "the other pod's code")
    stored = dump("/var/lib/aggprof", "-e", "cpu", "--process", "split", "--top", 1, "--by",
                  "host,namespace,pod_name,container_name,function")
    print(json.dumps(dict(logs=logs(), pushed=resources[0], stored=stored["profiles"][0])))


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), json.loads(sys.argv[2]))
    except AssertionError as failure:
        sys.exit(f"{failure}\n{(WORK / 'log').read_text()[-4000:]}\n{logs()}")
