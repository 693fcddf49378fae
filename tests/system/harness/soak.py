"""A pool in network namespaces that runs jobs while faults rain on it, and the checks of what it promised."""

import contextlib
import heapq
import itertools
import os
import random
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

from .case import lines
from .disks import Disk
from .pool import Pool
from .processes import descendants, wait_for
from .sites import HEAD, Sites

AGENTS = 6
ARRAY = 1000  # units
JOBS_AT_ONCE = 4
PAUSE = 0.25  # seconds between faults
LONG_FAULTS = 0.03  # of pauses and partitions outlast the head's patience and a lease
STEPS = 20
WORKFLOW = f"""
sum.$(N): part*
\tcat $^ | uniq -c | tr -d ' ' > $@
part{{}}:
\t.array 1-{STEPS}
\tyes $(N)-{{}} | head -n $$(( {{}} % 5 ? 10 : 300000 )) > $@
"""


def footprint(process):
    """Descriptors, and bytes of memory of its own."""
    memory = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
    return len(os.listdir(f"/proc/{process.pid}/fd")), int(memory) * 1024


class Soak:
    def __init__(self, test, seed):
        self.test = test
        self.random = random.Random(seed)
        self.faults = Counter()
        self.tasks = 0
        self.jobs = {}  # that were acknowledged. id: (output, {file: content})
        self._active, self._submitting, self._cures, self._afflicted = set(), [], [], set()
        self._serials = itertools.count(1)
        self._build()

    def _build(self):
        test = self.test
        source = Path(__file__).with_name("soak_task.c")
        subprocess.run(["cc", "-O", "-D_GNU_SOURCE", "-o", test.work / "task", source], check=True)
        test.write("flow", WORKFLOW)
        self.sites = Sites([None, None])
        test.addCleanup(self.sites.remove)
        self.disks = {"head": Disk(test, test.scratch.folder("pool/head"), 400)}
        self.pool = Pool(test.scratch, "pool", ["--listen", f"{HEAD}:7439"], wrapper=self.sites.head.wrapper)
        self.pool.head.start()
        for name in map("n{}".format, range(AGENTS)):
            self.disks[name] = Disk(test, test.scratch.folder(f"pool/nodes/{name}"), 100)
            node = self.sites.add_node(name, 1 + len(self.disks) % 2)
            self.pool.add_agent(name, "--cache-size", "20M", cpus=4, wrapper=node.wrapper)
        self.daemons = {"head": self.pool.head} | self.pool.agents

    # Work

    def _next_job(self):
        """The arguments of `submit`, the tasks, the output, and the files given the job's id."""
        serial = next(self._serials)
        numbers = lines(range(1, ARRAY + 1))
        locked = "--lease", "3s", "--", "./task", f"locks.{serial}"
        if serial % 8 == 0:
            counts = (f"{10 if i % 5 else 300000}{serial}-{i}" for i in range(1, STEPS + 1))
            return ["-f", "flow", f"N={serial}"], STEPS + 1, "", lambda _: {f"sum.{serial}": lines(counts)}
        if serial % 8 == 4:
            return ["--range", f"1-{ARRAY}", *locked, "{first}", "{last}"], 0, numbers, lambda _: {}
        if serial % 2:
            return ["--array", f"1-{ARRAY}", *locked, "{}", "{}"], ARRAY, numbers, lambda _: {}
        made = lambda job: {f"{job}.{unit}": f"{unit}\n" for unit in range(100, ARRAY + 1, 100)}
        return ["--array", f"1-{ARRAY}", "--sandbox", "--", "./task", "-", "{}", "{}"], ARRAY, numbers, made

    def _keep_busy(self, more=True):
        for entry in list(self._submitting):
            process, tasks, output, files = entry
            if process.poll() is not None:
                self._submitting.remove(entry)
            if process.returncode == 0:
                job = int(process.out)
                self.test.assertNotIn(job, self.jobs, "an acknowledged job is lost: its id was given again")
                self.jobs[job] = output, files(job)
                self._active.add(job)
                self.tasks += tasks
        if "head" not in self._afflicted and (asked := self.pool.start_nsctl("jobs", "--json")).wait() == 0:
            self._active &= {int(job["id"]) for job in asked.json if job["state"] in ("waiting", "running")}
        if more and len(self._active) + len(self._submitting) < JOBS_AT_ONCE:
            arguments, *expected = self._next_job()
            self._submitting.append((self.pool.start_nsctl("submit", *arguments), *expected))

    # Faults. Each returns its cure.

    def _kill(self, name):
        self.daemons[name].kill()
        return self.daemons[name].launch

    def _pause(self, name):
        self.daemons[name].process.send_signal(signal.SIGSTOP)
        return self.daemons[name].resume

    def _partition(self, name):
        """The packets vanish: neither side is told."""
        space, device = (self.sites.head, "site1") if name == "head" else (self.sites.nodes[name], "eth")
        space.run(*f"tc qdisc add dev {device} root pfifo limit 0".split())
        return lambda: space.run(*f"tc qdisc del dev {device} root".split())

    def _fill_disk(self, name):
        self.disks[name].fill()
        return self.disks[name].free

    def _afflict(self, spared):
        healthy = sorted(self.daemons.keys() - self._afflicted)
        if len(healthy) <= len(self.daemons) // 2:
            return
        name = self.random.choice(healthy)
        fault = self.random.choice([self._pause, self._partition, self._kill, self._fill_disk][: 2 if name in spared else 4])
        lasts = self.random.uniform(0, 0.6)
        if fault in (self._pause, self._partition) and self.random.random() < LONG_FAULTS:
            lasts = 10
        self._afflicted.add(name)
        heapq.heappush(self._cures, (time.monotonic() + lasts, name, fault(name)))
        self.faults[fault.__name__.strip("_"), "head" if name == "head" else "agent"] += 1

    def _cure(self):
        """A daemon may end when its disk is full, as a service would before it is started again."""
        while self._cures and self._cures[0][0] <= time.monotonic():
            _, name, cure = heapq.heappop(self._cures)
            cure()
            self._afflicted.remove(name)
        for name, daemon in self.daemons.items():
            if name not in self._afflicted and daemon.process.poll() is not None:
                self.test.assertIn(daemon.process.returncode, (1, 2), f"{name} has crashed:\n{daemon.process.err}")
                self.test.assertRegex(daemon.process.err, "disk is full|No space left|disk I/O error")
                daemon.launch()

    def run(self, faults, tasks, spared=()):
        """Until there have been this many of each in all. The `spared` daemons keep running."""
        while self.faults.total() < faults or self.tasks < tasks:
            began = time.monotonic()
            self._cure()
            self._keep_busy()
            self._afflict(spared)
            time.sleep(max(began + PAUSE - time.monotonic(), 0))
        wait_for("the jobs to end", self._has_settled, 120)
        for name in self.pool.agents:
            self.pool.await_node(name, "up")

    def _has_settled(self):
        self._cure()
        self._keep_busy(more=False)
        return not (self._cures or self._active or self._submitting)

    # Checks

    def check_results(self):
        test = self.test
        test.assertEqual(test.read("overlaps"), "", "units ran in place twice at once")
        for job, (output, files) in self.jobs.items():
            waited = self.pool.start_nsctl("wait", job)
            test.assertEqual(waited.wait(), 0, f"an acknowledged job is lost or has failed: {waited.err}")
            test.assert_same(self.pool.nsctl("output", job).out, output)
            test.assertEqual({name: test.read(name) for name in files}, files)
        test.assertEqual(list(test.work.glob("*~")), [], "a file was published twice")

    def check_orphans(self):
        def tasks():
            with contextlib.suppress(FileNotFoundError):
                return [pid for pid in descendants() if Path(f"/proc/{pid}/comm").read_text() == "task\n"]

        wait_for("the last task to end", lambda: tasks() == [], 10)
