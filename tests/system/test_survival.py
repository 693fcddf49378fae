"""Whole jobs come out exactly right while agents and the head are being killed."""

import random
import shutil
import sys
import time

from harness import Gate, PoolTest, is_alive, lines, slow, wait_for


class Headline(PoolTest):
    nodes = {"a": 1, "b": 1, "c": 1}

    def install_slow_seq(self, early, late):
        """The subtasks that hold 300000 and 700000 print one line, and then wait at a gate."""
        seq = shutil.which("seq")
        self.script(
            "seq",
            f"""
            echo $1
            if [ $1 -le 300000 ] && [ $2 -ge 300000 ]; then
                echo $NS_NODE $$ >> at-early; {early.passage}
            fi
            if [ $1 -le 700000 ] && [ $2 -ge 700000 ]; then
                echo $NS_NODE $$ >> at-late; {late.passage}
            fi
            exec {seq} $(($1 + 1)) $2
            """,
        )
        return {"PATH": f"{self.work}:{self.scratch.environment['PATH']}"}

    def await_task(self, log):
        def running():
            rows = map(str.split, self.read(log).splitlines())
            return [(node, int(pid)) for node, pid in rows if is_alive(pid)]

        return wait_for(f"a task in {log}", running)[0]

    def test_a_range_comes_out_whole_though_an_agent_and_then_the_head_are_killed(self):
        early, late = Gate(self, "early"), Gate(self, "late")
        env = self.install_slow_seq(early, late)
        run = self.start_nsctl("run", "--range", "1-1000000", "--", "seq", "{first}", "{last}", env=env)

        node, task = self.await_task("at-early")
        self.pool.agents[node].kill()
        wait_for("the task to die with its agent", lambda: not is_alive(task))
        self.assertNotEqual(self.await_task("at-early")[0], node)
        early.open()

        wait_for("the first output", lambda: run.out)
        _, task = self.await_task("at-late")
        self.pool.head.kill()
        self.assertTrue(is_alive(task))
        self.assertIsNone(run.poll())
        self.pool.head.start()
        late.open()

        self.assert_same(run.finish().out, lines(range(1, 1000001)))
        setbacks = self.nsctl("why", "--json").json["setbacks"]
        self.assertIn((node, "lost"), [(each["node"], each["outcome"]) for each in setbacks])


@slow
class Chaos(PoolTest):
    nodes = {"a": 2, "b": 1, "c": 1}
    SEED = 7439
    UNITS = 600

    # A unit's lock lasts exactly as long as the process that took it, however that ends.
    TASK = """
        import fcntl, os, sys, time
        job, first, last = os.environ["NS_JOB"], int(sys.argv[1]), int(sys.argv[2])
        ledger = open("ledger", "a", buffering=1)
        locks = open(f"locks.{job}", "a")
        try:
            fcntl.lockf(locks, fcntl.LOCK_EX | fcntl.LOCK_NB, last - first + 1, first)
        except OSError:
            ledger.write(f"overlap {job} {first} {last}\\n")
        ledger.write(f"start {job} {first} {last}\\n")
        for unit in range(first, last + 1):
            print(unit, flush=True)
            time.sleep(0 if os.path.exists("calm") else 0.04)
        ledger.write(f"end {job} {first} {last}\\n")
    """

    def entries(self, kind):
        return [line for line in self.read("ledger").splitlines() if line.startswith(kind)]

    def strike(self, daemon, blow, seconds):
        getattr(daemon, blow)()
        time.sleep(seconds)
        if blow == "pause":
            daemon.resume()
        else:
            daemon.start()

    def test_output_is_exact_and_no_unit_runs_twice_at_once(self):
        program = self.script("task", self.TASK, f"{sys.executable} -IS")
        job = ["--range", f"1-{self.UNITS}", "--retries", 0, "--", program, "{first}", "{last}"]
        runs = [self.start_nsctl("run", *cuts, *job) for cuts in ([], ["--block", 5])]
        wait_for("work to start", lambda: self.entries("start"))

        chance = random.Random(self.SEED)
        daemons = [self.pool.head, *self.pool.agents.values()]
        strikes = [(daemon, blow) for daemon in daemons for blow in ("kill", "kill", "stop", "pause")]
        chance.shuffle(strikes)
        for daemon, blow in strikes:
            time.sleep(chance.uniform(0, 0.4))
            self.strike(daemon, blow, chance.uniform(0, 0.3))
        self.write("calm", "")

        for run in runs:
            self.assert_same(run.finish().out, lines(range(1, self.UNITS + 1)))
        self.assertEqual(self.entries("overlap"), [])
        self.assertGreater(len(self.entries("start")), len(self.entries("end")), "no blow hit a task")
