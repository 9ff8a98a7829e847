"""dabnn.Trainer, in the installed package."""

import runpy
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import dabnn
from models import normal

KEPT = Path(__file__).parents[2] / "compatibility"
CLASSES = np.arange(30) % 2
X = normal(30, 3, 8, 12) + 4 * CLASSES[:, None, None, None] - 2


@pytest.fixture
def trainer():
    made = dabnn.Trainer(KEPT / "format1/classifier.dab", ["dark", "light"])
    made.add(X, CLASSES)
    return made


def test_released_programs_still_work(monkeypatch):
    monkeypatch.chdir(KEPT)
    assert runpy.run_path("programs/every_trainer_call.py")["session"].labels == ("dark", "light")


def test_training_starts_afresh_unless_it_resumes(trainer):
    whole = trainer.train(3, seed=-1), trainer.to_bytes()
    parts = trainer.train(1, seed=-1) + trainer.train(2, seed=-1, resume=True)
    assert (parts, trainer.to_bytes()) == whole
    assert list(dabnn.Session(trainer.to_bytes()).run(X).argmax(axis=1)) == list(CLASSES)


def test_another_thread_can_cancel(trainer):
    started = threading.Event()
    with ThreadPoolExecutor() as pool:
        training = pool.submit(trainer.train, 10**9, on_epoch=lambda _: started.set())
        assert started.wait(60)
        trainer.cancel()
        assert training.result(60)
    assert len(trainer.train(2)) == 2


def test_ctrl_c_keeps_the_last_epoch(trainer, request):
    # A job in the background starts with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    with pytest.raises(KeyboardInterrupt):
        trainer.train(on_epoch=lambda _: signal.raise_signal(signal.SIGINT))
    assert trainer.train(1, resume=True)[0].number == 2


def test_faults_are_named(trainer, tmp_path):
    for inputs, labels, words in [
        (X[0], "dim", "not one of the labels"),
        (X[0], -1, "no class -1"),
        (X[0], 2, "no class 2"),
        (X, [0, 1], "2 labels for 30 samples"),
        (X[0] * np.nan, 0, "sample 0.*NaN"),
    ]:
        with pytest.raises(ValueError, match=words):
            trainer.add(inputs, labels)
    assert trainer.sample_count == len(X)
    with pytest.raises(ValueError, match="until an epoch"):
        trainer.save(tmp_path / "new.dab")
    with pytest.raises(FileNotFoundError):
        dabnn.Trainer(tmp_path / "new.dab")
    with pytest.raises(dabnn.ModelError):
        dabnn.Trainer(b"not a model")
