"""Random faults under load. NS_SOAK_FAULTS sets the size, with 100 tasks a fault, and NS_TEST_SEED the choices."""

import os
import shutil
import signal
import sys

from harness import SystemTest, descendants, slow, wait_for
from harness.sites import can_make_namespaces
from harness.soak import Soak, footprint

FAULTS = int(os.environ.get("NS_SOAK_FAULTS", 40))
TASKS = 100 * FAULTS
MEMORY_SLACK = 4 << 20  # caches, such as SQLite's, fill up


@slow
class Soaking(SystemTest):
    time_limit = 180 + FAULTS * 2

    def setUp(self):
        super().setUp()
        if not can_make_namespaces():
            self.skipTest("no network namespace can be made")
        self.soak = Soak(self, int(os.environ.get("NS_TEST_SEED", 1)))

    def test_every_promise_holds(self):
        """In the second half the head and one agent live on, to show whether they grow."""
        soak = self.soak
        spared = "head", "n0"
        soak.run(FAULTS // 2, TASKS // 2)
        soak.run(FAULTS * 2 // 3, TASKS * 2 // 3, spared)
        before = [footprint(soak.daemons[name].process) for name in spared]
        soak.run(FAULTS, TASKS, spared)
        after = [footprint(soak.daemons[name].process) for name in spared]
        print(f"{soak.tasks} tasks, faults {dict(soak.faults)}, {before} grew to {after}", file=sys.stderr)
        soak.check_results()
        soak.check_orphans()
        for (descriptors, memory), (descriptors_after, memory_after) in zip(before, after):
            self.assertLessEqual(descriptors_after, descriptors + 2 * len(soak.daemons) + 10)
            if "G_SLICE" not in os.environ:  # which is set for ASan, whose quarantine grows
                self.assertLess(memory_after, memory + MEMORY_SLACK)

    def test_the_checks_notice_a_head_that_forgets_a_job(self):
        soak, head = self.soak, self.soak.pool.head
        head.stop()
        shutil.copytree(head.state, self.work / "old", ignore=shutil.ignore_patterns("socket"))
        head.start()
        soak.jobs[int(soak.pool.nsctl("submit", "--", "true").out)] = "", {}
        soak.check_results()
        head.stop()
        shutil.copytree(self.work / "old", head.state, dirs_exist_ok=True)
        head.start()
        self.assertRaisesRegex(AssertionError, "acknowledged job is lost", soak.check_results)

    def test_the_checks_notice_a_runner_that_does_not_keep_its_lease(self):
        soak = self.soak
        soak.pool.nsctl("submit", "--lease", "3s", "--", "./task", "locks", "1", "1")
        [name] = wait_for("the task", lambda: [name for name, node in soak.pool.nodes().items() if node["running"]])
        agent = soak.daemons[name].process.pid
        wait_for("its lock", (self.work / "locks").exists)
        for pid in descendants(agent):
            os.kill(pid, signal.SIGSTOP)
        os.kill(agent, signal.SIGKILL)
        wait_for("an overlap", lambda: self.read("overlaps"))
        self.assertRaisesRegex(AssertionError, "twice at once", soak.check_results)
        self.assertRaisesRegex(AssertionError, "the last task", soak.check_orphans)
