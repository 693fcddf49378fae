"""Returned files come back whole, once, and only into the job's folder. None is ever lost."""

import os

from harness import MB, SandboxTest, size_of, wait_for


class Returning(SandboxTest):
    def test_without_out_every_new_or_changed_file_comes_back(self):
        self.write("in/same", "old\n")
        self.write("in/changed", "old\n")
        self.write("in/removed", "old\n")
        before = (self.work / "in/same").stat()
        self.shell("cd in; echo new > changed; echo new > made; rm removed", "--in", "in")
        self.assertEqual(self.files("in"), ["changed", "changed.~1~", "made", "removed", "same"])
        self.assertEqual(self.read("in/changed") + self.read("in/made"), "new\nnew\n")
        self.assertEqual((self.work / "in/same").stat().st_ino, before.st_ino)

    def test_with_out_only_what_matches_comes_back(self):
        self.shell("mkdir -p d/e f; touch a.txt b.log d/e/c f/g.txt", "--out", "*.txt", "--out", "d")
        self.assertEqual(self.files(), ["a.txt", "d/e/c"])

    def test_files_come_back_as_each_subtask_ends(self):
        gate = self.gate()
        code = f"[ {{}} = 1 ] || {gate.passage}; echo {{}} > o{{}}"
        run = self.start_nsctl("run", "--array", "1-2", "--out", "o{}", "--shell", "--", code)
        wait_for("the first file", lambda: self.read("o1"))
        self.assertEqual(self.files(), ["o1"])
        gate.open()
        run.finish()
        self.assertEqual(self.files(), ["o1", "o2"])

    def test_a_task_that_exits_0_without_a_declared_output_has_failed(self):
        code = "for n in $(seq {first} {last}); do [ $n = 7 ] || touch o$n; done"
        run = self.shell(code, "--range", "1-9", "--out", "o{unit}", status=1)
        self.assertIn("did not make its output o7", run.err)
        self.assertEqual(self.files(), [f"o{unit}" for unit in range(1, 10) if unit != 7])

    def test_a_failed_task_returns_nothing(self):
        self.shell("echo half > o; false", "--out", "o", status=1)
        self.assertEqual(self.files(), [])

    def test_a_file_that_would_be_replaced_is_kept_as_a_backup(self):
        self.write("o", "mine\n")
        self.write("o.~1~", "older\n")
        self.assertIn("o.~2~", self.nsctl("run", "--out", "o", "--", self.script("task", "echo new > o")).err)
        self.assertEqual(list(map(self.read, ("o", "o.~1~", "o.~2~"))), ["new\n", "older\n", "mine\n"])

    def test_different_files_of_one_name_are_all_kept(self):
        run = self.shell("echo {} > o; echo alike > same", "--array", "1-3")
        self.assertEqual(sorted(map(self.read, self.files())), ["1\n", "2\n", "3\n", "alike\n"])
        self.assertIn("o came from more than one subtask", run.err)
        self.assertNotIn("same", run.err)

    def test_different_files_of_one_name_are_all_kept_across_fetches(self):
        gate = self.gate()
        self.submit_shell(f"[ {{}} = 1 ] || {gate.passage}; echo {{}} > $NS_NODE", "--array", "1-2")
        self.await_status(done=1)
        self.nsctl("fetch", "last")
        gate.open()
        self.assertIn("a.", self.nsctl("wait").err)
        self.assertEqual(sorted(map(self.read, self.files())), ["1\n", "2\n"])


class Bounds(SandboxTest):
    def setUp(self):
        super().setUp()
        (self.board / "private").write_text("private\n")

    def test_a_link_that_points_outside_is_not_returned_and_the_user_is_told(self):
        run = self.shell(f"ln -s {self.board}/private far; ln -s ../x up; mkfifo pipe; touch fine")
        self.assertEqual(os.listdir(self.work), ["fine"])
        for name in "far", "up", "pipe":
            self.assertIn(f"{name} was not returned", run.err)

    def test_a_declared_output_is_never_read_through_a_link(self):
        run = self.shell(f"ln -s {self.board}/private o", "--out", "o", status=1)
        self.assertIn("points outside", run.err)
        self.shell(f"ln -s {self.board} d", "--out", "d/private", status=1)
        self.assertEqual(os.listdir(self.work), [])

    def test_a_value_cannot_lead_an_output_outside(self):
        project = self.scratch.folder("work/project")
        run = self.start_nsctl("run", "--out", "{}", "--", "touch", ":::", "../x", cwd=project)
        self.assertIn(run.wait(), (1, 2))
        self.assertIn("../x", run.err)
        self.assertEqual(self.files(), [])

    def test_nothing_is_written_through_a_link_in_the_submit_folder(self):
        self.submit_shell("mkdir d; echo new > d/private; echo new > o")
        (self.work / "d").symlink_to(self.board)
        (self.work / "o").symlink_to(self.board / "private")
        self.assertIn("nodesense-1/d/private", self.nsctl("wait").err)
        self.assertEqual((self.board / "private").read_text(), "private\n")
        self.assertEqual(self.read("o") + self.read("nodesense-1/d/private"), "new\nnew\n")


class Fetching(SandboxTest):
    def setUp(self):
        super().setUp()
        self.job = self.submit_shell("echo {} > o{}", "--array", "1-2")
        self.await_status(state="done")

    def test_the_head_keeps_files_and_says_so_until_they_are_fetched(self):
        self.pool.restart_head()
        self.nsctl("output", self.job)
        self.assertEqual((self.files(), self.status()["unfetched_files"]), ([], 2))
        self.assertIn("nsctl fetch", self.nsctl("status", self.job).out)
        self.assertIn("fetched 2 files", self.nsctl("fetch", self.job, cwd=self.board).err)
        self.assertEqual((self.files(), self.status()["unfetched_files"]), (["o1", "o2"], 0))
        self.assertNotIn("nsctl fetch", self.nsctl("status", self.job).out)

    def test_a_file_is_fetched_a_second_time_only_with_again(self):
        self.nsctl("fetch", "--to", "new/place", self.job)
        self.nsctl("fetch", self.job)
        self.nsctl("wait", self.job)
        self.assertEqual(self.files(), ["new/place/o1", "new/place/o2"])
        for _ in range(2):
            self.nsctl("fetch", "--again", self.job)
        self.assertEqual(self.files(), ["new/place/o1", "new/place/o2", "o1", "o2"])

    def test_files_that_could_not_be_written_stay_unfetched(self):
        self.work.rename(self.board / "moved")
        self.assertIn("fetch --to", self.nsctl("fetch", self.job, cwd="/", status=1).err)
        self.work.mkdir()
        self.assertEqual(self.status()["unfetched_files"], 2)

    def test_a_job_with_unfetched_files_is_deleted_only_by_force(self):
        self.assertIn("--force", self.nsctl("delete", self.job, status=2).err)
        self.assertEqual(self.status()["unfetched_files"], 2)
        self.nsctl("delete", "--force", self.job)
        self.nsctl("status", self.job, status=2)


class Collection(SandboxTest):
    head_options = ("--keep-content", "0s")
    SIZE = 8 * MB

    def await_kept(self, count):
        """Until the head has just this many large things."""

        def kept():
            return sum(size_of(path) for path in self.pool.head.state.iterdir() if path.is_dir())

        wait_for(f"the head to keep {count} large files", lambda: round(kept() / self.SIZE) == count)

    def test_inputs_go_when_the_job_is_done_and_returned_files_only_once_fetched(self):
        self.write_noise("data", self.SIZE)
        self.submit("--sandbox", "--", "cp", "data", "copy")
        self.await_status(state="done")
        self.await_kept(1)
        self.nsctl("fetch", "last")
        self.assert_same(self.read("copy"), self.read("data"))
        self.await_kept(0)

    def test_fetching_again_says_when_the_files_are_gone(self):
        self.shell(f"head -c {self.SIZE} /dev/urandom > o")
        self.await_kept(0)
        fetch = self.start_nsctl("fetch", "--again", "--to", "again", "last")
        fetch.wait()
        self.assertEqual(self.files("again"), [])
        self.assertRegex(fetch.err, "no longer|collected|keep-content")

    def test_an_input_stays_while_a_failed_job_may_be_retried(self):
        expected = self.write_noise("data", self.SIZE)
        self.write_noise("other", self.SIZE)
        self.shell(f"[ -e {self.board}/mended ] && sha256sum data", status=1)
        self.shell("cat data other > /dev/null")
        self.await_kept(1)
        self.pool.agents["a"].stop()
        self.add_agent("b")
        (self.board / "mended").touch()
        self.nsctl("retry", 1)
        self.assertEqual(self.output_at_end(1), expected)

    def test_all_of_a_deleted_job_goes(self):
        self.write_noise("data", self.SIZE)
        self.submit_shell("[ {} = 1 ] && cp data copy", "--array", "1-2")
        self.await_status(state="failed")
        self.await_kept(2)
        self.nsctl("delete", "--force", "last")
        self.await_kept(0)


class Users(SandboxTest):
    nodes = {}
    USER, OTHER = "nobody", "daemon"

    def setUp(self):
        super().setUp()
        self.need_users(self.USER, self.OTHER)
        self.work.chmod(0o777)

    def test_under_a_root_agent_inputs_and_outputs_are_the_submitters(self):
        self.add_agent("a")
        self.write_noise("small", 10)
        self.write_noise("large", 33 * MB)
        for units in 1, 2:  # a large input is a copy for one, and a link for more
            code = "id -un; stat -c %U small large; cp small o"
            run = self.shell(code, "--array", f"1-{units}", user=self.USER)
            self.assertEqual(run.out.split(), [self.USER] * 3 * units)
        self.assertEqual((self.work / "o").owner(), self.USER)

    def assert_secrets_are_kept(self, agent, account):
        self.write("data", "PRIVATE input\n")
        self.shell("cat data", user=self.OTHER)
        [blob] = [path for path in self.cached() if b"PRIVATE" in path.read_bytes()]
        self.assertIn("PRIVATE KEY", (agent.state / "identity").read_text())
        code = f'id -un; cat {agent.state}/identity {blob} "$PWD"/../../../identity; echo made > o'
        self.assertEqual(self.shell(code, user=self.USER).out, f"{account}\n")
        self.assertEqual(self.read("o"), "made\n")

    def test_a_task_under_a_root_agent_sees_neither_its_key_nor_anothers_inputs(self):
        self.assert_secrets_are_kept(self.add_agent("a"), self.USER)

    def test_a_guest_sees_neither_the_agents_key_nor_anothers_inputs(self):
        self.need_user_namespaces(self.OTHER)
        agent = self.pool.add_agent("a", "--allow-user", self.USER, user=self.OTHER)
        self.assert_secrets_are_kept(agent, self.OTHER)

    def test_only_the_submitter_fetches_a_jobs_files(self):
        self.add_agent("a")
        job = self.submit_shell("touch o", user=self.USER)
        self.await_status(job, state="done")
        self.nsctl("fetch", job, user=self.OTHER, status=2)
        self.assertIn(f"only {self.USER}", self.nsctl("fetch", job).err)
        self.assertEqual((self.files(), self.status(job)["unfetched_files"]), ([], 1))
