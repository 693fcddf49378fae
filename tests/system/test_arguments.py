"""A program gets exactly the arguments and the environment that its user meant."""

import os

from harness import PoolTest, lines

AWKWARD = [
    "hello world",
    "$(id)",
    "`id`",
    "-n",
    "",
    "it's",
    '"',
    "a\nb",
    "*",
    "\\",
    "; exit 1",
    "{}",
    "\udcff\udce9",
]
SHOW = ["printf", "[%s]\\n"]


def shown(values):
    return lines(f"[{value}]" for value in values)


def as_bytes(values):
    return [value.encode(errors="surrogateescape") for value in values]


class Arguments(PoolTest):
    def test_arguments_arrive_byte_for_byte(self):
        self.assertEqual(self.nsctl("run", "--", *SHOW, *as_bytes(AWKWARD)).out, shown(AWKWARD))

    def test_each_value_is_one_argument(self):
        self.assertEqual(self.nsctl("run", "--", *SHOW, ":::", *as_bytes(AWKWARD)).out, shown(AWKWARD))

    def test_values_stay_text_however_a_shell_command_quotes_them(self):
        for code in "{}", '"{}"', "'{}'", '"$(printf %s {})"':
            with self.subTest(code):
                run = self.nsctl(
                    "run", "--shell", "--", f"printf '[%s]\\n' {code}", ":::", *as_bytes(AWKWARD)
                )
                self.assertEqual(run.out, shown(AWKWARD))

    def test_a_shell_command_may_use_pipes_and_redirections(self):
        self.nsctl("run", "--shell", "--", "echo {} | tr a-z A-Z > {}.txt", ":::", "two words")
        self.assertEqual(self.read("two words.txt"), "TWO WORDS\n")

    def test_braces_of_the_commands_own_arrive_unchanged(self):
        words = ["{print $1}", "${HOME}", '{"a": {"b": [1]}}', "{", "}", "{x,y}", "${first}", "${}"]
        for kind in [], ["--range", "1-1"], ["--array", "1"]:
            with self.subTest(kind):
                self.assertEqual(self.nsctl("run", *kind, "--", *SHOW, *words).out, shown(words))

    def test_an_awk_program_can_hold_a_placeholder(self):
        run = self.nsctl("run", "--array", "2-3", "--", "awk", "BEGIN { print {} * 10 }")
        self.assertEqual(run.out, "20\n30\n")

    def test_only_placeholders_of_the_jobs_kind_are_replaced(self):
        command = ["--", "echo", "{}", "{first}"]
        self.assertEqual(self.nsctl("run", *command).out, "{} {first}\n")
        self.assertEqual(self.nsctl("run", "--array", "7", *command).out, "7 {first}\n")
        self.assertEqual(self.nsctl("run", "--range", "7-7", *command).out, "{} 7\n")

    def test_doubled_braces_are_a_literal_placeholder(self):
        self.assertEqual(
            self.nsctl("run", "--range", "7-7", "--", "echo", "{{first}}={first}").out, "{first}=7\n"
        )


class Environment(PoolTest):
    nodes = {}

    def environment(self, *options, **launch):
        return dict(
            line.split("=", 1) for line in self.nsctl("run", *options, "--", "env", **launch).out.splitlines()
        )

    def test_settings_apply_in_order_from_the_submitter_to_the_pool(self):
        self.pool.add_agent("a", "--task-env", "B=node", "--task-env", "C=node")
        submitter = dict.fromkeys(("A", "B", "C", "NS_JOB"), "submitter")
        found = self.environment("--env", "C=job=1", "--env", "NS_NODE=job", "--range", "5-5", env=submitter)
        expected = {
            "A": "submitter",
            "B": "node",
            "C": "job=1",
            "NS_NODE": "a",
            "NS_FIRST": "5",
            "NS_LAST": "5",
        }
        expected["NS_JOB"] = str(self.status()["id"])
        self.assertEqual({name: found.get(name) for name in expected}, expected)

    def test_neither_the_agents_variables_nor_the_sessions_reach_a_task(self):
        self.pool.add_agent("a", env={"OF_THE_AGENT": "1"})
        found = self.environment(env={"VIRTUAL_ENV": "/env", "SSH_AUTH_SOCK": "/none", "DISPLAY": ":0"})
        self.assertEqual(
            found.keys() & {"VIRTUAL_ENV", "OF_THE_AGENT", "SSH_AUTH_SOCK", "DISPLAY"}, {"VIRTUAL_ENV"}
        )

    def test_a_task_runs_in_the_submit_folder_with_the_submitters_umask(self):
        self.pool.add_agent("a")
        self.nsctl("run", "--", "touch", "made", umask=0o027)
        self.assertEqual(os.stat(self.work / "made").st_mode & 0o777, 0o640)

    def test_a_task_starts_with_three_descriptors_no_input_and_no_signal_blocked(self):
        self.pool.add_agent("a")
        self.assertEqual(self.nsctl("run", "--shell", "--", "cat; ls /proc/$$/fd; true").out, "0\n1\n2\n")
        self.assertRegex(self.nsctl("run", "--", "cat", "/proc/self/status").out, r"SigBlk:\s0+\n")
