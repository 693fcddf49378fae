"""The estimates agree with R's survival package. Both are given the same plain CSV of each real log."""

import collections
import csv
import datetime
import json
import lzma
import shutil
import subprocess
from pathlib import Path

from case import DataCheck

TOLERANCE = 5e-5  # four digits


def alternate(outages, start):
    """The rows of nodes that are up from `start`, but for their outages, which may overlap."""
    for node, spans in outages.items():
        times = []
        for first, last in sorted(spans):
            if times and first <= times[-1]:
                times[-1] = max(times[-1], last)
            elif first < last:
                times += first, last
        yield from ((node, time, "down" if at % 2 else "up") for at, time in enumerate([start, *times]))


def figures(report):
    """Under the names that estimates.R prints."""
    for fit, mean in zip(report["fits"], ["mtbf", "mttr"]):
        state = fit["spells"]
        curve = [point for point in report["curves"] if point["spells"] == state]
        yield from ((f"{state}.{key}", fit[key]) for key in ("median", "p_value"))
        yield from ((f"{state}.{at}.at_risk", point["at_risk"]) for at, point in enumerate(curve, 1))
        for end in "", "_low", "_high":
            yield f"{state}.mean{end}", report["pool"][mean + end]
            yield from ((f"{state}.{key}{end}", fit[key + end]) for key in ("shape", "scale"))
            yield from ((f"{state}.{at}.survival{end}", point["survival" + end]) for at, point in enumerate(curve, 1))


class Estimates(DataCheck):
    def setUp(self):
        super().setUp()
        probe = ["Rscript", "-e", "library(survival)"]
        if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
            self.skipTest("R's survival package is missing; `scripts/setup data` installs it")

    def assert_agreement(self, rows):
        folder = Path(self.folder)
        with open(folder / "events.csv", "w", newline="") as file:
            csv.writer(file).writerows([("node", "time", "state"), *rows])
        ours = dict(figures(json.loads(self.nsctl("analyze", "--json", "events.csv"))))
        (folder / "curves.csv").write_text(self.nsctl("analyze", "--table", "curves", "events.csv"))
        command = ["Rscript", Path(__file__).with_name("estimates.R"), "events.csv", "curves.csv"]
        theirs = dict(csv.reader(subprocess.check_output(command, cwd=folder, text=True).splitlines()))
        self.assertEqual(ours.keys(), theirs.keys())
        worst = 0
        for name, text in theirs.items():
            if text == "NA":
                self.assertIsNone(ours[name], name)
                continue
            difference = abs(ours[name] - float(text)) / max(float(text), 1e-12)
            self.assertLess(difference, TOLERANCE, f"{name} is {ours[name]}, and {text} in R")
            worst = max(worst, difference)
        print(f"{len(theirs)} figures, within {worst:.1e} ... ", end="", flush=True)

    def test_mixed_pool(self):
        with open(self.data / "pools/mixed.csv", newline="") as file:
            self.assert_agreement(list(csv.reader(file))[1:])

    def test_microsoft_desktops(self):
        with lzma.open(self.data / "availability/microsoft.avt.xz", "rt") as file:
            nodes = {node: list(map(float, times)) for node, _, *times in map(str.split, file)}
        end = max(times[-1] for times in nodes.values() if times)
        self.assert_agreement(
            (node, time, "down" if at % 2 else "up")
            for node, times in nodes.items()
            for at, time in enumerate(times)
            if time < end
        )

    def test_lanl_clusters(self):
        def seconds(text):
            return datetime.datetime.strptime(text + " +0000", "%m/%d/%Y %H:%M %z").timestamp()

        outages = collections.defaultdict(list)
        with open(self.data / "availability/lanl-failures.csv", newline="") as file:
            for row in csv.DictReader(file):
                span = seconds(row["Prob Started"]), seconds(row["Prob Fixed"])
                outages[f"{row['System']}-{row['nodenum']}"].append(span)
        self.assert_agreement(alternate(outages, min(min(spans)[0] for spans in outages.values()) - 60))

    def test_gpu_servers(self):
        outages, started = collections.defaultdict(list), collections.defaultdict(list)
        for event in json.loads((self.data / "availability/infinitehbd-faults.json").read_text()):
            node, time = event["node_id"], round(event["event_time"] * 86400, 2)
            if event["event_type"] == "fault_start":
                started[node].append(time)
            elif started[node]:
                outages[node].append((started[node].pop(), time))
        self.assert_agreement(alternate(outages, 0))
