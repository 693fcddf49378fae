"""What a node on which every task fails costs a job."""

from pathlib import Path

TASKS = 1000

TITLE = f"{TASKS:,} tasks of 5 ms, 2 slots a node"
AMOUNT = (TASKS, "tasks")
ROUNDS = 3
POOL = ["--nodes", "2", "--cpus", "2"]


def contenders(build):
    nsctl = build / "bin/nsctl"
    Path("task").write_text('#!/bin/sh\n[ "$NS_NODE" = node1 ] && exec sleep 0.005\n')
    Path("task").chmod(0o755)

    def contender(verb):
        def play(run):
            run([nsctl, verb, "node2"])
            return run([nsctl, "run", "--array", f"1-{TASKS}", "--", "./task"])  # a failed unit stops the benchmark

        return play

    return {"the sound node alone": contender("drain"), "beside a broken one": contender("resume")}
