"""The whole analysis of Microsoft's 51,663 desktops, against R reading them and fitting one Weibull.

It needs R's survival package, and the data beside the checkout or under $SHARED."""

import lzma
import os
import shutil
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
LOG = Path(os.environ.get("SHARED", BENCH.parent.parent / "shared")).resolve() / "data/availability/microsoft.avt.xz"

TITLE = "analyze a million events"
AMOUNT = (51_663, "nodes")
ROUNDS = 5
POOL = None
MISSING = [str(need) for need, found in [(LOG, LOG.exists()), ("Rscript", shutil.which("Rscript"))] if not found]


def contenders(build):
    analyze = [build / "bin/nsctl", "analyze"]
    lines = lzma.decompress(LOG.read_bytes()).splitlines(keepends=True)
    Path("once.avt").write_bytes(b"".join(lines))
    Path("tenfold.avt").write_bytes(b"".join(b"%d%s" % (copy, line) for copy in range(10, 20) for line in lines))
    return {
        "R: scan and survreg": ["Rscript", BENCH / "weibull.R", "once.avt"],
        "nsctl analyze": [*analyze, "once.avt"],
        "nsctl analyze --json": [*analyze, "--json", "once.avt"],
        "a tenth of ten times the nodes": lambda run: run([*analyze, "tenfold.avt"]) / 10,
    }
