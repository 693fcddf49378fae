"""The base classes of the tests."""

import os
import pwd
import subprocess
import textwrap
import unittest

from .pool import Pool
from .processes import wait_for
from .scratch import Scratch, read


def lines(values):
    return "".join(f"{value}\n" for value in values)


def slow(test_class):
    """Marks tests that should start first, so that the others run while they wait."""
    test_class.slow = True
    return test_class


def _succeeds(argv, **options):
    try:
        return subprocess.run(argv, capture_output=True, **options).returncode == 0
    except OSError:
        return False


class SystemTest(unittest.TestCase):
    """Has a folder `work` to submit from, and no pool. Leaves no process and no file behind."""

    slow = False
    time_limit = 120  # seconds
    logs = ""  # shown if the test fails

    def setUp(self):
        self.scratch = Scratch()
        self.work = self.scratch.work
        self.addCleanup(self._clear_away)

    def _clear_away(self):
        self.scratch.end_processes()
        self.logs = self.scratch.log_tails()
        reports = self.scratch.sanitizer_reports()
        self.scratch.remove()
        if reports:
            self.fail("\n".join(["a sanitizer has reported:", *reports]))

    def start_pool(self, *head_options, name="pool"):
        pool = Pool(self.scratch, name, head_options)
        self.addCleanup(pool.stop)
        pool.head.start()
        return pool

    # Files in the submit folder

    def write(self, name, content):
        (self.work / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def read(self, name):
        return read(self.work / name)

    def script(self, name, body, interpreter="/bin/sh"):
        self.write(name, f"#!{interpreter}\n{textwrap.dedent(body)}\n")
        (self.work / name).chmod(0o755)
        return f"./{name}"

    # nsctl

    def start_nsctl(self, *arguments, **launch):
        return self.scratch.start("nsctl", *arguments, **launch)

    def nsctl(self, *arguments, status=0, **launch):
        """Runs nsctl to its end, which must come with this exit status."""
        return self.start_nsctl(*arguments, **launch).finish(status)

    def submit(self, *arguments, **launch):
        return int(self.nsctl("submit", *arguments, **launch).out)

    def status(self, job="last"):
        return self.nsctl("status", "--json", job).json

    def await_status(self, job="last", **fields):
        wait_for(f"job {job} to have {fields}", lambda: fields.items() <= self.status(job).items())

    def output_at_end(self, job="last", **launch):
        self.nsctl("wait", job, **launch)
        return self.nsctl("output", job, **launch).out

    def assert_same(self, found, expected):
        """For values too long to be shown as a difference."""
        if found != expected:
            at = len(os.path.commonprefix([found, expected]))
            self.fail(f"at offset {at}: {found[at : at + 40]!r} instead of {expected[at : at + 40]!r}")

    # What not every machine offers; each skips the test if it is missing

    def need_no_system_pool(self):
        if os.path.exists("/var/lib/nodesense/head/socket"):
            self.skipTest("nsctl would find this machine's own pool")

    def need_users(self, *users):
        if os.geteuid() != 0:
            self.skipTest("only root can act as other users")
        for user in users:
            if user not in (entry.pw_name for entry in pwd.getpwall()):
                self.skipTest(f"there is no user {user}")
            if not _succeeds(["test", "-x", self.work], user=user):
                self.skipTest(f"{user} cannot reach the scratch folder")

    def need_user_namespaces(self, user):
        if not _succeeds(["unshare", "--map-root-user", "--mount", "true"], user=user):
            self.skipTest(f"{user} cannot make a user namespace")

    def wrapper_that_hides(self, folder):
        """A wrapper for Pool.add_agent, under which `folder` is a different, empty one."""
        rights = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
        script = 'mount -t tmpfs none "$0" && exec "$@"'
        wrapper = ["unshare", *rights, "--mount", "sh", "-c", script, folder]
        if not _succeeds([*wrapper, "true"]):
            self.skipTest("no mount namespace can be made")
        return wrapper


class PoolTest(SystemTest):
    """Has a running `pool`, which nsctl talks to."""

    nodes = {"a": 2}  # name: CPUs

    def setUp(self):
        super().setUp()
        self.pool = self.start_pool()
        for name, cpus in self.nodes.items():
            self.pool.add_agent(name, cpus=cpus)

    def start_nsctl(self, *arguments, **launch):
        return self.pool.start_nsctl(*arguments, **launch)
