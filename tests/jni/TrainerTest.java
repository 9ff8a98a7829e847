import static org.dabnn.DabnnException.Code.INVALID_ARGUMENT;
import static org.dabnn.DabnnException.Code.INVALID_MODEL;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import org.dabnn.train.Trainer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class TrainerTest {
  private static Trainer withTwoSamples() {
    Trainer trainer = Trainer.fromFile(Kept.CLASSIFIER, new Trainer.Options());
    trainer.add(Kept.IMAGE, 0);
    trainer.add(new float[Kept.IMAGE.length], 1);
    return trainer;
  }

  private static Trainer.TrainingOptions telling(Trainer.Listener listener) {
    return new Trainer.TrainingOptions().setListener(listener);
  }

  @Test
  void releasedProgramsStillWork(@TempDir Path folder) {
    Path file = folder.resolve("new.dab");
    EveryTrainerCall.main(new String[] {file.toString()});
    assertTrue(file.toFile().isFile());
  }

  @Test
  void wrongArgumentsAreNamed() {
    Kept.assertFails(
        INVALID_MODEL, "", () -> Trainer.fromBytes(new byte[0], new Trainer.Options()));
    try (Trainer trainer = withTwoSamples()) {
      Kept.assertFails(INVALID_ARGUMENT, "288", () -> trainer.add(new float[0], 0));
      Kept.assertFails(INVALID_ARGUMENT, "null", () -> trainer.add(null, 0));
      Kept.assertFails(INVALID_ARGUMENT, "no class -1", () -> trainer.add(Kept.IMAGE, -1));
      Kept.assertFails(INVALID_ARGUMENT, "until an epoch", trainer::toBytes);
      assertEquals(2, trainer.getSampleCount());
    }
  }

  @Test
  void anInterruptCancels() {
    try (Trainer trainer = withTwoSamples()) {
      int epochs =
          trainer.train(telling(epoch -> Thread.currentThread().interrupt())).getEpochs().size();
      assertTrue(Thread.interrupted());
      assertEquals(1, epochs);
    }
  }

  @Test
  void aListenersExceptionLeavesItUsable() {
    Trainer trainer = withTwoSamples();
    assertThrows(
        IllegalStateException.class, () -> trainer.train(telling(epoch -> trainer.close())));
    assertEquals(10, trainer.train().getEpochs().size());
    trainer.close();
    trainer.close();
    assertThrows(IllegalStateException.class, trainer::train);
  }
}
