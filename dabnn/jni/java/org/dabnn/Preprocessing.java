package org.dabnn;

/** What training did to its images. It never changes: each "with" method gives a new one. */
public final class Preprocessing {
  private final float[] mean;
  private final float[] deviation;
  private final float crop;
  private final boolean stretch;
  private final boolean bgr;

  /**
   * Channel c of the input is (pixel - mean[c]) / deviation[c], for pixels from 0 to 255. Each
   * array has three values, or one for all channels.
   */
  public Preprocessing(float[] mean, float[] deviation) {
    this(spread(mean), spread(deviation), 1, false, false);
  }

  Preprocessing(float[] mean, float[] deviation, float crop, boolean stretch, boolean bgr) {
    this.mean = mean;
    this.deviation = deviation;
    this.crop = crop;
    this.stretch = stretch;
    this.bgr = bgr;
  }

  /** Keeps this much of the middle: 0.875 for resizing to 256 and cropping to 224. */
  public Preprocessing withCrop(float crop) {
    return new Preprocessing(mean, deviation, crop, stretch, bgr);
  }

  /** Distorts a frame to the input's proportions, rather than crop it to them. */
  public Preprocessing withStretch(boolean stretch) {
    return new Preprocessing(mean, deviation, crop, stretch, bgr);
  }

  /** Says that the model's first channel is blue. */
  public Preprocessing withBgr(boolean bgr) {
    return new Preprocessing(mean, deviation, crop, stretch, bgr);
  }

  public float[] getMean() {
    return mean.clone();
  }

  public float[] getDeviation() {
    return deviation.clone();
  }

  public float getCrop() {
    return crop;
  }

  public boolean isStretch() {
    return stretch;
  }

  public boolean isBgr() {
    return bgr;
  }

  float[] pack() {
    return new float[] {mean[0], mean[1], mean[2], deviation[0], deviation[1], deviation[2], crop,
        stretch ? 1 : 0, bgr ? 1 : 0};
  }

  private static float[] spread(float[] values) {
    if (values.length == 1)
      return new float[] {values[0], values[0], values[0]};
    if (values.length == 3)
      return values.clone();
    throw new DabnnException("a mean or deviation has one value or three, not " + values.length);
  }
}
