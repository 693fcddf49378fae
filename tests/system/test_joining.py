"""Closed by default: only a node with a valid token, and then with the pool's certificate, gets in."""

import configparser
import contextlib
import hashlib
import os
import socket
import ssl
import sys
import time
from pathlib import Path

from harness import PoolTest, wait_for


def with_field(token, index, value):
    """A well-formed token with another address (0), pool (1) or secret (2)."""
    prefix, *fields, _ = token.split(".")
    fields[index] = value
    body = ".".join(fields)
    return f"{prefix}.{body}.{hashlib.sha256(body.encode()).hexdigest()[:6]}"


class Tokens(PoolTest):
    nodes = {}

    def join(self, *options, state="newcomer"):
        return self.scratch.start("nsagent", "--state-dir", state, "--name", "newcomer", *options)

    def assert_refused(self, token, message):
        self.assertIn(message, self.join("--join", token).finish(2).err)
        self.assertEqual(self.pool.nodes(), {})

    def test_one_token_enrols_many_nodes_and_they_need_it_only_once(self):
        for name in "a", "b":
            self.pool.add_agent(name).stop()
        self.pool.agents["a"].start()
        self.pool.agents["b"].start("--join", self.pool.token())
        self.assertEqual(
            {name: node["state"] for name, node in self.pool.nodes().items()}, {"a": "up", "b": "up"}
        )

    def test_a_token_can_be_read_from_a_file_and_outlives_a_restart(self):
        self.write("token", self.pool.token() + "\r\n")
        self.pool.restart_head()
        self.join("--join-file", "token")
        wait_for("the node", lambda: "newcomer" in self.pool.nodes())

    def test_options_come_from_a_config_file_unless_the_command_line_has_them(self):
        self.write("config", f"[agent]\njoin = {self.pool.token()}\nname = overruled\ncpus = 7\n")
        self.join("--config", "config")
        wait_for("the node", lambda: self.pool.nodes().get("newcomer", {}).get("cpus") == 7)

    def test_an_agent_with_no_token_says_where_to_get_one(self):
        self.assertIn("nsctl token", self.join().finish(2).err)

    def test_a_token_that_was_cut_short_is_refused(self):
        self.assert_refused(self.pool.token()[:-10], "damaged or incomplete")

    def test_a_wrong_secret_is_refused(self):
        self.assert_refused(with_field(self.pool.token(), 2, "0" * 32), "not known")

    def test_an_expired_token_is_refused(self):
        answer = self.nsctl("token", "--json", "--valid", "1s").json
        wait_for("the token to expire", lambda: time.time() > answer["expires"] + 0.1)
        self.assert_refused(answer["token"], "expired")

    def test_an_agent_does_not_trust_the_head_of_another_pool(self):
        other = self.start_pool(name="other")
        agent = self.join("--join", with_field(self.pool.token(), 1, other.token().split(".")[2]))
        wait_for("the agent to object", lambda: "not from this pool" in agent.err)
        self.assertEqual(self.pool.nodes(), {})

    def test_an_enrolled_agent_refuses_the_token_of_another_pool(self):
        other, agent = self.start_pool(name="other"), self.pool.add_agent("a")
        agent.stop()
        self.assertIn("another pool", self.join("--join", other.token(), state=agent.state).finish(2).err)
        self.assertEqual(other.nodes(), {})

    def test_the_token_does_not_stay_on_the_command_line(self):
        pid = self.pool.add_agent("a").process.pid
        self.assertRegex(Path(f"/proc/{pid}/cmdline").read_text(), "--join\0x+\0")


class Network(PoolTest):
    def credentials(self, agent):
        identity = configparser.RawConfigParser()
        identity.read(agent.state / "identity")
        pem = identity["identity"]["key"] + identity["identity"]["certificate"]
        return self.work / self.write("node.pem", pem.replace("\\n", "\n"))

    def converse(self, credentials=None, version=ssl.TLSVersion.TLSv1_3):
        """Sends an empty frame, on which a head that has let us in hangs up. Returns the TLS version."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        context.maximum_version = version
        context.set_alpn_protocols(["ns-control"])
        if credentials:
            context.load_cert_chain(credentials)
        with socket.create_connection(self.pool.address()) as plain, context.wrap_socket(plain) as connection:
            agreed = connection.version()
            with contextlib.suppress(OSError):  # a refusal may be here already, and is read next
                connection.send(bytes(4))
            self.assertEqual(connection.recv(1), b"")
            return agreed

    def listening_hosts(self, pid):
        sockets = {os.path.realpath(path).rpartition("/")[2] for path in Path(f"/proc/{pid}/fd").iterdir()}
        rows = [
            line.split()
            for table in Path("/proc/net").glob("tcp*")
            for line in table.read_text().splitlines()
        ]
        hosts = [row[1].split(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
        return [
            socket.inet_ntoa(int(host, 16).to_bytes(4, sys.byteorder)) if len(host) == 8 else host
            for host in hosts
        ]

    def test_the_head_listens_on_loopback_only_and_an_agent_nowhere(self):
        self.assertEqual(self.listening_hosts(self.pool.head.process.pid), ["127.0.0.1"])
        self.assertEqual(self.listening_hosts(self.pool.agents["a"].process.pid), [])

    def test_a_node_is_let_in_over_tls_1_3_and_nothing_older(self):
        credentials = self.credentials(self.pool.agents["a"])
        self.assertEqual(self.converse(credentials), "TLSv1.3")
        with self.assertRaisesRegex(ssl.SSLError, "PROTOCOL_VERSION"):
            self.converse(credentials, ssl.TLSVersion.TLSv1_2)

    def test_there_is_no_entry_without_a_certificate(self):
        with self.assertRaisesRegex(ssl.SSLError, "certificate required"):
            self.converse()

    def test_there_is_no_entry_with_the_certificate_of_another_pool(self):
        stranger = self.start_pool(name="other").add_agent("a")
        with self.assertRaisesRegex(ssl.SSLError, "alert (unknown ca|decrypt error)"):
            self.converse(self.credentials(stranger))

    def test_silent_and_plain_text_callers_do_not_disturb_work(self):
        with (
            socket.create_connection(self.pool.address()),
            socket.create_connection(self.pool.address()) as plain,
        ):
            plain.sendall(b"GET / HTTP/1.0\r\n\r\n")
            self.assertEqual(self.nsctl("run", "--", "echo", "ran").out, "ran\n")

    def test_no_file_of_the_head_or_an_agent_is_open_to_others(self):
        self.nsctl("run", "--", "seq", 100000)
        files = [path for path in self.pool.head.state.parent.rglob("*") if path.is_file()]
        self.assertLessEqual({"head.db", "identity"}, {path.name for path in files})
        self.assertEqual([path for path in files if path.stat().st_mode & 0o077], [])
