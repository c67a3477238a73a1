#!/usr/bin/python3
"""Runs a command as root in a QEMU guest, in the current directory of this machine's files.

The guest sees them read-only. It fails if the command does, or if the kernel logs trouble.
"""
import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

TROUBLE = re.compile(r"WARNING:|BUG:|Oops|lockup|self-detected stall|detected stalls|"
                     r"blocked for more than|Kernel panic|general protection fault,")


def qemu_command(kernel: Path, exchange: Path, cpus: int) -> list[str]:
    """A kernel that knows it is in a VM uses spinlocks that report no contention."""
    return [
        "qemu-system-x86_64", "-accel", "tcg", "-cpu", "max,-hypervisor", "-smp", str(cpus),
        "-m", "2G",
        "-nodefaults", "-display", "none", "-no-reboot",
        "-kernel", str(kernel / "vmlinuz"), "-initrd", str(kernel / "initramfs.cpio"),
        "-append", "console=ttyS0 loglevel=5 panic=-1 mitigations=off",
        "-serial", f"file:{exchange}/console", "-serial", "file:/dev/stdout",
        "-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap",
        "-virtfs", f"local,path={exchange},mount_tag=exchange,security_model=none",
    ]


def script(kernel: Path, command: list[str]) -> str:
    return f"""
        export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/run/tmp TMPDIR=/run/tmp LANG=C.UTF-8
        export AGGPROF_TEST_GUEST={shlex.quote(str(kernel.resolve()))} PYTHONDONTWRITEBYTECODE=1
        cd {shlex.quote(os.getcwd())} && exec {shlex.join(command)}
    """


def run(kernel: Path, command: list[str], cpus: int, seconds: int) -> int:
    with tempfile.TemporaryDirectory(prefix="aggprof-guest-") as name:
        exchange = Path(name)
        (exchange / "script").write_text(script(kernel, command))
        qemu = subprocess.Popen(["timeout", "--foreground", str(seconds),
                                 *qemu_command(kernel, exchange, cpus)],
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        assert qemu.stdout
        try:
            while output := os.read(qemu.stdout.fileno(), 4096):
                sys.stdout.buffer.write(output)
                sys.stdout.flush()
        finally:
            qemu.terminate()
            qemu.wait()

        console, status = exchange / "console", exchange / "status"
        log = console.read_text(errors="replace") if console.exists() else ""
        if status.exists() and not TROUBLE.search(log):
            return int(status.read_text())
        problem = "logged trouble" if status.exists() else "did not finish"
        print(f"{log}\nthe guest {problem}; its kernel's log is above", file=sys.stderr)
        return 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpus", type=int, default=2)
    parser.add_argument("--seconds", type=int, default=900, help="give up after this long")
    parser.add_argument("kernel", type=Path, help="a directory made by guest-kernel.sh")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    return run(arguments.kernel, arguments.command, arguments.cpus, arguments.seconds)


if __name__ == "__main__":
    sys.exit(main())
