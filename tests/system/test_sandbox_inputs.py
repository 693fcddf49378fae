"""A sandboxed task finds what was submitted, and nothing else."""

import gzip
import os
import shutil
import subprocess
import sys

from harness import MB, SandboxTest, describe, lines, wait_for

ODD_NAMES = ["with space", "-n", "new\nline", "st*r", "{unit}", "$(id)", "caf\udce9", ".hidden", "x" * 255]


class Shipping(SandboxTest):
    LIST = "find . -type f | sort | xargs grep -H ''"

    def test_only_what_is_named_is_there(self):
        for name in "in/a", "in/deep/b", "c.dat", "d.dat", "other":
            self.write(name, "x\n")
        run = self.shell(self.LIST, "--in", "in", "--in", "*.dat")
        self.assertEqual(run.out, lines(["./c.dat:x", "./d.dat:x", "./in/a:x", "./in/deep/b:x"]))

    def test_an_input_is_as_it_was_at_submission(self):
        self.pool.agents["a"].stop()
        expected = "".join(map(self.write_noise, ("small", "large", "gone"), (10, MB, 10)))
        self.submit("--sandbox", "--", "sha256sum", "small", "large", "gone")
        self.write_noise("small", 10)
        self.write_noise("large", MB)
        (self.work / "gone").unlink()
        self.pool.agents["a"].start()
        self.assertEqual(self.output_at_end(), expected)

    def test_an_edit_that_keeps_the_size_and_the_time_reaches_the_next_job(self):
        for _ in range(2):
            expected = self.write_noise("data", MB)
            os.utime(self.work / "data", (1e9, 1e9))
            self.assertEqual(self.nsctl("run", "--sandbox", "--", "sha256sum", "data").out, expected)

    def test_each_unit_gets_its_own_inputs_alone(self):
        for unit in 1, 2, 3:
            self.write(f"in/{unit}", f"{unit * 11}\n")
        self.write("rows.csv", "name,file\none,in/1\ntwo,in/2\nthree,in/3\n")
        for options in (
            ["--range", "1-3", "--block", 1, "--in", "in/{unit}"],
            ["--array", "1-3", "--in", "in/{}"],
            ["--csv", "rows.csv", "--in", "{file}"],
        ):
            with self.subTest(options):
                run = self.shell(self.LIST, *options)
                self.assertEqual(run.out, lines(["./in/1:11", "./in/2:22", "./in/3:33"]))

    def test_a_subtask_of_a_range_gets_the_inputs_of_all_its_units(self):
        for unit in range(1, 101):
            self.write(f"in/{unit}", f"{unit}\n")
        run = self.shell("cd ./in; find . -type f | xargs cat | sort -n", "--range", "1-100", "--in", "in/{unit}")
        self.assertEqual(run.out, lines(range(1, 101)))
        self.assertLess(self.status()["nodes"][0]["subtasks"], 100)

    def test_arguments_that_name_files_are_shipped(self):
        a, b = self.write("a", "A\n"), self.write("sub/b c", "B\n")
        self.write("list", lines([a, b]))
        self.write("rows.csv", lines(["file", a, b]))
        for words in (
            ["--", "cat", a, b],
            ["--", "cat", self.work / a, self.work / b],
            ["--", "cat", ":::", a, self.work / b],
            ["--each-line", "list", "--", "cat"],
            ["--csv", "rows.csv", "--", "cat", "{file}"],
            ["--", "grep", f"--file={self.work / a}", "-e", "B", "-h", a, b],
            ["--shell", "--", "cat<a|cat; cat 'sub/b c'"],
            ["--shell", "--", "cat < {}", ":::", a, b],
            ["--shell", "--", "cat a sub/*"],
            ["--", "sh", "-c", "cat a 'sub/b c'"],
        ):
            with self.subTest(words):
                self.assertEqual(self.nsctl("run", "--sandbox", *words).out, "A\nB\n")

    def test_an_old_output_is_no_input_though_an_argument_names_it(self):
        self.write("o", "old\n")
        self.shell("echo new >> o", "--out", "o")
        self.assertEqual(self.read("o"), "new\n")

    def test_the_program_is_shipped_from_wherever_it_lies(self):
        self.script("inside", "echo ran")
        project = self.scratch.folder("work/project")
        env = {"PATH": f"{self.work}:{self.scratch.environment['PATH']}"}
        for folder in self.work, project:
            for words in (
                ["--", os.path.relpath(self.work / "inside", folder)],
                ["--", self.work / "inside"],
                ["--", "inside"],
                ["--shell", "--", "inside | cat"],
            ):
                with self.subTest(folder=folder, words=words):
                    self.assertEqual(self.nsctl("run", "--sandbox", *words, cwd=folder, env=env).out, "ran\n")
        self.assertEqual(self.files(), ["inside"])

    def test_shell_code_with_a_path_that_no_node_sees_works_or_is_refused(self):
        self.write("a", "A\n")
        run = self.start_nsctl("run", "--sandbox", "--shell", "--", f"cat {self.work}/a")
        run.wait()
        self.assertTrue(run.out == "A\n" or "submit folder" in run.err, run.err)

    def test_modes_links_empty_folders_and_odd_names_survive_both_ways(self):
        tree = self.work / "tree"
        for name in *ODD_NAMES, "locked/file":
            self.write(f"tree/{name}", os.fsencode(name))
        for mode, size in (0o755, 5), (0o600, 0), (0o444, MB), (0o666, 5):
            (self.work / self.write(f"tree/{mode:o}", os.urandom(size))).chmod(mode)
        (tree / "empty/emptier").mkdir(0o700, parents=True)
        for name, target in ("link", "755"), ("locked/up", "../empty"), ("dangling", "nothing"):
            (tree / name).symlink_to(target)
        (tree / "locked").chmod(0o555)
        self.addCleanup(subprocess.run, ["chmod", "-R", "u+w", self.work])
        self.nsctl("run", "--sandbox", "--", "cp", "-a", "tree", "copy")
        self.assertEqual(describe(self.work / "copy"), describe(tree))

    def test_a_link_out_of_a_shipped_folder_brings_what_it_points_to(self):
        self.write("elsewhere/data", "far\n")
        self.write("in/near", "near\n")
        (self.work / "in/far").symlink_to("../elsewhere/data")
        self.assertEqual(self.shell("cat in/*", "--in", "in").out, "far\nnear\n")

    def test_the_environment_is_clean(self):
        self.pool.agents["a"].stop()
        self.add_agent("b", "--task-env", "OF_NODE=1", env={"OF_AGENT": "1"})
        run = self.nsctl("run", "--sandbox", "--env", "OF_JOB=1", "--", "env", env={"OF_SUBMITTER": "1"})
        found = dict(line.split("=", 1) for line in run.out.splitlines())
        self.assertEqual({name for name in found if name.startswith("OF_")}, {"OF_NODE", "OF_JOB"})
        self.assertLessEqual({"PATH", "HOME", "USER", "NS_JOB", "NS_NODE"}, found.keys())
        self.assertNotIn(str(self.work), run.out)

    def test_a_task_finds_nothing_that_the_one_before_it_left(self):
        code = 'find . "$TMPDIR" -mindepth 1; mkdir -p x/y; touch x/y/z "$TMPDIR/t" o{}; chmod 500 x'
        self.assertEqual(self.shell(code, "--array", "1-3", "--out", "o{}").out, "")
        self.assertEqual(self.files(), ["o1", "o2", "o3"])


class Refusals(SandboxTest):
    nodes = {}

    def assert_refused(self, words, reason, **launch):
        self.assertRegex(self.nsctl("submit", "--sandbox", *words, status=2, **launch).err, reason)
        self.assertEqual(self.nsctl("jobs", "--json").json, [])

    def test_an_input_outside_the_submit_folder_is_refused(self):
        self.write("data", "")
        project = self.scratch.folder("work/project")
        for words in (
            ["--in", "../data", "--", "true"],
            ["--in", self.work / "data", "--", "true"],
            ["--", "cat", "../data"],
        ):
            self.assert_refused(words, "data lies outside the submit folder", cwd=project)

    def test_a_missing_input_is_named(self):
        self.write("in/1", "")
        self.assert_refused(["--in", "nothing", "--", "true"], "nothing: No such file")
        self.assert_refused(["--range", "1-2", "--in", "in/{unit}", "--", "true"], "in/2: No such file")
        self.assert_refused(["--", "./nothing"], "nothing.*no such file")

    def test_a_virtualenvs_interpreter_is_refused(self):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", self.work / "env"], check=True)
        script = self.script("tool", "pass", self.work / "env/bin/python")
        active = {"PATH": f"{self.work}/env/bin:/usr/bin:/bin"}
        for words in ["--", "env/bin/python"], ["--", "python"], ["--", script], ["--shell", "--", "python"]:
            self.assert_refused(words, "virtualenv", env=active)

    def test_an_output_outside_the_submit_folder_is_refused(self):
        for path in "../x", "a/../../x", self.board / "x":
            self.assert_refused(["--out", path, "--", "true"], "does not lie inside")
            self.assert_refused(["--checkpoint", path, "--", "true"], "does not lie inside")


class Changes(SandboxTest):
    """Whatever a task does to its input, no other task sees it."""

    SIZE = 1000
    LOOK = "sha256sum data; stat -c '%a %Y' data"
    SCRIBBLE = "printf scribble | dd of=data conv=notrunc status=none"

    def setUp(self):
        super().setUp()
        self.pristine = self.write_noise("data", self.SIZE) + "644 1000000000\n"
        os.utime(self.work / "data", (1e9, 1e9))

    def test_a_later_task_sees_the_input_as_submitted(self):
        deeds = [
            "chmod 600 data",
            "touch -h data",
            f"{self.SCRIBBLE}; touch -d @1000000000 data",
            "echo more >> data",
            ": > data",
            "mv data other",
            "rm data; mkdir data",
        ]
        for deed in deeds:
            with self.subTest(deed):
                run = self.shell(f"set -e; {self.LOOK}; {deed}; touch o", "--array", "1-2", "--out", "o")
                self.assertEqual((run.out, self.setbacks()), (self.pristine * 2, []))
        self.assertEqual(self.status()["sent"], 0, "the cache has come to harm")

    def assert_unseen_by_a_running_task(self, deed):
        self.pool.agents["a"].stop()
        self.pool.agents["a"].start("--cpus", 2)
        watching, changed, seen = self.gate("watching"), self.gate("changed"), self.gate("seen")
        watcher = f"{self.note('watching')}; {changed.passage}; {self.LOOK}"
        changer = f"{watching.passage}; {deed}; {self.note('changed')}; {seen.passage}; {self.LOOK}"
        code = f"if [ {{}} = 1 ]; then {watcher}; else {changer}; fi; touch o"
        self.submit_shell(code, "--array", "1-2", "--out", "o")
        self.await_notes(1)
        watching.open()
        wait_for("the change", lambda: "changed" in self.notes())
        changed.open()
        self.await_status(done=1)
        self.assertEqual(self.nsctl("output", "last").out, self.pristine)
        seen.open()
        self.assertNotEqual(self.output_at_end(), self.pristine * 2)

    def test_a_running_task_does_not_see_anothers_write(self):
        self.assert_unseen_by_a_running_task(self.SCRIBBLE)

    def test_a_running_task_does_not_see_anothers_chmod(self):
        if self.SIZE > 32 * MB:
            self.skipTest("tasks that run at once share a linked input's mode")
        self.assert_unseen_by_a_running_task("chmod 400 data; touch -h data")  # neither opens it

    def test_gzip_takes_the_input(self):
        self.write("data", bytes(self.SIZE))
        for options in ["--retries", 0], ["--array", "1-2"]:
            self.nsctl("run", "--sandbox", *options, "--", "gzip", "-1", "data")
            self.assertEqual(self.files(), ["data", "data.gz"])
            self.assert_same(gzip.decompress((self.work / "data.gz").read_bytes()), bytes(self.SIZE))
            (self.work / "data.gz").unlink()

    def test_a_task_that_writes_to_its_input_starts_only_once_under_once(self):
        self.shell(f"{self.note('{}')}; {self.SCRIBBLE}; touch o", "--once", "--array", "1-2", "--out", "o")
        self.assertEqual(self.notes(), ["1", "2"])


class ChangesToLargeInputs(Changes):
    """These are linked from the cache, where the file system cannot share blocks, but only for a job that
    has several units and may retry them."""

    SIZE = 33 * MB

    def test_an_input_that_many_units_only_read_is_not_copied(self):
        clone = ["cp", "--reflink=always", "data", "clone"]
        if subprocess.run(clone, cwd=self.work, capture_output=True).returncode == 0:
            self.skipTest("this file system shares blocks")
        self.assertEqual(self.shell("stat -c %h data", "--array", "1-2").out, "2\n2\n")


class Architectures(SandboxTest):
    nodes = {}

    def setUp(self):
        super().setUp()
        shutil.copy(shutil.which("printenv"), self.work)
        self.add_agent("foreign", "--arch", "vax", cpus=4)

    def test_a_shipped_binary_goes_only_to_nodes_of_its_architecture(self):
        self.add_agent("native")
        run = self.nsctl("run", "--sandbox", "--array", "1-8", "--", "./printenv", "NS_NODE")
        self.assertEqual(run.out, "native\n" * 8)
        self.assertEqual(self.pool.nodes()["foreign"]["architecture"], "vax")

    def test_a_binary_that_no_node_can_run_is_named_as_the_reason(self):
        run = self.nsctl("run", "--sandbox", "--", "./printenv", status=1)
        self.assertRegex(run.err, "binary.*--arch")

    def test_a_script_goes_anywhere_and_so_does_a_binary_if_the_user_says_so(self):
        script = self.script("script", "echo $NS_NODE")
        for words in ["--", script], ["--arch", "any", "--", "./printenv", "NS_NODE"]:
            self.assertEqual(self.nsctl("run", "--sandbox", *words).out, "foreign\n")
