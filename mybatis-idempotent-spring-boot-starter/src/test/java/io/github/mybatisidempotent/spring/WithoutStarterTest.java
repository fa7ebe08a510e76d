package io.github.mybatisidempotent.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.HashMap;
import java.util.Map;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.mybatis.spring.SqlSessionTemplate;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** With mybatis-spring alone, nobody tells the plugin how Spring's transactions end. */
class WithoutStarterTest {
  interface Accounts {
    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE id = 1")
    int save(Map<String, Object> account);
  }

  private final Map<String, Object> account = new HashMap<>(Map.of("point", 5, "version", 7));
  private TestDatabase db;
  private Accounts accounts;
  private TransactionTemplate transaction;

  private void open(Vendor vendor) {
    db = TestDatabase.create(vendor);
    db.execute(
        "CREATE TABLE account (id INT PRIMARY KEY, point INT, version INT)",
        "INSERT INTO account VALUES (1, 0, 7)");
    Configuration configuration =
        new Configuration(
            new Environment("test", new SpringManagedTransactionFactory(), db.dataSource()));
    configuration.addInterceptor(new IdempotentInterceptor());
    configuration.addMapper(Accounts.class);
    accounts =
        new SqlSessionTemplate(new SqlSessionFactoryBuilder().build(configuration))
            .getMapper(Accounts.class);
    transaction = new TransactionTemplate(new DataSourceTransactionManager(db.dataSource()));
    transaction.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);
  }

  @AfterEach
  void close() {
    if (db != null) {
      db.close();
    }
  }

  private void assertRivalIsNotOverwritten() {
    db.execute("UPDATE account SET point = -1, version = version + 1");
    assertThatThrownBy(() -> accounts.save(account)).isInstanceOf(StaleVersionException.class);
    assertThat(db.number("SELECT point FROM account")).isEqualTo(-1);
  }

  @ParameterizedTest
  @EnumSource
  void nestedRollbackLeavesNoRaisedVersion(Vendor vendor) {
    open(vendor);
    transaction.executeWithoutResult(
        outer ->
            transaction.executeWithoutResult(
                nested -> {
                  accounts.save(account);
                  nested.setRollbackOnly();
                }));
    assertRivalIsNotOverwritten();
  }

  @ParameterizedTest
  @EnumSource
  void failureBeforeTheCommitLeavesNoRaisedVersion(Vendor vendor) {
    open(vendor);
    assertThatThrownBy(
            () ->
                transaction.executeWithoutResult(
                    status -> {
                      accounts.save(account);
                      TransactionSynchronizationManager.registerSynchronization(
                          new TransactionSynchronization() {
                            @Override
                            public void beforeCommit(boolean readOnly) {
                              throw new IllegalStateException("late");
                            }
                          });
                    }))
        .hasMessage("late");
    assertRivalIsNotOverwritten();
  }

  @ParameterizedTest
  @EnumSource
  void versionRisesOutsideATransaction(Vendor vendor) {
    open(vendor);

    accounts.save(account);
    assertThat(account).containsEntry("version", 8);
  }
}
