"""nsctl place FILE: servers for a network on paper."""

import itertools
import random
from xml.etree import ElementTree

from harness import SystemTest

SITES = "from,to,latency,bandwidth,role\n" + "".join(
    f"{site},,,,switch\nhq,{site},0.01,1e6\n" + "".join(f"{site},{site}{n},0.0001,1e8\n" for n in range(6))
    for site in "abc"
)
LINE = "from,to,latency\na,b,1\nb,c,2\nc,d,4\n"


def graphml(nodes, edges, direction="undirected"):
    """Nodes are {id: attributes}, and edges (source, target, attributes)."""

    def data(kind, attributes):
        return "".join(f'<data key="{kind}{name}">{value}</data>' for name, value in attributes.items())

    keys = {("node", name) for each in nodes.values() for name in each}
    keys |= {("edge", name) for *_, each in edges for name in each}
    return "\n".join([
        '<?xml version="1.0"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *(f'<key id="{kind}{name}" for="{kind}" attr.name="{name}" attr.type="string"/>' for kind, name in keys),
        f'<graph edgedefault="{direction}">',
        *(f'<node id="{name}">{data("node", each)}</node>' for name, each in nodes.items()),
        *(f'<edge source="{a}" target="{b}">{data("edge", each)}</edge>' for a, b, each in edges),
        "</graph></graphml>",
    ])


class Place(SystemTest):
    def place(self, text, *options):
        return self.nsctl("place", "--json", self.write("net", text), *options).json

    def refusal(self, text, *options):
        return self.nsctl("place", self.write("net", text), *options, status=2).err


class Choice(Place):
    def test_without_bytes_it_is_the_p_centre(self):
        chance = random.Random(1)
        for count in range(4, 12):
            links = {(chance.randrange(b), b): chance.randint(1, 50) for b in [*range(1, count)] * 2}
            far = [[0 if a == b else links.get((min(a, b), max(a, b)), 1e9) for a in range(count)] for b in range(count)]
            for via, a, b in itertools.product(range(count), repeat=3):
                far[a][b] = min(far[a][b], far[a][via] + far[via][b])

            def worst(servers):
                return max(min(row[int(server)] for server in servers) for row in far)

            text = "".join(f"{a},{b},{latency}\n" for (a, b), latency in links.items())
            answer = self.place(text, "--servers", 3, "--bytes", 0)
            self.assertEqual(len(answer["servers"]), 3)
            self.assertEqual(answer["worst"], worst(answer["servers"]))
            self.assertEqual(answer["worst"], min(map(worst, itertools.combinations(range(count), 3))))

    def test_the_cost_counts_bandwidth_availability_and_speed(self):
        text = "from,to,latency,bandwidth,availability,speed\na,b,1,100,0.5\nb,c,1,1000,1\na,,,,,4\nb,,,,0.8,1\nc,,,,,1\n"
        answer = self.place(text, "--servers", 1, "--bytes", 100, "--own", 200)
        self.assertEqual(answer["servers"], ["a"])
        self.assertAlmostEqual(answer["worst"], (2 + (100 + 200 / 2) / 100) / 0.5 / 0.8)

    def test_each_site_gets_a_server_and_the_input_crosses_its_link_once(self):
        answer = self.place(SITES, "--head", "hq", "--bytes", "100MB")
        self.assertEqual([name[0] for name in answer["servers"]], list("abc"))
        for group in answer["groups"][1:]:
            self.assertEqual([name[0] for name in group["members"]], [group["server"][0]] * 5)
        self.assertEqual((answer["busiest"]["copies"], answer["busiest_alone"]["copies"]), (1, 6))
        self.assertEqual([round(gain["seconds"]) for gain in answer["gains"][:4]], [600, 600, 600, 100])
        text = self.nsctl("place", "net", "--head", "hq", "--bytes", "100MB").out
        self.assertRegex(text, r"With 3 servers.* in 100s(.|\n)*6 copies(.|\n)*\n +3 +100s +83.3% .*chosen")

    def test_one_very_slow_node_does_not_leave_the_others_without_servers(self):
        answer = self.place(SITES + "hq,laptop,0.01,1e3\n", "--head", "hq", "--bytes", "100MB")
        self.assertEqual([name[0] for name in answer["servers"]], list("abc"))

    def test_a_client_never_serves_and_the_file_may_name_the_head(self):
        clients = "".join(f"{site}{n},,,,client\n" for site in "abc" for n in range(6) if n != 4)
        answer = self.place(SITES + clients + "hq,,,,Head\n")
        self.assertEqual((answer["head"], answer["servers"]), ("hq", ["a4", "b4", "c4"]))

    def test_without_a_head_the_data_starts_at_the_first_server(self):
        answer = self.place(SITES)
        self.assertEqual((answer["head"], answer["servers"][0], len(answer["servers"])), ("hq", "hq", 4))

    def test_a_network_in_parts_needs_a_server_in_each(self):
        text = LINE + "x,y,3\n"
        self.assertRegex(self.refusal(text, "--servers", 1), "2 parts.* x is outside the largest")
        self.assertEqual(self.place(text, "--servers", 2)["worst"], 4)
        self.assertEqual(self.place(text, "--bytes", "1M")["unreached"], ["x", "y"])

    def test_a_gain_that_was_not_taken_is_explained(self):
        told = self.nsctl("place", self.write("net", LINE)).out
        self.assertRegex(told, r"(?s)up to half of the nodes.* 2 .*chosen\n +3 ")

    def test_impossible_wishes_are_refused(self):
        self.assertIn("only 4 of its nodes", self.refusal(LINE, "--servers", 5))
        self.assertIn("no vertex has that name", self.refusal(LINE, "--head", "e"))

    def test_the_drawing_has_a_colour_for_each_group_and_keeps_names_as_text(self):
        answer = self.place(SITES.replace("hq", "<q&>"), "--head", "<q&>", "--svg", "plan.svg")
        shapes = ElementTree.parse(self.work / "plan.svg").findall("{*}rect[{*}title]")
        colours = {shape[0].text: shape.get("fill") for shape in shapes}
        self.assertEqual(len({colours[group["server"]] for group in answer["groups"]}), 4)
        for group in answer["groups"][1:]:
            self.assertEqual({colours[name] for name in group["members"]}, {colours[group["server"]]})


class Files(Place):
    def worst(self, text, size=0):
        return self.place(text, "--servers", 1, "--bytes", size)["worst"]

    def test_a_table_gives_the_same_however_it_was_saved(self):
        for text in [
            "from,to,latency,bandwidth,availability\na,b,1.250,1000,0.5\n",
            "\ufeffOur links\r\n\r\nTo;From;Latency ;Bandwidth;Availability\r\nb;a;1,250;1.000;0,5\r\n;;;;\r\n",
            "from;to;latency;bandwidth;availability\na;b;1.250;1000;0.5\n",
            "# no header\na\tb\t1250ms\t8 kbit/s\t50%\n",
            "source,target,latency_ms,Bandwidth (kB/s),availability [%],owner\na,b,1250,1,50,us\n",
            "from,to,Latency (milliseconds),Bandwidth (KBit/sec),availability\na,b,1250,8,0.5\n",
            "from,to,latency,bandwidth,availability\na,b,1250000 \u03bcs,1 kByte/s,0.5\n",
        ]:
            self.assertAlmostEqual(self.worst(text, 1000), 4.5, msg=text)

    def test_the_last_row_for_a_pair_counts(self):
        answer = self.place("from,to,latency\na,b,1\nb,a,7\n", "--servers", 1)
        self.assertEqual(answer["worst"], 7)
        self.assertIn("1 link stated again: the last statement counts.", answer["assumed"])

    def test_a_mistake_is_named_with_its_place(self):
        for text, message in {
            LINE + "d,e,-1\n": "net, line 5: the latency is -1",
            LINE + "d,,1\n": "net, line 5: a link needs a vertex",
            "from,to,latency,availability\na,b,1,99.9\n": "net, line 2: the availability is 99.9",
            "from,to,latency,bandwidth\na,b,1,0\n": "net, line 2: the bandwidth is 0",
            "from,to,latency (weeks)\na,b,1\n": "net, line 1: the unit of the column",
            "from,to,lag\na,b,1\n": "net, line 1: no column is named 'latency'",
            "from,to,latency,role\na,,,head\nb,,,head\n": "net, line 3: a is the head already",
            "from,to,latency\n": "no node",
            "".join(f"{n},{n + 1},1\n" for n in range(20_000)): "net, line 20000: .* at most 20,000 vertices",
            "graph [\n node [ id 1 ]\n edge [ source ] \n]": "net: .*line 3",
            "<html/>": "net: it holds no <graph>",
            "<graphml>\n<graph>\n<node id='a'>\n</graph>": "net: .*mismatch",
            graphml({"a": {}, "b": {}}, [("a", "b", {"latency": "soon"})]): "between a and b: the latency is soon",
        }.items():
            self.assertRegex(self.refusal(text), message)

    def test_the_zoo_has_bits_coordinates_parallel_links_and_repeated_labels(self):
        ends = {name: {"label": "Quito", "Latitude": 0, "Longitude": east} for name, east in [("0", 0), ("1", 90)]}
        as_graphml = graphml(ends, [("0", "1", {"LinkSpeedRaw": 4000}), ("1", "0", {})])
        as_gml = """graph [ node [ id 0 label "Quito" Latitude 0 Longitude 0 ]
                            node [ id 1 label "Quito" Latitude 0 Longitude 90 ]
                            edge [ source 0 target 1 LinkSpeedRaw 4000.0 ] edge [ source 1 target 0 ] ]"""
        for text in as_graphml, as_gml:
            answer = self.place(text, "--head", "Quito#2", "--bytes", 1000)
            self.assertAlmostEqual(answer["time"], 1 + 10_007.5 / 200_000, places=5)
            self.assertRegex(" ".join(answer["assumed"]), "repeated name.*distance.*0.004 Mbit/s, the median.*parallel")

    def test_names_and_numbers_are_read_as_networkx_writes_them(self):
        names = "Z&#252;rich", "A &#38; B"
        as_gml = 'graph [ node [ id 0 label "%s" ] node [ id 1 label "%s" ] node [ id 2 label "1.E" ]' % names
        as_gml += " edge [ source 0 target 1 latency 1.E-05 ] edge [ source 1 target 2 latency 0 ] ]"
        links = [(*names, {"latency": 1e-05}), (names[1], "1.E", {"latency": 0})]
        for text in as_gml, graphml({name: {} for name in (*names, "1.E")}, links):
            self.assertEqual(self.place(text, "--servers", 3)["servers"], ["Zürich", "A & B", "1.E"])
            self.assertEqual(self.worst(text), 1e-05)

    def test_a_vertex_has_the_name_that_yed_shows(self):
        text = graphml({"n0": {"shape": "R&amp;D"}, "n1": {"shape": " "}, "n2": {}}, [("n0", "n1", {}), ("n1", "n2", {})])
        text = text.replace("<graphml ", '<graphml xmlns:y="http://www.yworks.com/xml/graphml" ')
        text = text.replace('"nodeshape">', '"nodeshape"><y:ShapeNode><y:NodeLabel>')
        text = text.replace("</data>", "<y:LabelModel/></y:NodeLabel></y:ShapeNode></data>")
        text = text.replace("</edge>", "<y:EdgeLabel>fibre</y:EdgeLabel></edge>")
        self.assertEqual(self.place(text, "--servers", 3)["servers"], ["R&D", "n1", "n2"])

    def test_a_cost_keeps_its_digits(self):
        self.assertEqual(self.worst("a,b,111.979794\n"), 111.979794)

    def test_the_two_directions_of_a_directed_graph_are_one_link(self):
        link = {"latency": 1, "bandwidth": 1000}
        text = graphml({"a": {}, "b": {}}, [("a", "b", link), ("b", "a", link)], "directed")
        self.assertEqual(self.worst(text, 1000), 2)

    def test_a_graph_describes_its_vertices(self):
        nodes = {"a": {"availability": 0.5}, "b": {"role": "switch"}, "c": {"role": "client"}}
        answer = self.place(graphml(nodes, [("a", "b", {"weight": 1}), ("b", "c", {"weight": 2})]), "--servers", 1)
        self.assertEqual((answer["servers"], answer["worst"]), (["a"], 6))
