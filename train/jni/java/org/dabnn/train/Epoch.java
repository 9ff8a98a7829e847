package org.dabnn.train;

/**
 * How the head does once an epoch is over. Losses are mean cross-entropies, and accuracies are from
 * 0 to 1. The validation figures are NaN if no sample is held out.
 */
public final class Epoch {
  private final int number;
  private final double loss;
  private final double accuracy;
  private final double validationLoss;
  private final double validationAccuracy;

  Epoch(
      int number, double loss, double accuracy, double validationLoss, double validationAccuracy) {
    this.number = number;
    this.loss = loss;
    this.accuracy = accuracy;
    this.validationLoss = validationLoss;
    this.validationAccuracy = validationAccuracy;
  }

  /** From 1. */
  public int getNumber() {
    return number;
  }

  public double getLoss() {
    return loss;
  }

  public double getAccuracy() {
    return accuracy;
  }

  public double getValidationLoss() {
    return validationLoss;
  }

  public double getValidationAccuracy() {
    return validationAccuracy;
  }
}
