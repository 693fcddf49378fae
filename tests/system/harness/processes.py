"""Waiting for conditions, and looking at processes through /proc."""

import contextlib
import ctypes
import os
import re
import signal
import time
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def wait_for(what, condition, seconds=40):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + seconds
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def _parent_of(pid):
    """None for a process that has ended, even if nobody has reaped it yet."""
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[:2]
    except (OSError, ValueError):
        return None
    return None if state in b"ZX" else int(parent)


def is_alive(pid):
    return _parent_of(pid) is not None


def descendants(pid=None):
    """The live processes below this one. By default, those are all that the test has given rise to."""
    parents = {int(name): _parent_of(name) for name in os.listdir("/proc") if name.isdigit()}
    found = [pid or os.getpid()]
    for ancestor in found:
        found += [child for child, parent in parents.items() if parent == ancestor]
    return found[1:]


def peak_memory(pid):
    """In bytes."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024


def adopt_orphans():
    """Keeps daemonised processes among our descendants."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def end_descendants():
    while pids := descendants():
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.005)
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
