"""File systems of a test's own, which can fill up or lose their power. Only root can make them."""

import contextlib
import os
import subprocess


def _run(*argv):
    subprocess.run([str(word) for word in argv], check=True, capture_output=True)


class Disk:
    """A small file system in memory, on `folder`."""

    def __init__(self, test, folder, megabytes):
        self.folder = folder
        self._mount(test, "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "none")

    def _mount(self, test, *source):
        try:
            _run("mount", *source, self.folder)
        except (OSError, subprocess.CalledProcessError):
            test.skipTest("no such file system can be mounted")
        test.addCleanup(subprocess.run, ["umount", "--lazy", self.folder], capture_output=True)

    def fill(self):
        with open(self.folder / "ballast", "wb") as file:
            for size in 1 << 26, 1 << 20, 1 << 12:
                with contextlib.suppress(OSError):
                    while True:
                        os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, size)

    def free(self):
        (self.folder / "ballast").unlink()


class FragileDisk(Disk):
    """ext4 in an image beside `folder`."""

    def __init__(self, test, folder, megabytes):
        self.folder = folder
        image = self._image = folder.with_suffix(".image")
        try:
            _run("mkfs.ext4", "-q", image, f"{megabytes}m")
            _run("xfs_io", "-V")
        except OSError:
            test.skipTest("mkfs.ext4 or xfs_io is missing")
        self._mount(test, "-o", "loop", image)

    def cut_power(self):
        """All that has not been synced is gone, and so is every later write."""
        _run("xfs_io", "-x", "-c", "shutdown", self.folder)

    def power_on(self):
        """From a copy, since another test's mount namespace may keep the dead file system alive."""
        _run("umount", self.folder)
        _run("cp", "--sparse=always", self._image, f"{self._image}.new")
        os.replace(f"{self._image}.new", self._image)
        _run("mount", "-o", "loop", self._image, self.folder)
