"""nsctl sim: graphs, bags of stated times, and networks."""

import json
from xml.etree import ElementTree

from harness import SystemTest

# 4.2e9 flop a second is the speed at which a task takes its stated time.
PAIR = "node,speed,bandwidth,latency\na,4.2e9,1e6,0\nb,4.2e9,1e6,0\n"

# Under heft: 2 s to fetch, 10 s to split, then one half at home and the other after 3 s on the way, and 1 s for
# each result.
FORK = {
    "dot": """/* a fork */ digraph "G" { size="7,7"; node [shape=box]
        root -> split [size=2e6]; split [size="42e9", label=<<b>x</b>>]
        subgraph halves { node [size=84e9]; left; "right" }  // both
        split -> {left right} [size=3000000]
        edge [size=1e6] left -> end; right:s -> end }""",
    "dax": """<?xml version="1.0"?><adag xmlns="http://pegasus.isi.edu/schema/DAX">
        <job id="split" runtime="10"><uses file="in" link="input" size="2000000"/>
          <uses file="l" link="output" size="3000000"/><uses file="r" link="output" size="3000000"/></job>
        <job id="left" runtime="20"><uses file="l" link="input" size="7"/><uses file="out" link="output" size="1e6"/></job>
        <job id="right"><profile namespace="pegasus" key="runtime">20</profile>
          <uses name="r" link="input"/><uses name="out" link="output" size="1e6"/></job>
        <child ref="left"><parent ref="split"/></child></adag>""",
    "json": json.dumps({"workflow": {
        "specification": {
            "tasks": [{"id": "split", "inputFiles": ["in"], "outputFiles": ["l", "r"], "children": ["left", "right"]},
                      {"id": "left", "inputFiles": ["l"], "outputFiles": ["lo"], "parents": ["split"]},
                      {"id": "right", "inputFiles": ["r"], "outputFiles": ["ro"], "parents": ["split"]}],
            "files": [{"id": name, "sizeInBytes": size * 10**6} for name, size in zip(["in", "l", "r", "lo", "ro"], [2, 3, 3, 1, 1])]},
        "execution": {"tasks": [{"id": name, "runtimeInSeconds": 10 if name == "split" else 20} for name in ("right", "split", "left")]}}}),
    "flow": "l r: in\n\t.time 10s\n\t.size 3MB\n\tsplit\nlo: l\n\t.time 20s\n\t.size 1MB\n\tleft\nro: r\n\t.time 20s\n\t.size 1MB\n\tright\n",
}


class SimWorkflows(SystemTest):
    def sim(self, *options):
        return self.nsctl("sim", "--json", *options).json

    def run_graph(self, text, *options, platform=PAIR):
        self.write("graph", text)
        self.write("platform.csv", platform)
        return self.sim("--workflow", "graph", "--platform", "platform.csv", *options)

    def test_one_graph_takes_the_same_time_in_every_format(self):
        self.write("in", "x" * 2_000_000)
        for name, text in FORK.items():
            for saved in text, "\ufeff" + text.replace("\n", "\r\n"):
                result = self.run_graph(saved, "--policy", "heft")
                self.assertAlmostEqual(result["makespan"], 2 + 10 + 3 + 20 + 1, msg=name)
                self.assertAlmostEqual(result["bound"], 2 + 10 + 20 + 1, msg=name)

    def test_a_transfer_pays_the_latency_of_two_links_and_a_message_none(self):
        chain = "digraph { node [size=10]; a; b; root [size=0]; end [size=0]; root -> a -> b -> end [size=100] }"
        result = self.run_graph(chain, "--policy", "olb", platform="speed,bandwidth,latency\n1,50,0.25\n")
        self.assertAlmostEqual(result["makespan"], 2.5 + 10 + 10 + 2.5)

    def test_all_policies_of_a_graph_are_compared_and_the_chart_names_its_steps(self):
        result = self.run_graph(FORK["dot"].replace("split", '"<a&>"'), "--policy", "all", "--gantt", "run.svg")
        self.assertLessEqual({"auto", "heft", "olb", "peft"}, {row["policy"] for row in result["policies"]})
        self.assertIn("<a&>, used", list(ElementTree.fromstring(self.read("run.svg")).itertext()))

    def test_a_range_in_a_workflow_is_spread_over_the_nodes(self):
        result = self.run_graph("part:\n\t.range 1-1000\n\t.time 1s\n\tmap {first} {last} > part\nsum: part\n\t.time 7s\n\tadd\n")
        self.assertAlmostEqual(result["bound"], 507)
        self.assertLess(result["makespan"], 520)

    def test_a_bad_graph_is_refused_with_its_place(self):
        job = '<adag>\n<job id="a" runtime="1"/>\n%s</adag>'
        for text, cause in [
            ("digraph { node [size=1]\na -> b -> c\nc -> a }", "line 2: the task a waits for itself, by the cycle a -> b -> c -> a"),
            ("digraph { a [size=1]; a -> a }", "cycle a -> a"),
            ("digraph {\na [size=many] }", "line 2: size is many"),
            ("digraph { a [size=1]\na -> b }", "line 2: the task b is named, but"),
            ('digraph {\na [size="1] }', "line 2: expected a value, but found a quote"),
            ("graph { a -- b }", "direction"),
            ("digraph " + "{" * 100_000, "nest"),
            ("digraph {}", "no task"),
            (job % '<job id="a" runtime="1"/>', "line 3: the task a is defined twice"),
            (job % '<job id="b"/>', "line 3: runtime is missing"),
            (job % '<job id="b" runtime="nan"/>', "line 3: runtime is nan"),
            (job % '<child ref="a"><parent ref="z"/></child>', "line 3: the task z"),
            (job % "<job>", "line 3"),
            ("<html/>", "<adag>"),
            ('{"workflow": {\n"specification": ]}', "line 2: this is not valid JSON"),
            ('{"workflow": {"tasks": []}}', "WfFormat 1.5"),
            (FORK["json"].replace("3000000", '"big"'), "sizeInBytes of l is big"),
            (FORK["json"].replace('"runtimeInSeconds": 10', '"x": 1'), "runtimeInSeconds of split is missing"),
        ]:
            self.write("graph", text)
            self.assertIn(cause, self.nsctl("sim", "--workflow", "graph", status=2).err)

    def test_a_time_below_zero_counts_as_none_and_is_reported(self):
        self.write("graph", '<adag>\n<job id="a" runtime="-3"/></adag>')
        done = self.nsctl("sim", "--workflow", "graph", "--json")
        self.assertEqual(done.json["makespan"], 0)
        self.assertIn("line 2: numbers below 0", done.err)

    def test_min_min_assigns_a_bag_exactly_however_it_was_saved(self):
        for text in ["a,b\n4.000001,6\n3,9\n8,2.5\n", "Times\r\n\r\ntask;a;b\r\nx;4,000001;6\r\ny;3;9\r\nz;8;2,5\r\n"]:
            self.write("times.csv", text)
            result = self.sim("--times", "times.csv", "--policy", "min-min")
            self.assertEqual((result["makespan"], result["assignment"]), (7.000001, ["a", "a", "b"]))

    def test_bad_times_are_refused_with_their_place(self):
        for text, cause in [("a,b\n1,2\n3\n", "line 3"), ("a,b\n1,x\n", "line 2"), ("a,a\n1,2\n", "two nodes"),
                            ("1.5,2\n3,4\n", "name"), ("a,b\n", "no header"), ("a,b\nx,y\n1,2\n", "line 2")]:
            self.write("times.csv", text)
            self.assertIn(cause, self.nsctl("sim", "--times", "times.csv", status=2).err)

    def on_site(self, *options):
        """Four nodes behind a link that takes 100 s for the input."""
        self.write("net.csv", "from,to,latency,bandwidth\nhead,n0,0,1e6\n" + "".join(f"n0,n{i},0,1e9\n" for i in (1, 2, 3)))
        return self.sim("--topology", "net.csv", "--head", "head", "--common", "100MB", "--ideal", "--policy", "uniform", *options)

    def test_a_server_makes_the_input_cross_a_slow_link_once(self):
        self.assertAlmostEqual(self.on_site("--placement", "none")["distributed"], 400)
        served = self.on_site()
        self.assertEqual(served["servers"], 1)
        self.assertAlmostEqual(served["distributed"], 100)

    def test_a_group_goes_on_from_where_it_was_when_its_server_dies(self):
        for victim in range(4):
            rows = [f"n{i},1000000000,up\n" for i in range(4)] + [f"n{victim},1000001040,down\n"]
            self.write("log.csv", "node,time,state\n" + "".join(rows))
            result = self.on_site("--outages", "log.csv", "--start", "1000s", "--silence", "5s", "--placement", "connected")
            self.assertAlmostEqual(result["distributed"], 105 if victim == 0 else 100, places=3)
