"""What happens to pools over the years: clones, wrong clocks, cut links, other releases and a long history."""

import contextlib
import glob
import resource
import shutil
import socket
import sqlite3
import struct
from pathlib import Path

from harness import HeldTask, PoolTest, SandboxTest, SystemTest, lines, slow, wait_for
from harness.peer import Peer
from harness.pool import Agent

MONTH = 30 * 86400


class Machines(PoolTest):
    def test_a_clone_is_turned_away_and_evicts_nobody(self):
        task = HeldTask(self)
        self.submit("--", task.program)
        task.await_starts(1)
        state = self.scratch.root / "clone"
        shutil.copytree(self.pool.agents["a"].state, state)
        clone = Agent(self.scratch, "nsagent", state, (), {})
        wait_for("its refusal", lambda process=clone.launch(): "is connected already" in process.err)
        self.assertNotIn("a is down", self.pool.head.process.err)
        clone.stop()
        (state / "identity").unlink()
        clone.start("--join", self.pool.token(), "--name", "a")
        self.assertEqual(sorted(self.pool.nodes()), ["a", "a-2"])
        task.release()
        self.assertEqual((self.output_at_end(), len(task.starts())), ("1\n", 1))
        clone.stop()

    def test_another_release_is_told_which_side_to_upgrade(self):
        for protocol, older in (0, "agent"), (1000, "head"):
            peer = Peer(socket.create_connection(self.pool.address()), self.pool.agents["a"].state, "ns-control")
            peer.send("HELLO", protocol, 1, 0, b"", 1, 0)
            kind, fields = peer.answer()
            self.assertEqual((kind, fields.number()), ("REFUSAL", 1))
            self.assertIn(f"upgrade the {older}", fields.text())

    def test_a_frame_past_the_limit_ends_only_that_connection(self):
        for purpose, size in ("ns-control", 1 << 31), ("ns-bulk", 1 << 31), ("ns-enrol", 1 << 13):
            peer = Peer(socket.create_connection(self.pool.address(), 5), self.pool.agents["a"].state, purpose)
            peer.send_bytes(struct.pack("<I", size) + b"x")
            self.assertLess(len(peer.rest()), 200)
        self.assertEqual(self.nsctl("run", "--", "echo", "well").out, "well\n")


@slow
class Clocks(SystemTest):
    def test_a_jump_of_a_month_on_either_side_moves_no_timer_and_no_estimate(self):
        library = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
        if not library or "G_SLICE" in self.scratch.environment:
            self.skipTest("libfaketime is missing, or cannot be loaded beside ASan")
        offset = self.work / self.write("offset", "+0")
        self.scratch.environment |= {
            "LD_PRELOAD": library[0],
            "FAKETIME_TIMESTAMP_FILE": str(offset),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "NO_FAKE_STAT": "1",
        }
        pool = self.start_pool()
        pool.add_agent("a", "--wtmp", "/dev/null", cpus=2)
        del self.scratch.environment["LD_PRELOAD"]
        task = HeldTask(self)
        pool.nsctl("submit", "--name", "held", "--lease", "3s", "--", task.program)
        task.await_starts(1)
        for jump in f"+{MONTH}", f"-{MONTH}":
            (self.work / self.write("next", jump)).rename(offset)
            pool.nsctl("run", "--", "sleep", "2")
        task.release()
        pool.nsctl("wait", "held")
        node = pool.nodes()["a"]
        self.assertEqual((len(task.starts()), node["failures"]), (1, 0))
        self.assertLess(node["uptime"], 3600)


class Links(SandboxTest):
    linked = True

    def test_a_node_whose_connections_a_proxy_drops_comes_back_with_its_work(self):
        hold = self.gate()
        self.submit_shell(f"{self.note()}; {hold.passage}; echo done")
        self.await_notes(1)
        for cuts in 1, 2, 3:
            self.link.cut()
            wait_for("its return", lambda: self.pool.head.process.err.count("a is up") > cuts)
        hold.open()
        self.assertEqual((self.output_at_end(), self.notes()), ("done\n", ["a"]))
        self.assertEqual(self.pool.nodes()["a"]["failures"], 0)


class Impostor(SandboxTest):
    def test_a_node_gets_nowhere_with_anothers_attempt_or_content(self):
        secret = self.write_noise("secret", 1 << 20)
        hold = self.gate()
        self.submit_shell(f"{self.note()}; {hold.passage}; echo true", "--in", "secret", "--once")
        self.await_notes(1)
        other = self.add_agent("other")
        other.stop()
        with sqlite3.connect(f"file:{self.pool.head.state}/head.db?mode=ro", uri=True) as database:
            [(attempt, step)] = database.execute("SELECT id, step FROM assignments")

        def call(agent, purpose):
            return Peer(socket.create_connection(self.pool.address(), 20), agent.state, purpose)

        for agent, answer in (self.pool.agents["a"], "BLOB"), (other, "REFUSAL"):
            bulk = call(agent, "ns-bulk")
            bulk.fetch(step, bytes.fromhex(secret.split()[0]))
            self.assertEqual(bulk.answer()[0], answer)
        control = call(other, "ns-control")
        control.send("HELLO", 1, 1, 0, b"", 1, 0)
        control.send("RESULT", attempt, 0, 0, 0, b"", 6, 0, b"false\n")
        control.await_message("STORED")
        self.assertEqual(self.status()["done"], 0)
        hold.open()
        self.assertEqual(self.output_at_end(), "true\n")


class Size(PoolTest):
    def test_a_huge_job_is_cancelled_and_deleted_while_others_go_on(self):
        self.write("values", lines(range(1000000)))
        huge = self.submit("--each-line", "values", "--", "true")
        wait_for("many results", lambda: self.status(huge)["done"] > 5000)
        beside = self.start_nsctl("run", "--array", "1-200", "--", "echo", "{}")
        self.nsctl("cancel", huge)
        wait_for("its deletion", lambda: self.start_nsctl("delete", huge).wait() == 0)
        self.assertEqual(beside.finish().out, lines(range(1, 201)))
        self.assertNotIn("is down", self.pool.head.process.err)

    def test_a_long_history_is_not_read_to_submit_or_to_answer(self):
        def bytes_read():
            self.pool.head.stop()
            self.pool.head.start()
            self.pool.await_node("a", "up")
            self.nsctl("run", "--name", "today", "--", "true")
            for query in ["status"], ["status", "today"], ["why"], ["output"], ["jobs"], ["nodes"]:
                self.nsctl(*query)
            return int(Path(f"/proc/{self.pool.head.process.pid}/io").read_text().split()[1])

        on_day_one = bytes_read()
        self.pool.head.stop()
        ids = "WITH RECURSIVE ids(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM ids WHERE n < 100000)"
        with contextlib.closing(sqlite3.connect(self.pool.head.state / "head.db")) as database, database:
            for table, keys in ("jobs", "id key"), ("standings", "job"), ("commands", "job"), ("steps", "id job"):
                columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
                values = ", ".join("n" if column in keys.split() else column for column in columns)
                database.execute(f"{ids} INSERT INTO {table} SELECT {values} FROM {table}, ids")
            database.execute("UPDATE settings SET value = 100000 WHERE name IN ('last job', 'last step')")
        self.assertGreater((self.pool.head.state / "head.db").stat().st_size, 20 << 20)
        self.assertLess(bytes_read(), on_day_one + (2 << 20))


@slow
class Crowds(PoolTest):
    def crowd(self, count, connect):
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
        callers = [connect() for _ in range(count)]
        for caller in callers:
            self.addCleanup(caller.close)
        return callers

    def test_silent_callers_past_the_limit_are_dropped_and_keep_no_node_out_for_long(self):
        address = self.pool.address()
        callers = self.crowd(1100, lambda: socket.create_connection(address, 30))
        self.assertEqual(self.nsctl("run", "--", "echo", "well").out, "well\n")
        self.pool.add_agent("b")
        self.assertEqual(callers[0].recv(1), b"")

    def test_one_users_connections_are_limited(self):
        def connect():
            caller = socket.socket(socket.AF_UNIX)
            caller.connect(str(self.pool.head.state / "socket"))
            caller.recv(100)
            return caller

        callers = self.crowd(512, connect)
        self.assertIn("512 connections", self.nsctl("nodes", status=3).err)
        callers.pop().close()
        wait_for("room for one", lambda: self.start_nsctl("nodes").wait() == 0)
