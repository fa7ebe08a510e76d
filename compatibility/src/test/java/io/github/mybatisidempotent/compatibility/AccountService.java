package io.github.mybatisidempotent.compatibility;

import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.spring.RetryOnStale;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

@Service
class AccountService {
  interface Work {
    void run() throws Exception;
  }

  private final AccountMapper accounts;

  AccountService(AccountMapper accounts) {
    this.accounts = accounts;
  }

  @RetryOnStale
  @Transactional
  public void addPoints(long id, int delta) {
    Account account = accounts.find(id);
    account.add(delta);
    accounts.save(account);
  }

  @RetryOnStale(maxAttempts = 3, firstDelayMillis = 1)
  @Transactional
  public void retried(Work work) throws Exception {
    work.run();
  }

  @RetryOnStale(maxAttempts = 3, firstDelayMillis = 1)
  @Transactional(propagation = Propagation.REQUIRES_NEW)
  public void retriedApart(Work work) throws Exception {
    work.run();
  }

  @RetryOnStale(maxAttempts = 3, firstDelayMillis = 1)
  public void retriedWithoutTransactional(Work work) throws Exception {
    work.run();
  }

  @RetryOnStale(maxAttempts = 3, firstDelayMillis = 1)
  @Transactional(noRollbackFor = StaleVersionException.class)
  public void retriedWithoutRollback(Work work) throws Exception {
    work.run();
  }
}
