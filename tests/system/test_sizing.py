"""The pool learns how to cut a range."""

from collections import Counter

from harness import PoolTest, slow


@slow
class Sizing(PoolTest):
    nodes = {}

    def subtasks(self, units):
        """Each as (node, units), in unit order. A unit takes the node's UNIT_TIME microseconds."""
        task = self.script("task", 'sleep "$(($1 * UNIT_TIME))e-6"; echo "$NS_NODE" "$1"')
        run = self.nsctl("run", "--range", f"1-{units}", "--", task, "{count}")
        return [(node, int(count)) for node, count in map(str.split, run.out.splitlines())]

    def test_subtasks_start_small_and_grow(self):
        self.pool.add_agent("a", "--task-env", "UNIT_TIME=2")
        sizes = [count for _, count in self.subtasks(1_000_000)]
        self.assertLess(sizes[0], 100)
        self.assertGreater(max(sizes), 10_000)
        self.assertLess(len(sizes), 200)

    def test_a_faster_node_gets_more_units_in_larger_subtasks(self):
        self.pool.add_agent("slow", "--task-env", "UNIT_TIME=500")
        self.pool.add_agent("fast", "--task-env", "UNIT_TIME=50")
        units, largest = Counter(), Counter()
        for node, count in self.subtasks(100_000):
            units[node] += count
            largest[node] = max(largest[node], count)
        self.assertGreater(units["fast"], 2 * units["slow"])
        self.assertGreater(largest["fast"], largest["slow"])
        self.assertEqual({node["name"]: node["units"] for node in self.status()["nodes"]}, units)

    def test_the_next_run_starts_from_what_the_last_one_showed_even_after_a_restart(self):
        self.pool.add_agent("a", "--task-env", "UNIT_TIME=2")
        self.assertEqual(self.subtasks(300_000)[0][1], 1)
        self.pool.restart_head()
        self.pool.await_node("a", "up")
        self.assertGreater(self.subtasks(200_000)[0][1], 100)
