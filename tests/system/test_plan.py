"""`plan` foresees a job, and `why` explains one that runs."""

from harness import PoolTest, wait_for

HOLD = "while [ ! -e go ]; do sleep 0.05; done"


class Plan(PoolTest):
    nodes = {"a": 1, "b": 3}

    def plan(self, *arguments):
        return self.nsctl("plan", "--json", *arguments).json

    def test_a_new_command_gets_shares_only_and_is_not_run(self):
        job = ["--range", "1-1000", "--shell", "--", "touch ran {first} {last}"]
        plan = self.plan(*job)
        self.assertEqual((plan["timed"], plan["median"], plan["p90"]), (False, None, None))
        self.assertEqual({node["name"]: node["share"] for node in plan["nodes"]}, {"a": 0.25, "b": 0.75})
        text = self.nsctl("plan", *job).out
        self.assertIn("has not been timed", text)
        self.assertIn("75.0%", text)
        self.assertEqual(self.nsctl("jobs", "--json").json, [])
        self.assertFalse((self.work / "ran").exists())

    def test_a_stated_time_gives_finish_times(self):
        job = ["--unit-time", "1ms", "--array", "1-400", "--", "echo"]
        plan = self.plan(*job)
        self.assertAlmostEqual(plan["length"], 0.1, places=4)
        self.assertLessEqual(0.09, plan["median"])
        self.assertLessEqual(plan["median"], plan["p90"])
        self.assertEqual({(node["size"], node["limit"]) for node in plan["nodes"]}, {(1, "fixed")})
        text = self.nsctl("plan", "--limit", "1", *job).out
        self.assertIn("90th percentile", text)
        self.assertIn("and 1 more, with 25.0% of the work", text)

    def test_a_huge_range_is_answered(self):
        plan = self.plan("--unit-time", "1ms", "--range", f"1-{10**12}", "--", "echo", "{first}", "{last}")
        self.assertGreater(plan["median"], 0.9 * 10**9 / 4)

    def test_a_run_teaches_the_plan_of_a_larger_one(self):
        task = self.script("task", "sleep 0.02")
        self.nsctl("run", "--array", "1-16", "--", task, "{}")
        plan = self.plan("--array", "1-100", "--", task, "{}")
        self.assertEqual((plan["timed"], plan["stated"]), (True, False))
        self.assertLess(plan["median"], plan["p90"])
        self.assertFalse(self.plan("--fresh", "--array", "1-100", "--", task, "{}")["timed"])

    def test_the_costliest_unit_bounds_the_finish(self):
        self.write("rows.csv", "size\n1\n1\n1\n97\n")
        job = ["--csv", "rows.csv", "--cost", "{size}", "--", "echo", "{size}"]
        plan = self.plan("--unit-time", "25ms", *job)
        self.assertGreater(plan["median"], 2 * plan["length"])

    def test_outages_are_counted(self):
        self.pool.add_agent("c").kill()
        self.pool.await_node("c", "down")
        self.assertEqual([node["state"] for node in self.plan("--", "true")["nodes"]], ["up", "up", "down"])
        self.assertEqual(self.plan("--", "true")["repairs"], [])
        self.pool.agents["c"].start()
        wait_for("a repair", lambda: len(self.plan("--", "true")["repairs"]) == 1)

    def test_a_new_pool_is_not_expected_to_fail_within_minutes(self):
        plan = self.plan("--unit-time", "1h", "--array", "1-40", "--", "echo")
        self.assertLess(plan["p90"], 2 * plan["length"])
        self.assertGreater(plan["nodes"][0]["survival"], 0.9)

    def test_a_reducer_is_left_out_and_a_workflow_refused(self):
        job = ["--unit-time", "1ms", "--array", "1-40", "--reduce", "wc -l", "--", "echo"]
        self.assertIn("--reduce takes is not counted", self.nsctl("plan", *job).out)
        self.write("flow", "out:\n    touch out\n")
        self.assertIn("sim --workflow", self.nsctl("plan", "-f", "flow", status=2).err)

    def test_a_unit_must_take_time(self):
        self.assertIn("--unit-time", self.nsctl("plan", "--unit-time", "0s", "--", "true", status=2).err)

    def test_a_running_job_is_explained_and_counted(self):
        self.submit("--range", "1-1000", "--shell", "--", f"{HOLD} # {{first}} {{last}}")
        self.await_status(running=4)
        nodes = self.nsctl("why", "--json").json["plan"]["nodes"]
        self.assertEqual([(node["running"], node["limit"]) for node in nodes], [(1, "trust"), (3, "trust")])
        self.assertIn("LIMIT trust", self.nsctl("why").out)
        self.assertIn("with 1 other job", self.nsctl("plan", "--", "true").out)
        self.write("go", "")
        self.nsctl("wait")
        self.assertIsNone(self.nsctl("why", "--json").json["plan"])
