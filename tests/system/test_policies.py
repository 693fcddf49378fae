"""--policy, --survival, --fresh and --cost."""

from harness import PoolTest, SandboxTest, lines

RANGE = ["--range", "1-3000"]
COUNT = ["--", "seq", "{first}", "{last}"]


class Policies(PoolTest):
    nodes = {"a": 2, "b": 1}

    def names(self):
        return [line.split()[0] for line in self.nsctl("policies").out.splitlines()]

    def planning(self):
        status = self.status()
        return [status[key] for key in ("policy", "survival", "fresh", "cost", "cost_column")]

    def test_the_list_starts_with_the_default(self):
        self.assertEqual(self.names()[0], "auto")
        self.assertEqual([each["name"] for each in self.nsctl("policies", "--json").json], self.names())

    def test_every_policy_runs_each_unit_once(self):
        self.write("rows.csv", "word,work\n" + "".join(f"{n},{n * n % 7 + 1}\n" for n in range(1, 11)))
        for policy in self.nsctl("policies", "--json").json:
            name = policy["name"]
            with self.subTest(name):
                run = ["run", "--policy", name]
                block = [] if policy["cuts_ranges"] else ["--block", "700"]
                self.assert_same(self.nsctl(*run, *block, *RANGE, *COUNT).out, lines(range(1, 3001)))
                rows = self.nsctl(*run, "--csv", "rows.csv", "--cost", "{work}", "echo", "{word}")
                self.assertEqual(rows.out, lines(range(1, 11)))
                self.assertEqual(self.nsctl("run", "--policy", name, "echo", ":::", "x", "y").out, "x\ny\n")
                self.assertEqual(self.status()["policy"], name)

    def test_a_heuristic_refuses_a_range_that_it_would_have_to_cut(self):
        self.assertIn("give --block", self.nsctl("run", "--policy", "heft", *RANGE, *COUNT, status=2).err)

    def test_uniform_cuts_one_block_a_slot(self):
        run = self.nsctl("run", "--policy", "uniform", *RANGE, "--", "echo", "{count}")
        self.assertEqual(run.out, lines([1000] * 3))

    def test_status_and_a_dry_run_show_the_options(self):
        options = ["--policy", "barrier", "--survival", "0.95", "--fresh", "--cost", "2,5", *RANGE, *COUNT]
        said = self.nsctl("run", "--dry-run", *options).err
        for phrase in ("barrier, with survival 0.95", "this job alone", "cost would be 2.5"):
            self.assertIn(phrase, said)
        self.submit(*options)
        self.assertEqual(self.planning(), ["barrier", 0.95, True, 2.5, None])
        self.submit(*RANGE, *COUNT)
        self.assertEqual(self.planning(), ["auto", None, False, None, None])

    def test_the_cost_column_need_not_be_in_the_command_or_be_full(self):
        self.write("t.csv", "name;Size\nw;1 200,5\nx;\ny;0\nz\n")
        run = self.nsctl("run", "--csv", "t.csv", "--cost", "{size}", "--", "echo", "{name}")
        self.assertEqual(run.out, lines("wxyz"))
        self.assertEqual(self.planning(), ["auto", None, False, None, "size"])

    def test_options_that_make_no_sense_are_refused(self):
        self.write("t.csv", "name,size,debt\nx,1,1\ny,big,-2\n")
        for options, complaint in [
            (["--policy", "fastest"], "not one of auto, uniform"),
            (["--survival", "0.9", *RANGE], "means nothing to the policy auto"),
            (["--policy", "barrier", "--survival", "1", *RANGE], "above 0 and below 1"),
            (["--policy", "barrier", "--survival", "0.9", "--block", "5", *RANGE], "no --block"),
            (["--cost", "0"], "neither a number above 0"),
            (["--cost", "size", "--csv", "t.csv"], "in braces"),
            (["--cost", "{size}", *RANGE], "needs --csv"),
            (["--cost", "{weight}", "--csv", "t.csv"], "names: name size debt"),
            (["--cost", "{size}", "--csv", "t.csv"], "line 3, column 'size': big"),
            (["--cost", "{debt}", "--csv", "t.csv"], "line 3, column 'debt': -2"),
        ]:
            with self.subTest(options):
                self.assertIn(complaint, self.nsctl("submit", *options, "--", "echo", "{name}", status=2).err)


class Workflows(SandboxTest):
    nodes = {"a": 2, "b": 1}

    def test_every_policy_runs_a_workflow(self):
        for policy in self.nsctl("policies", "--json").json:
            name = policy["name"]
            with self.subTest(name):
                self.write(
                    "flow",
                    f"top:\n  .time 2s\n  echo {name} > $@\n"
                    + "".join(f"{side}: top\n  .time {n}s\n  (cat top; echo {n}) > $@\n" for n, side in enumerate("xyz", 1))
                    + "all: x y z\n  .time 1s\n  cat x y z > $@\n",
                )
                self.nsctl("run", "--policy", name, "-f", "flow")
                self.assertEqual(self.read("all"), "".join(f"{name}\n{n}\n" for n in (1, 2, 3)))
                self.assertEqual(self.status()["policy"], name)
