package org.dabnn;

import java.nio.charset.StandardCharsets;

/** Facts about the library and the device. */
public final class Dabnn {
  static {
    System.loadLibrary("dabnn-jni");
  }

  private Dabnn() {}

  /** Such as "1.2.3". */
  public static String getVersion() {
    return decode(version());
  }

  /** Takes each step of reaching the DSP, up to the first that fails, and gives a line for each. */
  public static String checkDsp(String skelFolder) {
    return decode(dspSteps(encode(skelFolder)));
  }

  /** Calling any method of this class loads the native library. */
  static void load() {}

  static byte[] encode(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  static String decode(byte[] text) {
    return new String(text, StandardCharsets.UTF_8);
  }

  private static native byte[] version();

  private static native byte[] dspSteps(byte[] skelFolder);
}
