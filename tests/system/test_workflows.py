"""Workflows: what runs, what comes back, and what is not run again."""

import contextlib
import json
import os
import sqlite3
import textwrap

from harness import MB, SandboxTest, SystemTest, lines, wait_for


class FlowTest(SandboxTest):
    nodes = {"a": 2}

    def flow(self, text):
        """In it, NOTE notes the step's first output."""
        return self.write("flow", textwrap.dedent(text).replace("NOTE", f"echo $@ >> {self.board}/notes"))

    def run_flow(self, *arguments, **launch):
        """Returns the steps that noted a run this time."""
        before = len(self.notes())
        self.last = self.nsctl("run", "-f", "flow", *arguments, **launch)
        return sorted(self.notes()[before:])

    def steps(self, job="last"):
        return {name: count for name, count in self.status(job)["steps"].items() if count}


class Running(FlowTest):
    def test_only_final_files_come_back_and_output_is_in_the_order_of_the_steps(self):
        self.write("in put", "b\na\n")
        self.script("shout", "tr a-z A-Z")
        self.flow(
            """
            export GREETING = hello
            out/last: sorted loud
                cat $^ > $@; echo third $$GREETING
            sorted: 'in put'
                sleep 0.2; echo first
                sort $< > $@
            loud: in\\ put
                echo second; ./shout < "$<" > $@
            """
        )
        self.run_flow()
        self.assertEqual(self.last.out, "first\nsecond\nthird hello\n")
        self.assertEqual(self.read("out/last"), "a\nb\nB\nA\n")
        self.assertEqual(self.files(), ["flow", "in put", "out/last", "shout"])
        self.assertEqual(self.nsctl("output", "--tag").out, "sorted\tfirst\nloud\tsecond\nout/last\tthird hello\n")
        self.assertEqual((self.status()["kind"], self.steps()), ("workflow", {"all": 3, "done": 3}))

    def test_files_and_folders_of_every_size_pass_between_steps_and_come_back(self):
        sizes = [0, 5, 2000, 40_000, 300_000, 1_500_000]
        for size in sizes:
            self.write_noise(f"in/{size}", size)
        self.flow(
            f"""
            SIZES = {" ".join(map(str, sizes))}
            file{{}} dir{{}}: in/{{}}
                .each $(SIZES)
                cp $< $@; chmod 750 $@; mkdir -p dir{{}}/empty; cp $< dir{{}}/f; ln -s f dir{{}}/link
            out/{{}}.file out/{{}}.dir: file{{}} dir{{}}
                .each $(SIZES)
                cp -p $< $@; cp -a dir{{}} out/{{}}.dir
            """
        )
        self.run_flow()
        for size in sizes:
            content = (self.work / f"in/{size}").read_bytes()
            file, folder = self.work / f"out/{size}.file", self.work / f"out/{size}.dir"
            self.assertTrue(file.read_bytes() == (folder / "f").read_bytes() == content)
            self.assertEqual((file.stat().st_mode & 0o777, os.readlink(folder / "link")), (0o750, "f"))
            self.assertTrue((folder / "empty").is_dir())

    def test_a_range_makes_a_file_a_unit_or_one_joined_in_unit_order(self):
        self.flow(
            """
            numbers n/{unit}:
                .range 1-300
                seq {first} {last} | tee numbers | while read i; do echo $$i > n/$$i; done
            twice/{unit} log: n/{unit}
                .range 1-300
                .block 7
                for f in n/*; do cat $$f $$f > twice/$${f#n/}; done; ls n | sort -n > log
            all: numbers twice/*
                cat $^ > $@
            """
        )
        self.run_flow()
        self.assertEqual(self.read("log"), lines(range(1, 301)))
        self.assertEqual(self.read("all"), lines(range(1, 301)) + lines(i // 2 for i in range(2, 602)))

    def test_a_step_sees_its_inputs_alone_and_all_dated_alike(self):
        look = "find . -mindepth 1 | sort | xargs; test -z '$^' || stat -c %Y $^; echo x > $@; touch scrap"
        steps = ["a/b/1:", "a/2: a/b/1", "3:", "4: 3", "5: a/2"]
        self.flow("".join(f"{step}\n  {look}\n" for step in steps))
        self.pool.agents["a"].stop()
        self.add_agent("one")
        self.run_flow()
        seen = ["./a ./a/b", "./a ./a/b ./a/b/1", 946684800, "", "./3", 946684800, "./a ./a/2", 946684800]
        self.assertEqual(self.last.out, lines(seen))

    def test_a_step_may_read_more_files_than_a_message_holds(self):
        self.flow(
            f"""
            {"p" * 200}/{{unit}}:
                .range 1-1500
                for i in $$(seq {{first}} {{last}}); do echo $$i > {"p" * 200}/$$i; done
            sum: {"p" * 200}
                cat $</* | awk '{{ s += $$1 }} END {{ print s }}' > $@
            """
        )
        self.run_flow()
        self.assertEqual(self.read("sum"), f"{1500 * 1501 // 2}\n")

    def test_a_large_file_that_many_steps_read_is_as_it_was_made_for_each(self):
        self.write("source", bytes(33 * MB))
        self.flow(
            """
            made: source
                cat $< > $@; echo >> $@
            {}.out: made source
                .array 1-4
                test {} != 3 || echo spoilt | tee -a $^ > /dev/null; stat -c '%s' $^ > $@
            """
        )
        self.run_flow()
        sizes = [[int(size) - 33 * MB for size in self.read(f"{step}.out").split()] for step in range(1, 5)]
        self.assertEqual((sizes, self.setbacks()), ([[1, 0], [1, 0], [8, 7], [1, 0]], []))

    def test_json_is_run_drawn_and_shown(self):
        steps = [
            {"outputs": ['a"&'], "command": ["touch", 'a"&']},
            {"outputs": ["b"], "inputs": ['a"&'], "command": "echo $X > b"},
        ]
        self.write("flow", json.dumps({"env": {"X": "y"}, "steps": steps}))
        self.assertEqual(self.nsctl("run", "--dry-run", "-f", "flow").out, "touch 'a\"&'\n/bin/sh -c 'echo $X > b'\n")
        self.assertIn('f0 [label="a\\"&amp;"];\n  s0 -> f0;', self.nsctl("graph", "flow").out)
        self.assertIn("stage 2\n  `- b <- 'a\"&'", self.nsctl("graph", "--format", "text", "flow").out)
        self.assertEqual([step["final"] for step in self.nsctl("graph", "--json", "flow").json["steps"]], [[], ["b"]])
        self.assertEqual(self.nsctl("jobs", "--json").json, [])
        self.run_flow()
        self.assertEqual(self.read("b"), "y\n")

    def test_a_bad_file_is_refused_before_anything_is_submitted(self):
        self.flow("a:\n  true\nb: a c\n  true\n")
        self.assertIn("flow, line 3: the input c is missing", self.nsctl("submit", "-f", "flow", status=2).err)
        self.assertIn("goes with none of", self.nsctl("submit", "--range", "1-2", "-f", "flow", status=2).err)
        self.assertEqual(self.nsctl("jobs", "--json").json, [])


class Failing(FlowTest):
    def test_a_failed_step_stops_only_what_depends_on_it_and_retry_goes_on(self):
        self.flow(
            f"""
            bad:
                NOTE; echo broken >&2; cp {self.board}/mended $@
            after: bad
                NOTE; cp $< $@
            apart:
                NOTE; echo ok > $@
            """
        )
        self.assertEqual(self.run_flow(status=1), ["apart", "bad", "bad"])
        self.assertIn("step bad failed on a: exit status 1", self.last.err)
        self.assertIn("the step bad failed; 1 step could not run", self.last.err)
        self.assertEqual(self.steps(), {"all": 3, "done": 1, "failed": 1, "blocked": 1})
        self.assertRegex(self.nsctl("why").out, r"step bad on a: exit status 1.*\n.*stderr:\n *broken")
        self.assertEqual(self.files(), ["apart", "flow"])
        (self.board / "mended").write_text("fine\n")
        self.pool.restart_head()
        self.nsctl("retry")
        self.nsctl("wait")
        self.assertEqual((self.read("after"), self.notes()[3:]), ("fine\n", ["bad", "after"]))
        self.assertEqual([self.status()[name] for name in ("units", "done", "failed")], [3, 3, 0])

    def test_a_cancelled_workflow_goes_on_from_where_it_was(self):
        gate = self.gate()
        self.flow(f"a:\n  NOTE; echo 1 > $@\nb: a\n  NOTE; {gate.passage}; cp a b\nc: b\n  NOTE; cp b c\n")
        self.submit("-f", "flow")
        self.await_notes(2)
        self.assertEqual(self.nsctl("cancel", "--json", "last").json["state"], "cancelled")
        self.nsctl("retry")
        self.await_notes(3)
        gate.open()
        self.nsctl("wait")
        self.assertEqual((self.read("c"), self.notes()), ("1\n", ["a", "b", "b", "c"]))

    def test_bad_data_blames_the_step_that_made_it(self):
        cases = {
            "lines": (r"a\nb", "line 2 has no newline"),
            "json": (r"[1,\nNaN]", "line 2 is not JSON"),
            "jsonl": (r"{}\n1\n{\n", "line 3 is not JSON"),
            "steps": (r"x: nowhere\n\ttrue\n", "steps, line 1: the input nowhere is missing"),
        }
        rules = [f"{kind}:\n  .type {kind}\n  printf '{text}' > $@\n" for kind, (text, _) in cases.items()]
        self.flow("".join(rules) + "lazy:\n  true\nreader: lines json jsonl\n  NOTE\n")
        self.assertEqual(self.run_flow(status=1), [])
        found = {each["step"]: each["message"] for each in self.nsctl("why", "--json").json["failures"]}
        self.assertIn("did not make its output lazy", found.pop("lazy"))
        self.assertEqual(found.keys(), cases.keys())
        for kind, (_, message) in cases.items():
            self.assertIn(message, found[kind])

    def test_a_heuristic_places_the_steps_and_leaves_the_cuts_of_a_range_to_auto(self):
        self.flow("a:\n  .range 1-50\n  seq {first} {last} > a\nb: a\n  cp a b\n")
        self.run_flow("--policy", "heft")
        self.assertEqual(self.read("b"), lines(range(1, 51)))

    def test_a_step_gets_what_its_command_and_scripts_name_and_runs_again_if_that_changes(self):
        self.write("data/a", "1\n")
        self.script("outer", "./inner | sort")
        self.script("inner", "cat data/*")
        self.flow("a:\n  NOTE; ./outer > a\nb:\n  NOTE; cat a | wc -l > b\n")
        self.assertEqual((self.run_flow(), self.read("b")), (["a", "b"], "1\n"))
        self.write("data/b", "2\n")
        self.assertEqual((self.run_flow(), self.read("b")), (["a", "b"], "2\n"))
        self.script("inner", "tac data/*")
        self.assertEqual(self.run_flow(), ["a"])

    def test_an_added_step_gets_what_it_names_of_the_jobs_files(self):
        self.write("steps", "n:\n  cat parts/x | wc -l > n\n")
        self.flow("plan parts:\n  .type plan steps\n  mkdir parts; seq 3 > parts/x; cp steps plan\n")
        self.run_flow()
        self.assertEqual(self.read("n"), "3\n")

    def test_a_missing_program_is_named(self):
        self.flow("a:\n  no-such-program a\n")
        self.run_flow(status=1)
        self.assertRegex(self.last.err, "the step a failed: .*cannot run no-such-program")
        self.flow("a:\n  ./tool\ntool:\n  cp /bin/true tool\n")
        self.run_flow("a", status=1)
        self.assertIn("cannot run ./tool: not found; list it among the inputs of its rule", self.last.err)


class RunningAgain(FlowTest):
    head_options = ("--keep-content", "1ms")
    text = """
        {}.short: {}
            .each x y
            NOTE; head -c 5000 $< > $@
        both: x.short y.short
            NOTE; ./join $^ > $@
        """

    def setUp(self):
        super().setUp()
        self.write("x", "x" * 6000)
        self.write("y", "y" * 6000)
        self.script("join", 'cat "$@"')
        self.flow(self.text)
        self.assertEqual(self.run_flow(), ["both", "x.short", "y.short"])

    def test_only_what_changed_by_content_is_done_again(self):
        os.utime(self.work / "x", (1, 1))
        (self.work / "both").unlink()
        self.pool.restart_head()
        self.assertEqual(self.run_flow(), [])
        self.assertIn("3 of 3 steps did not have to run again", self.last.err)
        self.assertEqual(self.read("both"), "x" * 5000 + "y" * 5000)
        self.write("x", "x" * 5999 + "!")
        self.assertEqual(self.run_flow(), ["x.short"])
        before = (self.work / "y").stat()
        self.write("y", "z" * 6000)
        os.utime(self.work / "y", ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual(self.run_flow(), ["both", "y.short"])
        self.script("join", 'cat "$2" "$1"')
        self.assertEqual(self.run_flow(), ["both"])
        self.assertEqual(self.read("both"), "z" * 5000 + "x" * 5000)
        self.assertEqual(self.run_flow("x.short"), [])
        self.assertEqual(self.read("x.short"), "x" * 5000)

    def test_another_command_or_environment_or_force_runs_it(self):
        self.flow(self.text.replace("./join $^", "./join $^ $^"))
        self.assertEqual(self.run_flow(), ["both"])
        self.assertEqual(len(self.run_flow("--env", "A=1")), 3)
        self.assertEqual(len(self.run_flow("--env", "A=1", "--force")), 3)

    def test_the_head_keeps_the_latest_run_until_it_is_deleted(self):
        def packs():
            return self.query("SELECT count(*) FROM packs")

        self.write("x", "w" * 6000)
        self.run_flow()
        wait_for("what only the first run had to go", lambda: packs() == 3)
        self.nsctl("delete", "1")
        wait_for("the first job to go", lambda: not self.query("SELECT count(*) FROM deleted"))
        self.script("join", 'cat "$2"')
        self.assertEqual(self.run_flow(), ["both"])
        self.assertEqual(self.read("both"), "y" * 5000)
        self.nsctl("delete", "2", "3")
        tables = "packs", "made", "steps", "attempts", "shares", "parts", "content"
        wait_for("all rows to go", lambda: not any(self.query(f"SELECT count(*) FROM {name}") for name in tables))
        self.assertEqual(len(self.run_flow()), 3)

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(f"file:{self.pool.head.state}/head.db?mode=ro", uri=True)) as database:
            return database.execute(sql).fetchone()[0]


class Growing(FlowTest):
    def test_steps_are_added_once_though_their_maker_is_retried_and_the_head_restarts(self):
        gate = self.gate()
        self.script(
            "plan",
            f"""
            mkdir parts; for i in 1 2 3; do echo $i > parts/$i; done
            cat > more <<'END'
            p{{}}: parts/{{}}
                .array 1-3
                {gate.passage}; echo $@ >> {self.board}/notes; cat $< $< > $@
            whole: p*
                cat $^ > $@
            END
            test -e {self.board}/tried || ! touch {self.board}/tried
            """,
        )
        self.flow("more parts:\n  .type more steps\n  ./plan\n")
        self.submit("-f", "flow")
        wait_for("the steps to be added", lambda: self.steps() == {"all": 5, "done": 1})
        self.pool.restart_head()
        gate.open()
        self.nsctl("wait")
        self.assertEqual((self.read("whole"), sorted(self.notes())), (lines([1, 1, 2, 2, 3, 3]), ["p1", "p2", "p3"]))
        self.assertEqual(self.run_flow(), [])
        self.assertEqual(self.steps(), {"all": 5, "done": 5, "reused": 5})


class Reducing(FlowTest):
    def test_the_reducer_reads_the_output_in_unit_order(self):
        self.script("tally", "cksum")
        for units in ["--range", "1-50000", "--", "seq", "{first}", "{last}"], ["--", "seq", ":::", "3", "20000", "1"]:
            plain = self.nsctl("run", "--sandbox", *units).out
            self.assert_same(self.nsctl("run", "--sandbox", "--reduce", "cat", *units).out, plain)
        self.assertEqual(self.nsctl("run", "--sandbox", "--reduce", "./tally", "--array", "1-3", "true").out, "4294967295 0\n")

    def test_nothing_is_reduced_until_every_unit_has_printed_its_type(self):
        code = f"test {{}} = 2 -a ! -e {self.board}/mended && echo oops || echo {{}}"
        ended = self.shell(code, "--array", "1-3", "--type", "jsonl", "--reduce", "paste -sd+", status=1)
        self.assertEqual(ended.out, "")
        self.assertIn("unit 2 failed on a: its stdout is not of type jsonl: line 1", ended.err)
        (self.board / "mended").touch()
        self.nsctl("retry")
        self.assertEqual(self.output_at_end(), "1+2+3\n")


class Following(FlowTest):
    def test_a_job_starts_when_those_before_it_are_done_even_across_a_restart(self):
        gate = self.gate()
        first = self.submit_shell(f"{self.note('start')}; {gate.passage}; {self.note('first')}", "--name", "one")
        self.flow("second:\n  NOTE; touch $@\n")
        second = self.submit("--after", "one", "-f", "flow")
        self.submit_shell(self.note("third"), "--after", f"{first},{second}")
        self.await_notes(1)
        self.pool.restart_head()
        self.assertEqual((self.status()["state"], self.status()["reason"]), ("waiting", "waiting for job 1 to be done"))
        gate.open()
        self.nsctl("wait")
        self.assertEqual(self.notes(), ["start", "first", "second", "third"])

    def test_a_job_fails_with_the_one_before_it_and_can_be_retried(self):
        gate = self.gate()
        first = self.submit_shell(f"{gate.passage}; test -e {self.board}/mended")
        second = self.submit_shell(self.note(), "--after", first)
        cancelled = self.submit_shell(self.note(), "--after", first)
        self.nsctl("cancel", cancelled)
        gate.open()
        self.assertIn("after job 1, which failed", self.nsctl("wait", second, status=1).err)
        self.shell("true", "--after", first, status=1)
        self.assertIn("you have no job 99", self.shell("true", "--after", 99, status=2).err)
        self.assertEqual(self.notes(), [])
        (self.board / "mended").touch()
        self.nsctl("retry", first)
        self.nsctl("retry", second)
        self.nsctl("wait", second)
        self.assertEqual((self.notes(), self.status(cancelled)["state"]), (["a"], "cancelled"))


class OtherUsers(FlowTest):
    def test_a_users_steps_run_as_that_user_and_nobody_else_gets_their_results(self):
        self.need_users("nobody")
        self.work.chmod(0o777)
        self.flow(f"big dir:\n  mkdir dir; id -un > dir/me; head -c {2 * MB} /dev/zero > big\nwho: big dir\n  cat dir/me; touch who\n")
        self.assertEqual(self.nsctl("run", "-f", "flow", user="nobody").out, "nobody\n")
        self.assertEqual({path.owner() for path in self.cached()}, {"root"})
        self.assertEqual(self.nsctl("run", "-f", "flow").out, "root\n")


class WithNoPool(SystemTest):
    def test_a_temporary_pool_remembers_a_workflow(self):
        self.need_no_system_pool()
        self.write("flow", "out:\n\techo ran; touch out\n")
        self.assertEqual([self.nsctl("run", "-f", "flow").out for _ in range(2)], ["ran\n", ""])

    def test_a_reducer_runs_in_place_with_its_map(self):
        self.need_no_system_pool()
        self.nsctl("run", "--reduce", "cat > here", "--", "echo", ":::", "a", "b")
        self.assertEqual(self.read("here"), "a\nb\n")
