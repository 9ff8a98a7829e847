import android.content.res.AssetManager;
import java.io.ByteArrayInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** The assets of a real APK. tests/android/platform.cc calls `find`, and reads the fields. */
final class ApkAssets extends AssetManager {
  private final String apk = System.getProperty("apk");
  final byte[] path = apk.getBytes(StandardCharsets.UTF_8);
  byte[] contents;
  int offset;

  void find(byte[] name) throws IOException {
    try (ZipFile zip = new ZipFile(apk)) {
      ZipEntry entry = zip.getEntry("assets/" + new String(name, StandardCharsets.UTF_8));
      contents = entry == null ? null : zip.getInputStream(entry).readAllBytes();
      boolean stored = entry != null && entry.getMethod() == ZipEntry.STORED;
      offset = stored ? asText(Kept.bytes(apk)).indexOf(asText(contents)) : -1;
    }
  }

  @Override
  public InputStream open(String name) throws IOException {
    find(name.getBytes(StandardCharsets.UTF_8));
    if (contents == null)
      throw new FileNotFoundException(name);
    return new ByteArrayInputStream(contents);
  }

  private static String asText(byte[] bytes) {
    return new String(bytes, StandardCharsets.ISO_8859_1);
  }
}
