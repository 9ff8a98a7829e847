package org.dabnn;

/** A failure, with a message that names the cause. */
public final class DabnnException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public enum Code {
    /** The caller passed something wrong. */
    INVALID_ARGUMENT,
    /** The model is damaged, or is no model. */
    INVALID_MODEL,
    /** The model or an option needs something that this build or device lacks. */
    UNSUPPORTED,
    IO,
    /** Out of memory or threads, or over a limit. */
    RESOURCE_EXHAUSTED
  }

  private final Code code;

  /** For a wrong argument. */
  DabnnException(String message) {
    super(message);
    code = Code.INVALID_ARGUMENT;
  }

  /** Native code calls this, with a StatusCode. */
  private DabnnException(int status, byte[] message) {
    super(Dabnn.decode(message));
    code = Code.values()[status - 1];
  }

  public Code getCode() {
    return code;
  }
}
