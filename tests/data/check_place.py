"""nsctl place on graphs with known optima (OR-Library) and on research networks (Internet Topology Zoo)."""

import csv
import json
from pathlib import Path

from case import DataCheck


class Place(DataCheck):
    def place(self, *arguments):
        return json.loads(self.nsctl("place", "--json", *arguments))

    def test_every_p_center_optimum_is_found(self):
        with open(self.data / "optima/pmed/optima.csv") as file:
            graphs = list(csv.DictReader(file))
        self.assertEqual(len(graphs), 20)
        for graph in graphs:
            with self.subTest(graph["instance"]):
                _, *links = (self.data / f"optima/pmed/{graph['instance']}.txt").read_text().splitlines()
                rows = "".join(",".join(link.split()) + "\n" for link in links)
                Path(self.folder, "graph.csv").write_text("from,to,latency\n" + rows)
                answer = self.place("graph.csv", "--servers", graph["p"], "--bytes", "0")
                self.assertEqual(len(set(answer["servers"])), int(graph["p"]))
                self.assertEqual(answer["worst"], int(graph["p_center_opt"]))

    def test_every_network_is_read_whole_and_each_node_is_in_one_group(self):
        paths = sorted(self.data.glob("topologies/*ml"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                answer = self.place(path, "--bytes", "1G")
                vertices = path.read_text().count("node [" if path.suffix == ".gml" else "<node ")
                self.assertEqual(answer["nodes"] + answer["switches"], vertices)
                members = [answer["head"], *(name for group in answer["groups"] for name in group["members"])]
                self.assertEqual([len(members), len(set(members))], [answer["nodes"]] * 2)
                self.assertLessEqual(answer["time"], answer["gains"][0]["seconds"])

    def test_gml_and_graphml_of_one_network_give_one_plan(self):
        for name in "Carnet", "Rnp":
            one, other = (self.place(self.data / f"topologies/{name}.{suffix}") for suffix in ("gml", "graphml"))
            self.assertEqual((one["head"], one["links"]), (other["head"], other["links"]))
            self.assertAlmostEqual(one["time"], other["time"])

    def test_the_simulator_agrees_with_the_plan_and_finds_no_other_servers_quicker(self):
        def simulate(*options):
            return json.loads(self.nsctl("sim", "--json", "--topology", path, "--head", head, "--common", "1GB",
                                         "--ideal", "--policy", "uniform", *options))["distributed"]

        for path in sorted(self.data.glob("topologies/*.graphml")):
            with self.subTest(path.name):
                head = self.place(path, "--servers", "1", "--bytes", "0")["last"]  # far from the middle
                count = ["--servers", "3"]
                ours = simulate(*count)
                predicted = self.place(path, "--head", head, "--bytes", "1GB", *count)["time"]
                self.assertAlmostEqual(predicted, ours, delta=ours / 100)
                others = [["none"], ["connected", *count], *(["random", *count, "--seed", seed] for seed in "12345")]
                self.assertLessEqual(ours, min(simulate("--placement", *other) for other in others) * (1 + 1e-9))
