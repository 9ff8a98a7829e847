package android.graphics;

/** Stands for Android's class, so that ours compile without the SDK. */
public class Bitmap {}
