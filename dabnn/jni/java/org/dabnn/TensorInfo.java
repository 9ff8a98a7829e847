package org.dabnn;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** One input or output of a model: dense, row-major, and in the ONNX model's own layout. */
public final class TensorInfo {
  public enum Type {
    FLOAT32(4),
    UINT8(1),
    INT8(1),
    INT32(4),
    INT64(8),
    BOOL(1);

    final int bytes;

    Type(int bytes) {
      this.bytes = bytes;
    }
  }

  private final String name;
  private final Type type;
  private final long[] shape;
  private final int elements;

  TensorInfo(String name, Type type, long[] shape) {
    this.name = name;
    this.type = type;
    this.shape = shape;
    long product = 1;
    for (long size : shape) product *= size;
    elements = (int) product;
  }

  public String getName() {
    return name;
  }

  public Type getType() {
    return type;
  }

  public long[] getShape() {
    return shape.clone();
  }

  public int getElements() {
    return elements;
  }

  /** Makes a direct buffer for this tensor, in native byte order. */
  public ByteBuffer allocateBuffer() {
    return ByteBuffer.allocateDirect(elements * type.bytes).order(ByteOrder.nativeOrder());
  }

  @Override
  public String toString() {
    return "\"" + name + "\" " + type + " " + Arrays.toString(shape);
  }
}
