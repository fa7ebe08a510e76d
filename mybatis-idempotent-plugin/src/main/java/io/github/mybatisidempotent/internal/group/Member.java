package io.github.mybatisidempotent.internal.group;

import io.github.mybatisidempotent.internal.bulk.RecordedCall;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A caller that waits with a recorded call. Setting its state hands the call to another thread. */
final class Member {
  /** Where the call stands. */
  enum State {
    QUEUED,
    /** It is this caller's turn to send all that wait. */
    LEADING,
    /** Another caller is sending it, and only that one can tell how it ends. */
    TAKEN,
    /** Its caller was interrupted before anything was sent. */
    WITHDRAWN,
    /** Nothing of it was written, and its caller has to run it. */
    ALONE,
    /** Its share holds its outcome. */
    COMMITTED,
    /** The commit has failed in a way that does not tell whether it happened. */
    UNKNOWN
  }

  final RecordedCall call;
  private final Thread thread = Thread.currentThread();
  volatile State state = State.QUEUED;

  /** Why the outcome is unknown. Set before the state. */
  @Nullable Throwable failure;

  Member(RecordedCall call) {
    this.call = call;
  }

  void wake(State next) {
    state = next;
    unpark();
  }

  void unpark() {
    if (thread != Thread.currentThread()) {
      LockSupport.unpark(thread);
    }
  }
}
