"""What tasks print arrives whole, once, and in unit order."""

import base64
import hashlib
import os
import random
import shutil
import subprocess
import sys

from harness import Gate, PoolTest, descendants, peak_memory, slow, wait_for

MB = 10**6


class Output(PoolTest):
    def test_output_keeps_unit_order_when_a_later_unit_ends_first(self):
        gate = Gate(self)
        run = self.start_nsctl(
            "run", "--array", "1-2", "--shell", "--", f"[ {{}} = 2 ] || {gate.passage}; echo {{}}"
        )
        wait_for("the job", lambda: self.nsctl("jobs", "--json").json)
        self.await_status(done=1)
        gate.open()
        self.assertEqual(run.finish().out, "1\n2\n")

    def test_output_is_printed_while_the_job_runs(self):
        gate = Gate(self)
        self.submit("--array", "1-2", "--shell", "--", f"[ {{}} = 1 ] || {gate.passage}; echo {{}}")
        follower = self.start_nsctl("output", "--follow")
        wait_for("the first unit's output", lambda: follower.out == "1\n")
        so_far = self.nsctl("output")
        self.assertEqual(so_far.out, "1\n")
        self.assertIn("has not ended", so_far.err)
        gate.open()
        self.assertEqual(follower.finish().out, "1\n2\n")

    def test_stderr_is_kept_apart(self):
        run = self.nsctl("run", "--array", "1-2", "--shell", "--", "echo out{}; echo err{} >&2")
        self.assertEqual((run.out, run.err), ("out1\nout2\n", "err1\nerr2\n"))
        self.assertEqual(self.nsctl("output").out, run.out)
        self.assertEqual(self.nsctl("output", "--stderr").out, run.err)

    def test_tag_starts_each_line_with_its_unit(self):
        run = self.nsctl("run", "--tag", "--", "printf", "1\\n2%.0s", ":::", "x", "y")
        self.assertEqual(run.out, "x\t1\nx\t2\ny\t1\ny\t2\n")
        self.assertEqual(self.nsctl("output", "--tag").out, run.out)

    def test_binary_output_arrives_whole_at_every_size_and_as_json(self):
        sizes = 0, 1, 32767, 32768, 32769, 262144, 262145, 3 * MB
        data = random.Random(1).randbytes(max(sizes))
        expected = b"".join(data[:size] for size in sizes)
        run = self.nsctl("run", "--", "head", self.write("data", data), "-c", ":::", *sizes)
        self.assert_same(run.out_path.read_bytes(), expected)
        pieces = self.nsctl("output", "--json").json["output"]
        decoded = (
            base64.b64decode(each["base64"]) if "base64" in each else each["text"].encode() for each in pieces
        )
        self.assert_same(b"".join(decoded), expected)

    def test_json_stays_valid_when_the_command_is_not_utf8(self):
        self.nsctl("run", "--shell", "--", b"echo \xff {}; false", ":::", b"\xfe", status=1)
        for command in "status", "why":
            self.assertEqual(self.nsctl(command, "--json").json["state"], "failed")
        self.assertEqual(len(self.nsctl("jobs", "--json").json), 1)

    def test_a_task_that_prints_past_the_cap_fails_and_nothing_is_cut_silently(self):
        run = self.nsctl(
            "run", "--max-output", "1M", "--", "head", "/dev/zero", "-c", ":::", 5, 2 * MB, status=1
        )
        self.assertEqual(run.out, "\0" * 5)
        self.assertRegex(run.err, "2000000 failed.*--max-output")

    def test_a_task_that_never_stops_printing_is_ended_at_the_cap(self):
        self.assertIn("--max-output", self.nsctl("run", "--max-output", "1M", "--", "yes", status=1).err)

    def test_output_that_cannot_be_written_is_an_error_and_is_kept(self):
        with open("/dev/full", "w") as full:
            self.assertIn("No space left", self.nsctl("run", "--", "echo", "kept", stdout=full, status=1).err)
        self.assertEqual(self.output_at_end(), "kept\n")


@slow
class HugeOutput(PoolTest):
    nodes = {}
    time_limit = 900
    MEGABYTES = 200 if os.environ.get("NS_SMALL_TESTS") == "1" else 5000
    MOST_GROWTH = 64 * MB

    # Every block differs, so the digest shows one that is out of place.
    PRINTER = """
        import hashlib, os, sys
        digest, block = hashlib.sha256(), bytearray(os.urandom(10**6))
        for number in range(int(sys.argv[1])):
            block[:8] = number.to_bytes(8, "big")
            digest.update(block)
            sys.stdout.buffer.write(block)
        print(digest.hexdigest(), file=open("digest", "w"), end="", flush=True)
    """

    def setUp(self):
        super().setUp()
        if shutil.disk_usage(self.work).free < 2.2 * self.MEGABYTES * MB:
            self.skipTest("too little free disk; NS_SMALL_TESTS=1 needs less")
        # ASan holds on to freed memory, which would count as growth.
        self.scratch.environment["ASAN_OPTIONS"] += ":quarantine_size_mb=4"
        self.pool.restart_head()
        self.pool.add_agent("a")

    def stream(self, megabytes):
        """Returns the peak memory of each of the pool's processes, and of nsctl."""
        run = self.start_nsctl(
            "run", "--", self.script("print", self.PRINTER, sys.executable), megabytes, stdout=subprocess.PIPE
        )
        digest = hashlib.sha256()
        with run.stdout:
            for _ in range(megabytes - 2):
                digest.update(run.stdout.read(MB))
            peaks = {"nsctl" if pid == run.pid else pid: peak_memory(pid) for pid in descendants()}
            digest.update(run.stdout.read())
        run.finish()
        self.assertEqual(digest.hexdigest(), self.read("digest"))
        return peaks

    def test_gigabytes_arrive_whole_and_memory_stays_flat(self):
        small, huge = self.stream(5), self.stream(self.MEGABYTES)
        self.assertEqual(huge.keys(), small.keys())
        for process in huge:
            self.assertLess(huge[process] - small[process], self.MOST_GROWTH, f"process {process}")
