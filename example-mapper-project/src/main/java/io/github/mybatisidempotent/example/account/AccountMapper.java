package io.github.mybatisidempotent.example.account;

import io.github.mybatisidempotent.VersionGuarded;
import java.util.Optional;
import org.apache.ibatis.annotations.Mapper;

/** The SQL is in AccountMapper.xml. The annotations go here all the same. */
@Mapper
public interface AccountMapper {
  Optional<Account> find(long id);

  void create(Account account);

  @VersionGuarded
  void update(Account account);

  @VersionGuarded
  void delete(Account account);
}
