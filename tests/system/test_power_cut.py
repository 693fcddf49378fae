"""The head's disk loses all that was not synced."""

import os

from harness import SystemTest, slow, wait_for
from harness.disks import FragileDisk


@slow
class PowerCut(SystemTest):
    def test_nothing_that_was_acknowledged_is_lost(self):
        """Inputs of jobs that wait, and the large outputs and files of those that `status` called done."""
        disk = FragileDisk(self, self.scratch.folder("pool/head"), 100)
        pool = self.start_pool()
        pool.add_agent("a", cpus=2)
        expected = {}
        for cut in range(6):
            for size in 100, 1 << 20:
                name = self.write(f"in{len(expected)}", os.urandom(size).hex())
                job = pool.nsctl("submit", "--sandbox", "--", "sh", "-c", 'tee "$0.out" < "$0"', name).out.strip()
                expected[job] = name
            if cut % 2:
                wait_for("the job", lambda: pool.nsctl("status", "--json", job).json["state"] == "done")
                pool.agents["a"].kill()  # so that it cannot send its result again
            disk.cut_power()
            pool.head.process.kill()
            pool.head.process.wait()
            disk.power_on()
            pool.head.start()
            if cut % 2:
                self.assertEqual(pool.nsctl("status", "--json", job).json["state"], "done")
                pool.agents["a"].start()
        for job, name in expected.items():
            pool.nsctl("wait", job)
            self.assert_same(pool.nsctl("output", job).out, self.read(name))
            self.assert_same(self.read(f"{name}.out"), self.read(name))
