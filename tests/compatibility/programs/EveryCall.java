import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.Arrays;
import org.dabnn.*;

/** Uses each call of org.dabnn. It runs in tests/compatibility. */
public final class EveryCall {
  static final File FILE = new File("format1/classifier.dab");

  static void expect(boolean condition) {
    if (!condition)
      throw new AssertionError();
  }

  static void load(Model.Options options) throws IOException {
    byte[] bytes = Files.readAllBytes(FILE.toPath());
    Model.fromFile(FILE).close();
    Model.fromFile(FILE.getPath(), options).close();
    Model.fromBytes(bytes).close();
    Model.fromBuffer(ByteBuffer.wrap(bytes)).close();
    Model.fromBuffer(ByteBuffer.wrap(bytes), options).close();
    try (FileInputStream in = new FileInputStream(FILE)) {
      Model.fromDescriptor(in.getFD(), 0, bytes.length).close();
      Model.fromDescriptor(in.getFD(), 0, bytes.length, options).close();
    }
    try {
      Model.fromDescriptor(-1, 0, 1).close();
      expect(false);
    } catch (DabnnException error) {
      expect(error.getCode() == DabnnException.Code.IO);
    }
  }

  static void describe(Model model) {
    TensorInfo input = model.getInputs().get(0);
    expect(input.getName().equals("image") && input.getType() == TensorInfo.Type.FLOAT32);
    expect(input.getShape()[3] == 12 && input.getElements() == 288);
    LayerInfo layer = model.getLayers().get(0);
    expect(layer.getName() != null && layer.getOperation() != null && layer.getKernel() != null);
    expect(layer.getMultiplyAdds() >= 0 && !layer.isBinary());
    Preprocessing stored = model.getPreprocessing();
    expect(stored.getMean()[0] == 120 && stored.getDeviation()[2] == 40);
    expect(stored.getCrop() == 0.875f && stored.isStretch() && stored.isBgr());
    expect(model.getLabels().get(0).equals("cat"));
  }

  static void run(Model model, Session session) {
    Frame frame = new Frame(new byte[] {10, 20, 30}, 1, 1, Frame.Format.RGB);
    frame.setRowBytes(3).setRotation(90).setMirror(true).setRegion(0, 0, 1, 1);
    Preprocessing how = new Preprocessing(new float[] {120, 110, 100}, new float[] {60, 50, 40});
    how = how.withCrop(0.875f).withStretch(true).withBgr(true);
    float[] image = new float[288];
    model.prepareInput(frame, how, image);
    expect(Arrays.equals(image, model.prepareInput(frame)));
    float[] scores = new float[4];
    session.run(image, scores);
    session.run(new float[][] {image}, new float[][] {scores});
    expect(Arrays.equals(scores, session.run(image)));

    ByteBuffer input = model.getInputs().get(0).allocateBuffer();
    ByteBuffer output = model.getOutputs().get(0).allocateBuffer();
    model.prepareInput(frame, null, input);
    session.run(input, output);
    session.run(new Buffer[] {input}, new Buffer[] {output.asFloatBuffer()});
    expect(output.getFloat() == scores[0]);
    expect(session.getLayerSeconds().length == model.getLayers().size() && !session.isOnDsp(0));
    expect(session.getPlacementReason(0).isEmpty() && session.getDspDecisions().isEmpty());
  }

  public static void main(String[] arguments) throws IOException {
    expect(Dabnn.getVersion().contains(".") && !Dabnn.checkDsp("").isEmpty());
    Model.Options loading = new Model.Options().setLimit(Model.Limit.NODES, 100);
    load(loading.setInstructionSet("portable").addOutput("block"));
    Session.Options options = new Session.Options().setThreads(2).setProfile(true);
    options.setDspMode(Session.DspMode.OFF).setSkelFolder("").setDspDecisions("");
    try (Model model = Model.fromFile(FILE.getPath());
        Session session = new Session(model, options)) {
      describe(model);
      run(model, session);
      new Session(model).close();
    }
  }
}
