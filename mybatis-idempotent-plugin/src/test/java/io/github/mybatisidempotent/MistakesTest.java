package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.LocalDateTime;
import java.util.List;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.mapping.StatementType;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.Test;

/** Mistakes in annotations show when the first session opens, before any connection is made. */
class MistakesTest {
  private static final String SQL = "UPDATE account SET point = 1 WHERE id = 1";

  record Stamped(LocalDateTime version) {}

  interface Wrong {
    @VersionGuarded(property = "revision")
    @Update(SQL)
    int missing(Account account);

    @VersionGuarded(property = "account.owner.version")
    @Update(SQL)
    int missingStep(@Param("account") Account account);

    @VersionGuarded
    @Update(SQL)
    int onlyAnId(long id);

    @VersionGuarded
    @Update(SQL)
    int ambiguous(Account from, Account to);

    @VersionGuarded
    @Update(SQL)
    int timestamp(Stamped row);

    @VersionGuarded
    @Update(SQL)
    int list(@Param("all") List<Account> all);

    @VersionGuarded
    @Update(SQL)
    int listBesideAVersion(@Param("all") Account[] all, @Param("version") long version);

    @VersionGuarded
    @Select("SELECT point FROM account WHERE id = #{id} FOR UPDATE")
    int select(Account account);

    @VersionGuarded
    @Select(
        "<script>SELECT 1 WHERE 1 IN <foreach collection='name' item='i'>#{i}</foreach></script>")
    int dynamicSelect(Account account);

    @VersionGuarded
    default int withBody(Account account) {
      return 0;
    }

    @VersionGuarded
    @Update(SQL)
    int overloaded(Account account);

    int overloaded(Account account, int extra);

    @VersionGuarded
    @Update("{call save(#{id})}")
    @Options(statementType = StatementType.CALLABLE)
    int callable(Account account);

    @VersionGuarded
    @VersionBumped
    @Update(SQL)
    int both(Account account);

    @VersionBumped(column = "version = 0 --")
    @Update(SQL)
    int column();
  }

  interface AlsoWrong {
    @DedupInsert(
        scope = " ",
        key = {},
        ttl = -1,
        onDuplicate = OnDuplicate.UPDATE,
        fingerprint = "total",
        shardBy = "user")
    @Insert(Orders.INSERT)
    int create(Order order);

    @DedupInsert(scope = "s", key = "order")
    @Insert(Orders.INSERT)
    int beanAsKey(@Param("order") Order order);

    @DedupInsert(scope = "s", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    @Select(Orders.INSERT + " RETURNING id")
    long returning(Order order);
  }

  interface Base<T> {
    @VersionGuarded
    @Update(SQL)
    int save(T entity);
  }

  interface WithoutVersion extends Base<Order> {}

  @Test
  void oneReportNamesEveryMistakeOfEveryMapper() {
    Configuration configuration =
        new Configuration(
            new Environment(
                "test", new JdbcTransactionFactory(), new org.h2.jdbcx.JdbcDataSource()));
    configuration.addInterceptor(new IdempotentInterceptor());
    Stream.of(Accounts.class, Wrong.class, AlsoWrong.class, WithoutVersion.class)
        .forEach(configuration::addMapper);
    SqlSessionFactory factory = new SqlSessionFactoryBuilder().build(configuration);

    String report = Contract.thrown(InvalidGuardException.class, factory::openSession).getMessage();

    assertThat(report)
        .containsPattern("Wrong.missing: 'revision' does not exist")
        .containsPattern("Wrong.missingStep: .*Account has no 'owner'")
        .containsPattern("Wrong.onlyAnId: 'version' does not exist.*@Param")
        .containsPattern("Wrong.ambiguous: Two arguments")
        .containsPattern("Wrong.timestamp: .*same timestamp")
        .containsPattern("Wrong.list: .*@Each")
        .containsPattern("Wrong.listBesideAVersion: .*@Each")
        .containsPattern("Wrong.select: It is a select")
        .containsPattern("Wrong.dynamicSelect: It is a select")
        .containsPattern("Wrong.withBody: .*default")
        .containsPattern("Wrong.overloaded: .*overloads")
        .containsPattern("Wrong.callable: .*callable")
        .containsPattern("Wrong.both: .*Keep one")
        .containsPattern("Wrong.column: ")
        .containsPattern("AlsoWrong.create: The scope")
        .containsPattern("AlsoWrong.create: The key is empty")
        .containsPattern("AlsoWrong.create: The ttl")
        .containsPattern("AlsoWrong.create: OnDuplicate.UPDATE")
        .containsPattern("AlsoWrong.create: 'total'")
        .containsPattern("AlsoWrong.create: 'user'")
        .containsPattern("WithoutVersion.save: 'version' does not exist")
        .containsPattern("AlsoWrong.beanAsKey: .*no stable form")
        .containsPattern("AlsoWrong.returning: .*no row to return")
        .doesNotContain("Accounts.");
    assertThatThrownBy(factory::openSession).hasMessage(report);
  }
}
