<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="org.dabnn.train">
  <uses-sdk android:minSdkVersion="21" />
</manifest>
