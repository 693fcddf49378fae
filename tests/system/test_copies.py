"""An idle node overtakes a sandboxed subtask that holds its job up."""

from harness import SandboxTest, wait_for
from harness.processes import is_alive


class Copies(SandboxTest):
    def start_with_straggler(self, *options):
        """The first attempt on unit 1 hangs. Returns its process."""
        self.add_agent("b")
        self.hold = self.gate()
        hang = f"{{ {self.note('$$')}; echo slow > out1; {self.hold.passage}; }}"
        code = f"sleep 0.05; [ {{}} = 1 ] && mkdir {self.board}/first 2> /dev/null && {hang}; echo {{}} | tee -a out{{}}"
        self.submit_shell(code, "--array", "1-12", *options)
        return int(self.await_notes(1)[0])

    def test_the_copys_result_is_the_only_one_and_the_straggler_is_ended(self):
        straggler = self.start_with_straggler()
        self.assertEqual(self.output_at_end().split(), [str(unit) for unit in range(1, 13)])
        self.assertEqual(self.read("out1"), "1\n")
        wait_for("the straggler to end", lambda: not is_alive(straggler))
        self.assertEqual(self.setbacks(), [])
        capacity = {row["use"]: row["core_time"] for row in self.nsctl("report", "--json").json["capacity"]}
        self.assertGreater(capacity["copied"], 0)
        self.assertEqual(self.shell("echo $NS_NODE; sleep 0.2", "--array", "1-2", "--once").out.count("a"), 1)

    def test_under_once_the_job_waits_for_it(self):
        self.start_with_straggler("--once")
        self.await_status(done=11)
        self.hold.open()
        self.output_at_end()
        self.assertEqual(self.read("out1"), "slow\n1\n")

    def test_why_counts_the_copies_that_run(self):
        self.add_agent("b")
        hold = self.gate()
        self.submit_shell(f"sleep 0.05; [ {{}} != 1 ] || {{ {self.note('$$')}; {hold.passage}; }}", "--array", "1-12")
        self.await_notes(2)
        self.assertIn("1 copy is running on spare slots", self.nsctl("why", "last").out)
        hold.open()
        self.output_at_end()
