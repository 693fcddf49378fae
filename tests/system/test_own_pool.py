"""`nsctl up` and `down`, and the temporary pool of a user who has set up none."""

import os
import re
import signal

from harness import HeldTask, SystemTest, Terminal, descendants, wait_for


class WithoutAPool(SystemTest):
    def setUp(self):
        super().setUp()
        self.need_no_system_pool()

    def await_nothing_left(self):
        wait_for("every process to end", lambda: not descendants())
        self.assertEqual(os.listdir(self.scratch.environment["TMPDIR"]), [])


class UpAndDown(WithoutAPool):
    def states(self):
        return [node["state"] for node in self.nsctl("nodes", "--json").json]

    def test_up_starts_a_pool_that_later_commands_find_and_down_ends_it(self):
        self.assertEqual(
            [node["state"] for node in self.nsctl("up", "--json", "--nodes", 3).json], ["up"] * 3
        )
        run = self.nsctl("run", "--", "echo", "hello")
        self.assertEqual((run.out, run.err), ("hello\n", ""))
        self.assertEqual(self.nsctl("down", "--json").json, {"stopped": True})
        self.await_nothing_left()
        self.assertIn("nsctl up", self.nsctl("nodes", status=3).err)
        self.assertEqual(self.nsctl("down", "--json").json, {"stopped": False})

    def test_up_again_only_changes_the_number_of_nodes(self):
        self.nsctl("up", "--nodes", 2)
        self.nsctl("up")
        self.assertEqual(self.states(), ["up", "up"])
        self.nsctl("up", "--nodes", 1)
        wait_for("one node to go", lambda: self.states() == ["up", "down"])

    def test_up_brings_a_pool_back_in_its_last_shape(self):
        self.nsctl("up", "--nodes", 3)
        self.nsctl("down")
        self.nsctl("up", "--nodes", 2, "--cpus", 5)
        self.nsctl("down")
        nodes = self.nsctl("up", "--json").json
        self.assertEqual([node["cpus"] for node in nodes if node["state"] == "up"], [5, 5])

    def test_up_keeps_a_drain_and_leaves_a_revoked_node_out_until_its_key_is_removed(self):
        self.nsctl("up", "--nodes", 3)
        self.nsctl("drain", "node1")
        self.nsctl("revoke", "node2")
        self.nsctl("down")
        said = self.nsctl("up").err
        self.assertEqual(self.states(), ["drained", "revoked", "up"])
        os.unlink(re.search("node2 is revoked.* remove (.*) to have", said)[1])
        self.nsctl("up")
        self.assertEqual(self.states(), ["drained", "up", "up"])

    def test_up_enrols_again_a_node_that_a_restore_has_forgotten(self):
        self.nsctl("up")
        self.nsctl("backup")
        self.nsctl("up", "--nodes", 2)
        self.nsctl("down")
        self.nsctl("restore")
        self.nsctl("up")
        self.assertEqual(self.states(), ["up", "up"])

    def test_a_job_goes_on_after_down_and_up_and_no_node_is_blamed(self):
        task = HeldTask(self)
        self.nsctl("up")
        self.submit("--retries", 0, "--", task.program)
        task.await_starts(1)
        self.nsctl("down")
        self.await_nothing_left()
        task.release()
        self.assertEqual([node["failures"] for node in self.nsctl("up", "--json").json], [0])
        self.assertEqual(self.output_at_end(), "1\n")

    def test_a_pool_that_is_set_up_but_dead_is_an_error_and_up_revives_it(self):
        self.nsctl("up")
        self.scratch.end_processes()
        self.nsctl("run", "--", "touch", "ran", status=3)
        self.assertFalse((self.work / "ran").exists())
        self.nsctl("up")
        self.assertEqual(self.states(), ["up"])


class TemporaryPool(WithoutAPool):
    def test_run_says_that_it_uses_one_and_leaves_nothing(self):
        run = self.nsctl("run", "--", "echo", ":::", "a", "b")
        self.assertEqual(run.out, "a\nb\n")
        self.assertIn("temporary", run.err)
        self.await_nothing_left()
        self.assertEqual(os.listdir(self.scratch.environment["HOME"]), [])

    def test_a_failed_job_exits_with_1_and_shows_what_it_printed(self):
        self.assertIn(
            "cause 42", self.nsctl("run", "--shell", "--", "echo cause $((6*7)) >&2; false", status=1).err
        )
        self.await_nothing_left()

    def test_submit_gets_none(self):
        self.assertIn("nsctl up", self.nsctl("submit", "--", "true", status=3).err)

    def test_an_interrupt_takes_the_pool_and_its_tasks_away(self):
        task = HeldTask(self)
        run = self.start_nsctl("run", "--", task.program)
        task.await_starts(1)
        run.send_signal(signal.SIGINT)
        run.finish(1)
        self.await_nothing_left()

    def test_after_a_lost_terminal_the_job_ends_and_its_output_is_in_a_file(self):
        task, terminal = HeldTask(self), Terminal(self)
        run = self.start_nsctl("run", "--", task.program, **terminal.launch)
        terminal.await_match("1 running")
        terminal.hang_up()
        run.finish(-signal.SIGHUP)
        task.release()
        self.await_nothing_left()
        self.assertEqual([path.read_text() for path in self.work.glob("nodesense-*.out")], ["1\n"])
