package io.github.mybatisidempotent.redis;

import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.OneTimeTokens;
import io.github.mybatisidempotent.spring.RequiresToken;
import java.time.Duration;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.springframework.transaction.annotation.Transactional;

/** The code of docs/guide/locks-and-tokens.md. */
class Shop {
  public record OrderForm(String token, int amount) {}

  interface Accounts {
    @Select("SELECT points FROM account WHERE id = #{id}")
    int points(long id);

    @Update("UPDATE account SET points = #{points} WHERE id = #{id}")
    void setPoints(long id, int points);

    @Update("UPDATE account SET points = points + #{points} WHERE id = #{id}")
    void addPoints(long id, int points);
  }

  private final Accounts accounts;
  private final OneTimeTokens tokens;

  Shop(Accounts accounts, OneTimeTokens tokens) {
    this.accounts = accounts;
    this.tokens = tokens;
  }

  @KeyLocked(scope = "account", key = "#accountId", waitMillis = 30_000)
  @Transactional
  public void addPoints(long accountId, int points) {
    accounts.setPoints(accountId, accounts.points(accountId) + points);
  }

  public String showForm(long userId) {
    return tokens.issue("checkout", userId, Duration.ofMinutes(30));
  }

  @RequiresToken(scope = "checkout", token = "#form.token", owner = "#userId")
  @Transactional
  public void checkOut(long userId, OrderForm form) {
    accounts.addPoints(userId, form.amount());
  }
}
