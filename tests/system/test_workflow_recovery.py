"""Workflows whose large files lie on nodes, and that lose those nodes or the head."""

import os
import random
import shutil
import subprocess
from pathlib import Path

from harness import MB, SandboxTest, digest, size_of, slow, wait_for

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/wordcount"


class HeavyFile(SandboxTest):
    """Node a makes `big`, which stays in its cache."""

    def start(self, *options):
        self.hold = self.gate()
        self.expected = f"{digest(bytes(3 * MB))}  big\n"
        self.write(
            "flow",
            f"big:\n  {self.note('big $$NS_NODE')}; head -c {3 * MB} /dev/zero > $@\n"
            f"pause: big\n  {self.note('pause')}; {self.hold.passage}; touch $@\n"
            f"sum: big pause\n  {self.note('sum $$NS_NODE')}; sha256sum big > $@\n",
        )
        self.submit(*options, "-f", "flow")
        self.await_notes(2)

    def finish(self):
        self.hold.open()
        self.nsctl("wait")
        self.assertEqual(self.read("sum"), self.expected)
        return [note for note in self.notes() if note != "pause"]

    def pass_from_a_to_b(self, *options_of_a):
        self.pool.agents["a"].stop()
        self.pool.agents["a"].start(*options_of_a)
        self.write("flow", f"big:\n  {self.note('big')}; head -c {3 * MB} /dev/zero > $@\nsum: big\n  wc -c < big > $@\n")
        self.nsctl("run", "-f", "flow")
        self.submit_shell(f"{self.note('busy')}; {self.gate().passage}", "--once")
        self.await_notes(2)
        self.add_agent("b")
        self.write("flow", self.read("flow").replace("wc -c < big", "sha256sum big"))
        job = self.submit("-f", "flow")
        wait_for("b to read it", lambda: self.status(job)["state"] == "done")
        passed_head =  size_of(self.pool.head.state / "output") >= 3 * MB
        self.nsctl("wait", job)
        self.assertEqual(self.read("sum"), f"{digest(bytes(3 * MB))}  big\n")
        self.assertEqual((self.notes(), self.status(job)["nodes"][0]["name"]), (["big", "busy"], "b"))
        return passed_head

    def test_it_goes_from_node_to_node(self):
        self.assertFalse(self.pass_from_a_to_b())

    def test_it_goes_through_the_head_if_its_holder_cannot_be_reached(self):
        self.assertTrue(self.pass_from_a_to_b("--serve", "off"))

    def test_it_is_made_again_when_its_node_is_lost(self):
        self.start()
        self.assertLess(size_of(self.pool.head.state / "output"), MB)
        self.pool.agents["a"].kill()
        self.add_agent("b")
        self.assertEqual(self.finish(), ["big a", "big b", "sum b"])
        status = self.status()
        self.assertEqual((status["steps"]["remade"], status["done"], status["failed"]), (1, 3, 0))

    def test_it_is_made_again_when_it_has_vanished_from_the_cache(self):
        self.start()
        for path in self.cached():
            path.unlink()
        self.assertEqual(self.finish(), ["big a", "big a", "sum a"])
        self.assertEqual(self.setbacks(), [])

    def test_under_once_it_goes_to_the_head_since_it_could_not_be_made_again(self):
        self.start("--once")
        for path in self.cached():
            path.unlink()
        self.assertEqual(self.finish(), ["big a", "sum a"])

    def test_files_go_to_the_head_once_a_cache_has_proved_too_small_for_them(self):
        self.pool.agents["a"].stop()
        self.pool.agents["a"].start("--cache-size", "3M")
        size, count = 1100000, 60
        self.write("flow", f"b{{}}:\n  .array 1-{count}\n  yes {{}} | head -c {size} > $@\nsum: b*\n  cat $^ | wc -c > $@\n")
        self.nsctl("run", "-f", "flow")
        self.assertEqual(int(self.read("sum")), size * count)
        self.assertLess(self.status()["steps"]["remade"], count - 10)

    def test_a_part_that_had_reached_a_head_before_its_crash_is_not_taken_for_the_whole(self):
        self.start()
        self.pool.head.kill()
        saved = self.scratch.folder(self.pool.head.state / "output/1/saved")
        (saved / f"{self.expected.split()[0]}.part").write_bytes(bytes(1000))
        for path in self.cached():
            path.unlink()
        self.pool.head.start()
        self.assertEqual(self.finish(), ["big a", "big a", "sum a"])

    def test_it_is_not_made_again_when_the_head_restarts(self):
        self.start()
        self.pool.restart_head()
        self.assertEqual(self.finish(), ["big a", "sum a"])


class KilledHead(SandboxTest):
    nodes = {"a": 2}

    def test_nothing_is_lost_and_only_a_step_that_had_just_started_runs_again(self):
        steps, chains = 150, 3
        self.write(
            "flow",
            "".join(
                f"{chain}.{at}: {f'{chain}.{at - 1}' if at else ''}\n"
                f"  {self.note('$@')}; echo $@; echo $@ | cat $^ - > $@; sleep 0.005\n"
                for chain in range(chains)
                for at in range(steps)
            ),
        )
        names = [f"{chain}.{at}" for chain in range(chains) for at in range(steps)]
        run = self.start_nsctl("run", "-f", "flow")
        for count in 50, 170, 300:
            self.await_notes(count)
            self.pool.restart_head()
        self.assertEqual(run.finish().out.split(), names)
        self.assertEqual(set(self.notes()), set(names))
        self.assertLessEqual(len(self.notes()), len(names) + 3 * chains)
        self.assertEqual(self.read(f"1.{steps - 1}").split(), names[steps : 2 * steps])


@slow
class Turmoil(SandboxTest):
    nodes = {"a": 1, "b": 2, "c": 1}

    def test_a_random_graph_gives_the_right_result_whatever_is_killed(self):
        chance = random.Random(int(os.environ.get("NS_TEST_SEED", 1)))
        rules, contents = [], {}
        for name in (f"f{number}" for number in range(40)):
            inputs = chance.sample(sorted(contents), min(len(contents), chance.randint(0, 3)))
            size = chance.choice([0, 3000, MB, MB])
            content = b"".join([name.encode(), *(contents[each] for each in inputs)])
            contents[name] = f"{digest(content)}  -\n".encode() + bytes(size)
            rules.append(
                f"{name}: {' '.join(inputs)}\n  {self.note('$@')}; printf $@ | cat - $^ | sha256sum > $@;"
                f" head -c {size} /dev/zero >> $@; echo $@\n"
            )
        self.write("flow", "".join(rules) + f"end: {' '.join(contents)}\n  cat $^ | sha256sum > $@\n")
        policy = chance.choice(["auto", "heft", "min-min", "olb"])
        self.submit("--policy", policy, "-f", "flow")
        for count in range(5, 41, 7):
            self.await_notes(count)
            victim = chance.choice([self.pool.head, None, *self.pool.agents.values()])
            if not victim:
                self.nsctl("cancel", "last")
                self.nsctl("retry")
                continue
            victim.kill()
            if chance.random() < 0.6:
                shutil.rmtree(victim.state / "cache", ignore_errors=True)
            victim.start()
        self.assertEqual(sorted(self.output_at_end().split()), sorted(contents))
        self.assertEqual(self.read("end"), f"{digest(b''.join(contents.values()))}  -\n")
        self.assertEqual([self.status()[name] for name in ("units", "done", "failed")], [41, 41, 0])


@slow
class WordCount(SandboxTest):
    time_limit = 600  # counting under sanitizers on a busy machine takes minutes

    def test_it_equals_sort_and_uniq_after_the_loss_of_a_node_that_held_its_counts(self):
        shutil.copytree(EXAMPLE, self.work, dirs_exist_ok=True)
        gate = self.gate()
        self.write("merge", self.read("merge").replace("awk", f"{self.note()}; {gate.passage}; awk", 1))
        self.submit("-f", "count.flow")
        self.await_notes(1)
        self.pool.agents["a"].kill()
        gate.open()
        self.add_agent("b", cpus=2)
        self.nsctl("wait")
        self.assertGreaterEqual(self.status()["steps"]["remade"], 4)
        check = (EXAMPLE / "README.md").read_text().splitlines()[-1]
        self.assertIn("sort | uniq -c | cmp - counts.txt", check)
        subprocess.run(check, shell=True, cwd=self.work, check=True)
        self.assertGreater(len(self.read("counts.txt")), MB)
