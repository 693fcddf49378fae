"""The command line: help, exit statuses, naming jobs, and --json."""

import re

from harness import HeldTask, PoolTest, SystemTest

COMMANDS = "run submit plan sim wait status jobs output why cancel retry nodes token up down".split()


class Usage(SystemTest):
    def test_every_command_is_listed_and_has_help_with_an_example(self):
        listed = re.findall(r"(?m)^  (\w+)  +[A-Z]", self.nsctl("--help").out)
        self.assertLessEqual(set(COMMANDS), set(listed))
        for command in listed:
            with self.subTest(command):
                self.assertRegex(self.nsctl(command, "--help").out, f"(?s)--json.*Examples:.*nsctl {command}")

    def test_every_program_has_help_and_a_version_and_refuses_unknown_options(self):
        for program in "nsctl", "nsagent", "nsplannerd":
            with self.subTest(program):
                self.assertIn("Examples:", self.scratch.start(program, "--help").finish().out)
                self.assertRegex(
                    self.scratch.start(program, "--version").finish().out, rf"^{program} \d+\.\d+"
                )
                self.assertIn("--bogus", self.scratch.start(program, "--bogus").finish(2).err)

    def test_bad_usage_exits_with_2_and_names_the_mistake(self):
        mistakes = {
            "": "Usage",
            "frobnicate": "frobnicate",
            "run": "COMMAND",
            "cancel": "JOB",
            "status 1 2": "usage",
            "submit --bogus -- true": "--bogus",
            "submit --range 9-1 -- true": "--range",
            "submit --range ten -- true": "ten",
            "submit --range 1-99999999999999999999 -- true": "--range",
            "submit --range 1-9 --block 0 -- true": "--block",
            "submit --block 5 -- true": "--range",
            "submit --array 1-9:0 -- true": "--array",
            "submit --array 1-5,3 -- true": "twice",
            "submit --array 1-2 -- true ::: a": "only one",
            "submit -- true :::": ":::",
            "submit --retries -1 -- true": "--retries",
            "submit --once --retries 2 -- true": "--once",
            "submit --env NAME -- true": "NAME=VALUE",
            "submit --lease soon -- true": "--lease",
            "submit --max-output much -- true": "--max-output",
            "submit --name 12 -- true": "name",
            "submit --name last -- true": "name",
            "up --nodes 0": "--nodes",
        }
        for words, named in mistakes.items():
            with self.subTest(words):
                run = self.nsctl(*words.split(), status=2, env={"NS_STATE_DIR": str(self.work / "none")})
                self.assertIn(named, run.err)
                self.assertEqual(run.out, "")

    def test_a_head_that_is_not_there_exits_with_3(self):
        commands = "run -- true", "submit -- true", "wait", "status", "jobs", "nodes", "token"
        for process in [self.start_nsctl("--state-dir", "none", *words.split()) for words in commands]:
            self.assertIn("cannot reach the head", process.finish(3).err)


class Queries(PoolTest):
    def test_submit_prints_the_id_alone_and_returns(self):
        task = HeldTask(self)
        self.assertRegex(self.nsctl("submit", "--", task.program).out, r"\A\d+\n\Z")
        task.await_starts(1)

    def test_a_job_is_found_by_id_by_name_or_as_the_last(self):
        first = self.submit("--name", "frames", "--", "echo", "first")
        self.submit("--", "echo", "second")
        for job, output in (first, "first\n"), ("frames", "first\n"), ("last", "second\n"):
            self.assertEqual(self.output_at_end(job), output)

    def test_an_unknown_job_exits_with_2(self):
        for command in "wait", "status", "output", "why", "cancel", "retry":
            with self.subTest(command):
                self.assertIn("no job 99", self.nsctl(command, 99, status=2).err)

    def test_the_environment_can_name_the_head(self):
        nodes = self.scratch.start("nsctl", "nodes", env={"NS_STATE_DIR": str(self.pool.head.state)})
        self.assertRegex(nodes.finish().out, r"(?m)^a +up")

    def test_status_and_jobs_tell_a_person_what_was_done(self):
        self.nsctl("run", "--name", "frames", "--array", "1-3", "--", "true")
        self.assertRegex(self.nsctl("status").out, r"(?s)frames.*done.*3 of 3 done.*\na +3 +3")
        self.assertRegex(self.nsctl("jobs").out, r"frames .* done +3 +0 +3 .* true")

    def test_a_job_says_that_it_waits_for_a_node_and_runs_when_one_comes(self):
        self.pool.agents["a"].stop()
        self.submit("--", "echo", "ran")
        self.assertIn("no node is up", self.nsctl("why").out)
        self.pool.agents["a"].start()
        self.assertEqual(self.output_at_end(), "ran\n")


class Json(PoolTest):
    def assert_has(self, answer, **fields):
        self.assertEqual({key: answer[key] for key in fields}, fields)

    def test_every_command_on_a_job_answers_in_json(self):
        task = HeldTask(self)
        job = self.nsctl("submit", "--json", "--array", "1-2", "--", task.program).json["id"]
        task.await_starts(2)
        self.assert_has(self.status(), id=job, state="running", units=2, done=0, failed=0, finished=None)
        self.assert_has(self.nsctl("cancel", "--json", job).json, id=job, state="cancelled")
        self.assert_has(self.nsctl("wait", "--json", status=1).json, state="cancelled")
        task.release()
        self.assert_has(self.nsctl("retry", "--json").json, id=job)
        self.assert_has(self.nsctl("wait", "--json").json, state="done", done=2)
        self.assert_has(self.nsctl("why", "--json").json, id=job, failures=[])
        [listed] = self.nsctl("jobs", "--json").json
        self.assert_has(listed, id=job, state="done")

    def test_run_and_output_give_each_units_text_beside_the_status(self):
        for answer in (
            self.nsctl("run", "--json", "--", "echo", ":::", "é", '"').json,
            self.nsctl("output", "--json").json,
        ):
            self.assertEqual(
                [(each["unit"], each["text"]) for each in answer["output"]], [("é", "é\n"), ('"', '"\n')]
            )
            self.assert_has(answer, state="done", units=2)

    def test_nodes_and_token_answer_in_json(self):
        self.assert_has(self.pool.nodes()["a"], state="up", cpus=2, failures=0, mtbf=None)
        answer = self.nsctl("token", "--json").json
        self.assertRegex(answer["token"], r"\Ans1\.\S+\Z")
        self.assertGreater(answer["expires"], self.pool.nodes()["a"]["since"])
