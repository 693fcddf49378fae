"""What happens when the command itself fails."""

from collections import Counter

from harness import HeldTask, PoolTest, is_alive, lines, wait_for

FAIL_ONE_UNIT = (
    "if [ {first} -le 617 ] && [ {last} -ge 617 ]; then echo partial; exit 1; fi; seq {first} {last}"
)


class Failures(PoolTest):
    def test_a_program_that_cannot_start_gives_one_clear_message(self):
        self.write("plain", "echo hello\n")
        self.script("orphan", "", interpreter="/no/such/interpreter")
        self.script("local", "")
        causes = {
            "absent": "not found",
            "./plain": "not executable",
            "./orphan": "interpreter",
            "local": r"put \./",
        }
        for program, cause in causes.items():
            with self.subTest(program):
                run = self.nsctl("run", "--array", "1-1000000", "--", program, "{}", status=1)
                [message] = run.err.splitlines()
                self.assertRegex(message, f"{program}.*{cause}")

    def test_a_range_is_split_until_the_bad_unit_is_found(self):
        run = self.nsctl("run", "--range", "1-1000", "--shell", "--", FAIL_ONE_UNIT, status=1)
        self.assert_same(run.out, lines(unit for unit in range(1, 1001) if unit != 617))
        self.assertIn("unit 617 failed", run.err)
        self.assertEqual([self.status()[key] for key in ("state", "done", "failed")], ["failed", 999, 1])

    def test_a_block_is_never_split(self):
        run = self.nsctl("run", "--range", "1-1000", "--block", 100, "--shell", "--", FAIL_ONE_UNIT, status=1)
        self.assertIn("units 601-700 failed", run.err)

    def test_retry_runs_only_what_failed_and_makes_the_output_whole(self):
        command = "echo {} >> log; echo {}; [ -e mended ] || [ $(({} % 2)) = 1 ]"
        run = self.nsctl("run", "--array", "1-5", "--shell", "--", command, status=1)
        self.assertEqual(run.out, "1\n3\n5\n")
        self.assertRegex(run.err, "(?s)unit 2 failed.*unit 4 failed")
        self.nsctl("wait", status=1)
        self.write("mended", "")
        self.write("log", "")
        self.nsctl("retry")
        self.assertEqual(self.output_at_end(), lines(range(1, 6)))
        self.assertCountEqual(self.read("log").split(), ["2", "4"])

    def test_retries_says_how_many_more_tries_there_are(self):
        for options, tries in ([], 2), (["--retries", 0], 1), (["--retries", 3], 4), (["--once"], 1):
            with self.subTest(options):
                self.write("log", "")
                self.nsctl("run", *options, "--shell", "--", "echo try >> log; false", status=1)
                self.assertEqual(self.read("log"), "try\n" * tries)

    def test_only_the_try_that_succeeds_is_printed(self):
        run = self.nsctl(
            "run", "--shell", "--", "if mkdir tried 2>&-; then echo first; false; else echo second; fi"
        )
        self.assertEqual(run.out, "second\n")

    def test_a_retry_goes_to_another_node(self):
        self.pool.add_agent("b")
        self.nsctl("run", "--array", "1-3", "--shell", "--", "echo {} $NS_NODE >> log; false", status=1)
        self.assertCountEqual(
            self.read("log").splitlines(), [f"{unit} {node}" for unit in range(1, 4) for node in "ab"]
        )

    def test_a_job_stops_after_twenty_failures_and_no_success(self):
        run = self.nsctl("run", "--array", "1-1000000", "--", "false", status=1)
        self.assertIn("20 subtasks failed and none succeeded", run.err)
        self.assertIn(self.status()["failed"], range(20, 1000))

    def test_a_range_that_always_fails_stops_too(self):
        self.assertIn(
            "none succeeded",
            self.nsctl("run", "--range", "1-1000000000", "--", "false", "{first}", status=1).err,
        )

    def test_a_job_with_a_success_goes_on_past_twenty_failures(self):
        self.pool.agents["a"].stop()
        self.pool.add_agent("one-slot")
        self.nsctl("run", "--array", "1-50", "--", "test", "{}", "=", 1, status=1)
        self.assertEqual(self.status()["failed"], 49)

    def test_why_shows_how_a_unit_failed_and_what_it_printed(self):
        command = "echo said$((6*7)); echo moaned$((6*7)) >&2; [ {} = 1 ] && exit 7; kill -KILL $$"
        self.nsctl("run", "--array", "1-2", "--shell", "--", command, status=1)
        self.assertRegex(
            self.nsctl("why").out, "(?s)unit 1 on a: exit status 7.*said42.*moaned42.*unit 2 on a: .*signal 9"
        )
        failures = self.nsctl("why", "--json").json["failures"]
        self.assertEqual([(each["exit_status"], each["signal"]) for each in failures], [(7, None), (None, 9)])


class Once(PoolTest):
    def test_a_failing_range_starts_no_unit_twice(self):
        self.nsctl(
            "run",
            "--once",
            "--range",
            "1-1000",
            "--shell",
            "--",
            f"seq {{first}} {{last}} >> log; {FAIL_ONE_UNIT}",
            status=1,
        )
        self.assertEqual(set(Counter(self.read("log").split()).values()), {1})

    def test_a_unit_lost_with_its_node_runs_again_only_by_force(self):
        task = HeldTask(self)
        self.submit("--once", "--", task.program)
        task.await_starts(1)
        self.pool.add_agent("b")
        self.pool.agents["a"].kill()
        self.nsctl("wait", status=1)
        task.release()
        self.assertIn("--force", self.nsctl("retry", status=2).err)
        self.assertEqual(len(task.starts()), 1)
        self.nsctl("retry", "--force")
        self.assertEqual(self.output_at_end(), "1\n")

    def test_retry_names_force_for_a_unit_that_was_cancelled_under_way(self):
        task = HeldTask(self)
        self.submit("--once", "--", task.program)
        task.await_starts(1)
        self.nsctl("cancel", "last")
        self.await_status(failed=1)
        self.assertIn("--force", self.nsctl("retry", status=2).err)


class Cancelling(PoolTest):
    def test_cancel_ends_the_tasks_and_retry_takes_up_the_rest(self):
        task = HeldTask(self, first='[ "$NS_FIRST" = 1 ] && exec echo 1')
        self.submit("--array", "1-6", "--", task.program)
        starts = task.await_starts(2)
        self.await_status(done=1)
        self.nsctl("cancel", "last")
        self.assertIn("cancelled", self.nsctl("wait", status=1).err)
        wait_for("the tasks to end", lambda: not any(is_alive(start.pid) for start in starts))
        self.assertEqual([self.status()[key] for key in ("state", "done")], ["cancelled", 1])
        task.release()
        self.nsctl("retry")
        self.assertEqual(self.output_at_end(), lines(range(1, 7)))
