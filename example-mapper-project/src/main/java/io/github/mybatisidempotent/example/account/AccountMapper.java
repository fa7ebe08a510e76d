package io.github.mybatisidempotent.example.account;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.VersionGuarded;
import java.util.Optional;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Param;

/** The SQL is in AccountMapper.xml. The annotations go here all the same. */
@Mapper
public interface AccountMapper {
  Optional<Account> find(long id);

  @DedupInsert(
      scope = "create-account",
      key = "requestId",
      fingerprint = {"account.owner", "account.points"},
      onDuplicate = OnDuplicate.REPLAY)
  int create(@Param("requestId") String requestId, @Param("account") Account account);

  @VersionGuarded
  void update(Account account);

  @VersionGuarded
  void delete(Account account);
}
