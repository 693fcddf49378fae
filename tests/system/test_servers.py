"""Servers, on sites behind slow links."""

import hashlib
import os

from harness import MB, Gate, SystemTest, digest, size_of, slow, wait_for
from harness.peer import Peer
from harness.pool import Head, Pool
from harness.sites import HEAD, Sites, can_make_namespaces

RATE = 4_000_000  # bytes a second
PORT = 7439


class SitesTest(SystemTest):
    """A node's site is the first letter of its name."""

    def start(self, sites, *options, rate=RATE):
        if not can_make_namespaces():
            self.skipTest("no network namespace with a limited link can be made")
        self.sites = Sites([rate] * sites)
        self.addCleanup(self.sites.remove)
        self.pool = Pool(self.scratch, "pool", ())
        options = ("--listen", f"{HEAD}:{PORT}", *options)
        launch = {"wrapper": self.sites.head.wrapper}
        self.pool.head = Head(self.scratch, "nsplannerd", self.pool.head.state, options, launch)
        self.addCleanup(self.pool.stop)
        self.pool.head.start()

    def start_nsctl(self, *arguments, **launch):
        return self.pool.start_nsctl(*arguments, **launch)

    def add(self, name, *options):
        node = self.sites.nodes.get(name) or self.sites.add_node(name, " abc".index(name[0]))
        return self.pool.add_agent(name, *options, wrapper=node.wrapper)

    def start_site(self, nodes, *options):
        """One site. Returns its server."""
        self.start(1, *options)
        for number in range(nodes):
            self.add(f"a{number}")
        [server] = self.servers()
        return server

    def servers(self):
        return self.nsctl("place", "--json").json["servers"]

    def write_input(self, size):
        self.content = os.urandom(size)
        self.write("input", self.content)

    def submit_for_all(self, nodes):
        """A subtask for each node: none ends until that many have their input."""
        board = self.scratch.folder(f"board{len(self.scratch.processes)}")
        code = f"sha256sum < input; touch {board}/{{}}; until [ $(ls {board} | wc -l) = {nodes} ]; do sleep 0.1; done"
        return self.submit("--array", f"1-{nodes}", "--in", "input", "--shell", "--", code)

    def expect_intact(self, job, nodes):
        self.assertEqual(self.output_at_end(job), f"{digest(self.content)}  -\n" * nodes)

    def expect_crossings(self, most):
        for carried in self.sites.carried():
            self.assertGreaterEqual(carried / len(self.content), 1)
            self.assertLessEqual(carried / len(self.content), most)

    def listening(self):
        return {name: ports for name, node in self.sites.nodes.items() if (ports := node.listening())}

    def cached(self, name):
        return size_of(self.pool.agents[name].state / "cache")


@slow
class ThreeSites(SitesTest):
    NAMES = [f"{site}{number}" for number in range(6) for site in "abc"]
    RATE = 2_500_000

    def check_first_job(self, *head_options, labelled=False):
        """The counters hold all that the links have ever carried, so the probes too."""
        self.start(3, *head_options, rate=self.RATE)
        self.write_input(12 * MB)
        for name in self.NAMES:
            self.add(name, *(["--site", name[0]] if labelled else []))
        self.expect_intact(self.submit_for_all(18), 18)
        self.expect_crossings(1.2)
        self.assertEqual({name[0] for name in self.servers()}, set("abc"))
        nodes = self.pool.nodes()
        self.assertEqual(set(self.servers()), {name for name, node in nodes.items() if node["serves"]})
        self.assertEqual(sum(node["serves"] for node in nodes.values()), 15)
        self.assertEqual([name for name, node in nodes.items() if (node["server"] or name)[0] != name[0]], [])
        self.assertEqual(self.listening(), {})

    def test_with_nothing_configured_the_first_input_crosses_each_link_once(self):
        self.check_first_job()
        self.assertRegex(self.nsctl("place").out, r"reaches 18 nodes")

    def test_likewise_with_site_labels(self):
        self.check_first_job(labelled=True)

    def test_likewise_with_a_topology_file(self):
        links = [f"head,hub-{site},0.001,{self.RATE}" for site in "abc"]
        links += [f"hub-{name[0]},{name},0.0001,1e9" for name in self.NAMES]
        self.write("network.csv", "\n".join(["from,to,latency,bandwidth", *links]))
        self.check_first_job("--topology", self.work / "network.csv")


@slow
class Failures(SitesTest):
    def interrupt(self, how):
        server = self.start_site(4)
        self.write_input(8 * MB)
        job = self.submit_for_all(3)  # whichever nodes get them, two or more are in the server's group
        others = [name for name in self.pool.agents if name != server]
        wait_for("half of the input", lambda: sum(self.cached(name) > 3 * MB for name in others) >= 2)
        how(self.pool.agents[server])
        self.assertLess(max(map(self.cached, others)), 8 * MB)
        return server, job

    def test_a_group_goes_on_from_its_bytes_when_its_server_is_killed(self):
        server, job = self.interrupt(lambda agent: agent.kill())
        self.expect_intact(job, 3)
        self.expect_crossings(1.4)  # with the probes, and what was on its way to the old server
        [successor] = self.servers()
        self.assertNotEqual(successor, server)
        for name in self.pool.agents:
            self.assertLess(self.sites.nodes[name].counters("eth")[1], 8 * MB * 1.2 + self.probed[name])

    def test_a_group_leaves_a_stopped_server_before_the_head_misses_it(self):
        server, job = self.interrupt(lambda agent: agent.pause())
        wait_for("the input", lambda: sum(self.cached(name) >= 8 * MB for name in self.pool.agents) >= 2)
        self.assertEqual(self.pool.nodes()[server]["state"], "up")
        self.assertEqual(self.pool.nodes()[server]["serves"], 0)
        self.pool.agents[server].resume()
        self.expect_intact(job, 3)

    def test_a_group_still_shares_one_download_after_the_head_restarts(self):
        _, job = self.interrupt(lambda agent: self.pool.restart_head())
        self.expect_intact(job, 3)
        self.expect_crossings(1.9)

    def test_a_server_with_a_damaged_copy_cannot_pass_it_on(self):
        server = self.start_site(3)
        self.write_input(2 * MB)
        self.expect_intact(self.submit_for_all(3), 3)
        [copy] = (self.pool.agents[server].state / "cache").rglob(digest(self.content))
        times = copy.stat()
        copy.write_bytes(bytes(len(self.content)))
        os.utime(copy, ns=(times.st_atime_ns, times.st_mtime_ns))
        newcomer = self.add("a9")
        self.assertEqual(self.servers(), [server])
        self.nsctl("wait", self.submit_for_all(4))
        self.assertIn("copy of an input is damaged", newcomer.process.err)
        self.assertEqual(next(newcomer.state.rglob(digest(self.content))).read_bytes(), self.content)

    def start_site(self, nodes, *options):
        server = super().start_site(nodes, *options)
        self.probed = {name: node.counters("eth")[1] for name, node in self.sites.nodes.items()}
        return server


class SmallInputs(SitesTest):
    def test_half_a_megabyte_crosses_a_slow_link_once_too(self):
        self.start_site(3)
        before = self.sites.carried()[0]
        self.write_input(MB // 2)
        self.expect_intact(self.submit_for_all(3), 3)
        self.assertLess(self.sites.carried()[0] - before, len(self.content) * 1.3)


class Chains(SitesTest):
    def test_a_server_feeds_another_and_the_chain_closes_when_one_in_it_is_killed(self):
        names = ["head", "a0", "a1", "a2", "a3"]
        links = [f"{left},{right},0.001,{RATE}" for left, right in zip(names, names[1:])]
        self.write("line.csv", "\n".join(["from,to,latency,bandwidth", *links]))
        self.start(1, "--topology", self.work / "line.csv")
        for name in names[1:]:
            self.add(name)
        servers = self.servers()  # waits for the placement
        nodes = self.pool.nodes()
        middle = nodes["a3"]["server"]
        top = nodes[middle]["server"]
        self.assertIn(top, servers)
        self.write_input(6 * MB)
        job = self.submit_for_all(4)
        wait_for("the end of the chain to have some", lambda: self.cached("a3") > MB)
        self.assertLess(self.cached(top), 6 * MB)
        self.pool.agents[middle].kill()
        self.add("a9")
        self.expect_intact(job, 4)
        self.assertLess(self.sites.nodes[top].counters("eth")[1], 6 * MB * 1.2)
        self.assertNotIn(middle, self.servers())
        self.assertIn(self.pool.nodes()["a3"]["server"], self.servers())


class Results(SitesTest):
    def start_upload(self):
        """Returns when a result that another node has made is passing through the server."""
        server = self.start_site(2)
        before = self.sites.nodes[server].counters("eth")[1]
        board = self.scratch.folder("board")
        self.content = os.urandom(5 * MB)
        (board / "result").write_bytes(self.content)
        code = f"touch {board}/{{}}; until [ -e {board}/1 -a -e {board}/2 ]; do sleep 0.05; done; "
        code += f"[ $NS_NODE = {server} ] || cp {board}/result ."
        self.submit("--sandbox", "--array", "1-2", "--shell", "--", code)
        self.passed = lambda: self.sites.nodes[server].counters("eth")[1] - before
        wait_for("the result to reach the server", lambda: self.passed() > MB)
        return self.pool.agents[server]

    def test_a_large_result_goes_through_the_server(self):
        self.start_upload()
        self.nsctl("wait")
        self.assertEqual((self.work / "result").read_bytes(), self.content)
        self.assertGreater(self.passed(), 5 * MB)

    def test_it_goes_on_directly_when_the_server_is_killed(self):
        self.start_upload().kill()
        self.nsctl("wait")
        self.assertEqual((self.work / "result").read_bytes(), self.content)
        self.assertLess(self.passed(), 5 * MB)


class Eligibility(SitesTest):
    def check_who_serves(self, *label):
        self.start(1, "--never-serve", "a-admin*")
        self.add("a-owner", "--serve", "off", *label)
        self.add("a-admin1", *label)
        self.sites.add_node("a-walled", 1).ip("rule add ipproto tcp sport 7440 blackhole")
        self.add("a-walled", "--serve-port", 7440, *label)
        self.assertEqual(self.servers(), [])
        self.add("a-open", *label)
        self.assertEqual(self.servers(), ["a-open"])
        self.assertEqual(self.pool.nodes()["a-open"]["serves"], 3)
        before = self.sites.carried()[0]
        self.write_input(2 * MB)
        self.expect_intact(self.submit_for_all(4), 4)
        self.assertLess(self.sites.carried()[0] - before, 2 * MB * 1.2)

    def test_a_forbidden_or_unreachable_node_is_never_appointed(self):
        self.check_who_serves()

    def test_nor_where_a_label_gives_the_site(self):
        self.check_who_serves("--site", "annex")

    def test_with_servers_off_nothing_is_probed_and_each_node_fetches_for_itself(self):
        self.start(1, "--servers", "off")
        for name in "a1", "a2", "a3":
            self.add(name)
        self.assertIn("--servers off", self.nsctl("place", status=2).err)
        self.assertLess(self.sites.carried()[0], 50_000)
        self.write_input(MB)
        self.expect_intact(self.submit_for_all(3), 3)
        self.assertGreater(self.sites.carried()[0], 3 * MB)

    def test_a_pool_on_one_machine_has_no_servers(self):
        self.pool = self.start_pool()
        for name in "a", "b":
            self.pool.add_agent(name)
        place = self.nsctl("place", "--json").json
        self.assertEqual((place["servers"], place["nodes"]), ([], 2))

    def test_a_topology_must_have_the_head(self):
        self.write("network.csv", "from,to,latency\nx,y,0.1\n")
        head = self.scratch.start("nsplannerd", "--state-dir", "head", "--topology", "network.csv").finish(2)
        self.assertIn("name a vertex 'head'", head.err)


class Access(SitesTest):
    """The test stands in for a node that has a subtask, and has itself referred to the server."""

    def setUp(self):
        super().setUp()
        self.server = self.start_site(3)
        self.member, self.neighbour = (agent for name, agent in self.pool.agents.items() if name != self.server)
        self.write_input(MB + 1)
        self.other = hashlib.sha256(self.content).digest()
        self.expect_intact(self.submit_for_all(3), 3)
        self.write_input(MB + 1)
        self.own = hashlib.sha256(self.content).digest()
        gate = Gate(self, self.scratch.root / "gate")
        self.submit("--array", "1-3", "--in", "input", "--shell", "--", gate.passage)
        wait_for("the inputs", lambda: all(self.cached(name) > 2 * MB for name in self.pool.agents))

    def connect(self, host, port, state, purpose=None):
        return Peer(self.sites.nodes[self.member.state.name].connect(host, int(port)), state, purpose)

    def get_referred(self):
        head = self.connect(HEAD, PORT, self.member.state, "ns-bulk")
        head.fetch(2, self.own)
        kind, fields = head.answer()
        self.assertEqual(kind, "REFERRAL")
        self.grant, _, self.address = fields.number(), fields.number(), fields.text()

    def visit(self, state, wanted, grant=None):
        server = self.connect(*self.address.split(":"), state)
        server.send("PRESENT", grant or self.grant)
        server.fetch(2, wanted)
        return server.rest()

    def test_a_server_gives_content_only_to_the_node_whose_work_needs_it(self):
        stranger = self.start_pool(name="other").add_agent("stranger")
        self.assertEqual(self.listening(), {})
        self.get_referred()
        self.assertEqual(self.listening(), {self.server: [self.address]})
        self.assertEqual(self.address.split(":")[0], self.sites.nodes[self.server].address)
        for state in None, stranger.state, self.neighbour.state:
            self.assertEqual(self.visit(state, self.own), b"")
        another_grant = self.visit(self.member.state, self.own, self.grant ^ 1)
        self.assertRegex(another_grant, b"(?s)^.{,9}the head has granted.{,40}$")
        self.assertRegex(self.visit(self.member.state, self.other), b"(?s)^.{,9}that content is not.{,40}$")
        self.assertEqual(self.listening(), {})
        self.get_referred()
        self.assertIn(self.content[:1000], self.visit(self.member.state, self.own))

    def test_a_silent_caller_is_dropped_and_an_unused_grant_ends(self):
        self.get_referred()
        host, port = self.address.split(":")
        with self.sites.nodes[self.member.state.name].connect(host, int(port)) as silent:
            self.assertEqual(silent.recv(1), b"")
        wait_for("the server to stop listening", lambda: not self.listening())
