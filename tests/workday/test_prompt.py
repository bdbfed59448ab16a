"""The prompt of `headrace sql`, on a terminal."""

import contextlib
import fcntl
import os
import pty
import select
import subprocess
import termios
import time

import pytest
from harness import HEADRACE


class Screen:
    def __init__(self, descriptor):
        self.descriptor, self.unread = descriptor, b""

    def wait_for(self, text):
        """Returns what came before."""
        while text.encode() not in self.unread:
            assert select.select([self.descriptor], [], [], 120)[0], self.unread
            self.unread += os.read(self.descriptor, 4096)
        before, _, self.unread = self.unread.partition(text.encode())
        # A prompt is shown just before the editor takes the terminal, which until then keeps
        # control keys to itself.
        while text.endswith("> ") and termios.tcgetattr(self.descriptor)[3] & termios.ICANON:
            time.sleep(0.005)
        return before.decode()

    def type(self, keys):
        """Presses keys at the prompt, and returns all that is shown before the next one."""
        os.write(self.descriptor, keys.encode())
        return self.wait_for("\nheadrace> ")


@pytest.fixture
def history(project, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(project.folder / "state"))
    return project.folder / "state/headrace/sql_history"


@contextlib.contextmanager
def prompt(project):
    screen, terminal = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)

    def take_terminal():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    with project.start(
        "sql", "--format=csv", start_new_session=True, preexec_fn=take_terminal, **streams
    ) as process:
        try:
            shown = Screen(screen)
            shown.wait_for("headrace> ")
            yield shown
            os.write(screen, b"\x04")
            assert process.wait(120) == 0
        finally:
            process.kill()


def test_tab_completes_keywords_tables_columns_and_functions(project, history):
    project.sql("CREATE SCHEMA shop; CREATE TABLE shop.customers AS SELECT 'é' AS family_name")
    with prompt(project) as screen:
        shown = screen.type("from sho\tcus\tsele\tuppe\t(fam\t) AS n;\n")
    assert "n\r\nÉ" in shown


def test_history_outlasts_the_process_and_holds_no_secret(project, history):
    with prompt(project) as screen:
        assert "x\r\n42" in screen.type("SELECT 40 +\n2 AS x;\n")
        assert "PARSE_SYNTAX_ERROR" in screen.type("CREATE CONNECTION password 'hunter2';\n")
    assert "hunter2" not in history.read_text()
    assert history.stat().st_mode & 0o077 == 0
    with prompt(project) as screen:
        assert "x\r\n42" in screen.type("\x1b[A\n")


def test_control_c_drops_what_was_typed(project, history):
    with prompt(project) as screen:
        os.write(screen.descriptor, b"SELECT nonsense\n")
        screen.wait_for("        > ")
        os.write(screen.descriptor, b"more")
        screen.wait_for("more")
        screen.type("\x03")
        assert "x\r\n1" in screen.type("SELECT 1 AS x;\n")


def test_control_c_is_not_lost_while_the_editor_is_busy(project, history):
    with prompt(project) as screen:
        for _ in range(10):
            os.write(screen.descriptor, b"go " * 300)
            screen.wait_for("go ")
            screen.type("\x03")
        assert "x\r\n1" in screen.type("SELECT 1 AS x;\n")


def test_other_commands_do_not_load_the_editor():
    assert "libedit" not in subprocess.check_output(["ldd", HEADRACE], text=True)
