package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.OnDuplicate;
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
  int order(Order order);

  @Override
  @DedupInsert(scope = "order", key = "requestId", onDuplicate = OnDuplicate.REPLAY)
  @Insert(ORDER)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int orderAll(@Each List<Order> orders);

  @Override
  @DedupInsert(scope = "deposit", key = "requestId", fingerprint = "amount")
  @VersionGuarded
  @Update(SAVE)
  int deposit(Account account);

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
}
