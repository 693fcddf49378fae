"""The cost of a task that does nothing."""

from pathlib import Path

TASKS = 10_000

TITLE = f"{TASKS:,} x /bin/true, 2 slots"
AMOUNT = (TASKS, "tasks")
ROUNDS = 7
POOL = ["--nodes", "1", "--cpus", "2"]


def contenders(build):
    Path("values").write_text("".join(f"{number}\n" for number in range(TASKS)))
    return {
        "xargs -P2 -n1": ["xargs", "-P2", "-n1", "-a", "values", "/bin/true"],
        "nsctl run": [build / "bin/nsctl", "run", "--each-line", "values", "--", "/bin/true"],
        "vfork loop": [build / "bench/spawn", "2", str(TASKS), "/bin/true", "0"],
    }
