// ci/build_aar.sh makes the AAR, and tools/demo.sh the model.
plugins { id("com.android.application") version "8.7.3" }

val modelFolder = layout.buildDirectory.dir("model").get().asFile
val copyModel by tasks.registering(Copy::class) {
    from("../../build/demo/fashion_mnist.dab", "../fashion_mnist/sample.png")
    into(modelFolder)
}
tasks.named("preBuild") { dependsOn(copyModel) }

android {
    namespace = "org.dabnn.example"
    compileSdk = 35
    defaultConfig {
        minSdk = 21
        targetSdk = 35
    }
    sourceSets["main"].assets.srcDir(modelFolder)
    androidResources { noCompress += "dab" }
    buildTypes {
        release {
            isMinifyEnabled = true
            signingConfig = signingConfigs["debug"]
        }
    }
}

dependencies { implementation(files("../../build/dabnn.aar")) }
