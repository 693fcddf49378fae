"""The kinds of job, and their placeholders."""

from harness import PoolTest, SystemTest, lines


class Kinds(PoolTest):
    nodes = {"a": 2, "b": 1}

    def test_a_single_command_runs_once(self):
        self.assertEqual(self.nsctl("run", "--shell", "--", "echo ran | tee -a log").out, "ran\n")
        self.assertEqual(self.read("log"), "ran\n")

    def test_the_subtasks_of_a_range_cover_it_exactly(self):
        run = self.nsctl("run", "--range", "0-999999999999", "--", "echo", "{first}", "{last}", "{count}")
        following = 0
        for first, last, count in (map(int, line.split()) for line in run.out.splitlines()):
            self.assertEqual((first, count), (following, last - first + 1))
            following = last + 1
        self.assertEqual(following, 10**12)

    def test_block_fixes_the_cuts(self):
        run = self.nsctl("run", "--range", "3-27", "--block", 10, "--", "echo", "{first}-{last}")
        self.assertEqual(run.out, "3-12\n13-22\n23-27\n")

    def test_an_array_has_steps_and_lists(self):
        run = self.nsctl("run", "--array", "1-7:3,20,30-31", "--", "echo", "{#}:{}")
        self.assertEqual(run.out, "1:1\n2:4\n3:7\n4:20\n5:30\n6:31\n")

    def test_thousands_of_subtasks_each_run_once(self):
        run = self.nsctl("run", "--array", "1-2000", "--shell", "--", "echo {} >> log; echo {}")
        self.assert_same(run.out, lines(range(1, 2001)))
        self.assert_same(sorted(map(int, self.read("log").split())), list(range(1, 2001)))

    def test_a_path_can_be_taken_apart(self):
        run = self.nsctl("run", "--", "echo", "{} {.} {/} {/.}", ":::", "in/a.tar.gz", "v1.0/b")
        self.assertEqual(run.out, "in/a.tar.gz in/a.tar a.tar.gz a.tar\nv1.0/b v1.0/b b b\n")

    def test_several_lists_form_a_product(self):
        run = self.nsctl("run", "--", "echo", "{2}{1}", ":::", "a", "b", ":::", 1, 2, 3)
        self.assertEqual(run.out.split(), ["1a", "2a", "3a", "1b", "2b", "3b"])

    def test_a_line_is_appended_to_a_command_with_no_placeholder(self):
        values = self.write("values", "one two\nthree\n")
        self.assertEqual(
            self.nsctl("run", "--each-line", values, "--", "echo", "got").out, "got one two\ngot three\n"
        )

    def test_lines_can_come_from_stdin(self):
        with open(self.work / self.write("values", "x\ny\n")) as values:
            self.assertEqual(
                self.nsctl("run", "--each-line", "-", "--", "echo", "<{}>", stdin=values).out, "<x>\n<y>\n"
            )

    def test_a_row_fills_in_its_columns(self):
        sheet = self.write("sweep.csv", 'rate,note,depth\n0.1,"a, ""b""",3\n0.2,,4\n')
        run = self.nsctl("run", "--csv", sheet, "--", "echo", "{depth}|{rate}|{note}")
        self.assertEqual(run.out, '3|0.1|a, "b"\n4|0.2|\n')


class DryRun(SystemTest):
    def test_it_prints_the_commands_and_runs_none(self):
        run = self.nsctl("run", "--dry-run", "--", "touch", ":::", "plain", "two words")
        self.assertEqual(run.out, "touch plain\ntouch 'two words'\n")
        self.assertEqual(list(self.work.iterdir()), [])

    def test_it_shows_the_cuts_of_a_block(self):
        run = self.nsctl(
            "submit", "--dry-run", "--json", "--range", "1-5", "--block", 3, "--", "seq", "{first}", "{last}"
        )
        self.assertEqual(run.json, {"units": 5, "commands": ["seq 1 3", "seq 4 5"]})
