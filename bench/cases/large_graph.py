"""How soon a large workflow is under way."""

import json
import subprocess
import time
from pathlib import Path

STEPS = 100_000
WIDTH = 1000

TITLE = f"{STEPS:,} steps, until the first is done"
AMOUNT = (STEPS, "steps")
ROUNDS = 3
POOL = ["--nodes", "1", "--cpus", "2"]


def inputs(number):
    """Two steps of the layer above."""
    above = number - number % WIDTH - WIDTH
    return [f"f{above + (number + shift) % WIDTH}" for shift in (0, 37) if above >= 0]


def contenders(build):
    nsctl = build / "bin/nsctl"
    steps = [{"outputs": [f"f{n}"], "inputs": inputs(n), "command": f"touch f{n}"} for n in range(STEPS)]
    Path("rules").write_text("".join(f"f{n}: {' '.join(inputs(n))}\n\ttouch f{n}\n" for n in range(STEPS)))
    Path("json").write_text(json.dumps({"steps": steps}, indent=1))

    def contender(name):
        def play(run):
            start = time.perf_counter()
            accepted = run([nsctl, "submit", "--force", "-f", name])
            while not json.loads(subprocess.check_output([nsctl, "status", "--json"]))["done"]:
                time.sleep(0.01)
            seconds = time.perf_counter() - start
            run([nsctl, "cancel", "last"])
            return seconds, f"accepted in {accepted:.2f} s"

        return play

    return {"as rules": contender("rules"), "as JSON": contender("json")}
