"""One large file, from the submit folder to a task. It does not compress, and is new in each round."""

import json
import os
import re
import socket
import subprocess
from pathlib import Path

MEGABYTES = 2000

TITLE = f"a {MEGABYTES // 1000} GB input"
AMOUNT = (MEGABYTES, "MB")
ROUNDS = 5
POOL = ["--nodes", "1", "--cpus", "1"]


def renew():
    """Also lets the disk catch up, so that no round pays for the one before."""
    with open("input", "r+b") as file:
        file.write(os.urandom(16))
    Path("copy").unlink(missing_ok=True)
    os.sync()


def tls_copy(run, then=None):
    renew()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    socat = ["socat", "-u", "-b", "262144"]
    listen = f"OPENSSL-LISTEN:{port},bind=127.0.0.1,reuseaddr,cert=tls.pem,key=tls.pem,verify=0"
    with subprocess.Popen([*socat, "-d", "-d", listen, "CREATE:copy"], stderr=subprocess.PIPE, text=True) as receiver:
        next(line for line in receiver.stderr if "listening" in line)
        seconds = run([*socat, "OPEN:input", f"OPENSSL:127.0.0.1:{port},verify=0"])
        receiver.communicate()
    if os.path.getsize("copy") != os.path.getsize("input"):
        raise SystemExit("the TLS copy is incomplete")
    return seconds + (run(then) if then else 0)


def largest_process():
    """The highest peak memory among the pool's processes, in MB."""
    folder = os.environ["NS_STATE_DIR"].encode()
    pids = [path.parent.name for path in Path("/proc").glob("[0-9]*/cmdline") if folder in path.read_bytes()]
    for pid in pids:
        pids += subprocess.run(["pgrep", "-P", pid], capture_output=True, text=True).stdout.split()
    peaks = [re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()) for pid in pids]
    return max(int(peak[1]) for peak in peaks if peak) / 1000


def contenders(build):
    nsctl = build / "bin/nsctl"
    job = ["--in", "input", "--", "true"]
    with open("input", "wb") as file:
        for _ in range(MEGABYTES):
            file.write(os.urandom(1_000_000))
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "tls.pem"]
    subprocess.run(["openssl", "req", "-x509", *key, "-subj", "/CN=bench", "-out", "tls.pem"], check=True, capture_output=True)

    def sent():
        return f"sent {json.loads(subprocess.check_output([nsctl, 'status', '--json']))['sent']:,} bytes"

    def to_node(run):
        renew()
        run([nsctl, "submit", *job])
        return run([nsctl, "wait"]), f"largest daemon {largest_process():.0f} MB"

    def whole(run):
        renew()
        seconds = run(["/usr/bin/time", "-o", "peak", "-f", "%M", nsctl, "run", *job])
        return seconds, f"nsctl {int(Path('peak').read_text()) / 1000:.0f} MB"

    def again(run):
        run([nsctl, "run", *job])
        return run([nsctl, "run", *job]), sent()

    return {
        "TLS copy (socat)": tls_copy,
        "head to node, and the task": to_node,
        "TLS copy, then sync": lambda run: tls_copy(run, ["sync", "copy"]),
        "nsctl run": whole,
        "nsctl run again": again,
    }
