"""Uses each call of dabnn.Trainer. It runs in tests/compatibility."""

import tempfile
from pathlib import Path

import numpy as np

import dabnn

trainer = dabnn.Trainer(
    "format1/classifier.dab", ["dark", "light"], from_layer="scores", threads=2, memory_bytes=100000
)
assert (trainer.layer, trainer.features, trainer.labels) == ("scores", 96, ("dark", "light"))
assert trainer.preprocessing.bgr
light = np.full(trainer.inputs[0].shape, 2)
trainer.add(np.concatenate([-light, light]), ["dark", 1])
trainer.add({"image": light}, "light", validation=True)
assert trainer.sample_count == 3
assert trainer.memory_bytes > 0


def stop_after_three(epoch):
    if epoch.number == 3:
        trainer.cancel()


*_, last = trainer.train(5, seed=7, validation_share=0.2, resume=False, on_epoch=stop_after_three)
assert isinstance(last, dabnn.Epoch)
assert (last.number, last.accuracy, last.validation_accuracy) == (3, 1, 1)
assert max(last.loss, last.validation_loss) < 0.5

trainer.clear_samples()
with tempfile.TemporaryDirectory() as folder:
    trainer.save(Path(folder, "new.dab"))
    session = dabnn.Session(Path(folder, "new.dab"))
assert session.labels[session.run(light).argmax()] == "light"
assert dabnn.Trainer(trainer.to_bytes()).features == 96
