"""Nodes that break subtasks, hang, or are taken out of service."""

import time

from harness import HeldTask, PoolTest, SandboxTest, is_alive, lines, slow, wait_for


class BrokenNode(PoolTest):
    def setUp(self):
        super().setUp()
        self.write("broken", "")
        self.pool.add_agent("bad", cpus=2)

    def task(self, name="task", seconds=0):
        body = f'[ "$NS_NODE" = bad ] && [ -e broken ] && echo >> failures && exit 9\nsleep {seconds}; echo "$1"'
        return self.script(name, body)

    def test_no_unit_fails_and_the_node_is_left_out_of_that_job_alone(self):
        self.assertEqual(self.nsctl("run", "--array", "1-1000", "--", self.task(), "{}").out, lines(range(1, 1001)))
        self.assertLess(len(self.read("failures")), 50)
        nodes = self.pool.nodes()
        self.assertEqual((nodes["bad"]["state"], nodes["a"]["note"]), ("up", None))
        self.assertIn("failed here and succeeded elsewhere", self.nsctl("nodes").out)

    def test_it_is_quarantined_for_two_commands_probed_and_let_back(self):
        for name in "first", "second":
            self.nsctl("run", "--array", "1-12", "--", self.task(name, 0.02), "{}")
        self.assertEqual(self.pool.nodes()["bad"]["state"], "quarantined")
        [action] = self.nsctl("report", "--json").json["actions"]
        self.assertEqual((action["name"], action["state"]), ("bad", "quarantined"))
        (self.work / "broken").unlink()
        self.submit("--array", "1-2000", "--", self.task("third", 0.1), "{}")
        self.pool.await_node("bad", "up")
        self.assertEqual(self.pool.nodes()["bad"]["failures"], 0)

    def test_a_bad_input_blames_no_node(self):
        for divisor in 3, 4:
            self.nsctl("run", "--array", "1-40", "--shell", "--", f"[ $(( {{}} % {divisor} )) = 0 ]", status=1)
        self.assertEqual({(node["state"], node["broken"]) for node in self.pool.nodes().values()}, {("up", 0)})

    def test_a_workflow_has_no_failed_step(self):
        self.write("flow", f"out{{}}:\n\t.array 1-100\n\t[ $$NS_NODE != bad ] && touch $@\n")
        self.nsctl("run", "-f", "flow")
        self.assertEqual(len(list(self.work.glob("out*"))), 100)


class Health(PoolTest):
    def test_a_node_gets_work_only_while_its_check_passes(self):
        flag = self.work / "well"
        check = f"test -e {flag} || {{ echo 'no /data'; echo more; exit 1; }}"
        self.pool.add_agent("b", "--health-check", check, "--health-period", "100ms", cpus=8)
        node = self.pool.nodes()["b"]
        self.assertEqual((node["state"], node["note"]), ("unhealthy", "no /data"))
        where = "--array", "1-8", "--shell", "--", "sleep 0.05; echo $NS_NODE"
        self.assertEqual(set(self.nsctl("run", *where).out.split()), {"a"})
        flag.touch()
        self.pool.await_node("b", "up")
        self.assertIn("b", self.nsctl("run", *where).out.split())
        flag.unlink()
        self.pool.await_node("b", "unhealthy")
        self.assertEqual(self.pool.nodes()["b"]["failures"], 0)

    def test_what_a_check_prints_is_neither_hoarded_nor_shown_raw(self):
        flood = 'head -c 3000000 /dev/zero && [ "$(stat -Lc %s /proc/$$/fd/1)" -lt 100000 ]'
        self.pool.add_agent("b", "--health-check", flood)
        self.pool.add_agent("c", "--health-check", r"printf '\n\033x\377\tcaf\303\251\303'; exit 1")
        nodes = self.pool.nodes()
        self.assertEqual((nodes["b"]["state"], nodes["c"]["note"]), ("up", "?x? caf\u00e9?"))


class Duty(PoolTest):
    nodes = {"a": 1}

    def test_a_drain_lets_work_finish_and_outlasts_restarts(self):
        task = HeldTask(self)
        self.submit("--array", "1-2", "--", task.program)
        task.await_starts(1)
        self.assertIn("still runs 1 subtask", self.nsctl("drain", "a").err)
        task.release()
        self.await_status(done=1)
        self.pool.restart_head()
        self.pool.agents["a"].kill()
        self.pool.agents["a"].start()
        node = self.pool.nodes()["a"]
        self.assertEqual((node["state"], node["running"], node["failures"]), ("drained", 0, 0))
        self.nsctl("resume", "a")
        self.assertEqual(self.output_at_end(), "1\n2\n")
        self.assertEqual(self.pool.nodes()["a"]["state"], "up")

    def test_a_job_that_waits_for_a_drained_node_says_so(self):
        self.nsctl("drain", "a")
        self.submit("--", "true")
        self.assertRegex(self.nsctl("why").out, r"no node takes work: 1 is drained(.|\n)*\na +drained")
        self.pool.agents["a"].stop()
        wait_for("word of it", lambda: self.status()["reason"] == "no node is up")

    def test_an_unknown_name_changes_nothing(self):
        self.assertIn("there is no node z", self.nsctl("drain", "a", "z", status=2).err)
        self.assertEqual(self.pool.nodes()["a"]["state"], "up")

    def test_a_revoked_node_is_out_at_once_with_its_token_and_its_tasks(self):
        task = HeldTask(self)
        self.submit("--lease", "3s", "--", task.program)
        [start] = task.await_starts(1)
        agent = self.pool.agents.pop("a")
        token = self.pool._token
        self.nsctl("revoke", "a")
        self.assertEqual(self.pool.nodes()["a"]["state"], "revoked")
        self.assertIn("must enrol again", self.nsctl("resume", "a", status=2).err)
        self.assertIn("revoked", agent.process.finish(2).err)
        self.assertFalse(is_alive(start.pid))
        self.pool.restart_head()
        self.assertIn("revoked", agent.launch().finish(2).err)
        (agent.state / "identity").unlink()
        self.assertIn("token is not known", agent.launch("--join", token).finish(2).err)
        agent.start("--join", self.pool.token())
        task.release()
        self.assertEqual(self.output_at_end(), "1\n")
        self.assertEqual([(name, node["state"]) for name, node in self.pool.nodes().items()], [("a", "up")])


class Killer(PoolTest):
    nodes = {"a": 1, "b": 1}

    def test_a_unit_that_keeps_killing_its_node_is_held_until_it_is_retried(self):
        self.write("lethal", "")
        body = '[ "$1" = 2 ] && [ -e lethal ] && kill -9 "$(cat "pid.$NS_NODE")" && sleep 30\necho "$1"'
        for name, agent in self.pool.agents.items():
            self.write(f"pid.{name}", str(agent.process.pid))
        self.submit("--array", "1-3", "--", self.script("task", body), "{}")

        def revive():
            for name, agent in self.pool.agents.items():
                if agent.process.poll() is not None:
                    self.write(f"pid.{name}", str(agent.launch().pid))
            return self.status()["state"] == "failed"

        wait_for("the unit to be held", revive)
        self.assertEqual(self.status()["done"], 2)
        self.assertIn("held", self.nsctl("why").out)
        (self.work / "lethal").unlink()
        revive()
        self.nsctl("retry")
        self.assertEqual(self.output_at_end(), "1\n2\n3\n")
        for name in self.pool.agents:
            self.pool.await_node(name, "up")


@slow
class Silence(SandboxTest):
    def test_a_silent_nodes_work_starts_again_and_other_work_never_waits(self):
        hold = self.gate()
        self.submit_shell(f"{self.note()}; {hold.passage}", "--checkpoint", "state")  # which rules out a copy
        self.await_notes(1)
        self.add_agent("b", cpus=2)
        self.pool.agents["a"].pause()
        self.assertEqual(self.shell("echo $NS_NODE").out, "b\n")
        self.assertEqual(self.notes(), ["a"])
        self.assertEqual(self.await_notes(2), ["a", "b"])
        self.assertIn("it has gone silent", self.pool.head.process.err)

    def test_a_node_that_pauses_ever_longer_is_borne_with(self):
        for seconds in 5, 9:
            self.pool.agents["a"].pause()
            time.sleep(seconds)
            self.pool.agents["a"].resume()
            self.shell("sleep 2")
        self.assertNotIn("is down", self.pool.head.process.err)
