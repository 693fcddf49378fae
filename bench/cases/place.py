"""The flow centres of the ten smaller pmed graphs of OR-Library, against SciPy's integer programs.

It needs SciPy, and the data beside the checkout or under $SHARED. SciPy also proves each answer."""

import importlib.util
import os
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
PMED = Path(os.environ.get("SHARED", BENCH.parent.parent / "shared")).resolve() / "data/optima/pmed"

TITLE = "ten p-centers"
AMOUNT = (10, "graphs")
ROUNDS = 1
POOL = None
MISSING = [str(need) for need, found in [(PMED, PMED.exists()), ("SciPy", importlib.util.find_spec("scipy"))] if not found]


def contenders(build):
    graphs = {}
    for number in range(1, 20, 2):
        title, *links = map(str.split, (PMED / f"pmed{number}.txt").read_text().splitlines())
        Path(f"{number}.csv").write_text("".join(",".join(link) + "\n" for link in links))
        graphs[f"{number}.csv"] = title[2]

    def each(command):
        return lambda run: sum(run(command(path, servers)) for path, servers in graphs.items())

    return {
        "SciPy: shortest_path and milp": each(lambda path, p: [sys.executable, BENCH / "p_center.py", path, p]),
        "nsctl place": each(lambda path, p: [build / "bin/nsctl", "place", path, "--servers", p, "--bytes", "0"]),
    }
