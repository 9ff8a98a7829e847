import java.io.File;
import java.util.Arrays;
import org.dabnn.Model;
import org.dabnn.train.Epoch;
import org.dabnn.train.Report;
import org.dabnn.train.Trainer;

/** Uses each call of org.dabnn.train. It runs in tests/compatibility, and writes its argument. */
public final class EveryTrainerCall {
  private static void expect(boolean condition) {
    if (!condition)
      throw new AssertionError();
  }

  private static float[] flat(float value) {
    float[] image = new float[288];
    Arrays.fill(image, value);
    return image;
  }

  public static void main(String[] arguments) {
    Trainer.Options options =
        new Trainer.Options().setLabels("dark", "light").setFromLayer("scores");
    options.setLabels(Arrays.asList("dark", "light 💡")).setMemoryBytes(100000).setThreads(2);
    Trainer.fromFile("format1/classifier.dab", options).close();
    try (Trainer trainer = Trainer.fromFile(new File("format1/classifier.dab"), options)) {
      expect(trainer.getLayer().equals("scores") && trainer.getFeatureCount() == 96);
      trainer.add(flat(-2), 0);
      trainer.add(new float[][] {flat(2)}, 1, Trainer.Use.TRAINING);
      trainer.add(new float[][] {flat(2)}, 1, Trainer.Use.VALIDATION);
      expect(trainer.getSampleCount() == 3 && trainer.getMemoryBytes() > 0);
      expect(trainer.train().getEpochs().size() == 10);

      Trainer.Listener listener = new Trainer.Listener() {
        private int told;

        @Override
        public void onEpoch(Epoch epoch) {
          told = epoch.getNumber();
        }

        @Override
        public boolean isCancelled() {
          return told == 13;
        }
      };
      Trainer.TrainingOptions how = new Trainer.TrainingOptions().setEpochs(5).setSeed(7);
      Report report =
          trainer.train(how.setValidationShare(0.2).setResume(true).setListener(listener));
      expect(report.isCancelled() && report.getEpochs().size() == 3);
      expect(report.getTrainingSamples() == 2 && report.getValidationSamples() == 1);
      Epoch last = report.getEpochs().get(2);
      expect(last.getLoss() < 0.5 && last.getAccuracy() == 1);
      expect(last.getValidationLoss() < 0.5 && last.getValidationAccuracy() == 1);

      trainer.clearSamples();
      trainer.save(new File(arguments[0]));
      Trainer.fromBytes(trainer.toBytes(), new Trainer.Options()).close();
    }
    try (Model model = Model.fromFile(arguments[0])) {
      expect(model.getLabels().equals(Arrays.asList("dark", "light 💡")));
    }
  }
}
