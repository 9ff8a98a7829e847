package org.dabnn.train;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** What one call of {@link Trainer#train} did. */
public final class Report {
  private final List<Epoch> epochs = new ArrayList<>();
  private final Trainer.Listener listener;
  private int trainingSamples;
  private int validationSamples;
  private boolean cancelled;

  Report(Trainer.Listener listener) {
    this.listener = listener;
  }

  public List<Epoch> getEpochs() {
    return Collections.unmodifiableList(epochs);
  }

  public int getTrainingSamples() {
    return trainingSamples;
  }

  public int getValidationSamples() {
    return validationSamples;
  }

  /** If so, the head is as the last epoch that finished left it. */
  public boolean isCancelled() {
    return cancelled;
  }

  // Native code calls the rest.

  private boolean shouldStop() {
    return Thread.currentThread().isInterrupted() || listener.isCancelled();
  }

  private void addEpoch(int number, double loss, double accuracy, double heldLoss, double held) {
    Epoch epoch = new Epoch(number, loss, accuracy, heldLoss, held);
    epochs.add(epoch);
    listener.onEpoch(epoch);
  }

  private void finish(int training, int validation, boolean wasCancelled) {
    trainingSamples = training;
    validationSamples = validation;
    cancelled = wasCancelled;
  }
}
