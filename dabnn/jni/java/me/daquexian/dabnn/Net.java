package me.daquexian.dabnn;

import android.content.res.AssetManager;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Objects;

/**
 * JDAI-CV/dabnn's class, as a thin layer, so that its apps work after recompiling. New apps do
 * better with {@link org.dabnn.Model}. Failures are unchecked exceptions.
 */
public class Net {
  static {
    System.loadLibrary("dabnn-jni");
  }

  private long handle = create();

  public synchronized Net readFile(String path) {
    read(handle(), path.getBytes(StandardCharsets.UTF_8));
    return this;
  }

  public synchronized Net readAsset(AssetManager assets, String name) {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (InputStream in = assets.open(name)) {
      byte[] chunk = new byte[1 << 16];
      for (int count; (count = in.read(chunk)) >= 0;) file.write(chunk, 0, count);
    } catch (IOException error) {
      throw new IllegalArgumentException("cannot read the asset " + name, error);
    }
    readBytes(handle(), file.toByteArray());
    return this;
  }

  /** Takes an image in NHWC order, whatever the ONNX model's layout. */
  public synchronized void predict(float[] input) {
    run(handle(), Objects.requireNonNull(input));
  }

  /** Returns a copy of that layer's own value from the last run. */
  public synchronized float[] getBlob(String name) {
    return blob(handle(), name.getBytes(StandardCharsets.UTF_8));
  }

  public synchronized void dispose() {
    if (handle != 0)
      free(handle);
    handle = 0;
  }

  @Override
  public void finalize() {
    dispose();
  }

  private long handle() {
    if (handle == 0)
      throw new IllegalStateException("the net is disposed");
    return handle;
  }

  private static native long create();

  private static native void free(long net);

  private static native void read(long net, byte[] path);

  private static native void readBytes(long net, byte[] file);

  private static native void run(long net, float[] input);

  private static native float[] blob(long net, byte[] name);
}
