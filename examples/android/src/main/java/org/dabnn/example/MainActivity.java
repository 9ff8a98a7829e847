package org.dabnn.example;

import android.app.Activity;
import android.graphics.BitmapFactory;
import android.os.Bundle;
import android.view.Gravity;
import android.widget.TextView;
import java.io.IOException;
import java.io.InputStream;
import org.dabnn.DabnnException;

public final class MainActivity extends Activity {
  @Override
  protected void onCreate(Bundle state) {
    super.onCreate(state);
    TextView view = new TextView(this);
    view.setGravity(Gravity.CENTER);
    setContentView(view);
    new Thread(() -> {
      String answer = classifySample();
      runOnUiThread(() -> view.setText(answer));
    }).start();
  }

  private String classifySample() {
    try (Classifier classifier = new Classifier(getAssets(), "fashion_mnist.dab");
        InputStream image = getAssets().open("sample.png")) {
      return classifier.classify(BitmapFactory.decodeStream(image));
    } catch (IOException | DabnnException error) {
      return error.toString();
    }
  }
}
