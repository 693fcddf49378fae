"""nsctl sim on published workflows, bags and networks, by a few runs of the benchmarks."""

import json
import subprocess
from pathlib import Path

from case import NSCTL, DataCheck

BENCH = Path(__file__).parents[2] / "bench"


class Simulator(DataCheck):
    def bench(self, program, *options):
        """The rows of its tables, each by the titles of the columns."""
        command = [BENCH / program, "--nsctl", NSCTL, "--data", self.data, *map(str, options)]
        lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=600).stdout.splitlines()
        rows, titles = [], None
        for line in lines:
            cells = line.strip("| ").split(" | ")
            if not line.startswith("|"):
                titles = None
            elif not titles:
                titles = cells
            elif cells[0] != "---":
                rows.append(dict(zip(titles, cells)))
        self.assertTrue(rows)
        return rows

    def assert_as_published(self, rows, policies):
        for row in rows:
            for policy in policies:
                self.assertNotIn("*", row[policy], row)

    def test_every_workflow_runs_each_of_its_tasks_and_ends_after_its_bound(self):
        for path in sorted((self.data / "workflows").glob("*/*")):
            text = path.read_text()
            if path.suffix == ".json":
                tasks = len(json.loads(text)["workflow"]["specification"]["tasks"])
            else:
                tasks = text.count("<job ") or sum("task" in line and "->" not in line for line in text.splitlines())
            result = json.loads(self.nsctl("sim", "--json", "--workflow", path, "--policy", "heft"))
            self.assertEqual((result["attempts"], result["unfinished"]), (tasks, 0), path)
            self.assertGreaterEqual(result["makespan"], result["bound"] * (1 - 1e-9), path)

    def test_bags_end_as_published(self):
        rows = self.bench("heuristics", 1, 2, 3, "--row", "5,100", "--row", "10,10", "--runs", 10, "--auto-runs", 0)
        self.assert_as_published(rows, ["min-min", "max-min", "sufferage"])

    def test_workflows_end_and_are_planned_as_published(self):
        rows = self.bench("heuristics", 5, 7, "--row", "MONTAGE,10", "--row", "0.4,10", "--runs", 20, "--auto-runs", 0)
        self.assert_as_published(rows, ["hcpt", "lookahead", "peft"])

    def test_auto_is_as_good_as_the_best_heuristic(self):
        chosen = ["--row", "10,1", "--row", "2,100", "--row", "LIGO,10", "--row", "0.6,10"]
        for row in self.bench("heuristics", *"123456", *chosen, "--runs", 5):
            self.assertLessEqual(float(row["auto / best"]), 1.01, row)

    def test_the_bags_of_braun_end_at_their_known_makespans(self):
        for row in self.bench("heuristics", "braun"):
            self.assertEqual(row["min-min"], row["published"])
            self.assertLessEqual(float(row["auto / best"]), 1.02, row)

    def test_auto_loses_less_to_outages_than_heft(self):
        stretched = self.bench("heuristics", "outages", "--runs", 5)[-1]
        self.assertLess(float(stretched["auto / heft"]), 1, stretched)

    def test_the_flow_centre_distributes_data_no_later_than_other_servers(self):
        for row in self.bench("distribution", "--runs", 3):
            for other in "head alone", "random, best", "best connected":
                self.assertLessEqual(float(row["flow centre"]), float(row[other]), row)
