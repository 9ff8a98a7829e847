import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.dabnn.DabnnException;
import org.dabnn.Model;
import org.dabnn.Session;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.function.Executable;

/** The files in tests/compatibility, where these tests run. */
final class Kept {
  static final String CLASSIFIER = "format1/classifier.dab";
  static final float[] IMAGE = floats("format1/classifier.input0.npy", 288);
  static final float[] SCORES = floats("format1/classifier.output0.npy", 4);

  static byte[] bytes(String path) {
    try {
      return Files.readAllBytes(Paths.get(path));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** An .npy file ends with its values. */
  static float[] floats(String path, int count) {
    byte[] file = bytes(path);
    float[] values = new float[count];
    ByteBuffer end = ByteBuffer.wrap(file, file.length - 4 * count, 4 * count);
    end.order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(values);
    return values;
  }

  static void assertClassifies(Model loaded) {
    try (Model model = loaded; Session session = new Session(model)) {
      Assertions.assertArrayEquals(SCORES, session.run(IMAGE), 1e-4f);
    }
  }

  static void assertFails(DabnnException.Code code, String words, Executable call) {
    DabnnException error = assertThrows(DabnnException.class, call);
    assertEquals(code, error.getCode());
    assertTrue(error.getMessage().contains(words), error.getMessage());
  }
}
