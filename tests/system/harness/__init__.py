"""What the system tests share. A test derives from SystemTest, or from PoolTest to be given a pool."""

from .case import PoolTest, SystemTest, lines, slow
from .processes import descendants, is_alive, peak_memory, wait_for
from .tasks import Gate, HeldTask
from .terminal import Terminal

__all__ = [
    "Gate",
    "HeldTask",
    "PoolTest",
    "SystemTest",
    "Terminal",
    "descendants",
    "is_alive",
    "lines",
    "peak_memory",
    "slow",
    "wait_for",
]
