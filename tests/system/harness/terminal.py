"""A pseudo-terminal for nsctl to run on."""

import fcntl
import os
import re
import signal
import termios

from .processes import wait_for


def _take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    for number in signal.SIGHUP, signal.SIGINT:  # which nohup or a shell may have left ignored
        signal.signal(number, signal.SIG_DFL)


class Terminal:
    """Give `launch` as options to whatever starts the process."""

    def __init__(self, test, columns=100):
        try:
            master, slave = os.openpty()
        except OSError as error:
            test.skipTest(f"no pseudo-terminal: {error}")
        os.set_blocking(master, False)
        termios.tcsetwinsize(slave, (24, columns))
        self._master = test.enterContext(open(master, "r+b", buffering=0))
        test.addCleanup(os.close, slave)
        self._received = b""
        self.launch = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        self.launch |= {"preexec_fn": _take_terminal, "env": {"TERM": "xterm"}}

    def received(self):
        while data := self._master.read(65536):
            self._received += data
        return self._received.decode(errors="replace")

    def screen(self):
        """The lines that stay visible, given that each redrawing starts at the margin and clears the rest."""
        rows = [row.rpartition("\r")[2].replace("\033[K", "") for row in self.received().split("\r\n")]
        return [row for row in rows if row]

    def await_match(self, pattern):
        return wait_for(f"{pattern!r} on the terminal", lambda: re.search(pattern, self.received()))

    def press_ctrl_c(self):
        self._master.write(b"\x03")

    def hang_up(self):
        self._master.close()
