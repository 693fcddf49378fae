"""The time from typing a command to its result, on a pool that is up and idle."""

TITLE = "one true"
AMOUNT = (1, "runs")
ROUNDS = 200
POOL = ["--nodes", "1", "--cpus", "2"]


def contenders(build):
    return {
        "true": ["true"],
        "nsctl run -- true": [build / "bin/nsctl", "run", "--", "true"],
    }
