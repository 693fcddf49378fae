"""What it costs to go from one step of a workflow to the next."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

STEPS = 1000

TITLE = f"a chain of {STEPS:,} steps"
AMOUNT = (STEPS, "steps")
ROUNDS = 3
POOL = ["--nodes", "1", "--cpus", "2"]

# The second needs a shell in any runner, and reads its input.
COMMANDS = {"touch": "touch {out}", "shell": "cat {in} > {out}"}


def contenders(build):
    os.environ["CATALOG_HOST"] = "127.0.0.1:9"  # Makeflow advertises only if asked to; this makes sure
    runners = {
        "makeflow": ["makeflow", "-T", "local", "chain"],
        "nsctl run": [build / "bin/nsctl", "run", "-f", "chain"],
        "make": ["make", "-f", "chain", f"f{STEPS}"],
    }

    def contender(runner, command):
        names = [{"in": f"f{number}", "out": f"f{number + 1}"} for number in range(STEPS)]
        text = "".join(f"{{out}}: {{in}}\n\t{command}\n".format_map(each) for each in names)

        def play(run):
            with contextlib.chdir(tempfile.mkdtemp(dir=".")):  # where no earlier run is remembered
                Path("chain").write_text(text)
                Path("f0").write_text("a line\n")
                seconds = run(runner)
                assert Path(f"f{STEPS}").exists()
            return seconds, f"{seconds / STEPS * 1000:.2f} ms a step"

        return play

    return {
        f"{name}, {kind}": contender(runner, command)
        for kind, command in COMMANDS.items()
        for name, runner in runners.items()
        if shutil.which(runner[0])
    }
