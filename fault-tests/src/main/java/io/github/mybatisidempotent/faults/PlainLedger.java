package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.GroupCommit;
import java.util.List;
import java.util.Objects;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.jspecify.annotations.Nullable;

/** The same SQL with no protection, to show that the checker can fail. */
interface PlainLedger extends Ledger {
  @Override
  @Insert(ORDER)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int order(Item order);

  @Override
  default int orderAll(List<Item> orders) {
    orders.forEach(this::order);
    return orders.size();
  }

  @Override
  @GroupCommit
  @Insert(ORDER)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int orderInGroup(Item order);

  @Override
  default int deposit(Account account) {
    return save(account);
  }

  @Override
  @GroupCommit
  @Update(SAVE)
  int depositInGroup(Account account);

  @Override
  default int depositAll(List<Account> accounts) {
    return saveAll(accounts);
  }

  @Override
  @Insert(RECEIPT)
  int receipt(String requestId);

  @Override
  @Update(SAVE)
  int save(Account account);

  @Override
  default int saveAll(List<Account> accounts) {
    accounts.forEach(this::save);
    return accounts.size();
  }

  /** It keeps its key, so that only the unchecked count is left to go wrong. */
  @Override
  @DedupInsert(scope = "purchase", key = "requestId")
  @Update(BUY)
  void buy(Item item);

  @Override
  default void buyAll(List<Item> items) {
    items.forEach(this::buy);
  }

  @Override
  @GroupCommit
  @DedupInsert(scope = "purchase", key = "requestId")
  @Update(BUY)
  void buyInGroup(Item item);

  /** Looks first and then writes, and leaves the version as it is. */
  @Override
  default int upsert(Item profile) {
    if (profileId(profile.name) == null) {
      insertProfile(profile);
    } else {
      overwriteProfile(profile);
    }
    profile.id = Objects.requireNonNull(profileId(profile.name));
    return 1;
  }

  @Update("UPDATE profile SET request_id = #{requestId}, amount = #{amount} WHERE name = #{name}")
  void overwriteProfile(Item profile);

  @Insert(UPSERT)
  void insertProfile(Item profile);

  @Select("SELECT id FROM profile WHERE name = #{name}")
  @Nullable Long profileId(int name);

  @Override
  default int upsertAll(List<Item> profiles) {
    profiles.forEach(this::upsert);
    return profiles.size();
  }

  @Override
  @Insert(SIGN_UP)
  int signUp(Item subscriber);

  @Override
  default int signUpAll(List<Item> subscribers) {
    subscribers.forEach(this::signUp);
    return subscribers.size();
  }

  @Override
  @Insert(BOOK)
  int book(Item booking);
}
