"""The head's state: backups, damage, a full disk, and how long jobs are kept."""

import os
import resource
import socket

from harness import HeldTask, PoolTest, SandboxTest, SystemTest, is_alive, wait_for
from harness.disks import Disk


def damage(path, offset):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(b"\xaa" * 8192)


class Backups(SandboxTest):
    head_options = "--keep-content", "0s"

    def test_a_new_head_goes_on_from_a_backup_taken_while_jobs_ran(self):
        sums = self.write_noise("data", 3 << 20)
        done = self.submit_shell("head -c 300000 /dev/zero | tee zeros")
        self.await_status(done, state="done")
        hold = self.gate()
        running = self.submit_shell(f"{self.note()}; {hold.passage}; sha256sum data", "--in", "data", "--array", "1-3")
        self.await_notes(1)
        self.nsctl("backup", self.board / "saved")
        self.assertEqual((self.board / "saved").stat().st_mode & 0o077, 0)
        later = self.submit_shell("true")
        self.assertIn("stop it first", self.nsctl("restore", self.board / "saved", status=2).err)
        self.pool.head.kill()
        self.pool.head.state.rename(self.board / "gone")
        self.nsctl("restore", self.board / "saved")
        self.pool.head.start()
        hold.open()
        self.assertEqual(self.output_at_end(running), sums * 3)
        self.assertEqual((self.output_at_end(done), self.read("zeros")), ("\0" * 300000,) * 2)
        self.assertGreater(self.submit_shell("true"), later)
        self.assertIn("sound", self.nsctl("check").out)

    def test_the_heads_own_backup_keeps_inputs_that_it_collects_afterwards(self):
        sums = self.write_noise("a", 1 << 20) + self.write_noise("b", 1 << 20)
        self.nsctl("drain", "a")
        job = self.submit_shell("sha256sum a b", "--in", "a", "--in", "b")
        self.submit_shell("cat b", "--in", "b", "--arch", "none")
        self.nsctl("backup")
        self.nsctl("cancel", job)
        self.nsctl("delete", job)
        wait_for("its input to be collected", lambda: self.nsctl("check", "--json").json["files"] == 2)
        self.pool.head.stop()
        self.nsctl("restore")
        self.pool.head.start()
        self.nsctl("resume", "a")
        self.assertEqual(self.output_at_end(job), sums)

    def test_no_id_comes_twice_though_one_backup_is_restored_twice(self):
        self.nsctl("backup")
        jobs = []
        for word in "first", "second":
            self.pool.head.kill()
            self.nsctl("restore")
            self.pool.head.start()
            jobs.append(self.submit_shell(f"echo {word}"))
            self.assertEqual(self.output_at_end(jobs[-1]), f"{word}\n")
        self.assertGreater(jobs[1], jobs[0])

    def test_a_folder_that_exists_is_left_alone_and_displaces_no_backup(self):
        self.write("mine", "kept")
        self.assertIn("File exists", self.nsctl("backup", self.work, status=2).err)
        self.assertEqual((self.read("mine"), list(self.pool.head.state.glob("backups/*"))), ("kept", []))

    def test_a_workflow_goes_on_from_a_backup_taken_in_mid_run(self):
        hold = self.gate()
        self.write("middle", f"{self.note()}; {hold.passage}; cat a a > b\n")
        self.write("flow", "c: b\n\twc -c < b > c\nb: a middle\n\tsh middle\na:\n\thead -c 300000 /dev/zero > a\n")
        job = self.submit("-f", "flow", "--sandbox")
        self.await_notes(1)
        self.nsctl("backup")
        hold.open()
        self.await_status(job, state="done")
        self.pool.head.kill()
        self.nsctl("restore")
        self.pool.head.start()
        self.output_at_end(job)
        self.assertEqual(self.read("c"), "600000\n")
        self.nsctl("check")

    def test_damage_is_named_and_a_damaged_backup_replaces_nothing(self):
        self.write_noise("data", 1 << 20)
        self.nsctl("drain", "a")
        job = self.submit_shell("true", "--in", "data")
        for name in "good", "bad":
            self.nsctl("backup", self.board / name)
        damage(max((self.pool.head.state / "content").iterdir(), key=os.path.getsize), 50000)
        self.assertIn("is damaged or missing", self.nsctl("check", status=1).out)
        self.pool.head.stop()
        (self.pool.head.state / "head.db-wal").unlink()
        for folder in self.pool.head.state, self.board / "bad":
            damage(folder / "head.db", 0 if folder.name == "head" else 8192)
        self.assertIn("nsctl restore", self.pool.head.launch().finish(1).err)
        self.assertIn("nothing has changed", self.nsctl("restore", self.board / "bad", status=1).err)
        self.assertIn("is no backup", self.nsctl("restore", self.board, status=2).err)
        self.assertIn("replaced-", self.nsctl("restore", self.board / "good").err)
        self.pool.head.start()
        self.nsctl("check")
        self.assertEqual(self.status(job)["state"], "waiting")


class InPlace(PoolTest):
    nodes = {"a": 1}

    def restore_to_before_the_start(self, task):
        """Returns its start on node a, which is paused and of which the restored head knows nothing."""
        self.nsctl("backup")
        self.nsctl("resume", "a")
        [start] = task.await_starts(1)
        self.pool.agents["a"].pause()
        self.pool.head.kill()
        self.nsctl("restore")
        self.pool.head.start()
        self.pool.agents["b"].start()
        return start

    def test_after_a_restore_no_unit_runs_twice_at_once_and_once_is_kept(self):
        task = HeldTask(self)
        self.pool.add_agent("b").stop()
        self.nsctl("drain", "a")
        job = self.submit("--lease", "3s", "--", task.program)
        once = self.submit("--once", "--", "true")
        start = self.restore_to_before_the_start(task)
        self.assertIn("a backup was restored", self.status(job)["reason"])
        self.assertEqual(task.await_starts(2)[1].node, "b")
        self.assertFalse(is_alive(start.pid))
        self.assertEqual(self.status(once)["state"], "cancelled")

    def test_nor_does_one_of_a_job_that_had_yet_to_begin(self):
        task = HeldTask(self)
        self.pool.add_agent("b").stop()
        self.nsctl("drain", "a")
        first = self.submit("--sandbox", "--", "true")
        self.submit("--after", first, "--lease", "3s", "--", task.program)
        start = self.restore_to_before_the_start(task)
        self.assertEqual(task.await_starts(2)[1].node, "b")
        self.assertFalse(is_alive(start.pid))


class Upkeep(SystemTest):
    def test_backups_are_made_and_rotated_unasked(self):
        pool = self.start_pool("--backup-period", "1s")
        seen = set()

        def look():
            names = {path.name for path in pool.head.state.glob("backups/2*")}
            seen.update(names)
            return len(seen) > 3 and len(names) == 3

        wait_for("a fourth backup to replace the first", look)

    def test_old_jobs_go_but_not_unfetched_files_or_what_is_known_of_nodes(self):
        pool = self.start_pool("--keep-jobs", "1s")
        pool.add_agent("a").kill()
        pool.agents["a"].start()
        kept = pool.nsctl("submit", "--sandbox", "--", "touch", "result").out.strip()
        pool.nsctl("run", "--", "head", "-c", "300000", "/dev/zero")
        wait_for("the job to go", lambda: [str(job["id"]) for job in pool.nsctl("jobs", "--json").json] == [kept])
        wait_for("its output to go", lambda: not list(pool.head.state.glob("output/*/*")))
        self.assertEqual(pool.nodes()["a"]["failures"], 1)
        pool.nsctl("fetch", kept)
        wait_for("the other to go", lambda: not pool.nsctl("jobs", "--json").json)


class Shortage(SystemTest):
    def test_a_head_whose_disk_is_full_acknowledges_nothing_and_then_goes_on(self):
        disk = Disk(self, self.scratch.folder("pool/head"), 20)
        pool = self.start_pool()
        pool.add_agent("a")
        task = HeldTask(self)
        pool.nsctl("submit", "--array", "1-2", "--", task.program)
        task.await_starts(1)
        disk.fill()
        task.release()
        wait_for("word of it", lambda: "is full" in pool.nsctl("status").out)
        self.assertEqual(pool.nsctl("status", "--json").json["done"], 0)
        refused = pool.nsctl("submit", "--", "true", status=1)
        self.assertEqual((refused.out, "is full" in refused.err), ("", True))
        disk.free()
        pool.nsctl("wait")
        self.assertEqual((pool.nsctl("output").out, len(task.starts())), ("1\n2\n", 2))

    def test_a_node_whose_disk_is_full_passes_its_task_on_unblamed(self):
        disk = Disk(self, self.scratch.folder("pool/nodes/full"), 8)
        pool = self.start_pool()
        pool.add_agent("full")
        disk.fill()
        self.write("data", os.urandom(1 << 20))
        pool.nsctl("submit", "--retries", 0, "--in", "data", "--array", "1-4", "--shell", "--", "wc -c < data")
        pool.add_agent("other")
        pool.nsctl("wait")
        self.assertEqual(pool.nsctl("output").out, "1048576\n" * 4)

    def test_a_node_makes_room_by_dropping_old_inputs(self):
        Disk(self, self.scratch.folder("pool/nodes/small"), 16)
        pool = self.start_pool()
        pool.add_agent("small")
        for _ in range(6):
            self.write("data", os.urandom(4 << 20))
            pool.nsctl("run", "--in", "data", "--", "true")
            self.assertEqual(pool.nsctl("why", "--json").json["setbacks"], [])

    def test_a_head_that_is_out_of_descriptors_serves_those_that_it_has_and_says_why(self):
        pool = self.start_pool()
        pool.add_agent("a")
        address = pool.address()
        task = HeldTask(self)
        run = pool.start_nsctl("run", "--array", "1-3", "--", task.program)
        task.await_starts(1)
        resource.prlimit(pool.head.process.pid, resource.RLIMIT_NOFILE, (48, 48))
        callers = [socket.create_connection(address) for _ in range(60)]
        wait_for("word of it", lambda: "Too many open files" in pool.head.process.err)
        task.release()
        self.assertEqual(run.finish().out, "1\n2\n3\n")
        for caller in callers:
            caller.close()
        self.assertEqual(pool.nodes()["a"]["state"], "up")
