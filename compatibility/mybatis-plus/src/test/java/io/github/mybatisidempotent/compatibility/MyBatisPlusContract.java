package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.spring.service.IService;
import com.baomidou.mybatisplus.spring.service.impl.ServiceImpl;
import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.annotation.MapperScan;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** MyBatis-Plus's own methods, with or without its optimistic locker. */
abstract class MyBatisPlusContract<W extends MyBatisPlusContract.Row> extends RunningApp {
  abstract static class Row {
    @TableId Long id;
    Integer points;

    abstract Long getVersion();
  }

  @TableName("orders")
  public static class Purchase {
    String requestId;

    Purchase(String requestId) {
      this.requestId = requestId;
    }
  }

  interface Purchases extends BaseMapper<Purchase> {
    @Override
    @DedupInsert(scope = "purchase", key = "requestId")
    int insert(Purchase purchase);
  }

  static class PurchaseService extends ServiceImpl<Purchases, Purchase> {
    @Transactional
    public void saveAndSwallow(List<Purchase> purchases) {
      assertThatThrownBy(() -> saveBatch(purchases))
          .hasCauseInstanceOf(DuplicateRequestException.class);
    }
  }

  @MapperScan(basePackageClasses = Apps.class, markerInterface = BaseMapper.class)
  static class Mappers {}

  @Override
  SpringApplicationBuilder customize(SpringApplicationBuilder app) {
    return app.sources(Mappers.class, PurchaseService.class);
  }

  @Test
  void updateByIdRaisesTheVersionOnceOrThrows() {
    W wallet = wallets().getById(1);
    wallet.points = 5;

    assertThat(wallets().updateById(wallet)).isTrue();
    assertThat(List.of(wallet.getVersion(), accounts.find(1).version)).containsOnly(1L);

    rivalWrites(1);
    assertThatThrownBy(() -> wallets().updateById(wallet))
        .isInstanceOf(StaleVersionException.class);
    assertThat(wallet.getVersion()).isEqualTo(1);
    assertThat(points(1)).isEqualTo(105);
  }

  @Test
  void nullVersionIsRefused() {
    W wallet = wallets().getById(1);
    PropertyAccessorFactory.forDirectFieldAccess(wallet).setPropertyValue("version", null);

    assertThatThrownBy(() -> wallets().updateById(wallet))
        .isInstanceOf(InvalidGuardException.class);
  }

  @Test
  void batchUpdateRaisesEveryVersion() {
    List<W> both = wallets().list();

    wallets().updateBatchById(both);

    assertThat(both).extracting(wallet -> wallet.getVersion()).containsExactly(1L, 1L);
    assertThat(db.number("SELECT SUM(version) FROM account")).isEqualTo(2);
  }

  @Test
  void oneStaleRowRollsBackABatchUpdate() {
    List<W> both = wallets().list();
    both.forEach(wallet -> wallet.points = 5);
    rivalWrites(2);

    assertThatThrownBy(() -> wallets().updateBatchById(both))
        .isInstanceOf(StaleVersionException.class);

    assertThat(both).extracting(wallet -> wallet.getVersion()).containsExactly(0L, 0L);
    assertThat(points(1)).isZero();
  }

  @Test
  void rollbackGivesBackVersionsRaisedSinglyAndInABatch() {
    W wallet = wallets().getById(1);

    rolledBack(
        Propagation.REQUIRED,
        () -> {
          wallets().updateById(wallet);
          wallets().updateBatchById(List.of(wallet));
          wallets().updateById(wallet);
        });

    assertThat(wallet.getVersion()).isZero();
  }

  @Test
  void saveBatchWithAResentKeySavesNothing() {
    PurchaseService purchases = context.getBean(PurchaseService.class);
    purchases.saveBatch(List.of(new Purchase("a"), new Purchase("b")));

    assertThatThrownBy(() -> purchases.saveBatch(List.of(new Purchase("c"), new Purchase("a"))))
        .isInstanceOf(DuplicateRequestException.class);

    assertThat(List.of(rows("orders"), rows("idempotent_key"))).containsOnly(2L);
  }

  @Test
  void mappersOwnBatchMethodsAreGuardedWithNoTransaction() {
    BaseMapper<W> mapper = wallets().getBaseMapper();
    List<W> both = wallets().list();
    mapper.updateById(both);
    rivalWrites(2);

    assertThatThrownBy(() -> mapper.updateById(both)).isInstanceOf(StaleVersionException.class);

    assertThat(both)
        .extracting(wallet -> wallet.getVersion())
        .containsExactly(accounts.find(1).version, 1L);
  }

  @Test
  void batchFailureCaughtInsideTheServiceCannotCommitKeysWithoutRows() {
    PurchaseService purchases = context.getBean(PurchaseService.class);
    purchases.save(new Purchase("a"));

    assertThatThrownBy(
            () -> purchases.saveAndSwallow(List.of(new Purchase("c"), new Purchase("a"))))
        .hasMessageContaining("cannot commit");

    assertThat(List.of(rows("orders"), rows("idempotent_key"))).containsOnly(1L);
  }

  abstract IService<W> wallets();
}
