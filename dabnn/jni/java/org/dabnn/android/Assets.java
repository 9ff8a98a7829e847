package org.dabnn.android;

import android.content.res.AssetManager;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.dabnn.Model;

/** Reads from an app's assets. */
public final class Assets {
  static {
    System.loadLibrary("dabnn-jni");
  }

  private Assets() {}

  /** The asset may be compressed, though it then takes longer, and more memory, to load. */
  public static Model loadModel(AssetManager assets, String name) {
    return loadModel(assets, name, new Model.Options());
  }

  public static Model loadModel(AssetManager assets, String name, Model.Options options) {
    long[] range = new long[2];
    int descriptor = openRange(Objects.requireNonNull(assets), encode(name), range);
    if (descriptor < 0)
      return Model.fromBuffer(ByteBuffer.wrap(read(assets, encode(name))), options);
    try {
      return Model.fromDescriptor(descriptor, range[0], range[1], options);
    } finally {
      close(descriptor);
    }
  }

  /**
   * Copies the DSP's libraries into a folder of the app's, since the DSP loads only real files.
   * Returns its path, for Session.Options.setSkelFolder.
   */
  public static String extractSkels(AssetManager assets, File folder) throws IOException {
    Objects.requireNonNull(assets);
    if (!folder.mkdirs() && !folder.isDirectory())
      throw new IOException("cannot make " + folder);
    for (String version : new String[] {"v66", "v68"}) {
      String name = "libdabnn_" + version + "_skel.so";
      // Another process of the app may be reading the file, so it is replaced whole.
      File partial = File.createTempFile(name, null, folder);
      try {
        try (OutputStream out = new FileOutputStream(partial)) {
          out.write(read(assets, encode("dabnn/" + name)));
        }
        File target = new File(folder, name);
        if (!partial.renameTo(target))
          throw new IOException("cannot write " + target);
      } finally {
        partial.delete();
      }
    }
    return folder.getAbsolutePath();
  }

  private static byte[] encode(String name) {
    return name.getBytes(StandardCharsets.UTF_8);
  }

  /**
   * Gives a descriptor of the APK, and the asset's offset and length; or -1 if it is compressed.
   */
  private static native int openRange(AssetManager assets, byte[] name, long[] range);

  private static native void close(int descriptor);

  private static native byte[] read(AssetManager assets, byte[] name);
}
