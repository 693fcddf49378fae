"""The base class of the tests of sandboxed jobs."""

import hashlib
import os
import re
import stat

from .case import PoolTest
from .link import Link
from .processes import wait_for
from .scratch import read
from .tasks import Gate

MB = 1 << 20


def describe(folder):
    """All that must survive a journey, by path: a link's target, or the mode and any content."""
    found = {}
    for path in folder.rglob("*"):
        mode = stat.filemode(path.lstat().st_mode)
        found[str(path.relative_to(folder))] = (
            os.readlink(path) if path.is_symlink() else (mode, path.is_file() and digest(path.read_bytes()))
        )
    return found


def digest(content):
    return hashlib.sha256(content).hexdigest()


def size_of(folder):
    """Of the files below it, which may be going away."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                total += os.lstat(f"{parent}/{name}").st_size
            except FileNotFoundError:
                pass
    return total


class SandboxTest(PoolTest):
    """Its agents cannot see the submit folder. Tasks and the test meet in the folder `board` instead.

    With `linked`, they reach the head through `link`."""

    nodes = {"a": 1}
    head_options = ()
    linked = False

    def setUp(self):
        super(PoolTest, self).setUp()
        self.board = self.scratch.folder("board")
        self.board.chmod(0o777)
        self._blindfold = self.wrapper_that_hides(self.work)
        self.link = Link(self) if self.linked else None
        detour = ["--advertise", self.link.address] if self.link else []
        self.pool = self.start_pool(*self.head_options, *detour)
        if self.link:
            self.link.lead_to(int(re.search(r"for agents on [\d.]+:(\d+)", self.pool.head.process.err)[1]))
        for name, cpus in self.nodes.items():
            self.add_agent(name, cpus=cpus)

    def add_agent(self, name, *options, **launch):
        return self.pool.add_agent(name, *options, wrapper=self._blindfold, **launch)

    def write(self, name, content):
        (self.work / name).parent.mkdir(parents=True, exist_ok=True)
        return super().write(name, content)

    def write_noise(self, name, size):
        """A file that does not compress. Returns the line that sha256sum prints for it."""
        content = os.urandom(size)
        self.write(name, content)
        return f"{digest(content)}  {name}\n"

    def files(self, folder="."):
        top = self.work / folder
        return sorted(str(path.relative_to(top)) for path in top.rglob("*") if not path.is_dir())

    def shell(self, code, *options, status=0, **launch):
        """Runs shell code as a sandboxed job."""
        return self.nsctl("run", "--sandbox", *options, "--shell", "--", code, status=status, **launch)

    def submit_shell(self, code, *options, **launch):
        return self.submit("--sandbox", *options, "--shell", "--", code, **launch)

    def gate(self, name="gate"):
        return Gate(self, self.board / name)

    def note(self, words="$NS_NODE"):
        """Shell code that adds a line to the notes."""
        return f'echo "{words}" >> {self.board}/notes'

    def notes(self):
        return read(self.board / "notes").splitlines()

    def await_notes(self, count):
        wait_for(f"{count} notes", lambda: len(self.notes()) >= count, 300)
        return self.notes()

    def setbacks(self, job="last"):
        return [(each["node"], each["outcome"]) for each in self.nsctl("why", "--json", job).json["setbacks"]]

    def cached(self, node="a"):
        return [path for path in (self.pool.agents[node].state / "cache").rglob("*") if path.is_file()]
