"""Acknowledged means stored: the head can be killed at any moment."""

import contextlib
import random
import sqlite3
import subprocess

from harness import HeldTask, PoolTest, descendants, is_alive, lines, wait_for


class Acknowledged(PoolTest):
    nodes = {}

    def test_an_acknowledged_job_survives(self):
        job = self.submit(
            "--name", "kept", "--env", "WORD=hello", "--shell", "--", "echo $WORD {}", ":::", "a", "b"
        )
        self.pool.restart_head()
        self.pool.add_agent("a")
        self.assertEqual(self.status("kept")["id"], job)
        self.assertEqual(self.output_at_end(job), "hello a\nhello b\n")

    def submit_under_a_kill(self, names):
        batch = {name: self.start_nsctl("submit", "--name", name, "--", "true") for name in names}
        wait_for("an acknowledgement", lambda: any(each.out for each in batch.values()))
        self.pool.restart_head()
        return {name: int(each.finish().out) for name, each in batch.items()}

    def test_submissions_that_race_with_kills_are_each_stored_once(self):
        acknowledged = {}
        for kill in range(8):
            acknowledged |= self.submit_under_a_kill(f"job-{kill}-{number}" for number in range(8))
        stored = [(job["name"], job["id"]) for job in self.nsctl("jobs", "--json").json]
        self.assertCountEqual(stored, acknowledged.items())

    def test_finished_output_and_a_cancellation_survive(self):
        cancelled = self.submit("--", "true")
        self.nsctl("cancel", cancelled)
        self.pool.restart_head()
        self.pool.add_agent("a")
        self.nsctl("run", "--", "seq", ":::", 3, 100000)
        self.pool.agents["a"].kill()
        self.pool.restart_head()
        self.assert_same(self.nsctl("output").out, lines([1, 2, 3, *range(1, 100001)]))
        self.assertEqual([self.status(cancelled)[key] for key in ("state", "done")], ["cancelled", 0])


class UnderARunningTask(PoolTest):
    def start_task(self, then=""):
        self.task = HeldTask(self, then=then)
        self.submit("--", self.task.program)
        [self.start] = self.task.await_starts(1)

    def let_task_end(self):
        self.task.release()
        wait_for("the task to end", lambda: not is_alive(self.start.pid))

    def assert_ran_once(self, output="1\n"):
        self.assert_same(self.output_at_end(), output)
        self.assertEqual(self.task.starts(), [self.start])

    def test_the_task_is_adopted_though_another_node_is_free(self):
        self.start_task()
        self.pool.add_agent("b")
        self.pool.restart_head()
        self.pool.await_node("b", "up")
        self.await_status(running=1)
        self.task.release()
        self.assert_ran_once()

    def test_the_task_is_adopted_after_an_orderly_stop(self):
        self.start_task()
        self.pool.head.stop()
        self.pool.head.start()
        self.await_status(running=1)
        self.task.release()
        self.assert_ran_once()

    def test_a_result_is_held_while_the_head_is_away(self):
        self.start_task(then="seq 100000")
        self.pool.head.kill()
        self.let_task_end()
        self.pool.head.start()
        self.assert_ran_once(lines([*range(1, 100001), 1]))

    def test_a_held_result_outlives_its_agent(self):
        agent = self.pool.agents["a"]
        self.start_task()
        self.pool.head.kill()
        self.let_task_end()
        wait_for(
            "the result to be spooled",
            lambda: any(path.stat().st_size for path in agent.state.glob("spool/*")),
        )
        agent.pause()
        self.pool.head.start()
        warden = descendants(agent.process.pid)[0]
        agent.kill()
        wait_for("the warden to have told the head", lambda: not is_alive(warden))
        agent.start()
        self.assert_ran_once()

    def test_wait_rides_out_the_restart(self):
        self.start_task()
        follower = self.start_nsctl("wait")
        self.pool.head.kill()
        wait_for("wait to say that it waits", lambda: "waiting for the head" in follower.err)
        self.pool.head.start()
        self.task.release()
        follower.finish()

    def test_a_cancellation_reaches_a_node_that_returns_later(self):
        self.start_task()
        self.pool.agents["a"].pause()
        self.pool.restart_head()
        self.nsctl("cancel", "last")
        self.pool.agents["a"].resume()
        wait_for("the task to be killed", lambda: not is_alive(self.start.pid))

    def test_no_node_is_charged_a_failure(self):
        self.start_task()
        self.pool.restart_head()
        self.pool.await_node("a", "up")
        self.assertEqual(self.pool.nodes()["a"]["failures"], 0)


class UnderLargeOutput(PoolTest):
    def test_run_takes_up_its_output_at_the_very_byte(self):
        data = random.Random(1).randbytes(8_000_000)
        run = self.start_nsctl("run", "--", "cat", self.write("data", data), stdout=subprocess.PIPE)
        with run.stdout:
            start = run.stdout.read(1_000_000)
            self.pool.restart_head()
            self.assert_same(start + run.stdout.read(), data)
        run.finish()


class StateFolder(PoolTest):
    nodes = {}

    def assert_refused_untouched(self, message):
        database = self.pool.head.state / "head.db"
        before = database.read_bytes()
        head = self.scratch.start("nsplannerd", "--state-dir", self.pool.head.state)
        self.assertGreater(head.wait(), 0)
        self.assertRegex(head.err, message)
        self.assert_same(database.read_bytes(), before)

    def test_a_database_of_a_newer_release_is_refused_untouched(self):
        self.pool.head.stop()
        with contextlib.closing(sqlite3.connect(self.pool.head.state / "head.db")) as database:
            database.execute("PRAGMA user_version = 1000")
        self.assert_refused_untouched("version 1000.*upgrade nsplannerd")

    def test_a_file_that_is_no_database_is_refused_untouched(self):
        self.pool.head.stop()
        for path in self.pool.head.state.glob("head.db*"):
            path.unlink()
        (self.pool.head.state / "head.db").write_text("not a database\n" * 1000)
        self.assert_refused_untouched("database")

    def test_a_second_head_is_refused_and_the_first_goes_on(self):
        second = self.scratch.start("nsplannerd", "--state-dir", self.pool.head.state)
        self.assertIn(f"in use by process {self.pool.head.process.pid}", second.finish(2).err)
        self.assertEqual(self.pool.nodes(), {})
