import subprocess
import sys

HUNG = """
import asyncio, os, signal, threading
from hami.agent import __main__ as agent

def call_a_hung_driver():
    os.kill(os.getpid(), signal.SIGTERM)
    threading.Event().wait()

agent.serve = lambda options: asyncio.to_thread(call_a_hung_driver)
agent.run_until_terminated(agent.serve_until_stopped(None))
"""


def test_a_hung_driver_does_not_keep_the_agent_from_stopping(pytestconfig):
    subprocess.run([sys.executable, "-c", HUNG], cwd=pytestconfig.rootpath / "runtime", timeout=60, check=True)
