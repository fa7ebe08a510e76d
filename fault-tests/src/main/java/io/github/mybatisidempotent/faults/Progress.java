package io.github.mybatisidempotent.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Counts the lines of the clients' logs as they grow, to pace the faults and see them strike. */
final class Progress {
  private final List<Path> logs;
  private final long[] offsets;
  private final Map<String, Integer> counts = new HashMap<>();

  Progress(List<Path> logs) {
    this.logs = logs;
    this.offsets = new long[logs.size()];
  }

  /** The lines so far that start with this word, or the failures with this reason. */
  int count(String word) throws IOException {
    int sum = 0;
    for (int client = 0; client < offsets.length; client++) {
      sum += count(client, word);
    }
    return sum;
  }

  int count(int client, String word) throws IOException {
    try (InputStream in = Files.newInputStream(logs.get(client))) {
      in.skipNBytes(offsets[client]);
      String added = new String(in.readAllBytes(), UTF_8);
      String whole = added.substring(0, added.lastIndexOf('\n') + 1);
      offsets[client] += whole.length();
      whole
          .lines()
          .map(line -> line.split(" ", 3))
          .map(words -> words[0].equals("FAIL") ? words[2] : words[0])
          .forEach(kind -> counts.merge(client + kind, 1, Integer::sum));
    }
    return counts.getOrDefault(client + word, 0);
  }
}
