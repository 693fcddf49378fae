"""The forecaster beats the exponential model on real logs. The figures of docs/forecast.md are printed."""

import csv
import lzma
import os
import subprocess
from pathlib import Path
from statistics import mean

from case import NSCTL, DataCheck

BACKTEST = NSCTL.parents[1] / "tests/data/backtest"
HOUR = 3600
DAY = 24 * HOUR
HOURS = HOUR, 4 * HOUR, 12 * HOUR
DAYS = 2 * DAY, 7 * DAY, 21 * DAY
OFF_BEAT = 1013  # seconds between questions, in step with neither the probes nor the day


class Forecast(DataCheck):
    def assert_beats(self, bound, path, start, every=0, horizons=HOURS, **options):
        """The mean ratio of the Brier scores is within the bound, and the forecasts are right on average."""
        command = [BACKTEST, path, *map(str, (start, every, *horizons))]
        done = subprocess.run(command, env=os.environ | options, capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, 0, done.stderr)
        rows = [{key: float(cell) for key, cell in row.items()} for row in csv.DictReader(done.stdout.split())]
        ratios = [row["brier"] / row["exponential"] for row in rows]
        smoothed = mean(row["brier"] / row["smoothed"] for row in rows)
        bias = max(abs(row["forecast"] - row["happened"]) for row in rows)
        each = " ".join(f"{ratio:.3f}" for ratio in ratios)
        print(f"\n  {each}, mean {mean(ratios):.4f}, smoothed {smoothed:.3f}, off by {100 * bias:.1f} points")
        self.assertLessEqual(mean(ratios), bound)
        self.assertLess(smoothed, 1.005)
        self.assertLessEqual(bias, 0.03)

    def test_a_mixed_pool_however_the_questions_are_spaced(self):
        for bound, every in (0.82, OFF_BEAT), (0.822, HOUR), (0.82, 4 * HOUR), (0.82, 6 * HOUR):
            self.assert_beats(bound, self.data / "pools/mixed.csv", 14 * DAY, every)

    def test_a_mixed_pool_whose_days_last_forty_seconds(self):
        speed = 2160
        header, *rows = csv.reader((self.data / "pools/mixed.csv").read_text().splitlines())
        path = Path(self.folder, "fast.csv")
        with path.open("w", newline="") as file:
            fast = ((node, f"{1.7e9 + float(time) / speed:.4f}", state) for node, time, state in rows)
            csv.writer(file).writerows([header, *fast])
        self.assert_beats(0.845, path, 14 * DAY / speed, OFF_BEAT / speed, [each / speed for each in HOURS])

    def test_desktops(self):
        path = Path(self.folder, "microsoft.avt")
        path.write_bytes(lzma.decompress((self.data / "availability/microsoft.avt.xz").read_bytes()))
        self.assert_beats(0.94, path, 14 * DAY)

    def test_supercomputers(self):
        for bound, horizons in (0.99, HOURS), (0.92, DAYS):
            self.assert_beats(bound, self.data / "availability/lanl-fta-event_trace.tab", 1826 * DAY, 0, horizons)

    def test_gpu_servers(self):
        path = self.data / "availability/infinitehbd-faults.json"
        options = {"NS_TIME_UNIT": "d", "NS_OBSERVED_FROM": "0", "NS_NODE_COUNT": "400"}
        for bound, horizons in (1, HOURS), (0.93, DAYS):
            self.assert_beats(bound, path, 100 * DAY, 0, horizons, **options)
