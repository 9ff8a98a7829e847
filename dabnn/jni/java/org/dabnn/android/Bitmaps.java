package org.dabnn.android;

import android.graphics.Bitmap;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.dabnn.Frame;
import org.dabnn.Model;
import org.dabnn.Preprocessing;

/** Makes a model's input of an ARGB_8888 bitmap, without copying its pixels. */
public final class Bitmaps {
  static {
    System.loadLibrary("dabnn-jni");
  }

  private Bitmaps() {}

  /** Uses the preprocessing that the model stores. */
  public static float[] prepareInput(Model model, Bitmap bitmap) {
    float[] input = new float[model.getInputs().get(0).getElements()];
    prepareInput(model, bitmap, 0, null, input);
    return input;
  }

  /** Turns it clockwise by {@code degrees}. A null {@code preprocessing} is the model's own. */
  public static void prepareInput(
      Model model, Bitmap bitmap, int degrees, Preprocessing preprocessing, float[] target) {
    int[] sizes = new int[3];
    ByteBuffer pixels = lock(Objects.requireNonNull(bitmap), sizes);
    try {
      Frame frame = new Frame(pixels, sizes[0], sizes[1], Frame.Format.RGBA);
      model.prepareInput(frame.setRowBytes(sizes[2]).setRotation(degrees), preprocessing, target);
    } finally {
      unlock(bitmap);
    }
  }

  /** Gives the width, the height and the bytes in a row too. */
  private static native ByteBuffer lock(Bitmap bitmap, int[] sizes);

  private static native void unlock(Bitmap bitmap);
}
