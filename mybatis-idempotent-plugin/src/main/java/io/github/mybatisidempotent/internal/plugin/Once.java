package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.ResultCodec;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dedup.Results;
import io.github.mybatisidempotent.internal.dedup.StoredKey;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.KeyedWork;
import io.github.mybatisidempotent.internal.transaction.Transactor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One call of work that runs once for its key: replay, or else claim, work and store.
 *
 * @param <T> the result
 */
public final class Once<T> {
  /**
   * What a call asks for.
   *
   * @param name what messages call it, and what it is counted under
   * @param codec null for work with no result, which needs no columns for one
   */
  public record Call<T>(String name, Key key, @Nullable ResultCodec<T> codec, KeyRace race) {}

  /** {@code replayed} says that the value is an earlier call's. */
  public record Outcome<T>(@Nullable T value, boolean replayed) {}

  private final KeyCommands commands;
  private final Call<T> call;
  private final Transactor transactor;
  private final @Nullable Results<T> results;

  /** {@code transactor} is null for the one that goes with the session. */
  public Once(KeyCommands commands, Call<T> call, @Nullable Transactor transactor) {
    this.commands = commands;
    this.call = call;
    this.transactor = transactor != null ? transactor : commands.transactor(call.name);
    this.results = call.codec == null ? null : new Results<>(call.codec, call.name);
  }

  public <E extends Throwable> Outcome<T> run(Transactor.Body<? extends @Nullable T, E> work)
      throws E {
    commands.plans.keyTypes().check(call.key, call.name);
    OnceCalls calls = commands.plans.onceCalls;
    int depth = calls.depthOf(call.key, call.name);
    Transactor.State state = transactor.state();
    Outcome<T> outcome =
        state == Transactor.State.NONE
            ? call.race.run(() -> readOrAttempt(state, depth, work))
            : readOrAttempt(state, depth, work);
    // Only once it has committed, since a look at READ UNCOMMITTED would not wait for that.
    if (state == Transactor.State.NONE || (state == Transactor.State.OWN && outcome.replayed)) {
      calls.noteDone(call.key);
    }
    return outcome;
  }

  private <E extends Throwable> Outcome<T> readOrAttempt(
      Transactor.State state, int depth, Transactor.Body<? extends @Nullable T, E> work) throws E {
    OnceSteps steps = steps(state, depth);
    // A look before each claim would cost every first call a round trip.
    if (state != Transactor.State.CALLERS && commands.plans.onceCalls.isLikelyDone(call.key)) {
      StoredKey earlier = commands.run(steps::peek).orElse(null);
      if (earlier != null) {
        return replay(earlier);
      }
    }
    return state == Transactor.State.NONE
        ? transactor.inNewTransaction(() -> attempt(state, steps, work))
        : attempt(state, steps, work);
  }

  private <E extends Throwable> Outcome<T> attempt(
      Transactor.State state, OnceSteps steps, Transactor.Body<? extends @Nullable T, E> work)
      throws E {
    try {
      StoredKey earlier = commands.run(session -> steps.claim(session, transactor)).orElse(null);
      if (earlier != null) {
        return replay(earlier);
      }
      Supplier<@Nullable String> beyondSavepoint =
          state == Transactor.State.CALLERS ? transactor.watchBeyondSavepoint() : () -> null;
      commands.plans.onceCalls.enter(call.key);
      try {
        T value = run(work, steps.work());
        if (results != null && steps.isBatching()) {
          commands.run(OnceSteps::flush);
        }
        byte[] stored = results == null ? null : results.encode(value);
        commands.run(session -> steps.keep(session, stored));
        return new Outcome<>(value, false);
      } catch (Throwable e) {
        undo(steps, e, beyondSavepoint.get());
        throw e;
      } finally {
        commands.plans.onceCalls.exit();
      }
    } catch (Throwable e) {
      if (state == Transactor.State.OWN) {
        transactor.setRollbackOnly();
      }
      throw e;
    }
  }

  private <E extends Throwable> @Nullable T run(
      Transactor.Body<? extends @Nullable T, E> work, KeyedWork keyed) throws E {
    keyed.enter();
    try {
      return work.run();
    } finally {
      keyed.exit();
    }
  }

  private void undo(OnceSteps steps, Throwable failure, @Nullable String beyondSavepoint) {
    try {
      commands.run(session -> steps.undo(session, failure, beyondSavepoint));
    } catch (RuntimeException broken) {
      failure.addSuppressed(broken);
      steps.refuseCommit(failure);
    }
  }

  private Outcome<T> replay(StoredKey earlier) {
    commands.plans.shared.framework().count(Framework.Event.DUPLICATE, call.name, 1);
    return new Outcome<>(results == null ? null : results.decode(call.key, earlier), true);
  }

  private OnceSteps steps(Transactor.State state, int depth) {
    return new OnceSteps(
        commands.plans,
        new OnceSteps.Setting(
            call.name,
            call.key,
            results != null,
            call.race,
            state,
            transactor instanceof SessionTransactor,
            depth));
  }
}
