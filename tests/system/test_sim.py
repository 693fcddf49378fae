"""nsctl sim: the planner on a simulated pool."""

from xml.etree import ElementTree

from harness import SystemTest


class Sim(SystemTest):
    def sim(self, *options):
        return self.nsctl("sim", "--json", *options).json

    def on(self, platform, *options):
        self.write("platform.csv", platform)
        return self.sim("--platform", "platform.csv", "--startup", "0s", *options)

    def test_a_seed_fixes_the_result(self):
        first, again, other = (self.sim("--mtbf", "1h", "--seed", seed) for seed in (5, 5, 6))
        self.assertEqual(first, again)
        self.assertNotEqual(first["makespan"], other["makespan"])

    def test_a_range_ends_at_the_bound_however_the_platform_was_saved(self):
        clean = self.on("node,speed,cpus\na,1.5,2\nb,7,\n", "--units", 10000, "--work", 1)
        self.assertAlmostEqual(clean["bound"], 1000)
        self.assertTrue(1000 <= clean["makespan"] < 1005, clean)
        saved = "\ufeffOur lab\r\n\r\nNode;Speed ;CPUs\r\na;1,5;2\r\n;;\r\n# the new one\r\nb;7;\r\n"
        self.assertEqual(self.on(saved, "--units", 10000, "--work", 1), clean)

    def test_a_link_limits_a_job_that_moves_data(self):
        result = self.on("node,speed,bandwidth\na,1e6,1e6\n", "--units", 100, "--work", 1, "--input", "1MB", "--cold")
        self.assertAlmostEqual(result["makespan"], 100, delta=1)

    def test_the_link_of_the_head_limits_a_common_input(self):
        options = "--units", 2, "--work", 10, "--common", "50MB", "--head-bandwidth", "1MB", "--policy", "uniform"
        self.assertAlmostEqual(self.on("node,speed\na,1\nb,1\n", *options)["makespan"], 110, delta=1)

    def test_a_node_slows_down(self):
        options = "--units", 1, "--work", 100, "--slow", 1, "--slowdown", 3, "--slow-after", "40s"
        self.assertAlmostEqual(self.on("node,speed\na,1\n", *options)["makespan"], 220, delta=1)

    def test_an_outage_of_the_log_loses_the_work_and_delays_the_job(self):
        self.write("tasks.csv", "work\n100\n")
        self.write("log.csv", "node,time,state\na,1000000000,up\na,1000001050,down\na,1000001250,up\n")
        result = self.on("node,speed\na,1\n", "--tasks", "tasks.csv", "--outages", "log.csv", "--start", "1000s")
        self.assertAlmostEqual(result["makespan"], 350, delta=1)
        self.assertAlmostEqual(result["lost"], 0.5, delta=0.01)

    def test_outages_can_be_drawn_from_a_fit_to_a_log(self):
        spells = [(1e9 + 3000 * n, 500 + 37 * n % 900, 100 + 13 * n % 200) for n in range(60)]
        self.write("log.csv", "node,time,state\n" + "".join(f"a,{t},up\na,{t + up},down\n" for t, up, _ in spells))
        self.assertGreater(self.sim("--outages", "log.csv", "--fit")["lost"], 0)

    def test_auto_beats_every_other_policy_on_a_failing_pool(self):
        auto, *others = self.sim("--mtbf", "2h", "--startup", "5s", "--policy", "all", "--runs", 10)["policies"]
        self.assertEqual(len(others), 6)
        self.assertLess(auto["ratio"], min(row["ratio"] for row in others))
        blind = self.sim("--mtbf", "2h", "--startup", "5s", "--blind", "reliability", "--runs", 10)
        self.assertLess(auto["ratio"], blind["ratio"])

    def test_costs_shorten_an_uneven_bag_and_wrong_ones_still_finish(self):
        works = [1 + n * n * 7919 % 97 if n % 15 else 900 for n in range(1, 121)]
        ratios = {}
        for name, costs in {"right": works, "wrong": works[::-1], "none": [""] * 120}.items():
            self.write("tasks.csv", "work,cost\n" + "".join(f"{work},{cost}\n" for work, cost in zip(works, costs)))
            result = self.sim("--tasks", "tasks.csv", "--runs", 10)
            self.assertEqual(result["unfinished"], 0)
            ratios[name] = result["ratio"]
        self.assertLess(ratios["right"], 0.9 * ratios["none"])

    def test_the_chart_is_svg_and_names_stay_text(self):
        result = self.on("node,speed,cpus\n<a&>,1,2\n", "--gantt", "run.svg")
        chart = ElementTree.fromstring(self.read("run.svg"))
        self.assertLessEqual({"<a&>", "10m00s", "50m00s"}, set(chart.itertext()))
        self.assertEqual(sum(text.startswith("units") for text in chart.itertext()), result["attempts"])

    def test_a_column_that_is_not_used_is_named(self):
        self.write("platform.csv", "node,speed,bandwith\na,1,5\n")
        self.assertIn("not used: bandwith", self.nsctl("sim", "--platform", "platform.csv").err)

    def test_a_missing_cost_is_the_median(self):
        results = []
        for cost in "", 5:
            self.write("tasks.csv", f"work,cost\n10,1\n50,5\n50,{cost}\n90,9\n")
            results.append(self.sim("--tasks", "tasks.csv", "--pool", 2))
        self.assertEqual(*results)

    def test_bad_input_is_refused_with_its_place(self):
        platforms = [("node,speed\na,1\nb,fast\n", "line 3"), ("node\na\n", "speed"), ("speed\n", "no row"),
                     ("speed,cpus\n1,1.5\n", "line 2: cpus is 1.5, which is no whole"), ("speed,cores\n1,0\n", "no whole"),
                     ("speed,Bandwidth (MB/s)\n1,1\n", "bytes a second"), ("speed,latency\n1,10ms\n", "of seconds"),
                     ("node,speed\na,1\na,2\n", "two nodes"), ("node,speed\na,1\nTotal,1\n", "totals")]
        for platform, cause in platforms:
            self.write("platform.csv", platform)
            self.assertIn(cause, self.nsctl("sim", "--platform", "platform.csv", status=2).err)
        for options in (["--policy", "best"], ["--fit"], ["--mttr", "1h"], ["--blind", "luck"], ["--work", "0"],
                        ["--policy", "heft"], ["--survival", "0.9"], ["--blind", "links", "--policy", "uniform"]):
            self.assertIn(options[0], self.nsctl("sim", *options, status=2).err)
