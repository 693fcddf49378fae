"""Sandboxed work outlives its node and its head, and goes on from its checkpoint."""

from harness import MB, SandboxTest, lines, size_of, wait_for


class Losses(SandboxTest):
    linked = True

    def start_held_job(self):
        gate = self.gate()
        self.submit_shell(f"{self.note()}; {gate.passage}; echo $NS_NODE | tee one two", "--retries", 0)
        self.await_notes(1)
        return gate

    def test_a_lost_nodes_work_moves_at_once_and_only_one_result_is_published(self):
        gate = self.start_held_job()
        self.add_agent("b")
        self.pool.agents["a"].pause()
        self.link.cut()
        self.assertEqual(self.await_notes(2), ["a", "b"])  # a lease would outlast this wait
        gate.open()
        self.await_status(state="done")
        self.pool.agents["a"].resume()
        self.pool.await_node("a", "up")
        self.pool.agents["a"].stop()
        self.assertEqual(self.output_at_end(), "b\n")
        self.assertEqual({name: self.read(name) for name in self.files()}, {"one": "b\n", "two": "b\n"})

    def test_a_node_that_returns_before_its_work_has_moved_keeps_it(self):
        gate = self.start_held_job()
        self.pool.agents["a"].pause()
        self.link.cut()
        self.pool.await_node("a", "down")
        self.pool.agents["a"].resume()
        self.pool.await_node("a", "up")
        gate.open()
        self.assertEqual(self.output_at_end(), "a\n")
        self.assertEqual(self.notes(), ["a"])


class HeadRestart(SandboxTest):
    def test_a_running_task_is_adopted_and_inputs_and_returned_files_are_kept(self):
        for unit in range(1, 6):
            self.write_noise(f"in/{unit}", MB)
        gate = self.gate()
        all_but_the_first_wait = f"mkdir {self.board}/first 2> /dev/null || {gate.passage}"
        code = f"{self.note('{}')}; {all_but_the_first_wait}; cp in/{{}} o{{}}"
        run = self.start_nsctl("run", "--array", "1-5", "--out", "o{}", "--shell", "--", code)
        self.await_notes(2)
        wait_for("the first file", lambda: any(self.work.glob("o?")))
        self.pool.head.kill()
        gate.open()
        self.pool.head.start()
        run.finish()
        self.assertEqual(sorted(self.notes()), list("12345"))
        self.assertEqual(self.files(), [f"{start}{unit}" for start in ("in/", "o") for unit in range(1, 6)])
        for unit in range(1, 6):
            self.assert_same(self.read(f"o{unit}"), self.read(f"in/{unit}"))


class Checkpoints(SandboxTest):
    head_options = ("--keep-content", "0s")

    def start_job(self, first_run, *options):
        """A task that finds a checkpoint prints it and ends."""
        body = f"if [ -e state ]; then echo $NS_NODE; cat state; exit; fi\n{first_run}"
        self.submit("--checkpoint", "state", "--retries", 0, *options, "--", self.script("task", body))

    def saved(self):
        return size_of(self.pool.head.state / "checkpoints")

    def output_elsewhere(self):
        self.add_agent("b")
        return self.output_at_end()

    def test_a_task_on_a_killed_node_goes_on_elsewhere_from_its_latest_checkpoint(self):
        first, second = self.gate("first"), self.gate("second")
        self.start_job(f"echo 1 > state; {first.passage}; seq 3 > new; mv new state; {second.passage}")
        wait_for("the first checkpoint", self.saved)
        size = self.saved()
        first.open()
        wait_for("the second checkpoint", lambda: self.saved() > size)
        self.pool.agents["a"].kill()
        self.assertEqual(self.output_elsewhere(), "b\n1\n2\n3\n")
        self.assertEqual(self.files(), ["task"])
        wait_for("the checkpoint to be collected", lambda: not self.saved())

    def test_a_half_written_checkpoint_is_never_saved(self):
        first, never = self.gate("first"), self.gate("never")
        self.start_job(
            f"echo whole > state; {first.passage}; (echo half; {self.note()}; {never.passage}) > state"
        )
        wait_for("a checkpoint", self.saved)
        first.open()
        self.await_notes(1)
        self.pool.agents["a"].stop()  # which tries to save, for as long as it can wait
        self.assertEqual(self.output_elsewhere(), "b\nwhole\n")

    def test_a_stopping_node_warns_its_task_and_saves_what_that_writes(self):
        self.start_job(f"trap 'seq 100000 > state; exit 1' TERM; {self.note()}; {self.gate().passage} & wait")
        self.await_notes(1)
        self.pool.agents["a"].stop()
        self.assert_same(self.output_elsewhere(), "b\n" + lines(range(1, 100001)))

    def test_a_task_that_exits_0_when_warned_is_not_taken_for_finished(self):
        self.start_job(f"trap 'echo early > state; exit 0' TERM; {self.note()}; {self.gate().passage} & wait")
        self.await_notes(1)
        self.pool.agents["a"].stop()
        self.assertEqual(self.output_elsewhere(), "b\nearly\n")

    def test_each_unit_has_its_own_checkpoint_which_outlives_the_head(self):
        self.pool.agents["a"].stop()
        self.pool.agents["a"].start("--cpus", 2)
        self.start_job(f"echo unit $NS_FIRST > state; {self.note()}; {self.gate().passage}", "--array", "1-2")
        self.await_notes(2)
        self.pool.agents["a"].stop()
        self.pool.restart_head()
        self.assertEqual(self.output_elsewhere(), "b\nunit 1\nb\nunit 2\n")
