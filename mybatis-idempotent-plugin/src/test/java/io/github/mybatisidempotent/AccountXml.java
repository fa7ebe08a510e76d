package io.github.mybatisidempotent;

import java.util.List;
import org.apache.ibatis.annotations.Param;

interface AccountXml {
  record Team(long version, List<Account> members) {}

  @VersionGuarded
  int saveSelective(Account account);

  @VersionGuarded
  int renameAll(
      @Param("ids") List<Long> ids, @Param("name") String name, @Param("version") int version);

  @VersionGuarded
  int softDelete(Account account);

  @VersionGuarded
  int hardDelete(Account account);

  @VersionGuarded
  int saveTeam(Team team);
}
