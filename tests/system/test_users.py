"""An attempt never has more rights than its submitter, and users see only their own jobs."""

import subprocess

from harness import PoolTest

USER, OTHER = "nobody", "daemon"


class Users(PoolTest):
    nodes = {}

    def setUp(self):
        super().setUp()
        self.need_users(USER, OTHER)

    def read_key(self, agent):
        """Runs a job that prints the agent's key if it can, after showing that it does run."""
        self.assertIn("PRIVATE KEY", (agent.state / "identity").read_text())
        return self.nsctl(
            "run", "--shell", "--", "id -un; cat {} || true", ":::", agent.state / "identity", user=USER
        ).out

    def test_a_root_agent_becomes_the_submitter_with_their_groups(self):
        self.pool.add_agent("a")
        for user in USER, OTHER:
            expected = subprocess.run(
                ["id", user], capture_output=True, text=True, env=self.scratch.environment
            ).stdout
            self.assertEqual(self.nsctl("run", "--", "id", user=user).out, expected)

    def test_a_task_cannot_read_the_key_of_a_root_agent(self):
        self.assertEqual(self.read_key(self.pool.add_agent("a")), f"{USER}\n")

    def test_a_task_can_open_its_own_streams_by_name(self):
        self.pool.add_agent("a")
        run = self.nsctl("run", "--shell", "--", "echo out > /dev/stdout; echo err > /dev/stderr", user=USER)
        self.assertEqual((run.out, run.err), ("out\n", "err\n"))

    def test_an_ordinary_agent_runs_only_its_own_users_jobs(self):
        self.pool.add_agent("a", user=OTHER)
        self.assertEqual(self.nsctl("run", "--", "id", "-un", user=OTHER).out, f"{OTHER}\n")
        for user in USER, "root":
            run = self.nsctl("run", "--", "id", "-un", user=user, status=1)
            self.assertEqual(run.out, "")
            self.assertIn(f"--allow-user {user}", run.err)

    def test_an_allowed_user_runs_under_the_agents_account_but_cannot_read_its_key(self):
        self.need_user_namespaces(OTHER)
        agent = self.pool.add_agent("a", "--allow-user", USER, user=OTHER)
        self.assertEqual(self.read_key(agent), f"{OTHER}\n")
        self.assertIn("--allow-user root", self.nsctl("run", "--", "true", status=1).err)

    def test_users_see_and_change_only_their_own_jobs(self):
        mine = self.submit("--", "true", user=USER)
        theirs = self.submit("--name", "private", "--", "true", user=OTHER)
        self.assertEqual([job["id"] for job in self.nsctl("jobs", "--json", user=USER).json], [mine])
        self.assertEqual(self.nsctl("status", "--json", "last", user=USER).json["id"], mine)
        for command in "status", "wait", "output", "why", "cancel", "retry":
            for job in theirs, "private":
                self.assertEqual(self.nsctl(command, job, user=USER, status=2).out, "")
        everyones = [(job["user"], job["state"]) for job in self.nsctl("jobs", "--json").json]
        self.assertEqual(everyones, [(USER, "waiting"), (OTHER, "waiting")])

    def test_an_ordinary_user_gets_no_token(self):
        self.assertEqual(self.nsctl("token", user=USER, status=2).out, "")
