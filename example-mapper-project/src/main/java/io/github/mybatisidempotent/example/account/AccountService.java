package io.github.mybatisidempotent.example.account;

import io.github.mybatisidempotent.example.http.IfMatch;
import io.github.mybatisidempotent.spring.RetryOnStale;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.server.ResponseStatusException;

/**
 * Each edit reads, checks and writes. If another writer gets in between, the guard stops the write,
 * and the method runs again in a new transaction, where it checks the account as it is now.
 */
@Service
class AccountService {
  private final AccountMapper accounts;

  AccountService(AccountMapper accounts) {
    this.accounts = accounts;
  }

  Account create(String owner, long points) {
    Account account = new Account();
    account.owner = owner;
    account.points = points;
    accounts.create(account);
    return account;
  }

  Account read(long id, IfMatch ifMatch) {
    Account account = find(id);
    ifMatch.check(account.version);
    return account;
  }

  @RetryOnStale
  @Transactional
  Account replace(long id, IfMatch ifMatch, String owner, long points) {
    Account account = read(id, ifMatch);
    account.owner = owner;
    account.points = points;
    accounts.update(account);
    return account;
  }

  @RetryOnStale
  @Transactional
  void delete(long id, IfMatch ifMatch) {
    accounts.delete(read(id, ifMatch));
  }

  /** Its handler has the transaction and the retry, since the answer commits with the points. */
  Account addPoints(long id, IfMatch ifMatch, int delta) {
    Account account = read(id, ifMatch);
    account.points += delta;
    if (account.points < 0 || account.points > Account.MAX_POINTS) {
      // The rollback frees the key.
      throw new ResponseStatusException(
          HttpStatus.CONFLICT, "The points must stay between 0 and " + Account.MAX_POINTS + ".");
    }
    accounts.update(account);
    return account;
  }

  private Account find(long id) {
    return accounts
        .find(id)
        .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND, "No such account."));
  }
}
