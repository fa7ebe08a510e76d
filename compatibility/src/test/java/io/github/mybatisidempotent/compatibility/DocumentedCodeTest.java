package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.DocSnippets;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import org.apache.ibatis.annotations.Update;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.transaction.annotation.Transactional;

/** Runs the code and settings that docs/guide/spring.md and docs/guide/migrating.md show. */
class DocumentedCodeTest extends RunningApp {
  private static final DocSnippets SPRING = DocSnippets.of("docs/guide/spring.md");

  interface Before {
    @Update(
        "UPDATE account SET points = #{points}, version = version + 1 WHERE id = #{id} AND version = #{version}")
    int save(Account account);
  }

  interface Annotated {
    @VersionGuarded
    @Update(
        "UPDATE account SET points = #{points}, version = version + 1 WHERE id = #{id} AND version = #{version}")
    int save(Account account);
  }

  static class Imports {
    private final DedupKeys keys;

    Imports(DedupKeys keys) {
      this.keys = keys;
    }

    @Transactional
    public void rememberOldOrders(List<String> requestIds) {
      keys.claimAll(requestIds.stream().map(id -> DedupKey.of("create-order", id)).toList());
    }
  }

  @Override
  Vendor vendor() {
    return Vendor.H2;
  }

  @Override
  SpringApplicationBuilder customize(SpringApplicationBuilder app) {
    return app.sources(Imports.class);
  }

  @Test
  void springPageShowsCodeThatRuns() {
    SPRING.assertAppearIn("java", "compatibility/src");
    SPRING.assertAppearIn("xml", "compatibility/pom.xml");
  }

  @Test
  void racingCallsOfTheRetriedServiceAllApply() {
    Race.run(4, thread -> context.getBean(AccountService.class).addPoints(1, 5));

    assertThat(points(1)).isEqualTo(20);
  }

  @Test
  void rememberedRequestIsADuplicate() {
    context.getBean(Imports.class).rememberOldOrders(List.of("a"));

    assertThatThrownBy(() -> orders.create("a")).isInstanceOf(DuplicateRequestException.class);
  }

  @Test
  void annotatedAndHandWrittenChecksSeeEachOthersWrites() {
    SqlSessionTemplate session = context.getBean(SqlSessionTemplate.class);
    session.getConfiguration().addMapper(Before.class);
    session.getConfiguration().addMapper(Annotated.class);
    Account mine = accounts.find(1);
    Account theirs = accounts.find(1);

    session.getMapper(Annotated.class).save(mine);
    assertThat(List.of(mine.version, accounts.find(1).version)).containsOnly(1L);
    assertThat(session.getMapper(Before.class).save(theirs)).isZero();

    session.getMapper(Before.class).save(accounts.find(1));
    assertThatThrownBy(() -> session.getMapper(Annotated.class).save(mine))
        .isInstanceOf(StaleVersionException.class);
  }
}
