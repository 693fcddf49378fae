"""What a sandbox adds to a task whose inputs are on its node already."""

import os
from pathlib import Path

TASKS = 2000
INPUTS = 20

TITLE = f"{TASKS:,} x /bin/true, 1 slot, {INPUTS} inputs of 10 kB"
AMOUNT = (TASKS, "tasks")
ROUNDS = 7
POOL = ["--nodes", "1", "--cpus", "1"]


def contenders(build):
    for folder, count in ("common", INPUTS), ("own", TASKS):
        os.mkdir(folder)
        for number in range(1, count + 1):
            Path(f"{folder}/{number}").write_bytes(os.urandom(10_000))
    job = [build / "bin/nsctl", "run", "--array", f"1-{TASKS}"]

    def each(*options):
        def contender(run):
            seconds = run([*job, *options, "--", "/bin/true"])
            return seconds, f"{seconds / TASKS * 1000:.2f} ms a task"

        return contender

    return {
        "in place": each(),
        "sandboxed": each("--in", "common"),
        "and one input of its own": each("--in", "common", "--in", "own/{}"),
    }
