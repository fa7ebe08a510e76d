package io.github.mybatisidempotent.faults;

import java.util.List;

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
}
