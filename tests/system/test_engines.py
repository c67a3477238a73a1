"""Containers' names, from the files of a real Podman and a real containerd in a guest."""
import json
import subprocess
import sys

from harness import AGGPROF, BUILD, ROOT


def test_containers_that_are_gone_by_the_cut_have_their_names():
    output = subprocess.run([sys.executable, ROOT / "tools/guest.py", BUILD / "guest/6.12", "sh",
                             ROOT / "tests/system/containers.sh", AGGPROF], text=True,
                            stdout=subprocess.PIPE).stdout
    print(output)
    rows = json.loads(output[output.index('{"schema"'):])["rows"]
    assert {row["container_name"]: len(row["container"] or "") for row in rows} == {
        "shop-db": 64, "shop-cache": 0}
