package org.dabnn;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;

/** Checks buffers before native code gets their addresses. */
final class Buffers {
  static final int LAYOUT_NUMBERS = 3;

  private Buffers() {}

  /** Gives the remaining bytes as a whole direct buffer or a whole array, uncopied if it can. */
  static Object contents(ByteBuffer buffer) {
    ByteBuffer rest = buffer.slice();
    if (rest.isDirect())
      return rest;
    if (rest.hasArray() && rest.array().length == rest.capacity())
      return rest.array();
    byte[] copy = new byte[rest.capacity()];
    rest.get(copy);
    return copy;
  }

  /** Writes the buffer's offset in bytes, its elements and their type at {@code index}. */
  static void locate(Buffer buffer, TensorInfo tensor, boolean written, long[] layout, int index) {
    TensorInfo.Type type = TensorInfo.Type.FLOAT32;
    int unit = Float.SIZE / Byte.SIZE;
    ByteOrder order;
    if (buffer instanceof ByteBuffer) {
      type = tensor.getType();
      unit = 1;
      order = ((ByteBuffer) buffer).order();
    } else if (buffer instanceof FloatBuffer) {
      order = ((FloatBuffer) buffer).order();
    } else {
      throw refusal(tensor, "must be a ByteBuffer or a FloatBuffer");
    }
    if (!buffer.isDirect())
      throw refusal(tensor, "must be direct");
    if (written && buffer.isReadOnly())
      throw refusal(tensor, "is read-only");
    if (type.bytes > 1 && order != ByteOrder.nativeOrder())
      throw refusal(tensor, "needs order(ByteOrder.nativeOrder())");
    // Each is read once, so that another thread can't move them between the check and the use.
    long start = (long) buffer.position() * unit;
    long bytes = (long) buffer.limit() * unit - start;
    long needed = (long) tensor.getElements() * type.bytes;
    if (bytes != needed)
      throw refusal(tensor, "has " + bytes + " bytes remaining, where it needs " + needed);
    layout[LAYOUT_NUMBERS * index] = start;
    layout[LAYOUT_NUMBERS * index + 1] = tensor.getElements();
    layout[LAYOUT_NUMBERS * index + 2] = type.ordinal();
  }

  private static DabnnException refusal(TensorInfo tensor, String fault) {
    return new DabnnException("the buffer for " + tensor + " " + fault);
  }
}
