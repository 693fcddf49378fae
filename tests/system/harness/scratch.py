"""A test's own folder, and the programs that it starts there, cut off from the user's environment."""

import json
import os
import pwd
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from .processes import adopt_orphans, end_descendants

PROGRAMS = Path(os.environ["NS_BIN"]).resolve()
SANITIZER_REPORT = re.compile(r"runtime error: |ERROR: \w+Sanitizer")


def read(path):
    """Any bytes as text, with line ends as they are; empty if there is no such file."""
    return path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""


class Process(subprocess.Popen):
    """Prints to files, unless the options send a stream elsewhere."""

    def __init__(self, argv, stem, **options):
        self.out_path, self.err_path = Path(f"{stem}.out"), Path(f"{stem}.log")
        with self.out_path.open("wb") as out, self.err_path.open("wb") as err:
            super().__init__(argv, **{"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err} | options)

    @property
    def out(self):
        return read(self.out_path)

    @property
    def err(self):
        return read(self.err_path)

    @property
    def json(self):
        """Stricter than Python's default: no invalid UTF-8 and no NaN."""

        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads(self.out_path.read_bytes().decode(), parse_constant=refuse)

    def finish(self, status=0):
        """Waits for the end, which must come with this status. Minus N stands for signal N."""
        if self.wait() != status:
            raise AssertionError(f"{self.args} ended with {self.returncode}, not {status}:\n{self.err}")
        return self


class Scratch:
    def __init__(self):
        adopt_orphans()
        parent = os.environ.get("TMPDIR") or "/var/tmp"
        self.root = Path(tempfile.mkdtemp(prefix="nstest-", dir=parent)).resolve()
        self.root.chmod(0o755)
        self.work = self.folder("work")
        self.processes = []
        self.environment = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "HOME": str(self.folder("home")),
            "XDG_STATE_HOME": str(self.root / "home/state"),
            "TMPDIR": str(self.folder("tmp")),
        }
        self._logs = self.folder("logs")
        self._reports = self.folder("reports")
        self._reports.chmod(0o1777)
        for name in "ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS":
            self.environment[name] = f"{os.environ.get(name, '')}:log_path={self._reports}/report"
        for name in {"LD_LIBRARY_PATH", "G_SLICE", "G_DEBUG"} & os.environ.keys():
            self.environment[name] = os.environ[name]

    def folder(self, name, owner=None):
        path = self.root / name
        path.mkdir(parents=True, exist_ok=True)
        if owner:
            shutil.chown(path, owner)
        return path

    def start(self, program, *arguments, label=None, wrapper=(), user=None, env=None, **options):
        """Starts one of our programs, as the last words of `wrapper`. Other options are Popen's."""
        path = PROGRAMS / program
        if user:
            options |= {"user": user, "group": pwd.getpwnam(user).pw_gid, "extra_groups": []}
            path = self._public_copy(path)
        argv = [*wrapper, path, *arguments]
        process = Process(
            [word if isinstance(word, bytes) else str(word) for word in argv],
            self._logs / f"{len(self.processes):04}-{label or program}",
            **{"cwd": self.work, "env": self.environment | (env or {}), "start_new_session": True} | options,
        )
        self.processes.append(process)
        return process

    def _public_copy(self, program):
        """The build may lie where other users cannot go."""
        copy = self.folder("bin") / program.name
        if not copy.exists():
            shutil.copyfile(program, copy)
            copy.chmod(0o755)
        return copy

    def end_processes(self):
        for process in self.processes:
            process.kill()
            process.wait()
        end_descendants()

    def _log_files(self):
        return sorted(self._logs.glob("*.log")) + sorted(self.root.glob("home/**/log"))

    def sanitizer_reports(self):
        """Beside ASan, GCC's UBSan ignores log_path and writes to stderr."""
        texts = map(read, [*self._reports.iterdir(), *self._log_files()])
        return [text for text in texts if SANITIZER_REPORT.search(text)]

    def log_tails(self):
        logs = [(path.relative_to(self.root), read(path).splitlines()[-20:]) for path in self._log_files()]
        return "\n".join([f"--- {name}\n" + "\n".join(tail) for name, tail in logs if tail][-30:])

    def remove(self):
        shutil.rmtree(self.root)
