"""
The runtimes to test. They are Debian's, unless AGGPROF_RUNTIMES is a directory that
tools/runtimes.sh has filled.
"""
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import BUILD, ROOT, functions, in_private_mounts, profile, run, workload

SCRIPTS = {"python": "work.py", "php": "work.php", "ruby": "work.rb", "java": "Work.java",
           "javascript": "work.js"}
INTERPRETED = ("python", "php", "ruby")
LOCK_FILES = f"-dopcache.lockfile_path={os.environ.get('TMPDIR', '/tmp')}"
PHP_JIT = ["-dopcache.enable_cli=1", "-dopcache.jit_buffer_size=8M", LOCK_FILES]


@dataclass
class Runtime:
    name: str
    language: str
    version: tuple
    command: list
    jit: bool = False
    plain: bool = True  # it is started as most people do

    @property
    def script(self):
        return ROOT / "tests/scripts" / SCRIPTS[self.language]

    @property
    def source(self):
        """The script, as a frame's `file` has it."""
        return "shop/Work.java" if self.language == "java" else str(self.script)

    @property
    def unoptimized(self):
        """Node's options for that."""
        return ["--no-opt", *["--no-maglev"] * (self.version >= (20,))]

    def job(self, name, amount):
        return [*self.command, "shop.Work" if self.language == "java" else self.script, name,
                amount]

    def with_options(self, label, *options, jit=False):
        return Runtime(f"{self.name}-{label}", self.language, self.version,
                       [*self.command, *options], jit, False)

    def function(self, name):
        """As its own tools write one that is at the top of the script."""
        return {"ruby": "Object#", "java": "shop.Work."}.get(self.language, "") + name

    def chains(self, path, *selection, name="cpu"):
        """For each row, its count and the script's own functions, leaf first."""
        return [(row["count"] + row.get("open", 0), functions(
            dict(stack=[frame for frame in row["stack"] if frame["file"] == self.source])))
            for row in profile(path, *selection, name=name)["rows"]]

    def burning(self, path):
        """The chains of the samples in `burn`, from its caller outwards."""
        burn = self.function("burn")
        return [(count, chain[chain.index(burn) + 1:]) for count, chain in self.chains(path)
                if burn in chain]


OPTIONS = {"python": ["-S"], "php": ["-n"], "ruby": ["-EUTF-8"],
           "javascript": ["--expose-gc", "--no-compilation-cache"],
           "java": ["-XX:-UsePerfData", "-XX:+UseG1GC", f"-Djava.library.path={workload('')}",
                    "-cp", workload("")]}


def variants(name, program, prefix=()):
    language, *numbers = re.match(r"([a-z]+)-(\d+)\.?(\d*)", name).groups()
    language = {"openjdk": "java", "nodejs": "javascript"}.get(language, language)
    version = tuple(int(each) for each in numbers if each)
    base = Runtime(name, language, version, [*prefix, program, *OPTIONS[language]],
                   plain=not name.endswith("shared"))
    yield base
    if language == "php" and version >= (8, 0):
        opcache = ["-dzend_extension=opcache"] * (version < (8, 5))
        for kind in "tracing", "function":
            yield base.with_options(kind, *opcache, *PHP_JIT, f"-dopcache.jit={kind}", jit=True)
    if language == "ruby" and version >= (3, 3) and not prefix:  # Debian builds it without
        yield base.with_options("yjit", "--yjit", "--yjit-call-threshold=1", jit=True)
    if language == "python" and (3, 12) <= version:
        yield base.with_options("perf", "-X", "perf")
    if language == "java":
        yield base.with_options("interpreted", "-Xint")
        yield base.with_options("c1", "-Xcomp", "-XX:TieredStopAtLevel=1")
    if language == "javascript":
        yield base.with_options("interpreted", *base.unoptimized, "--no-sparkplug")
        yield base.with_options("baseline", *base.unoptimized, "--always-sparkplug")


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
    release = (Path(shutil.which("javac")).resolve().parent.parent / "release").read_text()
    yield from variants("openjdk-" + re.search(r'JAVA_VERSION="(\d+)', release)[1], "java")
    yield from variants("nodejs-" + re.match(r"v(\d+)", run("node", "-v").stdout)[1], "node")


def others(directory):
    for path in sorted(directory.glob("[!g]*-[0-9]*")):  # Go is no runtime in this sense
        program = path.name.partition("-")[0]
        yield from variants(path.name, path / "bin" / {"openjdk": "java", "nodejs": "node"}.get(
            program, program))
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
