"""The image in a guest, with just what the DaemonSet asks for; and that manifest."""
import json
import shlex
import subprocess
import sys

import pytest
import yaml

from clickhouse import reserve_port
from harness import BUILD, ROOT, run, wait_for, workload

MANIFEST = ROOT / "tools/packaging/daemonset.yaml"
POD = list(yaml.safe_load_all(MANIFEST.read_text()))[1]["spec"]["template"]["spec"]
PROGRAMS = BUILD / "servers/conda/bin"
UID, ID = "7c1f0e52-9d3a-4b68-a0f4-2e5b8c6d1a97", "0123456789abcdef" * 4
PODMAN = "podman --cgroup-manager cgroupfs --events-backend none"
RECEIVER = """import otlp, subprocess, sys
with otlp.Server() as server:
    subprocess.run([*sys.argv[1:], "push", "--state", "/state/push", "--url", server.url])
print("pushed", {each.resource.get("k8s.pod.name") for each in server.accepted} - {None})"""


def podman_run(container, *options):
    security = POD["securityContext"] | container["securityContext"]
    return PODMAN + " run " + shlex.join([
        "--read-only", "--read-only-tmpfs=false", "--pid=host", "--cap-drop=ALL",
        "--cgroupns=private", "--security-opt=no-new-privileges", "--env=AGGPROF_HOSTNAME=node-7",
        f"--user={security['runAsUser']}:{security['runAsGroup']}",
        *(f"--cap-add={each}" for each in security["capabilities"].get("add", [])),
        *(f"--volume=/run/tmp/{each['name']}:{each['mountPath']}" + ":ro" * ("readOnly" in each)
          for each in container["volumeMounts"]), *options, container["image"]])


def test_the_daemon_names_a_pods_code_and_the_other_container_pushes_that():
    """Podman's own seccomp profile ties bpf() to SYS_ADMIN, where containerd's ties it to BPF."""
    daemon, pusher = POD["containers"]
    options = "-d", "--name=daemon", "--network=none", "--security-opt=seccomp=unconfined"
    script = f"""
        for place in /var/lib /var/tmp; do mount -t tmpfs none $place; done
        mkdir /dev/shm; mount -t tmpfs shm /dev/shm; modprobe -d $AGGPROF_TEST_GUEST/root overlay
        sysctl -q kernel.perf_event_paranoid=2
        cd /run/tmp; mkdir -p store pods/shop_web-1_{UID} containers; mkdir -m 777 cache state
        touch containers/web-1_shop_app-{ID}.log
        {PODMAN} load -q -i {BUILD}/image/aggprof.tar
        {podman_run(daemon, *options)} daemon --window 5s
        until ls store/*.aggprof 2>/dev/null; do
            {PODMAN} ps -q | grep -q . || {{ {PODMAN} logs daemon; exit 1; }}
        done
        pod=/sys/fs/cgroup/kubepods/pod{UID}/{ID}; mkdir -p $pod; cp {workload("split")} /var/tmp
        sh -c "echo \\$\\$ >$pod/cgroup.procs; exec setpriv --reuid=1000 /var/tmp/split 8"
        {PODMAN} stop -t 60 daemon; echo "log: $({PODMAN} logs daemon 2>&1)."
        {podman_run(pusher, "--network=none")} dump -e cpu -f json --process split --top 1 \\
            --by host,namespace,pod_name,container_name,function
        PYTHONPATH={ROOT}/tests python3 -Bc '{RECEIVER}' {podman_run(pusher, "--network=host")}"""
    output = subprocess.run([sys.executable, ROOT / "tools/guest.py", BUILD / "guest/6.12", "sh",
                             "-ec", script], text=True, stdout=subprocess.PIPE).stdout
    print(output)
    dumped = json.JSONDecoder().raw_decode(output, output.index('{"schema"'))[0]
    assert list(dumped["profiles"][0]["rows"][0].values())[-5:] == [
        "node-7", "shop", "web-1", "app", "sixty"]
    assert "log: ." in output and "pushed {'web-1'}" in output


@pytest.mark.skipif(not PROGRAMS.exists(), reason="it needs micromamba")
def test_a_kubelet_runs_the_pod_with_containerds_seccomp_profile_and_it_names_another_pod():
    output = subprocess.run(
        [sys.executable, ROOT / "tools/guest.py", BUILD / "guest/6.12", "env",
         f"PYTHONPATH={ROOT}/tests", f"AGGPROF_BUILD={BUILD}", "python3", "-B",
         ROOT / "tests/system/node.py", PROGRAMS, json.dumps(POD)],
        text=True, stdout=subprocess.PIPE).stdout
    print(output)
    found = json.loads(output.splitlines()[-1])
    assert found["logs"] == {"daemon/0.log": "", "push/0.log": ""}
    assert list(found["stored"]["rows"][0].values())[-5:] == [
        "node-7", "shop", "web-node-7", "app", "sixty"]
    assert found["pushed"].items() >= {
        "host.name": "node-7", "k8s.namespace.name": "shop", "k8s.pod.name": "web-node-7",
        "k8s.container.name": "app"}.items()


@pytest.mark.skipif(not PROGRAMS.exists(), reason="it needs micromamba")
def test_a_real_api_server_accepts_the_manifest_and_its_pod(tmp_path, spawn):
    holders = [reserve_port() for _ in range(3)]
    etcd, peers, api = (holder.getsockname()[1] for holder in holders)
    key = tmp_path / "key"
    run("openssl", "genrsa", "-out", key)
    (tmp_path / "tokens").write_text("secret,admin,1,system:masters\n")
    quiet = "sh", "-c", f'exec "$@" 2>>{tmp_path}/log', "sh"
    spawn(*quiet, PROGRAMS / "etcd", f"--data-dir={tmp_path}/etcd",
          f"--listen-peer-urls=http://127.0.0.1:{peers}",
          *(f"--{each}-client-urls=http://127.0.0.1:{etcd}" for each in ("listen", "advertise")))
    spawn(*quiet, PROGRAMS / "kube-apiserver", f"--etcd-servers=http://127.0.0.1:{etcd}",
          "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={api}",
          "--endpoint-reconciler-type=none", f"--cert-dir={tmp_path}",
          f"--token-auth-file={tmp_path}/tokens", f"--service-account-key-file={key}",
          f"--service-account-signing-key-file={key}", "--service-account-issuer=test",
          "--disable-admission-plugins=ServiceAccount", "--service-cluster-ip-range=10.0.0.0/24")

    def kubectl(*words, **options):
        return run(PROGRAMS / "kubectl", f"--server=https://127.0.0.1:{api}", "--token=secret",
                   f"--certificate-authority={tmp_path}/apiserver.crt", *words,
                   env={"HOME": str(tmp_path), "no_proxy": "127.0.0.1"}, **options)
    wait_for(lambda: not kubectl("get", "--raw=/readyz", status=None).returncode, "the API server")
    print(kubectl("version").stdout)
    assert not kubectl("apply", "--validate=strict", "-f", MANIFEST).stderr
    pod = json.dumps(dict(apiVersion="v1", kind="Pod", metadata=dict(name="one"), spec=POD))
    assert not kubectl("create", "-n", "aggprof", "-f", "-", input=pod).stderr
    assert "hostPIDs" in kubectl("create", "-n", "aggprof", "-f", "-", status=1,
                                 input=pod.replace("hostPID", "hostPIDs")).stderr
