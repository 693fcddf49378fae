"""A new pool's first job, whose one input all nodes need: three sites of six nodes, each behind a slow link.

The job is submitted as soon as the nodes are up, and the counts of the links include the probes."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests/system/harness"))
from sites import HEAD, Sites, can_make_namespaces  # noqa: E402

MEGABYTES = 20
RATE = 5_000_000  # bytes a second
NAMES = [f"{site}{number}" for number in range(6) for site in "abc"]

TITLE = f"{MEGABYTES} MB to 18 nodes behind three links of {RATE // 1_000_000} MB/s"
AMOUNT = (MEGABYTES * len(NAMES), "MB")
ROUNDS = 2
POOL = None
MISSING = [] if can_make_namespaces() else ["network namespaces with limited links"]


def first_job(programs, head_options=(), labelled=False):
    def contender(run):
        with contextlib.ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir=".."))
            sites = Sites([RATE] * 3)
            stack.callback(sites.remove)
            nsctl = [programs / "nsctl", "--state-dir", f"{folder}/head"]

            def start(namespace, program, name, *options):
                argv = [*namespace.wrapper, programs / program, "--state-dir", f"{folder}/{name}", *options]
                stack.callback(stack.enter_context(subprocess.Popen(argv, stderr=subprocess.DEVNULL)).terminate)

            def ask(*arguments):
                return subprocess.run([*nsctl, *arguments], capture_output=True, text=True).stdout.strip()

            start(sites.head, "nsplannerd", "head", "--listen", HEAD, *head_options)
            nodes = {name: sites.add_node(name, " abc".index(name[0])) for name in NAMES}
            token = ask("token")
            for name, node in nodes.items():
                label = ["--site", name[0]] if labelled else []
                start(node, "nsagent", name, "--name", name, "--cpus", "1", "--join", token, *label)
            while sum(node["state"] == "up" for node in json.loads(ask("nodes", "--json"))) < len(NAMES):
                time.sleep(0.02)
            seconds = run([*nsctl, "run", "--array", f"1-{len(NAMES)}", "--in", "input", "--", "wc", "-c", "input"])
            return seconds, f"at most {max(sites.carried()) / MEGABYTES / 1e6:.2f} copies a link"

    return contender


def contenders(build):
    Path("input").write_bytes(os.urandom(MEGABYTES * 1_000_000))
    links = [f"head,hub-{site},0.001,{RATE}" for site in "abc"] + [f"hub-{name[0]},{name},0.0001,1e9" for name in NAMES]
    Path("network.csv").write_text("\n".join(["from,to,latency,bandwidth", *links]))
    programs = build / "bin"
    return {
        "--servers off": first_job(programs, ["--servers", "off"]),
        "nothing configured": first_job(programs),
        "site labels": first_job(programs, labelled=True),
        "a topology file": first_job(programs, ["--topology", "network.csv"]),
    }
