"""What a sandbox guesses from a command, and what happens when room or patience runs out."""

import os
import signal

from harness import MB, SandboxTest, SystemTest, wait_for


class Guesses(SandboxTest):
    def test_a_script_can_gzip_a_large_input(self):
        self.write("big", bytes(40 * MB))
        self.assertEqual(self.shell("gzip -1 big; ls").out, "big.gz\n")

    def test_wildcards_in_shell_code_are_shipped(self):
        self.write("data/a.txt", "1\n2\n")
        self.write("data/b.csv", "3\n")
        for form in ["--shell", "--"], ["--", "sh", "-c"]:
            run = self.nsctl("run", "--sandbox", *form, "cat data/*.txt; find -type f")
            self.assertEqual(run.out, "1\n2\n./data/a.txt\n")

    def test_a_folder_named_like_a_word_of_the_shell_is_not_shipped(self):
        self.write("in/a", "")
        self.write("done/b", "")
        self.assertEqual(self.shell("for i in 1; do find -type f; done").out, "")

    def test_an_absolute_path_for_an_output_leads_into_the_sandbox(self):
        self.write("a", "A")
        self.nsctl("run", "--sandbox", "--", "cp", "a", self.work / "copy")
        self.assertEqual(self.read("copy"), "A")

    def test_a_folder_that_an_output_or_a_value_needs_is_there(self):
        (self.work / "out/deep").mkdir(parents=True)
        self.nsctl("run", "--out", "out/", "--", self.script("task", "echo > out/one"))
        self.nsctl("run", "--sandbox", "--", "touch", ":::", "out/deep/two")
        self.assertEqual(self.files("out"), ["deep/two", "one"])

    def test_climbing_out_of_a_link_is_refused(self):
        self.write("real/sub/x", "")
        self.write("real/y", "right")
        self.write("y", "wrong")
        (self.work / "link").symlink_to("real/sub")
        self.assertIn("link/../y", self.nsctl("run", "--sandbox", "--", "cat", "link/../y", status=2).err)

    def test_a_version_managers_shim_is_refused(self):
        self.write("tools/shims/tool", "")
        program = self.script("tools/shims/tool", "true")
        self.assertIn("environment", self.nsctl("run", "--sandbox", "--", program, status=2).err)


class Returns(SandboxTest):
    def test_clashing_names_of_the_greatest_length_are_all_kept(self):
        self.shell(f"echo {{}} > {'n' * 255}", "--array", "1-2")
        self.assertEqual(sorted(map(self.read, self.files())), ["1\n", "2\n"])

    def test_files_count_as_fetched_while_the_job_goes_on(self):
        gate = self.gate()
        self.submit_shell(f"[ {{}} = 1 ] || {gate.passage}; echo result > r{{}}", "--array", "1-2")
        waiting = self.start_nsctl("wait")
        wait_for("the first file", lambda: self.read("r1"))
        self.await_status(unfetched_files=0)
        waiting.kill()
        self.write("r1", "edited")
        gate.open()
        self.nsctl("wait")
        self.assertEqual({name: self.read(name) for name in self.files()}, {"r1": "edited", "r2": "result\n"})

    def test_an_interrupted_fetch_leaves_no_part_of_a_file(self):
        self.submit_shell(f"truncate -s {300 * MB} big")
        self.await_status(state="done")
        fetch = self.start_nsctl("fetch")
        wait_for("the fetch to begin", self.files)
        fetch.send_signal(signal.SIGTERM)
        fetch.wait()
        self.assertIn(self.files(), ([], ["big"]))

    def test_files_past_the_cap_fail_the_task(self):
        self.assertIn("--max-output", self.shell("seq 9999 > o", "--max-output", "1K", status=1).err)

    def test_a_fresh_retry_does_not_resume_from_the_checkpoint(self):
        saved = self.gate()
        task = self.script("task", f"[ ! -e state ] || exec cat state\necho kept > state; {saved.passage}; false")
        self.submit("--checkpoint", "state", "--retries", 0, "--", task)
        wait_for("a checkpoint", lambda: self.status()["checkpoints"]["kept"])
        saved.open()
        self.nsctl("wait", status=1)
        self.nsctl("retry", "--fresh")
        self.nsctl("wait", status=1)
        self.assertEqual(self.status()["done"], 0)


class RecalledDownloads(SandboxTest):
    nodes = {"a": 8}

    def test_they_end_and_hold_up_no_later_job(self):
        self.write_noise("big", 2 * MB)
        self.write("tiny", "tiny")
        self.shell("true", "--in", "big")
        busy, long = self.gate("busy"), self.gate("long")
        self.submit_shell(f"{self.note('busy')}; {busy.passage}", "--array", "1-8")
        self.await_notes(8)
        self.add_agent("b", cpus=8).pause()
        for _ in range(8):
            self.submit_shell(f"{self.note()}; {long.passage}", "--in", "big")
        busy.open()
        self.await_status(2, state="done")
        self.pool.agents["b"].resume()
        self.await_notes(16)
        self.assertEqual(self.shell("cat tiny").out, "tiny")
        self.assertLessEqual(self.pool.agents["b"].process.err.count("not assigned"), 8)


class SmallDisk(SystemTest):
    def setUp(self):
        super().setUp()
        if os.geteuid() != 0:
            self.skipTest("only root can mount a small disk where nsctl sees it too")
        self.wrapper_that_hides(self.work)
        disk = self.scratch.folder("pool/head")
        self.assertEqual(os.spawnlp(os.P_WAIT, "mount", "mount", "-t", "tmpfs", "-o", "size=24m", "none", disk), 0)
        self.addCleanup(os.spawnlp, os.P_WAIT, "umount", "umount", "--lazy", disk)
        self.disk = disk
        self.pool = self.start_pool()
        self.pool.add_agent("a", cpus=2)

    def start_nsctl(self, *arguments, **launch):
        return self.pool.start_nsctl(*arguments, **launch)

    def test_an_input_that_does_not_fit_is_refused(self):
        self.write("big", os.urandom(30 * MB))
        self.assertIn("no room", self.nsctl("submit", "--in", "big", "--", "true", status=1).err)
        self.assertEqual(self.nsctl("run", "--", "echo", "well").out, "well\n")

    def test_a_result_that_does_not_fit_waits_until_there_is_room(self):
        (self.disk / "ballast").write_bytes(bytes(12 * MB))
        job = self.submit("--sandbox", "--shell", "--", f"head -c {12 * MB} /dev/urandom > o")
        wait_for("the reason", lambda: "no room" in (self.status(job)["reason"] or ""))
        self.assertEqual(self.nsctl("run", "--", "echo", "well").out, "well\n")
        (self.disk / "ballast").unlink()
        self.nsctl("wait", job)
        self.assertEqual((self.work / "o").stat().st_size, 12 * MB)
