package io.github.mybatisidempotent.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Runs the contests whose names match the first argument. Further arguments go to JMH, and show its
 * log.
 */
public final class Main {
  /** Starts a line that a contest prints for the report. */
  static final String NOTE = "  *";

  private final CommandLineOptions options;
  private final ByteArrayOutputStream log = new ByteArrayOutputStream();

  private Main(CommandLineOptions options) {
    this.options = options;
  }

  public static void main(String[] args) throws CommandLineOptionException, RunnerException {
    Pattern wanted = Pattern.compile(args.length == 0 ? "" : args[0]);
    CommandLineOptions options =
        new CommandLineOptions(Stream.of(args).skip(1).toArray(String[]::new));
    for (Contest contest : Contest.all()) {
      if (wanted.matcher(contest.name()).find()) {
        Main run = new Main(options);
        boolean showLog = true;
        try {
          run.report(contest);
          run.log
              .toString(UTF_8)
              .lines()
              .filter(line -> line.startsWith(NOTE))
              .forEach(System.out::println);
          showLog = args.length > 1;
        } finally {
          System.out.println(showLog ? run.log.toString(UTF_8) : "");
        }
      }
    }
  }

  private void report(Contest contest) throws RunnerException {
    System.out.println(contest.name());
    List<double[]> micros = contest.kind() == Contest.Kind.SOLO ? solo(contest) : paired(contest);
    for (int i = 0; i < micros.size(); i++) {
      double[] own = micros.get(i);
      System.out.printf(
          Locale.ROOT, "  %-32s %10.2f µs", contest.entrants().get(i), quantile(own, 0.5));
      if (i > 0) {
        // Four entrants are two pairs.
        double[] base = micros.get(i == 3 ? 2 : 0);
        double[] ratios =
            IntStream.range(0, own.length)
                .mapToDouble(sample -> own[sample] / base[sample])
                .toArray();
        System.out.printf(
            Locale.ROOT,
            "   %.3f times the time of %s (quartiles %.3f to %.3f)",
            quantile(ratios, 0.5),
            contest.entrants().get(i == 3 ? 2 : 0),
            quantile(ratios, 0.25),
            quantile(ratios, 0.75));
      }
      System.out.println();
    }
    log.toString(UTF_8)
        .lines()
        .filter(line -> line.startsWith("  p99"))
        .forEach(System.out::println);
  }

  private List<double[]> solo(Contest contest) throws RunnerException {
    List<double[]> micros = new ArrayList<>();
    for (int i = 0; i < contest.entrants().size(); i++) {
      micros.add(
          run(SoloBenchmark.class, contest, i).stream()
              .mapToDouble(iteration -> iteration.getPrimaryResult().getScore() / 1e3)
              .toArray());
    }
    return micros;
  }

  private List<double[]> paired(Contest contest) throws RunnerException {
    List<IterationResult> iterations = run(PairedBenchmark.class, contest, 0);
    return IntStream.range(0, contest.entrants().size())
        .mapToObj(
            i ->
                iterations.stream()
                    .mapToDouble(
                        it -> total(it, "nanos" + i) / total(it, "rounds") / contest.units() / 1e3)
                    .toArray())
        .toList();
  }

  private List<IterationResult> run(Class<?> benchmark, Contest contest, int entrant)
      throws RunnerException {
    String heap = contest.kind() == Contest.Kind.SMALL_HEAP ? "256m" : "1g";
    RunResult result =
        new Runner(
                new OptionsBuilder()
                    .parent(options)
                    .include(benchmark.getName())
                    .param("contest", contest.name())
                    .param("entrant", String.valueOf(entrant))
                    .jvmArgs("-Xms" + heap, "-Xmx" + heap)
                    .warmupIterations(options.getWarmupIterations().orElse(warmUps(contest)))
                    .measurementIterations(
                        options.getMeasurementIterations().orElse(iterations(contest)))
                    .shouldFailOnError(true)
                    .build(),
                OutputFormatFactory.createFormatInstance(
                    new PrintStream(log, true, UTF_8), VerboseMode.NORMAL))
            .runSingle();
    return result.getBenchmarkResults().stream()
        .flatMap(fork -> fork.getIterationResults().stream())
        .toList();
  }

  /** Single rows take a millisecond each, so the compiler needs longer to see enough calls. */
  private static int warmUps(Contest contest) {
    if (contest.kind() == Contest.Kind.LONG) {
      return 0;
    }
    return contest.kind() == Contest.Kind.PAIRED && contest.units() == 1 ? 24 : 6;
  }

  private static int iterations(Contest contest) {
    return switch (contest.kind()) {
      case LONG -> 1;
      case SOLO -> 5;
      default -> 9;
    };
  }

  private static double total(IterationResult iteration, String counter) {
    return requireNonNull(iteration.getSecondaryResults().get(counter)).getScore();
  }

  private static double quantile(double[] samples, double fraction) {
    return Arrays.stream(samples)
        .sorted()
        .toArray()[(int) Math.round(fraction * (samples.length - 1))];
  }
}
