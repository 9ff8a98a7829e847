package org.dabnn;

/** One step of an inference. Layers and their texts differ between CPUs and between releases. */
public final class LayerInfo {
  private final String name;
  private final String operation;
  private final String kernel;
  private final long multiplyAdds;
  private final boolean binary;

  LayerInfo(String name, String operation, String kernel, long multiplyAdds, boolean binary) {
    this.name = name;
    this.operation = operation;
    this.kernel = kernel;
    this.multiplyAdds = multiplyAdds;
    this.binary = binary;
  }

  /** The name of its first ONNX node. */
  public String getName() {
    return name;
  }

  /** Such as "Conv+Add+Binarize". */
  public String getOperation() {
    return operation;
  }

  public String getKernel() {
    return kernel;
  }

  public long getMultiplyAdds() {
    return multiplyAdds;
  }

  /** Whether it multiplies packed bits by packed bits. */
  public boolean isBinary() {
    return binary;
  }

  @Override
  public String toString() {
    return name + " (" + operation + ")";
  }
}
