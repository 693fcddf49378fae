"""The example in examples/povray, run as its README says."""

import re
import shlex
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

from harness import SandboxTest, slow

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/povray"
FRAMES = 6
SETTINGS = {"FRAMES": str(FRAMES), "WIDTH": "64", "HEIGHT": "36"}


def pixels(path):
    """A PNG file's header and rows, without the time of rendering that it also holds."""
    data, at, chunks = path.read_bytes(), 8, {b"IHDR": b"", b"IDAT": b""}
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        chunks[kind] = chunks.get(kind, b"") + data[at + 8 : at + 8 + size]
        at += size + 12
    return chunks[b"IHDR"] + zlib.decompress(chunks[b"IDAT"])


@slow
class Animation(SandboxTest):
    nodes = {"a": 1, "b": 1}

    def add_doomed_agent(self):
        """Its povray renders a frame and then waits for ever."""
        wrapper = self.board / "povray"
        wrapper.write_text(f'#!/bin/sh\n{self.povray} "$@"\n{self.note()}\n{self.gate().passage}\n')
        wrapper.chmod(0o755)
        return self.add_agent("doomed", "--task-env", f"PATH={self.board}:/usr/bin:/bin")

    def test_every_frame_is_as_a_local_render_makes_it_though_an_agent_is_killed(self):
        self.povray = shutil.which("povray", path=self.scratch.environment["PATH"])
        if not self.povray:
            self.skipTest("povray is not installed")
        local = self.scratch.folder("local")
        for name in "orbit.pov", "bodies.inc", "render":
            for folder in self.work, local:
                shutil.copy(EXAMPLE / name, folder)
        env = self.scratch.environment | SETTINGS
        plain = subprocess.Popen(["./render", "1", str(FRAMES)], cwd=local, env=env)

        doomed = self.add_doomed_agent()
        command = re.search(r"nsctl run (--range .*)", (EXAMPLE / "README.md").read_text())[1]
        settings = [f"--env={name}={value}" for name, value in SETTINGS.items()]
        run = self.start_nsctl("run", *settings, *shlex.split(command.replace("1-48", f"1-{FRAMES}")))
        self.assertEqual(self.await_notes(1), ["doomed"])
        self.assertEqual(self.pool.nodes()["doomed"]["running"], 1)
        doomed.kill()
        run.finish()
        self.assertIn(("doomed", "lost"), self.setbacks())

        self.assertEqual(plain.wait(), 0)
        names = [f"{frame}.png" for frame in range(1, FRAMES + 1)]
        self.assertEqual(self.files("frames"), names)
        expected = [pixels(local / "frames" / name) for name in names]
        self.assertEqual(len(set(expected)), FRAMES, "nothing moves")
        for name, wanted in zip(names, expected):
            self.assert_same(pixels(self.work / "frames" / name), wanted)
