"""`nsctl run` on a terminal and in a pipeline."""

import signal
import subprocess

from harness import HeldTask, PoolTest, Terminal, is_alive, wait_for


class OnATerminal(PoolTest):
    def setUp(self):
        super().setUp()
        self.terminal = Terminal(self)

    def watch(self, task, *arguments):
        """Returns nsctl once it shows the task as running."""
        process = self.start_nsctl(*arguments, **self.terminal.launch)
        self.terminal.await_match("1 running")
        task.await_starts(1)
        return process

    def test_ctrl_c_cancels_the_job(self):
        task = HeldTask(self)
        run = self.watch(task, "run", "--", task.program)
        self.terminal.press_ctrl_c()
        run.finish(1)
        self.assertEqual(self.status()["state"], "cancelled")
        wait_for("the task to end", lambda: not is_alive(task.starts()[0].pid))

    def test_ctrl_c_only_ends_a_wait(self):
        task = HeldTask(self)
        wait = self.watch(task, "wait", self.submit("--", task.program))
        self.terminal.press_ctrl_c()
        wait.finish(-signal.SIGINT)
        task.release()
        self.assertEqual(self.output_at_end(), "1\n")

    def test_a_lost_terminal_leaves_the_job_running(self):
        task = HeldTask(self)
        run = self.watch(task, "run", "--", task.program)
        self.terminal.hang_up()
        run.finish(-signal.SIGHUP)
        task.release()
        self.assertEqual(self.output_at_end(), "1\n")
        self.assertEqual(len(task.starts()), 1)

    def test_the_bar_shows_progress_and_an_estimate_and_leaves_only_the_output(self):
        task = HeldTask(self, first='[ "$NS_FIRST" -le 10 ] && exec echo "$NS_FIRST"')
        run = self.start_nsctl("run", "--array", "1-20", "--", task.program, **self.terminal.launch)
        self.terminal.await_match(r"\[#+ +\] +50% 10/20, 2 running, .* left")
        task.release()
        run.finish()
        self.assertEqual(self.terminal.screen(), [str(unit) for unit in range(1, 21)])

    def test_the_bar_fits_a_narrow_terminal(self):
        narrow = Terminal(self, columns=20)
        self.start_nsctl("run", "--", HeldTask(self).program, **narrow.launch)
        self.assertLess(len(narrow.await_match("\r(\\[.*?)\033")[1]), 20)


class InAPipeline(PoolTest):
    def test_a_closed_pipe_cancels_the_job_and_ends_quietly(self):
        run = self.start_nsctl("run", "--array", "1-1000000", "--", "seq", 1000, stdout=subprocess.PIPE)
        with run.stdout:
            self.assertEqual(run.stdout.readline(), b"1\n")
        self.assertEqual(run.finish(-signal.SIGPIPE).err, "")
        self.assertEqual(self.status()["state"], "cancelled")

    def test_a_closed_pipe_ends_output_quietly(self):
        self.nsctl("run", "--", "seq", 500000)
        output = self.start_nsctl("output", stdout=subprocess.PIPE)
        with output.stdout:
            self.assertEqual(output.stdout.readline(), b"1\n")
        self.assertEqual(output.finish(-signal.SIGPIPE).err, "")

    def test_a_reader_that_stalls_does_not_hold_up_the_job(self):
        run = self.start_nsctl(
            "run", "--array", "1-20", "--", "head", "-c", 500000, "/dev/zero", stdout=subprocess.PIPE
        )
        with run.stdout:
            run.stdout.peek()
            self.nsctl("wait")
            self.assertEqual(len(run.stdout.read()), 20 * 500000)
        run.finish()
