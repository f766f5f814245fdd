"""Types at `volley sql` through a pseudo-terminal. The program's path is the first argument."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import sys
import tempfile
import termios
import time
import unittest
from pathlib import Path

VOLLEY = str(Path(sys.argv.pop(1)).resolve())
CTRL_C, CTRL_D, CTRL_R, UP = "\x03", "\x04", "\x12", "\x1b[A"
PATIENCE_SECONDS = 120

# A trillion rows, from a table of four.
ENDLESS = "SELECT MAX({}) FROM {};".format(
    " + ".join(f"t{index}.n" for index in range(20)), ", ".join(f"visits t{index}" for index in range(20))
)


class Terminal:
    def __init__(self, folder, *arguments):
        self.pid, self.device = pty.fork()
        if self.pid == 0:
            os.chdir(folder)
            environment = {**os.environ, "TERM": "xterm", "HOME": folder, "VOLLEY_HISTORY": "history"}
            os.execve(VOLLEY, [VOLLEY, "sql", *arguments], environment)
        fcntl.ioctl(self.device, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 600, 0, 0))
        self.unread = b""
        self.exit_code = None
        self.greeting = self.await_prompt()

    def expect(self, pattern):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := re.search(pattern.encode(), self.unread, re.DOTALL)):
            if not select.select([self.device], [], [], max(deadline - time.monotonic(), 0))[0]:
                raise AssertionError(f"No {pattern!r} in {self.unread[-2000:]!r}")
            self.unread += os.read(self.device, 65536)
        passed, self.unread = self.unread[:found.end()], self.unread[found.end():]
        return passed

    def await_prompt(self, prompt="volley> "):
        """Waits also for the editor to take over the terminal, since keys mean other things before."""
        passed = self.expect(prompt)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while termios.tcgetattr(self.device)[3] & termios.ICANON and time.monotonic() < deadline:
            time.sleep(0.01)
        return passed

    def type(self, keys, then_see):
        os.write(self.device, keys.encode())
        self.expect(then_see)

    def enter(self, keys, then_see):
        self.type(keys + "\n", then_see)
        self.await_prompt()

    def leave(self):
        os.write(self.device, CTRL_D.encode())
        self.exit_code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self.exit_code

    def close(self):
        if self.exit_code is None:
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
        os.close(self.device)


class Shell(unittest.TestCase):
    def setUp(self):
        self.folder = self.enterContext(tempfile.TemporaryDirectory())
        script = (Path(__file__).parent / "visits.sql").read_bytes()
        subprocess.run([VOLLEY, "sql"], input=script, cwd=self.folder, check=True, capture_output=True)

    def open(self, *arguments):
        terminal = Terminal(self.folder, *arguments)
        self.addCleanup(terminal.close)
        return terminal

    def test_lines_errors_timing_and_a_history_that_lasts(self):
        terminal = self.open()
        terminal.enter("help", "SHOW TABLES;")
        terminal.type("SELECT SUM(n) * 100\n", r"\.\.\.> ")
        terminal.enter("FROM visits;", r"4600.*Time: [\d.]+ m?s")
        terminal.enter("SELECT citi FROM visits;", r"\^\^\^\^.*Did you mean \[city\]")
        self.assertEqual(terminal.leave(), 0)

        terminal = self.open()
        terminal.enter(UP + UP, "4600")
        terminal.type(CTRL_R + "citi", "citi FROM visits")

    def test_completion_knows_where_a_table_or_a_file_belongs(self):
        Path(self.folder, "raw").mkdir()
        Path(self.folder, "raw/it's.csv").write_text("amount\n1234\n")
        terminal = self.open()
        terminal.type("sel\t", "SELECT")
        terminal.type(" MAX(pric\t", "e")
        terminal.type(") * 111 FROM v\t", "sits")
        terminal.enter(";", "888")
        terminal.type("SELECT * FROM 'r\t", "w/")
        terminal.type("\t", r"it''s\.csv'")
        terminal.enter(";", "1234")

    def check_progress_and_cancelling(self, terminal):
        terminal.type(ENDLESS + "\n", r"\d+ rows read, [\d.]+ s")
        terminal.type(CTRL_C, "Cancelled")
        terminal.await_prompt()
        terminal.enter("SELECT COUNT(*) * 111 FROM visits;", "444")

    def test_progress_and_cancelling(self):
        self.check_progress_and_cancelling(self.open())

    def test_progress_and_cancelling_on_a_server(self):
        command = [VOLLEY, "serve", "--port", "0"]
        server = self.enterContext(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE, text=True))
        self.addCleanup(server.kill)
        url = next(found[1] for line in server.stderr if (found := re.search(r"listening on (\S+)", line)))
        terminal = self.open("--url", url.replace("//", "//ada:swordfish@"))
        self.assertIn(b"on 127.0.0.1:", terminal.greeting)
        self.assertNotIn(b"swordfish", terminal.greeting)
        self.check_progress_and_cancelling(terminal)


if __name__ == "__main__":
    unittest.main()
