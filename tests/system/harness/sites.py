"""Sites behind slow links, in network namespaces that vanish with the processes that hold them.

    head (10.0.0.1, a router) --- tbf --- site 1: a bridge, and a namespace for each node (10.1.0.2, ...)
                              --- tbf --- site 2 ...

No namespace has a way to any other network."""

import ctypes
import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

HEAD = "10.0.0.1"
CLONE_NEWNET = 0x40000000


def can_make_namespaces():
    script = "ip link add v0 type veth peer v1 && ip link add b0 type bridge"
    script += " && tc qdisc add dev v0 root tbf rate 1mbit burst 8k limit 8k"
    try:
        return subprocess.run(["unshare", "--net", "sh", "-c", script], capture_output=True).returncode == 0
    except OSError:
        return False


class Namespace:
    def __init__(self):
        self._holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        if not self._holder.stdout.readline():
            raise OSError("no network namespace can be made")
        self.pid = self._holder.pid
        self.wrapper = ["nsenter", f"--net=/proc/{self.pid}/ns/net"]

    def run(self, *argv, script=None):
        return subprocess.check_output([*self.wrapper, *argv], input=script, text=True)

    def ip(self, *commands):
        self.run("ip", "-batch", "-", script="\n".join(commands))

    def limit(self, device, rate):
        """`rate` is in bytes a second."""
        self.run(*f"tc qdisc add dev {device} root tbf rate {rate}bps burst 64k latency 50ms".split())

    def counters(self, device):
        """Bytes sent and received."""
        [link] = json.loads(self.run("ip", "-json", "-statistics", "link", "show", device))
        return link["stats64"]["tx"]["bytes"], link["stats64"]["rx"]["bytes"]

    def listening(self):
        """HOST:PORT of each TCP socket that listens."""
        return [line.split()[3] for line in self.run("ss", "-Hltn").splitlines()]

    def connect(self, host, port):
        def from_inside():
            with open(f"/proc/{self.pid}/ns/net") as namespace:
                if ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET):
                    raise OSError("the namespace cannot be entered")
            return socket.create_connection((host, port), timeout=10)

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(from_inside).result()

    def remove(self):
        self._holder.communicate()


class Sites:
    """Site s, from 1, is behind a link of rates[s - 1] bytes a second each way, or of no limit for None."""

    def __init__(self, rates):
        self.head = Namespace()
        self.switches = []
        self.nodes = {}
        self.head.ip("link set lo up", f"address add {HEAD}/32 dev lo")
        self.head.run("sh", "-c", "echo 1 > /proc/sys/net/ipv4/ip_forward")
        for site, rate in enumerate(rates, 1):
            switch = Namespace()
            self.switches.append(switch)
            self.head.ip(
                f"link add site{site} type veth peer uplink netns {switch.pid}",
                f"address add 10.{site}.0.1/24 dev site{site}",
                f"link set site{site} up",
            )
            switch.ip("link add lan type bridge", "link set lan up", "link set uplink master lan up")
            if rate:
                self.head.limit(f"site{site}", rate)
                switch.limit("uplink", rate)

    def add_node(self, name, site):
        node = self.nodes[name] = Namespace()
        node.site, node.address = site, f"10.{site}.0.{len(self.nodes) + 1}"
        port = f"port{len(self.nodes)}"
        switch = self.switches[site - 1]
        switch.ip(f"link add {port} type veth peer eth netns {node.pid}", f"link set {port} master lan up")
        node.ip(f"address add {node.address}/24 dev eth", "link set eth up", f"route add default via 10.{site}.0.1")
        return node

    def carried(self):
        """For each site, the bytes that its link has carried to it."""
        return [self.head.counters(f"site{site}")[0] for site in range(1, len(self.switches) + 1)]

    def remove(self):
        for namespace in *self.nodes.values(), *self.switches, self.head:
            namespace.remove()
