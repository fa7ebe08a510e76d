package io.github.mybatisidempotent;

import org.apache.ibatis.annotations.Delete;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.cursor.Cursor;

interface Accounts {
  @Select("SELECT id, name, point, version FROM account WHERE id = #{id}")
  Account find(long id);

  @Select("SELECT id, name, point, version FROM account")
  Cursor<Account> stream();

  @VersionGuarded
  @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
  int save(Account account);

  @VersionGuarded
  @Update(
      "UPDATE account SET point = #{point}, version = version + 1 WHERE id = #{id} AND version = #{version}")
  int saveCheckedByHand(Account account);

  @VersionGuarded
  @Update("UPDATE account SET point = point + #{delta} WHERE id = #{id}")
  int addPoints(@Param("id") long id, @Param("delta") int delta, @Param("version") long version);

  @VersionGuarded
  @Update("UPDATE account SET point = point - #{n} WHERE id = #{account.id} AND point >= #{n}")
  int spend(@Param("account") Account account, @Param("n") int n);

  @VersionGuarded
  @Delete("DELETE FROM account WHERE id = #{id}")
  int delete(Account account);

  @VersionBumped
  @Update("UPDATE account SET point = point + 1")
  int rewardEveryone();

  @Update("UPDATE account SET name = #{name} WHERE id = #{id}")
  int renameUnguarded(@Param("id") long id, @Param("name") String name);
}
