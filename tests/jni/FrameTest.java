import static org.dabnn.DabnnException.Code.*;
import static org.junit.jupiter.api.Assertions.*;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.dabnn.Frame;
import org.dabnn.Model;
import org.dabnn.Preprocessing;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class FrameTest {
  final Model model = Model.fromFile(Kept.CLASSIFIER);

  @AfterEach
  void close() {
    model.close();
  }

  @Test
  void nv21TakesTheStoredPreprocessing() {
    byte[] grey = new byte[24 * 16 * 3 / 2];
    Arrays.fill(grey, (byte) 128);
    float[] input = model.prepareInput(new Frame(grey, 24, 16, Frame.Format.NV21));
    float[] planes = {input[0], input[96], input[287]};
    assertArrayEquals(new float[] {8 / 60f, 18 / 50f, 28 / 40f}, planes, 1e-4f);
  }

  @Test
  void rgbaIsTurnedIntoADirectBuffer() {
    ByteBuffer pixels = ByteBuffer.allocateDirect(8 * 12 * 4).put(0, (byte) 200);
    ByteBuffer input = model.getInputs().get(0).allocateBuffer();
    Frame frame = new Frame(pixels, 8, 12, Frame.Format.RGBA).setRotation(90);
    model.prepareInput(frame, new Preprocessing(new float[] {0}, new float[] {2}), input);
    assertEquals(100, input.asFloatBuffer().get(11));
    assertEquals(0, input.asFloatBuffer().get(0));
  }

  @Test
  void wrongSizesAreRefused() {
    Frame cut = new Frame(new byte[15], 2, 2, Frame.Format.RGBA);
    Kept.assertFails(INVALID_ARGUMENT, "needs 16 bytes", () -> model.prepareInput(cut));
    Frame empty = new Frame(new byte[0], -1, 2, Frame.Format.GRAY);
    Kept.assertFails(INVALID_ARGUMENT, "size -1x2", () -> model.prepareInput(empty));
    Frame sound = new Frame(new byte[4], 2, 2, Frame.Format.GRAY);
    Kept.assertFails(
        INVALID_ARGUMENT, "has 5", () -> model.prepareInput(sound, null, new float[5]));
  }
}
