package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.ExpectRows;
import io.github.mybatisidempotent.GroupCommit;
import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.VersionGuarded;
import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;

/** The mapper under test. */
interface GuardedLedger extends Ledger {
  @Override
  @DedupInsert(
      scope = "order",
      key = "requestId",
      fingerprint = "amount",
      onDuplicate = OnDuplicate.REPLAY)
  @Insert(ORDER)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int order(Item order);

  @Override
  @DedupInsert(scope = "order", key = "requestId", onDuplicate = OnDuplicate.REPLAY)
  @Insert(ORDER)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int orderAll(@Each List<Item> orders);

  @Override
  @GroupCommit
  @DedupInsert(
      scope = "order",
      key = "requestId",
      fingerprint = "amount",
      onDuplicate = OnDuplicate.REPLAY)
  @Insert(ORDER)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int orderInGroup(Item order);

  @Override
  @DedupInsert(scope = "deposit", key = "requestId", fingerprint = "amount")
  @VersionGuarded
  @Update(SAVE)
  int deposit(Account account);

  @Override
  @GroupCommit
  @DedupInsert(scope = "deposit", key = "requestId", fingerprint = "amount")
  @VersionGuarded
  @Update(SAVE)
  int depositInGroup(Account account);

  @Override
  @DedupInsert(scope = "deposit", key = "requestId", onDuplicate = OnDuplicate.SKIP)
  @VersionGuarded
  @Update(SAVE)
  int depositAll(@Each List<Account> accounts);

  @Override
  @DedupInsert(scope = "transfer", key = "requestId", onDuplicate = OnDuplicate.SKIP)
  @Insert(RECEIPT)
  int receipt(@Param("requestId") String requestId);

  @Override
  @VersionGuarded
  @Update(SAVE)
  int save(Account account);

  @Override
  @VersionGuarded
  @Update(SAVE)
  int saveAll(@Each List<Account> accounts);

  @Override
  @DedupInsert(scope = "purchase", key = "requestId")
  @ExpectRows(1)
  @Update(BUY)
  void buy(Item item);

  @Override
  @DedupInsert(scope = "purchase", key = "requestId")
  @ExpectRows(1)
  @Update(BUY)
  void buyAll(@Each List<Item> items);

  @Override
  @GroupCommit
  @DedupInsert(scope = "purchase", key = "requestId")
  @ExpectRows(1)
  @Update(BUY)
  void buyInGroup(Item item);

  /** The table is declared as guarded, so each overwrite raises the version. */
  @Override
  @UniqueInsert(columns = "name", onDuplicate = OnDuplicate.UPDATE)
  @Insert(UPSERT)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int upsert(Item profile);

  @Override
  @UniqueInsert(columns = "name", onDuplicate = OnDuplicate.UPDATE)
  @Insert(UPSERT)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int upsertAll(@Each List<Item> profiles);

  @Override
  @UniqueInsert(columns = "name")
  @Insert(SIGN_UP)
  int signUp(Item subscriber);

  @Override
  @UniqueInsert(columns = "name", onDuplicate = OnDuplicate.SKIP)
  @Insert(SIGN_UP)
  int signUpAll(@Each List<Item> subscribers);

  @Override
  @InsertIfAbsent(where = "name = #{name}", onDuplicate = OnDuplicate.SKIP)
  @Insert(BOOK)
  int book(Item booking);
}
