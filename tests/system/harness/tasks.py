"""Tasks that stay running for exactly as long as a test needs them to."""

import fcntl
from typing import NamedTuple

from .processes import wait_for
from .scratch import read


class Gate:
    """The shell command `passage` blocks until the gate is opened."""

    def __init__(self, test, name="gate"):
        self._file = (test.work / name).open("w")
        test.addCleanup(self.open)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self.passage = f"flock --shared '{self._file.name}' true"

    def open(self):
        self._file.close()


class Start(NamedTuple):
    unit: int
    node: str
    pid: int


class HeldTask:
    """A program that notes its start, waits to be released, runs `then`, and prints its unit.

    The test fails if one unit ever runs twice at once: the kernel keeps a unit's lock for as long as any
    process of the attempt lives."""

    def __init__(self, test, first="", then=""):
        self._log = test.work / "starts"
        gate = Gate(test)
        self.release = gate.open
        self.program = test.script(
            "held",
            f"""
            exec 9> "lock.$NS_FIRST"
            flock --nonblock 9 || echo "$NS_FIRST" >> overlaps
            {first}
            echo "$NS_FIRST $NS_NODE $$" >> starts
            {gate.passage}
            {then}
            echo "$NS_FIRST"
            """,
        )
        test.addCleanup(lambda: test.assertEqual(test.read("overlaps"), "", "units ran twice at once"))

    def starts(self):
        rows = map(str.split, read(self._log).splitlines())
        return [Start(int(unit), node, int(pid)) for unit, node, pid in rows]

    def await_starts(self, count):
        wait_for(f"{count} starts", lambda: len(self.starts()) >= count)
        return self.starts()
