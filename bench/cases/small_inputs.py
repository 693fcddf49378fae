"""Many small files, from the submit folder to a task. They are new in each round."""

import json
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

FILES = 10_000

TITLE = f"{FILES:,} inputs of 1 to 4 kB"
AMOUNT = (FILES, "files")
ROUNDS = 7
POOL = ["--nodes", "1", "--cpus", "1"]


def renew():
    """Also waits for the last sandbox to be removed, and lets the disk catch up."""
    while any(Path(os.environ["NS_STATE_DIR"]).glob("nodes/*/work/*")):
        time.sleep(0.01)
    shutil.rmtree("copy", ignore_errors=True)
    os.mkdir("copy")
    for number in range(FILES):
        path = Path(f"tree/{number // 100}/{number}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.urandom(random.Random(number).randint(1000, 4000)))
    os.sync()


def contenders(build):
    nsctl = build / "bin/nsctl"
    job = [nsctl, "run", "--in", "tree", "--", "true"]

    def tar(run):
        renew()
        return run(["sh", "-c", "tar -cf - tree | tar -xf - -C copy"])

    def fresh(run):
        renew()
        return run(job)

    def again(run):
        run(job)
        while any(Path(os.environ["NS_STATE_DIR"]).glob("nodes/*/work/*")):
            time.sleep(0.01)
        seconds = run(job)
        return seconds, f"sent {json.loads(subprocess.check_output([nsctl, 'status', '--json']))['sent']:,} bytes"

    return {"tar, piped to tar": tar, "nsctl run": fresh, "nsctl run again": again}
