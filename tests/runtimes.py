"""
The interpreters to test. They are Debian's, unless AGGPROF_RUNTIMES is a directory that
tools/runtimes.sh has filled.
"""
import os
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import BUILD, ROOT, functions, in_private_mounts, profile, workload

SCRIPTS = {"python": "work.py", "php": "work.php", "ruby": "work.rb"}
LOCK_FILES = f"-dopcache.lockfile_path={os.environ.get('TMPDIR', '/tmp')}"
PHP_JIT = ["-dopcache.enable_cli=1", "-dopcache.jit_buffer_size=8M", LOCK_FILES]


@dataclass
class Runtime:
    name: str
    language: str
    version: tuple
    command: list
    jit: bool = False

    @property
    def script(self):
        return ROOT / "tests/scripts" / SCRIPTS[self.language]

    def job(self, name, amount):
        return [*self.command, self.script, name, amount]

    def function(self, name):
        """As its own tools write one that is at the top of the script."""
        return f"Object#{name}" if self.language == "ruby" else name

    def chains(self, path, *selection, name="cpu"):
        """For each row, its count and the script's own functions, leaf first."""
        return [(row["count"] + row.get("open", 0), functions(
            dict(stack=[frame for frame in row["stack"] if frame["file"] == str(self.script)])))
            for row in profile(path, *selection, name=name)["rows"]]


def variants(name, program, prefix=()):
    language, *numbers = re.match(r"([a-z]+)-(\d+)\.(\d+)", name).groups()
    version = tuple(map(int, numbers))
    command = [*prefix, program, *{"python": ["-S"], "php": ["-n"], "ruby": ["-EUTF-8"]}[language]]
    yield Runtime(name, language, version, command)
    if language == "php" and version >= (8, 0):
        opcache = ["-dzend_extension=opcache"] * (version < (8, 5))
        for kind in "tracing", "function":
            yield Runtime(f"{name}-{kind}", language, version,
                          [*command, *opcache, *PHP_JIT, f"-dopcache.jit={kind}"], True)
    if language == "ruby" and version >= (3, 3) and not prefix:  # Debian builds it without
        yield Runtime(f"{name}-yjit", language, version,
                      [*command, "--yjit", "--yjit-call-threshold=1"], True)
    if language == "python" and (3, 12) <= version:
        yield Runtime(f"{name}-perf", language, version, [*command, "-X", "perf"])


def contained(root):
    """A prefix for a command, to run it with its own root, PIDs and /tmp."""
    return ["unshare", "--pid", "--fork", "--kill-child", *in_private_mounts(f"""
        mount -t tmpfs none /mnt; cd /mnt; mkdir -p usr proc dev tmp old .{ROOT}/tests
        mount --bind {root}/usr usr; mount --bind {ROOT}/tests .{ROOT}/tests
        mount --rbind /dev dev; mount -t proc proc proc; ln -s usr/lib usr/lib64 usr/bin .
        pivot_root . old""")]


def debian():
    yield from variants("python-3.11", "/usr/bin/python3")
    yield from variants("python-3.11-shared", workload("python-shared"))
    yield from variants("php-8.2", "/usr/bin/php")
    yield from variants("ruby-3.1", "/usr/bin/ruby")


def others(directory):
    for path in sorted(directory.glob("*-[0-9]*")):
        yield from variants(path.name, path / "bin" / path.name.partition("-")[0])
    for name, program in ("python-3.13", "python3"), ("php-8.4", "php8.4"), ("ruby-3.3", "ruby"):
        yield from variants(f"{name}-contained", f"/usr/bin/{program}",
                            contained(BUILD / "roots/runtimes"))


ALL = list(others(Path(os.environ["AGGPROF_RUNTIMES"]).resolve())
           if "AGGPROF_RUNTIMES" in os.environ else debian())


def each(wanted=lambda runtime: True, guests=None):
    """With `guests`, all run in guests too. It names the ones that `make test` runs in each."""
    def marks(runtime):
        return [pytest.mark.kernels(only=guests.get(runtime.name, "system"))] if guests else []
    return pytest.mark.parametrize("runtime", [
        pytest.param(runtime, id=runtime.name, marks=marks(runtime))
        for runtime in filter(wanted, ALL)])


def share(chains, holds):
    return sum(count for count, chain in chains if holds(chain)) / sum(count for count, _ in chains)
