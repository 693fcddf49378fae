"""A head and its agents, as real processes on loopback."""

import os
import signal

from .processes import wait_for


class Daemon:
    """Can be started again after it has ended, on the same state folder."""

    def __init__(self, scratch, program, state, options, launch):
        self.state = state
        self.process = None
        self._start = lambda *more: scratch.start(
            program, "--state-dir", state, *options, *more, label=state.name, cwd="/", **launch
        )

    def launch(self, *options):
        """Starts it without waiting for it, and returns its process."""
        self.process = self._start(*options)
        return self.process

    def kill(self):
        self.process.kill()
        self.process.finish(-signal.SIGKILL)
        self.process = None

    def stop(self):
        """Fails if it had crashed, or does not end cleanly."""
        process, self.process = self.process, None
        if process:
            process.send_signal(signal.SIGCONT)
            process.terminate()
            process.finish()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def _await_log(self, words):
        wait_for(f"'{words}'", lambda: words in self.process.err or self.process.poll() is not None)
        if self.process.poll() is not None:
            raise AssertionError(f"{self.state.name} did not start:\n{self.process.err}")


class Head(Daemon):
    def start(self, *options):
        self.launch(*options)
        self._await_log("listening for agents")


class Agent(Daemon):
    def start(self, *options):
        self.launch(*options)
        self._await_log("serving the pool")


class Pool:
    def __init__(self, scratch, name, head_options, **launch):
        self._scratch = scratch
        self._folder = scratch.folder(name)
        self._token = None
        self.head = Head(scratch, "nsplannerd", self._folder / "head", head_options, launch)
        self.agents = {}

    def start_nsctl(self, *arguments, **launch):
        return self._scratch.start("nsctl", "--state-dir", self.head.state, *arguments, **launch)

    def nsctl(self, *arguments, status=0, **launch):
        return self.start_nsctl(*arguments, **launch).finish(status)

    def token(self, *options):
        return self.nsctl("token", *options).out.strip()

    def address(self):
        """Where agents find the head, as (host, port)."""
        host, _, port = self.nsctl("token", "--json").json["addresses"][0].rpartition(":")
        return host, int(port)

    def add_agent(self, name, *options, cpus=1, **launch):
        """Returns once the node is up. `launch` is as for Scratch.start: wrapper, user, env."""
        self._token = self._token or self.token()
        state = self._scratch.folder(self._folder / "nodes" / name, launch.get("user"))
        state.chmod(0o700)
        options = ("--name", name, "--cpus", cpus, *options)
        agent = self.agents[name] = Agent(self._scratch, "nsagent", state, options, launch)
        agent.start("--join", self._token)
        return agent

    def nodes(self):
        return {node["name"]: node for node in self.nsctl("nodes", "--json").json}

    def await_node(self, name, state):
        wait_for(f"{name} to be {state}", lambda: self.nodes()[name]["state"] == state)

    def restart_head(self):
        self.head.kill()
        self.head.start()

    def stop(self):
        for daemon in *self.agents.values(), self.head:
            daemon.stop()
