"""A node that dies or hangs loses only its running subtasks, and none ever runs twice at once."""

import socket

from harness import HeldTask, PoolTest, descendants, is_alive, slow, wait_for

DAEMONISE = """(setsid sh -c 'trap "" TERM HUP; echo $$ > daemon; exec sleep 300' > /dev/null 2>&1 &)
until [ -s daemon ]; do sleep 0.01; done"""


class DeadAgent(PoolTest):
    def test_no_process_outlives_a_killed_agent(self):
        task = HeldTask(self, first=DAEMONISE)
        self.submit("--", task.program)
        task.await_starts(1)
        self.assertTrue(is_alive(int(self.read("daemon"))))
        self.pool.agents["a"].kill()
        wait_for("all but the head to end", lambda: descendants() == [self.pool.head.process.pid])

    def test_no_process_outlives_its_task(self):
        self.nsctl("run", "--", self.script("task", DAEMONISE))
        self.assertFalse(is_alive(int(self.read("daemon"))))

    def test_only_the_running_subtask_moves_to_another_node(self):
        task = HeldTask(self, first='[ "$NS_FIRST" = 2 ] || exec echo "$NS_NODE"')
        self.submit("--array", "1-3", "--", task.program)
        self.await_status(done=2)
        task.await_starts(1)
        self.pool.add_agent("b")
        self.pool.agents["a"].kill()
        self.assertEqual([start.node for start in task.await_starts(2)], ["a", "b"])
        task.release()
        self.assertEqual(self.output_at_end(), "a\n2\na\n")

    def test_five_losses_use_none_of_a_tasks_retries(self):
        task = HeldTask(self)
        self.submit("--retries", 0, "--", task.program)
        for losses in range(5):
            task.await_starts(losses + 1)
            self.pool.agents["a"].kill()
            self.pool.agents["a"].start()
        task.release()
        self.assertEqual(self.output_at_end(), "1\n")

    def test_a_kill_counts_as_a_failure_and_a_stop_does_not(self):
        self.pool.add_agent("b").stop()
        self.pool.agents["a"].kill()
        for name, failures in ("a", 1), ("b", 0):
            self.pool.await_node(name, "down")
            self.assertEqual(self.pool.nodes()[name]["failures"], failures)

    def test_word_of_an_agents_death_reaches_a_head_that_was_briefly_away(self):
        task = HeldTask(self)
        self.submit("--lease", "1h", "--", task.program)
        task.await_starts(1)
        address = self.pool.address()
        self.pool.agents["a"].pause()  # so that the only caller is its warden
        self.pool.head.kill()
        with socket.create_server(address) as stand_in:
            self.pool.agents["a"].kill()
            stand_in.accept()[0].close()
        self.pool.head.start()
        self.pool.add_agent("b")
        self.assertEqual(task.await_starts(2)[1].node, "b")


@slow
class Leases(PoolTest):
    nodes = {"a": 1}

    def start_task(self, *options):
        self.task = HeldTask(self)
        self.submit("--lease", "3s", *options, "--", self.task.program)
        return self.task.await_starts(1)[0].pid

    def test_the_task_of_a_hung_agent_is_ended_before_it_runs_elsewhere(self):
        pid = self.start_task("--retries", 0)
        self.pool.add_agent("b")
        self.pool.agents["a"].pause()
        self.assertEqual(self.task.await_starts(2)[1].node, "b")
        self.assertFalse(is_alive(pid))
        self.pool.agents["a"].resume()
        self.pool.await_node("a", "up")
        self.task.release()
        self.assertEqual(self.output_at_end(), "1\n")
        self.assertEqual(len(self.task.starts()), 2)

    def test_a_task_is_ended_when_the_head_stays_away_and_runs_again_later(self):
        pid = self.start_task("--retries", 0)
        self.pool.head.kill()
        wait_for("the lease to end the task", lambda: not is_alive(pid))
        self.task.release()
        self.pool.head.start()
        self.assertEqual(self.output_at_end(), "1\n")

    def test_a_lease_is_renewed_while_the_head_is_in_reach(self):
        self.nsctl("run", "--lease", "3s", "--shell", "--", "echo start >> log; sleep 7")
        self.assertEqual(self.read("log"), "start\n")

    def test_once_needs_no_lease_and_a_stalled_head_blames_no_node(self):
        pid = self.start_task("--once")
        self.pool.head.pause()
        wait_for(
            "the agent to give up on the head", lambda: "lost the head" in self.pool.agents["a"].process.err
        )
        self.assertTrue(is_alive(pid))
        self.pool.head.resume()
        self.task.release()
        self.assertEqual(self.output_at_end(), "1\n")
        self.assertEqual(self.pool.nodes()["a"]["failures"], 0)
