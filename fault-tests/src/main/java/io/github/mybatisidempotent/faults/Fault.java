package io.github.mybatisidempotent.faults;

import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** What the run does to the clients. */
enum Fault {
  KILL_CLIENT,
  KILL_SERVER,
  EXHAUST_POOL,
  HOLD_LOCKS,
  /** The connection is cut, and the server never gets the commit. */
  CUT_BEFORE_COMMIT,
  /** The server commits, and the connection is cut in place of its reply. */
  CUT_AFTER_COMMIT,
  /** The client is cut off at once, and its commit reaches the server while it resends. */
  LATE_COMMIT,
  /** The server runs some other statement, and the connection is cut in place of its reply. */
  CUT_AFTER_STATEMENT;

  static final List<Fault> CUTS =
      List.of(CUT_BEFORE_COMMIT, CUT_AFTER_COMMIT, LATE_COMMIT, CUT_AFTER_STATEMENT);

  /** Each cut, which takes little time, so many times, and each other fault so many. */
  static List<Fault> mix(int cuts, int others) {
    return Stream.of(values())
        .flatMap(fault -> Collections.nCopies(CUTS.contains(fault) ? cuts : others, fault).stream())
        .toList();
  }
}
