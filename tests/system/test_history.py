"""Each node has one timeline, made of what the head saw, the node's own journal and imported logs."""

import csv
import io
import os
import struct
import time

from harness import HeldTask, PoolTest, SandboxTest, slow, wait_for

HOUR = 3600
BOOT, RUN_LEVEL = 2, 1


def wtmp_record(kind, user, moment):
    return struct.pack("<h2xi32s4s32s256s8x2i36x", kind, 0, b"~", b"~~", user, b"6.1.0", int(moment), 0)


def boot_time():
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)


class HistoryTest(PoolTest):
    nodes = {}

    def add(self, name, *options, **launch):
        return self.pool.add_agent(name, "--wtmp", self.work / "wtmp", *options, **launch)

    def events(self, node="a"):
        return self.nsctl("events", "--json", "--of", node).json

    def causes(self, node="a"):
        return [event["cause"] or "up" for event in self.events(node)]

    def await_causes(self, *causes, node="a"):
        wait_for(f"{causes}", lambda: self.causes(node) == list(causes))

    def import_log(self, *rows):
        text = "".join(f"{node},{moment:.3f},{state}\n" for node, moment, state in rows)
        return self.nsctl("events", "import", "--json", self.write("log.csv", "node,time,state\n" + text)).json


class Journal(HistoryTest):
    def add_with_own_boot_id(self, name):
        """Writing another id into the file `boot` stands for a reboot."""
        self.wrapper_that_hides(self.scratch.folder("nothing"))
        self.write("boot", "first\n")
        rights = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
        script = 'mount --bind "$0" /proc/sys/kernel/random/boot_id && exec "$@"'
        return self.add(name, wrapper=["unshare", *rights, "--mount", "sh", "-c", script, self.work / "boot"])

    def test_a_dead_agent_and_a_stopped_one_are_told_apart(self):
        agent = self.add("a")
        agent.kill()
        self.await_causes("up", "agent")
        agent.start()
        agent.stop()
        agent.start()
        self.assertEqual(self.causes(), ["up", "agent", "up", "stopped", "up"])
        self.assertEqual(self.pool.nodes()["a"]["failures"], 1)

    def test_a_crash_and_a_shutdown_are_named_when_the_machine_is_back(self):
        agent = self.add_with_own_boot_id("a")
        agent.kill()
        self.write("boot", "second\n")
        agent.start()
        agent.stop()
        self.write("boot", "third\n")
        agent.start()
        self.assertEqual(self.causes(), ["up", "crash", "up", "shutdown", "up"])
        self.assertEqual(self.pool.nodes()["a"]["failures"], 1)

    def test_an_absent_head_leaves_no_mark_on_a_node_that_stayed_up(self):
        self.add("a")
        since = self.pool.nodes()["a"]["since"]
        for end in self.pool.head.kill, self.pool.head.stop:
            end()
            self.pool.head.start()
            self.pool.await_node("a", "up")
            self.assertEqual(self.causes(), ["up"])
            self.assertEqual(self.pool.nodes()["a"]["since"], since)

    def test_a_failure_while_the_head_was_away_is_recorded_once(self):
        agent = self.add("a")
        self.pool.head.kill()
        agent.kill()
        agent.launch()
        wait_for("it to miss the head", lambda: "cannot reach the head" in agent.process.err)
        for _ in range(2):
            self.pool.head.start()
            self.pool.await_node("a", "up")
            self.assertEqual(self.causes(), ["up", "agent", "up"])
            self.assertEqual(self.pool.nodes()["a"]["failures"], 1)
            self.pool.head.kill()
        self.pool.head.start()

    def test_a_node_that_has_yet_to_return_is_unobserved(self):
        agent = self.add("a")
        self.pool.head.kill()
        agent.stop()
        self.pool.head.start()
        self.assertEqual([(event["state"], event["cause"]) for event in self.events()], [("up", None), ("unknown", "unobserved")])


@slow
class Silence(HistoryTest):
    def test_a_node_that_never_returns_after_the_head_has_failed_until_it_says_otherwise(self):
        agent = self.add("a")
        self.pool.head.kill()
        agent.stop()
        self.pool.head.start()
        self.await_causes("up", "lost")
        self.assertEqual(self.pool.nodes()["a"]["failures"], 1)
        agent.start()
        self.assertEqual(self.causes()[-2:], ["stopped", "up"])
        self.assertEqual(self.pool.nodes()["a"]["failures"], 0)

    def test_a_death_during_a_pause_of_the_head_is_not_dated_at_its_waking(self):
        agent = self.add("a")
        self.pool.head.pause()
        time.sleep(1.5)  # a beat now lies unread
        agent.kill()
        killed = time.time()
        time.sleep(2.5)  # the pause now counts as a stall
        self.pool.head.resume()
        self.pool.await_node("a", "down")
        agent.start()
        self.assertEqual(self.causes(), ["up", "agent", "up"])
        self.assertLessEqual(self.events()[1]["time"], killed)

    def test_a_hung_node_has_failed_as_of_when_it_was_last_heard(self):
        agent = self.add("a")
        agent.pause()
        paused = time.time()
        self.pool.await_node("a", "down")
        self.assertLessEqual(self.events()[-1]["time"], paused + 1)
        time.sleep(max(paused + 12 - time.time(), 0))  # a shorter hang that loses no work is no failure
        agent.resume()
        self.await_causes("up", "lost", "up")


class BrokenLinks(SandboxTest):
    """Each node has work, which it loses while it is cut off."""

    nodes = {"a": 1, "b": 1}
    linked = True

    def causes(self, node):
        return [event["cause"] or "up" for event in self.nsctl("events", "--json", "--of", node).json]

    def cut_off(self, *names):
        gate = self.gate()
        self.submit_shell(f"{self.note()}; {gate.passage}", "--array", "1-2")
        self.await_notes(2)
        for name in names:
            self.pool.agents[name].pause()
        self.link.cut()
        for name in names:
            self.pool.await_node(name, "down")
        self.nsctl("cancel", "last")
        for name in names:
            self.pool.agents[name].resume()
            self.pool.await_node(name, "up")

    def test_when_all_nodes_vanish_together_none_has_failed(self):
        self.cut_off("a", "b")
        for name, node in self.pool.nodes().items():
            self.assertEqual((self.causes(name), node["failures"]), (["up", "link", "up"], 0))

    def test_a_node_that_alone_loses_its_work_to_a_broken_link_has_failed(self):
        self.pool.agents.pop("b").stop()
        self.pool.agents["a"].stop()
        self.pool.agents["a"].start("--cpus", 2)
        self.cut_off("a")
        self.assertEqual(self.causes("a")[-2:], ["lost", "up"])


class Seeding(HistoryTest):
    def write_wtmp(self):
        booted = boot_time()
        records = [(BOOT, b"reboot", -9), (RUN_LEVEL, b"shutdown", -7), (BOOT, b"reboot", -6), (BOOT, b"reboot", 0)]
        self.write("wtmp", b"".join(wtmp_record(kind, user, booted + hours * HOUR) for kind, user, hours in records))

    def test_a_new_node_brings_its_machines_history_once(self):
        self.write_wtmp()
        agent = self.add("a")
        self.assertEqual(self.causes(), ["up", "shutdown", "up", "crash", "up", "up"])
        self.assertGreater(self.pool.nodes()["a"]["uptime"], 2 * HOUR)
        agent.stop()
        agent.start()
        self.assertEqual(self.causes()[6:], ["stopped", "up"])

    def test_an_imported_log_overrides_it_before_or_after_joining(self):
        self.write_wtmp()
        start = time.time() - 100
        self.add("after")
        self.import_log(("before", start, "up"), ("after", start, "up"))
        self.add("before")
        for node in "before", "after":
            self.assertEqual(self.causes(node), ["up", "up"])
            self.assertEqual(self.pool.nodes()[node]["failures"], 0)

    def test_a_wtmp_whose_clock_went_back_is_taken_in_order(self):
        records = [(BOOT, b"reboot", -5), (RUN_LEVEL, b"shutdown", -90), (BOOT, b"reboot", -200), (BOOT, b"reboot", 50), (BOOT, b"reboot", 0)]
        self.write("wtmp", b"".join(wtmp_record(kind, user, boot_time() + hours * HOUR) for kind, user, hours in records))
        self.add("a")
        self.assertIn("shutdown", self.causes())

    def test_of_several_agents_on_a_machine_only_the_first_brings_its_history(self):
        self.write_wtmp()
        self.add("a")
        self.pool.restart_head()
        self.add("b")
        self.assertEqual({name: node["failures"] for name, node in self.pool.nodes().items()}, {"a": 1, "b": 0})

    def test_a_damaged_wtmp_does_not_keep_a_node_out(self):
        self.write("wtmp", os.urandom(5000))
        self.add("a")
        self.assertEqual(self.causes()[-1], "up")


class Import(HistoryTest):
    def setUp(self):
        super().setUp()
        self.start = time.time() - 1000
        self.rows = [("a", 0, "up"), ("a", 300, "down"), ("a", 400, "up"), ("b", 0, "up"), ("b", 500, "down")]
        self.rows = [(node, self.start + moment, state) for node, moment, state in self.rows]

    def test_nodes_may_be_known_before_they_join_and_are_not_up(self):
        self.import_log(*self.rows)
        nodes = self.pool.nodes()
        self.assertEqual({name: (node["state"], node["failures"]) for name, node in nodes.items()}, {"a": ("down", 1), "b": ("down", 1)})
        self.assertAlmostEqual(nodes["a"]["uptime"], 400, delta=0.01)

    def test_joining_continues_the_open_up_spell_even_after_a_restart(self):
        self.import_log(*self.rows)
        self.pool.restart_head()
        self.add("a")
        self.assertEqual(self.causes(), ["up", "lost", "up", "up"])
        for _ in range(2):
            self.assertGreater(self.pool.nodes()["a"]["uptime"], 899)
            self.pool.restart_head()
            self.pool.await_node("a", "up")

    def test_importing_twice_changes_nothing(self):
        self.assertEqual(self.import_log(*self.rows)["changed"], 2)
        self.add("a")
        before = self.nsctl("events").out
        self.assertEqual(self.import_log(*self.rows)["changed"], 0)
        self.assertEqual(self.nsctl("events").out, before)

    def test_what_the_pool_saw_itself_outranks_a_log(self):
        self.add("a")
        answer = self.import_log(("a", self.start, "up"), ("a", time.time(), "down"), ("a", time.time() + HOUR, "up"))
        self.assertEqual((answer["events"], answer["left_out"]), (1, 2))
        self.assertEqual(self.pool.nodes()["a"]["failures"], 0)

    def test_the_planner_expects_more_of_a_node_with_a_clean_record(self):
        shaky = [("b", self.start + 10 * i, "down" if i % 2 else "up") for i in range(99)]
        self.import_log(("a", self.start, "up"), *shaky)
        for node in "ab":
            self.add(node)
        nodes = self.pool.nodes()
        self.assertGreater(nodes["b"]["hazard"], 5 * nodes["a"]["hazard"])

    def test_the_listing_is_a_log_that_reads_back_the_same(self):
        self.import_log(*self.rows)
        listing = self.nsctl("events").out
        other = self.start_pool(name="other")
        other.nsctl("events", "import", self.write("listing.csv", listing))
        self.assertEqual(other.nsctl("events").out, listing)

    def test_a_numbered_name_does_not_take_over_an_imported_node(self):
        self.import_log(("lab-2", self.start, "up"))
        self.add("lab")
        self.add("lab-3", "--name", "lab")
        self.assertEqual(self.pool.nodes()["lab-2"]["state"], "down")

    def test_a_row_in_the_future_does_not_stretch_the_log(self):
        rows = [*self.rows, ("b", time.time() + HOUR, "up")]
        self.import_log(*rows)
        self.assertEqual(self.import_log(*rows)["changed"], 0)
        self.assertAlmostEqual(self.pool.nodes()["a"]["uptime"], 400, delta=0.01)

    def test_a_dry_run_counts_new_names_and_changes_nothing(self):
        self.add("a")
        self.write("log.csv", "node,time,state\na,1700000000,up\nb,1700000000,up\nmy pc,1700000009,up\n")
        answer = self.nsctl("events", "import", "--dry-run", "--json", "log.csv").json
        self.assertEqual((answer["changed"], answer["added"], answer["unfit"]), (3, 2, 1))
        self.assertEqual((list(self.pool.nodes()), self.causes()), (["a"], ["up"]))

    def test_a_forgotten_node_is_gone_for_good_and_its_name_is_free(self):
        self.import_log(*self.rows)
        self.add("a").stop()
        self.assertIn("no node c", self.nsctl("events", "forget", "b", "c", status=2).err)
        self.nsctl("events", "forget", "a")
        for _ in range(2):
            self.assertEqual([node["name"] for node in self.nsctl("report", "--json").json["nodes"]], ["b"])
            self.assertEqual(list(self.pool.nodes()), ["b"])
            self.pool.restart_head()
        self.import_log(("a", self.start, "up"))
        self.pool.restart_head()
        self.assertEqual({name: node["failures"] for name, node in self.pool.nodes().items()}, {"a": 0, "b": 1})

    def test_of_a_node_that_is_up_only_the_past_can_be_forgotten(self):
        self.import_log(*self.rows)
        self.add("a")
        self.assertIn("is up", self.nsctl("events", "forget", "a", status=2).err)
        self.nsctl("events", "forget", "--past", "a")
        self.assertEqual((self.causes(), self.pool.nodes()["a"]["failures"]), (["up"], 0))

    def test_a_listing_refuses_the_options_of_an_import(self):
        self.assertIn("--until is only for", self.nsctl("events", "--until", "5", status=2).err)

    def test_a_name_stays_text_in_the_listing(self):
        self.import_log(("=1+1", self.start, "up"))
        self.assertEqual(list(csv.reader(io.StringIO(self.nsctl("events").out)))[1][0], "'=1+1")
        self.nsctl("events", "import", self.write("listing.csv", self.nsctl("events").out))
        self.assertEqual(list(self.pool.nodes()), ["=1+1"])

    def test_only_an_administrator_may_import(self):
        self.need_users("nobody")
        self.write("log.csv", "node,time,state\na,1,up\n")
        self.assertIn("only root", self.nsctl("events", "import", "log.csv", user="nobody", status=2).err)


class Report(HistoryTest):
    def capacity(self):
        return {row["use"]: row["core_time"] for row in self.nsctl("report", "--json").json["capacity"]}

    def test_each_format_works_on_an_empty_pool_and_a_busy_one(self):
        for nodes in [], ["lab-1"]:
            for name in nodes:
                self.add(name, "--site", "cellar")
            for form in "text", "csv", "json", "html":
                page = self.nsctl("report", "--format", form).out
                self.assertEqual("lab-1" in page, bool(nodes))
        self.assertIn("unobserved", page)
        self.assertEqual(self.nsctl("report", "--json").json["nodes"][0]["site"], "cellar")

    def test_finished_work_is_useful_and_a_killed_agents_is_lost(self):
        agent = self.add("a")
        self.nsctl("run", "--", "sleep", "0.3")
        self.assertGreaterEqual(self.capacity()["useful"], 0.29)
        self.assertEqual(self.capacity()["lost"], 0)
        task = HeldTask(self, first="sleep 0.2")
        self.submit("--", task.program)
        task.await_starts(1)
        agent.kill()
        wait_for("the lost work to be counted", lambda: self.capacity()["lost"] >= 0.19)

    def test_work_that_is_still_running_is_not_idle(self):
        self.add("a")
        task = HeldTask(self, first="sleep 0.2")
        self.submit("--", task.program)
        task.await_starts(1)
        self.assertGreaterEqual(self.capacity()["running"], 0.19)

    def test_a_held_result_counts_for_when_it_ran(self):
        self.add("a")
        self.submit("--", "sh", "-c", "touch began; sleep 0.3; touch ended")
        wait_for("it to begin", (self.work / "began").exists)
        self.pool.head.kill()
        wait_for("it to end", (self.work / "ended").exists)
        ended = time.time()
        time.sleep(2)  # the result is held meanwhile
        self.pool.head.start()
        self.nsctl("wait")
        report = self.nsctl("report", "--json", "--since", f"{time.time() - ended - 1.9:.3f}s").json
        self.assertEqual(report["capacity"][0]["core_time"], 0)

    def test_more_cpus_do_not_enlarge_the_past(self):
        self.import_log(("a", time.time() - 100 * HOUR, "up"))
        agent = self.add("a")
        agent.stop()
        agent.start("--cpus", 4)
        self.assertAlmostEqual(self.capacity()["idle"], 100 * HOUR, delta=HOUR)
