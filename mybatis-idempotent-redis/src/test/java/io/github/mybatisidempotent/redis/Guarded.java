package io.github.mybatisidempotent.redis;

import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.RequiresToken;
import io.github.mybatisidempotent.spring.RetryOnStale;
import java.io.IOException;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** Each method runs the test's own code under its annotations. */
class Guarded {
  @KeyLocked(scope = "account", key = "#id")
  public void locked(Object id, Runnable body) {
    body.run();
  }

  @KeyLocked(scope = "account", key = "#id")
  @Transactional
  public void lockedInTransaction(long id, Runnable body) {
    body.run();
  }

  @KeyLocked(scope = "account", key = "#id", waitMillis = 20)
  public void brief(long id) {}

  @KeyLocked(scope = "account", key = "#id", waitMillis = 60_000)
  public void waiting(long id) {}

  @KeyLocked(key = {"#a", "#b"})
  public void pair(Object a, Object b, Runnable body) {
    body.run();
  }

  @RequiresToken(scope = "form", token = "#token")
  @Transactional
  public void submit(String token, Runnable body) {
    body.run();
  }

  @RequiresToken(scope = "form", token = "#token")
  @Transactional
  public void submitChecked(String token) throws IOException {
    throw new IOException("Spring commits after a checked exception");
  }

  @RequiresToken(scope = "form", token = "#token")
  @Transactional(propagation = Propagation.REQUIRES_NEW)
  public void submitApart(String token) {}

  @RequiresToken(scope = "form", token = "#token")
  @Transactional(propagation = Propagation.MANDATORY)
  public void submitInCallers(String token) {}

  @RequiresToken(scope = "form", token = "#token")
  public void submitWithoutTransaction(String token, Runnable body) {
    body.run();
  }

  @KeyLocked(scope = "account", key = "1", waitMillis = 60_000)
  @RequiresToken(scope = "form", token = "#token")
  @RetryOnStale(maxAttempts = 3)
  public void submitWithEverything(String token, Runnable body) {
    body.run();
  }
}
