"""Real sheets as a job's --csv."""

import csv
import json
import shlex

from case import DataCheck


def read_csv(path):
    """The header and the rows as Python reads them. nsctl drops the spaces around a value."""
    with open(path, newline="", encoding="utf-8") as file:
        header, *rows = ([cell.strip(" ") for cell in row] for row in csv.reader(file) if any(row))
    return header, rows


def placeholders(header):
    return ["{" + column + "}" for column in header]


class Csv(DataCheck):
    def test_every_cell_of_a_failure_log_becomes_an_argument(self):
        path = self.data / "availability/lanl-failures.csv"
        header, rows = read_csv(path)
        plan = self.nsctl("run", "--dry-run", "--json", "--csv", path, "--", "echo", *placeholders(header))
        self.assert_same_rows([shlex.split(command)[1:] for command in json.loads(plan)["commands"]], rows)

    def test_a_pool_runs_each_row_of_a_timeline_once_and_prints_them_in_order(self):
        path = self.data / "pools/mixed.csv"
        header, rows = read_csv(path)
        self.start_pool(nodes=3)
        line = r"\t".join(["%s"] * len(header)) + r"\n"
        output = self.nsctl("run", "--csv", path, "--", "printf", line, *placeholders(header))
        self.assert_same_rows([line.split("\t") for line in output.splitlines()], rows)
