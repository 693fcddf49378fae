"""nsctl analyze turns a log into estimates and a report, with no pool."""

import csv
import io
import math
import random
import re
from html.parser import HTMLParser

from harness import SystemTest

LOG = """node,time,state
a,0,up
a,100,down
a,110,up
a,310,down
a,340,up
b,0,up
c,200,down
c,300,up
c,350,down
b,1000,up
"""


def sheet(rows, header=("node", "time", "state")):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return text.getvalue()


def spells(name, mtbf, mttr, until):
    """The rows of a node that fails at random."""
    chance, time, up = random.Random(name), 0, True
    while time < until:
        yield name, f"{time:.4f}", "up" if up else "down"
        time += chance.expovariate(1 / (mtbf if up else mttr))
        up = not up


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.texts.add(data)


class AnalyzeTest(SystemTest):
    def analyze(self, log, *options, **launch):
        return self.nsctl("analyze", self.write("log.csv", log), *options, **launch)

    def nodes(self, log, *options):
        return {node["name"]: node for node in self.analyze(log, "--json", *options).json["nodes"]}

    def assert_fields(self, found, **expected):
        for key, value in expected.items():
            if value is None:
                self.assertIsNone(found[key], key)
            else:
                self.assertAlmostEqual(found[key], value, delta=abs(value) * 1e-5, msg=key)


class Estimates(AnalyzeTest):
    def test_the_fields_have_their_plain_definitions(self):
        nodes = self.nodes(LOG, "--horizon", "60s")
        self.assert_fields(nodes["a"], failures=2, uptime=960, downtime=40, mtbf=480, mttr=20, availability=0.96)
        self.assert_fields(nodes["a"], mu=1 / 20, p_stay=math.exp(-60 / 480), **{"lambda": 1 / 480})
        self.assert_fields(nodes["a"], p_up_down=0.04 * (1 - math.exp(-60 / 480 - 60 / 20)))
        self.assert_fields(nodes["c"], failures=1, uptime=50, downtime=750, mtbf=50, mttr=750)
        self.assertLess(nodes["c"]["survival"], nodes["b"]["survival"])

    def test_a_node_that_never_failed_is_neither_immortal_nor_unknown(self):
        nodes = self.nodes(LOG, "--horizon", "60s")
        self.assert_fields(nodes["b"], failures=0, mtbf=None, mttr=None, mu=None, availability=1)
        self.assert_fields(nodes["b"], mtbf_low=1000 / -math.log(0.025), mtbf_high=None)
        self.assertGreater(nodes["b"]["borrowed_mtbf"], nodes["a"]["borrowed_mtbf"])
        self.assertTrue(0 < nodes["b"]["survival"] < 1)

    def test_rows_after_until_are_ignored(self):
        self.assert_fields(self.nodes(LOG, "--until", "320")["a"], failures=2, uptime=300, downtime=20, mttr=20)

    def test_a_site_sums_its_nodes(self):
        rows = [[*line.split(","), "west" if line[0] == "c" else "east"] for line in LOG.splitlines()[1:]]
        report = self.analyze(sheet(rows, ["node", "time", "state", "site"]), "--json", "--site-column", "site").json
        self.assertEqual([site["name"] for site in report["sites"]], ["east", "west"])
        self.assert_fields(report["sites"][0], nodes=2, failures=2, mtbf=980)
        self.assert_fields(report["pool"], nodes=3, failures=3, mtbf=670)


class Reports(AnalyzeTest):
    def test_actions_come_first_at_any_time_scale(self):
        for unit in 0.1, 3600, 300000:
            rows = [row for node in range(20) for row in spells(f"good{node}", 200 * unit, unit, 1000 * unit)]
            rows += spells("lemon", 10 * unit, unit, 1000 * unit)
            rows += [("dead", 0, "up"), ("dead", 500 * unit, "down")]
            with self.subTest(unit):
                actions = self.analyze(sheet(rows)).out.split("\n== ")[1]
                self.assertRegex(actions, r"^Actions\nRepair 2 nodes")
                self.assertRegex(actions, r"\ndead .* still down after .*\nlemon .* failures where its peers")

    def test_csv_holds_what_json_does(self):
        report = self.analyze(LOG, "--json").json
        for table, options in ("nodes", ["--format", "csv"]), ("curves", ["--table", "curves"]):
            rows = list(csv.DictReader(io.StringIO(self.analyze(LOG, *options).out)))
            for row, item in zip(rows, report[table], strict=True):
                self.assertEqual(list(row), list(item))
                for key, value in item.items():
                    self.assertEqual(type(value)(row[key]) if row[key] else None, value)

    def test_the_report_of_a_large_pool_stays_small(self):
        log = sheet(row for node in range(3000) for row in spells(f"n{node}", 2e5, 1e4, 1e6))
        self.assertLess(len(self.analyze(log).out.splitlines()), 150)
        html = self.analyze(log, "--format", "html").out
        self.assertLess(len(html), 200_000)
        self.assertEqual(html.count("<svg"), 4)
        self.assertEqual(len(self.nodes(log)), 3000)

    def test_bad_options_are_refused_with_the_cause(self):
        for options, message in {
            "--format pdf": "not text, html, csv or json",
            "--json --format html": "contradict",
            "--horizon 0s": "longer than 0s",
            "--horizon soon": "not a duration",
            "--since 7": "not a duration",
            "--table node": "there are actions, capacity",
            "--json --table nodes": "is for CSV",
        }.items():
            with self.subTest(options):
                run = self.analyze(LOG, *options.split(), status=2)
                self.assertIn(message, run.err)
                self.assertEqual(run.out, "")


class Names(AnalyzeTest):
    NAMES = ["<b>bold</b>", 'a"b,c&amp;', "</text><i>", "=1+2", "@sum", "-x", "%s%n", "Köln"]

    def log(self, names):
        """Each name is a site's too, and all nodes share an outage."""
        events = (0, "up"), (40, "down"), (50, "up"), (200000, "up")
        return sheet(([name, *event, name] for name in names for event in events), ["node", "time", "state", "site"])

    def report(self, names, form, **launch):
        return self.analyze(self.log(names), "--site-column", "site", "--format", form, **launch)

    def test_they_are_text_in_html_which_loads_nothing(self):
        html = self.report(self.NAMES, "html").out
        page = Page(html)
        self.assertLessEqual(set(self.NAMES), page.texts)
        self.assertEqual(page.tags, Page(self.report(list("abcdefgh"), "html").out).tags)
        self.assertNotIn("<i>", html)
        self.assertFalse(page.tags & {"script", "link", "img"} or "src" in page.attributes)
        self.assertIsNone(re.search(r"href=(?!#)|url\(", html))

    def test_they_are_exact_in_json_and_no_formulas_in_csv(self):
        self.assertEqual([node["name"] for node in self.report(self.NAMES, "json").json["nodes"]], self.NAMES)
        rows = csv.DictReader(io.StringIO(self.report(self.NAMES, "csv").out))
        self.assertEqual([row["name"] for row in rows], [re.sub("^(?=[=@-])", "'", name) for name in self.NAMES])

    def test_text_needs_no_locale_and_cuts_long_ones(self):
        text = self.report(["x" * 200, "Köln"], "text", env={"LANG": "C"}).out
        self.assertIn("Köln", text)
        self.assertNotIn("x" * 41, text)
