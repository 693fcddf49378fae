"""The base class of the checks on real data. scripts/check-data runs each check_*.py of this folder."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

NSCTL = Path(os.environ.get("NS_BIN", Path(__file__).parents[2] / "build/bin")).resolve() / "nsctl"
DATA = Path(os.environ["NS_DATA"])


class DataCheck(unittest.TestCase):
    data = DATA

    def setUp(self):
        self.folder = self.enterContext(tempfile.TemporaryDirectory(prefix="nsdata-"))

    def nsctl(self, *arguments):
        command = [NSCTL, "--state-dir", "pool", *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", timeout=300)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def start_pool(self, nodes):
        self.addCleanup(self.nsctl, "down")
        self.nsctl("up", "--nodes", str(nodes))

    def assert_same_rows(self, found, expected):
        """Names the first difference, since a diff of thousands of rows takes minutes."""
        for number, (ours, theirs) in enumerate(zip(found, expected), 1):
            self.assertEqual(ours, theirs, f"row {number}")
        self.assertEqual(len(found), len(expected))
