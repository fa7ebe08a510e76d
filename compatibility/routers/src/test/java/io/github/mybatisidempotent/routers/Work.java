package io.github.mybatisidempotent.routers;

import io.github.mybatisidempotent.spring.Idempotent;
import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.RetryOnStale;
import java.io.IOException;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** Runs a test's work under each annotation. */
public class Work {
  @RetryOnStale(maxAttempts = 200, firstDelayMillis = 1, maxDelayMillis = 20)
  public void retried(Runnable work) {
    work.run();
  }

  @RetryOnStale
  @Transactional(propagation = Propagation.NOT_SUPPORTED)
  public void retriedWithoutTransaction(Runnable work) {
    work.run();
  }

  @Transactional
  public void required(Runnable work) {
    work.run();
  }

  @Transactional(readOnly = true)
  public void readOnly(Runnable work) {
    work.run();
  }

  @Transactional(propagation = Propagation.REQUIRES_NEW)
  public void requiresNew(Runnable work) {
    work.run();
  }

  @Transactional(propagation = Propagation.NOT_SUPPORTED)
  public void notSupported(Runnable work) {
    work.run();
  }

  @Transactional(propagation = Propagation.SUPPORTS)
  public void supports(Runnable work) {
    work.run();
  }

  @Idempotent(scope = "once", key = "#p0")
  public String once(String id, String answer, Runnable work) {
    work.run();
    return answer;
  }

  @Idempotent(scope = "once", key = "#p0")
  @Transactional
  public String onceAndFail(String id, Runnable work) throws IOException {
    work.run();
    throw new IOException();
  }

  @KeyLocked(scope = "account", key = "#p0", waitMillis = 20_000)
  public void locked(String key, Runnable work) {
    work.run();
  }

  @KeyLocked(scope = "account", key = "#p0", waitMillis = 0)
  public void lockedAtOnce(String key) {}
}
