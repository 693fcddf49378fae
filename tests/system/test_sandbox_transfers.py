"""Data travels as little as it can, in flat memory, and over any link."""

import os

from harness import MB, SandboxTest, descendants, digest, peak_memory, size_of, slow, wait_for


class Caching(SandboxTest):
    nodes = {"a": 3}

    def sent_for(self, expected, *options):
        """Checks the files of some lines of sha256sum on a node, and returns the bytes that this sent."""
        names = [line.split()[1] for line in expected.splitlines()]
        self.assertEqual(self.nsctl("run", "--sandbox", *options, "--", "sha256sum", *names).out, expected)
        return self.status()["sent"]

    def test_an_input_travels_once_for_all_slots_units_jobs_and_names(self):
        expected = self.write_noise("data", 2 * MB)
        self.assertEqual(self.shell("sha256sum data", "--array", "1-9").out, expected * 9)
        self.assertAlmostEqual(self.status()["sent"], 2 * MB, delta=1000)
        self.assertEqual(self.sent_for(expected), 0)
        self.pool.agents["a"].kill()
        self.pool.agents["a"].start()
        self.assertEqual(self.sent_for(expected), 0)
        (self.work / "data").rename(self.work / "moved")
        self.assertLess(self.sent_for(expected.replace("data", "moved")), 1000)

    def test_one_changed_file_among_many_resends_few_of_the_others(self):
        for number in range(2000):
            self.write_noise(f"in/{number}", 8000)
        self.assertGreater(self.sent_for(self.write_noise("in/1000", 8000), "--in", "in"), 2000 * 8000)
        self.assertLess(self.sent_for(self.write_noise("in/1000", 9000), "--in", "in"), 2000 * 8000 / 3)

    def test_a_full_cache_drops_what_was_used_longest_ago(self):
        self.pool.agents["a"].stop()
        cache = self.add_agent("b", "--cache-size", "5M").state / "cache"
        first, second, third = (self.write_noise(name, 2 * MB) for name in ("first", "second", "third"))
        sent = [self.sent_for(each) // MB for each in (first, second, first, third, first, second)]
        self.assertEqual(sent, [2, 2, 0, 2, 0, 2])
        self.assertLessEqual(size_of(cache), 5 * MB)

    def test_an_input_larger_than_the_cache_is_used_and_then_dropped(self):
        self.pool.agents["a"].stop()
        cache = self.add_agent("b", "--cache-size", "1M").state / "cache"
        self.sent_for(self.write_noise("data", 3 * MB))
        wait_for("the cache to shrink", lambda: size_of(cache) <= MB)

    def test_a_damaged_cache_file_is_fetched_again(self):
        def overwrite(path):
            with path.open("r+b") as file:
                file.write(b"damage")

        expected = self.write_noise("small", 1000) + self.write_noise("large", MB)
        self.sent_for(expected)
        for restart in False, True:
            for damage in overwrite, os.unlink, lambda path: os.truncate(path, 9):
                with self.subTest(damage=damage, restart=restart):
                    for path in self.cached():
                        damage(path)
                    if restart:
                        self.pool.agents["a"].stop()
                        self.pool.agents["a"].start()
                    self.sent_for(expected, "--retries", 0)


@slow
class Memory(SandboxTest):
    SIZE = 192 * MB

    def test_no_process_grows_with_the_size_of_a_file(self):
        if self.is_sanitized():
            self.skipTest("a sanitizer holds on to freed memory")
        gate = self.gate()
        with (self.work / "data").open("wb") as file:
            for _ in range(self.SIZE // MB):
                file.write(os.urandom(MB))
        code = f"[ {{}} = 1 ] && cp data copy || {gate.passage}"
        run = self.start_nsctl("run", "--sandbox", "--array", "1-2", "--shell", "--", code)
        wait_for("the copy", (self.work / "copy").exists)
        self.assertEqual((self.work / "copy").stat().st_size, self.SIZE)
        self.assertIn(run.pid, descendants())
        self.assertLess(max(map(peak_memory, descendants())), 64 * MB)
        gate.open()
        run.finish()

    def is_sanitized(self):
        with open(self.pool.head.process.args[0], "rb") as program:
            return b"__asan_init" in program.read()


class Links(SandboxTest):
    linked = True
    SIZE = 8 * MB

    def test_a_download_goes_on_from_where_it_was_cut(self):
        expected = self.write_noise("data", self.SIZE)
        self.link.down.stall_at = self.SIZE * 3 / 4
        self.submit_shell("sha256sum data", "--retries", 0)
        self.link.down.await_stall()
        self.link.cut()
        self.assertEqual(self.output_at_end(), expected)
        self.assertLess(self.link.down.carried, self.SIZE * 1.25)

    def test_a_download_goes_on_after_the_agent_is_killed(self):
        expected = self.write_noise("data", self.SIZE)
        self.link.down.stall_at = self.SIZE * 3 / 4
        self.submit_shell("sha256sum data")
        wait_for("half of the input", lambda: size_of(self.pool.agents["a"].state / "cache") > self.SIZE / 2)
        self.pool.agents["a"].kill()
        self.link.cut()
        self.pool.agents["a"].start()
        self.assertEqual(self.output_at_end(), expected)
        self.assertLess(self.link.down.carried, self.SIZE * 1.4)

    def test_an_upload_goes_on_from_where_it_was_cut(self):
        self.link.up.stall_at = self.SIZE * 3 / 4
        self.submit_shell(f"{self.note()}; head -c {self.SIZE} /dev/urandom > o; sha256sum o")
        self.link.up.await_stall()
        self.link.cut()
        self.assertEqual(self.output_at_end(), f"{digest((self.work / 'o').read_bytes())}  o\n")
        self.assertEqual(self.notes(), ["a"])
        self.assertLess(self.link.up.carried, self.SIZE * 1.25)

    def test_text_is_compressed_both_ways_on_a_slow_link(self):
        self.link.up.rate = self.link.down.rate = 4 * MB
        text = "".join(f"row {number} of a long and rather dull table\n" for number in range(400000))
        self.write("data", text)
        self.shell("cp data copy")
        self.assert_same(self.read("copy"), text)
        self.assertLess(self.link.down.carried, len(text) / 4)
        self.assertLess(self.link.up.carried, len(text) / 4)

    def test_the_next_subtasks_inputs_arrive_while_one_runs(self):
        gate = self.gate()
        expected = "".join(self.write_noise(f"in/{unit}", MB) for unit in range(1, 6))
        self.submit_shell(f"{self.note()}; {gate.passage}; sha256sum in/{{}}", "--array", "1-5")
        self.await_notes(1)
        wait_for("a second input", lambda: self.link.down.carried > 2 * MB)
        self.assertEqual(len(self.notes()), 1)
        self.assertLess(self.link.down.carried, 4 * MB)
        gate.open()
        self.assertEqual(self.output_at_end(), expected)

    def test_nodes_shows_the_bandwidth_and_latency_that_traffic_has_met(self):
        self.assertIsNone(self.pool.nodes()["a"]["bandwidth"])
        self.link.down.rate = 4 * MB
        self.write_noise("data", 2 * MB)
        self.shell("test -s data")
        bandwidth = wait_for("a bandwidth", lambda: self.pool.nodes()["a"]["bandwidth"])
        self.assertLess(bandwidth, 1.1 * self.link.down.rate)
        self.assertGreater(wait_for("a latency", lambda: self.pool.nodes()["a"]["latency"]), 0)
        self.assertRegex(self.nsctl("nodes").out, r"LATENCY +BANDWIDTH.*\n.*B?/s")

    def test_the_profile_shows_where_a_jobs_time_goes(self):
        self.link.up.rate = self.link.down.rate = MB
        self.write_noise("data", MB)
        jobs = {"ks": "test -s data", "kr": f"head -c {MB} /dev/urandom > o", "kc": "sleep 0.5"}
        for largest, code in jobs.items():
            self.shell(code)
            profile = self.status()["profile"]
            self.assertIs(profile.pop("stated"), False)
            self.assertAlmostEqual(sum(profile.values()), 1, places=3)
            self.assertEqual(max(profile, key=profile.get), largest)
        self.assertRegex(self.nsctl("status", "last").out, "profile +kc .* measured")

    def test_a_stated_profile_is_shown_instead(self):
        self.shell("true", "--profile", "2:1:1")
        self.assertEqual(self.status()["profile"], {"kc": 0.5, "ks": 0.25, "kr": 0.25, "stated": True})
        for bad in "1:1", "0:1:1", "1:-1:0", "nan:0:0", "1:1:x":
            self.assertIn("--profile", self.shell("true", "--profile", bad, status=2).err)


@slow
class Beats(SandboxTest):
    nodes = {"a": 3}
    linked = True

    def test_a_node_stays_up_through_transfers_that_outlast_the_heads_patience(self):
        """Ten silent seconds would lose the node, and these take twelve or more."""
        self.link.up.rate = self.link.down.rate = MB / 4
        since = self.pool.nodes()["a"]["since"]
        expected = self.write_noise("data", 3 * MB)
        down = self.submit_shell("sha256sum data")
        up = self.submit_shell(f"head -c {3 * MB} /dev/urandom > o")
        wait_for("both transfers", lambda: min(self.link.up.carried, self.link.down.carried) > MB / 8)
        self.assertEqual(self.shell("echo small").out, "small\n")
        self.assertLess(max(self.link.up.carried, self.link.down.carried), 3 * MB)
        self.assertEqual(self.output_at_end(down), expected)
        self.nsctl("wait", up)
        self.assertAlmostEqual(self.pool.nodes()["a"]["since"], since, delta=1)
        self.assertEqual(self.setbacks(down) + self.setbacks(up), [])


class Locality(SandboxTest):
    nodes = {"a": 1, "b": 1, "c": 1}
    linked = True

    def test_each_input_goes_back_to_the_node_that_holds_it(self):
        names = ["x", "y", "z"]
        for name in names:
            self.write_noise(name, 2 * MB)
        gate = self.gate()
        code = f"{self.note('{} $NS_NODE')}; {gate.passage}"
        self.submit("--in", "{}", "--shell", "--", code, ":::", *names)
        holders = dict(map(str.split, self.await_notes(3)))
        gate.open()
        self.nsctl("wait")
        self.assertEqual(len(set(holders.values())), 3)
        for name in reversed(names):
            self.assertEqual(self.shell("echo $NS_NODE", "--in", name).out.strip(), holders[name])
            self.assertLess(self.status()["sent"], 1000)

    def test_a_fetch_is_recalled_when_a_holder_comes_free(self):
        self.write_noise("data", 4 * MB)
        gate = self.gate()
        self.submit_shell(f"{self.note()}; {gate.passage}", "--in", "data")
        [holder] = self.await_notes(1)
        self.link.down.stall_at = MB
        before = self.link.down.carried
        self.submit_shell("echo $NS_NODE", "--in", "data")
        wait_for("another node to start fetching", lambda: self.link.down.carried > before + MB / 2)
        gate.open()
        self.await_status(state="done")
        self.assertEqual(self.output_at_end(), f"{holder}\n")
        self.link.cut()
