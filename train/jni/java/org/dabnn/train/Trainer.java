package org.dabnn.train;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * Teaches a model new classes. The layers before a cut stay frozen, and turn each sample into
 * features, once. One new dense layer learns from those. Failures are {@link
 * org.dabnn.DabnnException}s, and leave the trainer as it was. Calls from several threads take
 * turns.
 */
public final class Trainer implements AutoCloseable {
  static {
    System.loadLibrary("dabnn-train-jni");
  }

  public enum Use { TRAINING, VALIDATION }

  /** It is called on the thread that trains. It may save the model, but not change the trainer. */
  public interface Listener {
    void onEpoch(Epoch epoch);

    /** Asked before each epoch, and often during it. Interrupting the thread cancels too. */
    default boolean isCancelled() {
      return false;
    }
  }

  public static final class Options {
    private byte[][] labels = {};
    private String fromLayer = "";
    private long memoryBytes = -1;
    private int threads = 1;

    /** The new classes. With none, they are "0", "1" and so on, up to the highest added. */
    public Options setLabels(List<String> names) {
      byte[][] encoded = new byte[names.size()][];
      for (int i = 0; i < encoded.length; ++i) encoded[i] = names.get(i).getBytes(UTF_8);
      labels = encoded;
      return this;
    }

    public Options setLabels(String... names) {
      return setLabels(Arrays.asList(names));
    }

    /** The first layer to replace, as Model.getLayers names it. By default, the last dense one. */
    public Options setFromLayer(String name) {
      fromLayer = Objects.requireNonNull(name);
      return this;
    }

    /** The most that the features and the new weights may take. By default, 256 MiB. */
    public Options setMemoryBytes(long bytes) {
      if (bytes < 0)
        throw new IllegalArgumentException("a limit cannot be " + bytes);
      memoryBytes = bytes;
      return this;
    }

    /** For the frozen layers. */
    public Options setThreads(int count) {
      threads = count;
      return this;
    }
  }

  public static final class TrainingOptions {
    private int epochs = 10;
    private long seed;
    private double validationShare = 0.1;
    private boolean resume;
    private Listener listener = epoch -> {};

    public TrainingOptions setEpochs(int count) {
      epochs = count;
      return this;
    }

    /** The same seed gives the same model. */
    public TrainingOptions setSeed(long seed) {
      this.seed = seed;
      return this;
    }

    /** The share of each class to hold out, unless samples were added for validation. */
    public TrainingOptions setValidationShare(double share) {
      validationShare = share;
      return this;
    }

    /** Goes on from the last epoch that finished, rather than starting afresh. */
    public TrainingOptions setResume(boolean resume) {
      this.resume = resume;
      return this;
    }

    public TrainingOptions setListener(Listener listener) {
      this.listener = Objects.requireNonNull(listener);
      return this;
    }
  }

  private long handle;
  private int trainingCalls; // a listener can make a second, which fails

  private Trainer(byte[] path, byte[] model, Options options) {
    handle = create(path, model, options.labels, options.fromLayer.getBytes(UTF_8),
        options.memoryBytes, options.threads);
  }

  public static Trainer fromFile(File file, Options options) {
    return fromFile(file.getPath(), options);
  }

  public static Trainer fromFile(String path, Options options) {
    return new Trainer(path.getBytes(UTF_8), null, options);
  }

  public static Trainer fromBytes(byte[] model, Options options) {
    return new Trainer(null, Objects.requireNonNull(model), options);
  }

  /** The first layer that is replaced. */
  public synchronized String getLayer() {
    return new String(layer(open()), UTF_8);
  }

  public synchronized int getFeatureCount() {
    return featureCount(open());
  }

  public synchronized int getSampleCount() {
    return sampleCount(open());
  }

  /** What counts against {@link Options#setMemoryBytes} so far. */
  public synchronized long getMemoryBytes() {
    return memoryBytes(open());
  }

  /** Takes the one input, such as Model.prepareInput makes of a frame. Labels count from 0. */
  public void add(float[] input, int label) {
    add(new float[][] {input}, label, Use.TRAINING);
  }

  /** The arrays follow the model's inputs, with exactly their sizes. */
  public synchronized void add(float[][] inputs, int label, Use use) {
    addSample(open(), Objects.requireNonNull(inputs), label, use.ordinal());
  }

  /** Forgets the samples, and keeps the head. */
  public synchronized void clearSamples() {
    clear(open());
  }

  public Report train() {
    return train(new TrainingOptions());
  }

  public synchronized Report train(TrainingOptions options) {
    Report report = new Report(options.listener);
    ++trainingCalls;
    try {
      run(open(), options.epochs, options.seed, options.validationShare, options.resume, report);
    } finally {
      --trainingCalls;
    }
    return report;
  }

  /** The new model, for Model.fromBytes. */
  public synchronized byte[] toBytes() {
    return bytes(open());
  }

  /** Writes the new model whole or not at all. The original's file is refused. */
  public synchronized void save(File file) {
    write(open(), file.getPath().getBytes(UTF_8));
  }

  /** Closing twice is fine. */
  @Override
  public synchronized void close() {
    if (trainingCalls > 0)
      throw new IllegalStateException("a listener cannot close the trainer");
    long closing = handle;
    handle = 0;
    if (closing != 0)
      free(closing);
  }

  // Cleaner needs API 33.
  @Override
  protected void finalize() {
    close();
  }

  private long open() {
    if (handle != 0)
      return handle;
    throw new IllegalStateException("the trainer is closed");
  }

  private static native long create(
      byte[] path, byte[] model, byte[][] labels, byte[] fromLayer, long memoryBytes, int threads);

  private static native void free(long trainer);

  private static native byte[] layer(long trainer);

  private static native int featureCount(long trainer);

  private static native int sampleCount(long trainer);

  private static native long memoryBytes(long trainer);

  private static native void addSample(long trainer, float[][] inputs, int label, int use);

  private static native void clear(long trainer);

  private static native void run(
      long trainer, int epochs, long seed, double share, boolean resume, Report report);

  private static native byte[] bytes(long trainer);

  private static native void write(long trainer, byte[] path);
}
