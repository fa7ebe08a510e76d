package io.github.mybatisidempotent.compatibility;

import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.ExpectRows;
import io.github.mybatisidempotent.VersionGuarded;
import java.util.List;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;

@Apps.Scanned
interface AccountMapper {
  @Select("SELECT id, points, version FROM account WHERE id = #{id}")
  Account find(long id);

  @VersionGuarded
  @Update("UPDATE account SET points = #{points} WHERE id = #{id}")
  int save(Account account);

  @VersionGuarded
  @Update("UPDATE account SET points = #{points} WHERE id = #{id}")
  int saveAll(@Each List<Account> accounts);

  @ExpectRows
  @Update(
      "UPDATE account SET points = points - 1, version = version + 1 WHERE id = #{id} AND points > 0")
  int spend(long id);
}
