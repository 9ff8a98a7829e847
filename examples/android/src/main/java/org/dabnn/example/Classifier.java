package org.dabnn.example;

import android.content.res.AssetManager;
import android.graphics.Bitmap;
import org.dabnn.Model;
import org.dabnn.Session;
import org.dabnn.android.Assets;
import org.dabnn.android.Bitmaps;

/** Names what a bitmap shows, with the preprocessing and labels that onnx2bnn stored. */
public final class Classifier implements AutoCloseable {
  private final Model model;
  private final Session session;

  public Classifier(AssetManager assets, String name) {
    model = Assets.loadModel(assets, name);
    session = new Session(model, new Session.Options().setThreads(2));
  }

  public String classify(Bitmap bitmap) {
    float[] scores = session.run(Bitmaps.prepareInput(model, bitmap));
    int best = 0;
    for (int i = 1; i < scores.length; ++i) {
      if (scores[i] > scores[best])
        best = i;
    }
    return model.getLabels().get(best);
  }

  @Override
  public void close() {
    session.close();
    model.close();
  }
}
