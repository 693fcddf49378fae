"""What the system tests share. A test derives from SystemTest, or from PoolTest to be given a pool."""

from .case import PoolTest, SystemTest, lines, slow
from .processes import descendants, is_alive, peak_memory, wait_for
from .sandbox import MB, SandboxTest, describe, digest, size_of
from .tasks import Gate, HeldTask
from .terminal import Terminal

__all__ = [
    "Gate",
    "HeldTask",
    "MB",
    "PoolTest",
    "SandboxTest",
    "SystemTest",
    "Terminal",
    "descendants",
    "describe",
    "digest",
    "is_alive",
    "lines",
    "peak_memory",
    "size_of",
    "slow",
    "wait_for",
]
