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
  final Map<String, Request> requests = new LinkedHashMap<>();
  final List<String> changedConnections = new ArrayList<>();
  final List<String> unexpectedFailures = new ArrayList<>();

  /** Lines by their first word, and failures by their reason. */
  final Map<String, Integer> counts = new TreeMap<>();

  private final Map<String, List<Answer>> answers = new HashMap<>();
  private final Map<String, Integer> doubts = new HashMap<>();

  History(Path folder) throws IOException {
    try (DirectoryStream<Path> logs = Files.newDirectoryStream(folder, "*.log")) {
      for (Path log : logs) {
        try (Stream<String> lines = Files.lines(log)) {
          lines.forEach(this::read);
        }
      }
    }
  }

  Stream<Request> requests(Request.Kind kind) {
    return requests.values().stream().filter(request -> request.kind() == kind);
  }

  List<Answer> answers(Request request) {
    return answers.getOrDefault(request.id(), List.of());
  }

  /** Whether it is a purchase, and every answer said that there was too little. */
  boolean isRefused(Request request) {
    return request.kind() == Request.Kind.PURCHASE
        && answers(request).stream().allMatch(Answer.REFUSED::equals);
  }

  /** The attempts that may have been written and got no answer: their connection or client died. */
  int doubts(Request request) {
    return doubts.getOrDefault(request.id(), 0);
  }

  private void read(String line) {
    String[] words = line.split(" ", 3);
    String rest = line.substring(line.indexOf(' ') + 1);
    counts.merge(words[0].equals("FAIL") ? "FAIL " + words[2] : words[0], 1, Integer::sum);
    switch (words[0]) {
      case "SEND", "ECHO" -> {
        requests.computeIfAbsent(words[1], id -> Request.parse(rest));
        addDoubts(words[1], 1);
      }
      case "RESUME" -> addDoubts(words[1], 1);
      case "ACK" -> {
        answers.computeIfAbsent(words[1], id -> new ArrayList<>(1)).add(Answer.parse(words[2]));
        addDoubts(words[1], -1);
      }
      case "CHANGED" -> changedConnections.add(rest);
      case "FAIL" -> {
        Reason reason = Reason.valueOf(words[2]);
        if (reason == Reason.UNEXPECTED) {
          unexpectedFailures.add(words[1]);
        } else if (reason.leavesDoubt()) {
          addDoubts(words[1], 1);
        }
      }
      default -> {}
    }
  }

  private void addDoubts(String id, int more) {
    doubts.merge(id, more, Integer::sum);
    doubts.remove(id, 0);
  }
}
