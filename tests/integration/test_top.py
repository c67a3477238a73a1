"""The live view, in tmux."""
import re

import pytest

from harness import AGGPROF, aggprof, one_message, run, wait_for, workload

pytestmark = pytest.mark.slow


class Terminal:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *arguments, **options):
        return run("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *arguments, **options).stdout

    def shows(self, pattern, *keys):
        """Presses the keys, and returns the screen once the pattern is on it."""
        for key in keys:
            self.tmux("send-keys", key)
        return wait_for(lambda: (screen := self.tmux("capture-pane", "-p")) and re.search(
            pattern, screen, re.MULTILINE) and screen, pattern)


@pytest.fixture
def top(tmp_path, spawn):
    terminal = Terminal(tmp_path / "tmux")
    busy = spawn(workload("split"), 1000)
    terminal.tmux("new-session", "-d", "-x", 100, "-y", 24,
                  f"{AGGPROF} top -F 499 -e cpu,offcpu,usage -p {busy.pid}; "
                  "echo ended with $?; cat")
    yield terminal
    terminal.tmux("kill-server", status=None)


def test_keys_search_open_callers_switch_and_pause(top):
    top.shows(r"split +sixty\n.*split +thirty\n")
    assert "sixty" not in top.shows(r"/THIR  q quit", "/", "THIR", "Enter")
    top.shows(r"%  thirty\n.*%  main\n", "Enter")
    top.shows(r"/THIR", "Escape")
    top.shows(r"split +sixty", "Escape")
    top.shows(r"CPU time  process +pid\n", "g", "g")
    top.shows(r"^offcpu on", "p")
    top.shows(r"\Ausage on(.*\n)+.*RSS.*\n.*iB .* split +\d+", "p", "s", "s", "Enter")
    paused = top.shows(r"\Acpu on(.*\n)*PAUSED", "p", "Space")
    run("sleep", 1.5)
    assert top.shows("PAUSED") == paused
    assert top.shows(r"^q quit", "Space").splitlines()[0] != paused.splitlines()[0]
    assert "sixty" not in top.shows("ended with 0", "q")


def test_it_fits_a_terminal_that_is_resized(top):
    top.shows("sixty")
    top.tmux("resize-window", "-x", 30, "-y", 6)
    narrow = top.shows(r"\Acpu on .{22}…\n(.*\n){4}q quit.{23}…")
    assert "self  inclusive" in narrow
    top.tmux("resize-window", "-x", 3, "-y", 1)
    top.shows("q …")
    top.tmux("resize-window", "-x", 120, "-y", 30)
    top.shows(r"split +sixty\n(.*\n){25}.*Enter callers")


def test_without_a_terminal_it_says_what_to_use(spawn):
    one_message(aggprof("top", "-p", spawn("cat").pid, status=1), "needs a terminal", "record")
