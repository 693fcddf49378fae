"""Real logs, as `nsctl analyze` reads them and as Python does."""

import csv
import json
import lzma
import subprocess
from collections import defaultdict
from datetime import datetime, timezone

from case import NSCTL, DataCheck

DAY = 86400


def union(spells):
    merged = []
    for start, end in sorted(spells):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return merged


def tally_outages(outages, start, until):
    """Failures, uptime and downtime. With no start, a node is found down at its first outage."""
    merged = union(outages)
    down = sum(end - begin for begin, end in merged)
    if start is None:
        return len(merged) - 1, until - merged[0][0] - down, down
    return len(merged), until - start - down, down


class LogCheck(DataCheck):
    def analyze(self, *arguments):
        nodes = json.loads(self.nsctl("analyze", "--json", *arguments))["nodes"]
        return {node["name"]: (node["failures"], node["uptime"], node["downtime"]) for node in nodes}

    def assert_same_nodes(self, found, expected):
        def rows(nodes):
            return [(name, *(round(value, 2) for value in nodes[name])) for name in sorted(nodes)]

        self.assert_same_rows(rows(found), rows(expected))

    def assert_refused(self, path, *parts):
        done = subprocess.run([NSCTL, "analyze", path], capture_output=True, encoding="utf-8", timeout=300)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        for part in (path.name, *parts):
            self.assertIn(part, done.stderr)


class Availability(LogCheck):
    def test_events(self):
        path = self.data / "pools/mixed.csv"
        events = defaultdict(list)
        for row in csv.DictReader(path.read_text().splitlines()):
            events[row["node"]].append((float(row["time"]), row["state"]))
        until = max(rows[-1][0] for rows in events.values())
        expected = {}
        for name, rows in events.items():
            spells = list(zip(rows, rows[1:] + [(until, None)]))
            up = sum(end - start for (start, state), (end, _) in spells if state == "up")
            failures = sum((state, after) == ("up", "down") for (_, state), (_, after) in spells)
            expected[name] = failures, up, until - rows[0][0] - up
        self.assert_same_nodes(self.analyze(path), expected)

    def test_outages_of_nodes_that_two_columns_name(self):
        path = self.data / "availability/lanl-failures.csv"
        self.assert_refused(path, "--node-column", "--start-column", "--end-column", "Prob Started")
        outages = defaultdict(list)
        for row in csv.DictReader(path.read_text().splitlines()):
            if row["nodenum"]:
                dates = (datetime.strptime(row[key], "%m/%d/%Y %H:%M") for key in ("Prob Started", "Prob Fixed"))
                spell = [date.replace(tzinfo=timezone.utc).timestamp() for date in dates]
                outages[f"{row['System']}/{row['nodenum']}"].append(spell)
        times = [time for spells in outages.values() for spell in spells for time in spell]
        first, until = min(times), max(times)
        columns = "--node-column=System,nodenum", "--start-column=Prob Started", "--end-column=Prob Fixed"
        for start, options in (first, []), (None, ["--observed-from=first"]):
            expected = {name: tally_outages(spells, start, until) for name, spells in outages.items()}
            self.assert_same_nodes(self.analyze(path, *columns, *options), expected)

    def test_failure_trace_archive(self):
        path = self.data / "availability/lanl-fta-event_trace.tab"
        expected = defaultdict(lambda: [0, 0, 0])
        before = None
        for line in path.read_text().splitlines()[1:]:
            _, _, node, _, _, kind, start, end, _ = line.split()
            expected[node][0] += kind == "0" and before == (node, "1", start)
            expected[node][1 if kind == "1" else 2] += float(end) - float(start)
            before = node, kind, end
        self.assert_same_nodes(self.analyze(path), expected)

    def test_faults_in_json_with_the_nodes_that_had_none(self):
        path = self.data / "availability/infinitehbd-faults.json"
        self.assert_refused(path, "--time-unit")
        edges = defaultdict(lambda: {"fault_start": [], "fault_end": []})
        events = json.loads(path.read_text())
        for event in events:
            edges[event["node_id"]][event["event_type"]].append(event["event_time"] * DAY)
        until = max(event["event_time"] for event in events) * DAY
        expected = {name: tally_outages(zip(*times.values()), 0, until) for name, times in edges.items()}
        expected |= {f"unnamed-{number + 1}": (0, until, 0) for number in range(400 - len(edges))}
        found = self.analyze(path, "--time-unit=d", "--observed-from=0", "--node-count=400")
        self.assert_same_nodes(found, expected)

    def test_a_trace_of_up_spells(self):
        path = self.data / "availability/microsoft.avt.xz"
        self.assert_refused(path, "xzcat")
        text = lzma.decompress(path.read_bytes()).decode()
        with open(f"{self.folder}/trace", "w", encoding="utf-8") as file:
            file.write(text)
        nodes = {name: list(map(int, times)) for name, _, *times in map(str.split, text.splitlines()) if times}
        until = max(times[-1] for times in nodes.values())
        expected = {}
        for name, times in nodes.items():
            up = sum(times[1::2]) - sum(times[::2])
            expected[name] = sum(end < until for end in times[1::2]), up, until - times[0] - up
        self.assert_same_nodes(self.analyze("trace"), expected)


class OperatorLogs(LogCheck):
    def read(self, name):
        return self.analyze(self.data / "operator-logs" / name, "--node-name=pc", "--time-zone=UTC")["pc"]

    def test_lists_of_boots(self):
        for name in "journalctl-list-boots-clean.txt", "journalctl-list-boots-v246-emdash.txt":
            words = (self.data / "operator-logs" / name).read_text(encoding="utf-8").split()
            times = [datetime.fromisoformat(f"{a} {b}") for a, b in zip(words, words[1:]) if ":" in b]
            lengths = [(end - start).total_seconds() for start, end in zip(times, times[1:])]
            self.assertEqual(self.read(name), (len(lengths) // 2, sum(lengths[::2]), sum(lengths[1::2])))

    def test_last_under_wrong_clocks(self):
        """None has a crash. The uptime runs from the first record of a boot that has the right time."""
        for name, start, end in (
            ("last-F-ubuntu20.txt", "2021-01-05 00:08:28", "2021-01-05 20:03:51"),
            ("last-wixF-centos7.txt", "2023-06-19 14:15:45", "2023-06-19 14:35:00"),
            ("last-xF-rtc-offset.txt", "2018-07-12 09:26:13", "2018-07-13 17:42:14"),
        ):
            uptime = (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
            self.assertEqual(self.read(name)[:2], (0, uptime), name)

    def test_what_cannot_be_dated_is_refused(self):
        folder = self.data / "operator-logs"
        self.assert_refused(folder / "last-noyear-crash-centos7.txt", "line 1", "no year", "last -xF")
        self.assert_refused(folder / "journalctl-list-boots-v253-clock-jump.txt", "line 5", "clock was set back")
