"""In place, a task runs only where the submit folder is the very same folder."""

from harness import PoolTest


class Folders(PoolTest):
    nodes = {}

    def setUp(self):
        super().setUp()
        self.project = self.scratch.folder("work/project")

    def run_here(self, status=0):
        return self.nsctl(
            "run", "--array", "1-30", "--", "printenv", "NS_NODE", cwd=self.project, status=status
        )

    def test_a_node_without_the_folder_is_refused_with_a_pointer_to_sandbox(self):
        self.pool.add_agent("elsewhere", wrapper=self.wrapper_that_hides(self.work))
        run = self.run_here(status=1)
        self.assertEqual(run.out, "")
        self.assertRegex(run.err, r"\A.*project.*No such file.*--sandbox\n\Z")

    def test_a_different_folder_of_the_same_name_is_refused_too(self):
        self.pool.add_agent("elsewhere", wrapper=self.wrapper_that_hides(self.project))
        run = self.run_here(status=1)
        self.assertEqual(run.out, "")
        self.assertRegex(run.err, r"\A.*different folder.*--sandbox\n\Z")

    def test_the_nodes_that_see_the_folder_do_all_the_work(self):
        self.pool.add_agent("missing", cpus=4, wrapper=self.wrapper_that_hides(self.work))
        self.pool.add_agent("different", cpus=4, wrapper=self.wrapper_that_hides(self.project))
        self.pool.add_agent("same")
        self.assertEqual(self.run_here().out, "same\n" * 30)

    def test_a_folder_that_was_replaced_after_submission_is_not_used(self):
        self.submit("--", "touch", "made", cwd=self.project)
        self.project.rename(self.work / "moved")
        self.project.mkdir()
        self.pool.add_agent("a")
        self.assertIn("different folder", self.nsctl("wait", status=1).err)
        self.assertEqual(list(self.project.iterdir()), [])
