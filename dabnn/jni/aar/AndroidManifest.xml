<?xml version="1.0" encoding="utf-8"?>
<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="org.dabnn">
  <uses-sdk android:minSdkVersion="21" />
  <application>
    <!-- From Android 12 on, an app reaches a Snapdragon's DSP only if it names this library. -->
    <uses-native-library android:name="libcdsprpc.so" android:required="false" />
  </application>
</manifest>
