package io.github.mybatisidempotent.faults;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What the clients' logs say happened. */
final class History {
  /** One acknowledgement. */
  record Ack(int applied, List<Long> orderIds) {}

  final Map<String, Request> requests = new LinkedHashMap<>();
  final Map<String, List<Ack>> acks = new HashMap<>();
  final List<String> changedConnections = new ArrayList<>();
  final List<String> unexpectedFailures = new ArrayList<>();

  /** Lines by their first word, and failures by their reason. */
  final Map<String, Integer> counts = new TreeMap<>();

  History(Path folder) throws IOException {
    try (DirectoryStream<Path> logs = Files.newDirectoryStream(folder, "*.log")) {
      for (Path log : logs) {
        Files.readAllLines(log).forEach(this::read);
      }
    }
  }

  private void read(String line) {
    String[] words = line.split(" ", -1);
    String rest = line.substring(line.indexOf(' ') + 1);
    counts.merge(words[0].equals("FAIL") ? "FAIL " + words[2] : words[0], 1, Integer::sum);
    switch (words[0]) {
      case "SEND" -> requests.put(words[1], Request.parse(rest));
      case "ACK" ->
          acks.computeIfAbsent(words[1], id -> new ArrayList<>())
              .add(
                  new Ack(
                      Integer.parseInt(words[2]),
                      Stream.of(words).skip(3).map(Long::valueOf).toList()));
      case "CHANGED" -> changedConnections.add(rest);
      case "FAIL" -> {
        if (words[2].equals(Reason.UNEXPECTED.name())) {
          unexpectedFailures.add(words[1]);
        }
      }
      default -> {}
    }
  }
}
