"""Sessions in pickles, in forked children, and while Python exits."""

import copy
import pickle
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import dabnn
from models import normal, parse

pytestmark = pytest.mark.filterwarnings("ignore:the model has no binary layer")

# A daemon thread that is nearly always inside `run`.
BUSY = """
import gc, os, signal, sys, threading
import numpy as np, dabnn
session = dabnn.Session(sys.argv[1], threads=int(sys.argv[2]))
x = np.ones((16, 64, 256), np.float32)
expected = session.run(x)
started = threading.Event()
def work():
    while True:
        started.set()
        session.run(x)
threading.Thread(target=work, daemon=True).start()
started.wait()
"""


@pytest.fixture
def path(tmp_path):
    text = "(float[1, 64, 256] x) => (y) { r = Relu(x)  y = MatMul(r, w) }"
    dabnn.convert(parse(text, w=normal(256, 256)), tmp_path / "net.dab")
    return tmp_path / "net.dab"


def run_beside_a_busy_thread(path, threads, script):
    command = [sys.executable, "-c", BUSY + textwrap.dedent(script), path, str(threads)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr


def test_a_pickle_holds_the_model_and_its_options(path):
    session = dabnn.Session(path, threads=2, extra_outputs=["r"])
    path.unlink()
    given = {"x": normal(2, 64, 256)}
    for twin in pickle.loads(pickle.dumps(session)), copy.deepcopy(session):
        assert twin.outputs == session.outputs
        np.testing.assert_equal(twin.run(given), session.run(given))


@pytest.mark.parametrize("threads", [1, 2])
def test_python_exits_while_a_daemon_thread_runs(path, threads):
    # Freeing this holds up the exit, so that the thread's run ends in the middle of it.
    script = """
        import time
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        sys.slow = Slow()
    """
    run_beside_a_busy_thread(path, threads, script)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("runs", [True, False])
def test_a_forked_child_runs_and_frees_what_it_inherits(path, threads, runs):
    script = f"""
        idle = dabnn.Session(sys.argv[1], threads={threads})
        for _ in range(3):
            if (child := os.fork()) == 0:
                signal.alarm(5)
                right = not {runs} or all(np.all(s.run(x) == expected) for s in (session, idle))
                del session, idle
                gc.collect()
                os._exit(0 if right else 1)
            assert os.waitpid(child, 0)[1] == 0
        assert np.all(session.run(x) == expected)
    """
    run_beside_a_busy_thread(path, threads, script)
