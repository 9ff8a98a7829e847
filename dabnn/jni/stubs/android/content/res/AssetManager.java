package android.content.res;

import java.io.IOException;
import java.io.InputStream;

/** Stands for Android's class, so that ours compile without the SDK. */
public abstract class AssetManager {
  public abstract InputStream open(String fileName) throws IOException;
}
